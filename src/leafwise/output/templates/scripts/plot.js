// A variable's shares, as one stacked bar for each level of another.
const UNORDERED_COLOURS = ["#8ec5e8", "#f0b35a", "#7fcdb0", "#e3a5c7", "#efe58a", "#b8aee0", "#e9967a", "#c9ced4"];
const LIGHTEST = 90; // % lightness of the lowest ordered level
const DARKEST = 28;
const WHITE_TEXT_UNDER = 55;
const LEAST_SHARE_WRITTEN = 0.14;

function seriesStyle({ ranked }, series) {
  if (series >= ranked) return `background: ${UNORDERED_COLOURS[ranked ? (series - ranked + 1) % UNORDERED_COLOURS.length : series]}`;
  const lightness = LIGHTEST + ((DARKEST - LIGHTEST) * series) / Math.max(ranked - 1, 1);
  return `background: hsl(210 55% ${lightness}%); color: ${lightness < WHITE_TEXT_UNDER ? "#fff" : "inherit"}`;
}

function stackedBar(variable, shares) {
  const segments = shares.map((share, series) => {
    const title = `${variable.series[series]}: ${(100 * share).toFixed(1)}%`;
    const style = `width: ${100 * share}%; ${seriesStyle(variable, series)}`;
    return element("span", { title, style }, share < LEAST_SHARE_WRITTEN ? "" : `${Math.round(100 * share)}%`);
  });
  const ariaLabel = segments.map((segment) => segment.title).join(", ");
  return element("td", { className: "bar" }, element("div", { role: "img", ariaLabel }, ...segments));
}

// Without a link, one bar for the whole table.
function plot(variable, link) {
  const other = link && data.variables[link.other];
  const { bars } = link ?? variable;
  const hasMeans = bars.some((bar) => bar.mean);
  const numbers = (tag, mean, rows) =>
    (hasMeans ? [mean, rows] : [rows]).map((text) => element(tag, { className: "number" }, text));
  const head = element("tr", {}, element("th", {}, other?.name ?? ""), element("th", {}, variable.name), ...numbers("th", "Mean", "Rows"));
  const rows = bars.map(({ level, shares, mean = "–", rows }) =>
    element("tr", {}, element("th", { scope: "row" }, other?.levels[level] ?? "All"), stackedBar(variable, shares), ...numbers("td", mean, thousands(rows))));
  const key = variable.series.map((label, series) =>
    element("span", {}, element("span", { className: "swatch", style: seriesStyle(variable, series) }), label));
  return [
    element("p", { className: "aside legend series" }, ...key),
    element("table", { className: "plot" }, element("thead", {}, head), element("tbody", {}, ...rows)),
    aside(plotRemark(variable, other, bars.reduce((total, bar) => total + bar.rows, 0))),
  ];
}

function plotRemark(variable, other, rows) {
  const absent = `a blank${data.hasInterventions ? `, or ${variable.name} was set in them` : ""}`;
  return [
    rows === data.rows ? `All ${thousands(rows)} rows.` : `${thousands(rows)} of ${thousands(data.rows)} rows; the others have ${absent}.`,
    data.isWeighted ? "Shares and means are weighted, and rows are plain counts." : "",
    other ? "Nothing else is held fixed, so a difference here is not an effect." : "",
  ].join(" ").trim();
}
