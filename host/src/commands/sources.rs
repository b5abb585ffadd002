//! `sources`

use std::io::{self, Write};

use harnesslens_core::analysis::{RootReport, file_report};
use harnesslens_core::report::Report;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{Format, HarnessArgs, SelectionArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::nothing_found::LOOK_ELSEWHERE;
use crate::output::table::Column::{Figure, Path, Whole};
use crate::output::table::{Table, cells};
use crate::output::{Out, totals, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    roots: &'a [RootReport<'a>],
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(mut args: Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    // Every file is to be accounted for.
    args.selection.read_all = true;
    let reader =
        context.open_homes(&granted.harnesses, args.selection.resolve()?, args.selection.demo)?;
    let outcome = reader.read_outcome();
    let mut roots = file_report(&reader, &outcome);
    if format == Format::Json {
        out.json(&Json { roots: &roots, report: &outcome.report })?;
    } else {
        roots.sort_by_key(|root| (!root.exists, root.files.is_empty()));
        print_table(&roots, out)?;
        totals::print_report(&outcome.report, out)?;
        if reader.plan.sources.is_empty() {
            out.line(LOOK_ELSEWHERE)?;
        }
    }
    out.flush()?;
    let exit = context.print_diagnostics(&outcome.report, format);
    Ok(exit.max(Exit::after_selecting(&reader, &outcome)))
}

fn print_table(roots: &[RootReport<'_>], out: &mut Out) -> io::Result<()> {
    let mut table = Table::new([
        ("Harness", Whole),
        ("Root", Path),
        ("Read", Figure),
        ("Skipped", Figure),
        ("Errors", Figure),
    ]);
    for root in roots {
        let path = root.path.as_str();
        if root.exists {
            table.row(cells![root.harness, path, root.read, root.skipped, root.errors]);
        } else {
            table.row(cells![root.harness, path, "absent"]);
        }
    }
    table.print(out)?;
    if roots.iter().any(|root| root.skipped > 0) {
        out.line("")?;
    }
    for root in roots.iter().filter(|root| root.skipped > 0) {
        let mut reasons = Vec::new();
        for (reason, &count) in &root.skipped_by_reason {
            reasons.push(format!("{} {reason}", units::exact(count)));
        }
        out.paragraph(&format!("Skipped for {}: ", root.harness), &reasons.join(", "))?;
    }
    Ok(())
}
