//! Compares records, as harnesses wrote them, with the vocabulary that was validated.
//!
//! A *shape* is a kind of JSON object, named by the way to it from its family of records, with
//! each discriminator's value in brackets: `log(reply).content[](text)`. A [`Baseline`] lists the
//! fields of every shape. [`learn()`] adds to one, and [`scan`] reports what departs from one.
//! [`search`] finds the rules that undo a rename.

mod accepted;
mod audited;
mod baseline;
mod change;
mod compare;
mod expected;
mod field;
mod findings;
mod known_field;
mod learn;
mod limits;
mod moves;
mod object;
mod observer;
mod pattern;
mod record_changes;
mod renames;
mod repair;
mod rules;
mod selected;
mod shape;

pub use self::accepted::Accepted;
pub use self::audited::{Audit, Audited};
pub use self::baseline::{Baseline, Baselines};
pub use self::change::{ChangeKind, MAX_CHANGES, Severity};
pub use self::expected::{BaselineOrigin, Expected};
pub use self::findings::{DriftFinding, RecordLocation};
pub use self::learn::learn;
pub use self::observer::{DriftScan, scan};
pub use self::repair::{Offer, Rename, RepairSearch, Repairs, search};
