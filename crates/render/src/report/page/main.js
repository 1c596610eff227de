// Draws whatever the address names, and turns the reader's actions into changes to it.

import { comparedVersions, versionsAt } from "./changes.js";
import { byId, el, fill, when } from "./dom.js";
import { showOverview } from "./overview.js";
import {
  arrive,
  keepControl,
  keepReading,
  releaseHeights,
  savePlace,
  savePlaceSoon,
} from "./place.js";
import { chosenDocument, showFootnote } from "./spec.js";
import { eventAt, stopsOf } from "./timeline.js";
import { unitsAt } from "./units.js";
import { address, complain, complaints, expand, link, output, readAddress } from "./view.js";
import { showPlan } from "./views.js";

/** The fewest digits by which an address names an event by its id. */
const ID_DIGITS = 8;
/** `--watch` touches the file every two seconds. A page whose file is older is no longer live. */
const LIVE_MS = 8000;
const MINUTE_MS = 60_000;

/** @type {Plan[]} */
let plans = [];

function chosenPlan() {
  const named = address.get("plan");
  const plan = plans.find(({ name }) => name === named);
  if (named && !plan) complain(`This page has no plan “${named}”.`);
  if (plan && !plan.story) complain(`This page has only a row for “${named}”.`);
  return plans.length === 1 ? plans[0] : plan;
}

/** The number of the event that the address names, or else of the last. @param {Story} story */
function chosenEvent({ events }) {
  const named = address.get("event")?.toLowerCase();
  if (!named) return events.length;
  const hasId = (/** @type {Happening} */ { id }) => id.startsWith(named.slice(0, id.length));
  const n = named.length >= ID_DIGITS ? events.findIndex(hasId) + 1 : Number(named);
  if (events[n - 1]) return n;
  complain(`This page has no event “${named}”, so it shows the latest.`);
  return events.length;
}

/** @returns {Moment | undefined} */
function current() {
  const plan = chosenPlan();
  const story = plan?.story;
  if (!plan || !story) return undefined;
  const n = chosenEvent(story);
  const text = (/** @type {Said} */ said) => story.texts[said] ?? "";
  return { plan, story, n, units: unitsAt(plan, story, n), text };
}

function draw() {
  complaints.clear();
  const [moment, focused] = [current(), document.activeElement?.id];
  byId("overview").hidden = Boolean(moment);
  byId("plan").hidden = !moment;
  document.title = `${moment?.plan.name ?? "Plans"} · planlog`;
  if (moment) showPlan(moment, plans.length > 1);
  else showOverview(plans);
  const notices = [...complaints].map((sentence) => el("p.notice", sentence));
  fill(moment ? "complaints" : "overview-complaints", notices);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

/**
 * Changes the view with no entry in the browser's history.
 * @param {Record<string, string | number>} changes
 */
function move(changes) {
  readAddress(link(changes));
  draw();
  savePlaceSoon();
}

/**
 * The last event has no name in the address, so that a page that is there stays there.
 * @param {(moment: Moment) => number} choose
 */
function scrub(choose) {
  const moment = current();
  if (!moment) return;
  const n = Math.max(1, choose(moment));
  const event = (n < moment.plan.events && moment.story.events[n - 1]?.id) || "";
  keepControl(() => move({ event }));
}

/** @type {Record<string, (moment: Moment) => number>} */
const TIMELINE_KEYS = {
  ArrowLeft: ({ n }) => n - 1,
  ArrowDown: ({ n }) => n - 1,
  ArrowRight: ({ n }) => n + 1,
  ArrowUp: ({ n }) => n + 1,
  Home: () => 1,
  End: ({ plan }) => plan.events,
  PageUp: ({ story, n }) => stopsOf(story).findLast((stop) => stop < n) ?? 1,
  PageDown: ({ plan, story, n }) => stopsOf(story).find((stop) => stop > n) ?? plan.events,
};

function listenToTimeline() {
  const timeline = byId("timeline");
  const pick = (/** @type {PointerEvent} */ { clientX }) => {
    timeline.focus({ preventScroll: true });
    scrub(() => eventAt(clientX));
  };
  timeline.addEventListener("keydown", (event) => {
    const choose = TIMELINE_KEYS[event.key];
    if (!choose || event.altKey || event.metaKey) return;
    event.preventDefault();
    scrub(choose);
  });
  // A mouse drags the cursor. A finger may be about to scroll, so it counts only when it is lifted;
  // after a swipe, the browser cancels it instead.
  timeline.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "mouse" || event.button !== 0) return;
    timeline.setPointerCapture(event.pointerId);
    pick(event);
  });
  timeline.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && timeline.hasPointerCapture(event.pointerId)) pick(event);
  });
  timeline.addEventListener("pointerup", (event) => {
    if (event.pointerType !== "mouse") pick(event);
  });
  byId("earlier").addEventListener("click", () => scrub(({ n }) => n - 1));
  byId("later").addEventListener("click", () => scrub(({ n }) => n + 1));
  byId("latest").addEventListener("click", () => scrub(({ plan }) => plan.events));
}

