//! The words for each step of a timeline.

use harnesslens_adapter_api::event::{Origin, Purpose};
use harnesslens_core::analysis::timeline::{
    Arrival, ArrivalKind, Compaction, Fall, Jump, Response, Step, StepKind, Tool,
};

use crate::output::name_of;
use crate::output::units::{self, exact, or_dash};

const MOST_ARRIVALS: usize = 4;

/// The two parts of a step's line.
pub struct Description {
    pub label: String,
    pub figures: String,
}

impl Description {
    pub fn new(label: impl Into<String>, figures: impl Into<String>) -> Self {
        Self { label: label.into(), figures: figures.into() }
    }
}

/// `None` for a step that is only text, if its text was not asked for.
pub fn step(step: &Step, workspace: Option<&str>) -> Option<Description> {
    let size = step.size.map(units::bytes).unwrap_or_default();
    Some(match &step.kind {
        StepKind::UserMessage { origin: Origin::Human } => Description::new("Prompt", size),
        StepKind::UserMessage { origin } => {
            Description::new(format!("Message from the {}", name_of(origin)), size)
        }
        StepKind::System { queued_prompt: true, .. } => {
            Description::new("Prompt, sent in mid-turn", size)
        }
        StepKind::System { .. } | StepKind::AssistantMessage | StepKind::Thinking
            if step.text.is_none() =>
        {
            return None;
        }
        StepKind::System { subtype, .. } => Description::new(format!("System: {subtype}"), size),
        StepKind::AssistantMessage => Description::new("  Answer", size),
        StepKind::Thinking => Description::new("  Thinking", size),
        StepKind::ModelResponse(response) => model_call(response),
        StepKind::UsageReport { model, usage, cost_usd } => Description::new(
            format!("Usage reported for {}", model.as_deref().unwrap_or("the session")),
            format!("{} tokens{}", or_dash(usage.total().map(exact)), cost(*cost_usd)),
        ),
        StepKind::Tool(tool) => tool_call(tool, workspace),
        StepKind::Compaction(it) => compaction(it),
        StepKind::UnrecordedCall { not_recorded } => {
            Description::new("Model call", format!("not recorded: {not_recorded}"))
        }
        StepKind::Unknown { native_type } => {
            Description::new(format!("Unknown record: {native_type}"), "")
        }
    })
}

fn model_call(response: &Response) -> Description {
    let role = match response.purpose {
        None => "",
        Some(Purpose::Compaction) => ", to compact",
        Some(_) => ", a side call",
    };
    let label = format!("{}{role}", response.model.as_deref().unwrap_or("Model call"));
    if response.usage.total().is_none() {
        // A total of its turn or session may hold them, so they need not be missing.
        return Description::new(label, "no token counts of its own");
    }
    let context = or_dash(response.context_tokens.map(exact));
    let change = context_change(response);
    let output = or_dash(response.usage.output.map(exact));
    let cost = cost(response.cost_usd);
    Description::new(label, format!("context {context}{change}  out {output}{cost}"))
}

/// Most calls cost a few cents, so this has one more decimal than a total.
fn cost(usd: Option<f64>) -> String {
    match usd {
        Some(usd) if usd > 0.0 && usd < 0.0005 => "  <$0.001".into(),
        Some(usd) => format!("  ${usd:.3}"),
        None => String::new(),
    }
}

fn context_change(response: &Response) -> String {
    let Some(delta) = response.context_delta else { return String::new() };
    let amount = exact(delta.unsigned_abs());
    if delta >= 0 {
        format!(" (+{amount})")
    } else if response.shrink().is_some() {
        format!(" (-{amount}, unexplained)")
    } else {
        format!(" (-{amount})")
    }
}

fn compaction(compaction: &Compaction) -> Description {
    let Fall { before, after, by_harness } = compaction.fall();
    let label = match &compaction.trigger {
        Some(trigger) => format!("Compaction ({trigger})"),
        None => "Compaction".into(),
    };
    if before.is_none() && after.is_none() {
        return Description::new(label, "");
    }
    let before = or_dash(before.map(exact));
    let after = or_dash(after.map(exact));
    let measure = if by_harness { "as the harness counts" } else { "from call to call" };
    Description::new(label, format!("{before} to {after}, {measure}"))
}

fn tool_call(tool: &Tool, workspace: Option<&str>) -> Description {
    let indent = if tool.nested { "    " } else { "  " };
    let name = tool_and_file(tool.tool_name.as_deref(), tool.file_path.as_deref(), workspace);
    let mut figures = Vec::new();
    if !tool.answered {
        figures.push("no result".to_owned());
    } else if tool.failed() {
        figures.push(match (tool.exit_code, tool.status_code) {
            (Some(code), _) => format!("FAILED, exit {code}"),
            (None, Some(code)) => format!("FAILED, HTTP {code}"),
            (None, None) => "FAILED".into(),
        });
    }
    figures.extend(tool.duration_ms.map(units::duration));
    figures.extend(tool.result_size.map(units::bytes));
    Description::new(format!("{indent}{name}"), figures.join("  "))
}

/// What came just before a jump, largest first.
pub fn before_jump(jump: &Jump, workspace: Option<&str>) -> String {
    let mut arrivals: Vec<_> =
        jump.preceded_by.iter().take(MOST_ARRIVALS).map(|it| arrival(it, workspace)).collect();
    if jump.preceded_by.len() > MOST_ARRIVALS {
        arrivals.push(format!("{} more", jump.preceded_by.len() - MOST_ARRIVALS));
    }
    let agent = if jump.agent_id.is_some() { "in a subagent: " } else { "" };
    let arrivals =
        if arrivals.is_empty() { "nothing is recorded".into() } else { arrivals.join(", ") };
    format!("{agent}{arrivals}")
}

fn arrival(arrival: &Arrival, workspace: Option<&str>) -> String {
    let name = match arrival.kind {
        ArrivalKind::ToolResult => {
            tool_and_file(arrival.tool_name.as_deref(), arrival.file_path.as_deref(), workspace)
        }
        ArrivalKind::Prompt => "a prompt".into(),
        ArrivalKind::ModelOutput => "the model's output".into(),
        ArrivalKind::HarnessText => "text from the harness".into(),
    };
    let tokens = arrival.tokens.map(|tokens| units::counted(tokens, "token"));
    format!("{name} ({})", or_dash(arrival.size.map(units::bytes).or(tokens)))
}

/// A tool's name, and the file that it was called on. A file in `workspace` is named from there.
fn tool_and_file(name: Option<&str>, file: Option<&str>, workspace: Option<&str>) -> String {
    let name = name.unwrap_or("(result of no call)");
    let Some(file) = file else { return name.into() };
    let relative = workspace
        .and_then(|workspace| file.strip_prefix(workspace))
        .and_then(|rest| rest.strip_prefix(['/', '\\']));
    format!("{name} {}", relative.unwrap_or(file))
}
