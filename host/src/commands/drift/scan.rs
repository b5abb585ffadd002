//! `drift scan`

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Context, has_sources, print, read_baselines};
use crate::cli::{FilesArgs, Format};
use crate::drift::{self, Baseline, Baselines, Finding, Scan, Severity, Standard};
use crate::exit::{Exit, Failure};
use crate::output::{self, Out};
use crate::registry::Harness;
use crate::report::{Report, release};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Compare with this file from `drift baseline`, not with the adapters' own baselines
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Exit with 1 on a finding that is at least this grave
    #[arg(long, value_enum, value_name = "SEVERITY", default_value_t = Severity::Additive)]
    fail_on: Severity,
    #[command(flatten)]
    input: FilesArgs,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    fail_on: Severity,
    /// Whether a finding is at least as grave as `fail_on`.
    failed: bool,
    harnesses: &'a [Scanned],
    /// By severity, harness and first release.
    findings: &'a [Finding],
    /// Its diagnostics leave out what is a finding.
    #[serde(flatten)]
    report: &'a Report,
}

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

/// Without a baseline, only the adapter's own problems are found.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BaselineOrigin {
    Adapter,
    File,
    Absent,
    Unusable,
}

pub fn run(args: &Args, context: &Context<'_>, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json, Format::Markdown])?;
    let mut file = args.baseline.as_deref().map(read_baselines).transpose()?;
    if let Some((path, _)) =
        args.baseline.as_ref().zip(file.as_ref().filter(|it| it.harnesses.is_empty()))
    {
        return Err(Failure::Failed(format!(
            "the baseline {} is empty. Fill it with `harnesslens drift baseline`.",
            path.display()
        )));
    }
    let reader = args.input.open(context)?;
    let (origins, standards): (Vec<_>, Vec<_>) = (reader.harnesses.iter().enumerate())
        .map(|(index, harness)| match has_sources(&reader, index) {
            true => standard(harness, file.as_mut()),
            false => (BaselineOrigin::Absent, Standard::default()),
        })
        .unzip();
    let Scan { findings, seen, mut outcome } = drift::scan(&reader, &standards)?;
    let harnesses: Vec<_> = (seen.into_iter())
        .map(|(index, (records, releases))| Scanned {
            harness: reader.harnesses[index].id().to_owned(),
            baseline: origins[index],
            last_validated: standards[index].validated.as_ref().map(ToString::to_string),
            releases: releases.iter().map(ToString::to_string).collect(),
            records,
        })
        .collect();

    let failed = findings.iter().any(|finding| finding.severity <= args.fail_on);
    let diagnostics = &mut outcome.report.diagnostics;
    let strict = diagnostics.iter().map(|it| it.code.exit(context.global.strict)).max();
    diagnostics.retain(|diagnostic| !diagnostic.code.is_about_parsing());
    // The user is following that advice already.
    diagnostics.iter_mut().for_each(|it| it.message = it.message.replace(release::ADVICE, ""));
    match format {
        Format::Json => out.json(&Json {
            fail_on: args.fail_on,
            failed,
            harnesses: &harnesses,
            findings: &findings,
            report: &outcome.report,
        })?,
        _ if harnesses.is_empty() => {}
        Format::Markdown => print::markdown(&harnesses, &findings, out)?,
        _ => print::table(&harnesses, &findings, out)?,
    }
    let exits = [
        strict,
        failed.then_some(Exit::Findings),
        origins.contains(&BaselineOrigin::Unusable).then_some(Exit::Incomplete),
    ];
    Ok(exits
        .into_iter()
        .flatten()
        .fold(context.conclude(&reader, &outcome, format, out)?, Exit::max))
}

/// What `harness` is held to. It says so if that is not what the user would expect.
fn standard(harness: &Harness<'_>, file: Option<&mut Baselines>) -> (BaselineOrigin, Standard) {
    let id = harness.id();
    let validated = harness.manifest().last_validated.as_deref().and_then(release::parse);
    if let Some(file) = file {
        if let Some(baseline) = file.harnesses.remove(id) {
            let validated = baseline.releases.last().cloned().or(validated);
            let baseline =
                baseline.with_state_rule_of(Baseline::carried_by(harness).ok().flatten());
            return (BaselineOrigin::File, Standard { baseline: Some(baseline), validated });
        }
        output::say(format_args!("note: {id}: --baseline lacks it, so the adapter's own is used"));
    }
    let carried = Baseline::carried_by(harness);
    let (origin, lack) = match &carried {
        Ok(Some(_)) => (BaselineOrigin::Adapter, None),
        Ok(None) => (BaselineOrigin::Absent, Some("the adapter has no baseline".to_owned())),
        Err(why) => (BaselineOrigin::Unusable, Some(format!("the adapter's baseline {why}"))),
    };
    if let Some(lack) = lack {
        output::say(format_args!(
            "warning: {id}: {lack}; only records that it fails to read are found"
        ));
    }
    (origin, Standard { baseline: carried.ok().flatten(), validated })
}
