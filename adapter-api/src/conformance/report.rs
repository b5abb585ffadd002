//! What the checks found.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::Seen;
use crate::wire::Place;

/// The findings of one check that are kept. One mistake can show in every record.
const MAX_FINDINGS: usize = 40;

/// A rule that an adapter is held to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    /// The manifest passes [`Manifest::validate`](crate::Manifest::validate).
    Manifest,
    /// The home has a source, and no call fails.
    Reading,
    /// Each file has as many records as an independent count finds, and each of them gave an event,
    /// a skip with a reason, or an error.
    Accounting,
    /// Every long string of a record is in an event, or is listed as unseen.
    Surfacing,
    /// Delivered text is what the harness recorded that it delivered.
    Delivery,
    /// No content is sent unless it is asked for, whether as text or inside a name.
    Privacy,
    /// A second read gives the same events, and so does a copy of the home at another path.
    Repeatability,
    /// Every event has a session, which is its source's if that names one.
    Scope,
    /// Two different events of a source never share a kind and a key.
    Keys,
    /// `identify` claims the file of each source that holds a known record.
    Identify,
    /// What is asked for changes no event that is counted.
    Figures,
    /// A source that loses all its tokens with one of its side files says so.
    Absence,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One way in which an adapter breaks a rule. It never quotes content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule.
    pub check: Check,
    /// What is wrong, in one line.
    pub message: String,
    /// The file or folder in which it first showed.
    pub path: Option<String>,
    /// The record's line, if it is a line.
    pub line: Option<u64>,
    /// The record's pointer, if it is not.
    pub pointer: Option<String>,
    /// How often it showed.
    pub count: u64,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.check, self.message)?;
        let Some(path) = &self.path else { return Ok(()) };
        match self.count {
            1 => write!(f, " ({path}")?,
            count => write!(f, " ({count} times, first in {path}")?,
        }
        match (self.line, &self.pointer) {
            (Some(line), _) => write!(f, ":{line})"),
            (None, Some(pointer)) => write!(f, "#{pointer})"),
            (None, None) => f.write_str(")"),
        }
    }
}

/// The outcome of [`examine`](super::examine). It prints as a list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The sources that were listed.
    pub sources: u64,
    /// Their records.
    pub records: u64,
    /// Their events.
    pub events: u64,
    /// The files for which no independent count of records was possible. That is no finding.
    pub uncounted: Vec<String>,
    /// What is wrong.
    pub findings: Vec<Finding>,
    /// How many further findings were left out, beyond the first 40 of each check.
    pub omitted: u64,
}

impl Report {
    /// Whether nothing was found.
    pub fn passed(&self) -> bool {
        self.findings.is_empty()
    }

    pub(super) fn add(
        &mut self,
        check: Check,
        path: Option<&Path>,
        place: Option<&Place<'_>>,
        message: &str,
    ) {
        let message = printable(message);
        let same =
            self.findings.iter_mut().find(|known| known.check == check && known.message == message);
        if let Some(known) = same {
            known.count += 1;
        } else if self.findings.iter().filter(|known| known.check == check).count() < MAX_FINDINGS {
            let path = path.map(|path| printable(&path.to_string_lossy()));
            let line = place.and_then(|place| place.line);
            let pointer = place.and_then(|place| place.pointer.as_deref()).map(printable);
            self.findings.push(Finding { check, message, path, line, pointer, count: 1 });
        } else {
            self.omitted += 1;
        }
    }

    pub(super) fn at_file(&mut self, check: Check, path: &Path, message: &str) {
        self.add(check, Some(path), None, message);
    }

    pub(super) fn at_event(&mut self, check: Check, seen: &Seen<'_>, message: &str) {
        self.add(check, seen.file.as_deref(), Some(&seen.place), message);
    }

    pub(super) fn not_counted(&mut self, path: &Path) {
        let path = printable(&path.to_string_lossy());
        if !self.uncounted.contains(&path) {
            self.uncounted.push(path);
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sources, records, events, .. } = self;
        let outcome = if self.passed() { "passed" } else { "failed" };
        write!(
            f,
            "conformance {outcome} (sources: {sources}, records: {records}, events: {events})"
        )?;
        for finding in &self.findings {
            write!(f, "\n  {finding}")?;
        }
        if self.omitted > 0 {
            write!(f, "\n  and {} more", self.omitted)?;
        }
        if let Some(first) = self.uncounted.first() {
            let files = self.uncounted.len();
            write!(
                f,
                "\n  note: no independent count of records (files: {files}, first: {first})"
            )?;
        }
        Ok(())
    }
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
