// Stages as lanes over the events, with confidence below, and the cursor that picks a moment.

import { byId, el, fill, svg } from "./dom.js";
import { linesOf } from "./events.js";
import { held, output } from "./view.js";

const LANE = 24;
const BAND = 52;
const STRIP = 40;
const PRINT_WIDTH = 680;
const WAITING = new Set(["waiting", "blocked", "halted", "paused"]);

/** What was last drawn. `xs[n]` is where event `n` stands. */
let drawn = { story: {}, width: 0, xs: [0] };

/**
 * Changes of stage get most of the width however many other events there are, and an import room for its past.
 * @param {Story} story
 * @param {number} left
 * @param {number} right
 */
function positions({ events, endings, standing }, left, right) {
  const isTurn = (/** @type {[number, Standing]} */ [, { stage }], /** @type {number} */ index) =>
    stage !== standing[index - 1]?.[1].stage;
  const turns = new Set(standing.filter(isTurn).map(([n]) => n));
  const minor = Math.min(1, (2 * turns.size + 8) / Math.max(1, events.length - turns.size));
  let sum = 0;
  const sums = events.map((event, index) => {
    const past = () => Math.max(1, endings.filter(([n]) => n === index + 1).length);
    if (index) sum += event.mark === "import" ? past() : turns.has(index + 1) ? 1 : minor;
    return sum;
  });
  return [left, ...sums.map((at) => left + ((right - left) * at) / (sum + 0.6))];
}

/** How many letters wide a text is. East Asian signs and emoji take two. @param {string} text */
function breadth(text) {
  return text.replace(/[\u2e80-\u{10ffff}]/gu, "..").length;
}

/**
 * @param {string} text
 * @param {number} letters
 */
function cut(text, letters) {
  if (breadth(text) <= letters) return text;
  const signs = [...text].slice(0, letters);
  while (breadth(signs.join("")) >= letters) signs.pop();
  return `${signs.join("")}…`;
}

/** The event that is nearest to a place on the screen. @param {number} clientX */
export function eventAt(clientX) {
  const x = clientX - byId("timeline").getBoundingClientRect().left;
  const after = drawn.xs.findIndex((at, n) => n > 0 && at >= x);
  if (after < 0) return drawn.xs.length - 1;
  const middle = ((drawn.xs[after - 1] ?? 0) + (drawn.xs[after] ?? 0)) / 2;
  return Math.max(1, x < middle ? after - 1 : after);
}

/** @param {Moment} moment */
export function showTimeline(moment) {
  const { plan, story, n } = moment;
  const timeline = byId("timeline");
  const width = output.isPrinting ? PRINT_WIDTH : timeline.clientWidth;
  if (drawn.story !== story || drawn.width !== width) drawTimeline(moment, width);
  byId("cursor").setAttribute("transform", `translate(${drawn.xs[n]} 0)`);
  byId("future").setAttribute("width", `${n < plan.events ? width - (drawn.xs[n] ?? 0) : 0}`);
  timeline.ariaValueMax = `${plan.events}`;
  timeline.ariaValueNow = `${n}`;
  timeline.ariaValueText = `Event ${n} of ${plan.events}: ${linesOf(moment, n)[0]}`;
}

/**
 * @typedef {object} Frame
 * @property {Story} story
 * @property {(n: number) => number} x
 * @property {(stage: number) => number} y
 * @property {number} left
 * @property {number} right
 */

/**
 * @param {Moment} moment
 * @param {number} width
 */
