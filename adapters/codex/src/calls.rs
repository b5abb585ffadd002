//! Tool calls, their results, and what a script did in between.
//!
//! Telemetry about a direct tool has the call's id. Telemetry about a step of a script has an id of
//! its own, so only its position and its words tell which script it belongs to.

use std::collections::VecDeque;

use harnesslens_adapter_api::event::{Status, System, ToolKind, ToolResult};
use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Key, Sink, Str, Text};

use crate::outcome::{Outcome, Verdict};
use crate::record::{Activity, Call, Change, Output, Report};
use crate::stamp::Stamp;
use crate::tool;
use crate::trail::Trail;

/// How many calls back telemetry is still linked. A command can outlive its script by turns.
const REMEMBERED: usize = 64;

/// Something done that is no call of the model's, with its output, diff or query.
type Action<'r> = (System<'r>, Option<Text<'r>>);

#[derive(Default)]
pub(crate) struct Calls {
    recent: VecDeque<Known>,
}

struct Known {
    id: String,
    key: Key,
    state: State,
    script: Option<String>,
    /// What telemetry has said of the call, or of the steps of its script.
    reported: Outcome,
    steps: usize,
    child: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    /// Its output told how it ended.
    Ended,
    /// Its turn ended before any output.
    Abandoned,
    /// Its output leaves room for a command that still runs.
    Lingering,
}

impl Calls {
    pub fn call(&mut self, stamp: Stamp, call: &Call<'_>, trail: &mut Trail, out: &mut Sink<'_>) {
        let text = call.input.map(Raw::to_text);
        let input = text.as_ref().map(Text::decode).unwrap_or_default();
        let id = call.call_id.as_deref().or(call.id.as_deref());
        let key = trail.step(id, || Key::new(tool::name(call)).and(&input));
        let id = id.map_or_else(|| key.to_string(), str::to_owned);
        stamp.emit(out, key, tool::describe(call, &id, &input), Some((&*input).into()));

        if self.recent.len() == REMEMBERED {
            self.recent.pop_front();
        }
        let script = (tool::name(call) == tool::SCRIPT).then(|| input.into_owned());
        let (state, reported) = (State::Open, Outcome::UNOBSERVED);
        self.recent.push_back(Known { id, key, state, script, reported, steps: 0, child: None });
    }

    /// A call that the provider ran, whose record is its result too.
    pub fn hosted(&mut self, stamp: Stamp, call: &Call<'_>, trail: &mut Trail, out: &mut Sink<'_>) {
        self.call(stamp, call, trail, out);
        if let Some(known) = self.recent.back_mut() {
            let outcome = Outcome::of_status(call.status.as_deref().unwrap_or_default());
            known.state = State::Ended;
            stamp.emit(out, known.key, result(&known.id, outcome), None);
        }
    }

    pub fn output(
        &mut self,
        stamp: Stamp,
        output: &Output<'_>,
        trail: &mut Trail,
        out: &mut Sink<'_>,
    ) {
        let Some(id) = output.call_id.as_deref() else { return out.skip(stamp.at, "no_call") };
        let text = output.output.as_ref().and_then(|output| output.text());
        let verdict = output.output.as_ref().map_or(Verdict::Silent, Verdict::of);
        match self.recent.iter_mut().rfind(|known| known.id == id) {
            Some(known) if matches!(known.state, State::Open | State::Abandoned) => {
                let outcome = known.close(verdict);
                let result = result(id, outcome).child_agent_id(known.child.as_deref());
                stamp.emit(out, known.key, result, text);
            }
            Some(_) => {
                let further = System::new("further_output").call_id(Some(id));
                stamp.emit(out, trail.aside(None, "further_output"), further, text);
            }
            None => {
                let outcome = match verdict {
                    Verdict::Ended(outcome) => outcome,
                    Verdict::ScriptCompleted { printed, .. } => printed,
                    Verdict::Silent => Outcome::UNOBSERVED,
                };
                let key = trail.step(Some(id), || Key::new("output"));
                stamp.emit(out, key, result(id, outcome), text);
            }
        }
    }

    /// Gives up on the calls that a killed run left open, so that no later step is taken for theirs.
    pub fn abandon(&mut self) {
        for known in self.recent.iter_mut().filter(|known| known.state == State::Open) {
            known.state = State::Abandoned;
        }
    }

