//! `checkup`

mod table;

use std::io::Write;

use harnesslens_adapter_api::Capability;
use harnesslens_core::registry::{Granted, HarnessChoice, Registry};
use harnesslens_core::report::Diagnostic;
use harnesslens_core::select::Workspace;
use schemars::JsonSchema;
use serde::Serialize;

use super::assets::{WORKSPACE_HELP, note_left_out};
use crate::args::{Format, HarnessArgs, SelectionArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::inventory::{
    self, AssetFinding, AssetSeverity, Checkup, JudgedAsset, SessionsJudged, UseObserver, Waivers,
    WorkspaceContext,
};
use crate::output::Out;

const DEFAULT_SINCE: &str = "30d";
const WAIVING: &str = "\
To waive findings, list them in checkup.toml, in your configuration folder:

  version = 1

  [[waive]]
  code = \"unused\"
  name = \"translate\"    # optional, as are `path` and `harness`";

#[derive(Debug, clap::Args)]
#[command(after_long_help = WAIVING)]
#[command(mut_arg("workspace", |flag| flag.help(WORKSPACE_HELP)))]
#[command(mut_arg("since", |flag| flag.help(
    format!("Only events from then on: 2026-09-30, yesterday, 7d [default: {DEFAULT_SINCE}]")
)))]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::Checkup>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    workspace: String,
    /// The start of the time window, as it was given or defaulted.
    since: Option<&'a str>,
    until: Option<&'a str>,
    harnesses: &'a [SessionsJudged],
    assets: &'a [JudgedAsset],
    findings: &'a [AssetFinding],
    /// The findings that `checkup.toml` waives.
    waived: &'a [AssetFinding],
    /// The adapters that do not declare `checkup`.
    left_out: &'a [&'a str],
    diagnostics: &'a [Diagnostic],
}

pub fn run(args: Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let waivers = Waivers::load()?;
    let flags = with_default_window(args.selection);
    let mut selection = flags.resolve()?;
    let workspace_context = WorkspaceContext::new(flags.workspace.as_deref(), flags.demo)?;
    let workspace = Workspace::new(&workspace_context.recorded)
        .map_err(|error| Failure::Failed(format!("cannot resolve the workspace: {error}")))?;
    let (listings, mut report) =
        inventory::list_assets(&granted.harnesses, &workspace_context, &Capability::Checkup)?;

    // The user's assets serve every workspace, so the sessions of all are read.
    selection.workspace = None;
    let with_sessions = grant_session_analysis(&granted, &context.registry)?;
    let reader = context.open_homes(&with_sessions.harnesses, selection, flags.demo)?;
    let (observer, outcome) = reader.read_totals(UseObserver::default);
    let uses = observer.finish(&outcome.table);
    let after_selecting = Exit::after_selecting(&reader, &outcome);
    report.diagnostics.extend(outcome.report.diagnostics);

    let mut checkup = Checkup::new(&workspace_context, &workspace, &outcome.table);
    for listing in &listings {
        let harness = with_sessions.harnesses.position(|harness| harness.id() == listing.harness);
        checkup.judge(listing, harness, &uses);
    }
    checkup.finish(&listings, &waivers);

    if format == Format::Json {
        out.json(&Json {
            workspace: workspace_context.workspace(),
            since: flags.since.as_deref(),
            until: flags.until.as_deref(),
            harnesses: &checkup.harnesses,
            assets: &checkup.assets,
            findings: &checkup.findings,
            waived: &checkup.waived,
            left_out: &granted.left_out,
            diagnostics: &report.diagnostics,
        })?;
    } else {
        table::print(&checkup, &flags, &waivers, &workspace_context, out)?;
    }
    out.flush()?;
    note_left_out(&granted, &Capability::Checkup);
    let mut exit = context.print_diagnostics(&report, format).max(after_selecting);
    if checkup.findings.iter().any(|finding| finding.severity == AssetSeverity::Broken) {
        exit = exit.max(Exit::Findings);
    }
    Ok(exit)
}

/// Gives `--since` its default. There is none for the demo, whose dates are fixed, nor with
/// `--until` or a named session, which may lie further back.
fn with_default_window(mut flags: SelectionArgs) -> SelectionArgs {
    if !flags.demo && flags.until.is_none() && flags.session_id.is_empty() {
        flags.since.get_or_insert_with(|| DEFAULT_SINCE.into());
    }
    flags
}

/// Those of the `granted` adapters that can also read sessions.
fn grant_session_analysis<'r>(
    granted: &Granted<'_>,
    registry: &'r Registry,
) -> Result<Granted<'r>, Failure> {
    let mut choice = HarnessChoice::default();
    for harness in &granted.harnesses {
        if harness.manifest().capabilities.contains(&Capability::SessionAnalysis) {
            choice.names.push(harness.id().into());
            choice.user_homes.clone_from(&harness.user_homes);
            for home in &harness.named_homes {
                choice.homes.push((harness.id().into(), home.clone()));
            }
        }
    }
    // The registry takes an empty choice to mean all adapters.
    if choice.names.is_empty() {
        return Ok(Granted::default());
    }
    Ok(registry.grant(&Capability::SessionAnalysis, &choice)?)
}
