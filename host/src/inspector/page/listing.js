// Sessions in lists: one line each, and the overview's table.

import { harnessName, page, projectName, sessionName, shortId } from "./data.js";
import { attributed, card, el, fill, link } from "./dom.js";
import { costColumn, estimate, laneColumn, tokensOf } from "./figures.js";
import { isFiltered, undivided } from "./filter.js";
import { amendOverview } from "./history.js";
import { glyph } from "./marks.js";
import { sessionRoute } from "./routes.js";
import { figureColumn, table } from "./table.js";
import { counted, dayAndTime, dayOf, dotted, exact, rounded } from "./units.js";

/** @import { Counts, Session } from "./data.js" */
/** @import { Share } from "./filter.js" */
/** @import { Query } from "./routes.js" */
/** @import { Column } from "./table.js" */

const FIRST_ROWS = 15;

/** When it began, and its last day if that is another. @param {Session} session */
export function activePeriod({ started, ended }) {
  if (started === null) return "no date";
  const isLonger = ended !== null && dayOf(ended) > dayOf(started);
  return isLonger ? `${dayOf(started)} to ${dayOf(ended)}` : dayAndTime(started);
}

/** @param {Session} session */
const sessionOrigin = (session) =>
  dotted(
    session.title !== null && projectName(session),
    harnessName(session.harness),
    session.branch,
  );

/** What tells a session from others, with its figures. @type {(session: Session, counts?: Counts) => HTMLElement[]} */
export function sessionLine(session, counts = session.totals) {
  const about = el(
    "span",
    "aside line",
    dotted(harnessName(session.harness), activePeriod(session)),
  );
  const tokens = tokensOf(counts.usage);
  return [
    el(
      "span",
      "what",
      el("b", "title", sessionName(session)),
      " ",
      el("code", "", shortId(session)),
      about,
    ),
    el(
      "span",
      "figure",
      tokens === null ? "no usage" : rounded(tokens),
      el("span", "aside line", estimate(counts.cost)),
    ),
  ];
}

/** @type {(session: Session, address?: string, counts?: Counts) => HTMLElement} */
export const sessionEntry = (session, address = sessionRoute(session), counts) =>
  attributed(link(address, sessionLine(session, counts)), { class: "entry" });

/** @type {(session: Session, words: string) => boolean} */
export function hasWords(session, words) {
  const { session_id, workspace, models } = session;
  const text = dotted(
    session_id,
    sessionName(session),
    sessionOrigin(session),
    activePeriod(session),
    workspace,
    ...models,
  ).toLowerCase();
  return words
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function sessionSearch() {
  const hint = `Search by ${page.content ? "title, " : ""}project, branch, model or id`;
  return attributed(el("input"), { type: "search", placeholder: hint, "aria-label": hint });
}

/** @type {(shares: Share[], query: Query) => Column<Share>[]} */
function sessionColumns(shares, query) {
  const has = (/** @type {string} */ figure) => !undivided(query).includes(figure);
  /** @type {(title: string, kind: "failure" | "compaction", count: (counts: Counts) => number) => Column<Share>} */
  const marked = (title, kind, count) => ({
    ...figureColumn(title, (/** @type {Share} */ share) => count(share.counts), exact, "wide"),
    cell: ({ counts }) => [count(counts) > 0 && glyph(kind), exact(count(counts))],
  });
  /** @type {(Column<Share> | false)[]} */
  const columns = [
    {
      title: "Session",
      order: ({ session }) => sessionName(session).toLowerCase(),
      cell: ({ session }) => [
        link(
          sessionRoute(session),
          el("b", "title", sessionName(session)),
          " ",
          el("code", "", shortId(session)),
        ),
        session.totals.partial && el("span", "tag", "partial"),
        session.cut_by_window && el("span", "tag", "cut"),
        el("span", "aside line", sessionOrigin(session)),
        el("span", "aside line narrow", activePeriod(session)),
      ],
    },
    {
      title: "Active",
      order: ({ session }) => session.ended ?? session.started,
      cell: ({ session }) => activePeriod(session),
      classes: "figure wide",
    },
    figureColumn("Calls", ({ counts }) => counts.model_calls, exact, "wide"),
    figureColumn("Tokens", ({ counts }) => tokensOf(counts.usage)),
    costColumn(({ counts }) => counts.cost),
    laneColumn(shares, ({ counts }) => counts.usage),
    has("peak_context") &&
      figureColumn(
        "Peak context",
        ({ session }) => session.totals.peak_context?.tokens,
        exact,
        "wide",
      ),
    has("tool_calls") && marked("Failed", "failure", (it) => it.failed_tool_calls),
    has("compactions") && marked("Compactions", "compaction", (it) => it.compactions),
  ];
  return columns.filter((column) => !!column);
}

/** @type {(shares: Share[], query: Query) => HTMLElement} */
export function sessionsCard(shares, query) {
  const arrangement = {
    sortedBy: query.sort ?? (isFiltered(query) ? "Tokens" : "Active"),
    descending: query.order !== "ascending",
    limit: Math.max(FIRST_ROWS, Number(query.rows) || 0),
  };
  const { node, replaceRows } = table(sessionColumns(shares, query), [], arrangement, (it) =>
    amendOverview({
      sort: it.sortedBy,
      order: it.descending ? "" : "ascending",
      rows: it.limit === FIRST_ROWS ? "" : `${it.limit}`,
    }),
  );
  const search = Object.assign(sessionSearch(), { value: query.search ?? "" });
  const count = attributed(el("span"), { role: "status" });
  const narrow = () => {
    const matching = shares.filter(({ session }) => hasWords(session, search.value));
    replaceRows(matching);
    const within = isFiltered(query) && ", with their figures inside the filter";
    fill(count, `${exact(matching.length)} of ${counted(page.sessions.length, "session")}`, within);
  };
  search.oninput = () => {
    amendOverview({ search: search.value });
    narrow();
  };
  narrow();
  const section = attributed(card("Sessions", count, node), { id: "sessions" });
  section.firstElementChild?.append(el("div", "controls", search));
  return section;
}
