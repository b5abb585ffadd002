//! The kinds of diagnostic, and what each means for a result.

use schemars::JsonSchema;
use serde::Serialize;

/// The kind of a diagnostic, gravest first. Later releases may add kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Code")]
#[non_exhaustive]
#[expect(missing_docs, reason = "a comment on a variant would change the form of the JSON Schema")]
pub enum DiagnosticCode {
    NamedFileFailed,
    AdapterFailed,
    UnreadableFile,
    LimitExceeded,
    RenamedField,
    MissingField,
    RetypedField,
    Disagreement,
    UncountedUsage,
    DamagedRecord,
    UnknownType,
    UnknownMessage,
    EmptyFile,
    WorkerReplaced,
    UnknownSession,
    RepairsNotApplied,
    Repaired,
    NewerRelease,
    NoWorkspace,
    NoTimestamp,
    DividedTotal,
    Assumption,
    // Reported under `not_recorded`, since it is nobody's fault.
    #[serde(skip)]
    #[doc(hidden)]
    NotRecorded,
    EmptyHome,
    OwnHomes,
    Secondary,
    NotATranscript,
}

/// How much a diagnostic matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// Something that was asked for by name has failed.
    Error,
    /// Some input is damaged, unreadable or unknown.
    Defect,
    /// Something is odd, and no input is lost.
    Warning,
    Note,
}

/// What a diagnostic is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Drift,
    Damage,
    Note,
}

/// What follows from a diagnostic.
#[derive(Debug, Clone, Copy)]
pub struct Policy {
    pub level: Level,
    pub topic: Topic,
    /// Whether a figure may differ from the truth because of it.
    pub makes_partial: bool,
    /// Whether a change of format would explain it.
    pub is_about_parsing: bool,
    /// Whether each occurrence is listed. If not, those with the same message are listed once.
    pub lists_each_place: bool,
}

impl DiagnosticCode {
    /// The matches have no wildcard, so that a new code has to be placed in each.
    #[doc(hidden)]
    pub fn policy(self) -> Policy {
        use DiagnosticCode::*;
        let level = match self {
            NamedFileFailed | AdapterFailed => Level::Error,
            UnreadableFile | LimitExceeded | RenamedField | MissingField | RetypedField
            | Disagreement | UncountedUsage | DamagedRecord | UnknownType | UnknownMessage => {
                Level::Defect
            }
            EmptyFile | WorkerReplaced | UnknownSession | RepairsNotApplied | EmptyHome => {
                Level::Warning
            }
            Repaired | NewerRelease | NoWorkspace | NoTimestamp | NotRecorded | OwnHomes
            | Secondary | NotATranscript | DividedTotal | Assumption => Level::Note,
        };
        let topic = match self {
            NamedFileFailed | AdapterFailed | UnreadableFile | LimitExceeded | DamagedRecord => {
                Topic::Damage
            }
            RenamedField | MissingField | RetypedField | UnknownType | UnknownMessage
            | Disagreement | UncountedUsage | RepairsNotApplied | NewerRelease => Topic::Drift,
            EmptyFile | WorkerReplaced | UnknownSession | Repaired | NoWorkspace | NoTimestamp
            | NotRecorded | EmptyHome | OwnHomes | Secondary | NotATranscript | DividedTotal
            | Assumption => Topic::Note,
        };
        let makes_partial = match self {
            NamedFileFailed | AdapterFailed | UnreadableFile | LimitExceeded | RenamedField
            | MissingField | RetypedField | Disagreement | UncountedUsage | DamagedRecord
            | NoTimestamp | DividedTotal | NotRecorded => true,
            UnknownType | UnknownMessage | EmptyFile | WorkerReplaced | NewerRelease
            | UnknownSession | RepairsNotApplied | Repaired | NoWorkspace | EmptyHome
            | OwnHomes | Secondary | NotATranscript | Assumption => false,
        };
        let is_about_parsing = match self {
            RenamedField | MissingField | RetypedField | Disagreement | UncountedUsage
            | DamagedRecord | UnknownType => true,
            NamedFileFailed | AdapterFailed | UnreadableFile | LimitExceeded | UnknownMessage
            | EmptyFile | WorkerReplaced | NewerRelease | NoWorkspace | NoTimestamp
            | UnknownSession | RepairsNotApplied | Repaired | NotRecorded | EmptyHome
            | OwnHomes | Secondary | NotATranscript | DividedTotal | Assumption => false,
        };
        let lists_each_place = match self {
            NamedFileFailed | AdapterFailed | UnreadableFile | LimitExceeded | DamagedRecord
            | EmptyFile | EmptyHome => true,
            RenamedField | MissingField | RetypedField | UnknownType | UnknownMessage
            | Disagreement | UncountedUsage | UnknownSession | RepairsNotApplied | Repaired
            | WorkerReplaced | NewerRelease | NoWorkspace | NoTimestamp | NotRecorded
            | OwnHomes | Secondary | NotATranscript | DividedTotal | Assumption => false,
        };
        Policy { level, topic, makes_partial, is_about_parsing, lists_each_place }
    }
}
