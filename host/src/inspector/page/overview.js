// All sessions: totals, days, harnesses, models, and the table that leads to each.

import { chart, facts, laneFacts } from "./chart.js";
import { harnessName, page, projectName, shortId } from "./data.js";
import { aside, attributed, card, el, fill, link, picker } from "./dom.js";
import { LANES, costColumn, estimate, laneBar, laneList, tiles, tokensOf } from "./figures.js";
import { glyph } from "./marks.js";
import { overviewNotices } from "./notices.js";
import { sessionRoute } from "./routes.js";
import { figureColumn, shown, table } from "./table.js";
import { NOT_RECORDED, counted, dayAndTime, dotted, exact, rounded } from "./units.js";

/** @import { Cost, Lanes, Session } from "./data.js" */
/** @import { Column } from "./table.js" */

const DAY_MS = 86_400_000;

/** Over a longer period, days without events get no column. */
const LONGEST_CALENDAR = 120;

export function overview() {
  const days = page.days.flatMap(({ day }) => day ?? []);
  const period = [...new Set([days[0], days.at(-1)])].join(" to ");
  const heading = el(
    "header",
    "heading",
    el("h1", "", "Overview"),
    aside(dotted(period, page.timezone)),
  );
  if (!page.sessions.length) {
    const advice = "harnesslens sources shows where it looked, and --demo shows sample sessions.";
    return [heading, ...overviewNotices(), card("No sessions were found", null, aside(advice))];
  }
  const { usage } = page.totals;
  const harnesses = page.harnesses.map((it) => ({ ...it, name: harnessName(it.harness) }));
  const models = page.models.map((it) => ({ ...it, name: it.model ?? NOT_RECORDED }));
  return [
    heading,
    tiles(page.totals, "overview"),
    el("div", "notices", overviewNotices()),
    el(
      "div",
      "lead",
      daysCard(days),
      card(
        "Tokens by lane",
        "The lanes never overlap",
        laneBar(usage),
        laneList(usage),
        heaviest(),
      ),
    ),
    sessionsCard(),
    el("div", "pair", splitCard("Harness", harnesses), splitCard("Model", models)),
  ];
}

/** @param {Session} session */
const sessionTokens = (session) => tokensOf(session.totals.usage);

function heaviest() {
  const ranked = page.sessions.filter(sessionTokens);
  ranked.sort((a, b) => (sessionTokens(b) ?? 0) - (sessionTokens(a) ?? 0));
  const entry = (/** @type {Session} */ session) => {
    const about = el("span", "aside", ` ${harnessName(session.harness)}`);
    const name = el("span", "what", el("b", "", projectName(session)), about);
    return attributed(link(sessionRoute(session), name, rounded(sessionTokens(session))), {
      class: "entry",
    });
  };
  return ranked.length > 1 && [el("h3", "", "Heaviest sessions"), ...ranked.slice(0, 3).map(entry)];
}

/** @param {string[]} active The days that have events, in order. */
function daysCard(active) {
  const byDay = new Map(page.days.map((group) => [group.day, group]));
  const undated = tokensOf(byDay.get(null)?.usage);
  const note = !!undated && `${exact(undated)} more tokens have no recorded date`;
  if (active.every((day) => tokensOf(byDay.get(day)?.usage) === null)) {
    return card("Tokens per day", note, aside("Usage with a date was not recorded."));
  }
  const first = Date.parse(active[0]);
  const length = (Date.parse(active[active.length - 1]) - first) / DAY_MS + 1;
  const isCalendar = length <= LONGEST_CALENDAR;
  const days = isCalendar
    ? Array.from({ length }, (_, index) =>
        new Date(first + index * DAY_MS).toISOString().slice(0, 10),
      )
    : active;
  const describe = (/** @type {number} */ index) => {
    const day = byDay.get(days[index]);
    const details =
      day &&
      facts([
        ["Tokens", exact(tokensOf(day.usage))],
        ["Cost", estimate(day.cost)],
        ...laneFacts(day.usage, LANES),
      ]);
    return [el("b", "", days[index]), details ?? aside("No events")];
  };
  const points = days.map((day) => ({ label: day.slice(5), usage: byDay.get(day)?.usage }));
  const xTitle = isCalendar ? "Day" : "Days with events";
  return card(
    "Tokens per day",
    note,
    chart({ points, lanes: LANES, xTitle, yTitle: "Tokens", describe }),
  );
}

