//! One thing that went wrong, in the host's own words.

use std::path::Path;

use harnesslens_adapter_api::NativePath;
use harnesslens_adapter_api::wire::{Code, Place, Problem};

use super::code::DiagnosticCode;
use super::hint::Hint;
use crate::index::HarnessIndex;
use crate::privacy;

/// A diagnostic before it is merged with others and bounded.
#[derive(Debug, Clone)]
pub struct PendingDiagnostic {
    pub code: DiagnosticCode,
    pub harness: Option<HarnessIndex>,
    pub path: Option<NativePath>,
    pub line: Option<u64>,
    pub pointer: Option<Box<str>>,
    pub message: String,
    pub hint: Option<Hint>,
    /// The field, type or release that it is about, if it is about drift.
    pub subject: Option<Box<str>>,
    /// How many occurrences it stands for.
    pub count: u64,
}

impl PendingDiagnostic {
    pub fn new(code: DiagnosticCode, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            code,
            harness: None,
            path: None,
            line: None,
            pointer: None,
            message,
            hint: None,
            subject: None,
            count: 1,
        }
    }

    pub fn harness(self, harness: HarnessIndex) -> Self {
        Self { harness: Some(harness), ..self }
    }

    pub fn path(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    pub fn place(self, place: &Place<'_>) -> Self {
        Self { line: place.line, pointer: place.pointer.as_deref().map(Box::from), ..self }
    }

    pub fn subject(self, subject: impl Into<Box<str>>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    pub fn hint(self, hint: Hint) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub fn count(self, count: u64) -> Self {
        Self { count, ..self }
    }

    pub fn unreadable(harness: HarnessIndex, path: &Path, cause: &str) -> Self {
        Self::new(DiagnosticCode::UnreadableFile, format!("cannot read: {cause}"))
            .harness(harness)
            .path(path)
    }

    pub fn adapter_failed(harness: HarnessIndex, path: &Path, reason: &str) -> Self {
        let message = format!("the adapter failed here: {}", privacy::one_line(reason));
        Self::new(DiagnosticCode::AdapterFailed, message).harness(harness).path(path)
    }

    /// Something from a later version of the interface, such as a `kind of event`.
    pub fn unrecognised(harness: HarnessIndex, what: &str, tag: &str) -> Self {
        let tag = privacy::name(tag);
        let message = format!("the adapter sent a {what}, `{tag}`, that needs a newer harnesslens");
        Self::new(DiagnosticCode::UnknownMessage, message).harness(harness)
    }

    /// Words an adapter's problem. `files` are those that its answer has declared.
    pub fn from_problem(
        harness: HarnessIndex,
        problem: &Problem<'_>,
        files: &[NativePath],
    ) -> Self {
        let subject = privacy::name(problem.subject.as_deref().unwrap_or_default());
        let successor = privacy::name(problem.successor.as_deref().unwrap_or_default());
        let cause = privacy::one_line(problem.cause.as_deref().unwrap_or("no cause was given"));
        let (code, message) = match problem.code {
            Code::DamagedRecord => {
                (DiagnosticCode::DamagedRecord, format!("damaged record: {cause}"))
            }
            Code::LimitExceeded => (DiagnosticCode::LimitExceeded, format!("refused: {cause}")),
            Code::UnreadableFile => {
                (DiagnosticCode::UnreadableFile, format!("cannot read: {cause}"))
            }
            Code::UncountedUsage => (
                DiagnosticCode::UncountedUsage,
                "a record that is not understood holds token counts".into(),
            ),
            Code::NotRecorded => (DiagnosticCode::NotRecorded, cause),
            Code::Assumption => (DiagnosticCode::Assumption, cause),
            Code::UnknownType => (DiagnosticCode::UnknownType, format!("unknown type `{subject}`")),
            Code::MissingField => (DiagnosticCode::MissingField, format!("`{subject}` is missing")),
            Code::RetypedField => {
                (DiagnosticCode::RetypedField, format!("`{subject}` is not of the expected type"))
            }
            Code::RenamedField => (
                DiagnosticCode::RenamedField,
                format!("`{subject}` is missing, and may now be `{successor}`"),
            ),
            _ => return Self::unrecognised(harness, "kind of problem", "other"),
        };
        let diagnostic = Self::new(code, message).harness(harness).subject(subject);
        match &problem.place {
            Some(place) => {
                Self { path: files.get(place.file as usize).cloned(), ..diagnostic.place(place) }
            }
            None => diagnostic,
        }
    }

    /// Whether the two are listed as one.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_same_place =
            self.line == other.line && self.pointer == other.pointer && self.path == other.path;
        self.code == other.code
            && (is_same_place || !self.code.policy().lists_each_place)
            && self.harness == other.harness
            && self.message == other.message
    }
}
