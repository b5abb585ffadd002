// The marks on the lines above a chart.

import { svg } from "./dom.js";
import { MARKS } from "./marks.js";
import { rounded } from "./units.js";

/** @import { Layout } from "./chart.js" */
/** @import { MarkKind } from "./marks.js" */

/** The kinds of mark that share a line. @type {MarkKind[][]} */
export const RAILS = [
  ["failure"],
  ["model_change", "jump"],
  ["cache_loss"],
  ["compaction", "shrink"],
];

export const RAIL_HEIGHT = 13;

/** The width for which one count stands, where marks are too many to draw each. */
const STRETCH = 64;

/** @type {(x: number, y: number, anchor: string, text: string, classes?: string) => Element} */
export const chartText = (x, y, anchor, text, classes = "") =>
  svg("text", { x, y, "text-anchor": anchor, class: classes }, text);

/** @type {(layout: Layout) => Element[]} */
export const drawRails = (layout) =>
  RAILS.flatMap((rail, level) => {
    const baseline = 30 + level * RAIL_HEIGHT;
    const marked = layout.stacks.filter(({ marks }) => marks.some((it) => it.kind === rail[0]));
    const isCrowded = rail.length === 1 && marked.length * 40 > layout.width;
    return isCrowded ? drawCounts(rail[0], baseline, layout) : drawEach(rail, baseline, layout);
  });

/** @type {(kind: MarkKind, baseline: number, layout: Layout) => Element[]} */
function drawCounts(kind, baseline, { stacks, pitch, x }) {
  const stretches = Math.max(1, Math.floor((stacks.length * pitch) / STRETCH));
  const columns = Map.groupBy(stacks.keys(), (at) => Math.floor((at * stretches) / stacks.length));
  return [...columns.values()].flatMap((own) => {
    const { length } = own.flatMap((at) => stacks[at].marks).filter((it) => it.kind === kind);
    const middle = (x(own[0]) + x(own[own.length - 1])) / 2;
    const sign = svg("tspan", { class: `glyph ${kind}` }, MARKS[kind].glyph);
    const count = chartText(middle, baseline, "middle", ` ${rounded(length)}`, "count");
    count.prepend(sign);
    return length > 0 ? count : [];
  });
}

/** @type {(rail: MarkKind[], baseline: number, layout: Layout) => Element[]} */
function drawEach(rail, baseline, { stacks, top, pitch, x, y }) {
  /** @type {Element[]} */
  const parts = [];
  /** @type {number[]} */
  const taken = [];
  for (const kind of rail) {
    const isFall = kind === "compaction" || kind === "shrink";
    stacks.forEach(({ marks }, column) => {
      if (!marks.some((mark) => mark.kind === kind)) return;
      const wanted = x(column) - (isFall ? pitch / 2 : 0);
      const places = pitch > 12 && !isFall ? [wanted, wanted + 12] : [wanted];
      const at = places.find((place) => taken.every((other) => Math.abs(other - place) > 8));
      if (at === undefined) return;
      taken.push(at);
      parts.push(chartText(at, baseline, "middle", MARKS[kind].glyph, `glyph ${kind}`));
      if (isFall)
        parts.push(svg("path", { class: `rule ${kind}`, d: `M${at} ${top - 6}V${y(0)}` }));
    });
  }
  return parts;
}
