//! Decodes the answers of adapters, and sends each message to the code for its kind.
//!
//! Each file here adds the methods for one job to [`Collator`].

mod auditing;
mod completeness;
mod contexts;
mod corrections;
mod coverage;
mod early_results;
mod events;
mod files;
mod open_calls;
mod overflow;
mod overlap;
mod pairing;
mod plan_limits;
mod stored;
mod titles;

use harnesslens_adapter_api::NativePath;
use harnesslens_adapter_api::wire::{self, Message};

use self::auditing::Unclaimed;
use self::contexts::Contexts;
use self::corrections::PendingRetraction;
use self::early_results::EarlyResults;
use self::open_calls::OpenCalls;
use self::overflow::TokenSum;
use self::overlap::Overlap;
use self::stored::StoredSource;
use super::account::SourceAccount;
use super::audit::Auditor;
use super::gaps::CallGaps;
use super::ledger::Ledger;
use super::observer::Observer;
use super::pool::ReadEvent;
use super::progress::Stage;
use super::scope::{PassScope, Setting};
use super::session_table::SessionTable;
use crate::index::{AgentIndex, HarnessIndex, SourceIndex};
use crate::price::Pricer;
use crate::privacy::{MetadataCheck, Privacy};
use crate::report::{Collector, DiagnosticCode, PendingDiagnostic};

pub struct Collator<'a, O> {
    setting: Setting<'a>,
    scope: &'a PassScope,
    privacy: Privacy,
    metadata: MetadataCheck,
    /// `None` if the observer wants no prices.
    pricer: Option<Pricer<'a>>,
    observer: &'a mut O,
    progress: Box<dyn Stage>,
    ledger: Ledger,
    table: SessionTable,
    open_calls: OpenCalls,
    tokens: TokenSum,
    unclaimed: Unclaimed,
    /// `None` unless stored events are read.
    overlap: Option<Overlap>,
    accounts: Vec<SourceAccount>,
    current: Option<CurrentSource>,
}

/// The source whose answer is being decoded.
#[derive(Default)]
struct CurrentSource {
    account: SourceAccount,
    harness: HarnessIndex,
    /// Whether it is read only so that later copies of its events are recognised.
    dedup_only: bool,
    /// Set for a source of stored events.
    stored: Option<StoredSource>,
    /// By their numbers in the answer.
    files: Vec<NativePath>,
    shown_files: Vec<String>,
    agent: Option<AgentIndex>,
    contexts: Contexts,
    early_results: EarlyResults,
    auditor: Auditor,
    retractions: Vec<PendingRetraction>,
    bytes_reported: u64,
    has_copies: bool,
    has_originals: bool,
    /// Whether the observer was given one of those.
    has_counted: bool,
    /// Why the answer breaks the protocol. The rest of it is then ignored.
    broken: Option<String>,
}

impl<'a, O: Observer> Collator<'a, O> {
    pub fn new(
        setting: Setting<'a>,
        scope: &'a PassScope,
        privacy: Privacy,
        observer: &'a mut O,
        progress: Box<dyn Stage>,
    ) -> Self {
        Self {
            setting,
            scope,
            privacy,
            metadata: MetadataCheck::new(privacy),
            pricer: observer.wants_prices().then(|| Pricer::new(setting.prices)),
            observer,
            progress,
            ledger: Ledger::default(),
            table: SessionTable::default(),
            open_calls: OpenCalls::default(),
            tokens: TokenSum::default(),
            unclaimed: Unclaimed::default(),
            overlap: setting.plan.has_stored_events().then(Overlap::default),
            accounts: Vec::new(),
            current: None,
        }
    }

    /// Takes the next part of the answer for `source`.
    pub fn take(&mut self, source: SourceIndex, event: ReadEvent) -> Result<(), O::Error> {
        match event {
            ReadEvent::Batch(batch) => {
                let mut current = self.current.take().unwrap_or_else(|| self.begin(source));
                let delivered = self.batch(&mut current, &batch);
                self.current = Some(current);
                delivered
            }
            ReadEvent::Stored(stored) => {
                let mut current = self.current.take().unwrap_or_else(|| self.begin(source));
                let delivered = self.stored(&mut current, &stored);
                self.current = Some(current);
                delivered
            }
            ReadEvent::End(outcome) => {
                let current = self.current.take().unwrap_or_else(|| self.begin(source));
                self.end(current, outcome)
            }
            ReadEvent::WorkerReplaced(message) => {
                // An account with no session is reported whatever the selection.
                let mut account = self.new_account(source);
                account
                    .diagnostics
                    .add(PendingDiagnostic::new(DiagnosticCode::WorkerReplaced, message));
                self.accounts.push(account);
                Ok(())
            }
        }
    }

