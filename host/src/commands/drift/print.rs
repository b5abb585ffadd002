//! The findings of a scan, for a terminal and for a bug report.

use std::io;

use harnesslens_core::drift::{Audit, Audited, BaselineOrigin, ChangeKind, DriftFinding, Severity};
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::{Out, name_of, units};

/// A harness whose transcripts were scanned.
#[derive(Serialize, JsonSchema)]
pub struct Scanned {
    pub harness: String,
    pub baseline: BaselineOrigin,
    /// The newest release that the baseline covers.
    pub last_validated: Option<String>,
    /// Those that the transcripts record, oldest first.
    pub releases: Vec<String>,
    pub records: u64,
    pub audit: Audit,
}

/// How many lines of findings each release of a harness gets, unless all are listed.
const MOST_LINES: usize = 10;

pub struct Listing<'a> {
    pub harnesses: &'a [Scanned],
    pub findings: &'a [DriftFinding],
    pub fail_on: Severity,
    /// Whether what needs no action is listed too.
    pub lists_all: bool,
}

impl Listing<'_> {
    pub fn print_table(&self, out: &mut Out) -> io::Result<()> {
        for harness in self.harnesses {
            out.heading(format_args!("{}: {}", harness.harness, self.verdict(harness)))?;
            out.paragraph("  ", &format!("{}. {}", coverage(harness), audit(&harness.audit)))?;
        }
        let listed = self.listed();
        let mut files = Vec::new();
        let width = listed.iter().map(|it| units::exact(it.count).len()).max().unwrap_or(0);
        for group in groups(&listed) {
            out.line("")?;
            out.heading(title(group[0], self.harnesses))?;
            let lines: Vec<_> = group.chunk_by(|a, b| share_a_line(a, b)).collect();
            let most = if self.lists_all { lines.len() } else { MOST_LINES };
            for alike in lines.iter().take(most) {
                let DriftFinding { location, count, .. } = alike[0];
                let number = footnote_number(&mut files, &location.path);
                let position = match (location.line, &location.pointer) {
                    (Some(line), _) => format!(":{line}"),
                    (None, Some(pointer)) => format!("#{pointer}"),
                    (None, None) => String::new(),
                };
                let text = format!("{}  [{number}]{position}", message(alike).replace('`', ""));
                out.paragraph(&format!("  {:>width$}x ", units::exact(*count)), &text)?;
            }
            if lines.len() > most {
                let rest: usize = lines[most..].iter().map(|alike| alike.len()).sum();
                out.line(format_args!("  and {rest} more, which --verbose lists"))?;
            }
        }
        out.line("")?;
        for (index, path) in files.iter().enumerate() {
            out.line(format_args!("[{}] {path}", index + 1))?;
        }
        out.paragraph("", &self.counts())?;
        if listed.iter().any(|it| it.kind == ChangeKind::RenamedField && !it.accepted) {
            out.line("`harnesslens drift repair` makes rules that read renamed fields.")?;
        } else if listed.iter().any(|it| it.severity <= self.fail_on && !it.accepted) {
            out.line("`harnesslens drift accept` records these findings as seen.")?;
        }
        Ok(())
    }

    /// Names no file, so that it can be made public.
    pub fn print_markdown(&self, out: &mut Out) -> io::Result<()> {
        out.line(format_args!("## Format drift (harnesslens {})", env!("CARGO_PKG_VERSION")))?;
        out.line("")?;
        for harness in self.harnesses {
            let Scanned { harness: id, audit: audited, .. } = harness;
            let verdict = self.verdict(harness);
            out.line(format_args!("- {id}: {verdict}. {}. {}", coverage(harness), audit(audited)))?;
        }
        for group in groups(&self.listed()) {
            out.line("")?;
            out.line(format_args!("### {}", title(group[0], self.harnesses)))?;
            out.line("")?;
            out.line("| Count | Finding |")?;
            out.line("| ---: | --- |")?;
            for alike in group.chunk_by(|a, b| share_a_line(a, b)) {
                let message = message(alike).replace('|', "\\|");
                out.line(format_args!("| {} | {message} |", units::exact(alike[0].count)))?;
            }
        }
        out.line("")?;
        out.line(self.counts())
    }

    fn listed(&self) -> Vec<&DriftFinding> {
        let least = self.fail_on.max(Severity::Additive);
        let needs_action = |it: &DriftFinding| it.severity <= least && !it.accepted;
        self.findings.iter().filter(|it| self.lists_all || needs_action(it)).collect()
    }

    fn verdict(&self, scanned: &Scanned) -> &'static str {
        let own = self.findings.iter().filter(|finding| finding.harness == scanned.harness);
        match own.map(|finding| (finding.severity, finding.accepted)).min() {
            Some((Severity::Breaking, false)) => "figures may be wrong",
            Some((Severity::Breaking, true)) => "figures may be wrong, as you have accepted",
            _ if !has_baseline(scanned) => "it has no baseline, so only errors of reading show",
            Some((Severity::Additive, false)) => "the format has grown, and the figures hold",
            _ => "the figures hold",
        }
    }

    fn counts(&self) -> String {
        let open = |severity| {
            self.findings.iter().filter(|it| it.severity == severity && !it.accepted).count() as u64
        };
        let notices = units::counted(open(Severity::Notice), "notice");
        let mut counts = format!(
            "{} breaking, {} additive, {notices}",
            open(Severity::Breaking),
            open(Severity::Additive)
        );
        let accepted = self.findings.iter().filter(|finding| finding.accepted).count();
        if accepted > 0 {
            counts += &format!(", {accepted} accepted");
        }
        let is_folded = self.listed().len() < self.findings.len();
        counts + if is_folded { ". --verbose lists them all." } else { "." }
    }
}

