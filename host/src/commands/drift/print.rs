//! The findings of a scan, for a terminal and for a bug report.

use std::io;

use harnesslens_core::drift::{BaselineOrigin, ChangeKind, DriftFinding, Severity};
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
}

pub fn table(harnesses: &[Scanned], findings: &[DriftFinding], out: &mut Out) -> io::Result<()> {
    out.paragraph("", &verdict(harnesses, findings))?;
    let mut files = Vec::new();
    let width = findings.iter().map(|finding| units::exact(finding.count).len()).max().unwrap_or(0);
    for group in groups(findings) {
        out.line("")?;
        out.heading(title(&group[0], harnesses))?;
        for alike in group.chunk_by(share_a_line) {
            let DriftFinding { location, count, .. } = &alike[0];
            let number = footnote_number(&mut files, &location.path);
            let position = match (location.line, &location.pointer) {
                (Some(line), _) => format!(":{line}"),
                (None, Some(pointer)) => format!("#{pointer}"),
                (None, None) => String::new(),
            };
            let text = format!("{}  [{number}]{position}", message(alike).replace('`', ""));
            out.paragraph(&format!("  {:>width$}x ", units::exact(*count)), &text)?;
        }
    }
    out.line("")?;
    for (index, path) in files.iter().enumerate() {
        out.line(format_args!("[{}] {path}", index + 1))?;
    }
    for harness in harnesses {
        out.paragraph("Scanned ", &coverage(harness))?;
    }
    Ok(())
}

/// The number of `path` in `files`, counted from 1. A new path is added at the end.
fn footnote_number<'a>(files: &mut Vec<&'a str>, path: &'a str) -> usize {
    if let Some(index) = files.iter().position(|&file| file == path) {
        return index + 1;
    }
    files.push(path);
    files.len()
}

/// Names no file, so that it can be made public.
pub fn markdown(harnesses: &[Scanned], findings: &[DriftFinding], out: &mut Out) -> io::Result<()> {
    out.line(format_args!("## Format drift (harnesslens {})", env!("CARGO_PKG_VERSION")))?;
    out.line("")?;
    out.line(verdict(harnesses, findings))?;
    out.line("")?;
    for harness in harnesses {
        out.line(format_args!("- {}", coverage(harness)))?;
    }
    for group in groups(findings) {
        out.line("")?;
        out.line(format_args!("### {}", title(&group[0], harnesses)))?;
        out.line("")?;
        out.line("| Count | Finding |")?;
        out.line("| ---: | --- |")?;
        for alike in group.chunk_by(share_a_line) {
            let message = message(alike).replace('|', "\\|");
            out.line(format_args!("| {} | {message} |", units::exact(alike[0].count)))?;
        }
    }
    Ok(())
}

fn groups(findings: &[DriftFinding]) -> impl Iterator<Item = &[DriftFinding]> {
    findings.chunk_by(|a, b| {
        (a.severity, &a.harness, &a.first_release) == (b.severity, &b.harness, &b.first_release)
    })
}

/// New keys of one shape, with the same count and location, are listed on one line.
fn share_a_line(a: &DriftFinding, b: &DriftFinding) -> bool {
    a.kind == ChangeKind::NewField
        && b.kind == ChangeKind::NewField
        && (&a.shape, a.count, &a.location) == (&b.shape, b.count, &b.location)
}

fn message(alike: &[DriftFinding]) -> String {
    let first = &alike[0];
    match &first.shape {
        Some(shape) if alike.len() > 1 => {
            let keys: Vec<_> =
                alike.iter().filter_map(|finding| finding.field.as_deref()).collect();
            format!("new keys in `{shape}`: `{}`", keys.join("`, `"))
        }
        _ => first.message.clone(),
    }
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

fn verdict(harnesses: &[Scanned], findings: &[DriftFinding]) -> String {
    let breaking = count(findings, Severity::Breaking);
    let additive = count(findings, Severity::Additive);
    let notices = units::counted(count(findings, Severity::Notice), "notice");
    let meaning = if breaking > 0 {
        "Figures may be wrong until the adapter is updated."
    } else if !harnesses.iter().all(has_baseline) {
        "Not every harness has a baseline."
    } else if additive > 0 {
        "The fields that figures depend on are in place."
    } else {
        "No drift affects the figures."
    };
    format!("{breaking} breaking, {additive} additive, {notices}. {meaning}")
}

fn count(findings: &[DriftFinding], severity: Severity) -> u64 {
    findings.iter().filter(|finding| finding.severity == severity).count() as u64
}

fn has_baseline(scanned: &Scanned) -> bool {
    matches!(scanned.baseline, BaselineOrigin::Adapter | BaselineOrigin::File)
}

fn coverage(scanned: &Scanned) -> String {
    let releases = match scanned.releases.as_slice() {
        [] => String::new(),
        [only] => format!(" {only}"),
        [oldest, .., newest] => format!(" {oldest} to {newest}"),
    };
    let records = units::counted(scanned.records, "record");
    let caveat = if has_baseline(scanned) { "" } else { ", without a baseline" };
    format!("{}{releases}: {records}{caveat}", scanned.harness)
}
