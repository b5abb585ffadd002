// Stacked columns of tokens, with labelled axes, marks, and details under the pointer or the keys.

import { attributed, el, fill, svg } from "./dom.js";
import { laneLabel, tokensOf } from "./figures.js";
import { MARKS, glyph, markText } from "./marks.js";
import { RAILS, RAIL_HEIGHT, chartText, drawRails } from "./rails.js";
import { shown } from "./table.js";
import { exact, rounded } from "./units.js";

/** @import { Lanes } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { LaneName } from "./figures.js" */
/** @import { Mark } from "./marks.js" */
/** @import { Count } from "./units.js" */

/** @typedef {{label: string, usage?: Lanes, limit?: Count, marks?: Mark[]}} Point */

/**
 * @typedef {object} Chart
 * @property {Point[]} points
 * @property {LaneName[]} lanes
 * @property {string} xTitle
 * @property {string} yTitle
 * @property {(index: number) => Child[]} describe
 * @property {(index: number) => void} [choose]
 * @property {string} [id] Keeps the focus on the chart when its view is drawn anew.
 * @property {number} [chosen] The point that stands out.
 * @property {number} [reach] The scale goes at least this high.
 */

/** One point, or the tallest of several that share a column. @typedef {{index: number, marks: Mark[]}} Stack */

const PLOT = { left: 46, right: 6, height: 190, below: 40 };
const NARROWEST_COLUMN = 2;
const WIDEST_COLUMN = 56;

/** @param {Chart} spec */
export function chart(spec) {
  const frame = attributed(el("div", "chart"), {
    tabindex: 0,
    role: "group",
    "aria-label": `${spec.yTitle} by ${spec.xTitle}. The arrow keys move between columns.`,
  });
  if (spec.id) frame.id = spec.id;
  frame.classList.toggle("leads", !!spec.choose);
  const kinds = new Set(spec.points.flatMap((point) => point.marks ?? []).map(({ kind }) => kind));
  const top = spec.points[0]?.marks ? 24 + RAILS.length * RAIL_HEIGHT : 24;
  frame.style.height = `${top + PLOT.height + PLOT.below}px`;
  new ResizeObserver(() => {
    if (frame.clientWidth) drawChart(frame, spec, layOut(spec, frame.clientWidth, top));
  }).observe(frame);

  const lanes = spec.lanes.filter(({ key }) => spec.points.some((it) => it.usage?.[key] != null));
  const keys = RAILS.flat().filter((kind) => kinds.has(kind));
  const legend = keys.map((kind) => el("span", "key", glyph(kind), MARKS[kind].title));
  return el("figure", "", frame, el("figcaption", "legend", lanes.map(laneLabel), legend));
}

/** The lines of a column's details. @type {(rows: [Child, string][]) => HTMLElement} */
export const facts = (rows) =>
  el(
    "dl",
    "facts",
    rows.flatMap(([name, value]) => [el("dt", "", name), el("dd", "", shown(value))]),
  );

/** @type {(usage: Lanes | undefined, lanes: LaneName[]) => [Child, string][]} */
export const laneFacts = (usage, lanes) =>
  lanes.toReversed().map((lane) => [laneLabel(lane), exact(usage?.[lane.key])]);

/** @param {Chart} spec @param {number} width @param {number} top */
function layOut({ points, lanes, reach = 0 }, width, top) {
  const room = Math.max(NARROWEST_COLUMN, width - PLOT.left - PLOT.right);
  const heights = points.map((point) => tokensOf(point.usage, lanes) ?? 0);
  const shared = Math.ceil((points.length * NARROWEST_COLUMN) / room);
  /** @type {Stack[]} */
  const stacks = [];
  points.forEach((point, index) => {
    const stack = (stacks[Math.floor(index / shared)] ??= { index, marks: [] });
    if (heights[index] > heights[stack.index]) stack.index = index;
    for (const mark of point.marks ?? []) stack.marks.push(mark);
  });
  const highest = heights.reduce((a, b) => Math.max(a, b), Math.max(reach, 4));
  const tick = roundStep(highest / 5);
  const ceiling = Math.ceil(highest / tick) * tick;
  const pitch = room / stacks.length;
  const x = (/** @type {number} */ column) => PLOT.left + (column + 0.5) * pitch;
  const y = (/** @type {number} */ tokens) => top + PLOT.height * (1 - tokens / ceiling);
  return { stacks, shared, width, top, pitch, tick, ceiling, x, y };
}

/** @typedef {ReturnType<typeof layOut>} Layout */

/** The least of 1, 2, 5, 10, 20 and so on that is `least` or more. @param {number} least */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @type {(frame: HTMLElement, spec: Chart, layout: Layout) => void} */
function drawChart(frame, spec, layout) {
  const { width, top, pitch } = layout;
  const { chosen } = spec;
  const cursor = svg("rect", { class: "cursor", y: top, width: pitch, height: 0 });
  const picture = svg(
    "svg",
    { width, height: frame.clientHeight, "aria-hidden": "true" },
    drawAxes(spec, layout),
    svg("g", { class: chosen === undefined ? "" : "faded" }, drawStacks(spec, layout)),
    chosen !== undefined && drawStacks(spec, layout, Math.floor(chosen / layout.shared)),
    drawLimit(spec, layout),
    drawRails(layout),
    cursor,
  );
  const tip = attributed(el("div", "tip"), { role: "status", hidden: "" });
  fill(frame, picture, tip);
  followPointer(frame, spec, layout, cursor, tip);
}