function drawTimeline({ plan, story }, width) {
  const lanes = [...plan.lanes.keys()].filter((lane) => story.rail.some(([, rail]) => rail[lane]));
  const longest = Math.max(10, ...lanes.map((lane) => breadth(plan.lanes[lane] ?? "")));
  const letters = Math.min(longest, width < 500 ? 11 : 24);
  const [left, right] = [letters * 7 + 16, width - 8];
  const xs = positions(story, left, right);
  const branches = story.forks.length || story.events.some((e) => e.parents || e.mark === "fork");
  const top = 12 + (branches ? STRIP : 0);
  /** @type {Frame} */
  const frame = {
    story,
    x: (n) => xs[n] ?? right,
    y: (stage) => top + (lanes.indexOf(stage) + 0.5) * LANE,
    left,
    right,
  };
  const rated = story.endings.some(([, , , confidence]) => confidence !== null);
  const band = top + lanes.length * LANE + 18;
  const bottom = rated ? band + BAND + 6 : band - 12;
  const laneLine = (/** @type {number} */ lane) => {
    const [title, y] = [plan.lanes[lane] ?? "", frame.y(lane)];
    return [
      svg("text.lane", { x: 0, y }, cut(title, letters), svg("title", {}, title)),
      svg("line.grid", { x1: left, x2: right, y1: y, y2: y }),
    ];
  };
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${bottom + 20}`, "aria-hidden": "true" },
    lanes.map(laneLine),
    branches && drawBranches(frame, top - 14),
    drawBars(frame),
    drawMarks(frame),
    drawRegressions(frame),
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
  drawn = { story, width, xs };
}

/** Only what the picture has. @param {Element} picture */
function legend(picture) {
  const line = { x1: 0, x2: 20, y1: 6, y2: 6 };
  /** @type {[string, string, Attributes][]} */
  const keys = [
    ["in progress", "line.span", line],
    ["waiting", "line.span.waits", line],
    ["before the import", "line.span.imported", line],
    ["skipped", "circle.skipped", { cx: 10, cy: 6, r: 4 }],
    ["finding", "path.finding", { d: shapeOf("finding", 10, 6) }],
    ["decision", "path.decision", { d: shapeOf("decision", 10, 6) }],
    ["regression", "path.regression", { d: "M1 10Q10 -2 19 9" }],
    ["merge", "circle.merge", { cx: 10, cy: 6, r: 4 }],
  ];
  return keys
    .filter(([, tag]) => picture.querySelector(tag))
    .map(([name, tag, shape]) =>
      el("span", svg("svg", { width: 20, height: 12 }, svg(tag, shape)), name),
    );
}

/**
 * Where each stage ended. An import ends several at once, and those are spread out before it.
 * @param {Frame} frame
 */
function spreadEndings({ story, x }) {
  return story.endings.map((ending) => {
    const [n, stage, status, confidence] = ending;
    const isImport = story.events[n - 1]?.mark === "import";
    const all = isImport ? story.endings.filter(([at]) => at === n) : [ending];
    const step = isImport ? (x(n) - x(n - 1)) / all.length : 0;
    return {
      n,
      stage,
      status,
      confidence,
      step,
      end: x(n) - step * (all.length - 1 - all.indexOf(ending)),
    };
  });
}

/** @param {Frame} frame */
function drawBars(frame) {
  const { story, x, y, right } = frame;
  const bars = story.standing.map(([n, { stage, state }], index) => {
    const until = story.standing[index + 1]?.[0];
    const isBeforeImport = n === 1 && story.events[1]?.mark === "import";
    if (stage === null || isBeforeImport || ["abandoned", "archived"].includes(state)) return null;
    const line = { x1: x(n), x2: until ? x(until) : right, y1: y(stage), y2: y(stage) };
    return svg(WAITING.has(state) ? "line.span.waits" : "line.span", line);
  });
  const ends = spreadEndings(frame).map(({ stage, status, end, step }) =>
    status === "skipped"
      ? svg("circle.skipped", { cx: end - step / 2, cy: y(stage), r: 4 })
      : step > 0 &&
        svg("line.span.imported", { x1: end - step, x2: end, y1: y(stage), y2: y(stage) }),
  );
  return [bars, ends];
}

/**
 * @param {string} mark
 * @param {number} x
 * @param {number} y
 */
function shapeOf(mark, x, y) {
  return mark === "finding" ? `M${x} ${y - 6}l6 11h-12z` : `M${x} ${y - 6}l6 6l-6 6l-6 -6z`;
}

/** Marks that would cover each other are drawn once. @param {Frame} frame */
function drawMarks({ story, x, y }) {
  const last = new Map();
  return story.events.map(({ mark, parents }, index) => {
    if (mark !== "finding" && mark !== "decision") return null;
    const before = parents?.at(-1) ?? index;
    const [stage, at] = [held(story.standing, before)?.stage ?? null, x(index + 1)];
    if (stage === null || at - (last.get(stage) ?? 0) < 13) return null;
    last.set(stage, at);
    return svg(`path.${mark}`, { d: shapeOf(mark, at, y(stage)) });
  });
}

/** @param {Frame} frame */
function drawRegressions(frame) {
  const { story, x, y } = frame;
  const endings = spreadEndings(frame);
  return story.regressions.map(([n, from, to], index) => {
    const event = story.events[n - 1];
    // An import brings several, each of which belongs where its stage ended.
    const imported = endings.find((ending) => ending.n === n && ending.stage === from)?.end;
    const twins = story.regressions.slice(0, index).filter((r) => r[0] === n && r[1] === from);
    const [at, bow] = [(imported ?? x(n)) - 14 * twins.length, 22 + 4 * Math.abs(from - to)];
    const [start, end] = [y(from), y(to) + (from === to ? -6 : 6)];
    const d = `M${at} ${start}C${at + bow} ${start} ${at + bow} ${end + 12} ${at + 5} ${end + 2}`;
    return svg(
      event?.void ? "g.faint" : "g",
      {},
      svg("path.regression", { d }),
      svg("path.arrow", { d: `M${at} ${end}l10 0l-4 8z` }),
    );
  });
}

/**
 * @param {Frame} frame
 * @param {number} top
 */
function drawConfidence(frame, top) {
  const { left, right } = frame;
  const y = (/** @type {number} */ value) => top + (1 - value) * BAND;
  const points = spreadEndings(frame).flatMap(({ end, confidence }) =>
    confidence === null ? [] : [{ x: end, value: confidence }],
  );
  let labelled = 0;
  const dots = points.map(({ x, value }) => {
    const hasRoom = x - labelled > 30;
    if (hasRoom) labelled = x;
    return [
      svg(value < 0.5 ? "circle.rating.low" : "circle.rating", { cx: x, cy: y(value), r: 3.5 }),
      hasRoom && svg("text.figure.rated", { x: x - 3, y: y(value) - 9 }, value),
    ];
  });
  const level = (/** @type {number} */ value) => ({
    x1: left,
    x2: right,
    y1: y(value),
    y2: y(value),
  });
  return [
    svg("text.lane", { x: 0, y: y(0.5) }, "Confidence"),
    [0, 1].map((value) => svg("line.grid", level(value))),
    svg("line.grid.threshold", level(0.5)),
    svg("polyline.ratings", { points: points.map(({ x, value }) => `${x},${y(value)}`).join(" ") }),
    dots,
  ];
}

/**
 * The log's own shape: where it split and met again, and where plans were forked.
 * @param {Frame} frame
 * @param {number} y
 */
function drawBranches({ story, x, right }, y) {
  const { events, forks, texts } = story;
  let labelled = 0;
  const label = (/** @type {number} */ at, /** @type {string} */ words) => {
    const short = cut(words, Math.floor(right / 6));
    const start = Math.max(0, Math.min(at, right - 6 * breadth(short)));
    if (start < labelled) return svg("title", {}, words);
    labelled = start + 6 * breadth(short) + 8;
    return svg("text.caption", { x: start, y: y - 24 }, short, svg("title", {}, words));
  };
  // An event stays at its parent's level, unless another has gone on from there.
  const [levels, continued] = [[y], new Set()];
  let d = "";
  const dots = events.map(({ parents, mark, lines }, index) => {
    const [n, at, before] = [index + 1, x(index + 1), parents ?? (index ? [index] : [])];
    const levelOf = (/** @type {number} */ event) => levels[event] ?? y;
    const free = before.filter((parent) => !continued.has(parent)).map(levelOf);
    const other = before.length && levelOf(before[0] ?? 0) === y ? y - 11 : y;
    const level = free.length ? Math.max(...free) : other;
    levels.push(level);
    for (const parent of before) {
      continued.add(parent);
      const [from, turn] = [`M${x(parent)} ${levelOf(parent)}`, Math.min(12, at - x(parent))];
      d +=
        before.length > 1
          ? `${from}H${at - turn}L${at} ${level}`
          : `${from}L${x(parent) + turn} ${level}H${at}`;
    }
    const leaving = forks.filter(([after]) => after === n).map(([, name]) => name);
    const words = [
      mark === "fork" && texts[lines[0]?.[0] ?? -1],
      leaving.length > 0 && `Fork: ${leaving.join(", ")}`,
    ]
      .filter(Boolean)
      .join(" · ");
    if (words) d += `M${at} ${level}V${y - 17}`;
    return [
      before.length > 1 && svg("circle.merge", { cx: at, cy: level, r: 4 }),
      words && svg("g", {}, svg("circle.tip", { cx: at, cy: level, r: 3 }), label(at - 4, words)),
    ];
  });
  return [svg("text.lane", { x: 0, y }, "History"), svg("path.branch", { d }), dots];
}

/**
 * @param {Frame} frame
 * @param {number} y
 */
function drawAxis({ story, x, right }, y) {
  let labelled = 0;
  const numbers = story.events.map((_, index) => {
    const at = x(index + 1);
    if (at - labelled < 22 + 8 * `${index}`.length || at > right - 4 * `${index}`.length)
      return null;
    labelled = at;
    return svg("text.figure", { x: at, y }, index + 1);
  });
  return [svg("text.lane", { x: 0, y }, "Event"), numbers];
}
