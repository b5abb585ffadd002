//! Tool calls, their results, and what a script did in between.
//!
//! Telemetry about a direct tool has the call's id. Telemetry about a step of a script has an id of
//! its own, so only its position and its words tell which script it belongs to.

mod action;

use std::collections::VecDeque;

use harnesslens_adapter_api::event::{Status, System, ToolResult};
use harnesslens_adapter_api::{Key, Sink, Text, json};

use self::action::{Action, actions};
use crate::key_chain::KeyChain;
use crate::name::is_uuid;
use crate::outcome::{self, Outcome, Verdict};
use crate::record::{Activity, Call, Content, Output, Report};
use crate::stamp::Stamp;
use crate::tool;

/// How many calls back telemetry is still linked. A command can outlive its script by turns.
const REMEMBERED: usize = 64;
/// Holds a subagent's id, nickname and path.
const SPAWN_OUTPUT_BYTES: usize = 512;

#[derive(Default)]
pub(crate) struct Calls {
    recent: VecDeque<KnownCall>,
    /// The ids of the last outputs that came without a call before them.
    early_outputs: VecDeque<String>,
}

struct KnownCall {
    id: String,
    key: Key,
    state: State,
    script: Option<String>,
    /// What telemetry has said of the call, or of the steps of its script.
    reported: Outcome,
    steps: usize,
    /// How many headers like that of its output its own command holds.
    quoted_headers: usize,
    is_spawn: bool,
    /// The record that aborted its turn while it had no output.
    cancelled: Option<Stamp>,
    child: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    /// Its output told how it ended.
    Ended,
    /// Its turn ended before any output.
    Abandoned,
    /// Its output does not say how it ended, so its command may still be running.
    Lingering,
}

impl Calls {
    /// `input` is the call's input, decoded.
    pub fn call(
        &mut self,
        stamp: Stamp,
        key: Key,
        call: &Call<'_>,
        input: &str,
        out: &mut Sink<'_>,
    ) {
        let id = call.id().map_or_else(|| key.to_string(), str::to_owned);
        let described = tool::describe(call, &id, input);
        let quoted_headers = match &described.command {
            Some(command) if input.contains("Output:") => outcome::headers_in(&command.decode()),
            _ => 0,
        };
        stamp.emit(key, described, Some(input.into()), out);

        if self.recent.len() == REMEMBERED
            && let Some(mut oldest) = self.recent.pop_front()
        {
            oldest.fail_if_cancelled(out);
        }
        let early_output = self.early_outputs.iter().position(|early| *early == id);
        let is_answered = early_output.and_then(|at| self.early_outputs.remove(at)).is_some();
        self.recent.push_back(KnownCall {
            id,
            key,
            state: if is_answered { State::Ended } else { State::Open },
            script: (tool::name(call) == tool::SCRIPT).then(|| input.to_owned()),
            reported: Outcome::UNOBSERVED,
            steps: 0,
            quoted_headers,
            is_spawn: tool::name(call) == tool::SPAWN,
            cancelled: None,
            child: None,
        });
    }

    /// Gives the last call a result, from the `status` on its own record.
    pub fn end_last(&mut self, stamp: Stamp, status: &str, out: &mut Sink<'_>) {
        if let Some(known) = self.recent.back_mut() {
            known.state = State::Ended;
            stamp.emit(known.key, result(&known.id, Outcome::from_status(status)), None, out);
        }
    }

    /// Links the call `id` to the subagent that its output names, unless telemetry has done so.
    /// Newer releases name it only by a path, which `child_at` turns into an id.
    pub fn note_spawn(
        &mut self,
        id: &str,
        output: &Output<'_>,
        child_at: impl FnOnce(&str) -> Option<String>,
    ) {
        let known = self.recent.iter_mut().rfind(|known| known.id == id);
        let Some(known) = known.filter(|known| known.is_spawn && known.child.is_none()) else {
            return;
        };
        let Some(text) = output.output.as_ref().and_then(Content::text) else { return };
        if let Some(child) = spawned_id(&text) {
            known.start(Some(child));
        } else if let Some(agent_path) = json::find_str(&text.decode(), &["task_name"]) {
            known.start(child_at(&agent_path));
        }
    }

