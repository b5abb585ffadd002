//! Assets and findings for the terminal.

use std::io;

use harnesslens_adapter_api::assets::Kind;

use crate::inventory::{self, Asset, AssetFinding, WorkspaceContext};
use crate::output::table::Column::{Figure, Name, Path, Whole};
use crate::output::table::{Table, cells};
use crate::output::{self, Out, units};

pub fn print(
    harnesses: &[&str],
    assets: &[&Asset],
    findings: &[AssetFinding],
    workspace_context: &WorkspaceContext,
    out: &mut Out,
) -> io::Result<()> {
    out.line(format_args!("Workspace: {}", workspace_context.workspace()))?;
    let sections = inventory::sections(assets.iter().copied());
    for (ids, section) in &sections {
        let assets: Vec<_> = section.iter().map(|shared| shared.asset()).collect();
        let count = units::counted(assets.len() as u64, "asset");
        out.line("")?;
        out.heading(format_args!("{}: {count}", ids.join(", ")))?;
        print_assets(&assets, workspace_context, out)?;
    }
    for id in harnesses.iter().filter(|id| !sections.keys().any(|ids| ids.contains(id))) {
        out.line("")?;
        out.heading(format_args!("{id}: 0 assets"))?;
    }
    print_findings(findings, workspace_context, out)
}

fn print_assets(
    assets: &[&Asset],
    workspace_context: &WorkspaceContext,
    out: &mut Out,
) -> io::Result<()> {
    let mut table = Table::new([
        ("Kind", Whole),
        ("Name", Name),
        ("Scope", Whole),
        ("Size", Figure),
        ("File", Path),
    ]);
    // Hooks have no names of their own, and the other columns may be cut, so they are numbered.
    let is_numbered = assets.iter().filter(|asset| asset.kind == Kind::Hook).count() > 1;
    let mut hooks = 0;
    for asset in assets {
        let mut kind = inventory::noun(asset.kind).to_owned();
        if is_numbered && asset.kind == Kind::Hook {
            hooks += 1;
            kind = format!("{kind} {hooks}");
        }
        let matcher = asset.matcher.as_ref().map(|matcher| format!(" ({matcher})"));
        table.row(cells![
            kind,
            asset.name.clone() + &matcher.unwrap_or_default(),
            scope_and_state(asset),
            units::or_dash(asset.bytes.map(units::bytes)),
            with_line(workspace_context.short(&asset.path), asset.line),
        ]);
    }
    table.print(out)?;
    for asset in assets {
        let Some(winner) = asset.shadowed_by.as_ref().filter(|_| asset.enabled) else { continue };
        let (scope, noun) = (output::name_of(asset.scope), inventory::noun(asset.kind));
        let winner = workspace_context.short(winner);
        out.paragraph(
            "",
            &format!("The {scope} {noun} `{}` is shadowed by {winner}.", asset.name),
        )?;
    }
    Ok(())
}

pub fn scope_and_state(asset: &Asset) -> String {
    output::name_of(asset.scope) + if asset.enabled { "" } else { ", off" }
}

/// Prints the sorted `findings`. One that several harnesses share is printed once.
pub fn print_findings(
    findings: &[AssetFinding],
    workspace_context: &WorkspaceContext,
    out: &mut Out,
) -> io::Result<()> {
    for group in AssetFinding::groups(findings) {
        let finding = &group[0];
        let severity = output::name_of(finding.severity);
        let code = output::name_of(finding.code);
        let of_assets = finding.assets.iter().map(|asset| asset.harness.as_str());
        let mut harnesses: Vec<_> = group.iter().map(|it| &*it.harness).chain(of_assets).collect();
        harnesses.sort_unstable();
        harnesses.dedup();
        let path = finding.path.as_ref().map(|path| workspace_context.short(path));
        let location = with_line(path.unwrap_or_default(), finding.line);
        out.line("")?;
        let heading = format!("{severity}: {code} ({})  {location}", harnesses.join(", "));
        out.heading(heading.trim_end())?;
        out.paragraph("  ", &format!("{}.", finding.message))?;
        out.paragraph("  ", &finding.remedy)?;
    }
    Ok(())
}

fn with_line(path: String, line: Option<u64>) -> String {
    match line {
        Some(line) => format!("{path}:{line}"),
        None => path,
    }
}
