//! A compaction and its call, which is in no shutdown's totals.

use harnesslens_adapter_api::event::{Body, Compaction, ModelResponse, Purpose, System};
use harnesslens_adapter_api::{Emitter, Lack, Sink, Usage};

use crate::record::{BilledTokens, Compacted, Tokens};
use crate::store::Store;
use crate::{mend, usage};

/// One agent's compactions. A usage record may give the same call, before or after.
#[derive(Default)]
pub(crate) struct Compactions {
    /// Whether a usage record has given the call of the compaction that is under way.
    is_counted: bool,
    /// The usage of the latest call that a compaction gave itself.
    latest: Option<Usage>,
}

impl Compactions {
    /// Takes note of a compaction's usage record, and says whether its call is a new one.
    pub(crate) fn usage_record(&mut self, usage: Usage) -> bool {
        self.is_counted = self.latest.take() != Some(usage);
        self.is_counted
    }

    pub(crate) fn end_run(&mut self) {
        *self = Self::default();
    }

    /// The record holds the summary, so no event has all of it as details.
    pub(crate) fn complete(
        &mut self,
        emitter: Emitter<'_>,
        name: &str,
        data: Compacted<'_>,
        store: &mut Store,
        out: &mut Sink<'_>,
    ) {
        if std::mem::take(&mut self.is_counted) {
            mend::repeated_call(emitter, out);
        } else {
            self.call(emitter, &data, store, out);
        }
        if data.success == Some(false) {
            emit_with_usage_as_details(emitter, System::new(name).into(), &data, out);
        } else {
            let compaction = Compaction::new()
                .trigger(data.trigger)
                .tokens_before(data.pre_compaction_tokens)
                .tokens_after(data.post_compaction_tokens);
            emitter.emit(compaction, None, out);
        }
    }

    fn call(
        &mut self,
        emitter: Emitter<'_>,
        data: &Compacted<'_>,
        store: &mut Store,
        out: &mut Sink<'_>,
    ) {
        let used = data.compaction_tokens_used.as_ref();
        self.latest = used.map(|used| usage::lanes(emitter.at, used, &usage::COMPACTION_KEYS, out));
        let recorded = self.latest.unwrap_or_default();
        let mut rows = Vec::new();
        while let Some(row) = store.take_compaction(emitter.time, recorded, out) {
            rows.push(row.values);
        }
        let call = match (used, rows.first()) {
            (Some(tokens), _) => {
                let usage = billed(tokens, recorded).unwrap_or(recorded);
                if usage.input != recorded.input {
                    mend::corrected_call(emitter, out);
                }
                usage::response(usage, tokens)
            }
            (None, Some(first)) => {
                let usage = rows.iter().map(|row| row.usage).fold(Usage::new(), Usage::plus);
                ModelResponse::new(usage).model(first.model.as_deref())
            }
            (None, None) if data.success == Some(false) => return,
            (None, None) => ModelResponse::new(Usage::new()),
        };
        let call = call.context_window(data.token_limit).purpose(Some(Purpose::Compaction));
        emit_with_usage_as_details(emitter, call.into(), data, out);
        if used.is_none() && rows.is_empty() {
            emitter.gap(Lack::Usage, "the usage of a compaction call", out);
        }
    }
}

fn emit_with_usage_as_details(
    emitter: Emitter<'_>,
    body: Body<'_>,
    data: &Compacted<'_>,
    out: &mut Sink<'_>,
) {
    let used = data.compaction_tokens_used.as_ref();
    let details = used.map_or("{}", |tokens| tokens.raw.as_str());
    emitter.details(Some(details)).emit(body, None, out);
}

/// The lanes that GitHub billed, if they add up to the prompt. `cacheWriteTokens` is 0 beside them.
fn billed(tokens: &Tokens<'_>, recorded: Usage) -> Option<Usage> {
    let details = tokens.copilot_usage.as_ref()?.token_details.as_ref()?;
    let billed = recorded
        .input(billed_count(details, "input"))
        .cache_read(billed_count(details, "cache_read"))
        .cache_creation(billed_count(details, "cache_write"));
    (billed.prompt() == tokens.input_tokens).then_some(billed)
}

fn billed_count(details: &[BilledTokens<'_>], token_type: &str) -> Option<u64> {
    let entries = details.iter().filter(|entry| entry.token_type.as_deref() == Some(token_type));
    Some(entries.filter_map(|entry| entry.token_count).fold(0, u64::saturating_add))
}
