//! `adapters check`

use std::io;
use std::path::PathBuf;

use harnesslens_adapter_api::conformance::{self, Report};
use harnesslens_adapter_api::{Capability, Manifest};
use harnesslens_core::discover;
use harnesslens_core::registry::Plugin;
use schemars::JsonSchema;
use serde::Serialize;

use super::named_library;
use crate::args::{AnyHomes, Format};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::Out;

#[derive(Debug, clap::Args)]
#[command(
    override_usage = "harnesslens adapters check [OPTIONS] <LIB> [--<id>-home <DIR>]...",
    after_help = "Give --<id>-home DIR, with the library's own id, to run the conformance checks on \
                  the transcripts there. Without it, no transcript is read."
)]
pub struct Args {
    /// The adapter's shared library
    #[arg(value_name = "LIB")]
    library: PathBuf,
    #[command(flatten)]
    homes: AnyHomes,
}

#[derive(Serialize, JsonSchema)]
pub struct Json {
    path: String,
    /// `null` if the library did not get as far as giving one.
    id: Option<String>,
    passed: bool,
    /// Why the host would not load it.
    refused: Option<String>,
    /// Empty if no home was given: then only loading and the manifest were checked.
    homes: Vec<Examined>,
}

#[derive(Serialize, JsonSchema)]
struct Examined {
    path: String,
    sources: u64,
    records: u64,
    events: u64,
    /// The files whose records could not be counted independently. That is no finding.
    uncounted: Vec<String>,
    findings: Vec<Finding>,
    /// How many further findings were left out.
    omitted: u64,
    #[serde(skip)]
    text: String,
}

#[derive(Serialize, JsonSchema)]
struct Finding {
    check: String,
    message: String,
    path: Option<String>,
    line: Option<u64>,
    pointer: Option<String>,
    count: u64,
}

pub fn run(args: &Args, context: &Context, format: Format, out: &mut Out) -> Result<Exit, Failure> {
    let library = named_library(&args.library)?;
    let (id, refused, homes) = match Plugin::drop_in(&context.search_path.workers, &library) {
        Ok(plugin) => (Some(plugin.id().to_owned()), None, examine(&plugin, &args.homes)?),
        Err(refusal) => (refusal.id, Some(refusal.reason), Vec::new()),
    };
    let passed = refused.is_none() && homes.iter().all(|home| home.findings.is_empty());
    let result = Json { path: library.display().to_string(), id, passed, refused, homes };
    if format == Format::Json {
        out.json(&result)?;
    } else {
        print(&result, out)?;
    }
    Ok(if passed { Exit::Done } else { Exit::Findings })
}

fn examine(mut plugin: &Plugin, homes: &AnyHomes) -> Result<Vec<Examined>, Failure> {
    let (manifest, mut examined) = (&plugin.manifest, Vec::new());
    for (name, folder) in &homes.0 {
        admit(manifest, name)?;
        let mut found = Vec::new();
        for home in discover::named_home(manifest, folder)? {
            let report = conformance::examine(&mut plugin, manifest, &home, &|_, _| None);
            found.push(Examined::of(home.display().to_string(), report));
        }
        // A copy of a user's home need not have sessions in each of the harness's folders.
        if found.iter().any(|home| home.sources > 0) {
            found.retain(|home| home.sources > 0);
        }
        examined.extend(found);
    }
    Ok(examined)
}

fn admit(manifest: &Manifest, name: &str) -> Result<(), Failure> {
    let id = &manifest.id;
    if name != id && !manifest.aliases.iter().any(|alias| alias == name) {
        return Err(Failure::WrongUsage(format!(
            "this is the adapter for {id}. Give --{id}-home, not --{name}-home."
        )));
    }
    if !manifest.capabilities.contains(&Capability::SessionAnalysis) {
        return Err(Failure::WrongUsage(format!(
            "{id} does not declare session-analysis, so it reads no transcript. Leave out \
             --{name}-home."
        )));
    }
    Ok(())
}

impl Examined {
    fn of(path: String, report: Report) -> Self {
        let text = report.to_string();
        let Report { sources, records, events, uncounted, findings, omitted, .. } = report;
        let findings = findings.into_iter().map(|finding| {
            let conformance::Finding { check, message, path, line, pointer, count, .. } = finding;
            Finding { check: check.to_string(), message, path, line, pointer, count }
        });
        let findings = findings.collect();
        Self { path, sources, records, events, uncounted, findings, omitted, text }
    }
}

fn print(result: &Json, out: &mut Out) -> io::Result<()> {
    let (None, Some(id)) = (&result.refused, &result.id) else {
        let reason = result.refused.as_deref().unwrap_or_default();
        return out.line(format_args!("Refused {}: {reason}", result.path));
    };
    out.line(format_args!("{id} loads, and its manifest is valid."))?;
    if result.homes.is_empty() {
        let advice = format!("Give --{id}-home DIR to test it on transcripts.");
        out.paragraph("", &format!("Only loading and the manifest were checked. {advice}"))?;
    }
    for home in &result.homes {
        out.line("")?;
        out.heading(&home.path)?;
        for line in home.text.lines() {
            out.paragraph("  ", line.trim_start())?;
        }
    }
    Ok(())
}
