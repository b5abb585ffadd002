//! Reads the sources of a plan in parallel, and hands their events on in order, each counted once.

mod collate;
mod early;
mod gaps;
mod ledger;
mod outcome;
mod overflow;
mod pool;
mod progress;
mod roster;
mod row;
mod wanted;

use std::num::NonZero;

use harnesslens_adapter_api::Wants;

use self::collate::Collator;
pub use self::outcome::Outcome;
use self::progress::Progress;
pub use self::roster::{Agent, AgentIndex, Names, Roster, Session, SessionIndex};
pub use self::row::{Call, NativeRecord, Observer, Renaming, Retraction, Row};
use self::wanted::Wanted;
use crate::discover::{self, Input, Plan};
use crate::exit::Failure;
use crate::privacy::Privacy;
use crate::registry::Harness;
use crate::report::Detail;
use crate::select::Selection;

/// The selected sessions of the granted harnesses, ready to be read.
pub struct Reader<'a> {
    pub harnesses: &'a [Harness<'a>],
    pub selection: Selection,
    pub plan: Plan,
    detail: Detail,
    threads: usize,
    progress: Progress,
}

impl<'a> Reader<'a> {
    /// Finds the sources. `threads` defaults to the number of cores.
    pub fn open(
        harnesses: &'a [Harness<'a>],
        selection: Selection,
        input: Input<'_>,
        threads: Option<NonZero<usize>>,
        detail: Detail,
    ) -> Result<Self, Failure> {
        let threads = threads.or_else(|| std::thread::available_parallelism().ok());
        let threads = threads.map_or(1, NonZero::get);
        let progress = Progress::new();
        let listing = progress.stage(None);
        let plan = Plan::make(harnesses, input, threads)?;
        drop(listing);
        Ok(Self { harnesses, selection, plan, detail, threads, progress })
    }

    /// Keeps the progress bar off a terminal to which results are streamed.
    pub fn hide_progress(&mut self) {
        self.progress.hide();
    }

    /// Feeds the events that figures are made from to a `new` observer.
    ///
    /// Whether a session is in the workspace, or among the newest, is known only once it is read.
    /// So the observer also sees sessions that end up unselected, and must ask the roster.
    pub fn survey<O: Observer>(&self, new: impl Fn() -> O) -> Result<(O, Outcome), Failure> {
        let mut candidates = self.selection.limit;
        loop {
            let (wanted, more) = Wanted::by_selection(&self.plan, &self.selection, candidates);
            let mut observer = new();
            let outcome = self.pass(&wanted, Privacy::default().figures_only(), &mut observer)?;
            match self.selection.limit.zip(candidates) {
                Some((limit, tried)) if more && outcome.roster.newest_first().len() < limit => {
                    candidates = Some(tried.saturating_mul(4));
                }
                _ => return Ok((observer, outcome)),
            }
        }
    }

    /// Feeds every event of the selected sessions, and of no others, to `observer`.
    pub fn stream(
        &self,
        privacy: Privacy,
        observer: &mut impl Observer,
    ) -> Result<Outcome, Failure> {
        let wanted = if self.selection.is_decided_late() {
            Wanted::as_surveyed(&self.survey(|| ())?.1)
        } else {
            Wanted::by_selection(&self.plan, &self.selection, None).0
        };
        self.pass(&wanted, privacy, observer)
    }

    fn pass(
        &self,
        wanted: &Wanted,
        privacy: Privacy,
        observer: &mut impl Observer,
    ) -> Result<Outcome, Failure> {
        let sources = &self.plan.sources;
        let needed = discover::with_originals(sources, &wanted.sources);
        let order: Vec<usize> = (0..needed.len()).filter(|&source| needed[source]).collect();
        let mut wants = privacy.wants();
        wants.native = observer.wants_native();
        wants.retractions = observer.wants_retractions();
        // A source that is read only for its ids must give the same kinds of event, and no content.
        let mut witness_wants = Wants::default();
        witness_wants.figures_only = wants.figures_only;
        let wants_of = |source: usize| if wanted.sources[source] { wants } else { witness_wants };

        let bytes = order.iter().filter_map(|&source| sources[source].source.bytes);
        let mut stage = self.progress.stage(Some(bytes.fold(0, u64::saturating_add)));
        let mut collator = Collator::new(self, wanted, privacy, observer);
        pool::read(self.harnesses, sources, &order, &wants_of, self.threads, |source, piece| {
            collator.take(source, piece, &mut stage)
        })?;
        Ok(collator.finish())
    }
}
