//! `export`

mod trajectories;

use std::io;
use std::path::{Path, PathBuf};

use harnesslens_core::export::{self, Changes, FORMAT_VERSION, Folder, PartitionChanges, Spill};
use harnesslens_core::report::Report;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::trajectories::Json as TrajectoriesJson;
use crate::args::{ContentArgs, Format, HarnessArgs, InputArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::guard;
use crate::output::table::{Column, Table, cells};
use crate::output::{self, Out, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder to add to; it is made if need be, and its rows outlive their transcripts
    #[arg(long, short, value_name = "DIR", required_unless_present = "atif")]
    output: Option<PathBuf>,
    /// Instead, write each session to this folder as an ATIF trajectory
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    atif: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    content: ContentArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

/// What an export did to its folder.
#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    /// The folder, as it was given, with a leading `~` expanded.
    output: String,
    /// The version of the files, which each has in its metadata.
    format_version: u32,
    totals: Changes,
    /// Every partition that is now in the folder.
    partitions: Vec<PartitionChanges>,
    /// Parquet files in the folder that no export wrote. Engines read them too.
    other_files: Vec<String>,
    /// Whether what was read is known to lack a part.
    partial: bool,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    match (&args.output, &args.atif) {
        (Some(folder), _) => add_rows(args, folder, context, out),
        (None, Some(folder)) => trajectories::write(args, folder, context, out),
        (None, None) => Err(Failure::WrongUsage("give --output or --atif".into())),
    }
}

fn add_rows(args: &Args, output: &Path, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let reader = context.open(&args.harnesses, &args.input)?;
    guard::refuse_inside(output, "--output", &reader, &context.registry)?;

    let shown = output.display();
    let privacy = args.content.privacy();
    let folder = Folder::open(output, privacy, || {
        output::eprint_line(format_args!("Waiting for another export to {shown} to end."));
    })?;
    let mut spill = Spill::new(&folder)?;
    let outcome = reader.read_events(privacy, &mut spill)?;
    let partitions = export::merge(&folder, spill, &outcome.table)?;

    let result = Json {
        output: shown.to_string(),
        format_version: FORMAT_VERSION,
        totals: partitions.iter().map(|partition| partition.changes).sum(),
        partitions,
        other_files: folder.other_files.iter().map(|file| file.display().to_string()).collect(),
        partial: outcome.report.partial,
        report: &outcome.report,
    };
    // Unlock the folder before printing, which can block on a pipe.
    drop(folder);
    if format == Format::Json {
        out.json(&result)?;
    } else {
        print(&result, out)?;
    }
    let exit = context.conclude(&reader, &outcome, format, out)?;
    if let Some(first) = result.other_files.first() {
        let files = units::counted(result.other_files.len() as u64, "other Parquet file");
        output::eprint_line(format_args!(
            "warning: queries over {shown} also read {files}, such as {first}"
        ));
    }
    Ok(exit)
}

fn print(result: &Json<'_>, out: &mut Out) -> io::Result<()> {
    let mut table = Table::new([
        ("Harness", Column::Name),
        ("Months", Column::Figure),
        ("Added", Column::Figure),
        ("Updated", Column::Figure),
        ("Kept", Column::Figure),
    ]);
    for months in result.partitions.chunk_by(|a, b| a.harness == b.harness) {
        let Changes { added, updated, kept, .. } = months.iter().map(|month| month.changes).sum();
        table.row(cells![&*months[0].harness, months.len() as u64, added, updated, kept]);
    }
    let Changes { added, updated, kept, retracted } = result.totals;
    if !result.partitions.is_empty() {
        table.row(cells!["Total", "", added, updated, kept]);
        table.print(out)?;
        out.line("")?;
    }
    if retracted > 0 {
        let rows = units::counted(retracted, "row");
        out.line(format_args!("Removed {rows} that the transcripts show to be wrong or copies."))?;
    }
    let events = units::counted(kept.saturating_add(added + updated), "event");
    out.line(format_args!("{} holds {events}.", result.output))
}
