// The units as they stand at a moment: which are ready, and what each of the others waits for.

import { count, el, elWith, joined, lengthOfTime, prose, signOf, when } from "./dom.js";
import { eventLink } from "./events.js";
import { held, link } from "./view.js";

/** A held unit is stalled if its holder has recorded nothing for so long. */
const STALLED_MS = 3_600_000;
/** How many of the units that one waits for are named in a line. */
const NAMED_UNITS = 12;

/** The states of a unit, in the order of a progress bar, each in words that follow a number. */
export const UNIT_STATES = new Map([
  ["complete", "done"],
  ["unmerged", "done on another branch"],
  ["awaiting_approval", "awaiting approval"],
  ["deferred", "with approval put off"],
  ["in_progress", "in progress"],
  ["stalled", "stalled"],
  ["failed", "failed"],
  ["ready", "ready to start"],
  ["held_back", "waiting"],
  ["pending", "not started"],
  ["dropped", "dropped"],
]);

/** What the plan calls its units. @param {Plan} plan */
export function unitNoun(plan) {
  return plan.is_list ? "task" : "unit";
}

/**
 * The units after event `n`, in the order of the spec.
 * @param {Plan} plan
 * @param {Story} story
 * @param {number} n
 * @returns {Unit[]}
 */
export function unitsAt(plan, story, n) {
  const isLatest = n === plan.events;
  const isExecuting = held(story.standing, n)?.executing;
  const elsewhere = new Map(isLatest ? story.work.elsewhere : []);
  const now = Date.parse((isLatest && plan.read_at) || story.events[n - 1]?.at || "");
  /** @type {Map<Said, Unit>} */
  const units = new Map();
  for (const { id, shape, progress } of story.work.units) {
    const own = held(shape, n);
    if (!own) continue;
    const [changedAt, here] = progress.findLast(([since]) => since <= n) ?? [];
    const standing = elsewhere.get(id) ?? here ?? { status: "pending" };
    const name = story.texts[own.label ?? id] ?? "";
    units.set(id, {
      ...own,
      ...standing,
      id,
      name,
      state: standing.status,
      silence: 0,
      awaits: [],
      failedAt: here?.status === "failed" && standing === here ? changedAt : undefined,
    });
  }
  for (const unit of units.values()) {
    if (unit.status === "complete" && unit.branch !== undefined) unit.state = "unmerged";
    if (unit.status === "in_progress") unit.silence = now - lastSignOfLife(story, n, unit);
    if (isExecuting && unit.silence > STALLED_MS) unit.state = "stalled";
  }
  for (const [id, file, other] of held(story.work.sharing, n) ?? []) {
    const [unit, owner] = [units.get(id), units.get(other)];
    if (unit && owner) unit.shares = { file, owner };
  }
  for (const unit of units.values()) {
    if (unit.status !== "pending") continue;
    const deps = unit.deps.flatMap((dep) => units.get(dep) ?? []);
    unit.awaits = deps.filter(({ state }) => state !== "complete");
    if (isExecuting) unit.state = unit.awaits.length > 0 || unit.shares ? "held_back" : "ready";
  }
  return [...units.values()].sort((a, b) => a.place - b.place);
}

/**
 * The time of a unit's claim, or of its holder's last event since.
 * @param {Story} story
 * @param {number} n
 * @param {Unit} unit
 */
function lastSignOfLife({ events, texts }, n, { worker, since }) {
  const holder = texts[worker ?? -1];
  const isHolders = (/** @type {Happening} */ { by }) => texts[by]?.split(" for ")[0] === holder;
  const last = events.findLast((event, index) => index < n && isHolders(event));
  return Math.max(Date.parse(since ?? ""), Date.parse(last?.at ?? since ?? ""));
}

/**
 * @param {Moment} moment
 * @param {Unit} unit
 */
export function unitAddress({ text }, unit) {
  return link({ view: "work", unit: text(unit.id) });
}

/**
 * @param {Moment} moment
 * @param {Unit} unit
 */
export function unitLink(moment, unit) {
  return elWith("a.unit-name", { href: unitAddress(moment, unit) }, unit.name);
}

/**
 * Who has the unit and where, who marked it as failed, or what it waits for. It may be empty.
 * @param {Moment} moment
 * @param {Unit} unit
 * @returns {Child}
 */
export function whereabouts(moment, unit) {
  const { plan, story, text } = moment;
  const { worker, branch, since, commit, awaits, shares, failedAt } = unit;
  if (failedAt) {
    const { by = -1, at } = story.events[failedAt - 1] ?? {};
    return [`Marked as failed by ${text(by)}, ${when(at)}, in `, eventLink(moment, failedAt)];
  }
  if (worker !== undefined) {
    const who = [text(worker), branch !== undefined && ` in ${text(branch)}`];
    if (unit.status !== "in_progress") {
      const at = commit !== undefined && [", at commit ", el("code", text(commit))];
      const unmerged = unit.state === "unmerged" && ", and not merged here";
      return ["Finished by ", who, `, ${when(since)}`, at, unmerged];
    }
    const silent = unit.state === "stalled" && `, with no event for ${lengthOfTime(unit.silence)}`;
    return ["Held by ", who, ` since ${when(since)}`, silent];
  }
  if (awaits.length > 0) {
    // A task's id may be only a hash, which tells a reader nothing.
    const isDescribed = plan.is_list && awaits.length === 1;
    const names = awaits
      .slice(0, NAMED_UNITS)
      .map((dep) => [
        unitLink(moment, dep),
        isDescribed && [" “", prose(text(dep.description)), "”"],
        dep.state === "unmerged" && " to be merged",
      ]);
    const more = awaits.length - NAMED_UNITS;
    return ["Waits for ", joined(names, ", "), more > 0 && ` and ${more} more`];
  }
  if (shares) {
    const file = el("code", text(shares.file));
    return ["Waits for ", unitLink(moment, shares.owner), ", which is changing ", file];
  }
  return null;
}

/**
 * A unit in a line or two, for the first screen.
 * @param {Moment} moment
 * @param {Unit} unit
 */
export function unitLine(moment, unit) {
  const { text } = moment;
  const more = whereabouts(moment, unit);
  return [
    el("p.item", unitLink(moment, unit), " ", prose(text(unit.description))),
    unit.state === "failed" && el("p.small", prose(text(unit.remark ?? -1))),
    more && el("p.muted.small", more),
  ];
}

/** A bar of the units by their states, and the same in words. @param {Moment} moment */
export function progressBar({ plan, units }) {
  const byState = Map.groupBy(units, (unit) => unit.state);
  const sizeOf = (/** @type {string} */ state) => byState.get(state)?.length ?? 0;
  const states = [...UNIT_STATES].filter(([state]) => sizeOf(state) > 0);
  const parts = states.map(([state]) =>
    elWith(`span.${signOf(state).tone}`, { "data-state": state, style: `flex: ${sizeOf(state)}` }),
  );
  const others = states
    .filter(([state]) => state !== "complete")
    .map(([status, words]) =>
      elWith("a", { href: link({ view: "work", status }) }, `${sizeOf(status)} ${words}`),
    );
  const done = el("b", `${sizeOf("complete")} of ${count(units.length, unitNoun(plan))} done`);
  return [
    elWith("div.progress", { "aria-hidden": "true" }, parts),
    el("p.tally", joined([done, ...others])),
  ];
}
