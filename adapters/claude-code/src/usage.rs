//! Folds the rows of a response into one model call.
//!
//! Each block of a response is a row that repeats `message.usage`, and early rows may hold the
//! placeholder from the start of the stream. Tool results can stand between the rows, so a response
//! is only taken to be over when the next one begins.

use std::cmp::Ordering;
use std::collections::VecDeque;

use foldhash::HashSet;
use harnesslens_adapter_api::event::{Kind, ModelResponse, UsageReport};
use harnesslens_adapter_api::{Emitter, Key, Lack, Sink, Str, Usage};

use crate::late_rows::{self, REMEMBERED_CALLS};
use crate::mend::ExportedCalls;
use crate::placeholder::{self, OutputSize};
use crate::record::{Message, Row};
use crate::relay::{self, CallSigns, Turns};
use crate::tokens::{self, ExtraCall};

/// What the agents of a source know of each other's calls.
#[derive(Default)]
pub(crate) struct SeenCalls {
    /// The ids that are on two calls, however unique they look.
    reused_ids: HashSet<Key>,
    /// The calls that were checked for a placeholder. A later copy is not checked, because it may
    /// lack the last row.
    closed: HashSet<Key>,
    /// Further ones. Most sources have no placeholder, so these are hashed only when one is met.
    lately_closed: Vec<Key>,
}

impl SeenCalls {
    pub(crate) fn new<'i>(reused_ids: impl Iterator<Item = &'i str>) -> Self {
        Self { reused_ids: reused_ids.map(Key::new).collect(), ..Self::default() }
    }

    fn is_closed(&mut self, call: Key) -> bool {
        self.closed.extend(self.lately_closed.drain(..));
        self.closed.contains(&call)
    }
}

/// The model calls of one agent in one file.
#[derive(Default)]
pub(crate) struct Responses {
    /// Newest first.
    calls: VecDeque<Call>,
    held: Option<Held>,
    turns: Turns,
    exported: ExportedCalls,
}

/// What is known of a call from its rows so far.
struct Call {
    first_row: Emitter<'static>,
    /// Made from its `message.id`.
    id: Key,
    /// Made from the `uuid` that its first row has in the original file.
    row_key: Key,
    id_is_unique: bool,
    last_row: CallSigns,
    usage: Usage,
    restarts: usize,
    extras: Vec<(ExtraCall, Usage)>,
    billed_refusals: Vec<String>,
    /// `None` once a row has the final counts.
    unfinished: Option<OutputSize>,
}

/// The newest call, until it is emitted.
struct Held {
    response: ModelResponse<'static>,
    extras: Vec<HeldExtra>,
}

struct HeldExtra {
    extra: ExtraCall,
    /// The first row that has it.
    first_row: Emitter<'static>,
    response: ModelResponse<'static>,
}

impl Responses {
    pub(crate) fn user_row(&mut self, is_prompt: bool) {
        self.turns.all += 1;
        if is_prompt {
            self.turns.prompts += 1;
        }
    }

    /// `repeats_parent` marks the copy of its parent's reply with which a forked subagent opens.
    pub(crate) fn row(
        &mut self,
        emitter: Emitter<'static>,
        row: &Row<'_>,
        message: &Message<'_>,
        repeats_parent: bool,
        seen: &mut SeenCalls,
        out: &mut Sink<'_>,
    ) {
        let is_cut = row.cut_from().is_some();
        let is_metered = is_cut || row.is_unmetered != Some(true);
        // An unmetered copy is never retracted: its original may be metered and have the same key.
        if out.wants().retractions && (is_metered || row.forked_from.is_none()) {
            self.exported.row(emitter, row, message);
        }
        if !is_metered {
            return emitter.skip("unmetered", out);
        }
        emitter.skip("streamed_row", out);

        let name = row.response_id();
        let id = name.map_or(emitter.key, Key::new);
        let looks_unique =
            name.is_none_or(|name| relay::looks_unique(name, row.request_id.is_some()));
        let id_is_unique = looks_unique && !seen.reused_ids.contains(&id);
        // The copy has a new `uuid`, so without a unique id it would count as a second call.
        if repeats_parent && !id_is_unique {
            return;
        }
        let mut response = tokens::own_call(emitter.at, message, out);
        // A held response owns its strings, so leave out the unwanted ones to save allocations.
        if out.wants().figures_only {
            response.speed.take_if(|speed| *speed == "standard");
            response.service_tier.take_if(|tier| *tier == "standard");
        } else {
            response = response.response_id(name).stop_reason(message.stop_reason.as_ref());
        }

        let signs = CallSigns::new(row, message, response.usage, self.turns);
        let earlier = self.calls.iter().position(|call| call.id == id);
        let index = match earlier {
            Some(index)
                if is_cut || self.calls[index].includes_row(emitter.key, message, &signs) =>
            {
                index
            }
            _ => {
                if earlier.is_some() {
                    self.distrust(id, seen);
                }
                let id_is_unique = id_is_unique && earlier.is_none();
                self.begin(Call::new(emitter, row, id, id_is_unique, signs), seen, out);
                0
            }
        };
        self.calls[index].add_row(message, signs);
        self.add_tokens(index, emitter, message, &response, out);
    }

