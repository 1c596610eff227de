// A plan's page: its heading, the bar with its tabs and moment, and the view that is chosen.

import { showAttention } from "./attention.js";
import { showChanges, versionsAt } from "./changes.js";
import { filesAt, showCode } from "./code.js";
import { byId, el, elWith, fill } from "./dom.js";
import { linesOf, showEvent, showEvents } from "./events.js";
import { recordsAt, showRecords } from "./records.js";
import { chosenDocument, showSpec } from "./spec.js";
import { showGlossary, showHead, showStanding } from "./summary.js";
import { showTimeline } from "./timeline.js";
import { address, checkAddress, complain, link, output } from "./view.js";
import { showWork } from "./work.js";

/**
 * @param {Moment} moment
 * @returns {[key: string, title: string, size: number, show: () => void][]}
 */
function viewsOf(moment) {
  const { plan, n, units } = moment;
  const doc = chosenDocument(moment);
  const [findings, decisions] = [recordsAt(moment, "findings"), recordsAt(moment, "decisions")];
  return [
    ["summary", "Summary", 0, () => showSummary(moment)],
    ["work", plan.is_list ? "Tasks" : "Work", units.length, () => showWork(moment)],
    ["code", "Code", filesAt(moment).length, () => showCode(moment)],
    ["findings", "Findings", findings.length, () => showRecords(moment, "findings")],
    ["decisions", "Decisions", decisions.length, () => showRecords(moment, "decisions")],
    ["spec", plan.is_list ? "Plan" : "Spec", 0, () => showSpec(moment, doc)],
    ["changes", "Changes", versionsAt(moment, doc).length - 1, () => showChanges(moment, doc)],
    ["events", "Events", n, () => showEvents(moment)],
  ];
}

/** @param {Moment} moment */
function showSummary(moment) {
  showStanding(moment);
  showAttention(moment);
  showTimeline(moment);
  showEvent(moment);
  showGlossary(moment);
}

/**
 * @param {Moment} moment
 * @param {boolean} hasOverview
 */
export function showPlan(moment, hasOverview) {
  showHead(moment, hasOverview);
  showStepper(moment);
  const views = viewsOf(moment);
  const named = address.get("view") || "summary";
  const chosen = views.some(([key]) => key === named) ? named : "summary";
  if (chosen !== named) complain(`There is no view “${named}”.`);
  else checkAddress(chosen);
  const isAnotherView = byId("panels").dataset.view !== chosen;
  byId("panels").dataset.view = chosen;
  const tabs = [];
  for (const [key, title, size, show] of views) {
    const isShown = key === chosen || output.isPrinting;
    Object.assign(byId(`${key}-panel`), { hidden: !isShown, ariaLabel: title });
    if (isShown) show();
    const href = link({ view: key === "summary" ? "" : key });
    const attributes = { id: `${key}-tab`, href, "aria-current": key === chosen && "page" };
    tabs.push(elWith("a", attributes, title, size > 0 && el("span.size", size)));
  }
  fill("tabs", tabs);
  // On a phone the row of tabs scrolls.
  const [row, tab] = [byId("tabs"), byId(`${chosen}-tab`)];
  if (isAnotherView) row.scrollLeft = tab.offsetLeft - (row.offsetWidth - tab.offsetWidth) / 2;
}

/** @param {Moment} moment */
function showStepper(moment) {
  const { plan, n } = moment;
  const isPast = n < plan.events;
  byId("stepper").classList.toggle("past", isPast);
  Object.assign(byId("scrubber"), { max: plan.events, value: n });
  fill("moment", el("b", isPast ? "In the past" : "Latest event"), ` ${n} / ${plan.events}`);
  fill("headline", linesOf(moment, n)[0]);
  // A button that was truly disabled would lose the focus.
  byId("earlier").ariaDisabled = `${n === 1}`;
  byId("later").ariaDisabled = byId("latest").ariaDisabled = `${!isPast}`;
}
