//! Finds the sources, and runs passes over them.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::num::NonZero;
use std::thread;

use harnesslens_adapter_api::Timestamp;
use harnesslens_adapter_api::wire::Repair;
use typed_index_collections::TiVec;

use super::collate::Collator;
use super::observer::Observer;
use super::outcome::Outcome;
use super::pool::{self, Job};
use super::progress::Progress;
use super::scope::{PassScope, Setting};
use crate::discover::{self, Input, Plan, StoredInput};
use crate::error::Error;
use crate::index::HarnessIndex;
use crate::price::Prices;
use crate::privacy::Privacy;
use crate::registry::{Harness, Harnesses};
use crate::report::{AcceptedWarnings, DiagnosticCode, DiagnosticOptions, Report};
use crate::select::{Selection, Window};

/// How to read.
pub struct ReadOptions {
    /// The default is the number of cores.
    pub threads: Option<NonZero<usize>>,
    pub diagnostics: DiagnosticOptions,
    pub progress: Box<dyn Progress>,
    pub prices: Prices,
    /// The user's rules, by the id of their harness.
    pub repairs: BTreeMap<String, Vec<Repair>>,
    pub accepted: AcceptedWarnings,
    pub stored: StoredInput,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            threads: None,
            diagnostics: DiagnosticOptions::default(),
            progress: Box::new(()),
            prices: Prices::default(),
            repairs: BTreeMap::new(),
            accepted: AcceptedWarnings::new(),
            stored: StoredInput::default(),
        }
    }
}

/// The selected sessions of the granted harnesses, ready to be read.
pub struct Reader<'a> {
    /// Those that were granted, and then any that only stored events name.
    pub harnesses: TiVec<HarnessIndex, Harness<'a>>,
    pub selection: Selection,
    pub plan: Plan,
    pub options: ReadOptions,
    threads: usize,
}

impl<'a> Reader<'a> {
    /// Finds the sources.
    pub fn open(
        harnesses: &Harnesses<'a>,
        selection: Selection,
        input: Input<'_>,
        options: ReadOptions,
    ) -> Result<Self, Error> {
        let threads = options.threads.or_else(|| thread::available_parallelism().ok());
        let threads = threads.map_or(1, NonZero::get);
        let _searching = options.progress.begin(None);
        let mut harnesses = harnesses.to_vec();
        // Without a horizon, a window that has a start is to be looked for everywhere.
        let reads_all = selection.window.since().is_some() && selection.horizon.is_none();
        let months = if reads_all { Window::default() } else { selection.window };
        let mut plan = Plan::make(&mut harnesses, input, &options.stored, months, threads)?;
        if let Some(horizon) = &selection.horizon {
            plan.leave_out_before(horizon, threads);
        }
        // These would otherwise be kept for the whole run, and be sent back with each request.
        for planned in &mut plan.sources {
            planned.source.inputs = Vec::new();
        }
        Ok(Self { harnesses, selection, plan, options, threads })
    }

    /// Feeds the events that figures are made from to an observer that `new` makes.
    ///
    /// Whether a session is in the workspace, or among the newest, is known only once it is read.
    /// So the observer also sees sessions that end up unselected, and must ask the outcome.
    pub fn read_totals<O>(&self, new: impl Fn() -> O) -> (O, Outcome)
    where
        O: Observer<Error = Infallible>,
    {
        self.read_once(Privacy::default().figures_only(), new)
    }

    /// The same, for the events and the content that `privacy` asks for.
    pub fn read_once<O>(&self, privacy: Privacy, new: impl Fn() -> O) -> (O, Outcome)
    where
        O: Observer<Error = Infallible>,
    {
        // Some of the newest sources may turn out to be unselected. More are then read.
        // The stored copies of a source that is left out would pass for an empty session.
        let mut candidates = self.selection.limit.filter(|_| !self.plan.has_stored_events());
        loop {
            let mut scope = PassScope::new(&self.plan, &self.selection);
            let has_older = candidates.is_some_and(|count| scope.keep_newest(&self.plan, count));
            let mut observer = new();
            let Ok(outcome) = self.pass(&scope, privacy, &mut observer);
            if !has_older || Some(outcome.table.newest_first().len()) >= self.selection.limit {
                return (observer, outcome);
            }
            candidates = candidates.map(|count| count.saturating_mul(4));
        }
    }

    /// Reads only to learn which sessions are selected, and what became of their records.
    pub fn read_outcome(&self) -> Outcome {
        let ((), outcome) = self.read_totals(|| ());
        outcome
    }

