//! Subagents as the result of the tool that ran them gives them, in `details.results[]`.
//!
//! Pi's example extension puts their messages there. pi-subagents puts only their sum there, and
//! names their files. Where both exist, the file counts.

use harnesslens_adapter_api::event::{SessionMeta, UsageReport};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Sink, Str, Usage};
use serde::Deserialize;

use crate::family::{Child, Family};
use crate::message::Agent;
use crate::record::{Message, Tokens};
use crate::spot::Spot;
use crate::{mend, usage};

/// Each level is read by recursion, so a file must not choose how many there are.
const MAX_DEPTH: usize = 16;
const CALLS: &str = "the calls of a subagent whose own file is gone";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details<'a> {
    #[serde(borrow)]
    results: Vec<Raw<'a>>,
    mode: Option<Str<'a>>,
    run_id: Option<Str<'a>>,
    /// The id of a run that goes on in the background.
    async_id: Option<Str<'a>>,
    /// The background runs that a wait has seen end.
    completions: Option<Vec<Completion<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Completion<'a> {
    #[serde(borrow)]
    run_id: Option<Str<'a>>,
    results: Option<Vec<Outcome<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    #[serde(borrow)]
    agent: Option<Str<'a>>,
    task: Option<Raw<'a>>,
    exit_code: Option<i64>,
    messages: Option<Vec<Raw<'a>>>,
    /// The sum of the messages' usage.
    usage: Option<Tokens>,
    session_file: Option<Str<'a>>,
    run_id: Option<Str<'a>>,
    index: Option<usize>,
}

impl Outcome<'_> {
    fn messages(&self) -> &[Raw<'_>] {
        self.messages.as_deref().unwrap_or_default()
    }

    fn total(&self) -> Usage {
        self.usage.as_ref().map(Usage::from).unwrap_or_default()
    }

    /// `details` is each tool's own, and a search of a chat can have results with messages too.
    fn is_subagent(&self) -> bool {
        let is_reply = |message: &Raw<'_>| {
            let has = |key| json::find(message.as_str(), &[key]).is_some();
            has("role") && (has("stopReason") || has("usage"))
        };
        let has_file = self.session_file.is_some() && self.usage.is_some();
        (self.agent.is_some() && (self.task.is_some() || has_file))
            || self.messages().iter().any(is_reply)
    }
}

/// What the subagents in one tool's result come to.
#[derive(Default)]
pub struct Summary {
    /// The usage that the events of `results` hold.
    pub counted: Usage,
    /// The usage in the files of `completions`.
    pub completed: Usage,
    pub first_agent_id: Option<String>,
    pub have_all_failed: bool,
    /// Whether one of them has no messages, no file and no sum.
    pub lacks_usage: bool,
}

/// The result of a tool that may have run subagents.
pub struct Delegation<'a, 's> {
    pub spot: Spot<'a>,
    pub parent: &'a Agent<'s>,
    pub call_id: &'a str,
}

impl Delegation<'_, '_> {
    /// Emits the events of the subagents in `details`.
    pub fn read(&self, details: Raw<'_>, family: &mut Family<'_>, out: &mut Sink<'_>) -> Summary {
        let mut summary = Summary::default();
        if json::find(details.as_str(), &["results"]).is_none() {
            return summary;
        }
        let Ok(details) = json::parse::<Details<'_>>(details.as_str()) else { return summary };
        let results = details.results.iter().enumerate();
        let outcomes: Vec<(usize, Outcome<'_>)> = results
            .filter_map(|(index, result)| Some((index, json::parse(result.as_str()).ok()?)))
            .filter(|(_, outcome)| Outcome::is_subagent(outcome))
            .collect();
        summary.have_all_failed =
            !outcomes.is_empty() && outcomes.iter().all(|(_, it)| it.exit_code > Some(0));
        if self.parent.depth >= MAX_DEPTH {
            if !outcomes.is_empty() {
                self.spot.not_recorded("subagents that are nested over 16 deep", out);
            }
            return summary;
        }
        for (index, outcome) in &outcomes {
            let spot = Spot { key: self.spot.key.and("subagent"), ..self.spot }.nth(*index);
            let run = Run { delegation: self, spot, outcome };
            let file = self.file_of(outcome, *index, &details, family, out);
            match file.filter(|&child| family.has_entries(child)) {
                Some(child) => run.read_file(child, &mut summary, family, out),
                None => run.read_result(&mut summary, family, out),
            }
        }
        if !self.spot.superseded {
            self.launched(&details, &mut summary, family, out);
            summary.completed = self.completed(&details, family, out);
        }
        self.parent.enter(out);
        summary
    }

    fn origin(&self) -> SessionMeta<'_> {
        SessionMeta::new()
            .parent_agent_id(self.parent.id.as_ref())
            .parent_call_id(Some(self.call_id))
    }

