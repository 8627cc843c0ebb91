// What is known of one variable.
const ROLES = {
  cause: ["Causes", ""],
  "possible cause": ["Possible causes", "Each causes it, or shares a hidden cause with it."],
  effect: ["Effects", ""],
  "possible effect": ["Possible effects", "It causes each, or shares a hidden cause with it."],
  partner: ["Partners", "They are linked to it, but no arrow says that one causes the other."],
  sibling: ["Siblings", "They have no edge with it, but are among the strongest that share its hidden factor."],
};

const nameButton = (number, choose) =>
  element("button", { className: "name", onclick: () => choose(number) }, data.variables[number].name);

function panelContents(variable, choose, close) {
  const about = variable.isFactor ? "A hidden factor: it was not measured, so it has no plot." : variable.label;
  return [
    element("button", { className: "close", ariaLabel: "Close", onclick: close }, "×"),
    element("h3", {}, variable.name),
    aside(about),
    ...(variable.isFactor ? [] : plotWithChoice(variable)),
    ...(variable.links.length ? [] : [element("p", {}, "No edge was found at this variable.")]),
    ...Object.keys(ROLES).flatMap((role) => linkList(variable, role, choose)),
  ];
}

function plotWithChoice(variable) {
  const links = Object.keys(ROLES).flatMap((role) => variable.links.filter((link) => link.bars && link.role === role));
  const holder = element("div", { className: "plotted" }, ...plot(variable, links[0]));
  if (!links.length) return [holder];
  const options = links.map(({ other, role }) => new Option(`${data.variables[other].name} (${role})`));
  const choice = element("select", {}, ...options, new Option("nothing"));
  choice.onchange = () => holder.replaceChildren(...plot(variable, links[choice.selectedIndex]));
  return [element("p", {}, element("label", {}, "Plotted against ", choice)), holder];
}

function linkList(variable, role, choose) {
  const [heading, meaning] = ROLES[role];
  const items = variable.links.filter((link) => link.role === role).map(({ other, facts, reason }) =>
    element("li", {}, nameButton(other, choose), " ", element("span", { className: "aside" }, facts), element("div", {}, reason)));
  return items.length ? [element("h4", {}, heading), aside(meaning), element("ul", { className: role }, ...items)] : [];
}
