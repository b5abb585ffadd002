// Usage & Context: the size of the prompt at each response of one agent.

import { chart, facts, laneFacts } from "./chart.js";
import { agentName } from "./data.js";
import { aside, card, el, fill, picker } from "./dom.js";
import { PROMPT_LANES, cacheReuse, occupancy } from "./figures.js";
import { go } from "./history.js";
import { sessionRoute } from "./routes.js";
import { stepsOf } from "./steps.js";
import { dotted, exact, signed, timeOfDay } from "./units.js";

/** @import { Session } from "./data.js" */
/** @import { Mark, Reveal } from "./marks.js" */
/** @import { Call } from "./steps.js" */

/** A window more than this many times the peak would flatten the curve, and is left off. */
const FARTHEST_WINDOW = 4;

/**
 * @param {Session} session
 * @param {Mark[]} marks
 * @param {Reveal} reveal
 */
export function contextCard(session, marks, reveal) {
  const [plot, note] = [el("div"), el("span")];
  const node = card("Usage & Context", note, plot);
  /** @type {[string, string][]} */
  const agents = session.agents.map((agent, index) => [`${index}`, agentName(agent)]);
  const choice = picker("Agent", agents, "0", (index) =>
    go(sessionRoute(session, { chart: session.agents[Number(index)].agent_id ?? "" })),
  );
  if (agents.length > 1) node.firstElementChild?.append(choice);
  const showAgent = (/** @type {number} */ agent) => {
    choice.value = `${agent}`;
    const peak = peakOf(callsOf(session, agent));
    fill(note, peak && `Peak ${exact(peak.tokens)} tokens, ${occupancy(peak)}`);
    fill(plot, contextChart(session, agent, marks, { reveal }));
  };
  return { node, showAgent };
}

/**
 * Those of the conversation. One that records no window has that of another call to its model.
 * @param {Session} session
 * @param {number} agent
 */
function callsOf(session, agent) {
  const steps = session.agents[agent] ? stepsOf(session, session.agents[agent]) : [];
  const calls = steps.filter((step) => step.kind === "response").filter((call) => !call.purpose);
  const windows = new Map(calls.filter((it) => it.window).map((it) => [it.model, it.window]));
  for (const call of calls) call.window ??= windows.get(call.model);
  return calls;
}

/** @param {Call[]} calls */
function peakOf(calls) {
  const tokens = calls.reduce((most, call) => Math.max(most, call.context ?? 0), 0);
  const call = calls.find(({ context }) => context === tokens);
  return call && { tokens, window: call.window ?? null };
}

/**
 * @param {Session} session
 * @param {number} agent
 * @param {Mark[]} marks
 * @param {{reveal?: Reveal, reach?: number}} options With `reach`, the window does not set the scale.
 */
export function contextChart(session, agent, marks, { reveal, reach }) {
  const calls = callsOf(session, agent);
  if (calls.every((call) => call.context == null)) {
    return aside("The size of the context was not recorded for any response of this agent.");
  }
  const points = calls.map(({ usage: lanes, context, window }, index) => {
    const usage = context == null ? undefined : lanes;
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
  const peak = peakOf(calls)?.tokens ?? 0;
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
      ["Cache reuse", context == null ? exact(null) : cacheReuse(usage)],
      ["Output", exact(usage.output)],
    ]),
  ];
}
