//! `checkup`

use std::io::{self, Write};

use harnesslens_adapter_api::Capability;
use harnesslens_core::registry::{Granted, HarnessChoice, Registry};
use harnesslens_core::report::Diagnostic;
use harnesslens_core::select::Workspace;
use schemars::JsonSchema;
use serde::Serialize;

use super::assets::{WORKSPACE_HELP, say_left_out};
use crate::args::{Format, HarnessArgs, SelectionArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::inventory::{
    self, AssetFinding, AssetSeverity, AssetUsage, Checkup, Sessions, Uses, WorkspaceContext,
};
use crate::output::table::Column::{Figure, Name, Whole};
use crate::output::table::{Table, cells};
use crate::output::{self, Out, units};

const DEFAULT_SINCE: &str = "30d";

#[derive(Debug, clap::Args)]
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
    harnesses: &'a [Sessions],
    assets: &'a [AssetUsage],
    findings: &'a [AssetFinding],
    /// The adapters that do not declare `checkup`.
    left_out: &'a [&'a str],
    diagnostics: &'a [Diagnostic],
}

pub fn run(args: Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let flags = with_default_window(args.selection);
    let mut selection = flags.resolve()?;
    let workspace_context = WorkspaceContext::new(flags.workspace.as_deref(), flags.demo)?;
    let workspace = Workspace::new(&workspace_context.recorded)
        .map_err(|error| Failure::Failed(format!("cannot resolve the workspace: {error}")))?;
    let (configured, mut report) =
        inventory::list_assets(&granted.harnesses, &workspace_context, &Capability::Checkup)?;

    // The user's assets serve every workspace, so the sessions of all are read.
    selection.workspace = None;
    let readers = session_readers(&granted, &context.registry)?;
    let reader = context.open_selection(&readers.harnesses, selection, flags.demo)?;
    let (uses, outcome) = reader.read_totals(Uses::default);
    let uses = uses.finish(&outcome.table);
    report.diagnostics.extend(outcome.report.diagnostics);

    let mut checkup = Checkup::new(&workspace_context, &workspace, &outcome.table);
    for configured in &configured {
        checkup.judge(
            configured,
            readers.harnesses.position(|it| it.id() == configured.harness),
            &uses,
        );
    }
    checkup.finish();

    let json = Json {
        workspace: workspace_context.workspace(),
        since: flags.since.as_deref(),
        until: flags.until.as_deref(),
        harnesses: &checkup.harnesses,
        assets: &checkup.assets,
        findings: &checkup.findings,
        left_out: &granted.left_out,
        diagnostics: &report.diagnostics,
    };
    if format == Format::Json { out.json(&json) } else { print(&json, &workspace_context, out) }?;
    out.flush()?;
    say_left_out(&granted, &Capability::Checkup);
    let is_broken =
        checkup.findings.iter().any(|finding| finding.severity == AssetSeverity::Broken);
    let own = if is_broken { Exit::Findings } else { Exit::Done };
    Ok(context.print_diagnostics(&report, format).max(own))
}

/// The demo's sessions have fixed dates, and a session that is named is wanted however old it is.
fn with_default_window(mut flags: SelectionArgs) -> SelectionArgs {
    if !flags.demo && flags.until.is_none() && flags.session_id.is_empty() {
        flags.since.get_or_insert_with(|| DEFAULT_SINCE.into());
    }
    flags
}

/// Takes the granted adapters through the gate once more, for their sessions.
fn session_readers<'r>(
    granted: &Granted<'_>,
    registry: &'r Registry,
) -> Result<Granted<'r>, Failure> {
    let mut choice = HarnessChoice::default();
    for harness in &granted.harnesses {
        if harness.manifest().capabilities.contains(&Capability::SessionAnalysis) {
            choice.names.push(harness.id().into());
            for home in &harness.named_homes {
                choice.homes.push((harness.id().into(), home.clone()));
            }
        }
    }
    // A choice of no adapter would mean all of them.
    if choice.names.is_empty() {
        return Ok(Granted::default());
    }
    Ok(registry.grant(&Capability::SessionAnalysis, &choice)?)
}

fn print(result: &Json<'_>, workspace_context: &WorkspaceContext, out: &mut Out) -> io::Result<()> {
    out.line(format_args!("Workspace: {}", result.workspace))?;
    let ends = [("since", result.since), ("until", result.until)].into_iter();
    let ends: Vec<_> = ends.filter_map(|(word, end)| Some(format!("{word} {}", end?))).collect();
    if !ends.is_empty() {
        out.line(format_args!("Sessions:  {}", ends.join(", ")))?;
    }
    for sessions in result.harnesses {
        let own = result.assets.iter().filter(|usage| usage.asset.harness == sessions.harness);
        print_uses(sessions, &own.collect::<Vec<_>>(), out)?;
    }
    if result.assets.iter().any(|usage| usage.uses.is_none()) {
        out.line("")?;
        out.line("-: unobserved. There is no session, or the harness does not record every use.")?;
    }
    AssetFinding::print_all(result.findings, workspace_context, out)?;
    let count = |severity| {
        AssetFinding::groups(result.findings).filter(|group| group[0].severity == severity).count()
    };
    out.line("")?;
    out.line(format_args!(
        "{} broken, {} to consider.",
        count(AssetSeverity::Broken),
        count(AssetSeverity::Advice)
    ))
}

fn print_uses(sessions: &Sessions, assets: &[&AssetUsage], out: &mut Out) -> io::Result<()> {
    let read = match sessions.sessions.zip(sessions.workspace_sessions) {
        Some((all, here)) => {
            format!("{}, {} in this workspace", units::counted(all, "session"), units::exact(here))
        }
        None => "its adapter reads no sessions".into(),
    };
    let partial = if sessions.partial { " (partial)" } else { "" };
    out.line("")?;
    out.heading(format_args!("{}: {read}{partial}", sessions.harness))?;
    if assets.is_empty() {
        return out.line("No skill, subagent or MCP server is listed.");
    }
    let figures = ["Uses", "Failed", "Sessions"].map(|title| (title, Figure));
    let columns = [("Kind", Whole), ("Name", Name), ("Scope", Whole)].into_iter().chain(figures);
    let mut table = Table::new(columns);
    for AssetUsage { asset, uses, failed, sessions, sessions_judged } in assets {
        let share = sessions.zip(*sessions_judged).map(|(used, all)| format!("{used} of {all}"));
        let (kind, scope) = (inventory::noun(asset.kind), output::name_of(asset.scope));
        table.row(cells![kind, asset.name.as_str(), scope, *uses, *failed, units::or_dash(share)]);
    }
    table.print(out)
}