    pub fn output(
        &mut self,
        stamp: Stamp,
        id: &str,
        output: &Output<'_>,
        duration_ms: Option<u64>,
        keys: &mut KeyChain,
        out: &mut Sink<'_>,
    ) {
        let text = output.output.as_ref().and_then(|output| output.text());

        match self.recent.iter_mut().rfind(|known| known.id == id) {
            Some(known) if matches!(known.state, State::Open | State::Abandoned) => {
                let outcome = known.close(verdict(output, known.quoted_headers));
                let result = result(id, outcome).child_agent_id(known.child.as_deref());
                stamp.emit(known.key, result.duration_ms(duration_ms), text, out);
            }
            Some(_) => {
                let further = System::new("further_output").call_id(Some(id));
                stamp.emit(keys.aside(None, "further_output"), further, text, out);
            }
            None => {
                let outcome = match verdict(output, 0) {
                    Verdict::Ended(outcome) => outcome,
                    Verdict::ScriptCompleted { printed, .. } => printed,
                    Verdict::Silent => Outcome::UNOBSERVED,
                };
                let key = keys.step(Some(id), || Key::new("output"));
                let child = text.as_ref().and_then(spawned_id);
                let result = result(id, outcome).child_agent_id(child);
                stamp.emit(key, result.duration_ms(duration_ms), text, out);
                if self.early_outputs.len() == REMEMBERED {
                    self.early_outputs.pop_front();
                }
                self.early_outputs.push_back(id.to_owned());
            }
        }
    }

    /// Notes that the turn is aborted. Outputs may still follow.
    pub fn cancel(&mut self, stamp: Stamp) {
        for known in self.recent.iter_mut().filter(|known| known.state == State::Open) {
            known.cancelled.get_or_insert(stamp);
        }
    }

    /// Fails the calls that were cancelled and got no output. Gives up on those that a killed run
    /// left open, so that no later step is taken for theirs.
    pub fn leave_turn(&mut self, out: &mut Sink<'_>) {
        for known in self.recent.iter_mut().filter(|known| known.state == State::Open) {
            known.fail_if_cancelled(out);
            if known.state == State::Open {
                known.state = State::Abandoned;
            }
        }
        self.early_outputs.clear();
    }

    /// Notes telemetry, and returns the actions in it that no tool call stands for.
    pub fn report<'r>(&mut self, activity: Activity, report: &'r Report<'_>) -> Vec<Action<'r>> {
        let outcome = Outcome::from_report(report);
        let id = report.id.as_deref();
        let owner = match self.recent.iter_mut().rfind(|known| Some(&*known.id) == id) {
            Some(known) if known.state == State::Lingering && activity == Activity::Command => {
                Some(known)
            }
            Some(known) => {
                known.reported = known.reported.and(outcome);
                if let Some(child) = spawned(activity, report) {
                    known.start(Some(child.to_owned()));
                }
                return Vec::new();
            }
            None if activity == Activity::Subagent => {
                if let Some(child) = spawned(activity, report)
                    && let Some(script) = self.script_of(report)
                {
                    script.child.get_or_insert_with(|| child.to_owned());
                }
                return Vec::new();
            }
            None => self.script_of(report),
        };
        let call_id = owner.map(|known| {
            known.reported = known.reported.and(outcome);
            known.steps += 1;
            known.child =
                known.child.take().or_else(|| spawned(activity, report).map(str::to_owned));
            known.id.clone()
        });
        let action = System::new(&*report.tag)
            .call_id(call_id)
            .status(Some(outcome.status))
            .exit_code(outcome.exit_code);
        actions(action, activity, report)
    }

