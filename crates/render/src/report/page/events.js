// Events in words: the one at hand, a chain of causes, and the whole log.

import { el, elWith, fill, joined, prose, when } from "./dom.js";
import { filterNotice, link, output, paged, searcher } from "./view.js";

/** How many of an event's causes or parents are named. */
const LINKED_EVENTS = 8;

/**
 * @param {Moment} moment
 * @param {number} n
 */
export function linesOf({ story, text }, n) {
  return (story.events[n - 1]?.lines ?? []).map((parts) => parts.map(text).join(": "));
}

/**
 * A link names an event by its id, since numbers can change in a merge.
 * @param {Moment} moment
 * @param {number} n
 */
export function eventLink({ story }, n, label = `event ${n}`) {
  return elWith("a", { href: link({ view: "", event: story.events[n - 1]?.id ?? "" }) }, label);
}

/**
 * @param {Moment} moment
 * @param {number} n
 * @param {number} shown How many of its details.
 */
function eventRow(moment, n, shown = 8) {
  const event = moment.story.events[n - 1];
  const [headline = "", ...details] = linesOf(moment, n);
  const links = (/** @type {number[]} */ numbers) => [
    joined(
      numbers.slice(0, LINKED_EVENTS).map((other) => eventLink(moment, other, `${other}`)),
      ", ",
    ),
    numbers.length > LINKED_EVENTS && " and more",
  ];
  const facts = joined([
    eventLink(moment, n, `Event ${n}`),
    when(event?.at),
    event && moment.text(event.by),
    event?.because && ["because of ", links(event.because)],
    event?.parents && [event.parents.length > 1 ? "merges " : "follows ", links(event.parents)],
    event?.void && el("strong", event.void),
  ]);
  const detail = (/** @type {string} */ line) => el("p.detail", prose(line));
  return elWith(
    "div.happening",
    { "data-key": event?.id },
    el("p.muted.small", facts),
    el(event?.void ? "p.headline.void" : "p.headline", prose(headline)),
    paged(`details-${n}`, details, detail, shown),
  );
}

/** Paper has the details once, in the log. @param {Moment} moment */
export function showEvent(moment) {
  fill("event", output.isPrinting ? eventLine(moment, moment.n) : eventRow(moment, moment.n, 3));
}

/**
 * @param {Moment} moment
 * @param {number} n
 */
function eventLine(moment, n) {
  return el("p.detail", `Event ${n}: `, prose(linesOf(moment, n)[0] ?? ""));
}

/**
 * These events and their causes, up to the moment.
 * @param {Moment} moment
 * @param {string} key
 * @param {number[]} seeds
 */
export function chain(moment, key, seeds) {
  const numbers = new Set(seeds.filter((n) => n <= moment.n));
  for (const n of numbers) {
    for (const cause of moment.story.events[n - 1]?.because ?? []) numbers.add(cause);
  }
  const sorted = [...numbers].sort((a, b) => a - b);
  if (output.isPrinting) return sorted.map((n) => eventLine(moment, n));
  const rows = paged(`${key}-chain`, sorted, (n) => eventRow(moment, n, 3));
  return [el("h3", "Chain of causes"), el("div.chain", rows)];
}

/** @param {Moment} moment */
export function showEvents(moment) {
  const matches = searcher("events-search");
  const words = (/** @type {number} */ n) =>
    [moment.text(moment.story.events[n - 1]?.by ?? -1), ...linesOf(moment, n)].join(" ");
  const newestFirst = Array.from({ length: moment.n }, (_, index) => moment.n - index);
  const numbers = newestFirst.filter((n) => matches(() => words(n)));
  const rows = paged("events", numbers, (n) => eventRow(moment, n));
  fill("events", filterNotice(numbers.length, moment.n, "event"), el("div.chain", rows));
}
