// The figures that the program put in the page. `Page` in mod.rs is the other side of these types.

/**
 * @typedef {object} Lanes
 * @property {number | null} input
 * @property {number | null} output
 * @property {number | null} cache_read
 * @property {number | null} cache_creation
 * @property {number} [reasoning]
 */

/**
 * @typedef {object} Cost
 * @property {number | null} usd
 * @property {number} unpriced_calls
 * @property {string[]} unpriced_models
 * @property {number | null} recorded_usd
 */

/**
 * @typedef {object} Counts
 * @property {number} sessions
 * @property {number | null} subagents
 * @property {number} human_prompts
 * @property {number | null} model_calls
 * @property {number} tool_calls
 * @property {number} failed_tool_calls
 * @property {number} unanswered_tool_calls
 * @property {number} compactions
 * @property {Lanes} usage
 * @property {Cost} cost
 * @property {number | null} tool_time_ms
 */

/** @typedef {{tokens: number, window: number | null}} Peak */
/** @typedef {Counts & {partial: boolean, peak_context: Peak | null, wall_time_ms: number | null}} Totals */
/** @typedef {Counts & {day: string | null, model: string | null}} Part What a session did on one day with one model. */
/** @typedef {{agent: number, step: number}} Place */
/** @typedef {{file_path: string, tool_calls: number, tool_result_bytes: number | null}} FileUse */
/** @typedef {{kind: string, tool_name: string | null, file_path: string | null, size: number | null, tokens?: number}} Arrival */
/** @typedef {Place & {context_tokens: number, context_delta: number, large: boolean, later_calls: number, preceded_by: Arrival[]}} Jump */

/**
 * @typedef {object} ToolUse
 * @property {string} tool_name
 * @property {number} tool_calls
 * @property {number} failed_tool_calls
 * @property {number | null} tool_time_ms
 * @property {number | null} tool_result_bytes
 */

/**
 * @typedef {{kind: "compaction", trigger: string | null, before: number | null, after: number | null, by_harness: boolean}
 *   | {kind: "shrink", before: number, after: number}
 *   | {kind: "model_change", from: string, to: string}
 *   | {kind: "cache_loss", tokens: number, extra_usd: number | null, idle_ms: number | null, model_changed: boolean, after_compaction: boolean}
 * } Landmark
 */

/**
 * @typedef {object} Agent
 * @property {string | null} agent_id
 * @property {string | null} agent_type
 * @property {Place | null} origin The tool call that started it.
 * @property {Counts | null} counts
 * @property {[step: number, landmark: Landmark][]} landmarks
 * @property {import("./steps.js").PackedTurn[]} turns
 * @property {import("./steps.js").PackedStep[]} steps
 */

/**
 * @typedef {object} Session
 * @property {string} harness
 * @property {string} session_id
 * @property {string | null} title
 * @property {string | null} project
 * @property {string | null} workspace
 * @property {string | null} branch
 * @property {string | null} harness_version
 * @property {string | null} parent_session_id
 * @property {string[]} models
 * @property {number | null} started A clock reading.
 * @property {number | null} ended A clock reading.
 * @property {boolean} cut_by_window
 * @property {Totals} totals
 * @property {Part[]} parts
 * @property {ToolUse[]} tools
 * @property {Jump[]} jumps
 * @property {FileUse[]} repeated_reads
 * @property {FileUse[]} edited_files
 * @property {number} [steps_left_out] Those beyond `--max-steps`, if any.
 * @property {Agent[]} agents
 * @property {string[]} names
 */

/**
 * @typedef {object} Notice
 * @property {"drift" | "damage" | "note"} topic
 * @property {number | null} session An index into the sessions.
 * @property {string | null} harness
 * @property {string | null} path
 * @property {number | null} line
 * @property {string} [pointer]
 * @property {string} message
 * @property {number} count
 */

/**
 * @typedef {object} Page
 * @property {string} version
 * @property {string} timezone
 * @property {Record<string, string>} harness_names
 * @property {boolean} windowed
 * @property {number} sessions_left_out
 * @property {{includes: string, redacted: boolean, max_chars: number | null} | null} content
 * @property {string} prices What the costs rest on.
 * @property {Totals} totals
 * @property {{records: number, emitted: number, skipped: number, errors: number, files: number}} accounting
 * @property {{harness: string | null, message: string}[]} not_recorded
 * @property {Notice[]} notices
 * @property {Session[]} sessions
 */

/** @type {Page} */
export const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {(id: string) => string} */
export const harnessName = (id) => page.harness_names[id] || id;

/** @param {Session} session */
export const projectName = ({ project }) => project ?? "No project";

/** @param {Session} session */
export const sessionName = (session) => session.title ?? projectName(session);

/** Enough of an id to tell it from the others on the page. @param {Session} session */
export function shortId({ session_id: id }) {
  const isShared = (/** @type {string} */ start) =>
    page.sessions.some((other) => other.session_id !== id && other.session_id.startsWith(start));
  let length = 8;
  while (length < id.length && isShared(id.slice(0, length))) length += 5;
  return id.slice(0, length);
}

/** @type {(agent: Agent) => string} */
export const agentName = ({ agent_id, agent_type }) =>
  agent_id === null ? "Main agent" : `${agent_type ?? "Subagent"} ${agent_id.slice(0, 18)}`;

/** A file's path from the session's workspace. @type {(session: Session, path: string) => string} */
export function relativePath({ workspace }, path) {
  const inside = workspace && path.startsWith(workspace) && /[/\\]/.test(path[workspace.length]);
  return inside ? path.slice(workspace.length + 1) : path;
}
