//! Classifies a row by its `type`.

use harnesslens_adapter_api::skip_reason;

use crate::state;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowKind {
    User,
    Assistant,
    System,
    Attachment,
    /// What a tool or a subagent has done so far.
    Progress,
    QueueOperation,
    CostState,
    /// The harness's own state, in a line of any shape. No figure is made from it.
    State,
    /// No part of the conversation, and skipped for this reason.
    Bookkeeping(&'static str),
    Unknown,
}

impl RowKind {
    pub(crate) fn from_type(native: Option<&str>) -> Self {
        match native.unwrap_or_default() {
            "user" => Self::User,
            "assistant" => Self::Assistant,
            "system" => Self::System,
            "attachment" => Self::Attachment,
            "api-request" | "api-request-blob" | "api-request-shape" | "api-request-route" => {
                Self::Bookkeeping("request_log")
            }
            "progress" => Self::Progress,
            "queue-operation" => Self::QueueOperation,
            "last-prompt" | "call-started" | "tools-used" => Self::Bookkeeping(skip_reason::ECHO),
            "cost-state" => Self::CostState,
            "summary" | "ai-title" | "custom-title" | "tag" | "agent-name" | "agent-color"
            | "pr-link" => Self::Bookkeeping(skip_reason::LABEL),
            "mode" | "permission-mode" | "atis-latch" | "agent-setting" | "worktree-state" => {
                Self::Bookkeeping("setting")
            }
            "file-history-snapshot" | "file-history-delta" | "attribution-snapshot" => {
                Self::Bookkeeping("file_history")
            }
            // These hold data of any shape. Other state lines are known by their shape alone.
            "content-replacement"
            | "data-flow-records"
            | "artifact-autoreact-ledger"
            | "artifact-comment-monitor" => Self::State,
            _ => Self::Unknown,
        }
    }

    /// Like [`Self::from_type`], but an unknown type is `State` if `line` has that shape.
    pub(crate) fn from_line(native: Option<&str>, line: &str) -> Self {
        match Self::from_type(native) {
            Self::Unknown if native.is_some() && state::has_shape_of_state(line) => Self::State,
            kind => kind,
        }
    }

    pub(crate) fn is_conversation(self) -> bool {
        matches!(self, Self::User | Self::Assistant | Self::System | Self::Attachment)
    }
}
