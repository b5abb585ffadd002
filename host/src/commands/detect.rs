//! `detect`

use std::io::Write;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use crate::cli::Format;
use crate::discover::{Input, NamedFile, Plan};
use crate::exit::{Exit, Failure};
use crate::output::{Out, units};
use crate::report::Diagnostic;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The files to look at; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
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

pub fn run(args: &Args, context: &Context<'_>, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let harnesses = &context.granted.harnesses;
    let plan = Plan::make(harnesses, Input::Files(&args.files), 1)?;
    let detected = |file: &NamedFile| Detected {
        path: plan.shown(&file.path),
        harness: file.harness.map(|index| harnesses[index].id()),
    };
    let files: Vec<_> = plan.files.iter().map(detected).collect();
    let report = plan.report(harnesses);

    if format == Format::Json {
        out.json(&Json { files: &files, diagnostics: &report.diagnostics })?;
    } else {
        let width = files.iter().filter_map(|file| file.harness).map(str::len).max().unwrap_or(0);
        for file in &files {
            out.line(format_args!("{:width$}  {}", units::or_dash(file.harness), file.path))?;
        }
    }
    out.flush()?;
    context.global.conclude(&report, format);
    Ok(if files.iter().all(|file| file.harness.is_some()) { Exit::Done } else { Exit::Incomplete })
}
