//! Counts every token once, from records that overlap.
//!
//! A call may record all its tokens, its output alone, or nothing. A `session.shutdown` has totals
//! per model, which cover its own run in early releases and the earlier runs too in later ones. No
//! record says which, and a resume does not name its release, so the number of requests decides.
//! A shutdown then reports only what no earlier event holds. Nothing here looks ahead, so a file
//! that has grown still gives the same earlier events.

use std::collections::BTreeMap;
use std::mem;

use harnesslens_adapter_api::event::{CostReport, UsageReport};
use harnesslens_adapter_api::{At, Emitter, Lack, Sink, StatedSum, Usage};

use crate::record::Shutdown;
use crate::{billing, mend, usage};

/// The earliest release whose shutdown totals were seen to include earlier runs.
const FIRST_KNOWN_CUMULATIVE: [u64; 3] = [1, 0, 88];

/// Tokens by model. A call that names no model is under `""`.
#[derive(Default, Clone)]
struct ByModel(BTreeMap<String, Usage>);

impl ByModel {
    fn add(&mut self, model: &str, usage: Usage) {
        match self.0.get_mut(model) {
            Some(sum) => *sum = sum.plus(usage),
            None => drop(self.0.insert(model.to_owned(), usage)),
        }
    }

    fn add_all(&mut self, other: &Self) {
        for (model, &usage) in &other.0 {
            self.add(model, usage);
        }
    }

    fn get(&self, model: &str) -> Usage {
        self.0.get(model).copied().unwrap_or_default()
    }

    /// What each model has beyond `counted`.
    fn beyond(&self, counted: &Self) -> Self {
        // The total also includes the calls that were counted under no model, or under another.
        let excess = counted.0.iter().map(|(model, usage)| usage.minus(self.get(model)));
        let mut misplaced = excess.fold(Usage::new(), Usage::plus);
        let mut rest = Self::default();
        for (model, total) in &self.0 {
            let own = total.minus(counted.get(model));
            rest.add(model, own.minus(misplaced));
            misplaced = misplaced.minus(own);
        }
        rest
    }
}

/// A number of calls, their tokens and their cost.
#[derive(Default, Clone)]
pub(crate) struct Tally {
    calls: u64,
    in_transcript: ByModel,
    /// What the store adds to that.
    in_store: ByModel,
    nano_credits: f64,
}

impl Tally {
    pub(crate) fn from_shutdown(at: At, shutdown: &Shutdown<'_>, out: &mut Sink<'_>) -> Self {
        if shutdown.model_metrics.is_none() {
            out.missing(at, "data.modelMetrics");
        }
        let mut tally = Self::default();
        for (model, metrics) in shutdown.model_metrics.iter().flatten() {
            let calls = metrics.requests.as_ref().and_then(|requests| requests.count);
            tally.nano_credits += metrics.nano_credits.unwrap_or(0.0);
            match &metrics.usage {
                Some(tokens) => {
                    let usage = usage::lanes(at, tokens, &usage::SHUTDOWN_KEYS, out);
                    usage::check_cache_within_input(at, tokens, usage, out);
                    tally.add(calls.unwrap_or(0), model, usage);
                }
                None => out.missing(at, "data.modelMetrics.*.usage"),
            }
        }
        // The models' own figures come first, since they are of the same calls as the tokens.
        if tally.nano_credits == 0.0 {
            tally.nano_credits = shutdown.total_nano_aiu.unwrap_or(0.0);
        }
        tally
    }

    pub(crate) fn has_model(&self, model: &str) -> bool {
        self.in_transcript.0.contains_key(model)
    }

    fn usage(&self) -> Usage {
        let models = self.in_transcript.0.values().chain(self.in_store.0.values());
        models.copied().fold(Usage::new(), Usage::plus)
    }

    fn is_empty(&self) -> bool {
        self.in_transcript.0.is_empty()
    }

    fn add(&mut self, calls: u64, model: &str, usage: Usage) {
        self.calls = self.calls.saturating_add(calls);
        self.in_transcript.add(model, usage);
    }

    fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.calls = sum.calls.saturating_add(other.calls);
        sum.in_transcript.add_all(&other.in_transcript);
        sum.in_store.add_all(&other.in_store);
        sum.nano_credits += other.nano_credits;
        sum
    }

    /// Whether no figure has fallen since `earlier`.
    fn can_include(&self, earlier: &Self) -> bool {
        self.calls >= earlier.calls
            && earlier.in_transcript.0.iter().all(|(model, before)| {
                let now = self.in_transcript.get(model);
                now.prompt() >= before.prompt() && now.output >= before.output
            })
    }

    /// By how many calls this differs from `total`.
    fn miss(&self, total: &Self) -> u64 {
        self.calls.abs_diff(total.calls)
    }
}

/// A call whose tokens only a shutdown can give.
pub(crate) struct Unmeasured {
    pub emitter: Emitter<'static>,
    pub agent_id: Option<String>,
    pub lack: Lack,
}

/// The calls that a shutdown's totals hold again.
struct Coverage {
    tally: Tally,
    includes_lost_runs: bool,
    is_certain: bool,
}

/// The usage that a session's events have reported so far, split by what a shutdown may cover.
#[derive(Default)]
pub(crate) struct Ledger {
    /// The totals of the latest shutdown.
    settled: Tally,
    /// Killed runs since then that have usage records, from which a resume restores its totals.
    restored: Tally,
    /// Killed runs since then that have none.
    lost: Tally,
    lost_calls: Vec<Unmeasured>,
    run: Run,
    /// The calls that no later shutdown can cover.
    gaps: Vec<Unmeasured>,
    is_known_cumulative: bool,
}

#[derive(Default)]
struct Run {
    tally: Tally,
    /// Whether a call has no usage record.
    is_unmetered: bool,
    unmeasured: Vec<Unmeasured>,
    has_compacted: bool,
    /// Whether a call has its model from a later record.
    has_inferred_model: bool,
}

impl Ledger {
    pub(crate) fn begun_by(&mut self, release: &str) {
        let numbers = release.split(['.', '-']).map_while(|number| number.parse::<u64>().ok());
        self.is_known_cumulative = numbers.ge(FIRST_KNOWN_CUMULATIVE);
    }

    pub(crate) fn metered_call(&mut self, model: Option<&str>, usage: Usage) {
        self.run.tally.add(1, model.unwrap_or_default(), usage);
    }

    pub(crate) fn unmetered_call(&mut self, model: Option<&str>, output: Usage) {
        self.metered_call(model, output);
        self.run.is_unmetered = true;
    }

    /// A cost that an event has from a usage record.
    pub(crate) fn charged(&mut self, nano_credits: f64) {
        self.run.tally.nano_credits += nano_credits;
    }

    /// Tokens that an event has from the store alone.
    pub(crate) fn stored(&mut self, model: Option<&str>, usage: Usage) {
        self.run.tally.in_store.add(model.unwrap_or_default(), usage);
    }

    pub(crate) fn unmeasured(&mut self, call: Unmeasured) {
        self.run.unmeasured.push(call);
    }

    pub(crate) fn note_compaction(&mut self) {
        self.run.has_compacted = true;
    }

    pub(crate) fn note_inferred_model(&mut self) {
        self.run.has_inferred_model = true;
    }

