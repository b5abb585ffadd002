//! `assets`

use std::io::{self, Write};

use clap::builder::NonEmptyStringValueParser;
use harnesslens_adapter_api::Capability;
use harnesslens_core::registry::Granted;
use harnesslens_core::report::Diagnostic;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::inventory::{self, Asset, AssetFinding, HarnessAssets, WorkspaceContext};
use crate::output::table::Column::{Figure, Name, Path, Whole};
use crate::output::table::{Table, cells};
use crate::output::{self, Out, units};

pub(super) const WORKSPACE_HELP: &str = "The project's folder [default: the current one]";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(long, value_name = "PATH", help = WORKSPACE_HELP)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    workspace: Option<String>,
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
    /// The adapters that do not declare `asset-inventory`.
    left_out: &'a [&'a str],
    diagnostics: &'a [Diagnostic],
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let capability = Capability::AssetInventory;
    let workspace_context = WorkspaceContext::new(args.workspace.as_deref(), args.demo)?;
    let (configured, report) =
        inventory::list_assets(&granted.harnesses, &workspace_context, &capability)?;
    let mut findings: Vec<_> =
        configured.iter().flat_map(|it| it.findings(&workspace_context)).collect();
    AssetFinding::order(&mut findings);

    if format == Format::Json {
        out.json(&Json {
            workspace: workspace_context.workspace(),
            assets: configured.iter().flat_map(|configured| &configured.assets).collect(),
            findings: &findings,
            left_out: &granted.left_out,
            diagnostics: &report.diagnostics,
        })?;
    } else {
        out.line(format_args!("Workspace: {}", workspace_context.workspace()))?;
        configured
            .iter()
            .try_for_each(|configured| print_table(configured, &workspace_context, out))?;
        AssetFinding::print_all(&findings, &workspace_context, out)?;
    }
    out.flush()?;
    say_left_out(&granted, &capability);
    let strict = context.global.strict;
    let own = if strict && !findings.is_empty() { Exit::Findings } else { Exit::Done };
    Ok(context.print_diagnostics(&report, format).max(own))
}

/// Names the adapters that the gate kept from a command which was given no `--harness`.
pub(super) fn say_left_out(granted: &Granted<'_>, capability: &Capability) {
    if !granted.left_out.is_empty() {
        let ids = granted.left_out.join(", ");
        output::eprint_line(format_args!(
            "note: left out, because they do not declare {capability}: {ids}"
        ));
    } else if granted.harnesses.is_empty() {
        output::eprint_line(output::nothing_found::NO_ADAPTER);
    }
}

fn print_table(
    configured: &HarnessAssets<'_>,
    workspace_context: &WorkspaceContext,
    out: &mut Out,
) -> io::Result<()> {
    let HarnessAssets { harness, assets, .. } = configured;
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
        let line = asset.line.map(|line| format!(":{line}")).unwrap_or_default();
        table.row(cells![
            inventory::noun(asset.kind),
            asset.name.as_str(),
            output::name_of(asset.scope),
            units::or_dash(asset.bytes.map(units::bytes)),
            workspace_context.short(&asset.path) + &line,
        ]);
    }
    table.print(out)?;
    for asset in assets {
        let state = match &asset.shadowed_by {
            Some(winner) => format!("is shadowed by {}", workspace_context.short(winner)),
            None if asset.enabled => continue,
            None => "is switched off".into(),
        };
        let (scope, noun) = (output::name_of(asset.scope), inventory::noun(asset.kind));
        out.paragraph("", &format!("The {scope} {noun} `{}` {state}.", asset.name))?;
    }
    Ok(())
}