/** @type {(spec: Chart, layout: Layout) => Element[]} */
function drawAxes(
  { points, xTitle, yTitle },
  { stacks, shared, width, pitch, tick, ceiling, x, y },
) {
  const caption = shared > 1 ? `${xTitle} (tallest of each ${shared})` : xTitle;
  const parts = [
    chartText(0, 11, "start", yTitle, "title"),
    chartText((PLOT.left + width) / 2, y(0) + 35, "middle", caption, "title"),
  ];
  for (let tokens = 0; tokens <= ceiling; tokens += tick) {
    parts.push(
      svg("path", { class: "grid", d: `M${PLOT.left} ${y(tokens)}H${width - PLOT.right}` }),
    );
    parts.push(chartText(PLOT.left - 8, y(tokens) + 4, "end", rounded(tokens)));
  }
  const every = roundStep(56 / pitch);
  stacks.forEach((_, column) => {
    const isLabelled = column === 0 || (column + 1) % every === 0;
    const isCrowded =
      (column > 0 && column * pitch < 8 * points[0].label.length + 16) || x(column) > width - 20;
    if (isLabelled && !isCrowded) {
      const last = Math.min(points.length, (column + 1) * shared) - 1;
      parts.push(chartText(x(column), y(0) + 16, "middle", points[column && last].label));
    }
  });
  return parts;
}

/** All columns, or `only` one. @type {(spec: Chart, layout: Layout, only?: number) => Element[]} */
function drawStacks({ points, lanes }, { stacks, pitch, x, y }, only) {
  const width = pitch < 5 ? pitch : Math.min(WIDEST_COLUMN, pitch * 0.82);
  return lanes.map(({ key }, level) => {
    const boxes = stacks.map(({ index }, column) => {
      const { usage } = points[index];
      const [base, own] = [tokensOf(usage, lanes.slice(0, level)) ?? 0, usage?.[key] ?? 0];
      return own && (only ?? column) === column
        ? `M${x(column) - width / 2} ${y(base)}V${y(base + own)}h${width}V${y(base)}z`
        : "";
    });
    return svg("path", { class: `lane ${key}`, d: boxes.join("") });
  });
}

/** @type {(spec: Chart, layout: Layout) => Element[]} */
function drawLimit({ points }, { stacks, pitch, ceiling, x, y }) {
  let [d, first] = ["", 0];
  stacks.forEach(({ index }, column) => {
    const { limit } = points[index];
    if (!limit || limit > ceiling) return;
    const continues = column > 0 && points[stacks[column - 1].index].limit === limit;
    d += `${continues ? "" : `M${x(column) - pitch / 2} ${y(limit)}`}h${pitch}`;
    first ||= limit;
  });
  if (!first) return [];
  const label = chartText(
    PLOT.left + 4,
    y(first) + 14,
    "start",
    `Window ${rounded(first)}`,
    "title",
  );
  return [svg("path", { class: "limit", d }), label];
}

/** @type {(frame: HTMLElement, spec: Chart, layout: Layout, cursor: Element, tip: HTMLElement) => void} */
function followPointer(frame, spec, { stacks, shared, width, pitch, x }, cursor, tip) {
  let column = Math.floor((spec.chosen ?? 0) / shared);
  let tapped = -1;
  const pointAt = (/** @type {number} */ wanted) => {
    column = Math.max(0, Math.min(stacks.length - 1, wanted));
    const { index, marks } = stacks[column];
    attributed(cursor, { x: x(column) - pitch / 2, height: PLOT.height });
    const rest = marks.length > 4 && el("span", "aside", `and ${marks.length - 4} more`);
    fill(tip, ...spec.describe(index), marks.slice(0, 4).map(markText), rest).hidden = false;
    const gap = Math.min(pitch, WIDEST_COLUMN) / 2 + 10;
    const left = x(column) < width / 2 ? x(column) + gap : x(column) - gap - tip.offsetWidth;
    tip.style.left = `${Math.max(0, Math.min(width - tip.offsetWidth, left))}px`;
  };
  const follow = (/** @type {MouseEvent} */ event) =>
    pointAt(Math.floor((event.clientX - frame.getBoundingClientRect().left - PLOT.left) / pitch));
  const leave = () => {
    tip.hidden = true;
    attributed(cursor, { height: 0 });
  };
  frame.onpointermove = follow;
  frame.onpointerleave = (event) => event.pointerType === "touch" || leave();
  frame.onblur = leave;
  frame.onfocus = () => pointAt(column);
  frame.onclick = (event) => {
    follow(event);
    // A finger cannot hover, so its first tap only shows the details.
    if (event.pointerType !== "touch" || tapped === column) spec.choose?.(stacks[column].index);
    else if (spec.choose) tip.append(el("span", "aside line", "Tap again to open it"));
    tapped = column;
  };
  frame.onkeydown = (event) => {
    /** @type {Record<string, number | undefined>} */
    const targets = { ArrowLeft: column - 1, ArrowRight: column + 1, Home: 0, End: stacks.length };
    const target = targets[event.key];
    if (target !== undefined) pointAt(target);
    else if (event.key === "Enter") spec.choose?.(stacks[column].index);
    else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
  };
}
