// Making elements. Strings only ever become text nodes here.

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  /** @param {Child} child */
  const add = (child) => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child || child === 0) element.append(child instanceof Node ? child : `${child}`);
  };
  add(children);
  return element;
}

/**
 * @param {string} tag With its classes, as in `p.muted`.
 * @param {Child[]} children
 */
export function el(tag, ...children) {
  return elWith(tag, {}, ...children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function elWith(tag, attributes, ...children) {
  const [name = "", ...classes] = tag.split(".");
  return dress(document.createElement(name), { class: classes.join(" "), ...attributes }, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  const [name = "", ...classes] = tag.split(".");
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  return dress(element, { class: classes.join(" "), ...attributes }, children);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/**
 * @param {string} id
 * @param {Child[]} children
 */
export function fill(id, ...children) {
  patch(byId(id), el("div", children));
}

/** What tells a row from its siblings, wherever it moves among them. @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute("data-key") : null;
}

/**
 * Makes an element's children like those of another. Whatever is alike stays in place, and so keeps
 * its focus, selection, scroll position and layout.
 * @param {Element} element
 * @param {Element} model
 */
function patch(element, model) {
  const [old, fresh] = [[...element.childNodes], [...model.childNodes]];
  while (old.at(-1)?.isEqualNode(fresh.at(-1) ?? null)) {
    old.pop();
    fresh.pop();
  }
  const byKey = Map.groupBy(old, keyOf);
  const wanted = fresh.map((node) => updated(byKey.get(keyOf(node))?.shift(), node));
  const kept = new Set(wanted);
  for (const node of old) if (!kept.has(node)) node.remove();
  let next = element.firstChild;
  for (const node of wanted) {
    if (node === next) next = node.nextSibling;
    else element.insertBefore(node, next);
  }
}

/**
 * The old node, made like the model; or the model itself, if they are of different kinds.
 * @param {ChildNode | undefined} node
 * @param {ChildNode} model
 */
function updated(node, model) {
  if (node?.isEqualNode(model)) return node;
  if (!(node instanceof Element && model instanceof Element)) return model;
  if (node.tagName !== model.tagName) return model;
  for (const { name } of [...node.attributes]) {
    if (!model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  patch(node, model);
  return node;
}

/**
 * Gives a menu its options.
 * @param {string} id
 * @param {[value: string | number, label: string][]} options
 */
export function offer(id, options) {
  fill(
    id,
    options.map(([value, label]) => new Option(label, `${value}`)),
  );
}

/** A plan's text, with what it has in backticks set as code. @param {string} text */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? el("code", part) : part));
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** @param {string | null | undefined} time */
export function when(time) {
  return time ? `${time.slice(0, 10)} ${time.slice(11, 16)} UTC` : "";
}

/** A length of time of an hour or more. @param {number} milliseconds */
export function lengthOfTime(milliseconds) {
  const hours = Math.floor(milliseconds / 3_600_000);
  return hours < 48 ? count(hours, "hour") : count(Math.floor(hours / 24), "day");
}

/**
 * @param {Child[]} parts
 * @returns {Child[]}
 */
export function joined(parts, separator = " · ") {
  return parts.filter(Boolean).flatMap((part, index) => (index ? [separator, part] : [part]));
}

/** Each word has a sign and a tone, so that none depends on colour. */
const SIGNS = new Map(
  Object.entries({
    active: "→ accent",
    in_progress: "→ accent",
    complete: "✓ good",
    fixed: "✓ good",
    met: "✓ good",
    ready: "▷ accent",
    unmerged: "↳ warn",
    stalled: "! warn",
    unknown: "? warn",
    unmet: "✕ bad",
    deferred: "↷ warn",
    standing: "● good",
    waiting: "? warn",
    awaiting_approval: "? warn",
    paused: "‖ warn",
    needs_revalidation: "↻ warn",
    blocked: "■ bad",
    halted: "■ bad",
    failed: "✕ bad",
    critical: "▲ bad",
    high: "△ warn",
    medium: "◇ plain",
    low: "· plain",
    open: "○ accent",
    pending: "○ plain",
    held_back: "○ plain",
  }),
);

/** @param {string} word A state, a status or a severity. */
export function signOf(word) {
  const [sign = "", tone = ""] = (SIGNS.get(word) ?? "– plain").split(" ");
  return { sign, tone, words: word.replaceAll("_", " ") };
}

/** @param {string} word */
export function badge(word, words = signOf(word).words) {
  const { sign, tone } = signOf(word);
  return el(`span.badge.${tone}`, elWith("span", { "aria-hidden": "true" }, sign), " ", words);
}
