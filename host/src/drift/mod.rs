//! Compares records, as harnesses wrote them, with the vocabulary that was validated.
//!
//! A *shape* is a kind of JSON object, named by the way to it from its family of records, with
//! each discriminator's value in brackets: `log(reply).content[](text)`. A [`Baseline`] lists the
//! fields of every shape. [`learn()`] adds to one, and [`scan`] reports what departs from one.

mod baseline;
mod change;
mod compare;
mod field;
mod findings;
mod learn;
mod object;
mod pattern;
mod rules;
mod watch;

pub use self::baseline::{Baseline, Baselines};
pub use self::change::{Kind, Severity};
pub use self::findings::Finding;
pub use self::learn::learn;
pub use self::watch::{Scan, Standard, scan};
use crate::exit::Failure;
use crate::scan::Reader;

/// For each source of the plan, whether it is selected. A native record has no session or time
/// of its own, so a narrowed selection is settled by a pass beforehand.
fn selected_sources(reader: &Reader<'_>) -> Result<Vec<bool>, Failure> {
    if reader.selection.is_narrowed() {
        Ok(reader.survey(|| ())?.1.reported_sources)
    } else {
        Ok(vec![true; reader.plan.sources.len()])
    }
}
