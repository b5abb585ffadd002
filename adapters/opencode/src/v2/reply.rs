//! Messages that are model calls: replies, and the summaries of compactions.

use harnesslens_adapter_api::event::{
    AssistantMessage, Body, Compaction, ModelResponse, Purpose, System, Thinking,
};
use harnesslens_adapter_api::{Amount, Lack, Sink, Text, Usage, json};
use harnesslens_adapter_sqlite::Parsed;

use super::record::Item;
use super::{History, Turn};
use crate::key::Mark;
use crate::session::{Session, lacks_usage};
use crate::tool::{self, Caller, Invocation};
use crate::usage::{Counts, Overlap};

pub fn read(turn: &Turn<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
    // Rows of `session_part` replace the content.
    let stored: Vec<_> = turn.row.parts.iter().map(|part| part.parse::<Item<'_>>(out)).collect();
    let mut items = Vec::new();
    for part in &stored {
        items.push(part.as_ref().map(|part| Parsed {
            at: part.at,
            raw: part.raw,
            value: &part.value,
        }));
    }
    if stored.is_empty() {
        for item in turn.message.value.content.iter().flatten() {
            items.push(Some(Parsed {
                at: turn.message.at,
                raw: Some(item.raw),
                value: &item.value,
            }));
        }
    }
    let opening = items.iter().flatten().next().map(|item| mark(item.value, turn));
    call(turn, opening, overlap(turn, session), out);
    for (index, item) in items.iter().enumerate() {
        if let Some(item) = item {
            content(turn, index, item, session, out);
        }
    }
}

fn mark<'a>(item: &'a Item<'_>, turn: &Turn<'a>) -> Mark<'a> {
    match (&item.id, item.time.and_then(|time| time.created)) {
        (Some(call_id), _) => Mark::Call(call_id),
        (None, Some(start)) => Mark::Start(Some(start)),
        (None, None) => turn.after_prompt,
    }
}

/// The upgrade copies counts unchanged and drops their total. That matters where the copy is all
/// that is left of a message, which then lacks the time at which it had streamed.
fn overlap(turn: &Turn<'_>, session: &Session<'_>) -> Overlap {
    let message = &turn.message.value;
    let may_be_old = match turn.history {
        History::Upgraded => false,
        History::Forked(_) => turn.context.is_copy,
        History::Alone => true,
    };
    let is_old = may_be_old && message.time.is_none_or(|time| time.streamed.is_none());
    match (session.release, &message.model) {
        (Some(release), Some(model)) if is_old => {
            release.overlap(model.provider.as_deref(), model.id.as_deref())
        }
        _ => Overlap::default(),
    }
}

fn call(turn: &Turn<'_>, opening: Option<Mark<'_>>, overlap: Overlap, out: &mut Sink<'_>) {
    let record = &turn.message;
    let message = &turn.message.value;
    let context = &turn.context;
    let time = message.time.unwrap_or_default();
    let has_finished = message.finish.is_some() && message.error.is_none();
    let usage = usage(turn, has_finished, overlap, out);
    if usage.is_none() && opening.is_none() && !has_finished {
        if message.error.is_none() && time.completed.is_none() {
            // A retry gives it another time, and so another key, until the model answers.
            out.skip(record.at, "unanswered");
            context.lacks_call(record, out);
        } else {
            turn.emitter().emit(System::new("failed_request"), None, out);
        }
        return;
    }
    let error = message.error.as_ref().and_then(|error| error.kind.as_ref());
    let response = response(turn, usage)
        .stop_reason(error.or(message.finish.as_ref()))
        .duration_ms(time.streamed.zip(context.created).and_then(|(end, start)| end.since(start)));
    let key = context.message_key.call(0, opening.unwrap_or(turn.after_prompt));
    let emitter = turn.emitter().key(key);
    emitter.emit(response, None, out);
    if usage.is_none() {
        lacks_usage(emitter, out);
    }
}

/// The message's usage, unless it has none yet or holds only zeros.
fn usage(turn: &Turn<'_>, is_due: bool, overlap: Overlap, out: &mut Sink<'_>) -> Option<Usage> {
    let tokens = turn.message.value.tokens.as_ref();
    if tokens.is_none() && !is_due {
        return None;
    }
    let counts = Counts::read(turn.message.at, tokens, out);
    (!counts.is_blank()).then(|| counts.lanes(overlap))
}

fn response<'t>(turn: &'t Turn<'_>, usage: Option<Usage>) -> ModelResponse<'t> {
    let message = &turn.message.value;
    let model = message.model.as_ref();
    ModelResponse::new(usage.unwrap_or_default())
        .response_id(Some(turn.row.id))
        .model(model.and_then(|model| model.id.as_ref()))
        .provider(model.and_then(|model| model.provider.as_ref()))
        .recorded_usd(message.cost.and_then(Amount::positive))
}

