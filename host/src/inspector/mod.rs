//! The Inspector: one HTML file that holds its figures, and the script that draws them.
//!
//! [`Page`] gathers the figures from the analysis that `stats` and `show` use, and `document`
//! wraps them in the files under `page/`. The script adds figures up only to filter them.

mod agents;
mod document;
mod file;
mod session;
mod splits;
mod steps;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use harnesslens_core::analysis::timeline::Timelines;
use harnesslens_core::analysis::{Aggregator, SessionSummary, Totals};
use harnesslens_core::privacy::Privacy;
use harnesslens_core::report::{Accounting, Diagnostic, Gap, Topic};
use harnesslens_core::scan::{Outcome, Reader};
use serde::Serialize;

pub use self::file::Destination;
use self::session::PageSession;
use self::splits::Splits;

/// All that the page knows. `page/data.js` describes the same shape to the script.
#[derive(Serialize)]
pub struct Page<'a> {
    version: &'static str,
    timezone: String,
    /// Display names, by id.
    harness_names: BTreeMap<&'a str, &'a str>,
    /// Whether `--since` or `--until` may have cut sessions short.
    windowed: bool,
    pub sessions_left_out: usize,
    content: Option<IncludedContent>,
    /// What the costs rest on, in words that name no file.
    prices: String,
    totals: Totals,
    accounting: &'a Accounting,
    not_recorded: &'a [Gap],
    notices: Vec<Notice>,
    pub sessions: Vec<PageSession<'a>>,
}

impl<'a> Page<'a> {
    /// `matching` is the number of sessions that the selection has without its limit.
    pub fn new(
        reader: &'a Reader<'_>,
        outcome: &'a Outcome,
        aggregator: &Aggregator<'_>,
        mut timelines: Timelines,
        privacy: Privacy,
        matching: usize,
    ) -> Self {
        let table = &outcome.table;
        let report = &outcome.report;
        let harnesses = &reader.harnesses;
        let zone = &reader.selection.zone;
        let mut splits = Splits::new(aggregator, table, harnesses);
        let mut sessions = Vec::new();
        let summaries = aggregator.sessions(reader, outcome);
        let notices = Notice::all(&report.diagnostics, &summaries);
        for summary in summaries {
            let timelines = timelines.take(summary.index, table);
            let split = splits.take(&summary);
            sessions.push(PageSession::new(summary, timelines, split, zone, privacy));
        }
        let basis = reader.options.prices.basis();
        let own_prices = if basis.file.is_some() { ", with a file of own prices" } else { "" };
        let names =
            harnesses.iter().map(|harness| (harness.id(), &*harness.manifest().display_name));
        Self {
            version: env!("CARGO_PKG_VERSION"),
            timezone: zone.name(),
            harness_names: names.collect(),
            windowed: reader.selection.window.is_bounded(),
            sessions_left_out: matching.saturating_sub(sessions.len()),
            content: IncludedContent::new(privacy),
            prices: format!("an estimate at list prices of {}{own_prices}", basis.date),
            totals: aggregator.totals(outcome),
            accounting: &report.accounting,
            not_recorded: &report.not_recorded,
            notices,
            sessions,
        }
    }

    /// Of all its sessions together.
    pub fn steps_left_out(&self) -> u64 {
        self.sessions.iter().filter_map(|session| session.steps_left_out).map(u64::from).sum()
    }
}

/// The text from transcripts that the page holds.
#[derive(Serialize)]
struct IncludedContent {
    includes: &'static str,
    redacted: bool,
    max_chars: Option<usize>,
}

impl IncludedContent {
    fn new(privacy: Privacy) -> Option<Self> {
        let wants = privacy.wants();
        let includes = match (wants.content, wants.user_text, wants.command_text) {
            (true, ..) => "prompts, answers, and the input and output of tools",
            (_, _, true) if wants.messages => "prompts, answers and command lines",
            _ if wants.messages => "prompts and answers",
            (_, true, true) => "prompts and command lines",
            (_, true, false) => "prompts",
            (_, false, true) => "command lines",
            (false, false, false) => return None,
        };
        Some(Self { includes, redacted: privacy.redacts(), max_chars: privacy.max_chars() })
    }
}

/// A diagnostic whose path is cut down to the name of the file.
#[derive(Serialize)]
struct Notice {
    topic: Topic,
    /// The index of a session that was read from the file.
    session: Option<usize>,
    #[serde(flatten)]
    diagnostic: Diagnostic,
}

impl Notice {
    fn all(diagnostics: &[Diagnostic], sessions: &[SessionSummary]) -> Vec<Self> {
        let mut by_path = HashMap::default();
        for (index, session) in sessions.iter().enumerate() {
            for path in &session.paths {
                // A database holds many sessions, and its name points to none of them.
                by_path.entry(&**path).and_modify(|only| *only = None).or_insert(Some(index));
            }
        }
        let mut notices = Vec::new();
        for diagnostic in diagnostics {
            let path = diagnostic.path.as_deref();
            let session = path.and_then(|path| *by_path.get(path)?);
            let name = path.and_then(|path| Path::new(path).file_name());
            let mut diagnostic = diagnostic.clone();
            diagnostic.path = name.map(|name| name.to_string_lossy().into_owned());
            notices.push(Self { topic: diagnostic.code.policy().topic, session, diagnostic });
        }
        notices
    }
}
