// One session: the answers first, then the evidence, then every step.

import { answers } from "./answers.js";
import { agentsCard, fileCards, jumpsCard, toolsCard } from "./breakdowns.js";
import { contextCard } from "./context.js";
import { harnessName, page, sessionName } from "./data.js";
import { aside, attributed, el, link } from "./dom.js";
import { tiles } from "./figures.js";
import { go } from "./history.js";
import { activePeriod } from "./listing.js";
import { marksOf } from "./marks.js";
import { cutNotice, partialNotice, stepsNotice } from "./notices.js";
import { compareRoute, sessionRoute, stepRoute } from "./routes.js";
import { timelineCard } from "./timeline.js";
import { dotted } from "./units.js";

/** @import { Session } from "./data.js" */
/** @import { Reveal } from "./marks.js" */
/** @import { Query } from "./routes.js" */

/** `follow` shows the chart, agent and step that an address names. @param {Session} session */
export function sessionView(session) {
  const marks = marksOf(session);
  /** @type {Reveal} */
  const reveal = (place) => go(stepRoute(session, place));
  const timeline = timelineCard(session, marks);
  const context = contextCard(session, marks, reveal);
  const nodes = [
    sessionHeading(session),
    cutNotice(session),
    partialNotice(session),
    stepsNotice([session]),
    tiles(session.totals, "session"),
    answers(session, marks, reveal),
    page.content && timeline.node,
    context.node,
    el("div", "pair", jumpsCard(session, reveal), toolsCard(session)),
    el("div", "pair", fileCards(session)),
    agentsCard(session, reveal),
    !page.content && timeline.node,
  ];
  const indexOf = (/** @type {string | undefined} */ id) =>
    Math.max(
      0,
      session.agents.findIndex(({ agent_id }) => agent_id === id),
    );
  const follow = (/** @type {Query} */ { chart, agent, step }) => {
    context.showAgent(indexOf(chart ?? agent));
    if ((agent || step) && session.agents.length > 0) {
      timeline.focusOn({ agent: indexOf(agent), step: Number(step) || 0 });
    }
  };
  return { nodes, follow };
}

/** @param {Session} session */
function sessionHeading(session) {
  const { harness, harness_version, parent_session_id: parentId, started } = session;
  const parent = page.sessions.find((it) => it.harness === harness && it.session_id === parentId);
  const about = dotted(
    `${harnessName(harness)} ${harness_version ?? ""}`.trim(),
    session.models.join(", "),
    started === null ? "start not recorded" : `${activePeriod(session)} ${page.timezone}`,
    session.workspace,
    session.branch,
  );
  return el(
    "header",
    "heading",
    el(
      "h1",
      "",
      el("span", "title", sessionName(session)),
      " ",
      el("code", "", session.session_id),
    ),
    page.sessions.length > 1 &&
      attributed(link(compareRoute(session), "Compare…"), { class: "action" }),
    aside(
      about,
      parentId && [" · forked from ", parent ? link(sessionRoute(parent), parentId) : parentId],
    ),
  );
}
