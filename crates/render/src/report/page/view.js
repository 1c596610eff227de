// What the reader is looking at. The part that a link can name lives in the address.

import { byId, el, elWith } from "./dom.js";

const PAGE_ROWS = 50;

/** Keys: plan, event, view, record, doc, from, to. */
export const address = new Map();
/** The keys of the folds that are open. */
export const unfolded = new Set();
/** How many rows of each list were asked for. @type {Map<string, number>} */
export const lengths = new Map();
export const output = { isPrinting: false };

export function redraw() {
  dispatchEvent(new Event("redraw"));
}

/**
 * The address with some keys changed. An empty value takes its key out.
 * @param {Record<string, string | number>} changes
 */
export function link(changes) {
  const pairs = Object.entries({ ...Object.fromEntries(address), record: "", ...changes });
  return `#${new URLSearchParams(pairs.filter(([, value]) => value).map(([k, v]) => [k, `${v}`]))}`;
}

let pendingAddress = 0;

/**
 * Changes the view with no entry in the browser's history.
 * @param {Record<string, string | number>} changes
 */
export function move(changes) {
  const hash = link(changes);
  readAddress(hash);
  redraw();
  // Browsers limit how often the address may change.
  pendingAddress = setTimeout(() => history.replaceState(null, "", hash), 120);
}

/** @param {string} hash */
export function readAddress(hash) {
  clearTimeout(pendingAddress);
  address.clear();
  for (const [key, value] of new URLSearchParams(hash.slice(1))) address.set(key, value);
}

/**
 * What a track held at event `n`.
 * @template T
 * @param {Track<T>} track
 * @param {number} n
 */
export function held(track, n) {
  return track.findLast(([since]) => since <= n)?.[1];
}

/**
 * A fold that stays as the reader left it, and whose content is made only when it is open.
 * @param {string} key
 * @param {Child} summary
 * @param {() => Child} content
 */
export function fold(key, summary, content) {
  const open = unfolded.has(key);
  const head = elWith("summary", { id: key }, summary);
  return elWith("details", { open }, head, open && el("div.folded", content()));
}

/**
 * The first rows of a list, and a button for more. Paper gets them all.
 * @template T
 * @param {string} key
 * @param {T[]} items
 * @param {(item: T) => Child} row
 * @param {number} least
 */
export function paged(key, items, row, least = PAGE_ROWS) {
  const length = output.isPrinting ? items.length : Math.max(lengths.get(key) ?? 0, least);
  const left = items.length - length;
  const attributes = { id: `${key}-more`, name: key, value: 2 * length + PAGE_ROWS };
  const more = elWith("button.more", attributes, `${left.toLocaleString("en")} more…`);
  return [items.slice(0, length).map(row), left > 0 && more];
}

/** Works the folds and the buttons for more. @param {MouseEvent} event */
export function expand(event) {
  const control = /** @type {Element} */ (event.target).closest("summary, .more");
  if (!control) return;
  event.preventDefault();
  if (control instanceof HTMLButtonElement) lengths.set(control.name, Number(control.value));
  else if (!unfolded.delete(control.id)) unfolded.add(control.id);
  redraw();
}

/**
 * Whether a text holds every word in a search box.
 * @param {string} id
 */
export function searcher(id) {
  const words = byId(id).value.toLowerCase().split(/\s+/).filter(Boolean);
  return (/** @type {() => string} */ text) =>
    words.every((word) => text().toLowerCase().includes(word));
}
