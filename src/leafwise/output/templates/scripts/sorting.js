// Tables that sort by a click on a header. A missing number counts as the lowest.
function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const cell = (row) => row.cells[header.cellIndex];
  const number = (row) => (isNaN(cell(row).dataset.value) ? -Number.MAX_VALUE : Number(cell(row).dataset.value));
  const compare = header.classList.contains("number")
    ? (a, b) => number(a) - number(b)
    : (a, b) => cell(a).textContent.localeCompare(cell(b).textContent, undefined, { numeric: true });
  body.append(...[...body.rows].sort((a, b) => sign * compare(a, b)));
}

for (const header of document.querySelectorAll(".sortable th")) {
  header.replaceChildren(element("button", { onclick: () => sortBy(header) }, header.textContent));
}
