// The work graph as a picture, a column to a batch; or as rows of boxes, where that would not fit.

import { el, elWith, joined, prose, signOf, svg } from "./dom.js";
import { UNIT_STATES, unitAddress, unitLink } from "./units.js";
import { output, PAPER_WIDTH } from "./view.js";

const BOX = { width: 176, height: 78, across: 44, down: 14 };
/** The tallest picture that goes on one sheet of paper, in pixels. */
const PAPER_HEIGHT = 800;
/** On a screen that is narrower than this, a picture must fit without scrolling sideways. */
const NARROW = 720;

/** @typedef {Unit & { x: number, y: number }} Box */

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
  const width = columns.length * (BOX.width + BOX.across) - BOX.across + 8;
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
 * A unit in short, as a link to its row.
 * @param {Moment} moment
 * @param {Unit} unit
 * @param {boolean} isShared Whether it has a file in common with another.
 */
function unitBox(moment, unit, isShared) {
  const { text } = moment;
  const { sign, tone } = signOf(unit.state);
  const isHeld = unit.state === "in_progress";
  return elWith(
    `a.unit.${tone}${unit.critical ? ".critical" : ""}`,
    { href: unitAddress(moment, unit), title: text(unit.description) },
    el("span.ends", el("b.id", unit.name), isShared && el("span.warn", "△ shared file")),
    el("span.words", prose(text(unit.description))),
    el("span.state", `${sign} ${isHeld ? text(unit.worker ?? -1) : UNIT_STATES.get(unit.state)}`),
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

/**
 * @param {Moment} moment
 * @param {Set<Said>} sharing The units that have a file in common with another.
 */
export function workGraph(moment, sharing) {
  const boxes = new Map(moment.units.map((unit) => [unit.id, { ...unit, x: 0, y: 0 }]));
  const { columns, width, height } = arrange(boxes);
  const inOrder = [...boxes.values()].sort((a, b) => a.batch - b.batch);
  const boxOf = (/** @type {Box} */ box) => unitBox(moment, box, sharing.has(box.id));
  const path = inOrder.filter((box) => box.critical).map((box) => unitLink(moment, box));
  const lead = el("p.muted.small.lead-in", "Critical path, in heavy lines: ", joined(path, " → "));

  const fits = output.isPrinting
    ? width <= PAPER_WIDTH && height <= PAPER_HEIGHT
    : innerWidth >= NARROW || width < innerWidth - 50;
  if (!fits) {
    const batches = [...Map.groupBy(inOrder, (box) => box.batch)].map(([batch, those]) =>
      el("div.batch", el("p.muted.small", `Batch ${batch + 1}`), el("div", those.map(boxOf))),
    );
    return [lead, el("div.card.batches", batches)];
  }
  const headings = Array.from({ length: columns }, (_, batch) =>
    svg("text.caption", { x: 4 + batch * (BOX.width + BOX.across), y: 12 }, `Batch ${batch + 1}`),
  );
  const size = { width: BOX.width, height: BOX.height };
  const picture = svg(
    "svg",
    { width, height, role: "group", "aria-label": "Work graph" },
    headings,
    directDependencies(boxes).map(({ from, to }) => edge(from, to)),
    inOrder.map((box) => svg("foreignObject", { x: box.x, y: box.y, ...size }, boxOf(box))),
  );
  return [lead, el("div.card.graph", picture)];
}
