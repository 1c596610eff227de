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

/**
 * Makes an element's children like those of another. Whatever is alike stays in place, and so keeps
 * its focus, selection, scroll position and layout.
 * @param {Element} element
 * @param {Element} model
 */
function patch(element, model) {
  const [old, fresh] = [[...element.childNodes], [...model.childNodes]];
  let tail = null;
  while (old.at(-1)?.isEqualNode(fresh.at(-1) ?? null)) {
    tail = old.pop() ?? null;
    fresh.pop();
  }
  for (const node of old.splice(fresh.length)) node.remove();
  for (const [index, is] of fresh.entries()) {
    const was = old[index];
    if (!was) element.insertBefore(is, tail);
    else if (was.isEqualNode(is)) continue;
    else if (was instanceof Element && is instanceof Element && was.tagName === is.tagName) {
      for (const { name } of [...was.attributes])
        if (!is.hasAttribute(name)) was.removeAttribute(name);
      for (const { name, value } of is.attributes)
        if (was.getAttribute(name) !== value) was.setAttribute(name, value);
      patch(was, is);
    } else was.replaceWith(is);
  }
}

/**
 * @param {string} id
 * @param {[value: string | number, label: string][]} options
 * @param {string | number} chosen
 */
export function offer(id, options, chosen) {
  fill(
    id,
    options.map(([value, label]) => new Option(label, `${value}`)),
  );
  byId(id).value = `${options.some(([value]) => value === chosen) ? chosen : options[0]?.[0]}`;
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
  }),
);

/** @param {string} word A state, a status or a severity. */
export function signOf(word) {
  const [sign = "", tone = ""] = (SIGNS.get(word) ?? "– plain").split(" ");
  return { sign, tone, words: word.replaceAll("_", " ") };
}

/** @param {string} word */
export function badge(word) {
  const { sign, tone, words } = signOf(word);
  return el(`span.badge.${tone}`, elWith("span", { "aria-hidden": "true" }, sign), " ", words);
}