    pub fn finish(mut self) -> (SessionTable, Vec<SourceAccount>) {
        self.report_unclaimed();
        self.report_unanswered();
        (self.table, self.accounts)
    }

    fn new_account(&self, source: SourceIndex) -> SourceAccount {
        let diagnostics = Collector::new(self.setting.diagnostics);
        SourceAccount { source, diagnostics, ..SourceAccount::default() }
    }

    fn begin(&mut self, source: SourceIndex) -> CurrentSource {
        let planned = &self.setting.plan.sources[source];
        let harness = planned.harness;
        match planned.stored {
            Some(_) => self.ledger.open_stored(self.setting.harnesses[harness].id()),
            None => self.ledger.open(self.setting.harnesses[harness].id()),
        }
        CurrentSource {
            account: self.new_account(source),
            harness,
            dedup_only: !self.scope.sources[source],
            stored: planned.stored.as_ref().map(|_| StoredSource::default()),
            ..CurrentSource::default()
        }
    }

    fn batch(&mut self, current: &mut CurrentSource, batch: &[u8]) -> Result<(), O::Error> {
        let mut delivered = Ok(());
        let decoded = wire::messages(batch, |mut message| {
            if delivered.is_ok() && current.broken.is_none() {
                delivered = self.message(current, &mut message);
            }
        });
        if let Err(malformed) = decoded {
            current.broken = Some(malformed.to_string());
        }
        delivered
    }

    fn message(
        &mut self,
        current: &mut CurrentSource,
        message: &mut Message<'_>,
    ) -> Result<(), O::Error> {
        if !current.dedup_only {
            if let Message::Event((_, event)) = message {
                self.match_workspace(current, &event.body);
            }
            self.metadata.apply(message);
        }
        if let Some((agent, call_id)) = self.early_result(current, message) {
            let oldest = current.early_results.hold(agent, call_id, message);
            return self.deliver_early(current, oldest);
        }
        match message {
            Message::Event((place, event)) => return self.event_in_turn(current, place, event),
            Message::Problem(problem) if problem.lack.is_some() => self.gap(current, problem),
            Message::Progress(bytes) => {
                current.bytes_reported = current.bytes_reported.saturating_add(*bytes);
                self.progress.advance(*bytes);
            }
            Message::PlanLimits(limits) => self.plan_limits(current, limits),
            Message::StatedSum((place, sum)) => self.stated_sum(current, place, sum),
            Message::SameCall(call) => self.ledger.link_call(call.key, call.other_key),
            _ if current.dedup_only => {}
            Message::Repaired(records) => current.account.repaired_records = *records,
            Message::Title(text) => self.title(current, text),
            Message::Scope(scope) => {
                self.enter(current, scope);
            }
            Message::File(path) => self.file(current, path),
            Message::Tally(tally) => self.tally(current, tally),
            Message::Problem(problem) => self.problem(current, problem),
            Message::Native(native) => self.native(current, native),
            Message::Retraction(retraction) => self.retract(current, retraction),
            Message::FormerScope(former) => self.rename(current, former),
            other => {
                let unknown =
                    PendingDiagnostic::unrecognised(current.harness, "message", other.tag());
                current.account.diagnostics.add(unknown);
            }
        }
        Ok(())
    }

    fn end(
        &mut self,
        mut current: CurrentSource,
        outcome: Result<(), String>,
    ) -> Result<(), O::Error> {
        self.end_pairing(&mut current)?;
        self.end_audit(&mut current);
        self.end_stored(&mut current);
        let source = &self.setting.plan.sources[current.account.source].source;
        self.progress.advance(source.bytes.unwrap_or(0).saturating_sub(current.bytes_reported));
        // An older backup can end in the middle of a call that the original has whole. If the
        // original has the same gap, it has reported that itself.
        if current.has_copies && !current.has_originals {
            current.account.diagnostics.forget(DiagnosticCode::NotRecorded);
            current.account.gaps = CallGaps::default();
        }
        match current.broken.take().or(outcome.err()) {
            None => self.deliver_retractions(&current),
            Some(reason) => {
                current.account.failed = true;
                let failure =
                    PendingDiagnostic::adapter_failed(current.harness, &source.path, &reason);
                current.account.diagnostics.add(failure);
            }
        }
        if current.has_counted && self.lacks_a_part(&current) {
            self.observer.source_is_partial();
        }
        // The failure of a dedup-only source matters too: copies of its events are now counted.
        if !current.dedup_only || current.account.failed {
            current.account.files.shrink_to_fit();
            self.accounts.push(current.account);
        }
        Ok(())
    }
}
