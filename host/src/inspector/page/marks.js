// The moments of a session that are worth finding. Each kind has a shape as well as a colour.

import { agentName, relativePath } from "./data.js";
import { attributed, button, el, paged } from "./dom.js";
import { stepAt, stepsOf } from "./steps.js";
import { bytes, dayOf, dollars, dotted, duration, rounded, timeOfDay } from "./units.js";

/** @import { Arrival, Landmark, Place, Session } from "./data.js" */
/** @import { Count } from "./units.js" */

const LONG_PAUSE_MS = 60_000;

export const MARKS = {
  compaction: { glyph: "◆", title: "Compaction" },
  shrink: { glyph: "▽", title: "Unexplained shrink" },
  failure: { glyph: "✕", title: "Failed tool call" },
  cache_loss: { glyph: "○", title: "Cache lost" },
  model_change: { glyph: "⇄", title: "Model change" },
  jump: { glyph: "▲", title: "Large jump" },
};

/** @typedef {keyof typeof MARKS} MarkKind */
/** @typedef {Place & {kind: MarkKind, time: Count, title: string, detail: string, tokens?: number}} Mark */
/** @typedef {(place: Place) => void} Reveal Shows a step in the timeline. */

/** Of all its agents, in order of time. @type {(session: Session) => Mark[]} */
export function marksOf(session) {
  /** @type {(place: Place, kind: MarkKind, title: string, detail: string) => Mark} */
  const mark = ({ agent, step }, kind, title, detail) => {
    const time = stepAt(session, session.agents[agent], step)?.time;
    return { agent, step, kind, time, title, detail };
  };
  const marks = session.agents.flatMap((own, agent) => [
    ...own.landmarks.map(([step, it]) => ({
      ...mark({ agent, step }, it.kind, ...wordLandmark(it)),
      tokens: it.kind === "cache_loss" ? it.tokens : undefined,
    })),
    ...stepsOf(session, own).flatMap((step) => {
      if (step.kind !== "tool" || step.outcome !== "failed" || step.nested) return [];
      const subject = step.file ?? (step.isDiff ? null : step.input?.value.slice(0, 80));
      const title = step.name ?? "Result of no recorded call";
      return mark({ agent, step: step.index }, "failure", title, dotted(step.code, subject));
    }),
  ]);
  for (const jump of session.jumps.filter(({ large }) => large)) {
    const [largest] = jump.preceded_by;
    const detail = largest ? `after ${wordArrival(session, largest)}` : "";
    marks.push(mark(jump, "jump", `Context +${rounded(jump.context_delta)}`, detail));
  }
  return marks.sort(
    (a, b) => (a.time ?? 0) - (b.time ?? 0) || a.agent - b.agent || a.step - b.step,
  );
}

/** @type {(session: Session, arrival: Arrival) => string} */
export function wordArrival(session, { kind, tool_name, file_path, size, tokens }) {
  if (kind === "model_output")
    return `its own output${tokens == null ? "" : ` (${rounded(tokens)} tokens)`}`;
  const name = { prompt: "a prompt", harness_text: "text from the harness" }[kind] ?? tool_name;
  const file = file_path ? ` ${relativePath(session, file_path)}` : "";
  return `${name ?? "a result"}${file} (${size === null ? "size " : ""}${bytes(size)})`;
}

/** @type {(landmark: Landmark) => [title: string, detail: string]} */
function wordLandmark(landmark) {
  switch (landmark.kind) {
    case "compaction": {
      const { before, after, by_harness, trigger } = landmark;
      const measure = by_harness ? "as the harness counts" : "from call to call";
      const sizes =
        before === null && after === null
          ? "sizes not recorded"
          : `${wordFall(landmark)} ${measure}`;
      return [MARKS.compaction.title, dotted(sizes, trigger)];
    }
    case "shrink":
      return [MARKS.shrink.title, wordFall(landmark)];
    case "model_change":
      return [MARKS.model_change.title, `${landmark.from} → ${landmark.to}`];
    case "cache_loss": {
      const { tokens, extra_usd, idle_ms, model_changed, after_compaction } = landmark;
      const detail = dotted(
        `${rounded(tokens)} not reused`,
        extra_usd !== null && `${dollars(extra_usd)} more`,
        model_changed && "after a model change",
        after_compaction && "after a compaction",
        idle_ms !== null && idle_ms >= LONG_PAUSE_MS && `after a ${duration(idle_ms)} pause`,
      );
      return [MARKS.cache_loss.title, detail];
    }
  }
}

/** @type {(sizes: {before: Count, after: Count}) => string} */
function wordFall({ before, after }) {
  const close = rounded(before) === rounded(after) && before != null && after != null;
  return `${rounded(before)} → ${rounded(after)}${close ? ` (${after - before})` : ""}`;
}

/** @type {(kind: MarkKind) => HTMLElement} */
export const glyph = (kind) =>
  attributed(el("span", `glyph ${kind}`, MARKS[kind].glyph), { "aria-hidden": "true" });

/** With the date, on any day but the session's first. @type {(session: Session, time: Count) => HTMLElement} */
export function clockLabel({ started }, time) {
  if (time == null) return el("time");
  const isLater = dayOf(time) !== dayOf(started);
  return el("time", "", isLater && el("span", "line", dayOf(time).slice(5)), timeOfDay(time));
}

/** @type {(mark: Mark) => HTMLElement} */
export const markText = ({ kind, title, detail }) =>
  el("span", "what", glyph(kind), el("b", "", title), " ", el("span", "aside", detail));

/**
 * Marks that lead to their steps.
 * @param {Session} session
 * @param {Mark[]} marks
 * @param {Reveal} reveal
 */
export function markList(session, marks, reveal, stride = 4) {
  const entry = (/** @type {number} */ index) => {
    const mark = marks[index];
    const agent = session.agents[mark.agent];
    const detail = dotted(mark.detail, agent.agent_id !== null && `in ${agentName(agent)}`);
    const time = clockLabel(session, mark.time);
    return { node: button("entry", () => reveal(mark), markText({ ...mark, detail }), time) };
  };
  return paged(marks.length, stride, entry).node;
}
