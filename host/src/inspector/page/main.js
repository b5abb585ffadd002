// The frame of the page, and the view that the address asks for.

import { compareView } from "./compare.js";
import { page, sessionName, shortId } from "./data.js";
import { attributed, button, card, el, fill, link, paged } from "./dom.js";
import { keepPosition, keepScrolledPosition, keptPosition, lastOverview } from "./history.js";
import { sessionEntry } from "./listing.js";
import { contentBanner } from "./notices.js";
import { overview } from "./overview.js";
import { OVERVIEW, compareRoute, currentRoute, sessionsWithKey } from "./routes.js";
import { sessionView } from "./session.js";
import { counted, exact } from "./units.js";

/** @import { Session } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Query } from "./routes.js" */

/** @typedef {{title: string, nodes: Child, session?: Session, follow?: (query: Query) => void}} View */

const THEME_KEY = "harnesslens-theme";

const stage = attributed(el("main"), { tabindex: -1 });
const tabs = [link(OVERVIEW, "Overview"), link(compareRoute(), "Compare")];

/** @type {View | undefined} */
let shownView;

/** A session that is already shown stays, with the turns that were opened in it. @returns {View} */
function currentView() {
  const { view, keys, query } = currentRoute();
  const matches = keys.map(sessionsWithKey);
  const unclear = matches.find((sessions) => sessions.length !== 1);
  if (unclear) return { title: "Not found", nodes: unclearLink(unclear) };
  const [session] = matches.flat();
  if (view === "compare") return { title: "Compare", nodes: compareView(matches.flat()) };
  if (view !== "session") return { title: "Overview", nodes: overview(query) };
  if (shownView?.session === session) return shownView;
  return { title: `${sessionName(session)} ${shortId(session)}`, session, ...sessionView(session) };
}

/** @param {Session[]} sessions */
function unclearLink(sessions) {
  if (sessions.length === 0) {
    return card("That session is not in this page", link(OVERVIEW, "See those that are"));
  }
  const list = paged(sessions.length, 20, (index) => ({ node: sessionEntry(sessions[index]) }));
  return card("Several sessions have an id that starts like that", null, list.node);
}

function showView() {
  const focused = document.activeElement?.id;
  const position = keptPosition();
  const view = currentView();
  if (view !== shownView) {
    fill(stage, view.nodes);
    const target = (focused && document.getElementById(focused)) || stage;
    if (shownView) target.focus({ preventScroll: true });
  }
  shownView = view;
  document.title = `${view.title} · harnesslens Inspector`;
  for (const tab of tabs) tab.ariaCurrent = tab.textContent === view.title ? "page" : null;
  tabs[0].href = view.title === "Overview" ? OVERVIEW : lastOverview.hash;
  const { query } = currentRoute();
  view.follow?.(query);
  if (!query.agent && !query.step) scrollTo(0, position);
  keepPosition();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  localStorage.setItem(THEME_KEY, dataset.theme);
}

function masthead() {
  const theme = attributed(button("action", switchTheme, "◐"), {
    "aria-label": "Switch between light and dark",
  });
  const privacy = page.content ? "Contains content" : "No prompts, answers or tool output";
  const brand = el("span", "brand", el("b", "", "harnesslens"), el("span", "wide", " Inspector"));
  return el(
    "header",
    "masthead",
    brand,
    el("nav", "", tabs),
    el("span", "tag wide", privacy),
    theme,
  );
}

function colophon() {
  const { records, files, emitted, skipped, errors } = page.accounting;
  return el(
    "footer",
    "aside",
    `harnesslens ${page.version} read ${counted(records, "record")} in ${counted(files, "file")}: `,
    `${exact(emitted)} used, ${exact(skipped)} skipped, ${exact(errors)} damaged. `,
    `Times are in ${page.timezone}. Cost is ${page.prices}; a subscription is billed otherwise.`,
  );
}

document.body.append(el("div", "frame", masthead(), contentBanner(), stage, colophon()));
history.scrollRestoration = "manual";
addEventListener("hashchange", showView);
addEventListener("scrollend", keepScrolledPosition);
addEventListener("click", keepPosition, { capture: true });
showView();

// This comes last, because a browser may refuse a file its storage.
const keptTheme = localStorage.getItem(THEME_KEY);
if (keptTheme) document.documentElement.dataset.theme = keptTheme;
