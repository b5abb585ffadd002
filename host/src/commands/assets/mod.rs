//! `assets`

pub(super) mod table;

use std::io::Write;
use std::path::PathBuf;

use harnesslens_adapter_api::Capability;
use harnesslens_core::registry::Granted;
use harnesslens_core::report::Diagnostic;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::inventory::{self, Asset, AssetFinding, Waivers, WorkspaceContext};
use crate::output::{self, Out};

pub(super) const WORKSPACE_HELP: &str = "The project's folder [default: the current one]";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(long, value_name = "PATH", help = WORKSPACE_HELP)]
    workspace: Option<PathBuf>,
    /// List a built-in sample configuration instead of your own
    #[arg(long)]
    demo: bool,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::AssetInventory>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    workspace: String,
    assets: Vec<&'a Asset>,
    /// The files that could not be understood.
    findings: &'a [AssetFinding],
    /// The findings that `checkup.toml` waives.
    waived: &'a [AssetFinding],
    /// The adapters that do not declare `asset-inventory`.
    left_out: &'a [&'a str],
    diagnostics: &'a [Diagnostic],
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let capability = Capability::AssetInventory;
    let workspace_context = WorkspaceContext::new(args.workspace.as_deref(), args.demo)?;
    let (listings, report) =
        inventory::list_assets(&granted.harnesses, &workspace_context, &capability)?;
    let mut findings: Vec<_> =
        listings.iter().flat_map(|listing| listing.findings(&workspace_context)).collect();
    AssetFinding::sort_and_dedup(&mut findings);
    let waived = Waivers::load()?.take_from(&mut findings);
    let assets: Vec<_> = listings.iter().flat_map(|listing| &listing.assets).collect();

    if format == Format::Json {
        out.json(&Json {
            workspace: workspace_context.workspace(),
            assets,
            findings: &findings,
            waived: &waived,
            left_out: &granted.left_out,
            diagnostics: &report.diagnostics,
        })?;
    } else {
        let harnesses: Vec<_> = listings.iter().map(|listing| listing.harness).collect();
        table::print(&harnesses, &assets, &findings, &workspace_context, out)?;
    }
    out.flush()?;
    note_left_out(&granted, &capability);
    let mut exit = context.print_diagnostics(&report, format);
    if context.global.strict && !findings.is_empty() {
        exit = exit.max(Exit::Findings);
    }
    Ok(exit)
}

/// Names the adapters that were not used because they lack `capability`.
pub(super) fn note_left_out(granted: &Granted<'_>, capability: &Capability) {
    if !granted.left_out.is_empty() {
        let ids = granted.left_out.join(", ");
        output::eprint_line(format_args!(
            "note: left out, because they do not declare {capability}: {ids}"
        ));
    } else if granted.harnesses.is_empty() {
        output::eprint_line(output::nothing_found::NO_ADAPTER);
    }
}
