// The work graph as a picture, a column to a batch, and its units as a table.

import { badge, count, el, fill, joined, signOf, svg } from "./dom.js";
import { held, paged } from "./view.js";

const BOX = { width: 188, height: 62, across: 56, down: 18 };

/**
 * @typedef {Shape & { id: Said, status: string, holder: Said | null, x: number, y: number }} Box
 */

/**
 * @param {Moment} moment
 * @returns {Box[]}
 */
export function unitsAt({ story, n }) {
  return story.units.flatMap(({ id, shape, progress }) => {
    const [own, [status, holder]] = [held(shape, n), held(progress, n) ?? ["pending", null]];
    return own ? [{ ...own, id, status, holder, x: 0, y: 0 }] : [];
  });
}

/**
 * Puts each unit near the middle of those that it depends on, so that few lines cross.
 * @param {Map<Said, Box>} boxes
 */
function arrange(boxes) {
  const columns = [...Map.groupBy(boxes.values(), (box) => box.batch)].sort(([a], [b]) => a - b);
  const tallest = Math.max(...columns.map(([, column]) => column.length));
  const pull = (/** @type {Box} */ { deps }) =>
    deps.reduce((sum, dep) => sum + (boxes.get(dep)?.y ?? 0), 0) / (deps.length || 1);
  for (const [batch, column] of columns) {
    // A very tall graph is read from its top.
    const margin = tallest > 10 ? 0 : Math.floor((tallest - column.length) / 2);
    for (const [row, box] of column.sort((a, b) => pull(a) - pull(b)).entries()) {
      box.x = 4 + batch * (BOX.width + BOX.across);
      box.y = 30 + (margin + row) * (BOX.height + BOX.down);
    }
  }
  const width = columns.length * (BOX.width + BOX.across) - BOX.across + 32;
  return { columns: columns.length, width, height: 30 + tallest * (BOX.height + BOX.down) };
}

/**
 * @param {Box} from
 * @param {Box} to
 */
function edge(from, to) {
  const [x1, y1, x2, y2] = [
    from.x + BOX.width,
    from.y + BOX.height / 2,
    to.x - 7,
    to.y + BOX.height / 2,
  ];
  const isNext = to.batch === from.batch + 1;
  // A longer edge runs in the gap between two rows, where no unit can hide it.
  const gap = from.y + BOX.height + BOX.down / 2;
  const [out, back] = [x1 + BOX.across, to.x - BOX.across];
  const curve = (/** @type {number[]} */ ...[ax = 0, ay, bx = 0, by]) =>
    `C${(ax + bx) / 2} ${ay} ${(ax + bx) / 2} ${by} ${bx} ${by}`;
  const way = isNext
    ? curve(x1, y1, x2, y2)
    : `${curve(x1, y1, out, gap)}H${back}${curve(back, gap, x2, y2)}`;
  return svg(
    isNext && from.critical && to.critical ? "g.edge.critical" : "g.edge",
    {},
    svg("path.way", { d: `M${x1} ${y1}${way}` }),
    svg("path.head", { d: `M${to.x} ${y2}l-8 -4v8z` }),
  );
}

/**
 * @param {Moment} moment
 * @param {Box} box
 * @param {boolean} clashes
 */
function unitBox({ text }, box, clashes) {
  const { sign, tone, words } = signOf(box.status);
  const size = { width: BOX.width, height: BOX.height };
  const label = el(
    "div",
    el("p", clashes && el("b.bad.clash", "✕ conflict"), el("b.id", text(box.id))),
    el("p", text(box.description)),
    el(`p.${tone}`, `${sign} ${box.holder === null ? words : text(box.holder)}`),
  );
  return svg(
    `g.unit.${tone}${box.critical ? ".critical" : ""}`,
    { transform: `translate(${box.x} ${box.y})` },
    svg("title", {}, `${text(box.id)}: ${text(box.description)} (${words})`),
    svg("rect", { ...size, rx: 6 }),
    svg("foreignObject", size, label),
  );
}

/**
 * The units that each one waits for, without those that it waits for through another.
 * @param {Map<Said, Box>} boxes
 */
function directDependencies(boxes) {
  const sorted = [...boxes.values()].sort((a, b) => a.batch - b.batch);
  const bits = new Map(sorted.map(({ id }, index) => [id, 1n << BigInt(index)]));
  const bit = (/** @type {Said} */ id) => bits.get(id) ?? 0n;
  /** @type {Map<Said, bigint>} */
  const ancestors = new Map();
  return sorted.flatMap((to) => {
    const through = to.deps.reduce((all, dep) => all | (ancestors.get(dep) ?? 0n), 0n);
    ancestors.set(
      to.id,
      to.deps.reduce((all, dep) => all | bit(dep), through),
    );
    const direct = to.deps.filter((dep) => !(through & bit(dep)));
    return direct.flatMap((dep) => boxes.get(dep) ?? []).map((from) => ({ from, to }));
  });
}

/** @param {Moment} moment */
export function showWork(moment) {
  const { text } = moment;
  const units = unitsAt(moment);
  if (!units.length)
    return fill("work", el("p.empty", "The plan has no work units at this event."));
  const boxes = new Map(units.map((box) => [box.id, box]));
  const { columns, width, height } = arrange(boxes);
  const conflicts = held(moment.story.conflicts, moment.n) ?? [];
  const clashing = new Set(conflicts.flatMap(([, ids]) => ids));
  const headings = Array.from({ length: columns }, (_, batch) =>
    svg("text.caption", { x: 4 + batch * (BOX.width + BOX.across), y: 12 }, `Batch ${batch + 1}`),
  );
  const edges = directDependencies(boxes).map(({ from, to }) => edge(from, to));
  const picture = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Work graph" },
    headings,
    edges,
    units.map((box) => unitBox(moment, box, clashing.has(box.id))),
  );
  const path = units.filter((box) => box.critical).sort((a, b) => a.batch - b.batch);
  const conflict = (/** @type {[Said, Said[]]} */ [file, ids]) =>
    el(
      "p.item",
      el("strong.bad", "✕ Conflict"),
      ` ${ids.map(text).join(", ")} can change `,
      el("code", text(file)),
      " at once.",
    );
  const row = (/** @type {Box} */ { id, description, status, holder, deps, files }) =>
    el(
      "div.unit-row",
      el("b.label", text(id)),
      el(
        "div",
        el("p", text(description)),
        el(
          "p.muted.small",
          badge(status),
          " ",
          joined([
            holder !== null && `claimed by ${text(holder)}`,
            deps.length > 0 && `after ${deps.map(text).join(", ")}`,
            files.length > 0 &&
              joined(
                files.map((file) => el("code", text(file))),
                " ",
              ),
          ]),
        ),
      ),
    );
  fill(
    "work",
    el(
      "p.clamp",
      `${count(units.length, "unit")}. `,
      el("b", "Critical path"),
      ` (heavy lines): ${path.map((box) => text(box.id)).join(" → ")}`,
    ),
    el("div", paged("conflicts", conflicts, conflict, 5)),
    el("div.card.graph", picture),
    el("div.rows", paged("units", units, row)),
  );
}
