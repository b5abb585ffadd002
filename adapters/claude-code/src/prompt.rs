//! Tells what a person sent from the many other things that are written in the user's role.

use harnesslens_adapter_api::Str;
use harnesslens_adapter_api::event::Origin;
use harnesslens_adapter_api::json::Raw;
use serde::Deserialize;

use crate::record::{Content, Row};
use crate::release::Release;
use crate::wording::{self, Wording};

/// The kind of row before a message, as far as it affects the origin or wording of that message.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Preceding {
    Prompt,
    Reply,
    /// The notice that a schedule has fired.
    Schedule,
    #[default]
    Other,
}

/// What a record says about its author, apart from its text.
#[derive(Default)]
pub(crate) struct AuthorMarks<'r> {
    pub injected: bool,
    pub in_subagent: bool,
    pub is_scheduled: bool,
    pub origin: Option<Raw<'r>>,
    pub source: Option<&'r str>,
}

impl AuthorMarks<'_> {
    pub(crate) fn decide_origin(&self, content: Option<&Content<'_>>) -> Origin {
        if self.injected || content.is_some_and(wording::echoes_command) {
            return Origin::Harness;
        }
        let author = if self.in_subagent { Origin::Agent } else { Origin::Human };
        let origin = self.origin.and_then(|origin| origin.get_str(&["kind"]));
        match (origin.as_deref(), self.source) {
            (Some("human") | None, Some("typed")) => author,
            // An editor or a desktop app may give this origin to all that it sends.
            (Some("human"), _) => match Wording::from_content(content) {
                Wording::EditorContext | Wording::ScheduledTask => Origin::Harness,
                _ => author,
            },
            (Some("coordinator" | "peer"), _) => Origin::Agent,
            (Some(_), _) | (_, Some("system")) => Origin::Harness,
            _ => match Wording::from_content(content) {
                Wording::PeerMessage => Origin::Agent,
                Wording::Free if !self.is_scheduled => author,
                _ => Origin::Harness,
            },
        }
    }
}

/// Whether `row` hands the model its own plan, after a person accepted it with a cleared context.
pub(crate) fn is_plan_hand_off(
    row: &Row<'_>,
    content: &Content<'_>,
    release: Option<Release>,
    preceding: Preceding,
) -> bool {
    let unmarked = Release::HANDS_OFF_PLANS..Release::MARKS_PLANS;
    let may_be_unmarked = release.is_none_or(|release| unmarked.contains(&release));
    let may_open_session = preceding != Preceding::Reply || row.parent_uuid.is_none();
    row.plan_content.is_some()
        || (may_be_unmarked && may_open_session && wording::hands_off_plan(content))
}

/// A `queued_command` attachment, which records a message that was sent in mid-turn.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct QueuedCommand<'a> {
    #[serde(borrow)]
    command_mode: Option<Str<'a>>,
    pub prompt: Option<Content<'a>>,
    origin: Option<Raw<'a>>,
    is_meta: Option<bool>,
}

impl<'a> QueuedCommand<'a> {
    pub(crate) fn parse(attachment: Raw<'a>) -> Self {
        attachment.parse().unwrap_or_default()
    }

    pub(crate) fn origin(&self, in_subagent: bool) -> Origin {
        let is_prompt = self.command_mode.as_deref().is_none_or(|mode| mode == "prompt");
        let injected = !is_prompt || self.is_meta == Some(true);
        AuthorMarks { injected, in_subagent, origin: self.origin, ..AuthorMarks::default() }
            .decide_origin(self.prompt.as_ref())
    }
}
