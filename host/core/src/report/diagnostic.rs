//! A diagnostic as users get it.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::code::{DiagnosticCode, Level};

/// Something that the user should know about the reading. It never quotes a transcript.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What kind it is.
    pub code: DiagnosticCode,
    /// The id of the adapter that it is about.
    pub harness: Option<String>,
    /// The file, or the first of several.
    pub path: Option<String>,
    /// The line, counting from 1.
    pub line: Option<u64>,
    /// The record in a JSON document or a database.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// What is wrong, for people.
    pub message: String,
    /// How many occurrences it stands for.
    pub count: u64,
    /// The field, type or release that it is about, if it is about drift.
    #[serde(skip)]
    pub(crate) subject: Option<Box<str>>,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.code.policy().level {
            Level::Error => "error: ",
            Level::Defect | Level::Warning => "warning: ",
            Level::Note => "note: ",
        })?;
        if let Some(harness) = &self.harness {
            write!(f, "{harness}: ")?;
        }
        match (&self.path, self.line, self.pointer.as_deref()) {
            (Some(path), Some(line), _) => write!(f, "{path}:{line}: ")?,
            (Some(path), None, None | Some("")) => write!(f, "{path}: ")?,
            (Some(path), None, Some(pointer)) => write!(f, "{path}#{pointer}: ")?,
            (None, ..) => {}
        }
        f.write_str(&self.message)?;
        if self.count > 1 && self.path.is_some() {
            write!(f, " ({} times)", self.count)?;
        }
        Ok(())
    }
}
