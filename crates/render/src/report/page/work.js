// The view of the work: each unit with its state, its files, its check and its decisions.

import { builtBy, decisionLinks, fileLink } from "./code.js";
import { badge, count, el, elWith, fill, joined, offer, prose } from "./dom.js";
import { workGraph } from "./graph.js";
import { rowId } from "./place.js";
import { progressBar, UNIT_STATES, unitNoun, whereabouts } from "./units.js";
import {
  address,
  complain,
  filter,
  filterNotice,
  fold,
  held,
  output,
  paged,
  pagedThrough,
  searcher,
} from "./view.js";

/** How many files a unit's row begins with. */
const FIRST_FILES = 8;

/** @param {Moment} moment */
export function showWork(moment) {
  const { plan, story, n, units, text } = moment;
  const noun = unitNoun(plan);
  const key = address.get("unit");
  const named = units.find(({ id }) => text(id) === key);
  if (key && !named) complain(`The plan has no ${noun} “${key}” at this event.`);
  offer("work-status", [["", "Any state"], ...UNIT_STATES]);
  const [state, matches] = [filter("work-status"), searcher("work-search")];
  const wordsOf = (/** @type {Unit} */ { name, description, files, worker }) =>
    [name, ...[description, worker ?? -1, ...files].map(text)].join(" ");
  const isWanted = (/** @type {Unit} */ unit) =>
    (!state || unit.state === state) && matches(() => wordsOf(unit));
  const shown = units.filter((unit) => unit === named || isWanted(unit));
  const problem = held(story.work.problem, n) ?? null;
  const built = builtBy(moment);
  const row = (/** @type {Unit} */ unit) => unitRow(moment, unit, built.get(unit.id));
  fill(
    "work",
    problem !== null &&
      el(
        "p.notice",
        el("b", `The ${noun}s cannot be read: `),
        prose(text(problem)),
        units.length > 0 && el("span.muted", " · Those below are from an earlier version."),
      ),
    units.length + Number(problem !== null) === 0 && el("p.empty", lackOfUnits(moment)),
    units.length > 0 && progressBar(moment),
    units.length > 0 && shown.length === units.length && orderOfWork(moment),
    filterNotice(shown.length, units.length, noun),
    elWith("div.rows", { "data-key": "rows" }, pagedThrough("units", shown, row, named)),
  );
}

/** @param {Moment} moment */
function lackOfUnits({ plan }) {
  if (plan.is_list) return "The list has no tasks at this event.";
  return "No work units have been read by this event. Only a completed spec gives any.";
}

/** The graph and its conflicts. A list is mostly read from top to bottom. @param {Moment} moment */
function orderOfWork(moment) {
  const { plan, story, n, text } = moment;
  const conflicts = held(story.work.conflicts, n) ?? [];
  const conflict = (/** @type {Conflict} */ [file, ids]) =>
    el(
      "p.item",
      el("strong.warn", "△ Shared file"),
      ` ${ids.map(text).join(", ")} all change `,
      el("code", text(file)),
      ", and the plan does not put them in order.",
    );
  const shared = el("div", paged("conflicts", conflicts, conflict, 3));
  const graph = () => workGraph(moment, new Set(conflicts.flatMap(([, ids]) => ids)));
  if (!plan.is_list) return [shared, graph()];
  if (output.isPrinting) return shared;
  const remark = conflicts.length > 0 && `, with ${count(conflicts.length, "shared file")}`;
  return fold("order", ["The order of the tasks", remark], () => [shared, graph()]);
}

/**
 * @param {Moment} moment
 * @param {Unit} unit
 * @param {Built | undefined} built
 */
function unitRow(moment, unit, built) {
  const { text } = moment;
  const id = rowId("unit", text(unit.id));
  const decisions = decisionLinks(moment, ({ units }) => units.includes(unit.id));
  const codes = (/** @type {Said[]} */ paths) => paths.map((path) => [el("code", text(path)), " "]);
  const files = [...(built?.files.values() ?? [])];
  const file = (/** @type {FileRow} */ changed) => [fileLink(moment, changed), " "];
  // “Waits for” names only the units that are not done, and a narrow graph has no arrows.
  const hasMetDeps = unit.deps.length > unit.awaits.length;
  /** @type {[string, Child][]} */
  const facts = [
    ["After", !moment.plan.is_list && hasMetDeps && unit.deps.map(text).join(", ")],
    ["Planned", files.length === 0 && unit.files.length > 0 && codes(unit.files)],
    [
      "Changed",
      files.length > 0 ? paged(id, files, file, FIRST_FILES) : built?.nothing && "No file",
    ],
    ["Never made", built && built.missing.length > 0 && codes(built.missing)],
    ["Check", checkOf(moment, unit, built)],
    ["Decisions", decisions.length > 0 && joined(decisions, ", ")],
  ];
  const stated = facts.filter(([, fact]) => fact);
  return elWith(
    "div.unit-row",
    { id, tabindex: -1, "data-key": id },
    el("b.label", unit.name),
    el(
      "div",
      el("p", prose(text(unit.description))),
      el(
        "p.muted.small",
        badge(unit.state, UNIT_STATES.get(unit.state)),
        " ",
        whereabouts(moment, unit),
      ),
      unit.remark !== undefined && el("p.remark", prose(text(unit.remark))),
      stated.length > 0 &&
        el(
          "dl.options",
          stated.map(([name, fact]) => [el("dt", name), el("dd", fact)]),
        ),
    ),
  );
}

/**
 * @param {Moment} moment
 * @param {Unit} unit
 * @param {Built | undefined} built
 */
function checkOf({ text }, unit, built) {
  if (!built?.check) return unit.check !== undefined && ["Not run: ", el("code", text(unit.check))];
  const [command, failure] = built.check;
  if (failure === null) return [el("b.good", "✓ Passed: "), el("code", text(command))];
  return [el("b.bad", "✕ Failed: "), el("code", text(command)), ` (${text(failure)})`];
}
