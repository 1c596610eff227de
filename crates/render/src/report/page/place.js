// The reader's place on the page: kept while the page changes, and found again by Back.

import { byId } from "./dom.js";
import { address, lengths, output, readAddress, TARGET_KEYS, unfolded } from "./view.js";

/** Browsers limit how often the address may change. */
const SAVE_DELAY_MS = 150;
/** The pieces of text by which a place is known. */
const PASSAGES = "main:not([hidden]) :is(p, li, tr, pre, h1, h2, h3, .pair)";

let pendingSave = 0;

/** Writes the address and the place into the browser's present entry of history. */
export function savePlace() {
  clearTimeout(pendingSave);
  /** @type {Place} */
  const place = {
    top: scrollY,
    unfolded: [...unfolded],
    lengths: [...lengths],
    link: document.activeElement?.getAttribute("href") ?? null,
  };
  history.replaceState(place, "", `#${new URLSearchParams([...address])}`);
}

export function savePlaceSoon() {
  clearTimeout(pendingSave);
  pendingSave = setTimeout(savePlace, SAVE_DELAY_MS);
}

/**
 * Shows what the browser's address names: at the place that the reader left there, or else at its
 * start or its row.
 * @param {() => void} draw
 */
export function arrive(draw) {
  clearTimeout(pendingSave);
  const plan = address.get("plan");
  const isFromTab = byId("tabs").contains(document.activeElement);
  readAddress(location.hash);
  /** @type {Place | null} */
  const place = history.state;
  if (place || plan !== address.get("plan")) {
    unfolded.clear();
    lengths.clear();
  }
  for (const key of place?.unfolded ?? []) unfolded.add(key);
  for (const [key, length] of place?.lengths ?? []) lengths.set(key, length);
  const target = targetId();
  if (target && !place) unfolded.add(target);
  releaseHeights();
  draw();

  const row = byId(target);
  if (place) {
    const links = [...document.links].filter((link) => link.checkVisibility());
    links.find((link) => link.getAttribute("href") === place.link)?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  } else if (row?.checkVisibility()) {
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "start" });
  } else if (isFromTab && plan === address.get("plan")) {
    scrollTo(0, Math.min(scrollY, endOfHeading()));
  } else {
    focusOnView();
  }
}

/** The id of the row or part that the address names, if it names one. */
function targetId() {
  const key = TARGET_KEYS.find((key) => address.has(key));
  if (!key) return "";
  const name = address.get(key) ?? "";
  return key === "part" ? name : rowId(key, name);
}

/**
 * @param {string} key One of `TARGET_KEYS`.
 * @param {string} name
 */
export function rowId(key, name) {
  return `${key}-${encodeURIComponent(name)}`;
}

/** Moves to the start of the view, or to the event if the address names one for the summary. */
function focusOnView() {
  const isForEvent = address.has("event") && byId("event").checkVisibility();
  const start = isForEvent
    ? byId("event")
    : document.querySelector("#overview:not([hidden]), .panel:not([hidden])");
  if (start instanceof HTMLElement) start.focus({ preventScroll: true });
  // On a phone, the heading alone may fill much of the screen.
  const isPushedDown = address.has("view") && endOfHeading() > innerHeight / 3;
  scrollTo(0, isPushedDown ? endOfHeading() : 0);
  if (isForEvent) byId("event").scrollIntoView({ block: "nearest" });
}

function endOfHeading() {
  return byId("head").offsetTop + byId("head").offsetHeight;
}

/** @param {Element} element */
function topOf(element) {
  return element.getBoundingClientRect().top;
}

/** @param {Element} element */
function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Scrolls, and first makes the page longer if it would end too soon. @param {number} pixels */
function scrollDown(pixels) {
  document.body.style.minHeight = `${Math.ceil(scrollY + pixels + innerHeight)}px`;
  scrollBy(0, pixels);
}

/**
 * Makes a change, and scrolls so that the element stays where it was on the screen.
 * @param {Element} element
 * @param {() => void} change
 */
function keepElement(element, change) {
  const before = topOf(element);
  change();
  if (element.isConnected) scrollDown(topOf(element) - before);
}

/** The passages whose text occurs only once, by that text. */
function uniquePassages() {
  const shown = [...document.querySelectorAll(PASSAGES)].filter((it) => it.checkVisibility());
  const unique = new Map();
  for (const [text, alike] of Map.groupBy(shown, (passage) => passage.textContent)) {
    if (alike.length === 1) unique.set(text, alike[0]);
  }
  return /** @type {Map<string, Element>} */ (unique);
}

/**
 * Makes a change, and scrolls so that most of the text on the screen stays where it was.
 * @param {() => void} change
 */
function keepText(change) {
  const seen = [...uniquePassages()].filter(([, passage]) => isOnScreen(passage));
  const tops = seen.map(([text, passage]) => ({ text, top: topOf(passage) }));
  change();
  const passages = uniquePassages();
  const shifts = tops.flatMap(({ text, top }) => {
    const passage = passages.get(text);
    return passage ? [topOf(passage) - top] : [];
  });
  scrollDown(shifts.sort((a, b) => a - b)[Math.floor(shifts.length / 2)] ?? 0);
}

/**
 * Shows newer events, and keeps in place what is being read. A reader at the very top, who has
 * marked nothing, is watching for them.
 * @param {() => void} change
 */
export function keepReading(change) {
  const selection = getSelection();
  const selected = selection?.isCollapsed ? null : selection?.anchorNode?.parentElement;
  const row = (selected ?? document.activeElement)?.closest("[data-key]");
  const isInRow = row && isOnScreen(row);
  output.keepsRows = isInRow || scrollY > 0;
  if (isInRow) keepElement(row, change);
  else if (scrollY > 0) keepText(change);
  else change();
  output.keepsRows = false;
}

/**
 * Shows another moment, and keeps the control that chose it under the pointer.
 * @param {() => void} change
 */
export function keepControl(change) {
  // What is above the timeline may not shrink, since the page may be unable to scroll up as far.
  for (const part of partsAboveTimeline()) part.style.minHeight = `${part.offsetHeight}px`;
  if (document.activeElement === byId("timeline")) keepElement(byId("timeline"), change);
  else if (topOf(byId("bar")) > 0) keepElement(byId("bar"), change);
  else keepText(change);
}

/** Gives back the room that was kept to hold a place. */
export function releaseHeights() {
  for (const part of [document.body, ...partsAboveTimeline()]) part.style.minHeight = "";
}

function partsAboveTimeline() {
  return [byId("head"), byId("complaints"), byId("cards")];
}