fn content(
    turn: &Turn<'_>,
    index: usize,
    parsed: &Parsed<'_, &Item<'_>>,
    session: &mut Session<'_>,
    out: &mut Sink<'_>,
) {
    let item = parsed.value;
    let context = &turn.context;
    // Version 1 opens a reply with a `step-start` part, which the upgrade drops. Leaving its place
    // free gives a copy the key of its original.
    let key = context.message_key.part(index + 1, mark(item, turn));
    let emitter = context.emitter(parsed).key(key);
    let body: Body<'_> = match item.kind.as_deref() {
        Some("text") => AssistantMessage::new().response_id(Some(turn.row.id)).into(),
        Some("reasoning") => Thinking::new().response_id(Some(turn.row.id)).into(),
        Some("tool") => {
            return match invocation(item, turn.row.id) {
                Ok(call) => tool::read(&call, key, parsed, context, session, out),
                Err(error) => out.reject(parsed.at, &error),
            };
        }
        Some(kind) => return emitter.unknown(kind, out),
        None => return out.reject(parsed.at, &json::Error::missing("type")),
    };
    let start = item.time.and_then(|time| time.created);
    emitter.own_time(start).emit(body, item.text.as_ref().map(Text::from), out);
}

fn invocation<'a>(item: &'a Item<'_>, message_id: &'a str) -> Result<Invocation<'a>, json::Error> {
    let name = item.name.as_deref().ok_or_else(|| json::Error::missing("name"))?;
    let id = item.id.as_deref().ok_or_else(|| json::Error::missing("id"))?;
    let state = item.state.as_ref().ok_or_else(|| json::Error::missing("state"))?;
    let error = state.error.as_ref();
    let blocks = state.content.iter().flatten().filter_map(|block| block.text.as_ref());
    let texts = error.and_then(|error| error.message.as_ref()).into_iter().chain(blocks);
    let time = item.time.unwrap_or_default();
    Ok(Invocation {
        caller: Caller::Model(message_id),
        id,
        name,
        status: &state.status,
        input: state.input,
        metadata: state.metadata,
        output: Text::join(texts.map(Text::from)),
        http_status: error.and_then(|error| error.status),
        requested: time.created,
        started: time.ran.or(time.created),
        ended: time.completed,
    })
}

/// One row holds both the compaction and the call that wrote its summary.
pub fn compaction(turn: &Turn<'_>, session: &mut Session<'_>, out: &mut Sink<'_>) {
    let record = &turn.message;
    let message = &turn.message.value;
    let context = &turn.context;
    // This is the key of version 1's marker.
    let emitter = turn.emitter().key(context.message_key.part(0, Mark::Start(None)));
    let is_complete = match message.status.as_deref() {
        Some("completed") => true,
        Some("failed") => false,
        Some("running") => {
            out.skip(record.at, "unanswered");
            return context.lacks_call(record, out);
        }
        Some(status) => {
            return emitter.unknown(&format!("compaction/{status}"), out);
        }
        None => return out.reject(record.at, &json::Error::missing("status")),
    };
    if is_complete {
        emitter.emit(Compaction::new().trigger(message.reason.as_ref()), None, out);
        let summary = message.summary.as_ref().map(Text::from);
        emitter.emit(System::new("compaction_summary"), summary, out);
    } else {
        emitter.emit(System::new("failed_compaction"), None, out);
    }
    let usage = usage(turn, false, Overlap::default(), out);
    if is_complete || usage.is_some() {
        summary_call(turn, usage, session, out);
    }
}

fn summary_call(
    turn: &Turn<'_>,
    usage: Option<Usage>,
    session: &mut Session<'_>,
    out: &mut Sink<'_>,
) {
    let record = &turn.message;
    let context = &turn.context;
    let emitter = turn.emitter().key(context.message_key.call(0, turn.after_prompt));
    emitter.emit(response(turn, usage).purpose(Some(Purpose::Compaction)), None, out);
    if usage.is_some() || context.replayed {
        return;
    }
    // The upgrade copies a compaction without its model and tokens, and keeps them in the totals.
    let is_old = record.value.model.is_none();
    if is_old && context.is_copy {
        // In a fork that version 1 made, they are in the totals of the original too.
        if matches!(turn.history, History::Alone) {
            session.remainder.forget();
        }
    } else if !(is_old && session.remainder.is_known()) {
        emitter.gap(Lack::Usage, "the usage of a compaction's summary", out);
    }
}
