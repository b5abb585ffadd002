//! Subagents as the result of the tool that ran them gives them, in `details.results[]`.
//!
//! Pi's example extension puts their messages there. pi-subagents puts only their sum there, and
//! names their files. Where both exist, the file counts.

mod details;
mod run;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Sink, Usage};

use self::details::{Details, Outcome};
use self::run::Run;
use super::child;
use super::emitter::MessageEmitter;
use super::message::Agent;
use crate::family::{Child, Family};

/// Each level is read by recursion, so without a limit a file could overflow the stack.
const MAX_DEPTH: usize = 16;
const CALLS: &str = "the calls of a subagent whose own file is gone or cut short";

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
    pub emitter: MessageEmitter<'a>,
    pub parent: &'a Agent<'s>,
    pub call_id: &'a str,
}

impl Delegation<'_, '_> {
    /// Emits the events of the subagents in `details`.
    pub fn read(&self, details: Raw<'_>, family: &mut Family<'_>, out: &mut Sink<'_>) -> Summary {
        let mut summary = Summary::default();
        if details.get(&["results"]).is_none() {
            return summary;
        }
        let Ok(details) = details.parse::<Details<'_>>() else { return summary };
        let results = details.results.iter().enumerate();
        let outcomes: Vec<(usize, Outcome<'_>)> = results
            .filter_map(|(index, result)| Some((index, result.parse().ok()?)))
            .filter(|(_, outcome)| Outcome::is_subagent(outcome))
            .collect();
        summary.have_all_failed =
            !outcomes.is_empty() && outcomes.iter().all(|(_, it)| it.exit_code > Some(0));
        if self.parent.depth >= MAX_DEPTH {
            if !outcomes.is_empty() {
                self.emitter.not_recorded("subagents that are nested over 16 deep", out);
            }
            return summary;
        }
        for (index, outcome) in &outcomes {
            let base = self.emitter.base.and("subagent");
            let emitter = MessageEmitter { base, ..self.emitter }.nth(*index);
            let run = Run { delegation: self, emitter, outcome };
            let file = self.file_of(outcome, *index, &details, family, out);
            match file.filter(|&child| family.has_entries(child)) {
                Some(child) => run.read_file(child, &mut summary, family, out),
                None => run.read_result(&mut summary, family, out),
            }
        }
        if !self.emitter.superseded {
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
        child::read(family, child, origin, self.parent.depth + 1, self.emitter.base.time, out)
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
        if self.emitter.superseded {
            return None;
        }
        let recorded = outcome.session_file.as_deref();
        if let Some(child) = recorded.and_then(|recorded| family.named(recorded, out)) {
            return Some(child);
        }
        let index = outcome.index.unwrap_or(index);
        if let Some(run_id) = outcome.run_id.as_ref().or(details.run_id.as_ref()) {
            return family.in_run(run_id, index);
        }
        if recorded.is_some() {
            return None;
        }
        family.begun(self.parent.last_reply?..=self.emitter.base.time?, index)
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
        if details.async_id.is_some()
            && family.is_empty()
            && !family.is_copied(self.emitter.base.time)
        {
            self.parent.enter(out);
            self.emitter.not_recorded(CALLS, out);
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
                    self.emitter.not_recorded(CALLS, out);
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
