//! Messages in the assistant's role: model calls, and the few that the harness makes up.

use harnesslens_adapter_api::event::{
    AssistantMessage, Body, Compaction, ModelResponse, Purpose, System, Thinking,
};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{Amount, Key, Sink, Text, Usage};
use harnesslens_adapter_sqlite::Parsed;

use super::Turn;
use super::record::Part;
use crate::mend;
use crate::release::Release;
use crate::session::{Session, lacks_usage};
use crate::tool::{self, Caller, Invocation};
use crate::usage::{Counts, Overlap};

pub fn read(turn: &Turn<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
    let message = &turn.message.value;
    let context = &turn.context;
    // Releases without a marker show a compaction only by its summary.
    if message.is_summary() && !std::mem::take(&mut session.awaits_summary) {
        context.emitter(&turn.message).emit(Compaction::new(), None, out);
    }
    // The upgrade to version 2 adds up all these messages, a fork's copies among them.
    match &message.tokens {
        Some(tokens) => session.remainder.deduct(tokens, turn.message.value.cost),
        None => session.remainder.forget(),
    }
    let caller = calls(turn, overlap(turn, session), out);
    for (key, parsed) in &turn.parts {
        let part = &parsed.value;
        let emitter = context.emitter(parsed).key(*key);
        let body: Body<'_> = match &*part.kind {
            "text" if message.is_summary() => System::new("compaction_summary").into(),
            "text" => AssistantMessage::new().response_id(Some(turn.id)).into(),
            "reasoning" => Thinking::new().response_id(Some(turn.id)).into(),
            "retry" | "file" | "agent" => System::new(&part.kind).into(),
            kind => {
                match kind {
                    "tool" => match invocation(part, caller) {
                        Ok(call) => tool::read(&call, *key, parsed, context, session, out),
                        Err(error) => out.reject(parsed.at, &error),
                    },
                    "step-start" | "step-finish" => emitter.skip("step", out),
                    "patch" | "snapshot" => emitter.skip("snapshot", out),
                    _ => emitter.unknown(kind, out),
                }
                continue;
            }
        };
        emitter.own_time(part.start()).emit(body, part.text.as_ref().map(Text::from), out);
    }
}

fn invocation<'a>(part: &'a Part<'_>, caller: Caller<'a>) -> Result<Invocation<'a>, json::Error> {
    let name = part.tool.as_deref().ok_or_else(|| json::Error::missing("tool"))?;
    let id = part.call_id.as_deref().ok_or_else(|| json::Error::missing("callID"))?;
    let state = part.state.as_ref().ok_or_else(|| json::Error::missing("state"))?;
    Ok(Invocation {
        caller,
        id,
        name,
        status: &state.status,
        input: state.input,
        metadata: state.metadata,
        output: state.error.or(state.output).map(Raw::to_text),
        http_status: None,
        requested: part.start(),
        started: part.start(),
        ended: state.time.and_then(|time| time.end),
    })
}

fn overlap(turn: &Turn<'_>, session: &Session<'_>) -> Overlap {
    let release = match session.release {
        Some(release) if !turn.context.is_copy => release,
        release => Release::at_most(release),
    };
    let message = &turn.message.value;
    release.overlap(message.provider.as_deref(), message.model.as_deref())
}

/// Emits the model calls of a message, and says who called its tools.
fn calls<'t>(turn: &Turn<'t>, overlap: Overlap, out: &mut Sink<'_>) -> Caller<'t> {
    let record = &turn.message;
    let context = &turn.context;
    let finished = parts_of(turn, &["step-finish"]).count();
    let last_step = parts_of(turn, &["step-start", "step-finish"]).last();
    if finished > 0 && last_step.is_some_and(|step| step.value.kind == "step-start") {
        context.lacks_call(record, out);
    }
    if record.is_damaged() || finished > 1 {
        steps(turn, overlap, out);
        return Caller::Model(turn.id);
    }
    let counts = Counts::read(record.at, record.value.tokens.as_ref(), out);
    let has_ended = record.value.completed().is_some() || record.value.error.is_some();
    if !has_ended && counts.is_blank() && opening(turn).is_none() {
        // Its key is not known until the model answers, and an export would keep a provisional one.
        out.skip(record.at, "unanswered");
        context.lacks_call(record, out);
        return Caller::Model(turn.id);
    }
    let answered = parts_of(turn, &["step-start", "step-finish", "text", "reasoning"]).next();
    if answered.is_some() || !counts.is_blank() {
        call(turn, counts, overlap, out);
        return Caller::Model(turn.id);
    }
    // No model has answered: the user ran a tool, or the request failed.
    let subtype = if record.value.error.is_some() { "failed_request" } else { "local_reply" };
    context.emitter(record).emit(System::new(subtype), None, out);
    Caller::User
}

