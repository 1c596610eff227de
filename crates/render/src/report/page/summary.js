// A plan's heading, and the cards that say where it stands.

import { badge, count, el, elWith, fill, joined, prose, signOf, when } from "./dom.js";
import { findingLine } from "./records.js";
import { progressBar, unitLine } from "./units.js";
import { fold, held, link, paged } from "./view.js";

/** How many rows a list on the first screen begins with. */
export const FIRST_FEW = 3;
/** More stages or phases than these are folded away. */
const LONGEST_RAIL = 12;

/** @type {[word: string, meaning: string, isForLists: boolean][]} */
const GLOSSARY = [
  [
    "Event",
    "One thing that happened to the plan. The log is all of them, and this page replays it.",
    true,
  ],
  ["Stage", "A step of the plan's workflow, such as writing the spec or reviewing it.", false],
  [
    "Path",
    "How many of the stages the plan needs, as its triage found: light, standard or full.",
    false,
  ],
  ["Gate", "A question at which the plan waits for a person.", false],
  [
    "Regression",
    "A return to an earlier stage. A plan may make only a few, and each begins a new revision.",
    false,
  ],
  ["Confidence", "How sure the author was of a stage's result, from 0 to 1.", false],
  ["Finding", "A problem that a reviewer raised. It is open until someone resolves it.", true],
  ["Unit", "A piece of the work, which one worker claims and holds until it is finished.", false],
  [
    "Batch",
    "Units that can be done side by side. The critical path is the longest chain of them.",
    false,
  ],
  ["Stalled", "Held by a worker who has recorded nothing for over an hour.", true],
];

/**
 * @param {Moment} moment
 * @param {boolean} hasOverview
 */
export function showHead({ plan, story, n }, hasOverview) {
  const { state, about, revision, regressions, budget, path } =
    held(story.standing, n) ?? plan.standing;
  const facts = [
    `${plan.workflow} workflow`,
    path && `${path} path`,
    revision > 1 && `revision ${revision}`,
    regressions > 0 && `${count(regressions, "return")} to an earlier stage (${budget} allowed)`,
    plan.branch && `branch ${plan.branch}`,
    n < plan.events && el("b.warn", `as it was at event ${n}`),
    when(story.events[n - 1]?.at),
  ];
  fill(
    "head",
    hasOverview && el("p.small.screen", elWith("a", { href: "#" }, "‹ All plans")),
    el("div.title", el("h1", plan.name), badge(state)),
    about && el("p.about", prose(about)),
    el("p.muted.small.facts", joined(facts.map((fact) => fact && el("span", fact)))),
  );
}

/** @param {Moment} moment */
export function showStanding(moment) {
  const { plan, story, n, units } = moment;
  const { what, notes = [], options = [], findings = [] } = held(story.wait, n) ?? {};
  const open = story.findings.filter((row) => held(row.status, n) === "open").length;
  const href = link({ view: "findings", status: "open" });
  const choices = options.map(([option, does]) => [el("dt", el("code", option)), el("dd", does)]);
  fill(
    "standing",
    el("h2", "Waiting for"),
    el("p.lead", what),
    paged("notes", notes, (note) => el("p.note", prose(note)), 6),
    findings.map((place) => findingLine(moment, story.findings[place])),
    choices.length > 0 && el("dl.options", choices),
    !plan.is_list && stageRail(moment),
    open > 0 && el("p.tally", elWith("a", { href }, count(open, "open finding"))),
    units.length > 0 && progressBar(moment),
  );
  fill(
    "under-way",
    unitsInState(moment, "in_progress", "In progress"),
    unitsInState(moment, "ready", "Ready to start"),
  );
}

/** @param {Moment} moment */
function stageRail({ plan, story, n }) {
  const current = held(story.standing, n)?.stage;
  const steps = (held(story.rail, n) ?? []).map((stage, index) => {
    if (!stage) return null;
    const { sign, tone, words } = signOf(stage[0]);
    const attributes = { "aria-current": index === current && "step", title: words };
    const title = el(stage[0] === "skipped" ? "s" : "span", plan.lanes[index]);
    const mark = elWith("b", { role: "img", "aria-label": words }, sign);
    return elWith(`li.${tone}`, attributes, mark, " ", title);
  });
  const rail = el("ol.rail", steps);
  if (rail.childElementCount <= LONGEST_RAIL) return rail;
  const complete = rail.querySelectorAll(".good").length;
  return fold("rail", `${complete} of ${rail.childElementCount} complete`, () => rail);
}

/**
 * @param {Moment} moment
 * @param {string} state
 * @param {string} title
 */
function unitsInState(moment, state, title) {
  const units = moment.units.filter((unit) => unit.state === state);
  if (units.length === 0) return null;
  return [el("h2", title), paged(state, units, (unit) => unitLine(moment, unit), FIRST_FEW)];
}

/** @param {Moment} moment */
export function showGlossary({ plan }) {
  const entries = GLOSSARY.filter(([, , isForLists]) => isForLists || !plan.is_list);
  const rows = () => entries.map(([word, meaning]) => [el("dt", word), el("dd", meaning)]);
  fill(
    "glossary",
    fold("words", "What the words mean", () => el("dl.options", rows())),
  );
}
