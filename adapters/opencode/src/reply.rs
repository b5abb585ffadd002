//! Messages in the assistant's role: model calls, and the few that the harness makes up.

use harnesslens_adapter_api::event::{
    AssistantMessage, Body, Compaction, ModelResponse, Purpose, System, Thinking,
};
use harnesslens_adapter_api::{Sink, Usage};

use crate::read::{Parsed, Session, Turn};
use crate::record::Part;
use crate::tool::{self, Caller};
use crate::usage;

const UNFINISHED: &str = "the usage of a call that was cut short or is still running";

pub fn read(turn: &Turn<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
    let message = &turn.message.value;
    // Releases without a marker show a compaction only by its summary.
    if message.is_summary() && !std::mem::take(&mut session.awaits_summary) {
        turn.message.emit(turn.event(turn.stamp.message(), Compaction::new()), out);
    }
    let caller = calls(turn, out);
    for (key, parsed) in &turn.parts {
        let part = &parsed.value;
        let body: Body<'_> = match &*part.kind {
            "text" if message.is_summary() => System::new("compaction_summary").into(),
            "text" => AssistantMessage::new().response_id(Some(turn.id)).into(),
            "reasoning" => Thinking::new().response_id(Some(turn.id)).into(),
            "retry" | "file" | "agent" => System::new(&part.kind).into(),
            kind => {
                match kind {
                    "tool" => tool::read(turn, *key, parsed, caller, session, out),
                    "step-start" | "step-finish" => out.skip(parsed.at, "step"),
                    "patch" | "snapshot" => out.skip(parsed.at, "snapshot"),
                    _ => out.unknown(parsed.at, *key, turn.created, kind),
                }
                continue;
            }
        };
        parsed.emit(turn.part_event(*key, part, body).text(part.text.as_ref()), out);
    }
}

/// Emits the model calls of a message, and says who called its tools.
fn calls(turn: &Turn<'_>, out: &mut Sink<'_>) -> Caller {
    let record = &turn.message;
    if record.is_damaged() || parts_of(turn, &["step-finish"]).nth(1).is_some() {
        steps(turn, out);
        return Caller::Model;
    }
    let usage = usage::lanes(record.at, record.value.tokens.as_ref(), out);
    let has_ended = record.value.completed().is_some() || record.value.error.is_some();
    if !has_ended && usage::is_blank(usage) && opening(turn).is_none() {
        // Its key is not known until the model answers, and an export would keep a provisional one.
        out.skip(record.at, "unanswered");
        if !turn.is_copy {
            out.not_recorded(record.at, UNFINISHED);
        }
        return Caller::Model;
    }
    let answered = parts_of(turn, &["step-start", "step-finish", "text", "reasoning"]).next();
    if answered.is_some() || !usage::is_blank(usage) {
        call(turn, usage, out);
        return Caller::Model;
    }
    // No model has answered: the user ran a tool, or the request failed.
    let subtype = if record.value.error.is_some() { "failed_request" } else { "local_reply" };
    record.emit(turn.event(turn.stamp.message(), System::new(subtype)), out);
    Caller::User
}

fn call(turn: &Turn<'_>, usage: Usage, out: &mut Sink<'_>) {
    let (record, message) = (&turn.message, &turn.message.value);
    let blank = usage::is_blank(usage);
    // A message ends only when its tools have, so with tools its length is not the call's.
    let end = message.completed().filter(|_| parts_of(turn, &["tool"]).next().is_none());
    let error = message.error.as_ref().and_then(|error| error.name.as_ref());
    let response = response(turn, if blank { Usage::new() } else { usage })
        .response_id(Some(turn.id))
        .stop_reason(message.finish.as_ref().or(error))
        .duration_ms(end.zip(turn.created).and_then(|(end, start)| end.since(start)));
    let mut event = turn.event(turn.stamp.call(0, usage, opening(turn)), response);
    if blank && turn.is_copy && message.completed().is_none() {
        // It was forked in mid-call. Only the original can gain the usage.
        event.replayed = true;
    } else if blank {
        out.not_recorded(record.at, UNFINISHED);
    }
    record.emit(event, out);
}

/// Takes the calls from the parts, for a message that is damaged or holds several. Early releases
/// put a whole turn in one message, whose own `tokens` are those of the last step.
fn steps(turn: &Turn<'_>, out: &mut Sink<'_>) {
    out.skip(turn.message.at, "envelope");
    for (index, step) in parts_of(turn, &["step-finish"]).enumerate() {
        let usage = usage::lanes(step.at, step.value.tokens.as_ref(), out);
        let response = response(turn, usage)
            .response_id((index == 0).then_some(turn.id))
            .stop_reason(step.value.reason.as_ref());
        step.emit(turn.event(turn.stamp.call(index, usage, opening(turn)), response), out);
    }
}

fn response<'t>(turn: &'t Turn<'_>, usage: Usage) -> ModelResponse<'t> {
    let message = &turn.message.value;
    ModelResponse::new(usage)
        .model(message.model.as_ref())
        .purpose(message.is_summary().then_some(Purpose::Compaction))
}

fn opening<'t>(turn: &'t Turn<'_>) -> Option<&'t Part<'t>> {
    parts_of(turn, &["reasoning", "text", "tool"]).next().map(|part| &part.value)
}

fn parts_of<'t>(
    turn: &'t Turn<'_>,
    kinds: &'static [&str],
) -> impl Iterator<Item = &'t Parsed<'t, Part<'t>>> {
    turn.parts.iter().map(|(_, part)| part).filter(|part| kinds.contains(&&*part.value.kind))
}