    /// Notes that `id` is on two calls. The first changes its key too, if it is still held back.
    fn distrust(&mut self, id: Key, seen: &mut SeenCalls) {
        seen.reused_ids.insert(id);
        if self.held.is_some()
            && let Some(call) = self.calls.front_mut()
            && call.id == id
        {
            call.id_is_unique = false;
        }
    }

    fn begin(&mut self, call: Call, seen: &mut SeenCalls, out: &mut Sink<'_>) {
        self.emit_held(out);
        let is_repeat = self.calls.front().is_some_and(|last| {
            last.id != call.id && call.last_row.repeat(&last.last_row, out.wants().native)
        });
        if self.calls.len() == REMEMBERED_CALLS
            && let Some(oldest) = self.calls.pop_back()
        {
            oldest.close(seen, out);
        }
        self.calls.push_front(call);
        let mut response = ModelResponse::new(Usage::new());
        if is_repeat {
            response.stated_total = Some(0);
        }
        self.held = Some(Held { response, extras: Vec::new() });
    }

    /// Adds the tokens of a row to the call at `index`.
    fn add_tokens(
        &mut self,
        index: usize,
        emitter: Emitter<'static>,
        message: &Message<'_>,
        recorded: &ModelResponse<'_>,
        out: &mut Sink<'_>,
    ) {
        let call = &mut self.calls[index];
        let extras = tokens::extra_calls(emitter.at, message, &call.billed_refusals, out);
        let restarts = tokens::restarts(message);
        let usage = match restarts.cmp(&call.restarts) {
            Ordering::Less => return,
            Ordering::Equal => call.usage.max(recorded.usage),
            Ordering::Greater => recorded.usage,
        };
        call.restarts = restarts;

        if index == 0
            && let Some(held) = &mut self.held
        {
            call.usage = usage;
            copy_names(&mut held.response, recorded);
            for (extra, recorded) in &extras {
                held.add_extra(emitter, *extra, recorded);
            }
            return;
        }
        let key = call.key();
        report_growth(emitter.key(key), recorded, &mut call.usage, &mut self.exported, out);
        for (extra, recorded) in extras {
            let emitter = emitter.key(extra.key(key));
            match call.extras.iter_mut().find(|(known, _)| *known == extra) {
                Some((_, usage)) => {
                    report_growth(emitter, &recorded, usage, &mut self.exported, out)
                }
                None => {
                    call.extras.push((extra, recorded.usage));
                    emit(emitter, recorded, &mut self.exported, out);
                }
            }
        }
    }

    /// Emits the call that is held back.
    fn emit_held(&mut self, out: &mut Sink<'_>) {
        let Some(mut held) = self.held.take() else { return };
        let Some(call) = self.calls.front_mut() else { return };
        let key = call.key();
        for HeldExtra { extra, response, .. } in &held.extras {
            call.extras.push((*extra, response.usage));
        }
        // Paused responses were made before the reply, and context sizes are read in event order.
        let paused = held.extras.extract_if(.., |held| matches!(held.extra, ExtraCall::Paused(_)));
        for HeldExtra { extra, response, .. } in paused {
            emit(call.first_row.key(extra.key(key)), response, &mut self.exported, out);
        }
        held.response.usage = call.usage;
        emit(call.first_row.key(key), held.response, &mut self.exported, out);
        for HeldExtra { extra, first_row, response } in held.extras {
            emit(first_row.key(extra.key(key)), response, &mut self.exported, out);
        }
    }

    /// Emits the held call early, so that it comes before a change of branch or a compaction.
    pub(crate) fn interrupt(&mut self, out: &mut Sink<'_>) {
        self.emit_held(out);
        self.exported.end_call();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.exported.is_empty()
    }

    /// Emits all that waited for later rows.
    pub(crate) fn finish(mut self, seen: &mut SeenCalls, out: &mut Sink<'_>) {
        self.emit_held(out);
        for call in self.calls.iter().rev() {
            call.close(seen, out);
        }
        self.exported.retract_wrong(out);
    }
}