    /// The model of the calls that have named none, if `total` leaves only one that it can be.
    pub(crate) fn only_model_left<'t>(&self, total: &'t Tally) -> Option<&'t str> {
        let models = total.in_transcript.0.iter();
        let mut left = models
            .filter(|(model, usage)| usage.output > self.run.tally.in_transcript.get(model).output);
        match (left.next(), left.next()) {
            (Some((model, _)), None) => Some(model),
            _ => None,
        }
    }

    /// Ends a run that wrote no totals.
    pub(crate) fn end_run(&mut self) {
        let run = mem::take(&mut self.run);
        let killed = if run.is_unmetered { &mut self.lost } else { &mut self.restored };
        *killed = killed.plus(&run.tally);
        self.lost_calls.extend(run.unmeasured);
    }

    /// The calls that nothing has measured, once the last run has ended.
    pub(crate) fn take_gaps(&mut self) -> Vec<Unmeasured> {
        self.gaps.append(&mut self.lost_calls);
        mem::take(&mut self.gaps)
    }

    pub(crate) fn shutdown(&mut self, emitter: Emitter<'static>, total: Tally, out: &mut Sink<'_>) {
        if total.is_empty() {
            return;
        }
        let covered = self.covered_by(&total);
        let has_rest = self.report(emitter, &total, &covered, out);
        if let Some(rest) = billing::dollars(total.nano_credits - covered.tally.nano_credits) {
            emitter.emit(CostReport::new(rest, "shutdown_remainder"), None, out);
        }
        let mut run = mem::take(&mut self.run);
        // Some releases start their totals again at a compaction.
        let has_restarted = run.has_compacted && total.calls < covered.tally.calls;
        let sum = StatedSum::new(emitter.key, "session.shutdown", total.usage());
        let counted = covered.tally.usage().max(total.usage());
        let may_lack_calls = has_restarted || !covered.is_certain || total.calls == 0;
        out.stated_sum(emitter.at, sum.counted(Some(counted)).may_lack_calls(Some(may_lack_calls)));
        if !covered.is_certain && (has_rest || !run.unmeasured.is_empty()) {
            out.not_recorded(emitter.at, "whether the totals of a shutdown include earlier runs");
        }
        if !covered.includes_lost_runs {
            self.gaps.append(&mut self.lost_calls);
        }
        if run.has_compacted && total.calls > 0 {
            let left_out = run.tally.calls.saturating_sub(total.calls);
            run.unmeasured.truncate(left_out.try_into().unwrap_or(usize::MAX));
            self.gaps.append(&mut run.unmeasured);
        }
        self.settled = total;
        self.restored = Tally::default();
        self.lost = Tally::default();
        self.lost_calls.clear();
    }

    /// Emits what `total` holds beyond the `covered` calls, and says whether that is anything.
    ///
    /// A report is emitted even if the store leaves it empty. A fork or a backup has the shutdown
    /// and not the rows, so its report must be recognised as a copy of this one.
    fn report(
        &self,
        emitter: Emitter<'static>,
        total: &Tally,
        covered: &Coverage,
        out: &mut Sink<'_>,
    ) -> bool {
        let counted = &covered.tally;
        let lost_calls = self.lost_calls.iter().filter(|_| covered.includes_lost_runs);
        let times = lost_calls.chain(&self.run.unmeasured).filter_map(|call| call.emitter.time);
        let (first, last) = (times.clone().min(), times.max());
        let beyond_transcript = total.in_transcript.beyond(&counted.in_transcript);
        let beyond_store = beyond_transcript.beyond(&counted.in_store);
        let mut has_rest = false;
        for (model, whole) in &beyond_transcript.0 {
            let emitter = emitter.and(model);
            let rest = beyond_store.get(model);
            if rest != *whole || self.run.has_inferred_model {
                mend::lowered_report(emitter, out);
            }
            if whole.total() > Some(0) {
                let report =
                    UsageReport::new(rest, "shutdown_remainder").span_start(first).span_end(last);
                emitter.emit(report.model(Some(model.as_str())), None, out);
                has_rest |= rest.total() > Some(0);
            }
        }
        has_rest
    }

    fn covered_by(&self, total: &Tally) -> Coverage {
        let run = &self.run.tally;
        if !total.can_include(&self.settled) {
            return Coverage { tally: run.clone(), includes_lost_runs: false, is_certain: true };
        }
        let resumed = self.settled.plus(run);
        let restored = resumed.plus(&self.restored);
        let recovered = restored.plus(&self.lost);

        let is_proven = self.is_known_cumulative || self.settled.is_empty();

        // Of readings that fit equally well, the first is taken.
        let mut best = (&restored, false);
        let own_run = Some((run, false)).filter(|_| !is_proven || run.miss(total) == 0);
        for reading in [(&resumed, false), (&recovered, true)].into_iter().chain(own_run) {
            if reading.0.miss(total) < best.0.miss(total) {
                best = reading;
            }
        }
        let (tally, includes_lost_runs) = best;
        Coverage {
            tally: tally.clone(),
            includes_lost_runs: includes_lost_runs && tally.miss(total) == 0,
            is_certain: is_proven || tally.miss(total) == 0,
        }
    }
}
