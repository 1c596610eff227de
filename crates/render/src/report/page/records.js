// Findings and decisions, each of which opens on its chain of causes.

import { badge, byId, count, el, fill, joined, offer } from "./dom.js";
import { chain } from "./events.js";
import { address, fold, held, paged, searcher } from "./view.js";

const SEVERITIES = ["critical", "high", "medium", "low"];

/**
 * @param {Moment} moment
 * @param {"findings" | "decisions"} kind
 */
export function recordsAt({ story, n }, kind) {
  return story[kind].filter((row) => held(row.status, n));
}

/**
 * What a link calls a record. One that was undone has no label.
 * @param {Row[]} rows
 * @param {Row} row
 */
export function recordKey(rows, row) {
  return row.label ?? `undone-${row.severity ? "F" : "D"}${rows.indexOf(row)}`;
}

/**
 * @param {Moment} moment
 * @param {"findings" | "decisions"} kind
 */
export function showRecords(moment, kind) {
  const { n, text } = moment;
  const all = recordsAt(moment, kind);
  const stages = [...new Set(moment.story[kind].flatMap((row) => row.stage ?? []))];
  /** @type {[string, string][]} */
  const options = stages.map((stage) => [stage, stage]);
  offer(`${kind}-stage`, [["", "Any stage"], ...options], byId(`${kind}-stage`).value);
  const [status, severity, stage] = ["status", "severity", "stage"].map(
    (filter) => byId(`${kind}-${filter}`)?.value,
  );
  const matches = searcher(`${kind}-search`);
  const words = (/** @type {Row} */ row) => {
    const texts = [row.text, row.alias, row.topic, row.reason, ...(row.rejected ?? [])];
    return [row.label, ...texts.map((said) => text(said ?? -1))].join(" ");
  };
  const isOpen = (/** @type {Row} */ row) => held(row.status, n) === "open";
  const isWanted = (/** @type {Row} */ row) =>
    (!status || (status === "resolved" ? !isOpen(row) : held(row.status, n) === status)) &&
    (!severity || row.severity === severity) &&
    (!stage || row.stage === stage) &&
    matches(() => words(row));
  const isNamed = (/** @type {Row} */ row) =>
    recordKey(moment.story[kind], row) === address.get("record");
  // Open findings come first, the worst at the top.
  const rank = (/** @type {Row} */ row) =>
    isOpen(row) ? SEVERITIES.indexOf(row.severity ?? "") : SEVERITIES.length;
  const shown = all
    .filter((row) => isNamed(row) || isWanted(row))
    .sort((a, b) => rank(a) - rank(b));
  const least = Math.max(50, shown.findIndex(isNamed) + 1);
  const noun = kind.slice(0, -1);
  fill(
    kind,
    shown.length < all.length &&
      el("p.muted.small", `${shown.length} of ${count(all.length, noun)}`),
    all.length === 0 && el("p.empty", `The plan has no ${kind} at this event.`),
    el(
      "div.rows",
      paged(kind, shown, (row) => recordRow(moment, kind, row), least),
    ),
  );
}

/**
 * @param {Moment} moment
 * @param {"findings" | "decisions"} kind
 * @param {Row} row
 */
function recordRow(moment, kind, row) {
  const { text } = moment;
  const { label, severity, topic, reason, rejected, alias, stage } = row;
  const key = recordKey(moment.story[kind], row);
  const facts = [
    severity && badge(severity),
    badge(held(row.status, moment.n) ?? ""),
    joined([stage, alias !== undefined && `called ${text(alias)}`, !label && "undone later"]),
  ];
  const summary = [
    el("b.label", label ?? "–"),
    el(
      "div",
      el("p", topic !== undefined && el("b", `${text(topic)}: `), text(row.text)),
      reason !== undefined && el("p.muted", text(reason)),
      rejected && el("p.muted", `Rejected: ${rejected.map(text).join("; ")}`),
      el("p.muted.small", joined(facts, " ")),
    ),
  ];
  return fold(key, summary, () => [el("h3", "Chain of causes"), chain(moment, key, row.about)]);
}
