// The card of what a reviewer should look at first.

import { criteriaAt, unaskedAt } from "./code.js";
import { count, el, elWith, fill, prose } from "./dom.js";
import { eventLink } from "./events.js";
import { findingLine } from "./records.js";
import { FIRST_FEW } from "./summary.js";
import { unitLine, unitNoun } from "./units.js";
import { fold, held, link, paged } from "./view.js";

/** @param {Moment} moment */
export function showAttention(moment) {
  const { plan, n } = moment;
  const groups = plan.attention
    .map((group) => ({ ...group, items: group.items.filter(([at]) => at <= n).reverse() }))
    .filter(({ items }) => items.length);
  const item = (/** @type {[number, string]} */ [at, detail]) =>
    el("p.item", eventLink(moment, at, `Event ${at}`), " ", prose(detail));
  const body = (/** @type {Concern} */ { title, meaning, items }, /** @type {number} */ least) => [
    meaning && el("p.muted.small", meaning),
    paged(title, items, item, least),
  ];
  const titleOf = (/** @type {Concern} */ { title, items }) => `${title} (${items.length})`;
  const grave = groups
    .filter((group) => group.grave)
    .map((group) => [el("h3.warn", `△ ${titleOf(group)}`), body(group, 2)]);
  const lesser = groups
    .filter((group) => !group.grave)
    .map((group) => fold(group.title, titleOf(group), () => body(group, 10)));
  const urgent = [...alarms(moment), ...grave];
  const unasked = unaskedAt(moment).length;
  const href = link({ view: "code", part: "unasked" });
  fill(
    "attention",
    el("h2", "Deserves attention"),
    urgent.length > 0 ? urgent : el("p.muted", "Nothing urgent."),
    unasked > 0 &&
      el("p.tally", elWith("a", { href }, `${count(unasked, "thing")} done without asking`)),
    lesser,
    plan.damage.length === 0 &&
      el(
        "p.muted.small.intact",
        el("span.good", "✓ The log is intact: "),
        "no event is missing, and each matches its hash.",
      ),
  );
}

/** What is wrong with the plan as it stands, each with a heading. @param {Moment} moment */
function alarms(moment) {
  const { plan, story, n, units, text } = moment;
  const critical = story.findings.filter(
    (row) => row.severity === "critical" && held(row.status, n) === "open",
  );
  const problem = held(story.work.problem, n) ?? null;
  const criteria = criteriaAt(moment);
  const unmet = criteria.filter(({ result }) => result && result[0] !== "met");
  const line = (/** @type {string} */ words) => el("p.item", prose(words));
  const href = link({ view: "code", part: "criteria" });
  const criterionLine = (/** @type {Criterion} */ criterion) => [
    el(
      "p.item",
      elWith("a", { href }, `SC${criteria.indexOf(criterion) + 1}`),
      " ",
      prose(text(criterion.text)),
    ),
    el("p.muted.small", prose(text(criterion.result?.[1] ?? -1))),
  ];
  const unitAlarm = (/** @type {string} */ state, /** @type {string} */ sign) => {
    const those = units.filter((unit) => unit.state === state);
    return (
      those.length > 0 && [
        el("h3.bad", `${sign} ${count(those.length, `${state} ${unitNoun(plan)}`)}`),
        paged(state, those, (unit) => unitLine(moment, unit), FIRST_FEW),
      ]
    );
  };
  return [
    plan.damage.length > 0 && [
      el("h3.bad", "✕ The log is damaged"),
      el("p.muted.small", "Part of it is missing, or no longer matches its hash."),
      paged("damage", plan.damage, line, FIRST_FEW),
    ],
    critical.length > 0 && [
      el("h3.bad", `▲ ${count(critical.length, "open critical finding")}`),
      paged("critical", critical, (row) => findingLine(moment, row), FIRST_FEW),
    ],
    unitAlarm("failed", "✕"),
    unitAlarm("stalled", "!"),
    unmet.length > 0 && [
      el("h3.bad", `✕ Success criteria not shown to be met (${unmet.length})`),
      paged("unmet", unmet, criterionLine, FIRST_FEW),
    ],
    problem !== null && [
      el("h3.warn", `△ The ${unitNoun(plan)}s cannot be read`),
      line(text(problem)),
    ],
  ].filter(Boolean);
}
