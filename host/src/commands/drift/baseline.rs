//! `drift baseline`

use std::io::{self, Write};
use std::path::PathBuf;

use harnesslens_core::drift::{self, Baseline, Baselines};
use harnesslens_core::registry::Harness;
use typed_index_collections::TiVec;

use super::read_baselines;
use crate::args::{FilesArgs, Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::guard;
use crate::output::{self, Out, units};
use crate::replace::{Access, replace};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Add to this baseline, or create it [default: print a new one]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: FilesArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Json])?;
    let mut file = match &args.output {
        Some(path) if path.is_file() => read_baselines(path)?,
        Some(path) if path.exists() => {
            return Err(Failure::Failed(format!("{} is not a regular file", path.display())));
        }
        _ => Baselines::default(),
    };
    let reader = context.open_transcripts(&granted.harnesses, &args.input)?;
    if let Some(output) = &args.output {
        guard::refuse_inside(output, "--output", &reader, &context.registry)?;
    }
    let mut starts = TiVec::new();
    for (index, harness) in reader.harnesses.iter_enumerated() {
        let is_read = reader.plan.has_sources(index);
        starts.push(if is_read { Some(starting_baseline(harness, &file)) } else { None });
    }
    let (learned, outcome) = drift::learn(&reader, &starts);

    if learned.iter().all(Option::is_none) {
        context.conclude(&reader, &outcome, format, out)?;
        return Err(Failure::Failed("no record was read, so no baseline was written".into()));
    }
    let mut summary = Vec::new();
    for ((harness, start), baseline) in reader.harnesses.iter().zip(starts).zip(learned) {
        let Some(start) = start else { continue };
        let Some(baseline) = baseline else { continue };
        let shapes = units::counted(baseline.shapes() as u64, "shape");
        let fields = units::counted(baseline.fields() as u64, "field");
        let new = baseline.fields() - start.fields();
        summary.push(format!("{}: {shapes} with {fields}, {new} of them new", harness.id()));
        file.harnesses.insert(harness.id().to_owned(), baseline);
    }
    let text = file.to_text().map_err(io::Error::other)?;
    match &args.output {
        Some(path) => replace(path, Access::AsBefore, |file| file.write_all(text.as_bytes()))
            .map_err(|error| {
                Failure::Failed(format!("cannot write {}: {error}", path.display()))
            })?,
        None => out.write_all(text.as_bytes())?,
    }
    for line in summary {
        output::eprint_line(line);
    }
    context.conclude(&reader, &outcome, format, out)
}

/// The baseline that `harness`'s transcripts add to. Warns if the adapter's own cannot be used.
fn starting_baseline(harness: &Harness<'_>, file: &Baselines) -> Baseline {
    let id = harness.id();
    let carried = Baseline::carried_by(harness).unwrap_or_else(|unusable| {
        output::eprint_line(format_args!("warning: {id}: the adapter's baseline {unusable}"));
        None
    });
    let stored = file.harnesses.get(id).cloned();
    if carried.is_none() && stored.is_none() {
        output::eprint_line(format_args!(
            "note: {id}: the adapter has no rules, so only top-level keys are recorded. \
             Edit `rules` in the result, and run this again."
        ));
    }
    Baseline::to_extend(stored, carried)
}