impl Call {
    fn new(
        emitter: Emitter<'static>,
        row: &Row<'_>,
        id: Key,
        id_is_unique: bool,
        signs: CallSigns,
    ) -> Self {
        let original = row.forked_from.as_ref().and_then(|fork| fork.message_uuid.as_deref());
        Self {
            first_row: emitter,
            id,
            row_key: original.map_or(emitter.key, Key::new),
            id_is_unique,
            last_row: signs,
            usage: Usage::new(),
            restarts: 0,
            extras: Vec::new(),
            billed_refusals: Vec::new(),
            unfinished: Some(OutputSize::default()),
        }
    }

    fn key(&self) -> Key {
        if self.id_is_unique { self.id } else { self.row_key }
    }

    /// Whether a row with this call's id belongs to it.
    fn includes_row(&self, row_key: Key, message: &Message<'_>, signs: &CallSigns) -> bool {
        let has_restarted = self.unfinished.is_some() && tokens::restarts(message) > self.restarts;
        row_key == self.first_row.key
            || has_restarted
            || !signs.begin_call_after(&self.last_row, self.id_is_unique)
    }

    /// Stores what a row says apart from its tokens.
    fn add_row(&mut self, message: &Message<'_>, signs: CallSigns) {
        self.last_row = signs;
        self.billed_refusals.extend(tokens::billed_refusals(message));
        if message.stop_reason.is_some() {
            self.unfinished = None;
        } else if let Some(written) = &mut self.unfinished
            && let Some(content) = &message.content
        {
            written.add(content);
        }
    }

    /// Reports a gap if the output count is a placeholder. No later row can correct it.
    fn close(&self, seen: &mut SeenCalls, out: &mut Sink<'_>) {
        if let Some(written) = self.unfinished
            && let Some(output) = self.usage.output
            && written.needs_more_than(output)
            && !seen.is_closed(self.key())
        {
            self.first_row.key(self.key()).gap(Lack::Output, placeholder::WHAT, out);
        }
        seen.lately_closed.push(self.key());
    }
}

impl Held {
    fn add_extra(
        &mut self,
        emitter: Emitter<'static>,
        extra: ExtraCall,
        recorded: &ModelResponse<'_>,
    ) {
        let held = match self.extras.iter().position(|held| held.extra == extra) {
            Some(index) => &mut self.extras[index],
            None => {
                let response = ModelResponse::new(Usage::new()).purpose(recorded.purpose);
                self.extras.push_mut(HeldExtra { extra, first_row: emitter, response })
            }
        };
        held.response.usage = held.response.usage.max(recorded.usage);
        copy_names(&mut held.response, recorded);
    }
}

/// Gives `held` each name that `recorded` has.
fn copy_names(held: &mut ModelResponse<'static>, recorded: &ModelResponse<'_>) {
    copy_name(&mut held.response_id, &recorded.response_id);
    copy_name(&mut held.model, &recorded.model);
    copy_name(&mut held.stop_reason, &recorded.stop_reason);
    copy_name(&mut held.speed, &recorded.speed);
    copy_name(&mut held.service_tier, &recorded.service_tier);
}

fn copy_name(held: &mut Option<Str<'static>>, recorded: &Option<Str<'_>>) {
    // Most rows repeat the name, and comparing saves the allocation.
    if recorded.is_some() && held.as_deref() != recorded.as_deref() {
        *held = recorded.clone().map(Str::into_owned);
    }
}

fn emit(
    emitter: Emitter<'static>,
    call: ModelResponse<'_>,
    exported: &mut ExportedCalls,
    out: &mut Sink<'_>,
) {
    exported.confirm(Kind::ModelResponse, emitter.key, call.usage);
    emitter.emit(call, None, out);
}

/// Reports the tokens that a row adds to a call which was already emitted.
fn report_growth(
    emitter: Emitter<'static>,
    recorded: &ModelResponse<'_>,
    reported: &mut Usage,
    exported: &mut ExportedCalls,
    out: &mut Sink<'_>,
) {
    if let Some((key, growth)) = late_rows::grow(emitter.key, reported, recorded.usage) {
        exported.confirm(Kind::UsageReport, key, growth);
        let report = UsageReport::new(growth, "late_row")
            .model(recorded.model.as_ref())
            .speed(recorded.speed.as_ref())
            .service_tier(recorded.service_tier.as_ref());
        emitter.key(key).emit(report, None, out);
    }
}
