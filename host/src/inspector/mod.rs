//! The Inspector: one HTML file that holds its figures, and the script that draws them.
//!
//! [`Page`] gathers the figures from the analysis that `stats` and `show` use, and [`html`] wraps
//! them in the files under `page/`. The script works nothing out that a command also reports.

mod document;
mod file;
mod session;
mod steps;

use std::collections::BTreeMap;
use std::path::Path;

use harnesslens_core::analysis::timeline::Timelines;
use harnesslens_core::analysis::{Aggregator, Dimension, Group, ModelUse, Totals};
use harnesslens_core::privacy::Privacy;
use harnesslens_core::report::{Accounting, Diagnostic, Gap, Topic};
use harnesslens_core::scan::{Outcome, Reader};
use serde::Serialize;

pub use self::document::html;
pub use self::file::{Destination, open};
use self::session::{Session, Splits};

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
    content: Option<Disclosure>,
    totals: Totals,
    days: Vec<Group>,
    harnesses: Vec<Group>,
    models: Vec<ModelUse>,
    accounting: &'a Accounting,
    not_recorded: &'a [Gap],
    notices: Vec<Notice>,
    pub sessions: Vec<Session>,
}

impl<'a> Page<'a> {
    /// `matching` is the number of sessions that the selection has without its limit.
    pub fn new(
        reader: &Reader<'a>,
        outcome: &'a Outcome,
        (aggregator, mut timelines): (Aggregator<'_>, Timelines),
        privacy: Privacy,
        matching: usize,
    ) -> Self {
        let (table, report, zone) = (&outcome.table, &outcome.report, &reader.selection.zone);
        let groups = |by: &[Dimension]| aggregator.groups(by, table, reader.harnesses);
        let mut splits = Splits::new(groups);
        let sessions: Vec<_> = (aggregator.sessions(reader, outcome).into_iter())
            .map(|summary| {
                let timelines = timelines.take(summary.index, table);
                Session::new(summary, &timelines, &mut splits, zone)
            })
            .collect();
        let stats = aggregator.stats(outcome);
        let names = reader.harnesses.iter().map(|it| (it.id(), &*it.manifest().display_name));
        Self {
            version: env!("CARGO_PKG_VERSION"),
            timezone: zone.name(),
            harness_names: names.collect(),
            windowed: reader.selection.window.is_bounded(),
            sessions_left_out: matching.saturating_sub(sessions.len()),
            content: Disclosure::of(privacy),
            totals: stats.totals,
            days: groups(&[Dimension::Day]),
            harnesses: groups(&[Dimension::Harness]),
            models: stats.models,
            accounting: &report.accounting,
            not_recorded: &report.not_recorded,
            notices: report.diagnostics.iter().map(Notice::new).collect(),
            sessions,
        }
    }
}

/// What the content flags have let into the page.
#[derive(Serialize)]
struct Disclosure {
    includes: &'static str,
    redacted: bool,
    max_chars: Option<usize>,
}

impl Disclosure {
    fn of(privacy: Privacy) -> Option<Self> {
        let wants = privacy.wants();
        let includes = match (wants.content, wants.user_text, wants.command_text) {
            (true, ..) => "prompts, answers, and the input and output of tools",
            (_, true, true) => "prompts and command lines",
            (_, true, false) => "prompts",
            (_, false, true) => "command lines",
            (false, false, false) => return None,
        };
        Some(Self { includes, redacted: privacy.redacts(), max_chars: privacy.max_chars() })
    }
}

/// A diagnostic that names its file, and not the folders above it.
#[derive(Serialize)]
struct Notice {
    topic: Topic,
    #[serde(flatten)]
    diagnostic: Diagnostic,
}

impl Notice {
    fn new(diagnostic: &Diagnostic) -> Self {
        let mut diagnostic = diagnostic.clone();
        let name = diagnostic.path.as_deref().and_then(|path| Path::new(path).file_name());
        diagnostic.path = name.map(|name| name.to_string_lossy().into_owned());
        Self { topic: diagnostic.code.policy().topic, diagnostic }
    }
}
