//! `export --atif`

use std::io;
use std::path::Path;

use harnesslens_adapter_api::Key;
use harnesslens_core::analysis::Trajectories;
use harnesslens_core::files::private;
use harnesslens_core::report::Report;
use schemars::JsonSchema;
use serde::Serialize;

use super::Args;
use crate::args::Format;
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::guard;
use crate::output::{Out, json, units};
use crate::replace::{Access, replace};

const MOST_ID_CHARS: usize = 100;

/// The trajectories that were written.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "TrajectoriesJson")]
pub struct Json<'a> {
    /// The folder, as it was given, with a leading `~` expanded.
    output: String,
    /// Newest first.
    trajectories: Vec<Written<'a>>,
    /// Whether what was read is known to lack a part.
    partial: bool,
    #[serde(flatten)]
    report: &'a Report,
}

#[derive(Serialize, JsonSchema)]
struct Written<'a> {
    harness: &'a str,
    session_id: &'a str,
    path: String,
}

pub fn write(
    args: &Args,
    folder: &Path,
    context: &Context,
    out: &mut Out,
) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let reader = context.open(&args.harnesses, &args.input)?;
    guard::refuse_inside(folder, "--atif", &reader, &context.registry)?;
    private::create_folders(folder).map_err(|error| unwritable(folder, &error))?;
    let mut trajectories = Trajectories::default();
    let Ok(outcome) = reader.read_events(args.content.privacy(), &mut trajectories);

    let mut written = Vec::new();
    for index in outcome.table.newest_first() {
        let session = &outcome.table[index];
        let harness = reader.harnesses[session.harness].id();
        let path = folder.join(file_name(harness, &session.id));
        let trajectory = trajectories.take(index, harness, &outcome.table);
        replace(&path, Access::OwnerOnly, |file| json::write_unversioned(file, &trajectory))
            .map_err(|error| unwritable(&path, &error))?;
        written.push(Written {
            harness,
            session_id: &session.id,
            path: path.display().to_string(),
        });
    }
    let output = folder.display().to_string();
    if format == Format::Json {
        let report = &outcome.report;
        out.json(&Json { output, trajectories: written, partial: report.partial, report })?;
    } else {
        let files = units::counted(written.len() as u64, "session");
        out.line(format_args!("Wrote {files} to {output}."))?;
    }
    context.conclude(&reader, &outcome, format, out)
}

/// An id that a file system might alter, or take for another, is followed by its hash.
fn file_name(harness: &str, session_id: &str) -> String {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    let mut id: String = session_id.chars().filter(|&it| is_safe(it)).take(MOST_ID_CHARS).collect();
    if id != session_id.to_ascii_lowercase() || id != session_id {
        id = format!("{id}-{:.8}", Key::new(session_id).to_string());
    }
    format!("{harness}-{id}.json")
}

fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::Failed(format!(
        "cannot write {}: {error}. Give --atif another folder.",
        path.display()
    ))
}