    /// When a session was last active, whatever the time window. If the pass behind `outcome` has
    /// met none, the newest of the sources that were too old for it are read.
    pub fn last_activity(&self, outcome: &Outcome) -> Option<Timestamp> {
        if self.plan.months_outside_window > 0 {
            return None;
        }
        let workspace = self.selection.workspace.as_ref();
        let mut last = outcome.table.last_activity(workspace);
        let mut has_older = !self.plan.too_old.is_empty();
        let mut count = 1_usize;
        while last.is_none() && has_older {
            let mut scope = PassScope::too_old(&self.plan);
            has_older = scope.keep_newest(&self.plan, count);
            let Ok(outcome) = self.pass(&scope, Privacy::default().figures_only(), &mut ());
            last = outcome.table.last_activity(workspace);
            count = count.saturating_mul(8);
        }
        last
    }

    /// Feeds every event of the selected sessions, and of no others, to `observer`.
    pub fn read_events<O: Observer>(
        &self,
        privacy: Privacy,
        observer: &mut O,
    ) -> Result<Outcome, O::Error> {
        let scope = if self.selection.is_decided_late() {
            let first_pass = self.read_outcome();
            PassScope::exactly(&first_pass.table, first_pass.reported_sources)
        } else {
            PassScope::new(&self.plan, &self.selection)
        };
        self.pass(&scope, privacy, observer)
    }

    fn pass<O: Observer>(
        &self,
        scope: &PassScope,
        privacy: Privacy,
        observer: &mut O,
    ) -> Result<Outcome, O::Error> {
        let mut wants = privacy.wants();
        wants.native = observer.wants_native();
        let has_stored_events = self.plan.has_stored_events();
        wants.retractions = observer.wants_retractions() || has_stored_events;
        wants.billing = observer.wants_prices();
        wants.plan_limits = observer.wants_plan_limits();
        wants.audit = true;
        // A source that is read only for its ids must give the same kinds of event, and no content.
        let mut dedup_wants = Privacy::default().wants();
        dedup_wants.figures_only = wants.figures_only && !wants.messages;
        dedup_wants.billing = wants.billing;
        dedup_wants.plan_limits = wants.plan_limits;
        dedup_wants.audit = true;
        let is_old: TiVec<HarnessIndex, bool> =
            self.harnesses.iter().map(Harness::is_built_before_api_1_3).collect();

        let needed = discover::with_originals(&self.plan.sources, &scope.sources);
        let mut jobs = Vec::new();
        let mut bytes = 0_u64;
        for (index, planned) in self.plan.sources.iter_enumerated() {
            // Stored events may repeat any source, but what they repeat of an old one is old too.
            let is_too_old = has_stored_events && self.plan.too_old.contains(&index);
            if scope.sources[index] || (needed[index] && !is_too_old) {
                let mut wants = if scope.sources[index] { wants } else { dedup_wants };
                if is_old[planned.harness] {
                    // It knows neither request, so it sends more, and the host takes that out.
                    wants.figures_only &= !wants.billing && !wants.messages;
                    wants.content |= wants.messages;
                }
                let repairs = self.options.repairs.get(self.harnesses[planned.harness].id());
                jobs.push(Job { index, planned, wants, repairs });
                bytes = bytes.saturating_add(planned.source.bytes.unwrap_or(0));
            }
        }

        let stage = self.options.progress.begin(Some(bytes));
        let setting = Setting {
            harnesses: &self.harnesses,
            plan: &self.plan,
            selection: &self.selection,
            prices: &self.options.prices,
            diagnostics: self.options.diagnostics,
            accepted: &self.options.accepted,
        };
        let mut collator = Collator::new(setting, scope, privacy, observer, stage);
        pool::read(setting, &jobs, self.threads, |source, event| collator.take(source, event))?;
        let (table, accounts) = collator.finish();
        let mut outcome = Outcome::new(setting, table, accounts);
        self.report_unapplied_repairs(&mut outcome.report);
        if let Some(message) = observer.limit_met() {
            outcome.report.add_limit_met(None, message);
        }
        Ok(outcome)
    }

    fn report_unapplied_repairs(&self, report: &mut Report) {
        for (index, harness) in self.harnesses.iter_enumerated() {
            if self.options.repairs.contains_key(harness.id())
                && harness.is_built_before_api_1_3()
                && self.plan.has_sources(index)
            {
                let message = "your repair rules were not applied, because this library is too \
                               old: it needs adapter-api 1.3";
                report.add_first(DiagnosticCode::RepairsNotApplied, harness.id(), message.into());
            }
        }
    }
}
