// What the other scripts share. Text enters the page only as text, never as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const thousands = (number) => number.toLocaleString("en");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const aside = (...children) => element("p", { className: "aside" }, ...children);
