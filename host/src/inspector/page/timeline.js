// A session's turns and their steps, with each subagent under the call that started it. Only what
// is open is drawn.

import { agentName, page } from "./data.js";
import { aside, button, card, el, folded, paged } from "./dom.js";
import { tokensOf } from "./figures.js";
import { arriveAt } from "./history.js";
import { clockLabel, glyph } from "./marks.js";
import { sessionRoute, stepRoute } from "./routes.js";
import { meter, stepRow } from "./rows.js";
import { stepAt, stepsOf, turnsOf } from "./steps.js";
import { NOT_RECORDED, counted, dotted, exact, rounded } from "./units.js";

/** @import { Place, Session } from "./data.js" */
/** @import { Mark, Reveal } from "./marks.js" */
/** @import { Step, Turn } from "./steps.js" */
/** @import { Count } from "./units.js" */

/**
 * @typedef {object} Outline
 * @property {Session} session
 * @property {Map<string, Mark[]>} marks By place.
 * @property {Map<string, number[]>} started The subagents, by the place that started them.
 */

/** @typedef {{node: HTMLElement, reach: (step: number) => StepView | undefined}} Steps */
/** @typedef {{node: HTMLElement, row: HTMLElement, enter: (agent: number) => Steps}} StepView */

const STRIDE = { turns: 30, steps: 100, agents: 10 };

/** A timeline with no more steps than this starts open. */
const SHORT_TIMELINE = 60;

/** @type {(place: Place | null) => string} */
const placeKey = (place) => (place ? `${place.agent}/${place.step}` : "");

/** @type {(session: Session, marks: Mark[]) => {node: HTMLElement, focusOn: Reveal}} */
export function timelineCard(session, marks) {
  const { agents } = session;
  const main = agents.findIndex((agent) => agent.agent_id === null);
  const subagents = [...agents.keys()].filter((agent) => agent !== main);
  const outline = {
    session,
    marks: Map.groupBy(marks, placeKey),
    started: Map.groupBy(subagents, (agent) => placeKey(agents[agent].origin)),
  };
  const turns = main < 0 ? undefined : turnList(outline, main);
  const strays = subagentList(outline, null);

  /** @type {(agent: number) => Steps | undefined} */
  const enter = (agent) => {
    // A loop, because subagents can nest deeper than calls can.
    const descent = [];
    for (let origin = agents[agent].origin; origin; origin = agents[agent].origin) {
      descent.push({ step: origin.step, child: agent });
      agent = origin.agent;
    }
    let steps = agent === main ? turns : strays.enter(agent);
    for (const { step, child } of descent.reverse()) steps = steps?.reach(step)?.enter(child);
    return steps;
  };
  /** @type {Reveal} */
  const focusOn = ({ agent, step }) => {
    const row = enter(agent)?.reach(step)?.row;
    row?.scrollIntoView({ block: "center" });
    row?.focus({ preventScroll: true });
  };
  const node = card(
    page.content ? "Conversation" : "Timeline",
    "A turn runs from its prompt to its last response, and includes the subagents that it started",
    turns?.node ?? aside("The main agent has no step of its own here."),
    outline.started.has("") && [
      el("h3", "", "Subagents whose starting call is not recorded"),
      strays.node,
    ],
  );
  const unfold = (/** @type {boolean} */ open) => {
    for (const turn of node.querySelectorAll("details.turn")) turn.toggleAttribute("open", open);
  };
  node.firstElementChild?.append(
    el(
      "div",
      "controls",
      button("action", () => unfold(true), "Unfold all"),
      button("action", () => unfold(false), "Fold all"),
    ),
  );
  return { node, focusOn };
}

/** @type {(durations: Count[]) => number} */
const longestOf = (durations) => durations.map((ms) => ms ?? 0).reduce((a, b) => Math.max(a, b), 0);

