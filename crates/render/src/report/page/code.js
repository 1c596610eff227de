// The view of the code: the criteria, what was done unasked, and each file with its decisions.

import { badge, count, el, elWith, fill, prose } from "./dom.js";
import { eventLink } from "./events.js";
import { rowId } from "./place.js";
import { findingLine, recordLink, statement } from "./records.js";
import { unitLink } from "./units.js";
import {
  address,
  complain,
  filterNotice,
  fold,
  held,
  link,
  output,
  paged,
  pagedThrough,
  searcher,
} from "./view.js";

/** The ids of the parts that an address can name. */
const PARTS = ["criteria", "unasked"];

/** @param {Moment} moment */
export function criteriaAt({ story, n }) {
  return held(story.criteria, n) ?? [];
}

/** @param {Moment} moment */
export function unaskedAt({ story, n }) {
  return story.code.unasked.filter((deed) => deed.n <= n);
}

/** @param {Moment} moment */
function deliveriesAt({ story, n }) {
  return story.code.deliveries.filter((delivery) => delivery.n <= n);
}

/**
 * Two changes to one file, as one.
 * @param {FileRow | undefined} earlier
 * @param {FileRow} later
 * @returns {FileRow}
 */
function bothChanges(earlier, later) {
  if (!earlier) return later;
  const action = later.action === "modify" && earlier.action === "create" ? "create" : later.action;
  return { ...earlier, ...later, action, added: earlier.added + later.added };
}

/** What each unit's work has come to. The key for work outside any is null. @param {Moment} moment */
export function builtBy(moment) {
  /** @type {Map<Said | null, Built>} */
  const all = new Map();
  for (const { unit, check, files = [], missing, nothing } of deliveriesAt(moment)) {
    const built = all.get(unit) ?? { files: new Map(), missing: [], nothing: false, check };
    for (const file of files)
      built.files.set(file.path, bothChanges(built.files.get(file.path), file));
    all.set(unit, {
      ...built,
      check,
      missing: missing ?? built.missing,
      nothing: nothing ?? built.nothing,
    });
  }
  return all;
}

/** Each changed file, with the events that changed it. @param {Moment} moment */
export function filesAt(moment) {
  /** @type {Map<Said, ChangedFile>} */
  const all = new Map();
  for (const delivery of deliveriesAt(moment)) {
    for (const file of delivery.files ?? []) {
      const earlier = all.get(file.path);
      const deliveries = earlier?.deliveries ?? [];
      deliveries.push(delivery);
      all.set(file.path, { ...bothChanges(earlier, file), deliveries });
    }
  }
  return [...all.values()];
}

/**
 * The decisions that stand at the moment, and whose scope passes a test.
 * @param {Moment} moment
 * @param {(scope: Scope) => boolean} test
 */
function decisionsWhere({ story, n }, test) {
  const labels = new Set(story.code.scopes.filter(test).map(({ label }) => label));
  return story.decisions.filter(
    ({ label, status }) => label && labels.has(label) && held(status, n) === "standing",
  );
}

/**
 * @param {Moment} moment
 * @param {(scope: Scope) => boolean} test
 */
export function decisionLinks(moment, test) {
  return decisionsWhere(moment, test).map((row) => recordLink(moment, "decisions", row));
}

/** @param {FileRow} file */
function fateOf({ action, added, outside }) {
  return [
    action === "create" && " new",
    action === "delete" ? " deleted" : added > 0 && el("span.good", ` +${added}`),
    outside && el("b.warn", " △ not among its unit's files"),
  ];
}

/**
 * @param {Moment} moment
 * @param {FileRow} file
 */
export function fileLink({ text }, file) {
  const path = text(file.path);
  const href = link({ view: "code", file: path });
  return el("span.file", elWith("a", { href }, el("code", path)), fateOf(file));
}

/** @param {Moment} moment */
export function showCode(moment) {
  const part = address.get("part");
  if (part && !PARTS.includes(part)) complain(`There is no part “${part}”.`);
  showCriteria(moment);
  showUnasked(moment);
  showFiles(moment);
}