    /// The script that ran a step: one that quotes it, or else the only one that is running.
    fn script_of(&mut self, step: &Report<'_>) -> Option<&mut KnownCall> {
        let line = step.command.as_ref().map(|command| command.line());
        let line = line.as_ref().map(Text::decode);
        // A script quotes a command with escapes, so only a stretch without any can be compared.
        let words = line.as_deref().or_else(|| first_file_name(step)).and_then(|words| {
            words.split(['"', '\'', '`', '\\', '\n', '\t']).max_by_key(|stretch| stretch.len())
        });
        let running = self.recent.iter().filter(|known| known.is_running_script()).count();
        let candidates = self.recent.iter_mut().filter(|known| known.state != State::Ended);
        let mut best = None;
        for known in candidates {
            let Some(script) = &known.script else { continue };
            let quotes_step = words.is_some_and(|words| script.contains(words));
            let is_running = known.is_running_script();
            if quotes_step || (is_running && running == 1) {
                let rank = (!quotes_step, !is_running, known.steps);
                if best.as_ref().is_none_or(|(best_rank, _)| rank < *best_rank) {
                    best = Some((rank, known));
                }
            }
        }
        best.map(|(_, known)| known)
    }
}

impl KnownCall {
    fn is_running_script(&self) -> bool {
        self.script.is_some() && self.state == State::Open
    }

    /// Notes that the call started a subagent.
    fn start(&mut self, child: Option<String>) {
        self.reported = self.reported.and(Outcome::OK);
        self.child = child;
    }

    fn fail_if_cancelled(&mut self, out: &mut Sink<'_>) {
        if let (State::Open, Some(stamp)) = (self.state, self.cancelled) {
            self.state = State::Ended;
            let result = result(&self.id, Outcome::FAILED).child_agent_id(self.child.as_deref());
            stamp.emit(self.key, result, None, out);
        }
    }

    fn close(&mut self, verdict: Verdict) -> Outcome {
        let outcome = match verdict {
            Verdict::Ended(outcome) => outcome,
            Verdict::Silent if self.script.is_some() && self.reported.status != Status::Failed => {
                Outcome::UNOBSERVED
            }
            Verdict::Silent => self.reported,
            // Printed results are preferred, because steps are matched to a script by a guess.
            Verdict::ScriptCompleted { printed, count } if count >= self.steps.max(1) => printed,
            Verdict::ScriptCompleted { printed, .. } => {
                self.unaided().and(printed).and(self.reported)
            }
        };
        let ended = outcome.status != Status::Unobserved;
        self.state = if ended { State::Ended } else { State::Lingering };
        outcome
    }

    /// What a completed script shows by itself: success, unless it may have hidden an exit code.
    fn unaided(&self) -> Outcome {
        if self.script.as_deref().is_none_or(runs_commands) {
            Outcome::UNOBSERVED
        } else {
            Outcome::OK
        }
    }
}

fn runs_commands(script: &str) -> bool {
    ["exec_command", "shell", "write_stdin"].iter().any(|tool| script.contains(tool))
}

/// The name of the first file that a patch changed.
fn first_file_name<'r>(step: &'r Report<'_>) -> Option<&'r str> {
    step.changes.as_ref()?.keys().next()?.rsplit(['/', '\\']).next()
}

fn verdict(output: &Output<'_>, quoted_headers: usize) -> Verdict {
    match &output.output {
        Some(content) => Verdict::from_output(content, quoted_headers),
        None => Verdict::Silent,
    }
}

fn result(call_id: &str, outcome: Outcome) -> ToolResult<'_> {
    ToolResult::new(call_id, outcome.status).exit_code(outcome.exit_code)
}

/// The subagent whose start `report` tells of.
fn spawned<'r>(activity: Activity, report: &'r Report<'_>) -> Option<&'r str> {
    if activity == Activity::Subagent {
        let is_start = report.kind.as_deref().is_none_or(|kind| kind == "started");
        return report.agent_thread_id.as_deref().filter(|_| is_start);
    }
    let child = report.receiver_thread_ids.as_deref()?.first()?;
    (report.tool.as_deref() == Some(tool::SPAWN)).then_some(child)
}

/// The subagent that the output of a spawn names by its id.
fn spawned_id(output: &Text<'_>) -> Option<String> {
    let head = output.head(SPAWN_OUTPUT_BYTES);
    json::find_str(&head, &["agent_id"]).filter(|id| is_uuid(id)).map(String::from)
}
