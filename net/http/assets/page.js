// Making and updating elements. Text only ever becomes text nodes, so no name can turn into markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A null value removes the attribute. */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

/** Leaves equal text alone, so that selections last and screen readers do not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setChildren(parent, children) {
  const old = parent.children;
  const isSame = old.length === children.length && children.every((child, index) => child.isEqualNode(old[index]));
  if (!isSame) parent.replaceChildren(...children);
}

/** Keeps one child for each item's `id`. A child that stays is not touched, and so keeps the focus. */
export function keepChildren(parent, items, create, update) {
  const old = new Map([...parent.children].map((child) => [child.dataset.id, child]));
  const children = items.map((item) => old.get(item.id) ?? fill(create(item), { "data-id": item.id }, []));
  for (const child of old.values()) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
    update(child, items[index]);
  });
}

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const listed = (names) => new Intl.ListFormat("en").format(names);
export const shortened = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
