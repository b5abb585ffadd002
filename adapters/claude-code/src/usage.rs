//! Folds the rows of a response into one model call.
//!
//! Each block of a response is a row that repeats `message.usage`, and early rows may hold the
//! placeholder from the start of the stream. Tool results can stand between the rows, so a response
//! is only taken to be over when the next one begins.

use std::cmp::Ordering;
use std::collections::{HashSet, VecDeque};

use harnesslens_adapter_api::event::{Kind, ModelResponse, UsageReport};
use harnesslens_adapter_api::{Emitter, Key, Lack, Sink, Str, Usage};

use crate::late_rows::{self, REMEMBERED_CALLS};
use crate::mend::ReleasedCalls;
use crate::placeholder::{self, Written};
use crate::record::{Message, Row};
use crate::relay::{self, Signs, Turns};
use crate::tokens::{self, Extra};

/// What the agents of a source know of each other's calls.
pub(crate) struct SeenCalls {
    /// The ids that are on two calls, however unique they look.
    reused_ids: HashSet<Key>,
    /// The calls that have had all their rows. A later copy may lack the last of them.
    closed: HashSet<Key>,
}

impl SeenCalls {
    pub(crate) fn new<'i>(reused_ids: impl Iterator<Item = &'i str>) -> Self {
        Self { reused_ids: reused_ids.map(Key::new).collect(), closed: HashSet::new() }
    }
}

/// The model calls of one agent in one file.
#[derive(Default)]
pub(crate) struct Responses {
    /// Newest first.
    calls: VecDeque<Call>,
    held: Option<Held>,
    turns: Turns,
    released: ReleasedCalls,
}

/// What is known of a call from its rows so far.
struct Call {
    first_row: Emitter<'static>,
    /// Made from its `message.id`.
    id: Key,
    /// Made from the `uuid` that its first row has in the original file.
    row_key: Key,
    id_is_unique: bool,
    last_row: Signs,
    usage: Usage,
    restarts: usize,
    extras: Vec<(Extra, Usage)>,
    billed_refusals: Vec<String>,
    /// `None` once a row has the final counts.
    unfinished: Option<Written>,
}

/// The newest call, until it is emitted.
struct Held {
    response: ModelResponse<'static>,
    extras: Vec<HeldExtra>,
}

struct HeldExtra {
    extra: Extra,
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
        // The original of a copied row may be metered, and own the same key.
        if out.wants().retractions && (is_metered || row.forked_from.is_none()) {
            self.released.row(emitter, row, message);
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
        // That copy has a `uuid` of its own, so only a unique id would show it to be one.
        if repeats_parent && !id_is_unique {
            return;
        }
        let mut response = tokens::own_call(emitter.at, message, out);
        // Holding a response back means copying its words, so leave out those that are unwanted.
        if out.wants().figures_only {
            response.speed = None;
            response.service_tier = None;
        } else {
            response = response.response_id(name).stop_reason(message.stop_reason.as_ref());
        }

        let signs = Signs::new(row, message, response.usage, self.turns);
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
        self.calls[index].note(message, signs);
        self.count(index, emitter, message, &response, out);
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
        self.release(out);
        if self.calls.len() == REMEMBERED_CALLS
            && let Some(oldest) = self.calls.pop_back()
        {
            oldest.close(seen, out);
        }
        self.calls.push_front(call);
        self.held = Some(Held { response: ModelResponse::new(Usage::new()), extras: Vec::new() });
    }

    /// Takes in the tokens of a row of the call at `index`.
    fn count(
        &mut self,
        index: usize,
        emitter: Emitter<'static>,
        message: &Message<'_>,
        seen: &ModelResponse<'_>,
        out: &mut Sink<'_>,
    ) {
        let call = &mut self.calls[index];
        let extras = tokens::extra_calls(emitter.at, message, &call.billed_refusals, out);
        let restarts = tokens::restarts(message);
        let usage = match restarts.cmp(&call.restarts) {
            Ordering::Less => return,
            Ordering::Equal => call.usage.max(seen.usage),
            Ordering::Greater => seen.usage,
        };
        call.restarts = restarts;

        if index == 0
            && let Some(held) = &mut self.held
        {
            call.usage = usage;
            copy_names(&mut held.response, seen);
            for (extra, seen) in &extras {
                held.add_extra(emitter, *extra, seen);
            }
            return;
        }
        let key = call.key();
        report_growth(emitter.key(key), seen, &mut call.usage, &mut self.released, out);
        for (extra, seen) in extras {
            let emitter = emitter.key(extra.key(key));
            match call.extras.iter_mut().find(|(known, _)| *known == extra) {
                Some((_, usage)) => report_growth(emitter, &seen, usage, &mut self.released, out),
                None => {
                    call.extras.push((extra, seen.usage));
                    emit(emitter, seen, &mut self.released, out);
                }
            }
        }
    }

