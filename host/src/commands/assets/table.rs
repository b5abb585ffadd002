//! Assets and findings for the terminal.

use std::io;

use crate::inventory::{self, AssetFinding, HarnessAssets, WorkspaceContext};
use crate::output::table::Column::{Figure, Name, Path, Whole};
use crate::output::table::{Table, cells};
use crate::output::{self, Out, units};

pub fn print(
    listings: &[HarnessAssets<'_>],
    findings: &[AssetFinding],
    workspace_context: &WorkspaceContext,
    out: &mut Out,
) -> io::Result<()> {
    out.line(format_args!("Workspace: {}", workspace_context.workspace()))?;
    for listing in listings {
        print_assets(listing, workspace_context, out)?;
    }
    print_findings(findings, workspace_context, out)
}

fn print_assets(
    listing: &HarnessAssets<'_>,
    workspace_context: &WorkspaceContext,
    out: &mut Out,
) -> io::Result<()> {
    let HarnessAssets { harness, assets, .. } = listing;
    out.line("")?;
    out.heading(format_args!("{harness}: {}", units::counted(assets.len() as u64, "asset")))?;
    if assets.is_empty() {
        return Ok(());
    }
    let mut table = Table::new([
        ("Kind", Whole),
        ("Name", Name),
        ("Scope", Whole),
        ("Size", Figure),
        ("File", Path),
    ]);
    for asset in assets {
        table.row(cells![
            inventory::noun(asset.kind),
            asset.name.as_str(),
            output::name_of(asset.scope),
            units::or_dash(asset.bytes.map(units::bytes)),
            with_line(workspace_context.short(&asset.path), asset.line),
        ]);
    }
    table.print(out)?;
    for asset in assets {
        let state = match &asset.shadowed_by {
            Some(winner) => format!("is shadowed by {}", workspace_context.short(winner)),
            None if asset.enabled => continue,
            None => "is switched off".into(),
        };
        let scope = output::name_of(asset.scope);
        let noun = inventory::noun(asset.kind);
        out.paragraph("", &format!("The {scope} {noun} `{}` {state}.", asset.name))?;
    }
    Ok(())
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
        let harnesses: Vec<_> = group.iter().map(|finding| finding.harness.as_str()).collect();
        let path = finding.path.as_ref().map(|path| workspace_context.short(path));
        let location = with_line(path.unwrap_or_default(), finding.line);
        out.line("")?;
        out.heading(format_args!("{severity}: {}  {location}", harnesses.join(", ")))?;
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
