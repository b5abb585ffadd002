//! One way in which records depart from a baseline, and how much that matters.

use foldhash::HashSet;
use harnesslens_adapter_api::wire::{Code, Problem};
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::object;
use crate::scan::Mismatch;
use crate::wording::{exact, name_of};

/// What stands for a name that could be user data.
pub const WITHHELD: &str = "?";
/// The name of the figure that token counts make up, in a baseline's rules.
pub const TOKENS: &str = "tokens";
/// How many changes of one kind are listed for a harness. A new release brings some tens.
pub const MAX_CHANGES: usize = 500;

/// Gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DriftSeverity")]
#[non_exhaustive]
pub enum Severity {
    /// Figures may be wrong
    Breaking,
    /// A newer or unrecorded release writes something new
    Additive,
    /// Nothing to act on
    Notice,
}

/// The kinds of finding, in order of rank. Later releases may add kinds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DriftKind")]
#[non_exhaustive]
#[expect(missing_docs, reason = "a comment on a variant would change the form of the JSON Schema")]
pub enum ChangeKind {
    RenamedField,
    MissingField,
    RetypedField,
    /// The counts differ from the harness's own figures.
    Disagreement,
    /// Token counts in a record that gives no figure.
    UncountedUsage,
    /// Well-formed JSON that the adapter cannot read.
    RejectedRecord,
    UnknownType,
    NewValue,
    NewType,
    NewField,
    /// A field that the baseline always had, and that no figure needs.
    AbsentField,
    DamagedRecord,
    NewerRelease,
    OverLimit,
}

/// A difference from the baseline. It holds only names that are known not to be user data.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Change {
    pub kind: ChangeKind,
    /// Whether it stands for all those of its kind that are past [`MAX_CHANGES`].
    pub is_rest: bool,
    /// None for what the adapter reports by itself.
    pub shape: Option<String>,
    pub field: Option<String>,
    /// The new key, type or value.
    pub found: Option<String>,
    /// The JSON types that the baseline has.
    pub expected: Option<String>,
    pub figures: Vec<String>,
    /// It is no change in a release before this one.
    pub since: Option<Version>,
    /// For a rename that is ambiguous, all that `found` could be.
    pub candidates: Vec<String>,
    pub mismatch: Option<Mismatch>,
}

