//! `adapters check`

use std::io;
use std::path::PathBuf;

use harnesslens_adapter_api::{Capability, Manifest, conformance};
use harnesslens_core::discover;
use harnesslens_core::drift::Baseline;
use harnesslens_core::files::Temporary;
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
    /// Why its baseline cannot be used, if it has one.
    baseline_fault: Option<String>,
    /// Empty if no home was given: then only loading, the manifest and the baseline were checked.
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
    findings: Vec<ConformanceFinding>,
    /// How many further findings were left out.
    omitted: u64,
    #[serde(skip)]
    text: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Finding")]
struct ConformanceFinding {
    check: String,
    message: String,
    path: Option<String>,
    line: Option<u64>,
    pointer: Option<String>,
    count: u64,
}

pub fn run(args: &Args, context: &Context, format: Format, out: &mut Out) -> Result<Exit, Failure> {
    let library = named_library(&args.library)?;
    let path = library.display().to_string();
    let result = match Plugin::drop_in(&context.search_path.workers, &library) {
        Ok(plugin) => {
            let homes = examine(&plugin, &args.homes)?;
            let baseline_fault = Baseline::check(&plugin).err().map(|fault| fault.to_string());
            let passed = baseline_fault.is_none() && homes.iter().all(|it| it.findings.is_empty());
            let id = Some(plugin.id().to_owned());
            Json { path, id, passed, refused: None, baseline_fault, homes }
        }
        Err(refusal) => Json {
            path,
            id: refusal.id,
            passed: false,
            refused: Some(refusal.reason),
            baseline_fault: None,
            homes: Vec::new(),
        },
    };
    if format == Format::Json {
        out.json(&result)?;
    } else {
        print(&result, out)?;
    }
    Ok(if result.passed { Exit::Done } else { Exit::Findings })
}

fn examine(mut plugin: &Plugin, homes: &AnyHomes) -> Result<Vec<Examined>, Failure> {
    let manifest = &plugin.manifest;
    let mut examined = Vec::new();
    for (name, folder) in &homes.0 {
        check_home_flag(manifest, name)?;
        let mut found = Vec::new();
        for home in discover::named_home(manifest, folder)? {
            let copies = Temporary::folder("harnesslens-check-").map_err(|error| {
                Failure::Failed(format!("cannot make a temporary folder: {error}"))
            })?;
            let report =
                conformance::examine_in(&mut plugin, manifest, &home, &|_, _| None, copies.path());
            found.push(Examined::new(home.display().to_string(), report));
        }
        // A copy of a user's home need not have sessions in each of the harness's folders.
        if found.iter().any(|home| home.sources > 0) {
            found.retain(|home| home.sources > 0);
        }
        examined.extend(found);
    }
    Ok(examined)
}

/// Fails unless `--<name>-home` is a flag that this adapter can use.
fn check_home_flag(manifest: &Manifest, name: &str) -> Result<(), Failure> {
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
    fn new(path: String, report: conformance::Report) -> Self {
        let text = report.to_string();
        let conformance::Report { sources, records, events, uncounted, findings, omitted, .. } =
            report;
        let findings = findings.into_iter().map(ConformanceFinding::from).collect();
        Self { path, sources, records, events, uncounted, findings, omitted, text }
    }
}

impl From<conformance::Finding> for ConformanceFinding {
    fn from(finding: conformance::Finding) -> Self {
        let conformance::Finding { check, message, path, line, pointer, count, .. } = finding;
        Self { check: check.to_string(), message, path, line, pointer, count }
    }
}

fn print(result: &Json, out: &mut Out) -> io::Result<()> {
    if let Some(reason) = &result.refused {
        return out.line(format_args!("Refused {}: {reason}", result.path));
    }
    let id = result.id.as_deref().unwrap_or_default();
    out.line(format_args!("{id} loads, and its manifest is valid."))?;
    if let Some(fault) = &result.baseline_fault {
        out.paragraph("", &format!("Its baseline {fault}"))?;
    }
    if result.homes.is_empty() {
        let advice = format!("Give --{id}-home DIR to test it on transcripts.");
        out.paragraph(
            "",
            &format!("Only loading, the manifest and the baseline were checked. {advice}"),
        )?;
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
