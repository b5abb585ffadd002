//! `detect`

use std::io::Write;
use std::path::PathBuf;

use harnesslens_core::report::Diagnostic;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{Format, HarnessArgs, needs};
use crate::context::{Context, identify};
use crate::exit::{Exit, Failure};
use crate::output::{Out, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The files to look at; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    files: &'a [Detected<'a>],
    diagnostics: &'a [Diagnostic],
}

#[derive(Serialize, JsonSchema)]
struct Detected<'a> {
    path: String,
    /// `null` if no adapter recognises it.
    harness: Option<&'a str>,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let harnesses = &granted.harnesses;
    let plan = identify(harnesses, &args.files)?;
    let mut files = Vec::new();
    for file in &plan.files {
        let harness = file.harness.map(|index| harnesses[index].id());
        files.push(Detected { path: plan.shown(&file.path), harness });
    }
    let report = plan.report(harnesses, context.diagnostic_options());

    if format == Format::Json {
        out.json(&Json { files: &files, diagnostics: &report.diagnostics })?;
    } else {
        let width = files.iter().filter_map(|file| file.harness).map(str::len).max().unwrap_or(0);
        for file in &files {
            out.line(format_args!("{:width$}  {}", units::or_dash(file.harness), file.path))?;
        }
    }
    out.flush()?;
    context.print_diagnostics(&report, format);
    Ok(if files.iter().all(|file| file.harness.is_some()) { Exit::Done } else { Exit::Incomplete })
}
