// What the reader must know before trusting or sharing the page.

import { harnessName, page, sessionName, shortId } from "./data.js";
import { el, link, paged } from "./dom.js";
import { sessionEntry } from "./listing.js";
import { OVERVIEW, sessionRoute } from "./routes.js";
import { counted, dotted, exact } from "./units.js";

/** @import { Notice, Session } from "./data.js" */
/** @import { Child } from "./dom.js" */

const LISTED_NOTICES = 5;

/** @type {(tone: string, title: string, ...body: Child[]) => HTMLElement} */
const notice = (tone, title, ...body) =>
  el("section", `notice ${tone}`, el("h2", "", title), el("div", "", ...body));

/** @type {<Item>(items: Item[], draw: (item: Item) => HTMLElement) => HTMLElement} */
const noticeList = (items, draw) =>
  paged(items.length, LISTED_NOTICES, (index) => ({ node: draw(items[index]) })).node;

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
function noticeLine({ session: index, harness, path, line, pointer, message, count }) {
  const place = path && `${path}${line ? `:${line}` : ""}${pointer ? `#${pointer}` : ""}`;
  const times = path && count > 1 ? ` (${exact(count)} times)` : "";
  const session = index !== null && page.sessions[index];
  return el(
    "p",
    "",
    dotted(harness && harnessName(harness), place, message + times),
    session && [" · ", link(sessionRoute(session), `${sessionName(session)} ${shortId(session)}`)],
  );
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

function limitNotice() {
  const [held, left] = [page.sessions.length, page.sessions_left_out];
  const limit =
    `This page holds the newest ${counted(held, "session")} and leaves out ${exact(left)}. ` +
    `With --limit ${held + left} it holds them all.`;
  return left > 0 && notice("", "Left out", limit);
}

function partialTotalsNotice() {
  if (!page.totals.partial) return null;
  const gaps = wordGaps();
  if (gaps.length === 0) gaps.push("Some input could not be used.");
  const sessions = page.sessions.filter(({ totals }) => totals.partial);
  const lines = noticeList(gaps, (gap) => el("p", "", gap));
  return notice(
    "warning",
    "Partial totals",
    lines,
    noticeList(sessions, (it) => sessionEntry(it)),
  );
}

/** @typedef {[brief: string, full: HTMLElement | null | false]} Caveat */

/** @type {(topic: Notice["topic"], title: string, noun: string) => Caveat} */
function topicCaveat(topic, title, noun) {
  const own = page.notices.filter((it) => it.topic === topic);
  const tone = topic === "note" ? "" : "warning";
  return [
    counted(own.length, noun),
    own.length > 0 && notice(tone, title, noticeList(own, noticeLine)),
  ];
}

/** One line, which opens. It is about the whole page, and says so under a filter. */
export function overviewNotices(isFiltered = false) {
  const window = "Only events inside --since and --until are counted.";
  /** @type {Caveat[]} */
  const all = [
    ["Totals are partial", partialTotalsNotice()],
    [`${counted(page.sessions_left_out, "older session")} left out`, limitNotice()],
    ["Steps left out", stepsNotice(page.sessions)],
    ["Time window", page.windowed && notice("", "Time window", window)],
    [`${counted(page.totals.cost.unpriced_calls, "call")} without a price`, unpricedNotice()],
    topicCaveat("damage", "Damage", "damage report"),
    topicCaveat("drift", "Format drift", "drift report"),
    topicCaveat("note", "Notes", "note"),
  ];
  const caveats = all.filter(([, full]) => full);
  if (caveats.length === 0) return null;
  const isWarning = caveats.some(([, full]) => full && full.classList.contains("warning"));
  const summary = el(
    "summary",
    "",
    el(
      "span",
      "",
      isFiltered && "Without the filter: ",
      dotted(...caveats.map(([brief]) => brief)),
    ),
  );
  return el(
    "details",
    isWarning ? "notices warning" : "notices",
    summary,
    caveats.map(([, full]) => full),
  );
}

/** @param {Session} session */
export const cutNotice = ({ cut_by_window }) =>
  cut_by_window &&
  notice(
    "warning",
    "Part of a session",
    "It has events outside --since and --until, which every figure here leaves out.",
  );

/** @param {Session} session */
export function partialNotice(session) {
  if (!session.totals.partial) return null;
  const gaps = wordGaps(session.harness);
  const own = page.notices.filter(
    (it) => it.session !== null && page.sessions[it.session] === session,
  );
  const summary = el(
    "summary",
    "",
    el("span", "", "Partial: this session's figures are known to lack a part"),
  );
  return el(
    "details",
    "notices warning",
    summary,
    own.length > 0 && notice("", "In its files", noticeList(own, noticeLine)),
    notice(
      "",
      "Across this page",
      gaps.map((gap) => el("p", "", gap)),
      link(OVERVIEW, "The overview lists every cause."),
    ),
  );
}
