// The fragment of the address says which view is shown, so every view has a link.

import { page } from "./data.js";

/** @import { Session } from "./data.js" */

export const OVERVIEW = "#overview";

/** @type {(session: Session) => string} */
export const keyOf = (session) =>
  `${encodeURIComponent(session.harness)}:${encodeURIComponent(session.session_id)}`;

/** @type {(key: string | undefined) => Session | undefined} */
export const sessionWithKey = (key) => page.sessions.find((session) => keyOf(session) === key);

/** @type {(session: Session) => string} */
export const sessionRoute = (session) => `#session/${keyOf(session)}`;

/** @type {(...sessions: Session[]) => string} */
export const compareRoute = (...sessions) => ["#compare", ...sessions.map(keyOf)].join("/");

export function currentRoute() {
  const [view, ...keys] = location.hash.slice(1).split("/");
  return { view, sessions: keys.map(sessionWithKey) };
}
