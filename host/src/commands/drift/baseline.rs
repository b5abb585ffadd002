//! `drift baseline`

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{Context, has_sources, read_baselines};
use crate::cli::{FilesArgs, Format};
use crate::discover::guard;
use crate::drift::{self, Baseline, Baselines};
use crate::exit::{Exit, Failure};
use crate::output::{self, Out, units};
use crate::registry::Harness;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Add to this baseline, or create it [default: print a new one]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: FilesArgs,
}

pub fn run(args: &Args, context: &Context<'_>, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Json])?;
    let existing = args.output.as_deref().filter(|path| path.exists());
    if let Some(path) = existing.filter(|path| !path.is_file()) {
        return Err(Failure::Failed(format!("{} is not a regular file", path.display())));
    }
    let mut file = existing.map(read_baselines).transpose()?.unwrap_or_default();
    let reader = args.input.open(context)?;
    if let Some(output) = &args.output {
        guard::refuse_inside(output, &reader, context.registry)?;
    }
    let starts: Vec<_> = (reader.harnesses.iter().enumerate())
        .map(|(index, harness)| has_sources(&reader, index).then(|| start(harness, &file)))
        .collect();
    let (learned, outcome) = drift::learn(&reader, &starts)?;

    if learned.iter().all(Option::is_none) {
        context.conclude(&reader, &outcome, format, out)?;
        return Err(Failure::Failed("no record was read, so no baseline was written".into()));
    }
    let mut summary = Vec::new();
    for ((harness, start), baseline) in reader.harnesses.iter().zip(starts).zip(learned) {
        let (Some(start), Some(baseline)) = (start, baseline) else { continue };
        let shapes = units::counted(baseline.shapes() as u64, "shape");
        let fields = units::counted(baseline.fields() as u64, "field");
        let new = baseline.fields() - start.fields();
        summary.push(format!("{}: {shapes} with {fields}, {new} of them new", harness.id()));
        file.harnesses.insert(harness.id().to_owned(), baseline);
    }
    let text = file.to_text().map_err(io::Error::other)?;
    match &args.output {
        Some(path) => replace(path, &text).map_err(|error| {
            Failure::Failed(format!("cannot write {}: {error}", path.display()))
        })?,
        None => out.write_all(text.as_bytes())?,
    }
    summary.iter().for_each(output::say);
    context.conclude(&reader, &outcome, format, out)
}

fn start(harness: &Harness<'_>, file: &Baselines) -> Baseline {
    let id = harness.id();
    let carried = Baseline::carried_by(harness).unwrap_or_else(|unusable| {
        output::say(format_args!("warning: {id}: the adapter's baseline {unusable}"));
        None
    });
    let stored = file.harnesses.get(id).cloned();
    if carried.is_none() && stored.is_none() {
        output::say(format_args!(
            "note: {id}: the adapter has no rules, so only top-level keys are recorded. \
             Edit `rules` in the result, and run this again."
        ));
    }
    Baseline::to_extend(stored, carried)
}

/// Leaves either the old file or the new one, whatever happens. A link keeps pointing at it.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|failed| failed.error)
}
