// All sessions, or those inside a filter: totals, days, projects, harnesses and models.

import { page } from "./data.js";
import { daysCard } from "./days.js";
import { aside, button, card, el } from "./dom.js";
import { costColumn, laneBar, laneColumn, laneList, tiles, tokensOf } from "./figures.js";
import {
  addUp,
  facetLabel,
  filterBar,
  filterRoute,
  isFiltered,
  piecesIn,
  sharesIn,
  totalsOf,
  undivided,
} from "./filter.js";
import { sessionEntry, sessionsCard } from "./listing.js";
import { overviewNotices } from "./notices.js";
import { sessionRoute } from "./routes.js";
import { figureColumn, shown, table } from "./table.js";
import { NOT_RECORDED, dotted, exact } from "./units.js";

/** @import { Counts } from "./data.js" */
/** @import { Facet, Piece, Share } from "./filter.js" */
/** @import { Query } from "./routes.js" */
/** @import { Column } from "./table.js" */

/** @param {Query} query */
export function overview(query) {
  const pieces = piecesIn(query);
  const days = pieces.flatMap(({ day }) => day ?? []).sort();
  const period = dotted([...new Set([days[0], days.at(-1)])].join(" to "), page.timezone);
  const heading = el("header", "heading", el("h1", "", "Overview"), aside(period));
  if (!page.sessions.length) {
    const advice = "harnesslens sources shows where it looked, and --demo shows sample sessions.";
    return [heading, overviewNotices(), card("No sessions were found", null, aside(advice))];
  }
  heading.append(filterBar(query));
  const shares = sharesIn(query);
  if (shares.length === 0) return [heading, card("No session is inside this filter", null)];
  const totals = isFiltered(query) ? totalsOf(shares) : page.totals;
  const { usage } = totals;
  return [
    heading,
    tiles(totals, "overview", undivided(query)),
    overviewNotices(isFiltered(query)),
    el(
      "div",
      "lead",
      daysCard(query),
      card("Kinds of token", null, laneBar(usage), laneList(usage), heaviest(shares)),
    ),
    sessionsCard(shares, query),
    el(
      "div",
      "pair",
      el("div", "stack", splitCard("project", pieces), splitCard("harness", pieces)),
      splitCard("model", pieces, 20),
    ),
  ];
}

/** @param {Share[]} shares */
function heaviest(shares) {
  const tokens = (/** @type {Share} */ share) => tokensOf(share.counts.usage) ?? 0;
  const ranked = shares.filter(tokens).sort((a, b) => tokens(b) - tokens(a));
  const entries = ranked
    .slice(0, 3)
    .map(({ session, counts }) => sessionEntry(session, sessionRoute(session), counts));
  return ranked.length > 0 && [el("h3", "", "Heaviest sessions"), ...entries];
}

/** @typedef {Counts & {value: string | null}} Split */

/** @type {(facet: Facet, pieces: Piece[], limit?: number) => HTMLElement} */
function splitCard(facet, pieces, limit = 9) {
  const splits = [...Map.groupBy(pieces, (piece) => piece[facet])]
    .map(([value, own]) => ({ ...addUp(own), value }))
    .filter((it) => facet !== "model" || it.model_calls || tokensOf(it.usage) !== null);
  const choice = (/** @type {string} */ value) =>
    button(
      "link",
      () => location.assign(filterRoute({ [facet]: value })),
      facetLabel(facet, value),
    );
  /** @type {Column<Split>[]} */
  const columns = [
    {
      title: facet[0].toUpperCase() + facet.slice(1),
      cell: ({ value }) => (value === null ? shown(NOT_RECORDED) : choice(value)),
      order: ({ value }) => value,
    },
    figureColumn("Calls", (split) => split.model_calls || null, exact, "wide"),
    figureColumn("Tokens", (split) => tokensOf(split.usage)),
    costColumn((split) => split.cost),
    laneColumn(splits, (split) => split.usage),
  ];
  const body = splits.length
    ? table(columns, splits, { sortedBy: "Tokens", limit }).node
    : aside("None was recorded.");
  return card(`By ${facet}`, null, body);
}
