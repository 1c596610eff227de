// The timeline: lanes over the events, and the cursor that picks a moment.

import { byId, el, fill, svg } from "./dom.js";
import { linesOf } from "./events.js";
import {
  breadth,
  CONFIDENCE_BAND,
  cut,
  drawAxis,
  drawBars,
  drawBranches,
  drawConfidence,
  drawGates,
  drawMarks,
  drawProgress,
  drawRegressions,
  gatesOf,
  PROGRESS_BAND,
  shapeOf,
} from "./lanes.js";
import { output, PAPER_WIDTH } from "./view.js";

const LANE = 24;
const STRIP = 40;
/** How near to a gate, in pixels, a click is meant for that gate. */
const GATE_REACH = 10;

/** What was last drawn. `xs[n]` is where event `n` stands. */
let drawn = { story: {}, width: 0, xs: [0], gates: [0] };

/** The events that changed the plan's stage or state, or opened a gate. @param {Story} story */
function turnsOf(story) {
  const turns = new Set(gatesOf(story));
  for (const [index, [n, { stage, state }]] of story.standing.entries()) {
    const before = story.standing[index - 1]?.[1];
    if (stage !== before?.stage || state !== before.state) turns.add(n);
  }
  return turns;
}

/** The events at which Page Up and Page Down stop, in order. @param {Story} story */
export function stopsOf(story) {
  const stops = turnsOf(story);
  for (const [index, { mark }] of story.events.entries()) {
    if (mark && mark !== "finding" && mark !== "decision") stops.add(index + 1);
  }
  return [...stops].sort((a, b) => a - b);
}

/**
 * Turns get most of the width however many other events there are, and an import room for its past.
 * @param {Story} story
 * @param {number} left
 * @param {number} right
 */
function positions(story, left, right) {
  const { events, endings } = story;
  const turns = turnsOf(story);
  const minor = Math.min(1, (2 * turns.size + 8) / Math.max(1, events.length - turns.size));
  let sum = 0;
  const sums = events.map((event, index) => {
    const past = () => Math.max(1, endings.filter(([n]) => n === index + 1).length);
    if (index) sum += event.mark === "import" ? past() : turns.has(index + 1) ? 1 : minor;
    return sum;
  });
  return [left, ...sums.map((at) => left + ((right - left) * at) / (sum + 0.6))];
}

/** The event that a click at this place on the screen is meant for. @param {number} clientX */
export function eventAt(clientX) {
  const x = clientX - byId("timeline").getBoundingClientRect().left;
  const distance = (/** @type {number} */ n) => Math.abs((drawn.xs[n] ?? 0) - x);
  const gates = drawn.gates.filter((n) => distance(n) <= GATE_REACH);
  const candidates = gates.length > 0 ? gates : [...drawn.xs.keys()].slice(1);
  return candidates.reduce((best, n) => (distance(n) <= distance(best) ? n : best));
}

/** @param {Moment} moment */
export function showTimeline(moment) {
  const { plan, story, n } = moment;
  const timeline = byId("timeline");
  const width = output.isPrinting ? PAPER_WIDTH : timeline.clientWidth;
  if (drawn.story !== story || drawn.width !== width) drawTimeline(moment, width);
  byId("cursor").setAttribute("transform", `translate(${drawn.xs[n]} 0)`);
  byId("future").setAttribute("width", `${n < plan.events ? width - (drawn.xs[n] ?? 0) : 0}`);
  timeline.ariaValueMax = `${plan.events}`;
  timeline.ariaValueNow = `${n}`;
  timeline.ariaValueText = `Event ${n} of ${plan.events}: ${linesOf(moment, n)[0]}`;
}

/**
 * @param {Moment} moment
 * @param {number} width
 */
function drawTimeline({ plan, story }, width) {
  const lanes = [...plan.lanes.keys()].filter((lane) => story.rail.some(([, rail]) => rail[lane]));
  // A list leaves its first stage as soon as it is recorded.
  if (plan.is_list && lanes.length > 1) lanes.shift();
  const longest = Math.max(10, ...lanes.map((lane) => breadth(plan.lanes[lane] ?? "")));
  const letters = Math.min(longest, width < 500 ? 11 : 24);
  const [left, right] = [letters * 7 + 16, width - 8];
  const xs = positions(story, left, right);
  const branches = story.forks.length || story.events.some((e) => e.parents || e.mark === "fork");
  const start = 12 + (branches ? STRIP : 0);
  const top = plan.is_list ? start + PROGRESS_BAND + 16 : start;
  /** @type {Frame} */
  const frame = {
    story,
    lanes,
    x: (n) => xs[n] ?? right,
    y: (stage) => top + (lanes.indexOf(stage) + 0.5) * LANE,
    left,
    right,
  };
  const rated = story.endings.some(([, , , confidence]) => confidence !== null);
  const band = top + lanes.length * LANE + 18;
  const bottom = rated ? band + CONFIDENCE_BAND + 6 : band - 12;
  const laneLine = (/** @type {number} */ lane) => {
    const [title, y] = [plan.lanes[lane] ?? "", frame.y(lane)];
    return [
      svg("text.lane", { x: 0, y }, cut(title, letters), svg("title", {}, title)),
      svg("line.grid", { x1: left, x2: right, y1: y, y2: y }),
    ];
  };
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${bottom + 38}`, "aria-hidden": "true" },
    lanes.map(laneLine),
    branches && drawBranches(frame, start - 14),
    plan.is_list && drawProgress(frame, start + 4),
    drawBars(frame),
    drawMarks(frame),
    drawRegressions(frame),
    drawGates(frame),
    rated && drawConfidence(frame, band),
    drawAxis(frame, bottom + 12),
    svg(
      "g",
      { id: "cursor" },
      svg("rect.future", { id: "future", x: 6, height: bottom }),
      svg("line.cursor", { y1: 4, y2: bottom }),
      svg("path.handle", { d: "M-6 0h12l-6 9z" }),
    ),
  );
  fill("legend", legend(picture), el("span.screen.hint", "Drag, or use the arrow keys"));
  fill("timeline", picture);
  drawn = { story, width, xs, gates: gatesOf(story) };
}

/** Only what the picture has. @param {Element} picture */
function legend(picture) {
  const line = { x1: 0, x2: 20, y1: 6, y2: 6 };
  /** @type {[string, string, Attributes][]} */
  const keys = [
    ["tasks done", "path.tasks-done", { d: "M1 1h18v10h-18z" }],
    ["tasks open", "path.tasks-all", { d: "M1 1h18v10h-18z" }],
    ["in progress", "line.span", line],
    ["waiting", "line.span.waits", line],
    ["question for a person", "circle.gate", { cx: 10, cy: 6, r: 5 }],
    ["before the import", "line.span.imported", line],
    ["skipped", "circle.skipped", { cx: 10, cy: 6, r: 4 }],
    ["found complete", "circle.passed", { cx: 10, cy: 6, r: 4 }],
    ["finding", "path.finding", { d: shapeOf("finding", 10, 6) }],
    ["decision", "path.decision", { d: shapeOf("decision", 10, 6) }],
    ["went back", "path.regression", { d: "M1 10Q10 -2 19 9" }],
    ["merge", "circle.merge", { cx: 10, cy: 6, r: 4 }],
  ];
  return keys
    .filter(([, tag]) =>
      picture.querySelector(tag === "line.span" ? ".span:not(.imported, .waits)" : tag),
    )
    .map(([name, tag, shape]) =>
      el("span", svg("svg", { width: 20, height: 12 }, svg(tag, shape)), name),
    );
}
