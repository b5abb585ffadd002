//! One way in which records depart from a baseline, and how much that matters.

use harnesslens_adapter_api::wire::{Code, Problem};
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::object;

/// What stands for a name that could be user data.
pub const WITHHELD: &str = "?";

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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DriftKind")]
#[non_exhaustive]
#[expect(missing_docs, reason = "a comment on a variant would change the form of the JSON Schema")]
pub enum ChangeKind {
    RenamedField,
    MissingField,
    RetypedField,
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
}

/// It holds names only, each from the baseline or found fit to print.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub kind: ChangeKind,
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
}

impl Change {
    pub fn new(kind: ChangeKind) -> Self {
        let (shape, field, found, expected, figures, since) = Default::default();
        Self { kind, shape, field, found, expected, figures, since }
    }

    pub fn at(kind: ChangeKind, shape: &str, field: &str) -> Self {
        Self { shape: Some(shape.to_owned()), field: Some(field.to_owned()), ..Self::new(kind) }
    }

    pub fn found(self, found: &str) -> Self {
        Self { found: Some(found.to_owned()), ..self }
    }

    /// An adapter's problem, if a change of format can cause it.
    pub fn reported(problem: &Problem<'_>, well_formed: bool) -> Option<Self> {
        let subject = Some(printable(problem.subject.as_deref().unwrap_or_default()));
        let about = |kind| Self { field: subject.clone(), ..Self::new(kind) };
        Some(match problem.code {
            Code::RenamedField => about(ChangeKind::RenamedField)
                .found(&printable(problem.successor.as_deref().unwrap_or_default())),
            Code::MissingField => about(ChangeKind::MissingField),
            Code::RetypedField => about(ChangeKind::RetypedField),
            Code::UnknownType => Self { found: subject, ..Self::new(ChangeKind::UnknownType) },
            Code::DamagedRecord if well_formed => Self::new(ChangeKind::RejectedRecord),
            Code::DamagedRecord => Self::new(ChangeKind::DamagedRecord),
            _ => return None,
        })
    }

    /// Whether this says, with its shape and figures, what the adapter has `reported`.
    pub fn explains(&self, reported: &Self) -> bool {
        let subject = |change: &'_ Self| match change.kind {
            ChangeKind::UnknownType => change.found.clone().map(|name| (true, name)),
            ChangeKind::RenamedField | ChangeKind::MissingField | ChangeKind::RetypedField => {
                change.field.clone().map(|name| (false, name))
            }
            _ => None,
        };
        let ends_with = |whole: &str, last: &str| {
            let before = whole.strip_suffix(last);
            before.is_some_and(|before| before.is_empty() || before.ends_with(['.', '/', ':', '=']))
        };
        let subjects = subject(self).zip(subject(reported));
        (self.shape.is_some() && reported.shape.is_none())
            && subjects
                .is_some_and(|(own, theirs)| own.0 == theirs.0 && ends_with(&theirs.1, &own.1))
    }

    /// `validated` says whether the release is known to be no newer than the validated one.
    pub fn severity(&self, validated: bool) -> Severity {
        match self.kind {
            ChangeKind::RenamedField
            | ChangeKind::MissingField
            | ChangeKind::RetypedField
            | ChangeKind::RejectedRecord
            | ChangeKind::UnknownType => Severity::Breaking,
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

    pub fn message(&self) -> String {
        let [shape, field, found, expected] =
            [&self.shape, &self.field, &self.found, &self.expected]
                .map(|name| name.as_deref().unwrap_or_default());
        let path = if shape.is_empty() { field.to_owned() } else { format!("{shape}.{field}") };
        let what = match self.kind {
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
            ChangeKind::AbsentField => format!("`{path}` is no longer written"),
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

/// An adapter joins the names on the way to a type or key. Each must look like one.
fn printable(subject: &str) -> String {
    let mut names = subject.split(['/', ':', '=']).map(|name| name.replace(['[', ']', '*'], ""));
    let is_fit = |name: String| name.split('.').filter(|it| !it.is_empty()).all(object::is_word);
    let starts_well = subject.starts_with(|c: char| c.is_ascii_alphanumeric() || "$_".contains(c));
    let fit = starts_well && subject.len() <= 100 && names.all(is_fit);
    if fit { subject } else { WITHHELD }.to_owned()
}
