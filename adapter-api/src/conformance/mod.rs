//! The tests that every adapter should pass, and a way to look at what one emits.
//!
//! Call [`check`] and [`check_damaged`] from one test, on each of your sample homes. A `home` here
//! is the harness's own folder. [`Reading`] shows single events, for the tests that only you can
//! write, and [`examine`] returns the findings of [`check`] as data.
//!
//! ```no_run
//! # use harnesslens_adapter_api::{Adapter, conformance};
//! # fn test<Tiny: Adapter>() {
//! conformance::check::<Tiny>("fixtures/basic/home/.tiny");
//! conformance::check_damaged::<Tiny>("fixtures/basic/home/.tiny");
//! # }
//! ```
//!
//! [`Check`] lists what is checked. A finding names a file, a record and a field, and never quotes
//! content. A home with no source fails.
//!
//! # Text surfacing
//!
//! Each string of 100 bytes or more in an event's details must be in the text, the command or a
//! name of an event of the same record. List the others in the manifest, each with its reason.
//! Where the harness records what it delivered to the model, say that too: under
//! [`Wants::delivered`](crate::Wants::delivered) the event's text must then be those strings, apart
//! from white space around them. If a record has several such paths, one must match.
//!
//! ```
//! # use harnesslens_adapter_api::Manifest;
//! Manifest::new("tiny", "Tiny", "1.0.0")
//!     .unseen("*", "content.*.signature", "an opaque token for the model's server")
//!     .unseen("tool_result", "display", "what the terminal showed in place of the output")
//!     .unseen("system:hook.*", "**.stderr", "hooks report to the user alone")
//!     .delivered("system:reminder", "rendered.*.content");
//! ```
//!
//! The first pattern chooses records by an event that they give: a kind, or `system:` and a
//! subtype. A `*` at its end stands for any ending, so `*` alone is every record. The second is a
//! dotted path in the details, and covers all that lies below it. There `*` is any one key or array
//! index, and `**` is any number of them.
//!
//! # Copies
//!
//! Both entry points copy a home to a private temporary folder. They take only the files that the
//! adapter accounted for while reading, and those beside them whose names begin the same, such as a
//! database's log. So declare every side file with [`Sink::consulted`](crate::Sink::consulted).

mod absence;
mod accounting;
mod answer;
mod copy;
mod damage;
mod identity;
mod privacy;
mod reading;
mod report;
mod strings;
mod suite;
mod surfacing;

use std::path::Path;

pub use self::reading::{Reading, Seen};
pub use self::report::{Check, Finding, Report};
pub use self::suite::{examine, examine_in};
use crate::abi::ModuleRef;
use crate::{Adapter, Source};

/// Runs every [`Check`] on the harness's folder `home`.
///
/// Files whose records are lines are counted here. For others, see [`check_counting`].
///
/// # Panics
/// With a list of the findings, if there are any.
#[track_caller]
pub fn check<A: Adapter>(home: impl AsRef<Path>) -> Report {
    check_counting::<A>(home, |_, _| None)
}

/// Like [`check`], with your own count of the records that a source has in a document or database.
///
/// `count` is asked about each file that was read, and its answer stands. Count by other means than
/// the adapter's. A document is one record, and each [`part`](crate::Sink::part) of it one more.
///
/// # Panics
/// With a list of the findings, if there are any.
#[track_caller]
pub fn check_counting<A: Adapter>(
    home: impl AsRef<Path>,
    count: impl Fn(&Source, &Path) -> Option<u64>,
) -> Report {
    let report = examine(&mut ModuleRef::of::<A>(), &A::manifest(), home.as_ref(), &count);
    assert!(report.passed(), "{report}");
    report
}

/// Damages a copy of `home` in many ways, and checks that `A` never fails or panics, and that its
/// accounting still adds up.
///
/// Each file in turn is cut at some byte, or has a line removed, doubled or corrupted. The choices
/// are seeded by the file's bytes, so a failure repeats.
///
/// # Panics
/// With the first damage that the adapter did not survive, and its findings.
#[track_caller]
pub fn check_damaged<A: Adapter>(home: impl AsRef<Path>) {
    if let Err(failure) = damage::check(&mut ModuleRef::of::<A>(), home.as_ref()) {
        panic!("{failure}");
    }
}
