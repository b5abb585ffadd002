// One session: the answers first, then the evidence, then every step.

import { answers } from "./answers.js";
import { agentsCard, fileCards, jumpsCard, toolsCard } from "./breakdowns.js";
import { contextCard } from "./context.js";
import { harnessName, page, projectName } from "./data.js";
import { aside, attributed, el, link } from "./dom.js";
import { tiles } from "./figures.js";
import { marksOf } from "./marks.js";
import { partialNotice, stepsNotice } from "./notices.js";
import { compareRoute, sessionRoute } from "./routes.js";
import { timelineCard } from "./timeline.js";
import { dayAndTime, dotted } from "./units.js";

/** @import { Session } from "./data.js" */

/** @param {Session} session */
export function sessionView(session) {
  const marks = marksOf(session);
  const { node: timeline, reveal } = timelineCard(session, marks);
  return [
    sessionHeading(session),
    partialNotice(session),
    stepsNotice([session]),
    tiles(session.totals, "session"),
    answers(session, marks, reveal),
    contextCard(session, marks, reveal),
    el("div", "pair", jumpsCard(session, reveal), toolsCard(session)),
    el("div", "pair", fileCards(session)),
    agentsCard(session, reveal),
    timeline,
  ];
}

/** @param {Session} session */
function sessionHeading(session) {
  const { harness, harness_version, parent_session_id: parentId, started } = session;
  const parent = page.sessions.find((it) => it.harness === harness && it.session_id === parentId);
  const about = dotted(
    `${harnessName(harness)} ${harness_version ?? ""}`.trim(),
    session.models.join(", "),
    started === null ? "start not recorded" : `${dayAndTime(started)} ${page.timezone}`,
    session.workspace,
    session.branch,
  );
  return el(
    "header",
    "heading",
    el("h1", "", projectName(session), " ", el("code", "", session.session_id)),
    page.sessions.length > 1 &&
      attributed(link(compareRoute(session), "Compare…"), { class: "action" }),
    aside(
      about,
      parentId && [" · forked from ", parent ? link(sessionRoute(parent), parentId) : parentId],
    ),
  );
}
