// The fragment of the address says what is shown, so every view, filter and step has a link.

import { page } from "./data.js";

/** @import { Place, Session } from "./data.js" */

/** @typedef {Record<string, string | undefined>} Query What follows the `?` in the fragment. */

export const OVERVIEW = "#overview";

/** @type {(session: Session) => string} */
const keyOf = (session) =>
  `${encodeURIComponent(session.harness)}:${encodeURIComponent(session.session_id)}`;

/** Those that `HARNESS:ID`, `ID` or the start of either stands for. @param {string} key */
export function sessionsWithKey(key) {
  const names = (/** @type {Session} */ it) => [keyOf(it), encodeURIComponent(it.session_id)];
  const whole = page.sessions.filter((it) => names(it).includes(key));
  if (whole.length > 0) return whole;
  return page.sessions.filter((it) => names(it).some((name) => name.startsWith(key)));
}

/** @type {(path: string, query: Query) => string} */
export function withQuery(path, query) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** @type {(session: Session, query?: Query) => string} */
export const sessionRoute = (session, query = {}) => withQuery(`#session/${keyOf(session)}`, query);

/** @type {(session: Session, place: Place) => string} */
export const stepRoute = (session, { agent, step }) =>
  sessionRoute(session, { agent: session.agents[agent].agent_id ?? "", step: `${step}` });

/** @type {(...sessions: Session[]) => string} */
export const compareRoute = (...sessions) => ["#compare", ...sessions.map(keyOf)].join("/");

export function currentRoute() {
  const [path, search] = location.hash.slice(1).split("?");
  const [view, ...keys] = path.split("/").filter(Boolean);
  /** @type {Query} */
  const query = Object.fromEntries(new URLSearchParams(search));
  return { view: keys.length > 0 || view === "compare" ? view : "overview", keys, query };
}
