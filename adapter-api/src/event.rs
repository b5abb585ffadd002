//! What happened in a session, in terms that fit every harness.
//!
//! An adapter reports what its format records or provably implies. What it cannot tell stays
//! `None`. Every [`Str`] here is shown to users by default, so content belongs only in a [`Text`].

use serde::{Deserialize, Serialize};

use crate::json::Raw;
use crate::pack::packed_struct;
use crate::schema::{growing_enum, growing_names, growing_struct};
use crate::{Amount, Key, Str, Text, Timestamp, Usage};

/// One thing that happened. Send it with [`Sink::emit`](crate::Sink::emit).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event<'a> {
    /// Its identity across copies.
    pub key: Key,
    /// Its kind, and the facts of that kind.
    #[serde(borrow)]
    pub body: Body<'a>,
    /// When it happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    /// What was said, thought, passed to a tool or returned by one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<Text<'a>>,
    /// The length of the text in UTF-8 bytes. The sink works it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// The native record, as JSON. The sink fills it in for a line of JSON Lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Text<'a>>,
    /// Whether the adapter has marked it as a copy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replayed: bool,
}

packed_struct!(Event<'a> required [key body] optional [time text size details replayed]);

impl<'a> Event<'a> {
    /// An event of the kind that `body` is.
    #[inline(always)]
    pub fn new(key: Key, body: impl Into<Body<'a>>) -> Self {
        let body = body.into();
        Self { key, body, time: None, text: None, size: None, details: None, replayed: false }
    }

    /// Sets [`time`](field@Self::time).
    #[inline(always)]
    #[must_use]
    pub fn time(mut self, time: Option<Timestamp>) -> Self {
        self.time = time;
        self
    }

    /// Sets [`text`](field@Self::text).
    #[inline(always)]
    #[must_use]
    pub fn text(mut self, text: Option<impl Into<Text<'a>>>) -> Self {
        self.text = text.map(Into::into);
        self
    }

    /// Sets [`details`](field@Self::details), for a record that is not a line of JSON Lines.
    #[inline(always)]
    #[must_use]
    pub fn details(mut self, record: Raw<'a>) -> Self {
        self.details = Some(record.as_str().into());
        self
    }

    /// Marks the event as a copy that never counts.
    ///
    /// Use it only where a copy cannot be given its original's [`Key`]. A shared key is better: it
    /// still counts the event once after the original's file is deleted.
    #[inline(always)]
    #[must_use]
    pub fn replayed(mut self, replayed: bool) -> Self {
        self.replayed = replayed;
        self
    }
}

macro_rules! kinds {
    ($($(#[$meta:meta])* $kind:ident $(<$life:lifetime>)? = $tag:literal,)*) => {
        growing_enum! {
            /// The kinds of event.
            pub enum Body<'a> {
                $($(#[$meta])* $kind($kind $(<$life>)?) = $tag,)*
            }
        }

        /// A kind of event, without its facts.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[$meta])* $kind,)*
        }

        impl Kind {
            /// What [`Body::tag`] gives for an event of this kind.
            pub fn tag(self) -> &'static str {
                match self {
                    $(Self::$kind => $tag,)*
                }
            }
        }

        $(impl<'a> From<$kind $(<$life>)?> for Body<'a> {
            #[inline(always)]
            fn from(body: $kind $(<$life>)?) -> Self {
                Self::$kind(body)
            }
        })*
    };
}

kinds! {
    /// Facts about the session or subagent.
    SessionMeta<'a> = "session_meta",
    /// A turn addressed to the model.
    UserMessage = "user_message",
    /// Text from the model.
    AssistantMessage<'a> = "assistant_message",
    /// Reasoning from the model.
    Thinking<'a> = "thinking",
    /// One model call.
    ModelResponse<'a> = "model_response",
    /// Usage that no single call accounts for.
    UsageReport<'a> = "usage_report",
    /// The model's request to run a tool.
    ToolCall<'a> = "tool_call",
    /// The outcome of a tool call.
    ToolResult<'a> = "tool_result",
    /// A compaction that the harness marked.
    Compaction<'a> = "compaction",
    /// Injected context, or the harness's own activity.
    System<'a> = "system",
    /// A record that the adapter does not know.
    Unknown<'a> = "unknown",
    /// A cost that the harness recorded, and that no single call accounts for.
    CostReport<'a> = "cost_report",
}

growing_struct! {
    /// Facts about the current session or subagent. Emit one before its other events, and another
    /// whenever a fact changes or comes to light. A field that is left out keeps its last value.
    pub struct SessionMeta<'a> {
        optional {
            /// The release of the harness that wrote the records which follow.
            #[serde(borrow)]
            harness_version: Str<'a>,
            /// The repository's root folder, or else its remote URL.
            repository: Str<'a>,
            /// The branch that is checked out.
            branch: Str<'a>,
            /// The session that this one was forked from.
            parent_session_id: Str<'a>,
            /// The subagent that started this subagent. `None` is the main agent.
            parent_agent_id: Str<'a>,
            /// The tool call that started this subagent.
            parent_call_id: Str<'a>,
            /// The configured type of this subagent.
            agent_type: Str<'a>,
            /// The SHA-256 of the workspace's path, in hexadecimal, where only that is recorded.
            workspace_sha256: Str<'a>,
            /// The repository's remote, as a URL or as `owner/name`, where `repository` is a folder.
            remote: Str<'a>,
            /// The id by which the harness resumes the session, if that is not the session's id.
            resume_id: Str<'a>,
        }
        lists {
            /// Workspace folders, repository roots and working directories, as recorded. The first
            /// that a session reports is the one that it is grouped under.
            workspaces: Str<'a>,
        }
    }
}

growing_names! {
    /// Who wrote a message.
    pub enum Origin {
        /// A person. Each such event is one human prompt.
        Human = "human",
        /// Another agent, such as the parent that gives a subagent its task.
        Agent = "agent",
    } otherwise {
        /// The harness: notifications, summaries, and the echo of a command such as `/compact`.
        Harness = "harness",
    }
}

growing_struct! {
    /// A turn addressed to the model.
    pub struct UserMessage {
        required {
            /// Who wrote it.
            origin: Origin,
        }
    }
}

growing_struct! {
    /// Text from the model.
    pub struct AssistantMessage<'a> {
        optional {
            /// The response that it is part of.
            #[serde(borrow)]
            response_id: Str<'a>,
            /// Set for text that is no answer, such as a compaction's summary. It is needed only
            /// where [`Wants::messages`](crate::Wants::messages) is set, which leaves such text out.
            purpose: Purpose,
        }
    }
}

