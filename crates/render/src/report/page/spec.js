// A document as it stood.

import { byId, el, fill, joined, offer } from "./dom.js";
import { eventLink } from "./events.js";
import { address, complain, held } from "./view.js";

export const WITHHELD =
  "This version is not in the page: git ignores the document, or its bytes are lost.";
/** A table's cell is at least as wide as its longest word, up to its share of so many letters. */
const TABLE_LETTERS = 76;

/** What is on the page, and costly to put there again. @type {Version | undefined} */
let rendered;

/**
 * Whether a line is in a version, given the versions in which it came and went.
 * @param {number[]} turns
 * @param {number} version
 */
export function isIn(turns, version) {
  return turns.filter((turn) => turn <= version).length % 2 === 1;
}

/** Sets the menu of documents, and gives the one that the address names. @param {Moment} moment */
export function chosenDocument({ story, text }) {
  const names = story.documents.map(({ name }) => text(name));
  const named = address.get("doc");
  if (named && !names.includes(named)) complain(`The plan has no document “${named}”.`);
  const index = Math.max(0, names.indexOf(named ?? ""));
  offer(
    "document",
    names.map((name) => [name, name]),
  );
  Object.assign(byId("document"), { selectedIndex: index, hidden: names.length === 0 });
  return story.documents[index];
}

/**
 * @param {Moment} moment
 * @param {Doc | undefined} doc
 */
export function showSpec(moment, doc) {
  const { plan, story, text } = moment;
  const index = (doc && held(doc.current, moment.n)) ?? -1;
  const version = doc?.versions[index];
  byId("spec").hidden = !version || version.withheld;
  if (!doc || !version || version.withheld) {
    const absent = doc ? `${text(doc.name)} is not` : "No document is";
    fill("spec-facts", el("p.empty", version ? WITHHELD : `${absent} in the plan at this event.`));
    return;
  }
  if (version !== rendered) {
    const lines = doc.html.filter(([, turns]) => isIn(turns, index));
    const article = el("article");
    // This alone is markup. markup.rs made it, and lets none of the author's own through.
    article.innerHTML = lines.map(([line]) => text(line)).join("\n");
    for (const table of article.querySelectorAll("table")) measureCells(table);
    fill("spec", [...article.childNodes]);
    rendered = version;
  }
  const lacksTicks = plan.is_list && doc === story.documents[0] && !tickBoxes(moment);
  byId("spec").classList.toggle("without-boxes", lacksTicks);
  const others = story.documents.filter((other) => other !== doc).map(({ name }) => text(name));
  const facts = [
    text(doc.name),
    !plan.is_list && `revision ${version.revision}`,
    ["recorded in ", eventLink(moment, version.n)],
    lacksTicks && "see Tasks for what is done",
  ];
  fill(
    "spec-facts",
    el("p.muted.small", joined(facts)),
    others.length > 0 && el("p.muted.small.paper", `Printed only if chosen: ${others.join(", ")}`),
  );
}

/**
 * Tells the style how narrow each cell may get, and its column's heading. On paper, a table that
 * has too many columns is set as a list.
 * @param {HTMLTableElement} table
 */
function measureCells(table) {
  const headings = table.rows[0]?.cells;
  const share = Math.floor(TABLE_LETTERS / Math.max(2, headings?.length ?? 0));
  for (const cell of /** @type {NodeListOf<HTMLTableCellElement>} */ (
    table.querySelectorAll("th, td")
  )) {
    const words = cell.textContent.split(/\s+/);
    const longest = words.reduce((most, word) => Math.max(most, word.length), 0);
    cell.style.setProperty("--letters", `${Math.min(longest, share)}`);
    cell.dataset.heading = headings?.[cell.cellIndex]?.textContent ?? "";
  }
}

/**
 * The log keeps a list with its boxes empty. This ticks them if each is a task, and says whether so.
 * @param {Moment} moment
 */
function tickBoxes({ units }) {
  const boxes = byId("spec").querySelectorAll("input");
  if (boxes.length !== units.length) return false;
  for (const [index, box] of boxes.entries()) {
    box.toggleAttribute("checked", units[index]?.state === "complete");
  }
  return true;
}

/** Goes from a footnote's mark to the footnote. @param {HTMLButtonElement} mark */
export function showFootnote({ value }) {
  const footnote = byId("spec").querySelector(`.footnote[data-number="${value}"]`);
  if (!(footnote instanceof HTMLElement)) return;
  footnote.tabIndex = -1;
  footnote.focus();
}
