//! A checkup for the terminal.

use std::io;

use crate::args::SelectionArgs;
use crate::commands::assets::table::print_findings;
use crate::inventory::{
    self, AssetFinding, AssetSeverity, Checkup, JudgedAsset, SessionsJudged, WorkspaceContext,
};
use crate::output::table::Column::{Figure, Name, Whole};
use crate::output::table::{Table, cells};
use crate::output::{self, Out, units};

pub fn print(
    checkup: &Checkup<'_>,
    selection: &SelectionArgs,
    workspace_context: &WorkspaceContext,
    out: &mut Out,
) -> io::Result<()> {
    out.line(format_args!("Workspace: {}", workspace_context.workspace()))?;
    print_window(selection, out)?;
    for sessions in &checkup.harnesses {
        let own = checkup.assets.iter().filter(|judged| judged.asset.harness == sessions.harness);
        print_uses(sessions, &own.collect::<Vec<_>>(), out)?;
    }
    if checkup.assets.iter().any(|judged| judged.uses.is_none()) {
        out.line("")?;
        out.line("-: unobserved. There is no session, or the harness does not record every use.")?;
    }
    print_findings(&checkup.findings, workspace_context, out)?;
    let broken = count_printed(&checkup.findings, AssetSeverity::Broken);
    let advice = count_printed(&checkup.findings, AssetSeverity::Advice);
    out.line("")?;
    out.line(format_args!("{broken} broken, {advice} to consider."))
}

fn print_window(selection: &SelectionArgs, out: &mut Out) -> io::Result<()> {
    let window = match (&selection.since, &selection.until) {
        (Some(since), Some(until)) => format!("since {since}, until {until}"),
        (Some(since), None) => format!("since {since}"),
        (None, Some(until)) => format!("until {until}"),
        (None, None) => return Ok(()),
    };
    out.line(format_args!("Sessions:  {window}"))
}

/// A finding that several harnesses share is printed once, and so counts once.
fn count_printed(findings: &[AssetFinding], severity: AssetSeverity) -> usize {
    AssetFinding::groups(findings).filter(|group| group[0].severity == severity).count()
}

fn print_uses(sessions: &SessionsJudged, assets: &[&JudgedAsset], out: &mut Out) -> io::Result<()> {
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
    let mut table = Table::new([
        ("Kind", Whole),
        ("Name", Name),
        ("Scope", Whole),
        ("Uses", Figure),
        ("Failed", Figure),
        ("Sessions", Figure),
    ]);
    for JudgedAsset { asset, uses, failed, sessions, sessions_judged } in assets {
        let share = sessions.zip(*sessions_judged).map(|(used, all)| format!("{used} of {all}"));
        table.row(cells![
            inventory::noun(asset.kind),
            asset.name.as_str(),
            output::name_of(asset.scope),
            *uses,
            *failed,
            units::or_dash(share),
        ]);
    }
    table.print(out)
}
