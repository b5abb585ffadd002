//! Writes steps and turns as arrays, because they are most of the page and keys would be most of
//! them. `page/steps.js` reads the same positions.

use foldhash::HashMap;
use harnesslens_adapter_api::event::{Origin, Purpose};
use harnesslens_core::analysis::Time;
use harnesslens_core::analysis::timeline::{Response, Step, StepKind, Tool, Turn};
use harnesslens_core::select::Zone;
use jiff::civil::DateTime;
use serde_json::{Value, json};

/// Reads times as the seconds since 1970 on a wall clock in the zone, so that the page shows the
/// same times wherever it is opened.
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

    /// A step that is only text, and whose text was not asked for, is `0`. It keeps its index.
    pub fn step(&mut self, step: &Step) -> Value {
        let time = step.timestamp.map(|time| self.clock.read(time) - self.started);
        let mut message =
            |label: &str| json!(["m", time, self.name(Some(label)), step.size, step.text]);
        trimmed(match &step.kind {
            StepKind::UserMessage { origin: Origin::Human } => message("Prompt"),
            StepKind::UserMessage { origin: Origin::Agent } => message("Task from another agent"),
            StepKind::UserMessage { .. } => message("Message from the harness"),
            StepKind::System { queued_prompt: true, .. } => message("Prompt, sent in mid-turn"),
            StepKind::Unknown { native_type } => message(&format!("Unknown record: {native_type}")),
            StepKind::AssistantMessage | StepKind::Thinking | StepKind::System { .. }
                if step.text.is_none() =>
            {
                json!(0)
            }
            StepKind::AssistantMessage => message("Answer"),
            StepKind::Thinking => message("Thinking"),
            StepKind::System { subtype, .. } => message(&format!("System: {subtype}")),
            StepKind::ModelResponse(response) => self.response(time, response),
            StepKind::UsageReport { model, usage } => {
                json!(["u", time, self.name(model.as_deref()), usage.total()])
            }
            StepKind::Tool(tool) => self.tool(time, tool, step),
            StepKind::Compaction { tokens_before, tokens_after, .. } => {
                json!(["c", time, tokens_before, tokens_after])
            }
        })
    }

    fn response(&mut self, time: Option<i64>, response: &Response) -> Value {
        let purpose = response.purpose.map(|purpose| match purpose {
            Purpose::Compaction => "to compact",
            _ => "side call",
        });
        json!([
            "r",
            time,
            self.name(response.model.as_deref()),
            response.usage.additive(),
            response.context_tokens,
            response.context_delta,
            response.context_window,
            response.duration_ms,
            self.name(purpose),
        ])
    }

    fn tool(&mut self, time: Option<i64>, tool: &Tool, step: &Step) -> Value {
        let outcome = if tool.answered { tool.status } else { Some("unanswered") };
        let exit = tool.exit_code.filter(|&code| code != 0).map(|code| format!("exit {code}"));
        let code = exit.or(tool.status_code.map(|code| format!("HTTP {code}")));
        json!([
            "t",
            time,
            self.name(tool.tool_name.as_deref()),
            self.name(outcome),
            tool.duration_ms,
            tool.result_size,
            self.name(tool.file_path.as_deref()),
            self.name(code.as_deref()),
            tool.nested.then_some(1),
            tool.command.as_ref().or(step.text.as_ref()),
            tool.result_text,
        ])
    }

    fn name(&mut self, name: Option<&str>) -> Option<usize> {
        Some(*self.indexes.entry(name?.to_owned()).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        }))
    }
}

fn trimmed(mut row: Value) -> Value {
    if let Value::Array(cells) = &mut row {
        while cells.pop_if(|cell| cell.is_null()).is_some() {}
    }
    row
}
