// What both pages do with the document. Words from a record or a user are only ever set as text.

export const $ = (id) => document.getElementById(id);
export const html = (tag, fields = {}) => Object.assign(document.createElement(tag), fields);
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export function svg(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

export function fill(select, entries) {
  select.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
}

let messageTimer;

export function complain(text) {
  Object.assign($("message"), { textContent: text, hidden: false });
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => ($("message").hidden = true), 6000);
}
