// What the reader is looking at. The part that a link can name lives in the address.

import { byId, count, el, elWith } from "./dom.js";

const PAGE_ROWS = 50;
/** The width of a printed page's text, in pixels. */
export const PAPER_WIDTH = 680;

/** The keys of the address that hold from view to view. */
const LASTING_KEYS = ["plan", "event", "doc"];
/** The keys that say how one view is shown. */
const VIEW_KEYS = ["view", "q", "status", "severity", "stage", "workflow", "sort", "from", "to"];
/** The keys that name a row to go to. */
export const TARGET_KEYS = ["record", "unit", "file", "part"];
/** The keys that the overview and each view use, besides those that hold everywhere. */
const OWN_KEYS = new Map([
  ["overview", ["q", "status", "workflow", "sort"]],
  ["work", ["q", "status", "unit"]],
  ["code", ["q", "file", "part"]],
  ["findings", ["q", "status", "severity", "stage", "record"]],
  ["decisions", ["q", "status", "stage", "record"]],
  ["changes", ["from", "to"]],
  ["events", ["q"]],
]);

/** @type {Map<string, string>} */
export const address = new Map();
/** What the address names and the page lacks, in sentences. @type {Set<string>} */
export const complaints = new Set();
/** The keys of the folds that are open. @type {Set<string>} */
export const unfolded = new Set();
/** How many rows of each list were asked for. @type {Map<string, number>} */
export const lengths = new Map();
/** How many rows each list had when it was last drawn. @type {Map<string, number>} */
const totals = new Map();
/** With `keepsRows`, a list that has grown still shows the rows that it showed. */
export const output = { isPrinting: false, keepsRows: false };

/** @param {string} hash */
export function readAddress(hash) {
  address.clear();
  for (const [key, value] of new URLSearchParams(hash.slice(1))) address.set(key, value);
  const record = address.get("record");
  if (address.has("view")) return;
  if (record) address.set("view", /^(undone-)?D/i.test(record) ? "decisions" : "findings");
  if (address.has("unit")) address.set("view", "work");
  if (address.has("file") || address.has("part")) address.set("view", "code");
}

/** @param {string} sentence */
export function complain(sentence) {
  complaints.add(sentence);
}

/** Complains of the keys of the address that a plan's view does not use. @param {string} view */
export function checkAddress(view) {
  const used = [...LASTING_KEYS, "view", ...(OWN_KEYS.get(view) ?? [])];
  for (const key of address.keys()) {
    if (!used.includes(key)) complain(`“${key}” in the address means nothing to this view.`);
  }
}

/** Complains of an address that is meant for one plan and names none. */
export function checkOverviewAddress() {
  if (address.has("plan")) return;
  if (["view", "event", "doc"].some((key) => address.has(key))) {
    complain("The address does not say which plan it means. Choose one below.");
  } else {
    checkAddress("overview");
  }
}

/**
 * The address with some keys changed. An empty value takes its key out, and a view starts with no
 * filters.
 * @param {Record<string, string | number>} changes
 */
export function link(changes) {
  const keys = "view" in changes ? LASTING_KEYS : [...LASTING_KEYS, ...VIEW_KEYS];
  const kept = Object.fromEntries([...address].filter(([key]) => keys.includes(key)));
  const pairs = Object.entries({ ...kept, ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(pairs.map(([key, value]) => [key, `${value}`]))}`;
}

/**
 * Sets a search box or a menu as the address has it, and gives its value. Paper gets no filters.
 * @param {string} id
 */
export function filter(id) {
  if (output.isPrinting) return "";
  const control = byId(id);
  const wanted = address.get(control.name) ?? "";
  if (control.value !== wanted) control.value = wanted;
  if (control.value !== wanted) {
    complain(`There is no ${control.name} “${wanted}” to choose here.`);
    control.value = "";
  }
  return control.value;
}

/**
 * Whether a text holds every word in a search box.
 * @param {string} id
 */
export function searcher(id) {
  const words = filter(id).toLowerCase().split(/\s+/).filter(Boolean);
  return (/** @type {() => string} */ text) =>
    words.every((word) => text().toLowerCase().includes(word));
}

/**
 * Says how much the filters let through, if they hold anything back.
 * @param {number} shown
 * @param {number} all
 * @param {string} noun
 */
export function filterNotice(shown, all, noun) {
  const href = link({ q: "", status: "", severity: "", stage: "", workflow: "" });
  const showAll = elWith("a", { href }, "Show all");
  return shown < all && el("p.muted.small", `${shown} of ${count(all, noun)} · `, showAll);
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
 * A fold that stays as the reader left it, and whose content is made only when it is open. Paper
 * gets it open.
 * @param {string} key
 * @param {Child} summary
 * @param {() => Child} content
 */
export function fold(key, summary, content) {
  const open = output.isPrinting || unfolded.has(key);
  const head = elWith("summary", { id: key }, summary);
  return elWith("details", { open, "data-key": key }, head, open && el("div.folded", content()));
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
  let length = Math.max(lengths.get(key) ?? 0, least);
  if (output.keepsRows && least >= PAGE_ROWS) {
    length += Math.max(0, items.length - (totals.get(key) ?? 0));
    lengths.set(key, length);
  }
  totals.set(key, items.length);
  if (output.isPrinting) length = items.length;
  const left = items.length - length;
  const attributes = { name: key, value: 2 * length + PAGE_ROWS };
  const more = elWith("button.more", attributes, `${left.toLocaleString("en")} more…`);
  return [items.slice(0, length).map(row), left > 0 && more];
}

/**
 * As `paged`, but long enough to have the row that the address names.
 * @template T
 * @param {string} key
 * @param {T[]} items
 * @param {(item: T) => Child} row
 * @param {T | undefined} named
 */
export function pagedThrough(key, items, row, named) {
  if (named) lengths.set(key, Math.max(lengths.get(key) ?? 0, items.indexOf(named) + 1));
  return paged(key, items, row);
}

/** Works a fold, or a button for more. @param {Element} control */
export function expand(control) {
  if (control instanceof HTMLButtonElement) lengths.set(control.name, Number(control.value));
  else if (!unfolded.delete(control.id)) unfolded.add(control.id);
}
