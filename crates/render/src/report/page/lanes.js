// The parts of the timeline's picture. Each draws into the frame that timeline.js has laid out.

import { svg } from "./dom.js";
import { held } from "./view.js";

/** The heights of the bands for confidence, and for a list's progress. */
export const CONFIDENCE_BAND = 52;
export const PROGRESS_BAND = 130;
const WAITING = new Set(["waiting", "blocked", "halted", "paused"]);

/** How many letters wide a text is. East Asian signs and emoji take two. @param {string} text */
export function breadth(text) {
  return text.replace(/[\u2e80-\u{10ffff}]/gu, "..").length;
}

/**
 * @param {string} text
 * @param {number} letters
 */
export function cut(text, letters) {
  if (breadth(text) <= letters) return text;
  const signs = [...text].slice(0, letters);
  while (breadth(signs.join("")) >= letters) signs.pop();
  return `${signs.join("")}…`;
}

/**
 * Where each stage ended. An import ends several at once, and those are spread out before it.
 * @param {Frame} frame
 */
function spreadEndings({ story, lanes, x }) {
  const shown = story.endings.filter(([, stage]) => lanes.includes(stage));
  return shown.map((ending) => {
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
export function drawBars(frame) {
  const { story, lanes, x, y, right } = frame;
  const bars = story.standing.map(([n, { stage, state }], index) => {
    const until = story.standing[index + 1]?.[0];
    const isBeforeImport = n === 1 && story.events[1]?.mark === "import";
    const isClosed = state === "abandoned" || state === "archived";
    if (stage === null || !lanes.includes(stage) || isBeforeImport || isClosed) return null;
    const line = { x1: x(n), x2: until ? x(until) : right, y1: y(stage), y2: y(stage) };
    return svg(WAITING.has(state) ? "line.span.waits" : "line.span", line);
  });
  const ends = spreadEndings(frame).map(({ stage, status, end, step }) =>
    status === "skipped"
      ? svg("circle.skipped", { cx: end - step / 2, cy: y(stage), r: 4 })
      : step > 0 &&
        svg("line.span.imported", { x1: end - step, x2: end, y1: y(stage), y2: y(stage) }),
  );
  // A project may be taken in at a late phase, with no record of those before.
  const visited = new Set([
    ...story.standing.map(([, { stage }]) => stage),
    ...story.endings.map(([, stage]) => stage),
  ]);
  const passed = lanes.map((lane) => {
    const n = story.rail.find(([, rail]) => rail[lane]?.[0] === "complete")?.[0];
    return !visited.has(lane) && n && svg("circle.passed", { cx: x(n), cy: y(lane), r: 4 });
  });
  return [bars, ends, passed];
}

/**
 * @param {string} mark
 * @param {number} x
 * @param {number} y
 */
export function shapeOf(mark, x, y) {
  return mark === "finding" ? `M${x} ${y - 6}l6 11h-12z` : `M${x} ${y - 6}l6 6l-6 6l-6 -6z`;
}

/** Marks that would cover each other are drawn once. @param {Frame} frame */
export function drawMarks({ story, lanes, x, y }) {
  const last = new Map();
  return story.events.map(({ mark, parents }, index) => {
    if (mark !== "finding" && mark !== "decision") return null;
    const before = parents?.at(-1) ?? index;
    const [stage, at] = [held(story.standing, before)?.stage ?? -1, x(index + 1)];
    if (!lanes.includes(stage) || at - (last.get(stage) ?? 0) < 13) return null;
    last.set(stage, at);
    return svg(`path.${mark}`, { d: shapeOf(mark, at, y(stage)) });
  });
}

/** The events after which the plan asks a person a new question. @param {Story} story */
export function gatesOf({ wait }) {
  return wait.filter(([, { options }]) => options).map(([n]) => n);
}

/** @param {Frame} frame */
export function drawGates({ story, lanes, x, y }) {
  return gatesOf(story).map((n) => {
    const stage = held(story.standing, n)?.stage ?? -1;
    const level = y(lanes.includes(stage) ? stage : (lanes.at(-1) ?? 0));
    return [
      svg("circle.gate", { cx: x(n), cy: level, r: 7.5 }),
      svg("text.question", { x: x(n), y: level }, "?"),
    ];
  });
}

/** @param {Frame} frame */
export function drawRegressions(frame) {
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
export function drawConfidence(frame, top) {
  const { left, right } = frame;
  const y = (/** @type {number} */ value) => top + (1 - value) * CONFIDENCE_BAND;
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
export function drawBranches({ story, x, right }, y) {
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
 * How many tasks a list had after each event that changed that, and how many of them were done.
 * @param {Story} story
 */
function tallies({ work }) {
  const changes = [];
  for (const { shape, progress } of work.units) {
    let [was, wasDone] = [0, 0];
    const events = new Set([...shape, ...progress].map(([n]) => n));
    for (const n of [...events].sort((a, b) => a - b)) {
      const is = Number(Boolean(held(shape, n)));
      const isDone = held(progress, n)?.status === "complete" ? is : 0;
      changes.push({ n, all: is - was, done: isDone - wasDone });
      [was, wasDone] = [is, isDone];
    }
  }
  const byEvent = new Map([[1, { n: 1, all: 0, done: 0 }]]);
  let [all, done] = [0, 0];
  for (const change of changes.sort((a, b) => a.n - b.n)) {
    all += change.all;
    done += change.done;
    byEvent.set(change.n, { n: change.n, all, done });
  }
  return [...byEvent.values()];
}

/**
 * @param {Frame} frame
 * @param {number} top
 */
export function drawProgress({ story, x, left, right }, top) {
  const steps = tallies(story);
  const most = steps.reduce((most, { all }) => Math.max(most, all), 1);
  const y = (/** @type {number} */ tasks) => top + (1 - tasks / most) * PROGRESS_BAND;
  const area = (/** @type {"all" | "done"} */ key) => {
    const outline = steps.map((step) => `H${x(step.n)}V${y(step[key])}`).join("");
    return svg(`path.tasks-${key}`, { d: `M${left} ${y(0)}${outline}H${right}V${y(0)}z` });
  };
  return [
    svg("text.lane", { x: 0, y: y(most / 2) }, "Tasks"),
    [0, most].map((tasks) => svg("text.figure.rated", { x: left - 6, y: y(tasks) }, tasks)),
    area("all"),
    area("done"),
  ];
}

/**
 * The events' numbers, and under them their days; or their times, if all were on one day.
 * @param {Frame} frame
 * @param {number} y
 */
export function drawAxis({ story, x, right }, y) {
  const times = story.events.map(({ at }) => at ?? "");
  const days = times.map((time) => time.slice(0, 10));
  const isOneDay = days[0] === days.at(-1);
  /**
   * @param {string[]} labels
   * @param {number} level
   */
  const row = (labels, level) => {
    let [free, last] = [0, ""];
    return labels.map((label, index) => {
      const half = 3.5 * label.length;
      const at = Math.min(x(index + 1), right - half);
      if (label === last || at - half < free) return null;
      [free, last] = [at + half + 18, label];
      return svg("text.figure", { x: at, y: level }, label);
    });
  };
  const numbers = times.map((_, index) => `${index + 1}`);
  return [
    svg("text.lane", { x: 0, y }, "Event"),
    row(numbers, y),
    svg("text.lane", { x: 0, y: y + 17 }, isOneDay ? "UTC" : "Day"),
    row(isOneDay ? times.map((time) => time.slice(11, 16)) : days, y + 17),
  ];
}