    /// Notes telemetry, and returns the actions in it that no tool call stands for.
    pub fn report<'r>(&mut self, activity: Activity, report: &'r Report<'_>) -> Vec<Action<'r>> {
        let outcome = Outcome::of_report(report);
        let id = report.id.as_deref();
        let owner = match self.recent.iter_mut().rfind(|known| Some(&*known.id) == id) {
            Some(known) if known.state == State::Lingering && activity == Activity::Command => {
                Some(known)
            }
            Some(known) => {
                known.reported = known.reported.and(outcome);
                if activity == Activity::Subagent && is_spawn(report) {
                    known.reported = known.reported.and(Outcome::OK);
                    known.child = report.agent_thread_id.as_deref().map(str::to_owned);
                }
                return Vec::new();
            }
            None if activity == Activity::Subagent => return Vec::new(),
            None => self.script_of(report),
        };
        let call_id = owner.map(|known| {
            known.reported = known.reported.and(outcome);
            known.steps += 1;
            known.id.clone()
        });
        let action = System::new(&*report.tag)
            .call_id(call_id)
            .status(Some(outcome.status))
            .exit_code(outcome.exit_code);
        actions(action, activity, report)
    }

    /// The script that ran a step: one that quotes it, or else the only one that is running.
    fn script_of(&mut self, step: &Report<'_>) -> Option<&mut Known> {
        let line = step.command.as_ref().map(|command| command.line());
        let line = line.as_ref().map(Text::decode);
        let file = || step.changes.as_ref()?.keys().next()?.rsplit(['/', '\\']).next();
        // A script quotes a command with escapes, so only a stretch without any can be compared.
        let words = line.as_deref().or_else(file).and_then(|words| {
            words.split(['"', '\'', '`', '\\', '\n', '\t']).max_by_key(|stretch| stretch.len())
        });
        let quotes = |script: &str| words.is_some_and(|words| script.contains(words));

        let is_running = |known: &Known| known.script.is_some() && known.state == State::Open;
        let alone = self.recent.iter().filter(|known| is_running(known)).count() == 1;
        let candidates = self.recent.iter_mut().filter(|known| known.state != State::Ended);
        let ranked = candidates.filter_map(|known| {
            let (quoted, running) = (quotes(known.script.as_deref()?), is_running(known));
            (quoted || (running && alone)).then_some(((!quoted, !running, known.steps), known))
        });
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, known)| known)
    }
}

impl Known {
    fn close(&mut self, verdict: Verdict) -> Outcome {
        let outcome = match verdict {
            Verdict::Ended(outcome) => outcome,
            Verdict::Silent if self.script.is_some() && self.reported.status != Status::Failed => {
                Outcome::UNOBSERVED
            }
            Verdict::Silent => self.reported,
            // What a script printed is surely its own, whereas its steps are matched to it.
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
        let runs_commands = |script: &str| {
            ["exec_command", "shell", "write_stdin"].iter().any(|tool| script.contains(tool))
        };
        if self.script.as_deref().is_none_or(runs_commands) {
            Outcome::UNOBSERVED
        } else {
            Outcome::OK
        }
    }
}

fn result(call_id: &str, outcome: Outcome) -> ToolResult<'_> {
    ToolResult::new(call_id, outcome.status).exit_code(outcome.exit_code)
}

fn is_spawn(report: &Report<'_>) -> bool {
    report.agent_thread_id.is_some() && report.kind.as_deref().is_none_or(|kind| kind == "started")
}

/// `action` with its kind, file and text: once, or for a patch once for each file.
fn actions<'r>(action: System<'r>, activity: Activity, report: &'r Report<'_>) -> Vec<Action<'r>> {
    let (kind, file) = match (activity, &report.changes) {
        (Activity::Patch, Some(changes)) if !changes.is_empty() => {
            let edit = |(file, change): (&'r Str<'_>, &'r Change<'_>)| {
                let edit = action.clone().tool_kind(Some(kind_of_change(change)));
                (edit.file_path(Some(file)), change.unified_diff.clone())
            };
            return changes.iter().map(edit).collect();
        }
        (Activity::Patch, _) => (ToolKind::Edit, None),
        (Activity::Command, _) => match report.parsed_cmd.as_deref() {
            Some([only]) => match only.tag.as_deref() {
                Some("read") => (ToolKind::Read, only.path.as_ref()),
                Some("search" | "list_files") => (ToolKind::Search, None),
                _ => (ToolKind::Execute, None),
            },
            _ => (ToolKind::Execute, None),
        },
        (Activity::WebSearch, _) => (ToolKind::Search, None),
        (Activity::ImageView, _) => (ToolKind::Read, report.path.as_ref()),
        (Activity::Subagent | Activity::OtherTool, _) => (ToolKind::Other, None),
    };
    let command = report.command.as_ref().map(|command| command.line());
    vec![(action.tool_kind(Some(kind)).file_path(file).command(command), report.text.clone())]
}

fn kind_of_change(change: &Change<'_>) -> ToolKind {
    match (change.tag.as_deref(), &change.move_path) {
        (Some("delete"), _) => ToolKind::Delete,
        (_, Some(_)) => ToolKind::Move,
        _ => ToolKind::Edit,
    }
}
