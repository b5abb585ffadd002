//! What the user asked for, and so what an adapter needs to decode.

use serde::{Deserialize, Serialize};

use crate::event::{Body, Event, Origin};
use crate::pack::packed_struct;

/// What the host wants from a read.
///
/// The [`Sink`](crate::Sink) applies it to every event, and the host applies it again. An adapter
/// looks at it only to choose a text form, or to save work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Wants {
    /// The text of human prompts.
    pub user_text: bool,
    /// Command lines.
    pub command_text: bool,
    /// All text, the two above included.
    pub content: bool,
    /// The native record of each event.
    pub details: bool,
    /// Injected text with the wrapper that the harness delivered it in.
    pub delivered: bool,
    /// No more than this many bytes of a text, or of a string in details, will be used.
    pub text_limit: Option<usize>,
    /// Only the events that figures are made from: no assistant messages, no thinking, no plain
    /// system events, no size but a tool result's, and no file paths, response ids or stop reasons.
    /// No tiers either, without [`Self::billing`]. The others are still accounted for.
    pub figures_only: bool,
    /// Every record, as a [`Native`](crate::wire::Native), for the host to compare with the baseline.
    pub native: bool,
    /// Corrections to what earlier releases of the adapter have exported.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub retractions: bool,
    /// All that a cost depends on, and each [`CostReport`](crate::event::CostReport).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub billing: bool,
    /// The [`PlanLimits`](crate::PlanLimits) that records state.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub plan_limits: bool,
    /// Each [`StatedSum`](crate::StatedSum), and word of token counts in unknown records.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub audit: bool,
    /// The text of human prompts and of answers, even with [`Self::figures_only`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub messages: bool,
    /// The [title](crate::Sink::title) of each session.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub titles: bool,
}

// A library built for 1.0 may require these. A new field is optional, as older hosts lack it.
packed_struct! {
    Wants
    required [user_text command_text content details delivered text_limit figures_only native]
    optional [retractions billing plan_limits audit messages titles]
}

impl Wants {
    /// Every event, with all its text, and its native record as details.
    pub fn everything() -> Self {
        Self { content: true, details: true, billing: true, ..Self::default() }
    }

    /// Whether an event of this kind is sent at all.
    #[inline]
    pub(crate) fn includes_event(&self, body: &Body<'_>) -> bool {
        match body {
            Body::CostReport(_) => self.billing,
            _ if !self.figures_only => true,
            Body::AssistantMessage(_) => self.messages,
            Body::Thinking(_) => false,
            Body::System(system) => {
                body.is_human_prompt() || system.skill.is_some() || system.tool_kind.is_some()
            }
            _ => true,
        }
    }

    /// Whether the size of an event of this kind is worked out.
    pub(crate) fn includes_size(&self, body: &Body<'_>) -> bool {
        !self.figures_only || matches!(body, Body::ToolResult(_))
    }

    /// Drops the facts that no figure is made from, if only figures are wanted.
    pub(crate) fn drop_unused_facts(&self, body: &mut Body<'_>) {
        match body {
            _ if !self.figures_only => {}
            Body::ModelResponse(call) => {
                call.response_id = None;
                call.stop_reason = None;
                if !self.billing {
                    call.speed = None;
                    call.service_tier = None;
                }
            }
            Body::ToolCall(call) => {
                call.response_id = None;
                call.file_path = None;
                call.other_paths.clear();
            }
            _ => {}
        }
    }

    /// Whether the text of an event of this kind is sent.
    fn includes_text(&self, body: &Body<'_>) -> bool {
        match body {
            _ if body.never_sends_content() => false,
            _ if body.is_human_prompt() => self.content || self.messages || self.user_text,
            Body::AssistantMessage(text) => {
                self.content || (self.messages && text.purpose.is_none())
            }
            _ => self.content,
        }
    }

    /// Whether the native record of an event of this kind is sent.
    pub(crate) fn includes_details(&self, body: &Body<'_>) -> bool {
        self.details && !body.never_sends_content()
    }

    /// Whether any text at all is wanted.
    pub fn any_text(&self) -> bool {
        self.content || self.messages || self.user_text || self.command_text
    }

    /// Removes from `event` all content that was not asked for.
    pub fn withhold(&self, event: &mut Event<'_>) {
        if event.text.is_some() && !self.includes_text(&event.body) {
            event.text = None;
        }
        if event.details.is_some() && !self.includes_details(&event.body) {
            event.details = None;
        }
        if !(self.content || self.command_text)
            && let Some(command @ Some(_)) = event.body.command_mut()
        {
            *command = None;
        }
    }
}

impl<'a> Body<'a> {
    /// Whether a person sent this, as a turn or queued in the middle of one.
    pub fn is_human_prompt(&self) -> bool {
        match self {
            Body::UserMessage(message) => message.origin == Origin::Human,
            Body::System(system) => system.origin == Some(Origin::Human),
            _ => false,
        }
    }

    /// A compaction's record holds the summary, and an unrecognised kind could hold anything.
    fn never_sends_content(&self) -> bool {
        matches!(self, Body::Compaction(_) | Body::Unrecognised(_))
    }

    /// The command line, for the kinds that can have one.
    pub fn command_mut(&mut self) -> Option<&mut Option<crate::Text<'a>>> {
        match self {
            Body::ToolCall(call) => Some(&mut call.command),
            Body::System(system) => Some(&mut system.command),
            _ => None,
        }
    }
}
