// Builds elements, and brings the page up to date with them. A string always becomes text, never markup.

/** @typedef {Node | string | number | boolean | null | undefined} Leaf Booleans, null and undefined give nothing. */
/** @typedef {Leaf | ReadonlyArray<Leaf | ReadonlyArray<Leaf | ReadonlyArray<unknown>>>} Child */
/**
 * Attributes, where false, null and undefined mean none. `onclick` and its kin take a function, `--name` sets a
 * custom property, and an element whose `key` differs is replaced rather than updated.
 * @typedef {Record<string, unknown>} Props
 */

const SVG_TAGS = new Set(["svg", "g", "path", "line", "circle", "rect"]);
const LIVE_PROPERTIES = new Set(["value", "checked", "selected", "indeterminate"]);

/** @type {WeakMap<Node, Props>} */
const propsOf = new WeakMap();

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {unknown} value
 */
function setProp(element, name, value) {
  if (name.startsWith("on")) {
    Reflect.set(element, name, value || null);
  } else if (LIVE_PROPERTIES.has(name)) {
    Reflect.set(element, name, value ?? "");
  } else if (name.startsWith("--")) {
    element.style.setProperty(name, String(value ?? ""));
  } else if (value === false || value === null || value === undefined) {
    element.removeAttribute(name);
  } else if (name !== "key") {
    element.setAttribute(name, String(value));
  }
}

/**
 * @param {ReadonlyArray<unknown>} children
 * @returns {Node[]}
 */
function toNodes(children) {
  return children.flat(Infinity)
    .filter((child) => child !== null && child !== undefined && child !== "" && typeof child !== "boolean")
    .map((child) => child instanceof Node ? child : document.createTextNode(String(child)));
}

/**
 * @param {string} selector A tag with its classes: "p.muted.small".
 * @param {Props | null} [props] `class` adds to the selector's.
 * @param {...Child} children
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  const all = { ...props, class: [...classes, props?.class].filter(Boolean).join(" ") || null };
  element.append(...toNodes(children));
  Object.entries(all).forEach(([name, value]) => setProp(element, name, value));
  propsOf.set(element, all);
  return element;
}

/**
 * @param {Node} shown
 * @param {Node} wanted
 */
function update(shown, wanted) {
  if (!(shown instanceof HTMLElement || shown instanceof SVGElement)) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  render(shown, [...wanted.childNodes]);
  const before = propsOf.get(shown) ?? {};
  const after = propsOf.get(wanted) ?? {};
  for (const name of Object.keys({ ...before, ...after })) {
    const current = LIVE_PROPERTIES.has(name) ? Reflect.get(shown, name) : before[name];
    if (current !== after[name]) setProp(shown, name, after[name]);
  }
  propsOf.set(shown, after);
}

/** @param {Node} node */
function identity(node) {
  const props = propsOf.get(node);
  return `${node.nodeName} ${props?.key ?? String(props?.class).split(" ")[0]}`;
}

/**
 * Makes `parent` show `children`, keeping the elements that it can, so that focus, selection and scrolling survive. An
 * element that was passed in may therefore never be shown: a handler must use its event's target.
 * @param {Element} parent
 * @param {...Child} children
 */
export function render(parent, ...children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    const alike = spare.get(identity(node)) ?? [];
    alike.push(node);
    spare.set(identity(node), alike);
  }
  const nodes = toNodes(children).map((wanted) => {
    const shown = spare.get(identity(wanted))?.pop();
    if (shown && shown !== wanted) update(shown, wanted);
    return shown ?? wanted;
  });
  spare.forEach((unused) => unused.forEach((node) => node.remove()));
  /** @type {Node | null} */
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * What an input or a select holds.
 * @param {Event} event
 */
export function valueOf(event) {
  return /** @type {HTMLInputElement} */ (event.currentTarget).value;
}
