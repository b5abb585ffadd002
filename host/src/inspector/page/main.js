// The frame of the page, and the view that the address asks for.

import { compareView } from "./compare.js";
import { page, projectName, shortId } from "./data.js";
import { attributed, button, card, el, fill, link } from "./dom.js";
import { contentBanner } from "./notices.js";
import { overview } from "./overview.js";
import { OVERVIEW, compareRoute, currentRoute } from "./routes.js";
import { sessionView } from "./session.js";
import { counted, exact } from "./units.js";

/** @import { Child } from "./dom.js" */

const stage = attributed(el("main"), { tabindex: -1 });
const tabs = [link(OVERVIEW, "Overview"), link(compareRoute(), "Compare")];

/** @returns {[title: string, view: Child]} */
function currentView() {
  const { view, sessions } = currentRoute();
  if (sessions.includes(undefined)) {
    return [
      "Not found",
      card("That session is not in this page", link(OVERVIEW, "See those that are")),
    ];
  }
  if (view === "compare") return ["Compare", compareView(sessions)];
  const [session] = sessions;
  if (view !== "session" || !session) return ["Overview", overview()];
  return [`${projectName(session)} ${shortId(session)}`, sessionView(session)];
}

function showView() {
  const focused = document.activeElement?.id;
  const [title, view] = currentView();
  document.title = `${title} · harnesslens Inspector`;
  for (const tab of tabs) tab.ariaCurrent = tab.textContent === title ? "page" : null;
  fill(stage, view);
  scrollTo(0, 0);
  return (focused && document.getElementById(focused)) || stage;
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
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
addEventListener("hashchange", () => showView().focus({ preventScroll: true }));
showView();
