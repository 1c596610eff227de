// The first screen of a plan, and the overview of all plans.

import { badge, count, el, elWith, fill, joined, signOf, when } from "./dom.js";
import { eventLink } from "./events.js";
import { recordKey } from "./records.js";
import { fold, held, link, paged, searcher } from "./view.js";

const FIRST_FEW = 3;

/**
 * @param {Moment} moment
 * @param {boolean} hasOverview
 */
export function showSummary(moment, hasOverview) {
  const { plan, story, n, missing } = moment;
  const standing = held(story.standing, n) ?? plan.standing;
  const { revision, regressions, budget, path } = standing;
  const facts = [
    `${plan.workflow} workflow`,
    path && `${path} path`,
    plan.workflow === "checklist" ? tasksDone(moment) : `revision ${revision}`,
    regressions > 0 && `${regressions} of ${count(budget, "regression")} spent`,
    when(story.events[n - 1]?.at),
  ];
  const now = elWith("a", { href: link({ event: "" }) }, "Show it now");
  fill(
    "head",
    hasOverview && el("p.small.screen", elWith("a", { href: "#" }, "‹ All plans")),
    el(
      "div.title",
      el("h1", plan.name),
      badge(standing.state),
      n < plan.events && el("span.past", `As it was at event ${n}. `, now),
      missing && el("span.past", `This page has no event ${missing}, so it shows the latest.`),
    ),
    el("p.about", standing.about),
    el("p.muted.small", joined(facts)),
  );
  showStanding(moment, standing);
  showAttention(moment);
}

/** @param {Moment} moment */
function tasksDone({ story, n }) {
  const tasks = story.units.filter(({ shape }) => held(shape, n));
  const done = tasks.filter(({ progress }) => held(progress, n)?.[0] === "complete");
  return `${done.length} of ${count(tasks.length, "task")} done`;
}

/**
 * @param {Moment} moment
 * @param {Standing} standing
 */
function showStanding(moment, standing) {
  const { plan, story, n } = moment;
  const steps = (held(story.rail, n) ?? []).map((stage, index) => {
    if (!stage) return null;
    const { sign, tone, words } = signOf(stage[0]);
    const current = index === standing.stage && "step";
    const attributes = { "aria-current": current, title: words };
    const title = el(stage[0] === "skipped" ? "s" : "span", plan.lanes[index]);
    const mark = elWith("b", { role: "img", "aria-label": words }, sign);
    return elWith(`li.${tone}`, attributes, mark, " ", title);
  });
  const { what, notes = [], options = [], findings = [] } = held(story.wait, n) ?? {};
  const open = story.findings.filter((row) => held(row.status, n) === "open").length;
  const href = link({ view: "findings" });
  fill(
    "standing",
    el("h2", "Where it stands"),
    el("ol.rail", steps),
    open > 0 && el("p.open", elWith("a", { href }, count(open, "open finding"))),
    el("h2", "Waiting for"),
    el("p.lead", what),
    paged("notes", notes, (note) => el("p.note", note), 6),
    findings.map((place) => findingLine(moment, story.findings[place])),
    el(
      "dl.options",
      options.map(([option, meaning]) => [el("dt", el("code", option)), el("dd", meaning)]),
    ),
  );
}

/**
 * @param {Moment} moment
 * @param {Row | undefined} finding
 */
export function findingLine({ story, text }, finding) {
  if (!finding) return null;
  const href = link({ view: "findings", record: recordKey(story.findings, finding) });
  const name = elWith("a", { href }, finding.label ?? "Undone later");
  return el("p.item", name, " ", text(finding.text));
}

/** @param {Plan} plan */
function verdictOnChain({ damage }) {
  return damage.length
    ? el("strong.bad", "✕ The chain does not verify")
    : el("span.good", "✓ The chain verifies");
}

/** @param {Moment} moment */
function showAttention(moment) {
  const { plan, story, n } = moment;
  const critical = story.findings.filter(
    (row) => row.severity === "critical" && held(row.status, n) === "open",
  );
  const groups = plan.attention
    .map((group) => ({ ...group, items: group.items.filter(([at]) => at <= n).reverse() }))
    .filter(({ items }) => items.length);
  const item = (/** @type {[number, string]} */ [at, detail]) =>
    el("p.item", eventLink(moment, at, `#${at}`), " ", detail);
  const grave = groups.filter((group) => group.grave);
  const lesser = groups.filter((group) => !group.grave);
  fill(
    "attention",
    el("h2", "Deserves attention"),
    el("p", verdictOnChain(plan), el("span.muted", ` · ${count(plan.events, "event")} checked`)),
    plan.damage.slice(0, FIRST_FEW).map((problem) => el("p.item", problem)),
    critical.length > 0 && [
      el("h3.bad", `▲ ${count(critical.length, "open critical finding")}`),
      paged("critical", critical, (row) => findingLine(moment, row), FIRST_FEW),
    ],
    grave.map(({ title, items }) => [
      el("h3.warn", `△ ${title} (${items.length})`),
      paged(title, items, item, 2),
    ]),
    critical.length + grave.length === 0 &&
      el("p.muted", "No open critical finding, override, or amendment after review."),
    lesser.map(({ title, items }) =>
      fold(title, `${title} (${items.length})`, () => paged(title, items, item, 10)),
    ),
  );
}

/** @param {Plan[]} plans */
export function showOverview(plans) {
  const states = Map.groupBy(plans, (plan) => plan.standing.state);
  const totals = [...states].map(([state, those]) => `${those.length} ${state}`);
  const untold = plans.filter((plan) => !plan.story).length;
  fill(
    "totals",
    joined([count(plans.length, "plan"), ...totals]),
    untold > 0 && [
      `. The ${untold} least recently active have only a row; for their stories, run `,
      el("code", "planlog report -p NAME"),
      ".",
    ],
  );
  const matches = searcher("plan-search");
  const shown = plans.filter(({ name, workflow, standing }) =>
    matches(() => `${name} ${workflow} ${standing.state} ${standing.about ?? ""}`),
  );
  fill(
    "plans",
    shown.length ? paged("plans", shown, planRow, 100) : el("p.empty", "None matches."),
  );
}

/** @param {Plan} plan */
function planRow(plan) {
  const { name, standing, rail, lanes } = plan;
  const href = `#${new URLSearchParams({ plan: name })}`;
  const marks = rail.map((stage, index) => {
    const { sign, tone, words } = signOf(stage?.[0] ?? "");
    return stage && elWith(`b.${tone}`, { title: `${lanes[index]}: ${words}` }, sign);
  });
  const grave = plan.attention.filter((group) => group.grave);
  return el(
    "div.plan-row",
    el(
      "div",
      el("h2", plan.story ? elWith("a", { href }, name) : name),
      el("p.clamp", standing.about),
      el("p.muted.small", joined([plan.workflow, count(plan.events, "event"), when(plan.updated)])),
    ),
    el(
      "div",
      el("p", badge(standing.state), " ", lanes[standing.stage ?? -1]),
      el("p.marks", marks),
    ),
    el(
      "div.small",
      plan.critical > 0 && el("p.bad", `▲ ${count(plan.critical, "open critical finding")}`),
      grave.map((group) => el("p.warn", `△ ${group.title} (${group.count})`)),
      plan.open > 0 && el("p.muted", `○ ${count(plan.open, "open finding")}`),
      el("p", verdictOnChain(plan)),
    ),
  );
}