    fn read_child(
        &self,
        child: Child,
        origin: SessionMeta<'_>,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) -> Usage {
        family.read(child, origin, self.parent.depth + 1, self.spot.time, out)
    }

    /// Early releases of pi-subagents name only the run, and the earliest not even that.
    fn file_of(
        &self,
        outcome: &Outcome<'_>,
        index: usize,
        details: &Details<'_>,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) -> Option<Child> {
        if self.spot.superseded {
            return None;
        }
        if let Some(recorded) = &outcome.session_file {
            return family.named(recorded, out);
        }
        let index = outcome.index.unwrap_or(index);
        if let Some(run_id) = outcome.run_id.as_ref().or(details.run_id.as_ref()) {
            return family.of_run(run_id, index);
        }
        family.begun(self.parent.last_reply?..=self.spot.time?, index)
    }

    /// Reads the subagents of the run that the call started, where `results` does not have them.
    fn launched(
        &self,
        details: &Details<'_>,
        summary: &mut Summary,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) {
        if details.mode.as_deref() == Some("management") {
            return;
        }
        let Some(run_id) = details.async_id.as_ref().or(details.run_id.as_ref()) else { return };
        let folders = [run_id.to_string(), format!("async-{run_id}")];
        let children = folders.map(|folder| family.outermost_below(&folder));
        for child in children.into_iter().flatten() {
            summary.first_agent_id.get_or_insert_with(|| family.agent_id(child).to_owned());
            self.read_child(child, self.origin(), family, out);
        }
        if details.async_id.is_some() && family.is_empty() && !family.is_copied(self.spot.time) {
            self.parent.enter(out);
            self.spot.not_recorded(CALLS, out);
        }
    }

    /// The usage in the files of the background runs that a wait reports.
    fn completed(
        &self,
        details: &Details<'_>,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) -> Usage {
        let mut children = Vec::new();
        for completion in details.completions.iter().flatten() {
            for outcome in completion.results.iter().flatten() {
                let run_id = outcome.run_id.as_ref().or(completion.run_id.as_ref());
                let files = match (&outcome.session_file, run_id) {
                    (Some(recorded), _) => Vec::from_iter(family.named(recorded, out)),
                    (None, Some(run_id)) => family.outermost_below(run_id),
                    (None, None) => Vec::new(),
                };
                if files.is_empty() && outcome.total().total() > Some(0) {
                    self.parent.enter(out);
                    self.spot.not_recorded(CALLS, out);
                }
                children.extend(files);
            }
        }
        children.sort_unstable();
        children.dedup();
        let mut usage = Usage::new();
        for child in children {
            let origin = SessionMeta::new().parent_agent_id(self.parent.id.as_ref());
            usage = usage.plus(self.read_child(child, origin, family, out));
        }
        usage
    }
}

/// One subagent, from its task to its end.
struct Run<'a> {
    delegation: &'a Delegation<'a, 'a>,
    spot: Spot<'a>,
    outcome: &'a Outcome<'a>,
}

