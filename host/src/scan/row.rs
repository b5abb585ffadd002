//! What the scan hands to a command.

use std::rc::Rc;

use harnesslens_adapter_api::event::{Body, Event, ToolKind};
use harnesslens_adapter_api::wire::{Native, Place, Problem, Scope};
use harnesslens_adapter_api::{Key, Timestamp};

use super::{Agent, AgentIndex, Session};
use crate::exit::Failure;
use crate::privacy::Content;

/// Takes the events of a pass: by harness, oldest source first, and in the adapter's order.
pub trait Observer {
    /// Takes an event in the time window, which may be a copy. An error ends the pass.
    fn row(&mut self, row: &Row<'_>) -> Result<(), Failure>;

    /// Takes a counted tool call that its source never answers.
    fn unanswered(&mut self, _call: &Call) {}

    /// Whether to be given [`Self::native`] records.
    fn wants_native(&self) -> bool {
        false
    }

    /// Takes a record as the harness wrote it, before its events. It is all content.
    fn native(&mut self, _record: &NativeRecord<'_>) {}

    /// Whether to be given [`Self::retraction`]s and [`Self::renaming`]s.
    fn wants_retractions(&self) -> bool {
        false
    }

    /// Takes an id in the selection that may have been stored wrongly, after its source's events.
    fn retraction(&mut self, _retraction: &Retraction<'_>) {}

    /// Takes the former name of a selected agent.
    fn renaming(&mut self, _renaming: &Renaming<'_>) {}

    /// Takes a problem that an adapter has with the file `path` of the plan's source `source`.
    fn problem(&mut self, _source: usize, _path: &str, _problem: &Problem<'_>) {}
}

/// For a pass of which only the outcome is needed.
impl Observer for () {
    fn row(&mut self, _: &Row<'_>) -> Result<(), Failure> {
        Ok(())
    }
}

/// Two observers of one pass.
impl<A: Observer, B: Observer> Observer for (A, B) {
    fn row(&mut self, row: &Row<'_>) -> Result<(), Failure> {
        self.0.row(row)?;
        self.1.row(row)
    }

    fn unanswered(&mut self, call: &Call) {
        self.0.unanswered(call);
        self.1.unanswered(call);
    }
}

/// An event, with all that is known about it when it is read.
pub struct Row<'a> {
    /// The same in every copy, on every machine.
    pub id: Key,
    /// Whether it is a copy, which counts for nothing.
    pub replayed: bool,
    pub harness: &'a str,
    pub session: &'a Session,
    pub agent: &'a Agent,
    pub agent_index: AgentIndex,
    /// It holds no text. What the user asked to see is in `content`.
    pub event: &'a Event<'a>,
    pub content: Content,
    /// Its file, as the user should see it.
    pub path: &'a str,
    pub place: &'a Place<'a>,
    /// For a tool call, itself. For a result, the call that it answers, if there is one.
    pub call: Option<&'a Call>,
    /// For a response, how much its prompt has grown since the agent's last.
    pub context_delta: Option<i64>,
}

impl Row<'_> {
    /// For a tool result: the recorded duration, or else the time since its call.
    pub fn tool_duration_ms(&self) -> Option<u64> {
        let Body::ToolResult(result) = &self.event.body else { return None };
        result.duration_ms.or_else(|| self.event.time?.since(self.call?.time?))
    }
}

/// A tool call, as remembered until its result.
#[derive(Debug)]
pub struct Call {
    pub id: Key,
    pub agent: AgentIndex,
    pub name: Rc<str>,
    pub kind: ToolKind,
    pub file_path: Option<Box<str>>,
    pub branch: Option<Rc<str>>,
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

/// A record as the harness wrote it.
pub struct NativeRecord<'a> {
    /// An index into the granted harnesses.
    pub harness: usize,
    /// An index into the plan's sources.
    pub source: usize,
    pub path: &'a str,
    pub native: &'a Native<'a>,
}
