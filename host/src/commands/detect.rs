//! `detect`

use std::io::Write;
use std::path::PathBuf;

use harnesslens_core::discover::{Input, Plan, StoredInput};
use harnesslens_core::report::Diagnostic;
use harnesslens_core::select::Window;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{Out, units};
use crate::stdin;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The files or folders to look at; - is standard input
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
    let mut harnesses = granted.harnesses;
    let (named, stdin) = stdin::substitute(&args.files)?;
    let stored = StoredInput { history: Vec::new(), harnesses: args.harnesses.stored(&[]) };
    let mut plan = Plan::make(&mut harnesses, Input::Files(&named), &stored, Window::default(), 1)?;
    plan.temporary_input = stdin;

    let named = plan.files.iter().filter(|file| !file.is_folder);
    let has_unknown_file = named.clone().any(|file| file.harnesses.is_empty());
    let named = named.map(|file| (&file.path, &file.harnesses));
    let mut files = Vec::new();
    for (path, holders) in named.chain(plan.walked.iter().map(|it| (&it.path, &it.harnesses))) {
        let path = plan.shown(path);
        for &index in holders {
            files.push(Detected { path: path.clone(), harness: Some(harnesses[index].id()) });
        }
        if holders.is_empty() {
            files.push(Detected { path, harness: None });
        }
    }
    let report = plan.report(&harnesses, context.diagnostic_options());

    if format == Format::Json {
        out.json(&Json { files: &files, diagnostics: &report.diagnostics })?;
    } else {
        let width = files.iter().filter_map(|file| file.harness).map(str::len).max().unwrap_or(0);
        for file in &files {
            out.line(format_args!("{:width$}  {}", units::or_dash(file.harness), file.path))?;
        }
    }
    out.flush()?;
    let exit = context.print_diagnostics(&report, format);
    Ok(if has_unknown_file { Exit::Incomplete } else { exit })
}
