// Findings and decisions, each of which opens on its chain of causes.

import { badge, el, elWith, fill, joined, offer, prose } from "./dom.js";
import { chain } from "./events.js";
import { rowId } from "./place.js";
import {
  address,
  complain,
  filter,
  filterNotice,
  fold,
  held,
  link,
  pagedThrough,
  searcher,
} from "./view.js";

const SEVERITIES = ["critical", "high", "medium", "low"];
/** An imported finding is `unknown` if its files do not say what became of it. */
const UNRESOLVED = ["open", "unknown"];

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
function recordKey(rows, row) {
  return row.label ?? `undone-${row.severity ? "F" : "D"}${rows.indexOf(row)}`;
}

/**
 * @param {Moment} moment
 * @param {"findings" | "decisions"} kind
 * @param {Row} row
 */
export function recordLink({ story }, kind, row) {
  const href = link({ view: kind, record: recordKey(story[kind], row) });
  return elWith("a", { href }, row.label ?? "Undone later");
}

/**
 * @param {Moment} moment
 * @param {Row | undefined} finding
 */
export function findingLine(moment, finding) {
  if (!finding) return null;
  return el("p.item", recordLink(moment, "findings", finding), " ", statement(moment, finding));
}

/**
 * What was found, or what was decided about what.
 * @param {Moment} moment
 * @param {Row} row
 */
export function statement({ text }, row) {
  return [row.topic !== undefined && el("b", prose(text(row.topic)), ": "), prose(text(row.text))];
}

/**
 * Whether a record passes the filters of its view.
 * @param {Moment} moment
 * @param {"findings" | "decisions"} kind
 */
function recordFilter({ story, n, text }, kind) {
  const stages = [...new Set(story[kind].flatMap((row) => row.stage ?? []))];
  /** @type {[string, string][]} */
  const options = stages.map((stage) => [stage, stage.replaceAll("_", " ")]);
  offer(`${kind}-stage`, [["", "Any stage"], ...options]);
  const [status, stage] = [filter(`${kind}-status`), filter(`${kind}-stage`)];
  const severity = kind === "findings" && filter("findings-severity");
  const matches = searcher(`${kind}-search`);
  return (/** @type {Row} */ row) => {
    const own = held(row.status, n);
    const texts = [row.text, row.alias, row.topic, row.reason, ...(row.rejected ?? [])];
    return (
      (!status || (status === "resolved" ? !UNRESOLVED.includes(own ?? "") : own === status)) &&
      (!severity || row.severity === severity) &&
      (!stage || row.stage === stage) &&
      matches(() => [row.label, ...texts.map((said) => text(said ?? -1))].join(" "))
    );
  };
}

/**
 * @param {Moment} moment
 * @param {"findings" | "decisions"} kind
 */
export function showRecords(moment, kind) {
  const all = recordsAt(moment, kind);
  const noun = kind.slice(0, -1);
  const key = address.get("record");
  const named = all.find((row) => recordKey(moment.story[kind], row) === key);
  if (key && !named) complain(`The plan has no ${noun} “${key}” at this event.`);
  const isWanted = recordFilter(moment, kind);
  // Open findings come first, the worst at the top.
  const rank = (/** @type {Row} */ { status, severity = "" }) =>
    held(status, moment.n) === "open" ? SEVERITIES.indexOf(severity) : SEVERITIES.length;
  const shown = all.filter((row) => row === named || isWanted(row));
  shown.sort((a, b) => rank(a) - rank(b));
  fill(
    kind,
    filterNotice(shown.length, all.length, noun),
    all.length === 0 && el("p.empty", `The plan has no ${kind} at this event.`),
    elWith(
      "div.rows",
      { "data-key": "rows" },
      pagedThrough(kind, shown, (row) => recordRow(moment, kind, row), named),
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
  const { label, severity, rejected, stage } = row;
  const [reason, alias] = [text(row.reason ?? -1), text(row.alias ?? -1)];
  const key = rowId("record", recordKey(moment.story[kind], row));
  const remarks = [
    stage?.replaceAll("_", " "),
    alias && alias !== label && `“${alias}” in its source`,
    !label && "undone later",
  ];
  const status = held(row.status, moment.n) ?? "";
  const facts = [
    severity && badge(severity),
    status === "unknown" ? badge(status, "status unknown") : badge(status),
    joined(remarks),
  ];
  const summary = [
    el("b.label", label ?? "–"),
    el(
      "div",
      el("p", statement(moment, row)),
      reason && el("p.muted", prose(reason)),
      rejected && el("p.muted", prose(`Rejected: ${rejected.map(text).join("; ")}`)),
      el("p.muted.small", joined(facts, " ")),
    ),
  ];
  return fold(key, summary, () => chain(moment, key, row.about));
}
