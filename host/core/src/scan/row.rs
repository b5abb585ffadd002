//! What the scan hands to an observer.

use std::sync::Arc;

use harnesslens_adapter_api::event::{Body, Event, ToolKind};
use harnesslens_adapter_api::wire::{Native, Place, Scope};
use harnesslens_adapter_api::{Amount, Key, PlanLimits, Timestamp};

use super::session_table::{Agent, Session};
use crate::index::{AgentIndex, HarnessIndex, SessionIndex, SourceIndex};
use crate::price::Price;
use crate::privacy::Content;

/// An event, with all that is known about it when it is read.
pub struct Row<'a> {
    /// The same in every copy, on every machine.
    pub id: Key,
    /// Whether it is a copy, which counts for nothing.
    pub replayed: bool,
    /// Whether it is from a second record of its session.
    pub secondary: bool,
    /// Whether it was stored with word that its session lacks a part.
    pub partial: bool,
    /// What results call the home, folder or export that it was read from.
    pub home: Option<&'a Arc<str>>,
    pub harness: &'a str,
    pub session: &'a Session,
    pub agent: &'a Agent,
    pub agent_index: AgentIndex,
    /// It holds no text. What the user asked to see is in `content`.
    pub event: &'a Event<'a>,
    pub content: Content,
    /// Its file, as the user should see it. Empty in a reading that is only for totals.
    pub path: &'a str,
    pub place: &'a Place<'a>,
    /// For a tool call, itself. For a result, the call that it answers, if there is one.
    pub call: Option<&'a Call>,
    /// For a response.
    pub context: Context,
    /// For a response or a usage report, if the observer wants prices.
    pub price: Option<Price>,
}

impl Row<'_> {
    /// The estimated cost, in dollars.
    pub fn cost_usd(&self) -> Option<f64> {
        Some(self.price.as_ref()?.usd()?.dollars())
    }

    /// The cost that the harness recorded.
    pub fn recorded_usd(&self) -> Option<Amount> {
        match &self.event.body {
            Body::ModelResponse(response) => response.recorded_usd,
            Body::UsageReport(report) => report.recorded_usd,
            Body::CostReport(report) => Some(report.recorded_usd),
            _ => None,
        }
    }

    /// For a tool result: the recorded duration, or else the time since its call, if that is one.
    pub fn tool_duration_ms(&self) -> Option<u64> {
        let Body::ToolResult(result) = &self.event.body else { return None };
        if result.duration_unknown == Some(true) {
            return result.duration_ms;
        }
        result.duration_ms.or_else(|| self.event.time?.since(self.call?.time?))
    }
}

/// The size of a call's prompt.
#[derive(Debug, Clone, Copy, Default)]
pub struct Context {
    /// `None` if it is zero, or lacks a lane that the agent's earlier calls record.
    pub tokens: Option<u64>,
    /// For a call in the conversation, its growth since the agent's call before, if both are known.
    pub delta: Option<i64>,
}

/// A model call that took place, and of which the transcript has no usage.
pub struct UnrecordedCall<'a> {
    pub session: SessionIndex,
    pub agent: AgentIndex,
    pub time: Option<Timestamp>,
    /// The adapter's words for what is not recorded.
    pub what: &'a Arc<str>,
}

/// A tool call, as remembered until its result.
#[derive(Debug)]
pub struct Call {
    pub id: Key,
    pub agent: AgentIndex,
    pub name: Arc<str>,
    pub kind: ToolKind,
    pub file_path: Option<Box<str>>,
    pub branch: Option<Arc<str>>,
    pub home: Option<Arc<str>>,
    pub time: Option<Timestamp>,
    /// Whether it is an original that the observer was given.
    pub(super) counted: bool,
}

/// An event that an earlier reading may have got wrong.
pub struct Retraction<'a> {
    pub harness: &'a str,
    pub id: Key,
    pub is_usage_report: bool,
    pub time: Option<Timestamp>,
    /// Whether its source has given an event with this id. If not, there is no such event.
    pub is_replaced: bool,
}

/// An agent that an earlier reading knew under other ids.
pub struct Renaming<'a> {
    pub harness: &'a str,
    pub former: &'a Scope<'a>,
    pub session_id: &'a str,
    pub agent_id: Option<&'a str>,
}

/// The limits of a plan, and where they were recorded.
pub struct LimitsRecord<'a> {
    pub harness: &'a str,
    pub session: SessionIndex,
    pub limits: &'a PlanLimits<'a>,
}

/// A record as the harness wrote it.
pub struct NativeRecord<'a> {
    pub harness: HarnessIndex,
    pub source: SourceIndex,
    pub path: &'a str,
    pub native: &'a Native<'a>,
}
