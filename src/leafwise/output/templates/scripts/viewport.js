// Zoom sets the picture's width, so the browser's own scrolling moves it, by key, wheel or finger.
const ZOOM_STEP = 1.4;
const ZOOM_PER_WHEEL_PIXEL = 1.003;
const LARGEST_SCALE = 4;
const LARGEST_FITTED_SCALE = 1.3;
const LEGIBLE_SCALE = 11 / data.nameSize; // names of 11 px
const FRAME_MARGIN = 24; // px, which also leave room for a scroll bar
const CLICK_SLOP = 4; // px that the mouse may move in a click

class Viewport {
  constructor(frame) {
    this.frame = frame;
    this.svg = frame.querySelector("svg");
    this.whole = this.svg.viewBox.baseVal;
    this.showStart();
    this.listen();
  }

  // The largest scale at which a box of the picture fits.
  fitting({ width, height }) {
    const { offsetWidth, offsetHeight } = this.frame;
    return Math.min((offsetWidth - FRAME_MARGIN) / width, (offsetHeight - FRAME_MARGIN) / height, LARGEST_FITTED_SCALE);
  }

  showAll() {
    this.anchor = null;
    this.setScale(this.fitting(this.whole));
    this.isWhole = true;
  }

  // All of it if that is legible, and else its top, as large as the frame's width allows.
  showStart() {
    this.showAll();
    const scale = Math.min(this.fitting({ width: this.whole.width, height: 0 }), LEGIBLE_SCALE);
    if (scale > this.scale) this.setScale(scale);
    this.frame.scrollTo(0, 0);
  }

  // Shows all these nodes if they are then legible, and else the first with what is near it.
  show(nodes) {
    const boxes = nodes.map((node) => this.boxOf(node));
    const around = enclosing(boxes);
    const scale = this.fitting(around);
    this.anchor = centreOf(boxes[0]);
    this.setScale(Math.max(scale, LEGIBLE_SCALE));
    this.bring(scale >= LEGIBLE_SCALE ? centreOf(around) : this.anchor, this.middle());
  }

  // Keeps a point of the window still: by default the chosen node if it is in view, else the middle.
  zoom(factor, still = this.anchorInView() ?? this.middle()) {
    const point = this.inPicture(still);
    this.setScale(Math.min(Math.max(this.scale * factor, this.fitting(this.whole)), LARGEST_SCALE));
    this.bring(point, still);
  }

  setScale(scale) {
    this.scale = scale;
    this.isWhole = false;
    this.svg.style.setProperty("--zoomed-width", `${this.whole.width * scale}px`);
  }

  bring(pointOfPicture, pointOfWindow) {
    const now = this.inWindow(pointOfPicture);
    this.frame.scrollBy(now.x - pointOfWindow.x, now.y - pointOfWindow.y);
  }

  inPicture = ({ x, y }) => new DOMPoint(x, y).matrixTransform(this.svg.getScreenCTM().inverse());
  inWindow = ({ x, y }) => new DOMPoint(x, y).matrixTransform(this.svg.getScreenCTM());
  middle = () => centreOf(this.frame.getBoundingClientRect());

  anchorInView() {
    if (!this.anchor) return null;
    const point = this.inWindow(this.anchor);
    const { left, right, top, bottom } = this.frame.getBoundingClientRect();
    return left < point.x && point.x < right && top < point.y && point.y < bottom ? point : null;
  }

  boxOf(node) {
    const shown = node.getBoundingClientRect();
    const { x, y } = this.inPicture(shown);
    return new DOMRect(x, y, shown.width / this.scale, shown.height / this.scale);
  }

  listen() {
    const { frame } = this;
    new ResizeObserver(() => this.isWhole && this.showAll()).observe(frame);
    frame.addEventListener("keydown", (event) => {
      const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
      if (factor && !event.ctrlKey && !event.metaKey) this.zoom(factor);
    });
    frame.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(ZOOM_PER_WHEEL_PIXEL ** -event.deltaY, event);
    }, { passive: false });
    this.svg.addEventListener("pointerdown", (event) => {
      this.wasDragged = false;
      if (event.pointerType === "mouse" && event.button === 0) this.drag(event);
    });
  }

  drag(start) {
    const held = this.inPicture(start);
    const release = new AbortController();
    addEventListener("pointermove", (event) => {
      this.wasDragged ||= Math.hypot(event.x - start.x, event.y - start.y) > CLICK_SLOP;
      if (this.wasDragged) this.bring(held, event);
    }, { signal: release.signal });
    addEventListener("pointerup", () => release.abort(), { once: true });
  }
}

const centreOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

function enclosing(boxes) {
  const [left, top] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])));
  const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...boxes.map((box) => box[side])));
  return new DOMRect(left, top, right - left, bottom - top);
}