growing_struct! {
    /// Reasoning from the model.
    pub struct Thinking<'a> {
        optional {
            /// The response that it is part of.
            #[serde(borrow)]
            response_id: Str<'a>,
        }
    }
}

growing_names! {
    /// Why a model was called outside the conversation.
    pub enum Purpose {
        /// To write a compaction's summary.
        Compaction = "compaction",
    } otherwise {
        /// To advise, to name the session, or for anything else.
        Other = "other",
    }
}

growing_struct! {
    /// One model call, emitted once with its final usage.
    ///
    /// It may be emitted late, but its time is that of the reply, so it must be no later than the
    /// results of the tools that it called.
    pub struct ModelResponse<'a> {
        required {
            /// Its tokens. Lanes that are not recorded for this call stay `None`.
            usage: Usage,
        }
        optional {
            /// The id by which its messages and tool calls refer to it.
            #[serde(borrow)]
            response_id: Str<'a>,
            /// The model, where this call records or provably implies it.
            model: Str<'a>,
            /// The size of the context window for this call.
            context_window: u64,
            /// Why the model stopped, in the harness's words.
            stop_reason: Str<'a>,
            /// The speed tier that it was billed at.
            speed: Str<'a>,
            /// The service tier that it was billed at.
            service_tier: Str<'a>,
            /// How long it took.
            duration_ms: u64,
            /// Set for a call outside the conversation, whose prompt is no part of the context curve.
            purpose: Purpose,
            /// Who served it, such as `openai` or `amazon-bedrock`.
            provider: Str<'a>,
            /// The id under which its maker prices the model, if `model` is a name for display.
            billed_model: Str<'a>,
            /// Its cost in US dollars, as the harness recorded it.
            recorded_usd: Amount,
            /// All its tokens by another of the harness's figures, such as a total beside the lanes
            /// or the rise of a counter. The host reports a difference. 0 says that the harness
            /// takes it for a part of an earlier call. On a call that is marked `replayed`, it has
            /// the host check that the original is met, under the same key.
            stated_total: u64,
        }
    }
}

