// Moves between addresses, and remembers how far down each was scrolled.

import { OVERVIEW, currentRoute, withQuery } from "./routes.js";

/** @import { Query } from "./routes.js" */

/** The overview as it was left, to which its tab leads back. */
export const lastOverview = { hash: OVERVIEW, scroll: 0 };

/** The address of what is shown. After Back, the browser's is ahead of it for a moment. */
let shownHash = location.hash;

export function keepPosition() {
  shownHash = location.hash;
  history.replaceState({ scroll: scrollY }, "");
  if (currentRoute().view === "overview") {
    Object.assign(lastOverview, { hash: location.hash || OVERVIEW, scroll: scrollY });
  }
}

/** A scroll that ends just after Back belongs to the address that was left. */
export function keepScrolledPosition() {
  if (location.hash === shownHash) keepPosition();
}

/** @returns {number} */
export const keptPosition = () =>
  history.state?.scroll ?? (location.hash === lastOverview.hash ? lastOverview.scroll : 0);

/** Makes `hash` the address of what is already shown. @param {string} hash */
export function arriveAt(hash) {
  keepPosition();
  if (hash !== location.hash) history.pushState(history.state, "", hash);
  shownHash = location.hash;
}

/** Shows `hash` without going to the top of the page. @param {string} hash */
export function go(hash) {
  arriveAt(hash);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** The overview's address, with some of its query changed. @param {Query} changes */
export const overviewWith = (changes) =>
  withQuery(OVERVIEW, { ...currentRoute().query, ...changes });

/** Notes a change that is already shown, and that Back need not undo. @param {Query} changes */
export function amendOverview(changes) {
  history.replaceState(history.state, "", overviewWith(changes));
  shownHash = location.hash;
}
