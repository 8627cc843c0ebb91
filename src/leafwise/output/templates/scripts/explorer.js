// Choosing, searching and filtering in the graph.
const MATCHES_LISTED = 8;
const viewport = new Viewport(byId("graph"));
const [search, panel] = [byId("search"), byId("panel")];
const sliders = [...document.querySelectorAll(".controls [type=range]")];
const nodes = [...byId("graph").querySelectorAll(".node")].sort((a, b) => a.dataset.number - b.dataset.number);
const edges = [...byId("graph").querySelectorAll(".edge")].map((shape) => ({ shape, ...data.edges[shape.dataset.number] }));
let marked = []; // the numbers of the chosen variable, or of a search's matches

const threshold = (slider) => JSON.parse(slider.dataset.stops)[slider.value];
const passes = (edge) => sliders.every((slider) => !threshold(slider) || (edge[slider.id] ?? Infinity) >= threshold(slider));

// Fades all but the marked variables and their neighbours, and returns those, the marked first.
function repaint() {
  const [chosen, near, shown] = [new Set(marked), new Set(marked), new Set(edges.filter(passes))];
  for (const edge of edges) {
    const touches = chosen.has(edge.source) || chosen.has(edge.target);
    if (touches && shown.has(edge)) near.add(edge.source).add(edge.target);
    edge.shape.classList.toggle("filtered", !shown.has(edge));
    edge.shape.classList.toggle("faded", chosen.size > 0 && !touches);
  }
  nodes.forEach((node, number) => {
    node.classList.toggle("chosen", chosen.has(number));
    node.classList.toggle("faded", chosen.size > 0 && !near.has(number));
  });
  describeSliders(shown.size);
  return [...near].map((number) => nodes[number]);
}

function describeSliders(shown) {
  const limits = [];
  for (const slider of sliders) {
    const least = threshold(slider);
    const words = !least ? "any" : `≥ ${slider.id === "probability" ? `${Math.round(100 * least)}%` : thousands(least)}`;
    slider.nextElementSibling.value = slider.ariaValueText = words;
    if (least) limits.push(`${slider.id} ${words}`);
  }
  byId("shown").textContent = limits.length ? `${shown} of ${edges.length} lines are shown, for ${limits.join(" and ")}.` : "";
}

// One variable gets its panel. None goes back to the first view.
function mark(numbers) {
  marked = numbers;
  panel.hidden = numbers.length !== 1;
  panel.replaceChildren(...(panel.hidden ? [] : panelContents(data.variables[numbers[0]], choose, closePanel)));
  panel.scrollTop = 0;
  const near = repaint();
  if (!near.length) return viewport.showStart();
  byId("explorer").scrollIntoView({ block: "start" });
  viewport.show(near);
}

function forgetSearch() {
  search.value = "";
  byId("matches").replaceChildren();
}

// The focus follows, since the button that had it may be gone.
function choose(number, focused = panel) {
  forgetSearch();
  mark([number]);
  focused.focus({ preventScroll: true });
}

function closePanel() {
  forgetSearch();
  mark([]);
  byId("graph").focus({ preventScroll: true });
}

// The first of these tests that any variable passes decides.
function matching(typed) {
  const wanted = typed.trim().toLowerCase();
  const tests = [
    ({ name }) => name === typed,
    ({ name }) => name.toLowerCase() === wanted,
    ({ name, label }) => `${name}\n${label}`.toLowerCase().includes(wanted),
  ];
  const numbers = [...data.variables.keys()];
  return tests.map((test) => numbers.filter((number) => test(data.variables[number]))).find((found) => found.length) ?? [];
}

search.oninput = () => {
  const isEmpty = !search.value.trim();
  const found = isEmpty ? [] : matching(search.value);
  const buttons = found.slice(0, MATCHES_LISTED).map((number) => nameButton(number, choose));
  const several = [`${found.length} variables match:`, ...buttons, found.length > MATCHES_LISTED ? " …" : ""];
  const message = found.length ? several : [`No variable matches “${search.value}”.`];
  byId("matches").replaceChildren(...(isEmpty || found.length === 1 ? [] : message));
  mark(found);
};
search.onkeydown = (event) => {
  if (event.key === "Enter" && marked.length) choose(marked[0]);
};
byId("explorer").addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target !== search) closePanel();
});
byId("zoom-in").onclick = () => viewport.zoom(ZOOM_STEP);
byId("zoom-out").onclick = () => viewport.zoom(1 / ZOOM_STEP);
byId("reset").onclick = () => {
  for (const slider of sliders) slider.value = 0;
  forgetSearch();
  mark([]);
  viewport.showAll();
};
for (const slider of sliders) slider.oninput = repaint;
nodes.forEach((node, number) => {
  node.onclick = () => {
    if (!viewport.wasDragged) choose(number, byId("graph"));
  };
});
repaint();
