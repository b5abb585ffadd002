// Narrows the sessions to a day, a project, a harness and a model, and adds up what is left.

import { harnessName, page } from "./data.js";
import { attributed, el, link, picker } from "./dom.js";
import { go, overviewWith } from "./history.js";

/** @import { Counts, Part, Session, Totals } from "./data.js" */
/** @import { Query } from "./routes.js" */

/** @typedef {Part & {session: Session, harness: string, project: string | null}} Piece */
/** @typedef {"day" | "project" | "harness" | "model"} Facet */
/** @typedef {{session: Session, counts: Counts}} Share What a session adds to the filtered figures. */

/** @type {{name: Facet, title: string, all: string}[]} */
const FACETS = [
  { name: "day", title: "Day", all: "All days" },
  { name: "project", title: "Project", all: "All projects" },
  { name: "harness", title: "Harness", all: "All harnesses" },
  { name: "model", title: "Model", all: "All models" },
];

/** @type {Piece[]} */
const PIECES = page.sessions.flatMap((session) =>
  session.parts.map((it) => ({
    ...it,
    session,
    harness: session.harness,
    project: session.project,
  })),
);

/** @type {(name: Facet, value: string) => string} */
export const facetLabel = (name, value) => (name === "harness" ? harnessName(value) : value);

/** @param {Query} query */
export const isFiltered = (query) => FACETS.some(({ name }) => query[name]);

/** @param {Query} query */
export const piecesIn = (query) =>
  PIECES.filter((piece) => FACETS.every(({ name }) => !query[name] || piece[name] === query[name]));

/** @type {(query: Query) => Share[]} */
export function sharesIn(query) {
  if (!isFiltered(query)) return page.sessions.map((it) => ({ session: it, counts: it.totals }));
  return [...Map.groupBy(piecesIn(query), ({ session }) => session)].map(([session, own]) => {
    const isWhole = own.length === session.parts.length;
    return { session, counts: isWhole ? session.totals : addUp(own) };
  });
}

/** @type {(shares: Share[]) => Totals} */
export function totalsOf(shares) {
  const whole = shares.map(({ session }) => session.totals);
  const peaks = whole.flatMap(({ peak_context }) => peak_context ?? []);
  return {
    ...addUp(shares.map(({ counts }) => counts)),
    sessions: shares.length,
    partial: whole.some(({ partial }) => partial),
    peak_context: peaks.sort((a, b) => b.tokens - a.tokens)[0] ?? null,
    wall_time_ms: null,
  };
}

/** The figures that the filter cannot divide. @param {Query} query */
export const undivided = ({ day, model }) => [
  ...(day || model ? ["peak_context"] : []),
  ...(model ? ["human_prompts", "subagents", "tool_calls", "compactions"] : []),
];

/** A figure that none of them records stays not recorded. @type {(all: Counts[]) => Counts} */
export function addUp(all) {
  const sum = (/** @type {(counts: Counts) => number | null} */ figure) => {
    const recorded = all.flatMap((counts) => figure(counts) ?? []);
    return recorded.length > 0 ? recorded.reduce((a, b) => a + b) : null;
  };
  return {
    sessions: sum((it) => it.sessions) ?? 0,
    subagents: sum((it) => it.subagents),
    human_prompts: sum((it) => it.human_prompts) ?? 0,
    model_calls: sum((it) => it.model_calls),
    tool_calls: sum((it) => it.tool_calls) ?? 0,
    failed_tool_calls: sum((it) => it.failed_tool_calls) ?? 0,
    unanswered_tool_calls: sum((it) => it.unanswered_tool_calls) ?? 0,
    compactions: sum((it) => it.compactions) ?? 0,
    tool_time_ms: sum((it) => it.tool_time_ms),
    usage: {
      input: sum((it) => it.usage.input),
      output: sum((it) => it.usage.output),
      cache_read: sum((it) => it.usage.cache_read),
      cache_creation: sum((it) => it.usage.cache_creation),
    },
    cost: {
      usd: sum((it) => it.cost.usd),
      recorded_usd: sum((it) => it.cost.recorded_usd),
      unpriced_calls: sum((it) => it.cost.unpriced_calls) ?? 0,
      unpriced_models: [...new Set(all.flatMap((it) => it.cost.unpriced_models))],
    },
  };
}

/** @type {(changes: Query) => string} */
export const filterRoute = (changes) => overviewWith({ ...changes, rows: "" });

/** Each list offers what the other three leave. @param {Query} query */
export function filterBar(query) {
  const pickers = FACETS.map(({ name, title, all }) => {
    const chosen = query[name] ?? "";
    const values = piecesIn({ ...query, [name]: "" }).map((piece) => piece[name] ?? "");
    const sorted = [...new Set([chosen, ...values])].filter(Boolean).sort();
    if (name === "day") sorted.reverse();
    /** @type {[string, string][]} */
    const options = sorted.map((value) => [value, facetLabel(name, value)]);
    const choose = (/** @type {string} */ value) => go(filterRoute({ [name]: value }));
    const select = picker(title, [["", all], ...options], chosen, choose);
    return attributed(select, { id: `filter-${name}`, class: chosen ? "set" : "" });
  });
  const none = Object.fromEntries(FACETS.map(({ name }) => [name, ""]));
  const clear = attributed(link(filterRoute(none), "Clear"), { class: "action" });
  return el("div", "filters", pickers, isFiltered(query) && clear);
}
