// Usage & Context: the size of the prompt at each response of one agent.

import { chart, facts, laneFacts } from "./chart.js";
import { agentName } from "./data.js";
import { aside, card, el, fill, picker } from "./dom.js";
import { PROMPT_LANES, cacheReuse, occupancy } from "./figures.js";
import { stepsOf } from "./steps.js";
import { dotted, exact, signed, timeOfDay } from "./units.js";

/** @import { Session } from "./data.js" */
/** @import { Mark, Reveal } from "./marks.js" */
/** @import { Call } from "./steps.js" */

/** A window more than this many times the peak would flatten the curve, and is left off. */
const FARTHEST_WINDOW = 4;

/** @type {(session: Session, marks: Mark[], reveal: Reveal) => HTMLElement} */
export function contextCard(session, marks, reveal) {
  const plot = el("div");
  const draw = (/** @type {string} */ agent) =>
    fill(plot, contextChart(session, Number(agent), marks, { reveal }));
  draw("0");
  const peak = session.totals.peak_context;
  const note = peak && `Peak ${exact(peak.tokens)} tokens, ${occupancy(peak)}`;
  const node = card("Usage & Context", note, plot);
  if (session.agents.length > 1) {
    /** @type {[string, string][]} */
    const agents = session.agents.map((agent, index) => [`${index}`, agentName(agent)]);
    node.firstElementChild?.append(picker("Agent", agents, "0", draw));
  }
  return node;
}

/**
 * @param {Session} session
 * @param {number} agent
 * @param {Mark[]} marks
 * @param {{reveal?: Reveal, reach?: number}} options With `reach`, the window does not set the scale.
 */
export function contextChart(session, agent, marks, { reveal, reach }) {
  const steps = session.agents[agent] ? stepsOf(session, session.agents[agent]) : [];
  const calls = steps.filter((step) => step.kind === "response").filter((call) => !call.purpose);
  if (calls.every((call) => call.context == null)) {
    return aside("The size of the context was not recorded for any response of this agent.");
  }
  const points = calls.map(({ usage, window }, index) => {
    return { label: exact(index + 1), usage, limit: window, marks: /** @type {Mark[]} */ ([]) };
  });
  // A failure belongs to the response that made the call, and a compaction to the one after it.
  let next = 0;
  for (const mark of marks.filter((it) => it.agent === agent).sort((a, b) => a.step - b.step)) {
    while (next < calls.length && calls[next].index < mark.step) next += 1;
    const index = mark.kind === "failure" ? Math.max(0, next - 1) : next;
    points[Math.min(index, calls.length - 1)].marks.push(mark);
  }
  return chart({
    points,
    lanes: PROMPT_LANES,
    xTitle: "Response",
    yTitle: "Tokens in context",
    reach: reach ?? nearWindow(calls),
    describe: (index) => describeCall(calls[index], index),
    choose: reveal && ((index) => reveal({ agent, step: calls[index].index })),
  });
}

/** @param {Call[]} calls */
function nearWindow(calls) {
  const peak = calls.reduce((most, call) => Math.max(most, call.context ?? 0), 0);
  const windows = calls.map((call) => call.window ?? 0);
  return windows.reduce(
    (most, it) => (it <= peak * FARTHEST_WINDOW ? Math.max(most, it) : most),
    0,
  );
}

/** @param {Call} call @param {number} index */
function describeCall({ time, model, usage, context, delta, window = null }, index) {
  const change = delta == null ? "" : ` (${signed(delta)})`;
  return [
    el("b", "", dotted(`Response ${exact(index + 1)}`, time != null && timeOfDay(time))),
    aside(dotted(model, context != null && occupancy({ tokens: context, window }))),
    facts([
      ["Context", exact(context) + change],
      ...laneFacts(usage, PROMPT_LANES),
      ["Cache reuse", cacheReuse(usage)],
      ["Output", exact(usage.output)],
    ]),
  ];
}
