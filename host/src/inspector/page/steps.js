// Unpacks steps and turns from the arrays that steps.rs writes. Trailing nulls are left off.

import { relativePath } from "./data.js";

/** @import { Agent, Lanes, Session } from "./data.js" */
/** @import { Count } from "./units.js" */

/** @typedef {{value: string, truncated: boolean} | null | undefined} Excerpt */
/** @typedef {number | null} Lane */

/**
 * @typedef {0
 *   | ["m" | "h", time: Count, label: number, size: Count, text: Excerpt]
 *   | ["r", time: Count, model: Count, lanes: [Lane, Lane, Lane, Lane], context: Count, delta: Count, window: Count, ms: Count, purpose: Count, usd: Count]
 *   | ["u", time: Count, model: Count, tokens: Count, usd: Count]
 *   | ["t", time: Count, name: Count, outcome: Count, ms: Count, size: Count, file: Count, code: Count, nested: Count, input: Excerpt, result: Excerpt, diff: Count]
 *   | ["c", time: Count]
 *   | ["n", time: Count, what: number]
 * } PackedStep
 */

/** @typedef {[start: number, prompted: number, calls: number, tools: number, failed: number, compactions: number, tokens: Count, ms: Count, delegated: Count, reported: Count]} PackedTurn */

/** @typedef {{index: number, time: Count}} Placed */
/** @typedef {Placed & {kind: "message", label?: string, size: Count, text: Excerpt, isDialogue: boolean}} Message */
/** @typedef {Placed & {kind: "response", model?: string, usage: Lanes, context: Count, delta: Count, window: Count, ms: Count, purpose?: string, usd: Count}} Call */
/** @typedef {Placed & {kind: "usage", model?: string, tokens: Count, usd: Count}} UsageReport */
/** @typedef {Placed & {kind: "tool", name?: string, outcome?: string, ms: Count, size: Count, file?: string, code?: string, nested: boolean, input: Excerpt, result: Excerpt, isDiff: boolean}} Tool */
/** @typedef {Placed & {kind: "compaction"}} Compaction */
/** @typedef {Placed & {kind: "unrecorded", what?: string}} UnrecordedCall */
/** @typedef {Message | Call | UsageReport | Tool | Compaction | UnrecordedCall} Step */

/**
 * `null` for a step that has nothing to show.
 * @param {Session} session
 * @param {Agent} agent
 * @param {number} index
 * @returns {Step | null}
 */
export function stepAt(session, agent, index) {
  const packed = agent.steps[index];
  if (!packed) return null;
  const named = (/** @type {Count} */ at) => (at == null ? undefined : session.names[at]);
  const placed = { index, time: packed[1] == null ? null : (session.started ?? 0) + packed[1] };
  switch (packed[0]) {
    case "m":
    case "h": {
      const [tag, , label, size, text] = packed;
      return {
        kind: "message",
        ...placed,
        label: named(label),
        size,
        text,
        isDialogue: tag === "m",
      };
    }
    case "r": {
      const [, , model, lanes, context, delta, window, ms, purpose, usd] = packed;
      const [input, output, cache_read, cache_creation] = lanes;
      const usage = { input, output, cache_read, cache_creation };
      const names = { model: named(model), purpose: named(purpose) };
      return { kind: "response", ...placed, ...names, usage, context, delta, window, ms, usd };
    }
    case "u":
      return {
        kind: "usage",
        ...placed,
        model: named(packed[2]),
        tokens: packed[3],
        usd: packed[4],
      };
    case "t": {
      const [, , name, outcome, ms, size, path, code, nested, input, result, diff] = packed;
      const file = path == null ? undefined : relativePath(session, session.names[path]);
      const names = { name: named(name), outcome: named(outcome), code: named(code), file };
      const texts = { input, result, isDiff: !!diff };
      return { kind: "tool", ...placed, ...names, ...texts, ms, size, nested: !!nested };
    }
    case "c":
      return { kind: "compaction", ...placed };
    case "n":
      return { kind: "unrecorded", ...placed, what: named(packed[2]) };
  }
}

/** @type {(session: Session, agent: Agent, start?: number, end?: number) => Step[]} */
export const stepsOf = (session, agent, start = 0, end = agent.steps.length) =>
  agent.steps.slice(start, end).flatMap((_, at) => stepAt(session, agent, start + at) ?? []);

/** @param {Agent} agent */
export const turnsOf = (agent) =>
  agent.turns.map((packed, index) => {
    const [start, prompted, calls, tools, failed, compactions, tokens, ms, delegated, reported] =
      packed;
    const end = agent.turns[index + 1]?.[0] ?? agent.steps.length;
    const counts = { calls, tools, failed, compactions, tokens, delegated, reported };
    return { start, end, prompted: !!prompted, ms, ...counts };
  });

/** @typedef {ReturnType<typeof turnsOf>[number]} Turn */