impl Run<'_> {
    /// An id that a fork's copy shares. Nothing in the result names a subagent.
    fn agent_id(&self) -> String {
        self.spot.key.to_string().chars().take(16).collect()
    }

    fn agent(&self, id: String) -> Agent<'_> {
        let parent = self.delegation.parent;
        Agent::subagent(parent.session_id, id, parent.depth + 1)
    }

    fn origin(&self) -> SessionMeta<'_> {
        self.delegation.origin().agent_type(self.outcome.agent.as_ref())
    }

    /// Where its `session_meta` stands: at the time of its first message.
    fn start(&self) -> Spot<'_> {
        let first = self.outcome.messages().first();
        let started = first.and_then(|first| json::find(first.as_str(), &["timestamp"]));
        let time = started.and_then(|time| json::parse(time.as_str()).ok());
        Spot { time: time.or(self.spot.time), ..self.spot }
    }

    fn read_result(&self, summary: &mut Summary, family: &mut Family<'_>, out: &mut Sink<'_>) {
        let total = self.outcome.total();
        let has_messages = !self.outcome.messages().is_empty();
        // It never ran, as when its type is unknown or an earlier step of its chain failed.
        if !has_messages && total.total() == Some(0) {
            return;
        }
        let mut agent = self.agent(self.agent_id());
        agent.enter(out);
        self.start().emit(self.origin(), None, out);
        let counted = self.messages(&mut agent, self.spot, family, out);
        if let Some(rest) = usage::remainder(total, counted) {
            self.spot.emit(UsageReport::new(rest, "subagent_remainder"), None, out);
            if !has_messages {
                self.spot.not_recorded(CALLS, out);
            }
        }
        summary.counted = summary.counted.plus(counted.max(total));
        summary.lacks_usage |= !has_messages && total.total().is_none();
        summary.first_agent_id.get_or_insert_with(|| self.agent_id());
    }

    fn read_file(
        &self,
        child: Child,
        summary: &mut Summary,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) {
        // A later call can resume a subagent, and is not the one that started it.
        let is_resumed = !family.is_unread(child);
        let in_file = self.delegation.read_child(child, self.origin(), family, out);
        let mut agent = self.agent(family.agent_id(child).to_owned());
        agent.enter(out);
        mend::former_agent(agent.session_id, &self.agent_id(), out);
        mend::changed_meta(self.start(), out);
        let facts = if is_resumed { SessionMeta::new() } else { self.origin() };
        self.start().emit(facts.agent_type(self.outcome.agent.as_ref()), None, out);

        let total = self.outcome.total();
        let superseded = Spot { superseded: true, ..self.spot };
        let in_messages = self.messages(&mut agent, superseded, family, out);
        // Even an empty report is emitted: a backup has the sum and not the file, and its report
        // must be known for a copy.
        if usage::remainder(total, in_messages).is_some() {
            mend::lowered_report(self.spot, out);
            self.spot.emit(UsageReport::new(total.minus(in_file), "subagent_remainder"), None, out);
        }
        summary.counted = summary.counted.plus(in_file.max(total));
        summary.first_agent_id.get_or_insert_with(|| family.agent_id(child).to_owned());
    }

    /// Reads the messages in the result, and returns their usage.
    fn messages(
        &self,
        agent: &mut Agent<'_>,
        spot: Spot<'_>,
        family: &mut Family<'_>,
        out: &mut Sink<'_>,
    ) -> Usage {
        let mut counted = Usage::new();
        for (index, &raw) in self.outcome.messages().iter().enumerate() {
            match message(agent, spot.nth(index), raw, family, out) {
                Ok(usage) => counted = counted.plus(usage),
                Err(error) => out.reject(spot.at, &error),
            }
        }
        counted
    }
}

fn message(
    agent: &mut Agent<'_>,
    spot: Spot<'_>,
    raw: Raw<'_>,
    family: &mut Family<'_>,
    out: &mut Sink<'_>,
) -> Result<Usage, json::Error> {
    let message: Message<'_> = out.parse(spot.at, "message.details.results.messages", raw)?;
    let spot = Spot { time: message.timestamp.or(spot.time), details: Some(raw), ..spot };
    agent.message(spot, &message, family, out)
}