/** @typedef {{name: string, model_calls: number | null, usage: Lanes, cost: Cost}} Share */

/** @type {(title: string, shares: Share[]) => HTMLElement} */
function splitCard(title, shares) {
  const most = shares.reduce((scale, { usage }) => Math.max(scale, tokensOf(usage) ?? 0), 0);
  /** @type {Column<Share>[]} */
  const columns = [
    { title, cell: ({ name }) => shown(name), order: ({ name }) => name },
    figureColumn("Calls", (share) => share.model_calls || null),
    figureColumn("Tokens", (share) => tokensOf(share.usage)),
    costColumn((share) => share.cost),
    { title: "By lane", cell: ({ usage }) => laneBar(usage, most), classes: "wide bars" },
  ];
  const body = shares.length
    ? table(columns, shares, { sortedBy: "Tokens", limit: 10 }).node
    : aside("None was recorded.");
  return card(`By ${title.toLowerCase()}`, null, body);
}

/** @returns {Column<Session>[]} */
function sessionColumns() {
  const most = page.sessions.reduce((scale, it) => Math.max(scale, sessionTokens(it) ?? 0), 0);
  /** @type {(title: string, kind: "failure" | "compaction", count: (session: Session) => number, classes: string) => Column<Session>} */
  const marked = (title, kind, count, classes) => ({
    ...figureColumn(title, count, exact, classes),
    cell: (session) => [count(session) > 0 && glyph(kind), exact(count(session))],
  });
  return [
    {
      title: "Session",
      order: projectName,
      cell: (session) => [
        link(
          sessionRoute(session),
          el("b", "", projectName(session)),
          " ",
          el("code", "", shortId(session)),
        ),
        session.totals.partial && el("span", "tag", "partial"),
        el("span", "aside line", dotted(harnessName(session.harness), session.branch)),
      ],
    },
    figureColumn("Started", (session) => session.started, dayAndTime, "wide"),
    figureColumn("Calls", ({ totals }) => totals.model_calls, exact, "wide"),
    figureColumn("Tokens", sessionTokens),
    costColumn(({ totals }) => totals.cost),
    { title: "By lane", cell: ({ totals }) => laneBar(totals.usage, most), classes: "wide bars" },
    figureColumn("Peak context", ({ totals }) => totals.peak_context?.tokens, exact, "wide"),
    marked("Failed", "failure", ({ totals }) => totals.failed_tool_calls, ""),
    marked("Compactions", "compaction", ({ totals }) => totals.compactions, "wide"),
  ];
}

function sessionsCard() {
  const { node, replaceRows } = table(sessionColumns(), page.sessions, {
    sortedBy: "Started",
    limit: 15,
  });
  const hint = "Filter by project, branch, model or id";
  const search = attributed(el("input"), { type: "search", placeholder: hint, "aria-label": hint });
  const count = attributed(el("span"), { role: "status" });
  /** @type {[string, string][]} */
  const choices = page.harnesses.map(({ harness }) => [harness, harnessName(harness)]);
  const harness = picker("Harness", [["", "All harnesses"], ...choices], "", filter);

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    const matching = page.sessions.filter((it) => {
      const text = dotted(
        it.session_id,
        harnessName(it.harness),
        it.workspace,
        it.branch,
        ...it.models,
      );
      const isWanted = !harness.value || it.harness === harness.value;
      return isWanted && words.every((word) => text.toLowerCase().includes(word));
    });
    replaceRows(matching);
    fill(count, `${exact(matching.length)} of ${counted(page.sessions.length, "session")}`);
  }
  search.oninput = filter;
  filter();
  const section = attributed(card("Sessions", count, node), { id: "sessions" });
  section.firstElementChild?.append(el("div", "controls", search, harness));
  return section;
}