/** @param {MouseEvent} event */
function click(event) {
  const target = /** @type {Element} */ (event.target);
  const control = target.closest("a, summary, .more, .footnote-mark");
  const href = control?.getAttribute("href");
  const isForAnotherTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!control || (href && (!href.startsWith("#") || isForAnotherTab))) return;
  event.preventDefault();
  if (href) {
    savePlace();
    // A link to the present address still leads to its row.
    if (href === (location.hash || "#")) history.replaceState(null, "", href);
    else history.pushState(null, "", href);
    arrive(draw);
  } else if (control.matches(".footnote-mark")) {
    showFootnote(/** @type {HTMLButtonElement} */ (control));
  } else {
    expand(control);
    draw();
    savePlaceSoon();
  }
}

/** @param {Event} event */
function input({ target }) {
  const { id, name, value } = /** @type {HTMLInputElement} */ (target);
  if (id === "scrubber") scrub(() => Number(value));
  else if (id === "document") move({ doc: value, from: "", to: "" });
  else if (id === "from" || id === "to") move({ from: byId("from").value, to: byId("to").value });
  else move({ [name]: value });
}

/**
 * Names in the address what the reader has before them, where newer plans would show something else.
 * @param {Moment} moment
 * @param {Plan[]} newer
 */
function pinView(moment, newer) {
  if (newer.length > 1) address.set("plan", moment.plan.name);
  const [view, doc] = [address.get("view"), chosenDocument(moment)];
  if (!doc || (view !== "spec" && view !== "changes")) return;
  address.set("doc", moment.text(doc.name));
  if (view === "changes" && versionsAt(moment, doc).length > 1) {
    const { from, to } = comparedVersions(moment, doc);
    address.set("from", `${from + 1}`).set("to", `${to + 1}`);
  }
}

/** Takes in what follow.js has found. @param {CustomEvent<Look>} event */
function follow({ detail: { data, touched } }) {
  const isLive = Date.now() - touched < LIVE_MS;
  const time = new Date(touched).toISOString();
  fill(
    "live",
    isLive ? el("span.good", "● Live") : el("span.warn", `○ Not live since ${when(time)}`),
  );
  if (data) {
    const [moment, newer] = [current(), JSON.parse(data)];
    if (moment) pinView(moment, newer);
    plans = newer;
    savePlaceSoon();
  }
  // A unit can stall while no event arrives.
  const aged = plans.filter(({ read_at }) => read_at && touched - Date.parse(read_at) > MINUTE_MS);
  for (const plan of aged) plan.read_at = time;
  if (data || aged.length > 0) keepReading(draw);
}

function listen() {
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => arrive(draw));
  addEventListener("scroll", savePlaceSoon);
  addEventListener("click", click);
  addEventListener("input", input);
  addEventListener("looked", (event) => follow(/** @type {CustomEvent<Look>} */ (event)));
  let width = innerWidth;
  addEventListener("resize", () => {
    // A phone changes the height whenever it hides its own bars.
    if (innerWidth === width) return;
    width = innerWidth;
    releaseHeights();
    draw();
  });
  for (const name of ["beforeprint", "afterprint"]) {
    addEventListener(name, () => {
      output.isPrinting = name === "beforeprint";
      releaseHeights();
      draw();
    });
  }
  listenToTimeline();
}

// The copy that follow.js loads is never seen.
if (!new URLSearchParams(location.search).has("seen")) {
  plans = JSON.parse(byId("data").textContent);
  listen();
  arrive(draw);
}
