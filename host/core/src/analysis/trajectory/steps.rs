//! Gathers one agent's events into steps. A model call, what it said and the tools that it called
//! are one step, in whatever order the adapter gives them.

use foldhash::HashMap;
use harnesslens_adapter_api::event::{self, Body, ModelResponse, Origin, Status, UsageReport};
use harnesslens_adapter_api::{Amount, Key, Str, Usage};
use serde_json::{Map, Value};

use super::format::{
    ContextManagement, Metrics, Source, Step, StepExtra, ToolCall, ToolCallExtra, ToolResult,
    ToolResultExtra,
};
use crate::analysis::Time;
use crate::price::{Price, Usd};
use crate::privacy::Excerpt;
use crate::scan::Row;

/// What steps have used.
#[derive(Debug, Clone, Copy, Default)]
pub struct Spending {
    pub usage: Usage,
    pub estimated: Usd,
    pub is_priced: bool,
    /// Whether some tokens have no price, so that the estimate is too low.
    pub lacks_price: bool,
    pub recorded: Usd,
}

impl Spending {
    pub fn add(&mut self, other: Self) {
        self.usage = self.usage.plus(other.usage);
        self.estimated += other.estimated;
        self.is_priced |= other.is_priced;
        self.lacks_price |= other.lacks_price;
        self.recorded += other.recorded;
    }
}

#[derive(Default)]
pub struct AgentSteps {
    pub steps: Vec<Step>,
    pub spending: Spending,
    by_response: HashMap<Key, usize>,
    /// The step of each tool call that has no result yet, by the call's event id.
    by_call: HashMap<Key, usize>,
    /// The latest reply of this turn.
    reply: Option<usize>,
    /// The latest reply that has an id.
    last_named: Option<usize>,
}

impl AgentSteps {
    pub fn add(&mut self, row: &Row<'_>) {
        self.spending.recorded += row.recorded_usd().unwrap_or_default().into();
        let text = row.content.text.as_ref();
        match &row.event.body {
            Body::UserMessage(message) => self.message(row, message.origin, "user_message"),
            Body::System(system) if system.tool_kind.is_none() => {
                self.message(row, system.origin.unwrap_or(Origin::Harness), &system.subtype);
            }
            Body::AssistantMessage(message) => {
                let step = self.part_of_reply(row, message.response_id.as_deref());
                append(&mut step.message, text, &mut step.extra);
            }
            Body::Thinking(thinking) if text.is_some() => {
                let step = self.part_of_reply(row, thinking.response_id.as_deref());
                append(step.reasoning_content.get_or_insert_default(), text, &mut step.extra);
            }
            Body::ModelResponse(call) => self.model_call(row, call),
            Body::UsageReport(report) if report.usage.total() > Some(0) => self.report(row, report),
            Body::ToolCall(call) => self.tool_call(row, call),
            Body::ToolResult(result) => self.tool_result(row, result),
            Body::Compaction(_) => {
                let change = ContextManagement { kind: "compaction", boundary: "replace" };
                self.begin(row, Source::System).extra.context_management = Some(change);
                self.reply = None;
            }
            _ => {}
        }
    }

    fn begin(&mut self, row: &Row<'_>, source: Source) -> &mut Step {
        self.steps.push_mut(Step::new(source, row.event.time.map(Time), row.id.to_string()))
    }

    /// What the harness adds to the context is a step only if its text is shown.
    fn message(&mut self, row: &Row<'_>, origin: Origin, subtype: &str) {
        let text = row.content.text.as_ref();
        let step = match origin {
            Origin::Human | Origin::Agent => {
                self.reply = None;
                let step = self.begin(row, Source::User);
                step.extra.origin = Some(origin);
                step
            }
            _ if text.is_none() => return,
            _ => {
                let step = self.begin(row, Source::System);
                step.extra.subtype = Some(subtype.into());
                step
            }
        };
        append(&mut step.message, text, &mut step.extra);
    }

    /// The step of the reply with this id. Without one, a reply ends at its first tool result.
    fn part_of_reply(&mut self, row: &Row<'_>, response_id: Option<&str>) -> &mut Step {
        let known = match response_id {
            Some(id) => self.by_response.get(&Key::new(id)).copied(),
            None => self.reply.filter(|&at| self.steps[at].observation.is_none()),
        };
        let at = known.unwrap_or_else(|| self.begin_reply(row, response_id));
        self.reply = Some(at);
        &mut self.steps[at]
    }

    fn begin_reply(&mut self, row: &Row<'_>, response_id: Option<&str>) -> usize {
        let at = self.steps.len();
        self.begin(row, Source::Agent);
        if let Some(id) = response_id {
            self.by_response.insert(Key::new(id), at);
            self.last_named = Some(at);
        }
        at
    }