fn call(turn: &Turn<'_>, counts: Counts, overlap: Overlap, out: &mut Sink<'_>) {
    let record = &turn.message;
    let message = &turn.message.value;
    let mut context = turn.context;
    let blank = counts.is_blank();
    // If it was forked in mid-call, only the original can gain the usage.
    context.replayed |= blank && context.is_copy && message.completed().is_none();
    let usage = if blank { Usage::new() } else { counts.lanes(overlap) };
    // A message ends only when its tools have, so with tools its length is not the call's.
    let end = message.completed().filter(|_| parts_of(turn, &["tool"]).next().is_none());
    let error = message.error.as_ref().and_then(|error| error.name.as_ref());
    let step = parts_of(turn, &["step-finish"]).next().map(|step| &step.value);
    let cost = if turn.dialect.adds_subagent_cost {
        step.and_then(|step| step.cost)
    } else {
        message.cost
    };
    let response = response(turn, step, usage, cost)
        .stated_total(counts.stated_total())
        .response_id(Some(turn.id))
        .stop_reason(message.finish.as_ref().or(error))
        .duration_ms(end.zip(context.created).and_then(|(end, start)| end.since(start)));
    let emitter = context.emitter(record).key(call_key(turn, 0, counts));
    emitter.emit(response, None, out);
    if blank {
        lacks_usage(emitter, out);
    } else {
        mend::overcounted_call(emitter, counts, usage, out);
    }
}

/// Takes the calls from the parts, for a message that is damaged or holds several. Early releases
/// put a whole turn in one message, whose own `tokens` are those of the last step.
fn steps(turn: &Turn<'_>, overlap: Overlap, out: &mut Sink<'_>) {
    out.skip(turn.message.at, "envelope");
    for (index, step) in parts_of(turn, &["step-finish"]).enumerate() {
        let counts = Counts::read(step.at, step.value.tokens.as_ref(), out);
        let usage = counts.lanes(overlap);
        let response_id = if index == 0 { Some(turn.id) } else { None };
        let response = response(turn, Some(&step.value), usage, step.value.cost)
            .stated_total(counts.stated_total())
            .response_id(response_id)
            .stop_reason(step.value.reason.as_ref());
        let emitter = turn.context.emitter(step).key(call_key(turn, index, counts));
        emitter.emit(response, None, out);
        if counts.is_blank() {
            lacks_usage(emitter, out);
        }
        mend::overcounted_call(emitter, counts, usage, out);
    }
}

fn call_key(turn: &Turn<'_>, step: usize, counts: Counts) -> Key {
    let message_key = turn.context.message_key;
    match opening(turn) {
        Some(part) => message_key.call(step, part.mark()),
        // The overlap depends on the session's release, which a fork does not keep.
        None => message_key.empty_call(step, counts.lanes(Overlap::default())),
    }
}

fn response<'t>(
    turn: &'t Turn<'_>,
    step: Option<&Part<'t>>,
    usage: Usage,
    cost: Option<f64>,
) -> ModelResponse<'t> {
    let message = &turn.message.value;
    let purpose = if message.is_summary() { Some(Purpose::Compaction) } else { None };
    let routed = step.and_then(|step| step.model?.get_str(&["modelID"]));
    ModelResponse::new(usage)
        .model(routed.or(message.model.as_ref().map(Into::into)))
        .provider(message.provider.as_ref())
        .recorded_usd(cost.and_then(Amount::positive))
        .purpose(purpose)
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