/// The number of `path` in `files`, counted from 1. A new path is added at the end.
fn footnote_number<'a>(files: &mut Vec<&'a str>, path: &'a str) -> usize {
    if let Some(index) = files.iter().position(|&file| file == path) {
        return index + 1;
    }
    files.push(path);
    files.len()
}

fn groups<'l, 'f>(
    findings: &'l [&'f DriftFinding],
) -> impl Iterator<Item = &'l [&'f DriftFinding]> {
    findings.chunk_by(|a, b| {
        (a.severity, &a.harness, &a.first_release) == (b.severity, &b.harness, &b.first_release)
    })
}

/// New keys of one shape, with the same count and location, are listed on one line.
fn share_a_line(a: &DriftFinding, b: &DriftFinding) -> bool {
    a.kind == ChangeKind::NewField
        && b.kind == ChangeKind::NewField
        && (&a.shape, a.count, &a.location, a.accepted)
            == (&b.shape, b.count, &b.location, b.accepted)
}

fn message(alike: &[&DriftFinding]) -> String {
    let first = alike[0];
    let message = match &first.shape {
        Some(shape) if alike.len() > 1 => {
            let keys: Vec<_> =
                alike.iter().filter_map(|finding| finding.field.as_deref()).collect();
            format!("new keys in `{shape}`: `{}`", keys.join("`, `"))
        }
        _ => first.message.clone(),
    };
    if first.accepted { message + " (accepted)" } else { message }
}

fn title(finding: &DriftFinding, harnesses: &[Scanned]) -> String {
    let scanned = harnesses.iter().find(|scanned| scanned.harness == finding.harness);
    let validated = scanned.and_then(|scanned| scanned.last_validated.as_ref());
    let validated = validated.map(|release| format!(" (validated: {release})")).unwrap_or_default();
    let release = match &finding.first_release {
        Some(release) => format!("first seen in {release}"),
        None => "release not recorded".into(),
    };
    format!("{}: {}, {release}{validated}", name_of(finding.severity), finding.harness)
}

fn has_baseline(scanned: &Scanned) -> bool {
    matches!(scanned.baseline, BaselineOrigin::Adapter | BaselineOrigin::File)
}

fn coverage(scanned: &Scanned) -> String {
    let records = units::counted(scanned.records, "record");
    match scanned.releases.as_slice() {
        [] => records,
        [only] => format!("{records} of {only}"),
        [oldest, .., newest] => format!("{records} of {oldest} to {newest}"),
    }
}

fn audit(audit: &Audit) -> String {
    if audit.sessions.audited == 0 && audit.calls.audited == 0 {
        return "No call could be audited.".into();
    }
    let calls = agreement(audit.calls, "call");
    let sessions = agreement(audit.sessions, "session");
    let mut text = format!("Audited {calls}, and {sessions}.");
    if audit.unrecorded_tokens > 0 {
        let tokens = units::counted(audit.unrecorded_tokens, "more token");
        text += &format!(" Its own sums have {tokens}, of calls that leave no record.");
    }
    text
}

/// `10 of 12 calls (9 agree)`
fn agreement(Audited { total, audited, agreeing }: Audited, noun: &str) -> String {
    let agreeing = if agreeing == audited { "all".into() } else { units::exact(agreeing) };
    format!("{} of {} ({agreeing} agree)", units::exact(audited), units::counted(total, noun))
}
