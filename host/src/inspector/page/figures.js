// The pieces that show totals: tiles, and tokens by lane.

import { attributed, el } from "./dom.js";
import { figureColumn, shown } from "./table.js";
import { NOT_RECORDED, counted, dollars, duration, exact, percent, rounded } from "./units.js";

/** @import { Cost, Lanes, Peak, Totals } from "./data.js" */
/** @import { Column } from "./table.js" */
/** @import { Count } from "./units.js" */

/** @typedef {{key: "cache_read" | "cache_creation" | "input" | "output", title: string}} LaneName */

/** In the order in which they are stacked. @type {LaneName[]} */
export const LANES = [
  { key: "cache_read", title: "Cache read" },
  { key: "cache_creation", title: "Cache write" },
  { key: "input", title: "Uncached input" },
  { key: "output", title: "Output" },
];

export const PROMPT_LANES = LANES.slice(0, 3);

/** The sum of the lanes that were recorded, if any was. @param {Lanes | undefined} usage */
export function tokensOf(usage, lanes = LANES) {
  const recorded = lanes.flatMap(({ key }) => usage?.[key] ?? []);
  return recorded.length ? recorded.reduce((sum, count) => sum + count) : null;
}

/** With a `+` if it leaves out calls. @param {Cost | undefined} cost */
export const estimate = (cost) =>
  dollars(cost?.usd) + (cost?.usd != null && cost.unpriced_calls > 0 ? "+" : "");

/**
 * @template Row
 * @param {(row: Row) => Cost | undefined} cost
 * @returns {Column<Row>}
 */
export const costColumn = (cost) => ({
  ...figureColumn("Cost", (/** @type {Row} */ row) => cost(row)?.usd),
  cell: (row) => shown(estimate(cost(row))),
});

/** @param {Cost} cost */
function costNote({ usd, unpriced_calls, recorded_usd }) {
  if (unpriced_calls > 0) return `${counted(unpriced_calls, "call")} without a price`;
  if (recorded_usd !== null) return `${dollars(recorded_usd)} recorded by the harness`;
  return usd !== null && "at list prices";
}

/** The share of prompt tokens that came from the cache. @param {Lanes} usage */
export const cacheReuse = (usage) => percent(usage.cache_read, tokensOf(usage, PROMPT_LANES));

/** @type {(peak: Peak) => string} */
export const occupancy = ({ tokens, window }) =>
  window ? `${percent(tokens, window)} of a ${rounded(window)} window` : `window ${NOT_RECORDED}`;

/** @type {(lane: LaneName) => HTMLElement} */
export const laneLabel = ({ key, title }) => el("span", "key", el("i", `swatch ${key}`), title);

/**
 * A bar of the lanes, which is full at `scale` tokens.
 * @param {Lanes | undefined} usage
 * @param {Count} scale
 */
export function laneBar(usage, scale = tokensOf(usage)) {
  const parts = LANES.filter(({ key }) => usage?.[key]).map(({ key }) => {
    const part = el("i", key);
    part.style.width = `${(100 * (usage?.[key] ?? 0)) / (scale || 1)}%`;
    return part;
  });
  const title = LANES.map(({ key, title }) => `${title}: ${exact(usage?.[key])}`).join("\n");
  return attributed(el("span", "bar", parts), { title, role: "img" });
}

/** Each lane's tokens and share. @param {Lanes} usage */
export function laneList(usage) {
  const row = (/** @type {LaneName} */ lane) => {
    const count = usage[lane.key];
    const figure = attributed(el("dd", "", shown(exact(count))), { "data-figure": lane.key });
    const share = el("dd", "share", count !== null && percent(count, tokensOf(usage)));
    return [el("dt", "", laneLabel(lane)), figure, share];
  };
  return el("dl", "lanes", LANES.flatMap(row));
}

/** @type {(name: string, title: string, value: string, note: string | false) => HTMLElement} */
function tile(name, title, value, note) {
  const figure = attributed(el("dd", "value", shown(value)), { "data-figure": name });
  return el("div", "tile", el("dt", "", title), figure, note && el("dd", "aside", note));
}

/**
 * The tiles that are `hidden` are of figures that a filter cannot divide.
 * @type {(totals: Totals, scope: "overview" | "session", hidden?: string[]) => HTMLElement}
 */
export function tiles(totals, scope, hidden = []) {
  const { usage, peak_context: peak, subagents, tool_calls, failed_tool_calls: failed } = totals;
  const has = (/** @type {string} */ name) => !hidden.includes(name);
  const tokens = tokensOf(usage);
  const prompts = has("human_prompts") && counted(totals.human_prompts, "prompt");
  const toolTime = totals.tool_time_ms !== null && `${duration(totals.tool_time_ms)} in tools`;
  const helpers = subagents === null ? `subagents ${NOT_RECORDED}` : counted(subagents, "subagent");
  const reuse = usage.cache_read !== null && `${cacheReuse(usage)} of input from cache`;
  const failures = tool_calls > 0 && `${exact(failed)} failed (${percent(failed, tool_calls)})`;
  /** @type {Parameters<typeof tile>[]} */
  const all = [
    ["tokens", totals.partial ? "Tokens (partial)" : "Tokens", exact(tokens), reuse],
    ["cost", "Estimated cost", estimate(totals.cost), costNote(totals.cost)],
    scope === "overview"
      ? ["sessions", "Sessions", exact(totals.sessions), prompts]
      : ["wall_time", "Duration", duration(totals.wall_time_ms), toolTime],
    ["model_calls", "Model calls", exact(totals.model_calls), has("subagents") && helpers],
    ["tool_calls", "Tool calls", exact(tool_calls), failures],
    ["peak_context", "Peak context", exact(peak?.tokens), !!peak && occupancy(peak)],
    scope === "overview"
      ? ["compactions", "Compactions", exact(totals.compactions), "marked by the harness"]
      : ["human_prompts", "Prompts", exact(totals.human_prompts), "sent by a person"],
  ];
  return el(
    "dl",
    "tiles",
    all.filter(([name]) => has(name)).map((it) => tile(...it)),
  );
}

/**
 * A bar for each row, on the scale of the largest.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => Lanes | undefined} usage
 * @returns {Column<Row>}
 */
export function laneColumn(rows, usage) {
  const most = rows.reduce((scale, row) => Math.max(scale, tokensOf(usage(row)) ?? 0), 0);
  return {
    title: "Kinds of token",
    cell: (row) => laneBar(usage(row), most),
    classes: "wide bars",
  };
}