/// What a change is about, for the kinds that an adapter can report too.
#[derive(PartialEq, Eq, Hash)]
pub enum Subject<'a> {
    Type(&'a str),
    Field(&'a str),
    Rest(ChangeKind),
}

impl Change {
    pub fn new(kind: ChangeKind) -> Self {
        Self {
            kind,
            is_rest: false,
            shape: None,
            field: None,
            found: None,
            expected: None,
            figures: Vec::new(),
            since: None,
            candidates: Vec::new(),
            mismatch: None,
        }
    }

    pub fn at(kind: ChangeKind, shape: &str, field: &str) -> Self {
        Self { shape: Some(shape.to_owned()), field: Some(field.to_owned()), ..Self::new(kind) }
    }

    pub fn disagreement(mismatch: &Mismatch) -> Self {
        Self {
            found: Some(mismatch.name().to_owned()),
            mismatch: Some(mismatch.clone()),
            figures: vec![TOKENS.to_owned()],
            ..Self::new(ChangeKind::Disagreement)
        }
    }

    pub fn found(self, found: &str) -> Self {
        Self { found: Some(found.to_owned()), ..self }
    }

    /// What it is counted as past the limit. That keeps all that its severity depends on.
    pub fn into_rest(self) -> Self {
        let shape = self.shape.map(|_| object::ANY_KEY.to_owned());
        Self { is_rest: true, shape, since: self.since, ..Self::new(self.kind) }
    }

    /// An adapter's problem, if a change of format can cause it.
    pub fn reported(problem: &Problem<'_>, well_formed: bool) -> Option<Self> {
        let subject = Some(printable(problem.subject.as_deref().unwrap_or_default()));
        Some(match problem.code {
            Code::RenamedField => {
                let found = Some(printable(problem.successor.as_deref().unwrap_or_default()));
                Self { field: subject, found, ..Self::new(ChangeKind::RenamedField) }
            }
            Code::MissingField => Self { field: subject, ..Self::new(ChangeKind::MissingField) },
            Code::RetypedField => Self { field: subject, ..Self::new(ChangeKind::RetypedField) },
            Code::UnknownType => Self { found: subject, ..Self::new(ChangeKind::UnknownType) },
            Code::UncountedUsage => Self::new(ChangeKind::UncountedUsage),
            Code::DamagedRecord if well_formed => Self::new(ChangeKind::RejectedRecord),
            Code::DamagedRecord => Self::new(ChangeKind::DamagedRecord),
            Code::LimitExceeded if problem.subject.is_some() => Self::new(ChangeKind::OverLimit),
            _ => return None,
        })
    }

    /// Whether the adapter reported it, and it is one of those that the baseline has `found`.
    pub fn repeats(&self, found: &HashSet<Subject<'_>>) -> bool {
        match self.subject().filter(|_| self.shape.is_none()) {
            Some(Subject::Type(path)) => endings(path).any(|it| found.contains(&Subject::Type(it))),
            Some(Subject::Field(path)) => {
                endings(path).any(|it| found.contains(&Subject::Field(it)))
            }
            Some(rest) => found.contains(&rest),
            None => false,
        }
    }

    pub fn subject(&self) -> Option<Subject<'_>> {
        match self.kind {
            _ if self.is_rest => Some(Subject::Rest(self.kind)),
            ChangeKind::UnknownType => self.found.as_deref().map(Subject::Type),
            ChangeKind::RenamedField | ChangeKind::MissingField | ChangeKind::RetypedField => {
                self.field.as_deref().map(Subject::Field)
            }
            _ => None,
        }
    }

    /// `validated` says whether the release is known to be no newer than the validated one.
    pub fn severity(&self, validated: bool) -> Severity {
        match self.kind {
            ChangeKind::RenamedField
            | ChangeKind::MissingField
            | ChangeKind::RetypedField
            | ChangeKind::Disagreement
            | ChangeKind::UncountedUsage
            | ChangeKind::RejectedRecord
            | ChangeKind::UnknownType
            | ChangeKind::OverLimit => Severity::Breaking,
            ChangeKind::NewValue | ChangeKind::NewType | ChangeKind::NewField => {
                if validated {
                    Severity::Notice
                } else {
                    Severity::Additive
                }
            }
            ChangeKind::AbsentField | ChangeKind::DamagedRecord | ChangeKind::NewerRelease => {
                Severity::Notice
            }
        }
    }

    /// `tokens` is its size, for the kinds that have one.
    pub fn message(&self, tokens: u64) -> String {
        let shape = self.shape.as_deref().unwrap_or_default();
        let field = self.field.as_deref().unwrap_or_default();
        let found = self.found.as_deref().unwrap_or_default();
        let expected = self.expected.as_deref().unwrap_or_default();
        let path = if shape.is_empty() { field.to_owned() } else { format!("{shape}.{field}") };
        let what = match self.kind {
            _ if self.is_rest => format!(
                "more findings of the kind `{}` than the limit of {MAX_CHANGES}, counted together",
                name_of(self.kind)
            ),
            ChangeKind::OverLimit => {
                "a record or a compressed file is over a limit, so not all of it was checked".into()
            }
            ChangeKind::Disagreement => {
                let what = self.mismatch.as_ref().map(Mismatch::description).unwrap_or_default();
                return format!("{what}: off by {} tokens", exact(tokens));
            }
            ChangeKind::UncountedUsage => {
                let place = if path.is_empty() { "a record".into() } else { format!("`{path}`") };
                format!("{place} holds {} tokens or more that are not counted", exact(tokens))
            }
            ChangeKind::RenamedField if self.candidates.len() > 1 => {
                format!("`{path}` seems renamed to `{}`", self.candidates.join("` or `"))
            }
            ChangeKind::RenamedField if found.contains('/') => {
                format!("`{path}` seems moved to `{found}`")
            }
            ChangeKind::RenamedField => format!("`{path}` seems renamed to `{found}`"),
            ChangeKind::MissingField => format!("`{path}` is missing"),
            ChangeKind::RetypedField if found.is_empty() => format!("`{path}` has another type"),
            ChangeKind::RetypedField | ChangeKind::NewType => {
                format!("`{path}` is {found}, not {expected}")
            }
            ChangeKind::RejectedRecord => "the adapter cannot read a well-formed record".into(),
            ChangeKind::UnknownType if shape.is_empty() => format!("unknown type `{found}`"),
            ChangeKind::UnknownType => format!("unknown type `{shape}({found})`"),
            ChangeKind::NewValue => format!("new value `{found}` of `{path}`"),
            ChangeKind::NewField => format!("new key `{path}`"),
            ChangeKind::AbsentField => format!("`{path}` is not written"),
            ChangeKind::DamagedRecord => "a record is not valid JSON, which suggests damage".into(),
            ChangeKind::NewerRelease => {
                format!("{found} is newer than the validated {expected}, and has the same shape")
            }
        };
        match self.figures.as_slice() {
            [] => what,
            figures => format!("{what}; affects {}", figures.join(", ")),
        }
    }
}

/// The ways in which `path` ends with whole names, of those that an adapter has joined into it.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    let separators = path.match_indices(['.', '/', ':', '=']);
    separators.map(|(at, _)| &path[at + 1..]).chain([path])
}

/// An adapter's path to a type or key, or [`WITHHELD`] if any part of it could be user data.
fn printable(subject: &str) -> String {
    let starts_well = subject.starts_with(|c: char| c.is_ascii_alphanumeric() || "$_".contains(c));
    let without_marks = subject.replace(['[', ']', '*'], "");
    let mut names = without_marks.split(['/', ':', '=', '.']).filter(|name| !name.is_empty());
    if starts_well && subject.len() <= 100 && names.all(object::is_word) {
        subject.to_owned()
    } else {
        WITHHELD.to_owned()
    }
}
