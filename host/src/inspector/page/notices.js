// What the reader must know before trusting or sharing the page.

import { harnessName, page } from "./data.js";
import { el, link, paged } from "./dom.js";
import { OVERVIEW } from "./routes.js";
import { counted, dotted, exact } from "./units.js";

/** @import { Notice, Session } from "./data.js" */
/** @import { Child } from "./dom.js" */

const LISTED_NOTICES = 3;

/** @type {(tone: string, title: string, ...body: Child[]) => HTMLElement} */
const notice = (tone, title, ...body) =>
  el("section", `notice ${tone}`, el("h2", "", title), el("div", "", ...body));

/** @type {(tone: string, title: string, lines: string[]) => HTMLElement | false} */
function listNotice(tone, title, lines) {
  const line = (/** @type {number} */ index) => ({ node: el("p", "", lines[index]) });
  return lines.length > 0 && notice(tone, title, paged(lines.length, LISTED_NOTICES, line).node);
}

export function contentBanner() {
  if (!page.content) return null;
  const { includes, redacted, max_chars } = page.content;
  return notice(
    "warning content",
    "Contains content",
    `This page includes ${includes}, `,
    max_chars ? `cut at ${counted(max_chars, "character")}. ` : "at full length. ",
    redacted ? "Recognised secrets are redacted. " : "Secrets are NOT redacted. ",
    "Read it before you share it.",
  );
}

/** @param {Notice} notice */
function wordNotice({ harness, path, line, pointer, message, count }) {
  const place = path && `${path}${line ? `:${line}` : ""}${pointer ? `#${pointer}` : ""}`;
  const times = path && count > 1 ? ` (${exact(count)} times)` : "";
  return dotted(harness && harnessName(harness), place, message + times);
}

/** @param {string} [only] A harness. */
function wordGaps(only) {
  return page.not_recorded
    .filter(({ harness }) => !only || harness === only)
    .map(({ harness, message }) =>
      harness ? message.replace(harness, () => harnessName(harness)) : message,
    );
}

/** @param {Session[]} sessions */
export function stepsNotice(sessions) {
  const left = sessions.reduce((sum, session) => sum + (session.steps_left_out ?? 0), 0);
  if (left === 0) return null;
  return notice(
    "warning",
    "Steps left out",
    `The totals and the table of tools include ${counted(left, "step")} that timelines, `,
    "context charts, findings, and the lists of files and agents leave out. ",
    "With --max-steps 0 the page holds every step.",
  );
}

function unpricedNotice() {
  const { unpriced_calls: calls, unpriced_models: models } = page.totals.cost;
  if (calls === 0) return null;
  return notice(
    "",
    "No price",
    `Costs leave out ${counted(calls, "call")}`,
    models.length > 0 ? `, of these models: ${models.join(", ")}. ` : ". ",
    "With --prices FILE they take prices of your own.",
  );
}

export function overviewNotices() {
  const about = (/** @type {Notice["topic"]} */ topic) =>
    page.notices.filter((it) => it.topic === topic).map(wordNotice);
  const [held, left] = [page.sessions.length, page.sessions_left_out];
  const limit =
    `This page holds the newest ${counted(held, "session")} and leaves out ${exact(left)}. ` +
    `With --limit ${held + left} it holds them all.`;
  const partial = page.totals.partial ? wordGaps() : [];
  if (page.totals.partial && !partial.length) partial.push("Some input could not be used.");
  return [
    left > 0 && notice("", "Left out", limit),
    stepsNotice(page.sessions),
    page.windowed &&
      notice("", "Time window", "Only events inside --since and --until are counted."),
    listNotice("warning", "Partial totals", partial),
    unpricedNotice(),
    listNotice("warning", "Damage", about("damage")),
    listNotice("warning", "Format drift", about("drift")),
    listNotice("", "Notes", about("note")),
  ];
}

/** @param {Session} session */
export function partialNotice({ totals, harness }) {
  if (!totals.partial) return null;
  const what = "This session's figures are known to lack a part. ";
  const gaps = wordGaps(harness);
  const known = gaps.length > 0 && `Across this page, ${gaps.join("; ")}. `;
  return notice(
    "warning",
    "Partial",
    what,
    known,
    link(OVERVIEW, "The overview lists every cause."),
  );
}