growing_struct! {
    /// Recorded usage that no [`ModelResponse`] holds, such as the rest of a cumulative total.
    pub struct UsageReport<'a> {
        required {
            /// The tokens, less any that another event has reported.
            usage: Usage,
            /// Where the figure comes from, as a short name such as `shutdown_remainder`.
            #[serde(borrow)]
            basis: Str<'a>,
        }
        optional {
            /// The model that used them.
            model: Str<'a>,
            /// Who served them.
            provider: Str<'a>,
            /// The speed tier that they were billed at.
            speed: Str<'a>,
            /// The service tier that they were billed at.
            service_tier: Str<'a>,
            /// Their cost in US dollars, as the harness recorded it.
            recorded_usd: Amount,
            /// The time of the first call whose tokens it holds. See [`Self::covering`].
            span_start: Timestamp,
            /// The time of the last.
            span_end: Timestamp,
        }
    }
}

impl UsageReport<'_> {
    /// Widens its span to the `times` of calls whose tokens it holds.
    ///
    /// The tokens count at the event's time. The host says so if a time window or a grouping by
    /// time divides the span, or lies between it and that time.
    #[must_use]
    pub fn covering(mut self, times: impl IntoIterator<Item = Timestamp>) -> Self {
        for time in times {
            self.span_start = Some(self.span_start.map_or(time, |start| start.min(time)));
            self.span_end = self.span_end.max(Some(time));
        }
        self
    }
}

growing_struct! {
    /// A recorded cost that no other event holds, such as what a running total has added. It is
    /// sent only to a host that [wants](crate::Wants::billing) it.
    pub struct CostReport<'a> {
        required {
            /// In US dollars, less any that another event has reported.
            recorded_usd: Amount,
            /// Where the figure comes from, as a short name such as `cost_state`.
            #[serde(borrow)]
            basis: Str<'a>,
        }
    }
}

growing_names! {
    /// What a tool does, from the Agent Client Protocol's list.
    #[derive(PartialOrd, Ord, Hash)]
    pub enum ToolKind {
        /// Reads files or data.
        Read = "read",
        /// Creates or changes files.
        Edit = "edit",
        /// Removes files.
        Delete = "delete",
        /// Moves or renames files.
        Move = "move",
        /// Searches files or the web.
        Search = "search",
        /// Runs a command or code.
        Execute = "execute",
        /// Plans or reasons.
        Think = "think",
        /// Retrieves a URL.
        Fetch = "fetch",
        /// Changes the session's mode.
        SwitchMode = "switch_mode",
    } otherwise {
        /// Anything else, subagents and MCP tools included.
        Other = "other",
    }
}

growing_struct! {
    /// The model's request to run a tool. Its input is the event's text.
    pub struct ToolCall<'a> {
        required {
            /// Joins the call to its result. Unique within the source and agent.
            #[serde(borrow)]
            call_id: Str<'a>,
            /// The tool's name in the harness.
            name: Str<'a>,
            /// What the tool does.
            kind: ToolKind,
        }
        optional {
            /// The response that asked for it.
            response_id: Str<'a>,
            /// The file that it reads or changes.
            file_path: Str<'a>,
            /// The skill that it activates.
            skill: Str<'a>,
            /// The MCP server that provides the tool.
            mcp_server: Str<'a>,
            /// The type of subagent that it starts.
            subagent_type: Str<'a>,
            /// The command line that it runs.
            command: Text<'a>,
        }
        lists {
            /// Any further files that it changes.
            other_paths: Str<'a>,
        }
    }
}

