// The overview of all plans, which can be narrowed and sorted.

import { badge, count, el, elWith, fill, joined, offer, prose, signOf, when } from "./dom.js";
import { unitNoun, unitsAt } from "./units.js";
import { checkOverviewAddress, filter, filterNotice, paged, searcher } from "./view.js";

const CLOSED = ["complete", "abandoned", "archived"];
const NEEDS_A_PERSON = ["waiting", "blocked", "halted", "paused"];

/**
 * The choices of the menu that narrows the list.
 * @type {Map<string, (row: PlanRow) => boolean>}
 */
const NARROWINGS = new Map([
  ["open", ({ plan }) => !CLOSED.includes(plan.standing.state)],
  ["closed", ({ plan }) => CLOSED.includes(plan.standing.state)],
  ["waiting", ({ plan }) => NEEDS_A_PERSON.includes(plan.standing.state)],
  ["critical", ({ plan }) => plan.critical > 0],
  ["stuck", ({ plan, stalled }) => plan.failed + stalled > 0],
  ["damaged", ({ plan }) => plan.damage.length > 0],
]);

/**
 * The choices of the menu that sorts it. With none, the most recently active plan is first.
 * @type {Map<string, (a: PlanRow, b: PlanRow) => number>}
 */
const ORDERS = new Map([
  ["name", (a, b) => a.plan.name.localeCompare(b.plan.name, "en", { numeric: true })],
  ["findings", (a, b) => b.plan.critical - a.plan.critical || b.plan.open - a.plan.open],
  ["work", (a, b) => b.plan.units - b.plan.done - (a.plan.units - a.plan.done)],
  ["oldest", (a, b) => a.plan.updated.localeCompare(b.plan.updated)],
]);

/** @typedef {{ plan: Plan, stalled: number }} PlanRow */

/** @param {Plan[]} plans */
export function showOverview(plans) {
  checkOverviewAddress();
  const states = Map.groupBy(plans, (plan) => plan.standing.state);
  const sizes = [...states].map(([state, those]) => `${those.length} ${state}`);
  const untold = plans.filter((plan) => !plan.story).length;
  fill(
    "totals",
    joined([count(plans.length, "plan"), ...sizes]),
    untold > 0 && [
      `. The ${untold} least recently active have only a row; for their stories, run `,
      el("code", "planlog report -p NAME"),
      ".",
    ],
  );
  /** @type {[string, string][]} */
  const workflows = [...new Set(plans.map((plan) => plan.workflow))].map((name) => [name, name]);
  offer("plan-workflow", [["", "Any workflow"], ...workflows]);
  const workflow = filter("plan-workflow");
  const isWanted = NARROWINGS.get(filter("plan-status")) ?? (() => true);
  const matches = searcher("plan-search");
  const wordsOf = (/** @type {Plan} */ { name, workflow, standing }) =>
    `${name} ${workflow} ${standing.state} ${standing.about ?? ""}`;
  const rows = plans
    .filter((plan) => (!workflow || plan.workflow === workflow) && matches(() => wordsOf(plan)))
    .map((plan) => ({ plan, stalled: stalledUnits(plan) }))
    .filter(isWanted)
    .sort(ORDERS.get(filter("plan-sort")) ?? (() => 0));
  fill(
    "plans",
    filterNotice(rows.length, plans.length, "plan"),
    paged("plans", rows, planRow, 100),
  );
}

/** @param {Plan} plan */
function stalledUnits(plan) {
  if (!plan.story || !plan.read_at) return 0;
  return unitsAt(plan, plan.story, plan.events).filter(({ state }) => state === "stalled").length;
}

/** @param {PlanRow} row */
function planRow({ plan, stalled }) {
  const { name, standing, rail, lanes } = plan;
  const href = `#${new URLSearchParams({ plan: name })}`;
  const noun = unitNoun(plan);
  const marks = rail.map((stage, index) => {
    const { sign, tone, words } = signOf(stage?.[0] ?? "");
    return stage && elWith(`b.${tone}`, { title: `${lanes[index]}: ${words}` }, sign);
  });
  const grave = plan.attention.filter((group) => group.grave);
  const lesser = plan.open - plan.critical;
  const lesserNoun = plan.critical > 0 ? "other open finding" : "open finding";
  return elWith(
    "div.plan-row",
    { "data-key": name },
    el(
      "div",
      el("h2", plan.story ? elWith("a", { href }, name) : name),
      standing.about && el("p", prose(standing.about)),
      el("p.muted.small", joined([plan.workflow, count(plan.events, "event"), when(plan.updated)])),
    ),
    el(
      "div",
      el("p", badge(standing.state), " ", !plan.is_list && lanes[standing.stage ?? -1]),
      !plan.is_list && el("p.marks", marks),
      plan.units > 0 && el("p.muted.small", `${plan.done} of ${count(plan.units, noun)} done`),
    ),
    el(
      "div.small",
      plan.damage.length > 0 && el("p.bad", "✕ The log is damaged"),
      plan.critical > 0 && el("p.bad", `▲ ${count(plan.critical, "open critical finding")}`),
      plan.failed > 0 && el("p.bad", `✕ ${count(plan.failed, `failed ${noun}`)}`),
      stalled > 0 && el("p.bad", `! ${count(stalled, `stalled ${noun}`)}`),
      grave.map((group) => el("p.warn", `△ ${group.title} (${group.count})`)),
      lesser > 0 && el("p.muted", `○ ${count(lesser, lesserNoun)}`),
    ),
  );
}
