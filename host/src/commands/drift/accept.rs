//! `drift accept`

use harnesslens_core::drift::{self, Accepted, DriftFinding, DriftScan, Severity};
use harnesslens_core::report::Report;
use schemars::JsonSchema;
use serde::Serialize;

use super::{expectations, save};
use crate::args::{FilesArgs, Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{Out, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: FilesArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    /// The file that was written, if there was anything to add.
    file: Option<String>,
    /// The findings that were not accepted before.
    accepted: &'a [DriftFinding],
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let (mut accepted, mut file) = Accepted::load()?;
    let mut reader = context.open_transcripts(&granted.harnesses, &args.input)?;
    // A warning that is only counted could not be accepted.
    reader.options.diagnostics.most_per_code = drift::MAX_CHANGES;
    let DriftScan { mut findings, mut outcome, .. } =
        drift::scan(&reader, &expectations(&reader, None));
    accepted.mark(&mut findings);
    findings.retain(|finding| !finding.accepted);

    let mut written = None;
    if accepted.add(&findings, &outcome.report.diagnostics) {
        file.text = accepted.to_text();
        written = Some(save(&file)?);
    }
    accepted.mark(&mut findings);
    outcome.report.diagnostics.retain(|diagnostic| !accepted.has_warning(diagnostic));
    if format == Format::Json {
        out.json(&Json { file: written, accepted: &findings, report: &outcome.report })?;
    } else if let Some(path) = written {
        out.line(format_args!(
            "Accepted {}, in {path}",
            units::counted(findings.len() as u64, "finding")
        ))?;
        if findings.iter().any(|finding| finding.severity == Severity::Breaking) {
            out.paragraph("", "Totals that lack a figure because of them stay partial.")?;
        }
    } else {
        out.line("There is nothing new to accept.")?;
    }
    context.conclude(&reader, &outcome, format, out)
}
