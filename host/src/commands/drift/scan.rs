//! `drift scan`

use std::path::{Path, PathBuf};

use harnesslens_core::drift::{
    self, Accepted, BaselineOrigin, Baselines, DriftFinding, DriftScan, Severity,
};
use harnesslens_core::report::{Hint, Report};
use schemars::JsonSchema;
use serde::Serialize;

use super::print::{Listing, Scanned};
use super::{expectations, read_baselines};
use crate::args::{FilesArgs, Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{Out, diagnostics};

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
    /// Whether a finding that is not accepted is at least as grave as `fail_on`.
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
    let file = args.baseline.as_deref().map(read_nonempty_baselines).transpose()?;
    let mut reader = context.open_transcripts(&granted.harnesses, &args.input)?;
    reader.options.diagnostics.advice = advice_within_scan;
    let expectations = expectations(&reader, file);
    let DriftScan { mut findings, seen, audits, mut outcome } = drift::scan(&reader, &expectations);
    Accepted::load()?.0.mark(&mut findings);
    let mut harnesses = Vec::new();
    for (index, (records, releases)) in seen {
        harnesses.push(Scanned {
            harness: reader.harnesses[index].id().to_owned(),
            baseline: expectations[index].origin,
            last_validated: expectations[index].validated.as_ref().map(ToString::to_string),
            releases: releases.iter().map(ToString::to_string).collect(),
            records,
            audit: audits.get(&index).copied().unwrap_or_default(),
        });
    }

    let fail_on = Severity::from(args.fail_on);
    // A graver severity compares as less.
    let failed = findings.iter().any(|finding| finding.severity <= fail_on && !finding.accepted);
    let mut exit = Exit::after(&outcome.report.diagnostics, context.global.strict);
    if failed {
        exit = exit.max(Exit::Findings);
    }
    if expectations.iter().any(|expected| expected.origin == BaselineOrigin::Unusable) {
        exit = Exit::Incomplete;
    }
    outcome.report.diagnostics.retain(|diagnostic| !diagnostic.code.policy().is_about_parsing);
    let lists_all = context.global.verbose;
    let listing = Listing { harnesses: &harnesses, findings: &findings, fail_on, lists_all };
    match format {
        Format::Json => out.json(&Json {
            fail_on,
            failed,
            harnesses: &harnesses,
            findings: &findings,
            report: &outcome.report,
        })?,
        _ if harnesses.is_empty() => {}
        Format::Markdown => listing.print_markdown(out)?,
        _ => listing.print_table(out)?,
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
        Hint::RepairRename | Hint::NameAsFolder | Hint::LeaveOwnHomesOut | Hint::PipeFile => {
            diagnostics::advice(hint)
        }
    }
}