/** @type {(outline: Outline, agent: number) => Steps} */
function turnList(outline, agent) {
  const own = outline.session.agents[agent];
  const turns = turnsOf(own).filter(
    ({ start, end, tokens }) => tokens || own.steps.slice(start, end).some(Boolean),
  );
  const longest = longestOf(turns.map((turn) => turn.ms));
  const startsOpen = turns.length === 1 || own.steps.filter(Boolean).length <= SHORT_TIMELINE;
  const list = paged(turns.length, STRIDE.turns, (index) => {
    const turn = turns[index];
    const number = index + Number(turns[0].prompted);
    const first = stepAt(outline.session, own, turn.start);
    const view = folded(
      "turn",
      [clockLabel(outline.session, first?.time), ...turnSummary(turn, number, first, longest)],
      () => stepList(outline, agent, turn),
    );
    if (startsOpen) view.open();
    return view;
  });
  const reach = (/** @type {number} */ step) => {
    const index = turns.findIndex((turn) => step < turn.end);
    return index < 0 ? undefined : list.reach(index).open().reach(step);
  };
  return { node: list.node, reach };
}

/** @param {Turn} turn @param {number} number @param {Step | null} first @param {number} longest */
function turnSummary(
  { prompted, calls, tools, failed, compactions, tokens, ms, delegated, reported },
  number,
  first,
  longest,
) {
  const prompt = prompted && first?.kind === "message" && first.text?.value.slice(0, 120);
  const figures = dotted(
    calls > 0 && counted(calls, "call"),
    tools > 0 && counted(tools, "tool"),
    tokens == null ? calls > 0 && `usage ${NOT_RECORDED}` : `${rounded(tokens)} tokens`,
    !!delegated && `${rounded(delegated)} of them in subagents`,
    !!reported && `${rounded(reported)} of them given as a total`,
  );
  return [
    el(
      "span",
      "what",
      el("b", "", prompted ? `Turn ${exact(number)}` : "Before any prompt"),
      failureTag(failed),
      compactions > 0 && el("span", "tag", glyph("compaction"), counted(compactions, "compaction")),
      prompt && el("span", "prompt", ` ${prompt}`),
    ),
    el("span", "numbers", figures),
    meter(ms, longest),
  ];
}

/** @param {Count} failed */
const failureTag = (failed) =>
  !!failed && el("span", "tag", glyph("failure"), `${exact(failed)} failed`);

/** @type {(outline: Outline, agent: number, turn: Turn) => Steps} */
function stepList(outline, agent, { start, end }) {
  const steps = stepsOf(outline.session, outline.session.agents[agent], start, end);
  const longest = longestOf(steps.map((step) => ("ms" in step ? step.ms : null)));
  const list = paged(steps.length, STRIDE.steps, (index) => {
    const place = { agent, step: steps[index].index };
    const marks = outline.marks.get(placeKey(place)) ?? [];
    const row = stepRow(steps[index], marks, longest, stepRoute(outline.session, place));
    const { node, enter } = subagentList(outline, place);
    return { node: node.hasChildNodes() ? el("div", "", row, node) : row, row, enter };
  });
  const reach = (/** @type {number} */ wanted) => {
    const index = steps.findIndex((step) => step.index >= wanted);
    return index < 0 ? undefined : list.reach(index);
  };
  return { node: list.node, reach };
}

/** @param {Outline} outline @param {Place | null} origin */
function subagentList(outline, origin) {
  const agents = outline.started.get(placeKey(origin)) ?? [];
  const list = paged(agents.length, STRIDE.agents, (index) => {
    const agent = outline.session.agents[agents[index]];
    const tokens = tokensOf(agent.counts?.usage);
    const summary = [
      el(
        "span",
        "what",
        el("b", "", agentName(agent)),
        failureTag(agent.counts?.failed_tool_calls),
      ),
      el(
        "span",
        "numbers",
        tokens === null ? `usage ${NOT_RECORDED}` : `${rounded(tokens)} tokens`,
      ),
    ];
    const view = folded("subagent", summary, () => turnList(outline, agents[index]));
    view.node.firstElementChild?.addEventListener("click", () => {
      if (!view.node.open) arriveAt(sessionRoute(outline.session, { agent: agent.agent_id ?? "" }));
    });
    return view;
  });
  const enter = (/** @type {number} */ agent) => list.reach(agents.indexOf(agent)).open();
  return { node: list.node, enter };
}