/** @param {Moment} moment */
function showCriteria(moment) {
  const { text } = moment;
  const criteria = criteriaAt(moment);
  const rows = criteria.map(({ text: words, result }, index) =>
    el(
      "div.unit-row",
      el("b.label", `SC${index + 1}`),
      el(
        "div",
        el("p", prose(text(words))),
        result && el("p.muted.small", badge(result[0]), " ", prose(text(result[1]))),
      ),
    ),
  );
  const lead = criteria[0]?.result
    ? "As the last verifier found them."
    : "No verifier has checked these.";
  fill(
    "criteria",
    rows.length > 0 && [
      el("h3", "Success criteria"),
      el("p.muted.small", lead),
      el("div.rows", rows),
    ],
  );
}

/** @param {Moment} moment */
function showUnasked(moment) {
  const { story, text } = moment;
  const deeds = unaskedAt(moment);
  const row = (/** @type {Deed} */ { n, deed, finding, reason }) =>
    el(
      "div.deed",
      el("p", text(deed), el("span.muted.small", " · ", eventLink(moment, n))),
      finding &&
        findingLine(
          moment,
          story.findings.find(({ label }) => label === finding),
        ),
      reason !== null && el("p.muted.small", "Why: ", prose(text(reason))),
    );
  const lead = deeds.length
    ? "An agent settled these, and the log shows no person's part in them."
    : "Nothing that the log records.";
  fill(
    "unasked",
    el("h3", "Done without asking"),
    el("p.muted.small", lead),
    el("div.rows", paged("unasked", deeds, row, 10)),
  );
}

/** @param {Moment} moment */
function showFiles(moment) {
  const { text } = moment;
  const all = filesAt(moment).sort((a, b) => text(a.path).localeCompare(text(b.path), "en"));
  const key = address.get("file");
  const named = all.find(({ path }) => text(path) === key);
  if (key && !named) complain(`The plan has not changed “${key}” by this event.`);
  const matches = searcher("code-search");
  const shown = all.filter((file) => file === named || matches(() => text(file.path)));
  const unlisted = deliveriesAt(moment).reduce((sum, { unlisted = 0 }) => sum + unlisted, 0);
  const units = new Map(moment.units.map((unit) => [unit.id, unit]));
  const rows = pagedThrough("files", shown, (file) => fileRow(moment, file, units), named);
  fill(
    "files",
    all.length === 0 && el("p.muted.small", "None is recorded by this event."),
    filterNotice(shown.length, all.length, "file"),
    elWith("div.rows", { "data-key": "rows" }, rows),
    unlisted > 0 && el("p.muted.small", `The log had no room for ${count(unlisted, "more file")}.`),
  );
}

/**
 * @param {Moment} moment
 * @param {ChangedFile} file
 * @param {Map<Said, Unit>} units
 */
function fileRow(moment, file, units) {
  const { text } = moment;
  const path = text(file.path);
  const ids = new Set(file.deliveries.map(({ unit }) => unit));
  const isDirect = (/** @type {Scope} */ scope) =>
    scope.files.includes(file.path) || scope.units.some((id) => ids.has(id));
  const direct = decisionsWhere(moment, isDirect);
  const general = decisionsWhere(moment, (scope) => scope.general && !isDirect(scope));
  const decided = direct.length + general.length;
  const change = (/** @type {Delivery} */ { n, unit: id }) => {
    const unit = units.get(id ?? -1);
    const other = id === null ? "The plan as a whole" : `${text(id)}, which the plan no longer has`;
    const by = unit ? [unitLink(moment, unit), " ", prose(text(unit.description))] : other;
    return el("p.item", by, el("span.muted.small", " · ", eventLink(moment, n)));
  };
  const summary = el(
    "p",
    el("code", path),
    el("span.muted.small", fateOf(file), decided > 0 && ` · ${count(decided, "decision")}`),
  );
  return fold(rowId("file", path), summary, () => [
    el("h3", "Changed by"),
    paged(`changes-${path}`, file.deliveries, change, 10),
    decisionList(moment, "Decided about this work", direct),
    decisionList(moment, "Decided for the whole plan", general),
  ]);
}

/**
 * Paper has each decision's text once, among the decisions.
 * @param {Moment} moment
 * @param {string} title
 * @param {Row[]} rows
 */
function decisionList(moment, title, rows) {
  if (rows.length === 0) return null;
  if (output.isPrinting)
    return el("p.detail", `${title}: ${rows.map((row) => row.label).join(", ")}`);
  const line = (/** @type {Row} */ row) => [
    el("p.item", recordLink(moment, "decisions", row), " ", statement(moment, row)),
    el("p.muted.small", prose(moment.text(row.reason ?? -1))),
  ];
  return [el("h3", title), paged(title, rows, line, 10)];
}
