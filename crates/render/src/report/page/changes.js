// Two versions of a document side by side, with the causes of each change.

import { byId, count, el, elWith, fill, offer } from "./dom.js";
import { eventLink } from "./events.js";
import { findingLine } from "./records.js";
import { isIn, WITHHELD } from "./spec.js";
import { address, complain, fold, held, link, paged } from "./view.js";

const CONTEXT_LINES = 2;

/**
 * @param {Moment} moment
 * @param {Doc | undefined} doc
 */
export function versionsAt({ n }, doc) {
  return doc?.versions.filter((version) => version.n <= n) ?? [];
}

/**
 * The versions that made a section what it is in one of them.
 * @param {Version[]} versions
 * @param {number} last
 * @param {Said} section
 */
function authorsOf(versions, last, section) {
  /** @type {Set<Version>} */
  const authors = new Set();
  for (let version = versions[last]; version; version = versions[version.base ?? -1]) {
    const author = versions[version.sections.find(([title]) => title === section)?.[1] ?? -1];
    if (author) authors.add(author);
    version = author ?? version;
  }
  return authors;
}

/**
 * The indexes of the two versions that the address names, or else of the last change.
 * @param {Moment} moment
 * @param {Doc | undefined} doc
 */
export function comparedVersions(moment, doc) {
  const versions = versionsAt(moment, doc);
  const named = (/** @type {string} */ key, /** @type {number} */ usual) => {
    const index = Number(address.get(key)) - 1;
    if (versions[index]) return index;
    if (address.has(key))
      complain(`The document has no version “${address.get(key)}” by this event.`);
    return Math.max(0, usual);
  };
  const newest = (doc && held(doc.current, moment.n)) ?? versions.length - 1;
  const to = named("to", newest);
  return { from: named("from", versions[to]?.base ?? to - 1), to, newest };
}

/**
 * @param {Moment} moment
 * @param {Doc | undefined} doc
 */
export function showChanges(moment, doc) {
  const versions = versionsAt(moment, doc);
  const { from, to, newest } = comparedVersions(moment, doc);
  const title = (/** @type {number} */ index) =>
    `revision ${versions[index]?.revision}, event ${versions[index]?.n}`;
  /** @type {[number, string][]} */
  const options = versions.map((_, index) => [index + 1, title(index)]);
  offer("from", options);
  offer("to", options);
  byId("from").value = `${from + 1}`;
  byId("to").value = `${to + 1}`;
  byId("document-controls").classList.toggle("compares", versions.length > 1);
  if (!doc || versions.length < 2) {
    const name = doc ? moment.text(doc.name) : "a document";
    return fill(
      "changes",
      el("p.empty", `No second version of ${name} is recorded by this event.`),
    );
  }
  if (versions[from]?.withheld || versions[to]?.withheld)
    return fill("changes", el("p.empty", WITHHELD));

  const lines = doc.source
    .map(([[section, line], turns]) => ({
      section,
      line,
      was: isIn(turns, from),
      is: isIn(turns, to),
    }))
    .filter(({ was, is }) => was || is);
  const sections = [...Map.groupBy(lines, ({ section }) => section)];
  const changed = sections.filter(([, own]) => differs(own));
  const behind = (/** @type {Said} */ name) => {
    const [old, fresh] = [authorsOf(versions, from, name), authorsOf(versions, to, name)];
    return versions.filter((version) => old.has(version) !== fresh.has(version));
  };
  const section = (/** @type {[Said, Line[]]} */ [name, own]) =>
    el(
      "section.card.change",
      el("h3", moment.text(name), " ", el("span.muted.small", tally(own))),
      paged(`causes-${name}`, behind(name), (version) => cause(moment, version), 5),
      el("div.pair.sides", el("div", title(from)), el("div", title(to))),
      sideBySide(moment, `${from}-${to}-${name}`, own),
    );
  const summary = `${changed.length} of ${count(sections.length, "section")} changed`;
  const latest = elWith("a", { href: link({ from: "", to: "" }) }, "Show the last change");
  const newer =
    to < newest && el("span.screen", " · ", el("b.warn", "There is a newer version. "), latest);
  fill(
    "changes",
    el("p.muted.small", `${moment.text(doc.name)}: ${summary}`, newer),
    paged("changes", changed, section),
  );
}