    /// Emits the call that is held back.
    fn release(&mut self, out: &mut Sink<'_>) {
        let Some(mut held) = self.held.take() else { return };
        let Some(call) = self.calls.front_mut() else { return };
        let key = call.key();
        for HeldExtra { extra, response, .. } in &held.extras {
            call.extras.push((*extra, response.usage));
        }
        // Paused responses were made before the reply, and the context's growth is read in event order.
        let paused = held.extras.extract_if(.., |held| matches!(held.extra, Extra::Paused(_)));
        for HeldExtra { extra, response, .. } in paused {
            emit(call.first_row.key(extra.key(key)), response, &mut self.released, out);
        }
        held.response.usage = call.usage;
        emit(call.first_row.key(key), held.response, &mut self.released, out);
        for HeldExtra { extra, first_row, response } in held.extras {
            emit(first_row.key(extra.key(key)), response, &mut self.released, out);
        }
    }

    /// Does that at a change of branch or a compaction, which the call must stay before.
    pub(crate) fn interrupt(&mut self, out: &mut Sink<'_>) {
        self.release(out);
        self.released.release();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.released.is_empty()
    }

    /// Emits all that waited for later rows.
    pub(crate) fn finish(mut self, seen: &mut SeenCalls, out: &mut Sink<'_>) {
        self.release(out);
        for call in self.calls.iter().rev() {
            call.close(seen, out);
        }
        self.released.retract_wrong(out);
    }
}

impl Call {
    fn new(
        emitter: Emitter<'static>,
        row: &Row<'_>,
        id: Key,
        id_is_unique: bool,
        signs: Signs,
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
            unfinished: Some(Written::default()),
        }
    }

    fn key(&self) -> Key {
        if self.id_is_unique { self.id } else { self.row_key }
    }

    /// Whether a row with this call's id belongs to it.
    fn includes_row(&self, row_key: Key, message: &Message<'_>, signs: &Signs) -> bool {
        let has_restarted = self.unfinished.is_some() && tokens::restarts(message) > self.restarts;
        row_key == self.first_row.key
            || has_restarted
            || !signs.begin_call_after(&self.last_row, self.id_is_unique)
    }

    /// Takes in what a row says apart from its tokens.
    fn note(&mut self, message: &Message<'_>, signs: Signs) {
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

    /// Owns up to a placeholder, now that no row will bring the final count.
    fn close(&self, seen: &mut SeenCalls, out: &mut Sink<'_>) {
        if seen.closed.insert(self.key())
            && let Some(written) = self.unfinished
            && let Some(output) = self.usage.output
            && written.needs_more_than(output)
        {
            self.first_row.key(self.key()).gap(Lack::Output, placeholder::WHAT, out);
        }
    }
}

impl Held {
    fn add_extra(&mut self, emitter: Emitter<'static>, extra: Extra, seen: &ModelResponse<'_>) {
        let held = match self.extras.iter().position(|held| held.extra == extra) {
            Some(index) => &mut self.extras[index],
            None => {
                let response = ModelResponse::new(Usage::new()).purpose(seen.purpose);
                self.extras.push_mut(HeldExtra { extra, first_row: emitter, response })
            }
        };
        held.response.usage = held.response.usage.max(seen.usage);
        copy_names(&mut held.response, seen);
    }
}

/// Gives `held` each name that `seen` has.
fn copy_names(held: &mut ModelResponse<'static>, seen: &ModelResponse<'_>) {
    copy_name(&mut held.response_id, &seen.response_id);
    copy_name(&mut held.model, &seen.model);
    copy_name(&mut held.stop_reason, &seen.stop_reason);
    copy_name(&mut held.speed, &seen.speed);
    copy_name(&mut held.service_tier, &seen.service_tier);
}

fn copy_name(held: &mut Option<Str<'static>>, seen: &Option<Str<'_>>) {
    // Most rows repeat the name, and comparing saves the allocation.
    if seen.is_some() && held.as_deref() != seen.as_deref() {
        *held = seen.clone().map(Str::into_owned);
    }
}

fn emit(
    emitter: Emitter<'static>,
    call: ModelResponse<'_>,
    released: &mut ReleasedCalls,
    out: &mut Sink<'_>,
) {
    released.confirm(Kind::ModelResponse, emitter.key, call.usage);
    emitter.emit(call, None, out);
}

/// Keeps the totals exact when a row of a call that was already emitted holds more.
fn report_growth(
    emitter: Emitter<'static>,
    seen: &ModelResponse<'_>,
    reported: &mut Usage,
    released: &mut ReleasedCalls,
    out: &mut Sink<'_>,
) {
    if let Some((key, growth)) = late_rows::grow(emitter.key, reported, seen.usage) {
        released.confirm(Kind::UsageReport, key, growth);
        let report = UsageReport::new(growth, "late_row").model(seen.model.as_ref());
        emitter.key(key).emit(report, None, out);
    }
}
