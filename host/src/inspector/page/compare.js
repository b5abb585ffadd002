// Two sessions side by side, on the same scales.

import { toolsCard } from "./breakdowns.js";
import { contextChart } from "./context.js";
import { harnessName, page } from "./data.js";
import { aside, attributed, card, el, fill, folded, link, paged } from "./dom.js";
import { LANES, laneLabel, tokensOf } from "./figures.js";
import { hasWords, sessionEntry, sessionLine, sessionSearch } from "./listing.js";
import { marksOf } from "./marks.js";
import { stepsNotice } from "./notices.js";
import { compareRoute, sessionRoute } from "./routes.js";
import { shown, table } from "./table.js";
import { dollars, duration, exact, percent } from "./units.js";

/** @import { Session, Totals } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Column } from "./table.js" */
/** @import { Count } from "./units.js" */

/** @typedef {[title: Child, value: (totals: Totals) => Count, word?: (value: Count) => string]} Measure */

const SIDES = ["A", "B"];

/** @returns {Measure[]} */
const measures = () => [
  [el("b", "", "Tokens"), (totals) => tokensOf(totals.usage)],
  ...LANES.map(
    (lane) => /** @type {Measure} */ ([laneLabel(lane), (totals) => totals.usage[lane.key]]),
  ),
  ["Estimated cost", ({ cost }) => cost.usd, dollars],
  ["Calls without a price", ({ cost }) => cost.unpriced_calls],
  ["Peak context", (totals) => totals.peak_context?.tokens],
  ["Prompts", (totals) => totals.human_prompts],
  ["Model calls", (totals) => totals.model_calls],
  ["Tool calls", (totals) => totals.tool_calls],
  ["Failed tool calls", (totals) => totals.failed_tool_calls],
  ["Compactions", (totals) => totals.compactions],
  ["Subagents", (totals) => totals.subagents],
  ["Duration", (totals) => totals.wall_time_ms, duration],
  ["Time in tools", (totals) => totals.tool_time_ms, duration],
];

/** @param {(Session | undefined)[]} chosen The newest others stand in for those not given. */
export function compareView(chosen) {
  const note = aside(
    "Each kind of token means the same in every harness, but models divide text into tokens differently.",
  );
  const heading = el("header", "heading", el("h1", "", "Compare"), note);
  if (page.sessions.length < 2)
    return [heading, card("There is nothing to compare", "It takes two sessions")];
  const first = chosen[0] ?? page.sessions[0];
  const pair = [first, chosen[1] ?? page.sessions[Number(first === page.sessions[0])]];
  const reach = Math.max(...pair.map(({ totals }) => totals.peak_context?.tokens ?? 0));
  const side = (/** @type {Session} */ session, /** @type {number} */ index) =>
    card(
      `Session ${SIDES[index]}`,
      [link(sessionRoute(session), "Open"), session.totals.partial && el("span", "tag", "partial")],
      sidePicker(pair, index),
      contextChart(session, 0, marksOf(session), { reach }),
    );
  const tools = pair.map((session, index) => toolsCard(session, `Tools of ${SIDES[index]}`));
  return [
    heading,
    stepsNotice(pair),
    el("div", "pair", pair.map(side)),
    measuresCard(pair),
    el("div", "pair", tools),
  ];
}

/** @type {(pair: Session[], index: number) => HTMLElement} */
function sidePicker(pair, index) {
  const summary = [...sessionLine(pair[index]), el("span", "link", "Change")];
  const { node } = folded("side", summary, () => {
    const [search, found] = [sessionSearch(), el("div")];
    const narrow = () => {
      const sessions = page.sessions.filter((session) => hasWords(session, search.value));
      const entry = (/** @type {number} */ at) => ({
        node: sessionEntry(sessions[at], compareRoute(...pair.with(index, sessions[at]))),
      });
      fill(
        found,
        sessions.length ? paged(sessions.length, 6, entry).node : aside("No session matches."),
      );
    };
    search.oninput = narrow;
    narrow();
    return { node: el("div", "", search, found) };
  });
  return attributed(node, { id: `side-${index}` });
}

/** @param {Session[]} pair */
function measuresCard(pair) {
  const values = (/** @type {Measure} */ [, value]) => pair.map(({ totals }) => value(totals));
  /** @type {(session: Session, index: number) => Column<Measure>} */
  const sideColumn = ({ harness, totals }, index) => ({
    title: `${SIDES[index]}: ${harnessName(harness)}${totals.partial ? " (partial)" : ""}`,
    cell: ([, value, word = exact]) => shown(word(value(totals))),
    classes: "figure",
  });
  /** @type {Column<Measure>[]} */
  const columns = [
    { title: "Figure", cell: ([title]) => title },
    ...pair.map(sideColumn),
    { title: "B against A", cell: (measure) => wordRatio(values(measure)), classes: "figure" },
    {
      title: "Side by side",
      cell: (measure) => pairedBars(values(measure)),
      classes: "wide bars paired",
    },
  ];
  const key = SIDES.map((side) =>
    el("span", "key", el("i", `swatch side-${side}`), `Session ${side}`),
  );
  return attributed(
    card(
      "Figures",
      el("span", "legend wide", key),
      table(columns, measures(), { limit: Infinity }).node,
    ),
    {
      id: "measures",
    },
  );
}

/** @param {Count[]} values */
function wordRatio([a, b]) {
  if (a == null || b == null) return "";
  if (a === b) return "same";
  if (a === 0 || b === 0) return a === 0 ? "only B" : "only A";
  return b >= 2 * a
    ? `${(b / a).toFixed(1)}×`
    : `${percent(Math.abs(b - a), a)} ${b > a ? "more" : "less"}`;
}

/** @param {Count[]} values */
function pairedBars(values) {
  const most = Math.max(...values.map((value) => value ?? 0)) || 1;
  return values.map((value, index) => {
    const part = el("i", `side-${SIDES[index]}`);
    part.style.width = `${(100 * (value ?? 0)) / most}%`;
    return el("span", "bar", part);
  });
}
