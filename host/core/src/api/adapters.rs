//! The loaded adapters, and what can be asked of them.

use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Capability, Manifest};
use typed_index_collections::TiVec;

use super::event::EventRef;
use super::query::Query;
use crate::analysis::{Aggregator, Dimension, SessionSummary, Totals};
use crate::discover::StoredInput;
use crate::drift::{self, DriftFinding, Expected};
use crate::error::Error;
use crate::registry::{Registry, SearchPath, bundled_modules};
use crate::report::{DiagnosticCode, Report};
use crate::scan::{Observer, ReadOptions, Reader, Row};
use crate::worker::Workers;

/// A set of adapters, each of which reads one harness. It can be shared between threads.
pub struct Adapters(Registry);

/// A result, with the report that says how far it can be trusted.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reported<T> {
    /// What was asked for.
    pub value: T,
    /// Whether it is partial, and why.
    pub report: Report,
}

impl Adapters {
    /// The first-party adapters that are linked in. Without the feature `bundled` there is none.
    pub fn bundled() -> Self {
        Self(Registry::linked(bundled_modules()))
    }

    /// Those, and the drop-in libraries in `folders` and in the folders that the `harnesslens`
    /// program searches. A drop-in takes the place of a bundled adapter with its id.
    ///
    /// Loading a library runs its code, in a process of its own and with the user's permissions.
    /// One that cannot be loaded is left out, and is in [`Self::refused`].
    ///
    /// ```no_run
    /// use harnesslens_core::{Adapters, Workers};
    ///
    /// fn main() -> Result<(), harnesslens_core::Error> {
    ///     let workers = Workers::in_this_program();
    ///     let adapters = Adapters::load(&workers, &["my-adapters".into()])?;
    ///     for (library, reason) in adapters.refused() {
    ///         eprintln!("{}: {reason}", library.display());
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn load(workers: &Workers, folders: &[PathBuf]) -> Result<Self, Error> {
        let search_path = SearchPath { workers: workers.clone(), named_folders: folders.to_vec() };
        Ok(Self(Registry::load(&search_path, bundled_modules())?))
    }

    /// What each adapter says about itself, in order of their ids.
    pub fn manifests(&self) -> impl Iterator<Item = &Manifest> {
        self.0.plugins().iter().map(|plugin| &plugin.manifest)
    }

    /// Each library or folder that is not used, with the reason.
    pub fn refused(&self) -> impl Iterator<Item = (&Path, &str)> {
        let refusals = self.0.refused().iter();
        refusals.filter_map(|refusal| Some((refusal.origin.path()?, refusal.reason.as_str())))
    }

    /// The manifest of the adapter with the id or alias `name`, if it declares `capability`.
    ///
    /// Otherwise the error is [`Error::Unsupported`]. No other adapter is used in its place.
    pub fn require(&self, name: &str, capability: &Capability) -> Result<&Manifest, Error> {
        Ok(&self.0.admit(name, capability)?.manifest)
    }

    /// The sessions that match `query`, newest first, each with its files and its totals.
    pub fn locate(&self, query: &Query) -> Result<Reported<Vec<SessionSummary>>, Error> {
        self.read(query, |reader| {
            let (aggregator, outcome) =
                reader.read_totals(|| Aggregator::new(None).only_for(&[Dimension::Model]));
            Reported { value: aggregator.sessions(reader, &outcome), report: outcome.report }
        })
    }

    /// The figures of all sessions that match `query`, with every event counted once.
    pub fn totals(&self, query: &Query) -> Result<Reported<Totals>, Error> {
        self.read(query, |reader| {
            let (aggregator, outcome) = reader.read_totals(|| Aggregator::new(None).only_for(&[]));
            Reported { value: aggregator.totals(&outcome), report: outcome.report }
        })
    }

    /// Calls `each` with every event that matches `query`, in bounded memory. The copies that
    /// forks and backups hold are left out.
    ///
    /// Events come by harness, then by transcript, oldest first. The result is what `each` broke
    /// off with, or else the report.
    pub fn events<B>(
        &self,
        query: &Query,
        each: impl FnMut(EventRef<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B, Report>, Error> {
        self.read(query, |reader| match reader.read_events(query.privacy(), &mut EachEvent(each)) {
            Ok(outcome) => ControlFlow::Continue(outcome.report),
            Err(value) => ControlFlow::Break(value),
        })
    }

    /// How the transcripts that match `query` depart from the format that their adapter was
    /// validated on, gravest first.
    ///
    /// For an adapter that carries no baseline, only the records that it fails to read are found.
    pub fn scan_drift(&self, query: &Query) -> Result<Reported<Vec<DriftFinding>>, Error> {
        self.read_with(query, StoredInput::default(), |reader| {
            let mut expectations = TiVec::new();
            for (index, harness) in reader.harnesses.iter_enumerated() {
                let is_read = reader.plan.has_sources(index);
                expectations.push(if is_read {
                    Expected::new(harness, None)
                } else {
                    Expected::default()
                });
            }
            let scan = drift::scan(reader, &expectations);
            let mut report = scan.outcome.report;
            for (harness, expected) in reader.harnesses.iter().zip(&expectations) {
                if let Some(unusable) = &expected.unusable {
                    let message = format!("the adapter's baseline {unusable}");
                    report.add_first(DiagnosticCode::AdapterFailed, harness.id(), message);
                }
            }
            Reported { value: scan.findings, report }
        })
    }

    fn read<T>(&self, query: &Query, read: impl FnOnce(&Reader<'_>) -> T) -> Result<T, Error> {
        self.read_with(query, query.stored(), read)
    }

    fn read_with<T>(
        &self,
        query: &Query,
        stored: StoredInput,
        read: impl FnOnce(&Reader<'_>) -> T,
    ) -> Result<T, Error> {
        let granted = self.0.grant(&Capability::SessionAnalysis, &query.harnesses)?;
        let reader = Reader::open(
            &granted.harnesses,
            query.selection()?,
            query.input(),
            ReadOptions { stored, ..ReadOptions::default() },
        )?;
        Ok(read(&reader))
    }
}

impl fmt::Debug for Adapters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.manifests().map(|manifest| &manifest.id)).finish()
    }
}

struct EachEvent<F>(F);

impl<B, F: FnMut(EventRef<'_>) -> ControlFlow<B>> Observer for EachEvent<F> {
    type Error = B;

    fn row(&mut self, row: &Row<'_>) -> Result<(), B> {
        if row.replayed {
            return Ok(());
        }
        match self.0(EventRef(row)) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(value) => Err(value),
        }
    }

    fn wants_prices(&self) -> bool {
        true
    }
}
