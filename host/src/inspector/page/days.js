// The chart of tokens per day, on which a day can be chosen.

import { chart, facts, laneFacts } from "./chart.js";
import { aside, card, el } from "./dom.js";
import { LANES, estimate, tokensOf } from "./figures.js";
import { addUp, filterRoute, piecesIn } from "./filter.js";
import { go } from "./history.js";
import { dotted, exact } from "./units.js";

/** @import { Counts } from "./data.js" */
/** @import { Query } from "./routes.js" */

const DAY_MS = 86_400_000;

/** Over a longer period, days without events get no column. */
const LONGEST_CALENDAR = 120;

/** It keeps the other days when one is chosen. @param {Query} query */
export function daysCard(query) {
  const groups = Map.groupBy(piecesIn({ ...query, day: "" }), ({ day }) => day);
  const byDay = new Map([...groups].map(([day, pieces]) => [day, addUp(pieces)]));
  const active = [...byDay.keys()].filter((day) => day !== null).sort();
  const undated = tokensOf(byDay.get(null)?.usage);
  const note = !!undated && `${exact(undated)} more tokens have no recorded date`;
  if (active.every((day) => tokensOf(byDay.get(day)?.usage) === null)) {
    return card("Tokens per day", note, aside("Usage with a date was not recorded."));
  }
  const first = Date.parse(active[0]);
  const length = (Date.parse(active[active.length - 1]) - first) / DAY_MS + 1;
  const isCalendar = length <= LONGEST_CALENDAR;
  const nth = (/** @type {number} */ n) => new Date(first + n * DAY_MS).toISOString().slice(0, 10);
  const days = isCalendar ? Array.from({ length }, (_, index) => nth(index)) : active;
  const chosen = days.indexOf(query.day ?? "");
  const plot = chart({
    id: "days",
    points: days.map((day) => ({ label: day.slice(5), usage: byDay.get(day)?.usage })),
    lanes: LANES,
    xTitle: isCalendar ? "Day" : "Days with events",
    yTitle: "Tokens",
    chosen: chosen < 0 ? undefined : chosen,
    describe: (index) => [el("b", "", days[index]), dayFacts(byDay.get(days[index]))],
    choose: (index) => {
      if (byDay.has(days[index])) go(filterRoute({ day: index === chosen ? "" : days[index] }));
    },
  });
  return card("Tokens per day", dotted("Choose a day to see its sessions", note), plot);
}

/** @param {Counts | undefined} day */
function dayFacts(day) {
  if (!day) return aside("No events");
  const { usage, cost } = day;
  return facts([
    ["Tokens", exact(tokensOf(usage))],
    ["Cost", estimate(cost)],
    ...laneFacts(usage, LANES),
  ]);
}
