//! `checkup`

use std::io::{self, Write};

use harnesslens_adapter_api::Capability;
use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use super::assets::{WORKSPACE_HELP, say_left_out};
use crate::cli::{Format, SelectionArgs};
use crate::discover::Input;
use crate::exit::{Exit, Failure};
use crate::inventory::{self, Checkup, Finding, Sessions, Severity, Site, Usage, Uses};
use crate::output::table::Column::{Figure, Name, Whole};
use crate::output::table::{Table, cells};
use crate::output::{self, Out, units};
use crate::registry::{Harness, Wanted};
use crate::report::Diagnostic;
use crate::scan::Reader;
use crate::select::Workspace;

const DEFAULT_SINCE: &str = "30d";

#[derive(Debug, clap::Args)]
#[command(mut_arg("workspace", |flag| flag.help(WORKSPACE_HELP)))]
#[command(mut_arg("since", |flag| flag.help(
    format!("Only events from then on: 2026-09-30, yesterday, 7d [default: {DEFAULT_SINCE}]")
)))]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    workspace: String,
    /// The start of the time window, as it was given or defaulted.
    since: Option<&'a str>,
    until: Option<&'a str>,
    harnesses: &'a [Sessions],
    assets: &'a [Usage],
    findings: &'a [Finding],
    /// The adapters that do not declare `checkup`.
    left_out: &'a [&'a str],
    diagnostics: &'a [Diagnostic],
}

pub fn run(args: Args, context: &Context<'_>, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let flags = with_default_window(args.selection);
    let mut selection = flags.resolve().map_err(Failure::Usage)?;
    let site = Site::new(flags.workspace.as_deref(), flags.demo)?;
    let workspace = Workspace::new(&site.recorded)
        .map_err(|error| Failure::Failed(format!("cannot resolve the workspace: {error}")))?;
    let (holdings, mut report) =
        inventory::survey(&context.granted.harnesses, &site, &Capability::Checkup)?;

    // The user's assets serve every workspace, so the sessions of all are read.
    selection.workspace = None;
    let readers = session_readers(context)?;
    let input = if flags.demo { Input::Demo } else { Input::Homes };
    let reader =
        Reader::open(&readers, selection, input, context.global.threads, context.global.detail())?;
    let (uses, outcome) = reader.survey(Uses::default)?;
    let uses = uses.finish(&outcome.roster);
    report.diagnostics.extend(outcome.report.diagnostics);

    let mut checkup = Checkup::new(&site, &workspace, &outcome.roster);
    for holdings in &holdings {
        checkup.judge(holdings, readers.iter().position(|it| it.id() == holdings.harness), &uses);
    }
    checkup.finish();

    let json = Json {
        workspace: site.workspace(),
        since: flags.since.as_deref(),
        until: flags.until.as_deref(),
        harnesses: &checkup.harnesses,
        assets: &checkup.assets,
        findings: &checkup.findings,
        left_out: &context.granted.left_out,
        diagnostics: &report.diagnostics,
    };
    if format == Format::Json { out.json(&json) } else { print(&json, &site, out) }?;
    out.flush()?;
    say_left_out(context, &Capability::Checkup);
    let is_broken = checkup.findings.iter().any(|finding| finding.severity == Severity::Broken);
    let own = if is_broken { Exit::Findings } else { Exit::Done };
    Ok(context.global.conclude(&report, format).max(own))
}

/// The demo's sessions have fixed dates, and a session that is named is wanted however old it is.
fn with_default_window(mut flags: SelectionArgs) -> SelectionArgs {
    if !flags.demo && flags.until.is_none() && flags.session_id.is_empty() {
        flags.since.get_or_insert_with(|| DEFAULT_SINCE.into());
    }
    flags
}

/// Takes the granted adapters through the gate once more, for their sessions.
fn session_readers<'r>(context: &Context<'r>) -> Result<Vec<Harness<'r>>, Failure> {
    let (mut wanted, capability) = (Wanted::default(), Capability::SessionAnalysis);
    for harness in &context.granted.harnesses {
        if harness.manifest().capabilities.contains(&capability) {
            wanted.names.push(harness.id().into());
            let homes = harness.named_homes.iter();
            wanted.homes.extend(homes.map(|home| (harness.id().into(), home.clone())));
        }
    }
    // To name no adapter would be to ask for all.
    if wanted.names.is_empty() {
        return Ok(Vec::new());
    }
    Ok(context.registry.grant(&capability, &wanted)?.harnesses)
}

fn print(result: &Json<'_>, site: &Site, out: &mut Out) -> io::Result<()> {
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
    Finding::print_all(result.findings, site, out)?;
    let count = |severity| {
        Finding::groups(result.findings).filter(|group| group[0].severity == severity).count()
    };
    out.line("")?;
    out.line(format_args!(
        "{} broken, {} to consider.",
        count(Severity::Broken),
        count(Severity::Advice)
    ))
}

fn print_uses(sessions: &Sessions, assets: &[&Usage], out: &mut Out) -> io::Result<()> {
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
    for Usage { asset, uses, failed, sessions, sessions_judged } in assets {
        let share = sessions.zip(*sessions_judged).map(|(used, all)| format!("{used} of {all}"));
        let (kind, scope) = (inventory::noun(asset.kind), output::name_of(asset.scope));
        table.row(cells![kind, asset.name.as_str(), scope, *uses, *failed, units::or_dash(share)]);
    }
    table.print(out)
}
