// Building elements. Strings become text nodes, never markup, so no name can act as HTML.

function fillElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

// html("p.muted", {title: "..."}, child...); children that are empty or false are left out.
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fillElement(document.createElement(tag), attributes, children);
  element.classList.add(...classes);
  return element;
}

function svg(tag, attributes = {}, ...children) {
  return fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(label, onclick, title) {
  return html("button", { type: "button", onclick, title }, label);
}

// null if all the parts are.
function stack(...parts) {
  return parts.some(Boolean) ? html("div.stack", {}, parts) : null;
}

function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

// A Map from each key to the items that have it, in order of first appearance.
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
