//! Why JSON could not be read, told without quoting it.

use std::fmt;

use serde::de::{Expected, Unexpected};

use super::{MAX_DEPTH, MAX_ITEMS};

/// JSON that is malformed, or is not of the expected shape.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<ErrorDetails>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct ErrorDetails {
    cause: Cause,
    /// The declared fields that lead to the error, innermost first.
    fields: Vec<&'static str>,
    /// Where the innermost `Option` around the error starts.
    optional_at: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cause {
    Syntax { offset: usize },
    CutShort,
    TooDeep,
    TooMany,
    WrongType,
    Missing,
    RepeatedKey,
}

impl Error {
    #[cold]
    fn new(cause: Cause) -> Self {
        Self(Box::new(ErrorDetails { cause, fields: Vec::new(), optional_at: None }))
    }

    pub(super) fn syntax(offset: usize) -> Self {
        Self::new(Cause::Syntax { offset })
    }

    pub(super) fn cut_short() -> Self {
        Self::new(Cause::CutShort)
    }

    pub(super) fn too_deep() -> Self {
        Self::new(Cause::TooDeep)
    }

    pub(super) fn too_many() -> Self {
        Self::new(Cause::TooMany)
    }

    pub(super) fn wrong_type() -> Self {
        Self::new(Cause::WrongType)
    }

    /// The error for a record that is of no use without `field`.
    pub fn missing(field: &'static str) -> Self {
        let mut error = Self::new(Cause::Missing);
        error.in_field(field);
        error
    }

    #[cold]
    pub(super) fn in_field(&mut self, field: &'static str) {
        self.0.fields.push(field);
    }

    #[cold]
    pub(super) fn in_option(&mut self, offset: usize) {
        if self.is_shape() || self.0.cause == Cause::RepeatedKey {
            self.0.optional_at.get_or_insert(offset);
        }
    }

    #[inline]
    pub(super) fn optional_at(&self) -> Option<usize> {
        self.0.optional_at
    }

    /// The byte at which the JSON stops making sense, where that is before its end.
    pub(crate) fn offset(&self) -> Option<usize> {
        match self.0.cause {
            Cause::Syntax { offset } => Some(offset),
            _ => None,
        }
    }

    /// Whether a field is absent or of another type, as opposed to the JSON being unreadable.
    pub(crate) fn is_shape(&self) -> bool {
        matches!(self.0.cause, Cause::WrongType | Cause::Missing)
    }

    pub(crate) fn is_missing(&self) -> bool {
        self.0.cause == Cause::Missing
    }

    pub(crate) fn is_cut_short(&self) -> bool {
        self.0.cause == Cause::CutShort
    }

    pub(crate) fn is_too_deep(&self) -> bool {
        self.0.cause == Cause::TooDeep
    }

    pub(crate) fn is_too_many(&self) -> bool {
        self.0.cause == Cause::TooMany
    }

    /// The dotted path of the field that has the error; empty for the value as a whole.
    pub(crate) fn field(&self) -> String {
        self.0.fields.iter().rev().copied().collect::<Vec<_>>().join(".")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.cause {
            Cause::Syntax { offset } => write!(f, "invalid JSON at byte {}", offset + 1),
            Cause::CutShort => f.write_str("the JSON is cut short"),
            Cause::TooDeep => write!(f, "nested deeper than the limit of {MAX_DEPTH} levels"),
            Cause::TooMany => write!(f, "its lists are over the limit of {MAX_ITEMS} items"),
            Cause::WrongType if self.0.fields.is_empty() => f.write_str("not of the expected type"),
            Cause::WrongType => write!(f, "`{}` is not of the expected type", self.field()),
            Cause::Missing => write!(f, "`{}` is missing", self.field()),
            Cause::RepeatedKey => write!(f, "the key `{}` is repeated", self.field()),
        }
    }
}

impl std::error::Error for Error {}

// Serde's default messages quote the offending value, so all of them are dropped.
impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::wrong_type()
    }

    fn invalid_type(_: Unexpected<'_>, _: &dyn Expected) -> Self {
        Self::wrong_type()
    }

    fn missing_field(field: &'static str) -> Self {
        Self::missing(field)
    }

    fn duplicate_field(field: &'static str) -> Self {
        let mut error = Self::new(Cause::RepeatedKey);
        error.in_field(field);
        error
    }
}
