"use strict";
const byId = (id) => document.getElementById(id);
const svg = byId("graph").querySelector("svg");
const nodes = [...svg.querySelectorAll(".node")];
const edges = [...svg.querySelectorAll(".edge")];
const tables = new Map(JSON.parse(byId("tables").textContent).map((table) => [table.name, table]));
const whole = svg.getAttribute("viewBox");
const view = svg.viewBox.baseVal;

function zoom(factor, x = view.x + view.width / 2, y = view.y + view.height / 2) {
  view.x = x - (x - view.x) / factor;
  view.y = y - (y - view.y) / factor;
  view.width /= factor;
  view.height /= factor;
}

// Brings these nodes into view, if the whole graph is too large to read.
function frame(shown) {
  svg.setAttribute("viewBox", whole);
  if (!shown.length || svg.getScreenCTM().a > 0.7) return;
  const places = shown.map((node) => node.transform.baseVal[0].matrix);
  const [xs, ys] = [places.map((place) => place.e), places.map((place) => place.f)];
  const width = Math.max(Math.max(...xs) - Math.min(...xs) + 260, svg.clientWidth);
  const height = Math.max(...ys) - Math.min(...ys) + 80;
  const left = (Math.max(...xs) + Math.min(...xs) - width) / 2;
  svg.setAttribute("viewBox", `${left} ${Math.min(...ys) - 40} ${width} ${height}`);
}

function append(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function showTable({ name, labels, parents, rows, hidden }) {
  append(byId("focus"), "h3", parents.length ? `${name}, given ${parents.join(", ")}` : name);
  const table = append(byId("focus"), "table");
  const head = append(table, "tr");
  parents.forEach((parent) => append(head, "th", parent));
  [...labels, "Rows"].forEach((label) => append(head, "th", label, "number"));
  for (const [values, shares, total] of rows) {
    const row = append(table, "tr");
    values.forEach((value) => append(row, "td", value));
    for (const share of shares) {
      append(row, "td", `${(100 * share).toFixed(1)}%`, "number").style.background = `rgb(70 130 190 / ${share / 2})`;
    }
    append(row, "td", total, "number");
  }
  if (hidden) append(byId("focus"), "p", `${hidden} rarer combinations are not shown.`, "aside");
}

// Marks these variables and fades all but their neighbours. No names shows everything.
function highlight(names) {
  const near = new Set(names);
  for (const edge of edges) {
    const { source, target } = edge.dataset;
    const touches = names.includes(source) || names.includes(target);
    if (touches) near.add(source).add(target);
    edge.classList.toggle("faded", names.length > 0 && !touches);
  }
  for (const node of nodes) {
    node.classList.toggle("chosen", names.includes(node.dataset.name));
    node.classList.toggle("faded", names.length > 0 && !near.has(node.dataset.name));
  }
  byId("focus").replaceChildren();
  if (names.length === 1 && tables.has(names[0])) showTable(tables.get(names[0]));
  frame(nodes.filter((node) => near.has(node.dataset.name)));
}

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[header.cellIndex].textContent;
  const compare = header.classList.contains("number")
    ? (a, b) => (parseFloat(text(a)) || 0) - (parseFloat(text(b)) || 0)
    : (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true });
  body.append(...[...body.rows].sort((a, b) => sign * compare(a, b)));
}

byId("zoom-in").onclick = () => zoom(1.5);
byId("zoom-out").onclick = () => zoom(1 / 1.5);
byId("reset").onclick = () => {
  byId("search").value = "";
  highlight([]);
};
byId("search").oninput = ({ target: { value } }) => {
  const matches = [...tables.keys()].filter((name) => name.toLowerCase().includes(value.toLowerCase()));
  highlight(tables.has(value) ? [value] : value ? matches : []);
};
svg.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, x, y);
}, { passive: false });
svg.onpointermove = (event) => {
  if (event.buttons !== 1) return;
  const scale = svg.getScreenCTM().a;
  view.x -= event.movementX / scale;
  view.y -= event.movementY / scale;
};
for (const node of nodes) node.onclick = () => highlight([node.dataset.name]);
for (const header of document.querySelectorAll(".sortable th")) {
  header.tabIndex = 0;
  header.onclick = () => sortBy(header);
  header.onkeydown = (event) => event.key === "Enter" && sortBy(header);
}
window.onbeforeprint = () => svg.setAttribute("viewBox", whole);