/// The server in a tool's name of the form `mcp__<server>__<tool>`, for
/// [`ToolCall::mcp_server`](ToolCall::mcp_server()).
///
/// ```
/// # use harnesslens_adapter_api::event::mcp_server;
/// assert_eq!(mcp_server("mcp__issue_tracker__list__all"), Some("issue_tracker"));
/// assert_eq!(mcp_server("mcp__issue_tracker"), None);
/// assert_eq!(mcp_server("read__file"), None);
/// ```
#[inline]
pub fn mcp_server(tool_name: &str) -> Option<&str> {
    let (server, _tool) = tool_name.strip_prefix("mcp__")?.split_once("__")?;
    Some(server)
}

growing_names! {
    /// How a tool call ended.
    pub enum Status {
        /// It did what was asked.
        Ok = "ok",
        /// It was refused, could not run, or ran and failed, as a nonzero exit does.
        Failed = "failed",
    } otherwise {
        /// The record cannot tell.
        Unobserved = "unobserved",
    }
}

growing_struct! {
    /// The outcome of a tool call: at most one for each call. The output is the event's text.
    ///
    /// It may come before its call, where the harness wrote the two in that order.
    pub struct ToolResult<'a> {
        required {
            /// The call that it answers.
            #[serde(borrow)]
            call_id: Str<'a>,
            /// How the call ended.
            status: Status,
        }
        optional {
            /// A command's exit code.
            exit_code: i64,
            /// A fetch's HTTP status.
            status_code: u16,
            /// The recorded duration. Without one, the host takes the time since the call.
            duration_ms: u64,
            /// The subagent that the call started.
            child_agent_id: Str<'a>,
            /// Set if the time since the call is not how long the tool took, as when a result is
            /// dated before its tool runs. The host then works out no duration.
            duration_unknown: bool,
        }
    }
}

growing_struct! {
    /// A compaction that the harness marked. It never carries text or details.
    pub struct Compaction<'a> {
        optional {
            /// What set it off, in the harness's words.
            #[serde(borrow)]
            trigger: Str<'a>,
            /// The size of the context before, as the harness counted it.
            tokens_before: u64,
            /// The size of the context after, as the harness counted it.
            tokens_after: u64,
        }
    }
}

growing_struct! {
    /// Injected context, or the harness's own activity.
    ///
    /// With `tool_kind` set it is an action that is no tool call of the model's: a command nested
    /// in a script, a search known only from telemetry, an edit that the user made.
    pub struct System<'a> {
        required {
            /// The kind of record, in the harness's words.
            #[serde(borrow)]
            subtype: Str<'a>,
        }
        optional {
            /// Set to [`Origin::Human`] for a prompt that was delivered this way.
            origin: Origin,
            /// The skill that was activated, where no [`ToolCall`] names it.
            skill: Str<'a>,
            /// What the action does.
            tool_kind: ToolKind,
            /// The tool call that the action is part of.
            call_id: Str<'a>,
            /// The file that the action reads or changes.
            file_path: Str<'a>,
            /// How the action ended.
            status: Status,
            /// The action's exit code.
            exit_code: i64,
            /// The command line that the action runs.
            command: Text<'a>,
            /// The MCP server that the action calls.
            mcp_server: Str<'a>,
        }
    }
}

growing_struct! {
    /// A record or block that the adapter does not know. See [`Sink::unknown`](crate::Sink::unknown).
    pub struct Unknown<'a> {
        required {
            /// Its type, in the harness's words.
            #[serde(borrow)]
            native_type: Str<'a>,
        }
    }
}
