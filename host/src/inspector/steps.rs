//! Writes steps and turns as arrays. They make up most of the page, and as objects their keys would
//! take more room than their values. `page/steps.js` reads the same positions.

use foldhash::HashMap;
use harnesslens_adapter_api::event::{Origin, Purpose, ToolKind};
use harnesslens_core::analysis::Time;
use harnesslens_core::analysis::timeline::{self, Response, Step, StepKind, Tool, Turn};
use harnesslens_core::privacy::Excerpt;
use harnesslens_core::select::Zone;
use jiff::civil::DateTime;
use serde_json::{Value, json};

/// Reads times as the seconds since 1970 on a wall clock in the zone, so that the page shows the
/// same times wherever it is opened.
#[derive(Clone, Copy)]
pub struct Clock<'z>(pub &'z Zone);

impl Clock<'_> {
    pub fn read(&self, Time(time): Time) -> i64 {
        self.0.civil(time).duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs()
    }
}

/// Encodes the steps of one session.
pub struct Encoder<'a> {
    clock: Clock<'a>,
    started: i64,
    max_chars: Option<usize>,
    names: Vec<String>,
    indexes: HashMap<String, usize>,
}

impl<'a> Encoder<'a> {
    pub fn new(clock: Clock<'a>, started: i64, max_chars: Option<usize>) -> Self {
        Self { clock, started, max_chars, names: Vec::new(), indexes: HashMap::default() }
    }

    pub fn into_names(self) -> Vec<String> {
        self.names
    }

    pub fn turn(turn: &Turn) -> Value {
        trimmed(json!([
            turn.start,
            u8::from(turn.prompted),
            turn.model_calls,
            turn.tool_calls,
            turn.failed_tool_calls,
            turn.compactions,
            turn.tokens,
            turn.duration_ms,
            turn.subagent_tokens,
            turn.reported_tokens,
        ]))
    }

    /// A step that is only text, and whose text was not asked for, is written as `0`, so that
    /// the later steps keep their indexes.
    pub fn step(&mut self, step: &Step) -> Value {
        let time = step.timestamp.map(|time| self.clock.read(time) - self.started);
        trimmed(match &step.kind {
            StepKind::UserMessage { origin: Origin::Human } => self.message(time, step, "Prompt"),
            StepKind::UserMessage { origin: Origin::Agent } => {
                self.message(time, step, "Message from another agent")
            }
            StepKind::UserMessage { .. } => self.message(time, step, "Message from the harness"),
            StepKind::System { queued_prompt: true, .. } => {
                self.message(time, step, "Prompt, sent in mid-turn")
            }
            StepKind::Unknown { native_type } => {
                self.message(time, step, &format!("Unknown record: {native_type}"))
            }
            StepKind::AssistantMessage | StepKind::Thinking | StepKind::System { .. }
                if step.text.is_none() =>
            {
                json!(0)
            }
            StepKind::AssistantMessage => self.message(time, step, "Answer"),
            StepKind::Thinking => self.message(time, step, "Thinking"),
            StepKind::System { subtype, .. } => {
                self.message(time, step, &format!("System: {subtype}"))
            }
            StepKind::ModelResponse(response) => self.response(time, response),
            StepKind::UsageReport { model, usage, cost_usd } => {
                json!(["u", time, self.name_index(model.as_deref()), usage.total(), cost_usd])
            }
            StepKind::Tool(tool) => self.tool(time, tool, step),
            StepKind::Compaction(_) => json!(["c", time]),
            StepKind::UnrecordedCall { not_recorded } => {
                json!(["n", time, self.name_index(Some(not_recorded))])
            }
        })
    }

    fn message(&mut self, time: Option<i64>, step: &Step, label: &str) -> Value {
        let is_dialogue = matches!(
            step.kind,
            StepKind::UserMessage { origin: Origin::Human | Origin::Agent }
                | StepKind::System { queued_prompt: true, .. }
                | StepKind::AssistantMessage
        );
        json!([
            if is_dialogue { "m" } else { "h" },
            time,
            self.name_index(Some(label)),
            step.size,
            self.shown(step.text.as_deref())
        ])
    }

    fn response(&mut self, time: Option<i64>, response: &Response) -> Value {
        let purpose = response.purpose.map(|purpose| match purpose {
            Purpose::Compaction => "to compact",
            _ => "side call",
        });
        json!([
            "r",
            time,
            self.name_index(response.model.as_deref()),
            response.usage.additive(),
            response.context_tokens,
            response.context_delta,
            response.context_window,
            response.duration_ms,
            self.name_index(purpose),
            response.cost_usd,
        ])
    }

    fn tool(&mut self, time: Option<i64>, tool: &Tool, step: &Step) -> Value {
        let outcome = if tool.answered { tool.status } else { Some("unanswered") };
        let code = match (tool.exit_code, tool.status_code) {
            (Some(code), _) if code != 0 => Some(format!("exit {code}")),
            (_, Some(code)) => Some(format!("HTTP {code}")),
            _ => None,
        };
        let nested = if tool.nested { Some(1) } else { None };
        let edit = step.text.as_deref().filter(|_| tool.tool_kind == Some(ToolKind::Edit));
        let diff = edit.and_then(|it| Some(self.text(&timeline::diff(it.value())?, it.is_cut())));
        let is_diff = diff.as_ref().map(|_| 1);
        let input = diff.or_else(|| self.shown(tool.command.as_deref().or(step.text.as_deref())));
        json!([
            "t",
            time,
            self.name_index(tool.tool_name.as_deref()),
            self.name_index(outcome),
            tool.duration_ms,
            tool.result_size,
            self.name_index(tool.file_path.as_deref()),
            self.name_index(code.as_deref()),
            nested,
            input,
            self.shown(tool.result_text.as_deref()),
            is_diff,
        ])
    }

    fn shown(&self, excerpt: Option<&Excerpt>) -> Option<Value> {
        excerpt.map(|excerpt| self.text(excerpt.value(), excerpt.is_cut()))
    }

    /// Without the codes that colour a terminal.
    fn text(&self, text: &str, was_cut: bool) -> Value {
        let plain = console::strip_ansi_codes(text);
        let end = self.max_chars.and_then(|chars| plain.char_indices().nth(chars));
        let value = end.map_or(&*plain, |(end, _)| &plain[..end]);
        json!({"value": value, "truncated": was_cut || end.is_some()})
    }

    /// The index of `name` among the session's names, to which it is added if it is new.
    fn name_index(&mut self, name: Option<&str>) -> Option<usize> {
        let name = name?;
        if let Some(&index) = self.indexes.get(name) {
            return Some(index);
        }
        let index = self.names.len();
        self.names.push(name.to_owned());
        self.indexes.insert(name.to_owned(), index);
        Some(index)
    }
}

/// `row` without its trailing nulls.
fn trimmed(mut row: Value) -> Value {
    if let Value::Array(cells) = &mut row {
        while cells.pop_if(|cell| cell.is_null()).is_some() {}
    }
    row
}
