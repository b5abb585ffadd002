//! One thing that went wrong, in the host's own words.

use std::path::Path;

use harnesslens_adapter_api::NativePath;
use harnesslens_adapter_api::wire::{self, Problem};
use schemars::JsonSchema;
use serde::Serialize;

use crate::exit::Exit;
use crate::privacy;

/// The kind of a diagnostic, gravest first. Later releases may add kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    NamedFileFailed,
    AdapterFailed,
    UnreadableFile,
    LimitExceeded,
    RenamedField,
    MissingField,
    RetypedField,
    DamagedRecord,
    UnknownType,
    UnknownMessage,
    EmptyFile,
    NewerRelease,
    NoWorkspace,
    NoTimestamp,
    /// Reported under `not_recorded`, since it is nobody's fault.
    #[serde(skip)]
    NotRecorded,
}

impl Code {
    /// Whether a figure may be lower than the truth because of it.
    pub fn makes_partial(self) -> bool {
        self <= Self::DamagedRecord || matches!(self, Self::NotRecorded | Self::NoTimestamp)
    }

    /// Whether a change of format would explain it.
    pub fn is_about_parsing(self) -> bool {
        (Self::RenamedField..=Self::UnknownType).contains(&self)
    }

    /// Whether it is about a place. Other kinds are reported once, however often they occur.
    pub fn is_local(self) -> bool {
        self <= Self::LimitExceeded || matches!(self, Self::DamagedRecord | Self::EmptyFile)
    }

    pub fn exit(self, strict: bool) -> Exit {
        match self {
            Self::NamedFileFailed | Self::AdapterFailed => Exit::Incomplete,
            _ if strict && self <= Self::UnknownMessage => Exit::Findings,
            _ => Exit::Done,
        }
    }

    pub fn severity(self) -> &'static str {
        match self {
            Self::NamedFileFailed | Self::AdapterFailed => "error",
            _ if self <= Self::EmptyFile => "warning",
            _ => "note",
        }
    }
}

/// A diagnostic before it is merged with its like and bounded.
#[derive(Debug, Clone)]
pub struct Finding {
    pub code: Code,
    /// An index into the granted harnesses.
    pub harness: Option<usize>,
    pub path: Option<NativePath>,
    pub line: Option<u64>,
    pub pointer: Option<String>,
    pub message: String,
    /// How many occurrences it stands for.
    pub count: u64,
}

impl Finding {
    pub fn new(code: Code, harness: Option<usize>, message: String) -> Self {
        Self { code, harness, path: None, line: None, pointer: None, message, count: 1 }
    }

    pub fn about_file(code: Code, path: &Path, message: String) -> Self {
        Self { path: Some(path.into()), ..Self::new(code, None, message) }
    }

    pub fn unreadable(harness: usize, path: &Path, cause: &str) -> Self {
        let message = format!("cannot read: {cause}");
        Self { harness: Some(harness), ..Self::about_file(Code::UnreadableFile, path, message) }
    }

    pub fn adapter_failed(harness: usize, path: &Path, reason: &str) -> Self {
        let message = format!("the adapter failed here: {}", privacy::one_line(reason));
        Self { harness: Some(harness), ..Self::about_file(Code::AdapterFailed, path, message) }
    }

    /// Something from a later version of the interface, such as a `kind of event`.
    pub fn unrecognised(harness: usize, what: &str, tag: &str) -> Self {
        let tag = privacy::name(tag);
        let message = format!("the adapter sent a {what}, `{tag}`, that needs a newer harnesslens");
        Self::new(Code::UnknownMessage, Some(harness), message)
    }

    /// Words an adapter's problem. `files` are those that its answer has declared.
    pub fn of(harness: usize, problem: &Problem<'_>, files: &[NativePath]) -> Self {
        let subject = privacy::name(problem.subject.as_deref().unwrap_or_default());
        let cause = || privacy::one_line(problem.cause.as_deref().unwrap_or("no cause was given"));
        let (code, message) = match problem.code {
            wire::Code::DamagedRecord => {
                (Code::DamagedRecord, format!("damaged record: {}", cause()))
            }
            wire::Code::LimitExceeded => (Code::LimitExceeded, format!("refused: {}", cause())),
            wire::Code::UnreadableFile => {
                (Code::UnreadableFile, format!("cannot read: {}", cause()))
            }
            wire::Code::NotRecorded => (Code::NotRecorded, cause()),
            wire::Code::UnknownType => (Code::UnknownType, format!("unknown type `{subject}`")),
            wire::Code::MissingField => (Code::MissingField, format!("`{subject}` is missing")),
            wire::Code::RetypedField => {
                (Code::RetypedField, format!("`{subject}` is not of the expected type"))
            }
            wire::Code::RenamedField => {
                let successor = privacy::name(problem.successor.as_deref().unwrap_or_default());
                (
                    Code::RenamedField,
                    format!("`{subject}` is missing, and may now be `{successor}`"),
                )
            }
            _ => return Self::unrecognised(harness, "kind of problem", "other"),
        };
        let place = problem.place.as_ref();
        Self {
            path: place.and_then(|place| files.get(place.file as usize)).cloned(),
            line: place.and_then(|place| place.line),
            pointer: place.and_then(|place| place.pointer.as_deref()).map(str::to_owned),
            ..Self::new(code, Some(harness), message)
        }
    }

    /// Whether the two are reported as one.
    pub fn is_like(&self, other: &Finding) -> bool {
        let is_same_place =
            (&self.path, self.line, &self.pointer) == (&other.path, other.line, &other.pointer);
        (is_same_place || !self.code.is_local())
            && (self.code, self.harness, &self.message)
                == (other.code, other.harness, &other.message)
    }
}
