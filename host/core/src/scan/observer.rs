//! The receiver of a pass.

use std::convert::Infallible;

use harnesslens_adapter_api::wire::Problem;

use super::row::{Call, LimitsRecord, NativeRecord, Renaming, Retraction, Row, UnrecordedCall};
use crate::index::SourceIndex;
use crate::privacy::Needle;
use crate::select::Span;

/// Takes the events of a pass: by harness, oldest source first, and in the adapter's order.
pub trait Observer {
    /// Why it may end the pass.
    type Error;

    /// Takes an event in the time window, which may be a copy. An error ends the pass.
    fn row(&mut self, row: &Row<'_>) -> Result<(), Self::Error>;

    /// Takes a counted tool call that its source never answers.
    fn unanswered(&mut self, _call: &Call) {}

    /// Takes a model call in the time window that has no event.
    fn unrecorded(&mut self, _call: &UnrecordedCall<'_>) {}

    /// Takes word, after the last row of a source, that the source lacks a part.
    fn source_is_partial(&mut self) {}

    /// Whether rows are to have their prices, and to include the reports of recorded costs.
    fn wants_prices(&self) -> bool {
        false
    }

    /// Whether it would put the two ends of `span` into different periods, such as days.
    fn divides(&self, _span: Span) -> bool {
        false
    }

    /// What it searches for. A row's content is then only the words around a match.
    fn needle(&self) -> Option<&Needle> {
        None
    }

    /// Whether to be given [`Self::plan_limits`].
    fn wants_plan_limits(&self) -> bool {
        false
    }

    /// Takes limits that were recorded in the time window, and are no copy.
    fn plan_limits(&mut self, _record: &LimitsRecord<'_>) {}

    /// Whether to be given [`Self::native`] records.
    fn wants_native(&self) -> bool {
        false
    }

    /// Takes a record as the harness wrote it, before its events. It is all content.
    fn native(&mut self, _record: &NativeRecord<'_>) {}

    /// Whether to be given [`Self::retraction`]s and [`Self::renaming`]s.
    fn wants_retractions(&self) -> bool {
        false
    }

    /// Takes an id in the selection that may have been stored wrongly, after its source's events.
    fn retraction(&mut self, _retraction: &Retraction<'_>) {}

    /// Takes the former name of a selected agent.
    fn renaming(&mut self, _renaming: &Renaming<'_>) {}

    /// Takes a problem that an adapter has with the file `path` of `source`.
    fn problem(&mut self, _source: SourceIndex, _path: &str, _problem: &Problem<'_>) {}

    /// The warning to give after the pass, if a limit made it count things together.
    fn limit_met(&self) -> Option<String> {
        None
    }
}

/// For a pass of which only the outcome is needed.
impl Observer for () {
    type Error = Infallible;

    fn row(&mut self, _: &Row<'_>) -> Result<(), Infallible> {
        Ok(())
    }
}

/// Two observers of one pass. Each is given all that either wants.
#[deny(clippy::missing_trait_methods)]
impl<A: Observer, B: Observer<Error = A::Error>> Observer for (A, B) {
    type Error = A::Error;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Self::Error> {
        self.0.row(row)?;
        self.1.row(row)
    }

    fn unanswered(&mut self, call: &Call) {
        self.0.unanswered(call);
        self.1.unanswered(call);
    }

    fn unrecorded(&mut self, call: &UnrecordedCall<'_>) {
        self.0.unrecorded(call);
        self.1.unrecorded(call);
    }

    fn source_is_partial(&mut self) {
        self.0.source_is_partial();
        self.1.source_is_partial();
    }

    fn wants_prices(&self) -> bool {
        self.0.wants_prices() || self.1.wants_prices()
    }

    fn divides(&self, span: Span) -> bool {
        self.0.divides(span) || self.1.divides(span)
    }

    fn needle(&self) -> Option<&Needle> {
        self.0.needle().or(self.1.needle())
    }

    fn wants_plan_limits(&self) -> bool {
        self.0.wants_plan_limits() || self.1.wants_plan_limits()
    }

    fn plan_limits(&mut self, record: &LimitsRecord<'_>) {
        self.0.plan_limits(record);
        self.1.plan_limits(record);
    }

    fn wants_native(&self) -> bool {
        self.0.wants_native() || self.1.wants_native()
    }

    fn native(&mut self, record: &NativeRecord<'_>) {
        self.0.native(record);
        self.1.native(record);
    }

    fn wants_retractions(&self) -> bool {
        self.0.wants_retractions() || self.1.wants_retractions()
    }

    fn retraction(&mut self, retraction: &Retraction<'_>) {
        self.0.retraction(retraction);
        self.1.retraction(retraction);
    }

    fn renaming(&mut self, renaming: &Renaming<'_>) {
        self.0.renaming(renaming);
        self.1.renaming(renaming);
    }

    fn problem(&mut self, source: SourceIndex, path: &str, problem: &Problem<'_>) {
        self.0.problem(source, path, problem);
        self.1.problem(source, path, problem);
    }

    fn limit_met(&self) -> Option<String> {
        self.0.limit_met().or_else(|| self.1.limit_met())
    }
}
