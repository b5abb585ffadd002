//! A checkup for the terminal.

use std::io;

use crate::args::SelectionArgs;
use crate::commands::assets::table::{print_findings, scope_and_state};
use crate::inventory::{
    self, AssetFinding, AssetSeverity, Checkup, JudgedAsset, SessionsJudged, Shared, Waivers,
    WorkspaceContext,
};
use crate::output::table::Column::{Figure, Name, Whole};
use crate::output::table::{Table, cells};
use crate::output::{Out, units};

pub fn print(
    checkup: &Checkup<'_>,
    selection: &SelectionArgs,
    waivers: &Waivers,
    workspace_context: &WorkspaceContext,
    out: &mut Out,
) -> io::Result<()> {
    out.line(format_args!("Workspace: {}", workspace_context.workspace()))?;
    print_window(selection, out)?;
    for sessions in &checkup.harnesses {
        print_sessions(sessions, out)?;
    }
    let sections = inventory::sections(&checkup.assets);
    for (ids, section) in &sections {
        out.line("")?;
        out.heading(ids.join(", "))?;
        print_uses(section, out)?;
    }
    if sections.is_empty() {
        out.line("No skill, subagent or MCP server is listed.")?;
    }
    if sections.values().flatten().any(|shared| shared.sum(|it| it.uses).is_none()) {
        out.line("")?;
        out.line("-: unobserved. There is no session, or the harness does not record every use.")?;
    }
    print_findings(&checkup.findings, workspace_context, out)?;
    let broken = count_printed(&checkup.findings, AssetSeverity::Broken);
    let advice = count_printed(&checkup.findings, AssetSeverity::Advice);
    out.line("")?;
    let waived = match AssetFinding::groups(&checkup.waived).count() {
        0 => String::new(),
        count => format!(", {count} waived"),
    };
    out.line(format_args!("{broken} broken, {advice} to consider{waived}."))?;
    if let Some(path) = waivers.path.as_ref().filter(|_| broken + advice > 0 && !selection.demo) {
        let path = workspace_context.short(&path.to_string_lossy());
        out.paragraph("", &format!("To waive one, list it in {path} (see --help)."))?;
    }
    Ok(())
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

fn print_sessions(sessions: &SessionsJudged, out: &mut Out) -> io::Result<()> {
    let read = match sessions.sessions.zip(sessions.workspace_sessions) {
        Some((all, here)) => {
            format!("{}, {} in this workspace", units::counted(all, "session"), units::exact(here))
        }
        None => "its adapter reads no sessions".into(),
    };
    let partial = if sessions.partial { " (partial)" } else { "" };
    out.line(format_args!("{}: {read}{partial}", sessions.harness))
}

fn print_uses(assets: &[Shared<'_, JudgedAsset>], out: &mut Out) -> io::Result<()> {
    let mut table = Table::new([
        ("Kind", Whole),
        ("Name", Name),
        ("Scope", Whole),
        ("Uses", Figure),
        ("Failed", Figure),
        ("Sessions", Figure),
    ]);
    for shared in assets {
        let sessions = shared.sum(|it| it.sessions).zip(shared.sum(|it| it.sessions_judged));
        let asset = shared.asset();
        table.row(cells![
            inventory::noun(asset.kind),
            asset.name.as_str(),
            scope_and_state(asset),
            shared.sum(|it| it.uses),
            shared.sum(|it| it.failed),
            units::or_dash(sessions.map(|(used, all)| format!("{used} of {all}"))),
        ]);
    }
    table.print(out)
}
