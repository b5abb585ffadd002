// The cards below a session's chart: jumps, tools, files and subagents.

import { agentName, relativePath } from "./data.js";
import { aside, button, card, el } from "./dom.js";
import { costColumn, laneColumn, tokensOf } from "./figures.js";
import { clockLabel, wordArrival } from "./marks.js";
import { stepAt } from "./steps.js";
import { figureColumn, table } from "./table.js";
import { bytes, counted, dotted, duration, exact, rounded, signed } from "./units.js";

/** @import { Agent, FileUse, Jump, Session, ToolUse } from "./data.js" */
/** @import { Reveal } from "./marks.js" */
/** @import { Column } from "./table.js" */

const LISTED_RESULTS = 3;

/** @type {(session: Session, reveal: Reveal) => HTMLElement} */
export function jumpsCard(session, reveal) {
  const entry = (/** @type {Jump} */ jump) => {
    const agent = session.agents[jump.agent];
    const time = stepAt(session, agent, jump.step)?.time;
    const results = jump.preceded_by.map((result) => wordArrival(session, result));
    const rest = results.splice(LISTED_RESULTS).length;
    const before = results.length
      ? `After ${results.join(", ")}${rest ? ` and ${rest} more` : ""}`
      : "Nothing is recorded just before it";
    const since = dotted(
      `to ${rounded(jump.context_tokens)}`,
      jump.later_calls > 0 && `sent again in ${counted(jump.later_calls, "later call")}`,
      agent.agent_id !== null && `in ${agentName(agent)}`,
    );
    return button(
      "entry",
      () => reveal(jump),
      el("b", "growth", signed(jump.context_delta)),
      el("span", "what", before, el("span", "aside line", since)),
      clockLabel(session, time),
    );
  };
  const none = session.totals.peak_context
    ? "The context never grew."
    : "Context sizes were not recorded.";
  const note = "With what arrived just before each, which may or may not be the cause";
  return card(
    "Largest context jumps",
    note,
    session.jumps.length ? session.jumps.map(entry) : aside(none),
  );
}

/** @param {Session} session */
export function toolsCard({ tools }, title = "Tools") {
  /** @type {Column<ToolUse>[]} */
  const columns = [
    { title: "Tool", cell: (tool) => tool.tool_name, order: (tool) => tool.tool_name },
    figureColumn("Calls", (tool) => tool.tool_calls),
    figureColumn("Failed", (tool) => tool.failed_tool_calls),
    figureColumn("Time", (tool) => tool.tool_time_ms, duration),
    figureColumn("Results", (tool) => tool.tool_result_bytes, bytes),
  ];
  const body = tools.length
    ? table(columns, tools, { sortedBy: "Calls" }).node
    : aside("No tool was called.");
  return card(title, null, body);
}

/** @param {Session} session */
export function fileCards(session) {
  /** @type {Column<FileUse>} */
  const file = {
    title: "File",
    cell: ({ file_path }) => el("code", "", relativePath(session, file_path)),
    order: ({ file_path }) => file_path,
  };
  const calls = (/** @type {FileUse} */ use) => use.tool_calls;
  const size = (/** @type {FileUse} */ use) => use.tool_result_bytes;
  /** @type {(title: string, files: FileUse[], none: string, ...columns: Column<FileUse>[]) => HTMLElement} */
  const filesCard = (title, files, none, ...columns) =>
    card(title, null, files.length ? table([file, ...columns], files).node : aside(none));
  return [
    filesCard(
      "Files read repeatedly",
      session.repeated_reads,
      "No file is recorded as read more than once.",
      figureColumn("Reads", calls),
      figureColumn("Results", size, bytes),
    ),
    filesCard(
      "Files edited",
      session.edited_files,
      "No edit of a file is recorded.",
      figureColumn("Edits", calls),
    ),
  ];
}

/** @type {(session: Session, reveal: Reveal) => HTMLElement | false} */
export function agentsCard({ agents }, reveal) {
  if (agents.length < 2) return false;
  const tokens = (/** @type {Agent} */ agent) => tokensOf(agent.counts?.usage);
  const show = (/** @type {Agent} */ agent) => reveal({ agent: agents.indexOf(agent), step: 0 });
  /** @type {Column<Agent>[]} */
  const columns = [
    {
      title: "Agent",
      cell: (it) => button("link", () => show(it), agentName(it)),
      order: agentName,
    },
    figureColumn("Calls", (agent) => agent.counts?.model_calls || null, exact, "wide"),
    figureColumn("Tools", (agent) => agent.counts?.tool_calls, exact, "wide"),
    figureColumn("Failed", (agent) => agent.counts?.failed_tool_calls),
    figureColumn("Tokens", tokens),
    costColumn((agent) => agent.counts?.cost),
    laneColumn(agents, (agent) => agent.counts?.usage),
  ];
  return card("Agents", null, table(columns, agents, { sortedBy: "Tokens" }).node);
}
