// Draws whatever the address names, and turns the reader's actions into changes to it.

import { chosenDocument, showChanges, showSpec, versionsAt } from "./documents.js";
import { byId, el, elWith, fill } from "./dom.js";
import { showEvent, showEvents } from "./events.js";
import { showWork, unitsAt } from "./graph.js";
import { recordsAt, showRecords } from "./records.js";
import { showOverview, showSummary } from "./summary.js";
import { eventAt, showTimeline } from "./timeline.js";
import {
  address,
  expand,
  lengths,
  link,
  move,
  output,
  readAddress,
  redraw,
  unfolded,
} from "./view.js";

/** @type {Plan[]} */
let plans = [];

/** @returns {Moment | undefined} */
function current() {
  const plan =
    plans.length === 1 ? plans[0] : plans.find(({ name }) => name === address.get("plan"));
  const story = plan?.story;
  if (!plan || !story) return undefined;
  const named = `${address.get("event") ?? ""}`.toLowerCase();
  const byHash = () =>
    story.events.findIndex(({ id }) => id.startsWith(named.slice(0, id.length))) + 1;
  const n = named.length >= 8 ? byHash() : Number(named);
  const isFound = Boolean(story.events[n - 1]);
  return {
    plan,
    story,
    n: isFound ? n : plan.events,
    missing: isFound ? "" : named,
    text: (said) => story.texts[said] ?? "",
  };
}

/**
 * The last event has no name in the address, so that a page that is there stays there.
 * @param {(moment: Moment) => number} choose
 */
function scrub(choose) {
  const moment = current();
  if (!moment) return;
  const n = Math.max(1, choose(moment));
  move({ event: (n < moment.plan.events && moment.story.events[n - 1]?.id) || "" });
}

