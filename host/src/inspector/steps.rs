//! Writes steps and turns as arrays. They make up most of the page, and as objects their keys would
//! take more room than their values. `page/steps.js` reads the same positions.

use foldhash::HashMap;
use harnesslens_adapter_api::event::{Origin, Purpose};
use harnesslens_core::analysis::Time;
use harnesslens_core::analysis::timeline::{Response, Step, StepKind, Tool, Turn};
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
    names: Vec<String>,
    indexes: HashMap<String, usize>,
}

impl<'a> Encoder<'a> {
    pub fn new(clock: Clock<'a>, started: i64) -> Self {
        Self { clock, started, names: Vec::new(), indexes: HashMap::default() }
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
        ]))
    }

    /// A step that is only text, and whose text was not asked for, is written as `0`, so that
    /// the later steps keep their indexes.
    pub fn step(&mut self, step: &Step) -> Value {
        let time = step.timestamp.map(|time| self.clock.read(time) - self.started);
        trimmed(match &step.kind {
            StepKind::UserMessage { origin: Origin::Human } => self.message(time, step, "Prompt"),
            StepKind::UserMessage { origin: Origin::Agent } => {
                self.message(time, step, "Task from another agent")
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
            StepKind::Compaction { tokens_before, tokens_after, .. } => {
                json!(["c", time, tokens_before, tokens_after])
            }
        })
    }

    fn message(&mut self, time: Option<i64>, step: &Step, label: &str) -> Value {
        json!(["m", time, self.name_index(Some(label)), step.size, step.text])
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
            tool.command.as_ref().or(step.text.as_ref()),
            tool.result_text,
        ])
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
