//! `drift scan`

use std::path::{Path, PathBuf};

use harnesslens_core::drift::{
    self, BaselineOrigin, Baselines, DriftFinding, DriftScan, Expected, Severity,
};
use harnesslens_core::registry::Harness;
use harnesslens_core::report::{Hint, Report};
use schemars::JsonSchema;
use serde::Serialize;
use typed_index_collections::TiVec;

use super::print::Scanned;
use super::{print, read_baselines};
use crate::args::{FilesArgs, Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{self, Out, diagnostics};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Compare with this file from `drift baseline`, not with the adapters' own baselines
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Exit with 1 on a finding that is at least this grave
    #[arg(long, value_enum, value_name = "SEVERITY", default_value_t = FailOn::Additive)]
    fail_on: FailOn,
    #[command(flatten)]
    input: FilesArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    fail_on: Severity,
    /// Whether a finding is at least as grave as `fail_on`.
    failed: bool,
    harnesses: &'a [Scanned],
    /// By severity, harness and first release.
    findings: &'a [DriftFinding],
    /// Its diagnostics leave out what is a finding.
    #[serde(flatten)]
    report: &'a Report,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// Figures may be wrong
    Breaking,
    /// A newer or unrecorded release writes something new
    Additive,
    /// Nothing to act on
    Notice,
}

impl From<FailOn> for Severity {
    fn from(fail_on: FailOn) -> Self {
        match fail_on {
            FailOn::Breaking => Self::Breaking,
            FailOn::Additive => Self::Additive,
            FailOn::Notice => Self::Notice,
        }
    }
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json, Format::Markdown])?;
    let mut file = args.baseline.as_deref().map(read_nonempty_baselines).transpose()?;
    let mut reader = context.open(&granted.harnesses, &args.input)?;
    reader.options.diagnostics.advice = advice_within_scan;
    let mut expectations = TiVec::new();
    for (index, harness) in reader.harnesses.iter_enumerated() {
        let is_read = reader.plan.has_sources(index);
        expectations.push(if is_read {
            expected(harness, file.as_mut())
        } else {
            Expected::default()
        });
    }
    let DriftScan { findings, seen, mut outcome } = drift::scan(&reader, &expectations);
    let mut harnesses = Vec::new();
    for (index, (records, releases)) in seen {
        harnesses.push(Scanned {
            harness: reader.harnesses[index].id().to_owned(),
            baseline: expectations[index].origin,
            last_validated: expectations[index].validated.as_ref().map(ToString::to_string),
            releases: releases.iter().map(ToString::to_string).collect(),
            records,
        });
    }

    let fail_on = Severity::from(args.fail_on);
    // A graver severity compares as less.
    let failed = findings.iter().any(|finding| finding.severity <= fail_on);
    let mut exit = Exit::after(&outcome.report.diagnostics, context.global.strict);
    if failed {
        exit = exit.max(Exit::Findings);
    }
    if expectations.iter().any(|expected| expected.origin == BaselineOrigin::Unusable) {
        exit = Exit::Incomplete;
    }
    outcome.report.diagnostics.retain(|diagnostic| !diagnostic.code.policy().is_about_parsing);
    match format {
        Format::Json => out.json(&Json {
            fail_on,
            failed,
            harnesses: &harnesses,
            findings: &findings,
            report: &outcome.report,
        })?,
        _ if harnesses.is_empty() => {}
        Format::Markdown => print::markdown(&harnesses, &findings, out)?,
        _ => print::table(&harnesses, &findings, out)?,
    }
    Ok(exit.max(context.conclude(&reader, &outcome, format, out)?))
}

fn read_nonempty_baselines(path: &Path) -> Result<Baselines, Failure> {
    let file = read_baselines(path)?;
    if file.harnesses.is_empty() {
        return Err(Failure::Failed(format!(
            "the baseline {} is empty. Fill it with `harnesslens drift baseline`.",
            path.display()
        )));
    }
    Ok(file)
}

/// The usual advice, without that which says to run `drift scan`.
fn advice_within_scan(hint: Hint) -> &'static str {
    match hint {
        Hint::DescribeDrift | Hint::CheckNewerRelease => "",
        Hint::NameAsHome | Hint::PipeFile => diagnostics::advice(hint),
    }
}

/// What `harness`'s records are compared with. Prints a note if `file` lacks the harness, and a
/// warning if there is no baseline at all.
fn expected(harness: &Harness<'_>, file: Option<&mut Baselines>) -> Expected {
    let id = harness.id();
    let mut stored = None;
    if let Some(file) = file {
        stored = file.harnesses.remove(id);
        if stored.is_none() {
            output::eprint_line(format_args!(
                "note: {id}: --baseline lacks it, so the adapter's own is used"
            ));
        }
    }
    let expected = Expected::new(harness, stored);
    if expected.baseline.is_none() {
        let reason = match &expected.unusable {
            Some(why) => format!("the adapter's baseline {why}"),
            None => "the adapter has no baseline".to_owned(),
        };
        output::eprint_line(format_args!(
            "warning: {id}: {reason}; only records that it fails to read are found"
        ));
    }
    expected
}