/** @typedef {{ line: Said, was: boolean, is: boolean }} Line */

/** A section that only moved has the same lines on both sides. @param {Line[]} lines */
function differs(lines) {
  const side = (/** @type {"was" | "is"} */ key) => lines.filter((l) => l[key]).map((l) => l.line);
  return `${side("was")}` !== `${side("is")}`;
}

/** @param {Line[]} lines */
function tally(lines) {
  const [added, removed] = [lines.filter((l) => !l.was).length, lines.filter((l) => !l.is).length];
  if (added === lines.length) return "added";
  return removed === lines.length ? "removed" : `+${added} −${removed}`;
}

/**
 * @param {Moment} moment
 * @param {Version} version
 */
function cause(moment, { n, why, findings }) {
  const rows = moment.story.findings.filter(({ label }) => label && findings.includes(label));
  return el(
    "div.cause",
    el("p", eventLink(moment, n, `Event ${n}`), ": ", moment.text(why)),
    paged(`fixes-${n}`, rows, (row) => findingLine(moment, row), 5),
  );
}

/**
 * @param {Moment} moment
 * @param {string} key
 * @param {Line[]} lines
 */
function sideBySide({ text }, key, lines) {
  /** @type {Line[][]} */
  const runs = [];
  const stays = (/** @type {Line | undefined} */ line) => line?.was === line?.is;
  for (const line of lines) {
    const run = runs.at(-1);
    if (run && stays(run[0]) === stays(line)) run.push(line);
    else runs.push([line]);
  }
  const same = (/** @type {Line} */ { line }) =>
    el("div.pair", el("div", text(line)), el("div", text(line)));
  const rows = runs.flatMap((run, index) => {
    if (!stays(run[0])) {
      const old = run.filter(({ was }) => was).map(({ line }) => text(line));
      const fresh = run.filter(({ is }) => is).map(({ line }) => text(line));
      const longer = old.length > fresh.length ? old : fresh;
      return longer.map((_, row) => () => changedPair(old[row], fresh[row]));
    }
    const head = index === 0 ? 0 : CONTEXT_LINES;
    const tail = run.length - (index === runs.length - 1 ? 0 : CONTEXT_LINES);
    const each = (/** @type {Line[]} */ those) => those.map((line) => () => same(line));
    if (tail - head < 3) return each(run);
    const label = count(tail - head, "unchanged line");
    const middle = () => fold(`same-${key}-${index}`, label, () => run.slice(head, tail).map(same));
    return [...each(run.slice(0, head)), middle, ...each(run.slice(tail))];
  });
  return paged(`rows-${key}`, rows, (row) => row(), 300);
}

/**
 * Where two lines begin or end alike, the words between are marked.
 * @param {string | undefined} old
 * @param {string | undefined} fresh
 */
function changedPair(old, fresh) {
  const [a = [], b = []] = [old, fresh].map((line) => line?.split(/(?<=\s)/));
  let [start, end] = [0, 0];
  const most = Math.min(a.length, b.length);
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  const marked = (/** @type {string[]} */ words) => {
    const middle = words.slice(start, words.length - end).join("");
    const rest = words.slice(words.length - end).join("");
    return [words.slice(0, start).join(""), start + end > 0 ? el("mark", middle) : middle, rest];
  };
  return el(
    "div.pair",
    old === undefined ? el("div.blank") : el("del", marked(a)),
    fresh === undefined ? el("div.blank") : el("ins", marked(b)),
  );
}