function draw() {
  const [moment, focused, top] = [current(), document.activeElement?.id, scrollY];
  const barTop = () => byId("panels").getBoundingClientRect().top;
  const before = barTop();
  byId("overview").hidden = Boolean(moment);
  byId("plan").hidden = !moment;
  document.title = `${moment?.plan.name ?? "Plans"} · planlog`;
  if (moment) drawPlan(moment);
  else showOverview(plans);
  // Whoever reads below the timeline keeps their place while the cards above change in height.
  scrollTo(scrollX, top);
  if (moment && before > 0 ? before < innerHeight / 2 : top > 0) scrollBy(0, barTop() - before);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

/** @param {Moment} moment */
function drawPlan(moment) {
  const { plan, n } = moment;
  showSummary(moment, plans.length > 1);
  // The cards only grow, or the timeline would jump about under the pointer.
  const [cards, layout] = [byId("cards"), `${plan.name} ${innerWidth}`];
  if (cards.dataset.layout !== layout) cards.style.minHeight = "";
  cards.dataset.layout = layout;
  cards.style.minHeight = `${cards.offsetHeight}px`;
  showTimeline(moment);
  showEvent(moment);
  Object.assign(byId("scrubber"), { max: plan.events, value: n });
  fill("moment", `${n} / ${plan.events}`);
  // A button that was truly disabled would lose the focus.
  byId("earlier").ariaDisabled = `${n === 1}`;
  byId("later").ariaDisabled = byId("latest").ariaDisabled = `${n === plan.events}`;

  const doc = chosenDocument(moment);
  /** @type {[key: string, title: string, size: number, show: () => void][]} */
  const views = [
    ["spec", "Spec", 0, () => showSpec(moment, doc)],
    ["changes", "Changes", versionsAt(moment, doc).length - 1, () => showChanges(moment, doc)],
    [
      "findings",
      "Findings",
      recordsAt(moment, "findings").length,
      () => showRecords(moment, "findings"),
    ],
    [
      "decisions",
      "Decisions",
      recordsAt(moment, "decisions").length,
      () => showRecords(moment, "decisions"),
    ],
    ["work", "Work", unitsAt(moment).length, () => showWork(moment)],
    ["events", "Events", n, () => showEvents(moment)],
  ];
  const usual = doc ? "spec" : moment.story.units.length ? "work" : "events";
  const chosen = views.find(([key]) => key === address.get("view"))?.[0] ?? usual;
  byId("panels").dataset.view = chosen;
  const tabs = views.map(([key, title, size, show]) => {
    byId(`${key}-panel`).hidden = key !== chosen && !output.isPrinting;
    if (!byId(`${key}-panel`).hidden) show();
    const attributes = {
      id: `${key}-tab`,
      href: link({ view: key }),
      "aria-current": key === chosen && "page",
    };
    return elWith("a", attributes, title, size > 0 && el("span.size", size));
  });
  fill("tabs", tabs);
}

function followLink() {
  const [plan, event, view] = ["plan", "event", "view"].map((key) => address.get(key));
  readAddress(location.hash);
  const record = address.get("record");
  if (plan !== address.get("plan")) {
    unfolded.clear();
    lengths.clear();
  }
  if (record) unfolded.add(record);
  draw();
  if (record) byId(record)?.scrollIntoView({ block: "center" });
  else if (plan !== address.get("plan")) scrollTo(0, 0);
  else if (view !== address.get("view")) byId("panels").scrollIntoView();
  else if (event !== address.get("event")) byId("event").scrollIntoView({ block: "nearest" });
}

/** @param {KeyboardEvent} event */
function press(event) {
  const isMove = (/** @type {Happening} */ { mark }) =>
    mark && mark !== "finding" && mark !== "decision";
  /** @type {Record<string, (moment: Moment) => number>} */
  const keys = {
    ArrowLeft: ({ n }) => n - 1,
    ArrowDown: ({ n }) => n - 1,
    ArrowRight: ({ n }) => n + 1,
    ArrowUp: ({ n }) => n + 1,
    Home: () => 1,
    End: ({ plan }) => plan.events,
    PageUp: ({ story, n }) => story.events.slice(0, n - 1).findLastIndex(isMove) + 1,
    PageDown: ({ story, n }) =>
      story.events.findIndex((e, index) => index >= n && isMove(e)) + 1 || Infinity,
  };
  const choose = keys[event.key];
  if (!choose || event.altKey || event.metaKey) return;
  event.preventDefault();
  scrub(choose);
}

function listen() {
  let frame = 0;
  addEventListener("redraw", () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  });
  addEventListener("hashchange", followLink);
  addEventListener("click", expand);
  addEventListener("resize", redraw);
  addEventListener("newer", (event) => {
    const shown = current()?.plan.name;
    plans = JSON.parse(/** @type {CustomEvent<string>} */ (event).detail);
    // A second plan turns the page into an overview, and the reader stays with the first.
    if (shown && plans.length > 1) move({ plan: shown });
    redraw();
  });
  for (const name of ["beforeprint", "afterprint"]) {
    addEventListener(name, () => {
      output.isPrinting = name === "beforeprint";
      draw();
    });
  }
  addEventListener("input", ({ target }) => {
    const { id, value } = /** @type {HTMLInputElement} */ (target);
    if (id === "scrubber") scrub(() => Number(value));
    else if (id === "document") move({ doc: value, from: "", to: "" });
    else if (id === "from" || id === "to") move({ from: byId("from").value, to: byId("to").value });
    else redraw();
  });
  byId("earlier").addEventListener("click", () => scrub(({ n }) => n - 1));
  byId("later").addEventListener("click", () => scrub(({ n }) => n + 1));
  byId("latest").addEventListener("click", () => scrub(({ plan }) => plan.events));
  const timeline = byId("timeline");
  timeline.addEventListener("keydown", press);
  timeline.addEventListener("pointerdown", ({ pointerId, clientX, button }) => {
    if (button !== 0) return;
    timeline.setPointerCapture(pointerId);
    scrub(() => eventAt(clientX));
  });
  timeline.addEventListener("pointermove", ({ pointerId, clientX }) => {
    if (timeline.hasPointerCapture(pointerId)) scrub(() => eventAt(clientX));
  });
}

// The copy that follow.js loads is never seen.
if (!new URLSearchParams(location.search).has("seen")) {
  plans = JSON.parse(byId("data").textContent);
  listen();
  readAddress(location.hash);
  followLink();
}
