// The questions that open a session: why so many tokens, where it failed, when it compacted.

import { card, el } from "./dom.js";
import { laneBar, laneList, tokensOf } from "./figures.js";
import { markList } from "./marks.js";
import { stepsOf } from "./steps.js";
import { counted, dollars, exact, percent, rounded } from "./units.js";

/** @import { Session } from "./data.js" */
/** @import { Mark, MarkKind, Reveal } from "./marks.js" */

/** @type {(session: Session, marks: Mark[], reveal: Reveal) => HTMLElement} */
export function answers(session, marks, reveal) {
  const ofKind = (/** @type {MarkKind} */ kind) => marks.filter((mark) => mark.kind === kind);
  const [compactions, shrinks] = [ofKind("compaction"), ofKind("shrink")];
  const losses = ofKind("cache_loss").sort((a, b) => (b.tokens ?? 0) - (a.tokens ?? 0));
  return el(
    "div",
    "answers",
    card("Where did the tokens go?", null, ...tokenAnswer(session, marks, reveal)),
    card(
      "Where did it fail?",
      null,
      failureAnswer(session),
      markList(session, ofKind("failure"), reveal),
    ),
    el(
      "div",
      "stack",
      card(
        "When did it compact?",
        null,
        compactionAnswer(session, shrinks.length),
        markList(session, [...compactions, ...shrinks], reveal, 2),
      ),
      card(
        "Did it keep its cache?",
        null,
        cacheAnswer(session, losses.length),
        markList(session, [...losses, ...ofKind("model_change")], reveal, 2),
      ),
    ),
  );
}

/** @type {(headline: string, ...rest: (string | false)[]) => HTMLElement} */
const verdict = (headline, ...rest) =>
  el("p", "verdict", el("strong", "", headline), " ", rest.filter(Boolean).join(" "));

/** @param {Session} session @param {Mark[]} marks @param {Reveal} reveal */
function tokenAnswer(session, marks, reveal) {
  const { usage } = session.totals;
  const total = tokensOf(usage);
  if (total === null) {
    const advice = "The sizes of tool results, below, show what was added to the context.";
    return [verdict("Usage was not recorded.", session.tools.length > 0 && advice)];
  }
  const delegated = session.agents
    .filter((agent) => agent.agent_id !== null)
    .reduce((sum, agent) => sum + (tokensOf(agent.counts?.usage) ?? 0), 0);
  const [largest] = session.jumps;
  const jump = marks.find(
    ({ kind, agent, step }) => kind === "jump" && agent === largest.agent && step === largest.step,
  );
  return [
    verdict(
      ...wordSpending(session, total),
      delegated > 0 && `Subagents used ${percent(delegated, total)} of all.`,
    ),
    laneBar(usage),
    laneList(usage),
    jump &&
      markList(
        session,
        [{ ...jump, title: `Largest jump +${rounded(largest.context_delta)}` }],
        reveal,
      ),
  ];
}

/** Shares that add up to `total`. @type {(session: Session, total: number) => [string, ...(string | false)[]]} */
function wordSpending(session, total) {
  const { usage, partial, model_calls } = session.totals;
  const contexts = session.agents
    .flatMap((agent) => stepsOf(session, agent))
    .flatMap((step) => (step.kind === "response" && !step.purpose ? (step.context ?? []) : []));
  const { length } = contexts;
  const whole = `${partial ? "At least " : ""}${rounded(total)} tokens.`;
  if (length === 0) return [whole, "No call records its context."];
  const sent = contexts.reduce((sum, tokens) => sum + tokens);
  const all = model_calls ?? length;
  const calls =
    all > length ? `${exact(length)} of ${counted(all, "call")}` : counted(length, "call");
  const rest = total - sent - (usage.output ?? 0);
  return [
    `${calls} × ${rounded(Math.round(sent / length))} of context: ${percent(sent, total)} of the tokens.`,
    "Each call sends its whole context again.",
    usage.output !== null && `Output is ${percent(usage.output, total)}.`,
    rest > 0 &&
      `Input of side calls, and of calls without a known context, is ${percent(rest, total)}.`,
  ];
}

/** @param {Session} session */
function failureAnswer({ totals, tools }) {
  const { failed_tool_calls: failed, tool_calls: calls, unanswered_tool_calls: open } = totals;
  const unanswered = open > 0 && `${counted(open, "call")} had no result.`;
  if (calls === 0 && failed === 0) return verdict("It called no tool.");
  if (failed === 0)
    return verdict(`No failure is recorded in ${counted(calls, "tool call")}.`, unanswered);
  const [worst] = tools.toSorted((a, b) => b.failed_tool_calls - a.failed_tool_calls);
  const most =
    worst?.failed_tool_calls > 1 &&
    `${worst.tool_name} had ${exact(worst.failed_tool_calls)} of them.`;
  return verdict(`${exact(failed)} of ${counted(calls, "tool call")} failed.`, most, unanswered);
}

/** @param {Session} session @param {number} shrinks */
function compactionAnswer({ totals: { compactions } }, shrinks) {
  return verdict(
    compactions ? `${counted(compactions, "compaction")} recorded.` : "No compaction is recorded.",
    shrinks > 0 && `The context shrank ${howOften(shrinks)} without one.`,
  );
}

/** @param {Session} session @param {number} losses */
function cacheAnswer({ totals: { usage, peak_context }, agents }, losses) {
  if (losses > 0)
    return verdict(
      `It lost the cache ${howOften(losses)}.`,
      priceOfLosses(agents),
      losses > 1 && "The largest are first.",
    );
  if (usage.cache_read === null || !peak_context) return verdict("Not recorded for each call.");
  return verdict(usage.cache_read > 0 ? "No call lost the cache." : "No call read from a cache.");
}

/** @param {Session["agents"]} agents */
function priceOfLosses(agents) {
  const extras = agents
    .flatMap(({ landmarks }) => landmarks)
    .flatMap(([, landmark]) => (landmark.kind === "cache_loss" ? [landmark.extra_usd] : []));
  const priced = extras.filter((usd) => usd !== null);
  if (priced.length === 0) return false;
  const sum = dollars(priced.reduce((sum, usd) => sum + usd));
  return `That cost ${priced.length < extras.length ? "at least " : ""}${sum} more than reading it.`;
}

/** @param {number} count */
const howOften = (count) => (count === 1 ? "once" : `${exact(count)} times`);