    fn model_call(&mut self, row: &Row<'_>, call: &ModelResponse<'_>) {
        let id = call.response_id.as_deref();
        let by_id = id.and_then(|id| self.by_response.get(&Key::new(id)).copied());
        // The parts of a reply may lack the id that its call has.
        let is_of_another = |&at: &usize| id.is_some() && self.last_named == Some(at);
        let latest = self.reply.filter(|at| call.purpose.is_none() && !is_of_another(at));
        let waiting = by_id.or(latest).filter(|&at| self.steps[at].llm_call_count.is_none());
        let at = waiting.unwrap_or_else(|| self.begin_reply(row, id));
        if call.purpose.is_none() {
            self.reply = self.reply.max(Some(at));
        }
        let metrics = self.spend(row, call.usage);
        let step = &mut self.steps[at];
        step.llm_call_count = Some(1);
        step.model_name = owned(&call.model);
        step.metrics = metrics;
        step.extra.event_id = row.id.to_string();
        step.extra.purpose = call.purpose;
        step.extra.billed_model = owned(&call.billed_model);
        step.extra.provider = owned(&call.provider);
        step.extra.speed = owned(&call.speed);
        step.extra.service_tier = owned(&call.service_tier);
    }

    fn report(&mut self, row: &Row<'_>, report: &UsageReport<'_>) {
        let metrics = self.spend(row, report.usage);
        let step = self.begin(row, Source::Agent);
        step.model_name = owned(&report.model);
        step.metrics = metrics;
        step.extra.basis = Some(report.basis.to_string());
        step.extra.provider = owned(&report.provider);
        step.extra.speed = owned(&report.speed);
        step.extra.service_tier = owned(&report.service_tier);
    }

    fn spend(&mut self, row: &Row<'_>, usage: Usage) -> Option<Metrics> {
        usage.total()?;
        let estimated = row.price.as_ref().and_then(Price::usd);
        self.spending.add(Spending {
            usage,
            estimated: estimated.unwrap_or_default(),
            is_priced: estimated.is_some(),
            lacks_price: estimated.is_none(),
            ..Spending::default()
        });
        Some(Metrics::new(usage, row.cost_usd(), row.recorded_usd().map(Amount::to_f64)))
    }

    fn tool_call(&mut self, row: &Row<'_>, call: &event::ToolCall<'_>) {
        let (input, command) = (row.content.text.as_ref(), row.content.command.as_ref());
        let step = self.part_of_reply(row, call.response_id.as_deref());
        step.extra.truncated |= input.or(command).is_some_and(Excerpt::is_cut);
        step.tool_calls.push(ToolCall {
            tool_call_id: call.call_id.to_string(),
            function_name: call.name.to_string(),
            arguments: arguments(input, command),
            extra: ToolCallExtra {
                tool_kind: call.kind,
                file_path: owned(&call.file_path),
                skill: owned(&call.skill),
                mcp_server: owned(&call.mcp_server),
                subagent_type: owned(&call.subagent_type),
            },
        });
        self.by_call.extend(self.reply.map(|at| (row.id, at)));
    }

    fn tool_result(&mut self, row: &Row<'_>, result: &event::ToolResult<'_>) {
        let of_call = row.call.and_then(|call| self.by_call.remove(&call.id));
        let step = match of_call {
            Some(at) => &mut self.steps[at],
            None => self.begin(row, Source::System),
        };
        let text = row.content.text.as_ref();
        step.extra.truncated |= text.is_some_and(Excerpt::is_cut);
        let call_id = Some(result.call_id.to_string());
        let is_error = match result.status {
            Status::Ok => Some(false),
            Status::Failed => Some(true),
            _ => None,
        };
        step.observation.get_or_insert_default().results.push(ToolResult {
            source_call_id: call_id.clone().filter(|_| of_call.is_some()),
            content: text.map(|text| text.value().clone()),
            subagent_trajectory_ref: Vec::new(),
            extra: ToolResultExtra {
                is_error,
                exit_code: result.exit_code,
                duration_ms: row.tool_duration_ms(),
                call_id: call_id.filter(|_| of_call.is_none()),
            },
            child_agent_id: owned(&result.child_agent_id),
        });
    }
}

impl Step {
    pub fn new(source: Source, timestamp: Option<Time>, event_id: String) -> Self {
        Self {
            step_id: 0,
            timestamp,
            source,
            model_name: None,
            message: String::new(),
            reasoning_content: None,
            tool_calls: Vec::new(),
            observation: None,
            metrics: None,
            llm_call_count: None,
            extra: StepExtra { event_id, ..StepExtra::default() },
        }
    }
}

fn append(whole: &mut String, text: Option<&Excerpt>, extra: &mut StepExtra) {
    let Some(text) = text else { return };
    if !whole.is_empty() {
        whole.push_str("\n\n");
    }
    whole.push_str(text.value());
    extra.truncated |= text.is_cut();
}

/// The format needs an object. Input that is none, or was cut short, becomes the text of `input`.
fn arguments(input: Option<&Excerpt>, command: Option<&Excerpt>) -> Map<String, Value> {
    let (key, text) = match (input, command) {
        (Some(input), _) => ("input", input.value()),
        (None, Some(command)) => ("command", command.value()),
        (None, None) => return Map::new(),
    };
    let object = serde_json::from_str(text).ok().filter(|_| input.is_some());
    object.unwrap_or_else(|| Map::from_iter([(key.to_owned(), text.as_str().into())]))
}

fn owned(name: &Option<Str<'_>>) -> Option<String> {
    name.as_deref().map(str::to_owned)
}
