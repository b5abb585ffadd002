//! What a run says about its own reading: the accounting, the gaps and the diagnostics.

mod accepted;
mod accounting;
mod code;
mod collector;
mod diagnostic;
mod gap;
mod hint;
mod pending;
pub mod release;
mod summary;

pub use self::accepted::{AcceptedWarning, AcceptedWarnings};
pub use self::accounting::{Accounting, FileAccount, Records};
pub use self::code::{DiagnosticCode, Level, Policy, Topic};
pub use self::collector::{Collector, DiagnosticOptions};
pub use self::diagnostic::Diagnostic;
pub use self::gap::Gap;
pub use self::hint::{Advice, Hint};
pub use self::pending::PendingDiagnostic;
pub use self::summary::Report;
