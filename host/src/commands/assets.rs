//! `assets`

use std::io::{self, Write};

use clap::builder::NonEmptyStringValueParser;
use harnesslens_adapter_api::Capability;
use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use crate::cli::Format;
use crate::exit::{Exit, Failure};
use crate::inventory::{self, Asset, Finding, Holdings, Site};
use crate::output::table::Column::{Figure, Name, Path, Whole};
use crate::output::table::{Table, cells};
use crate::output::{self, Out, units};
use crate::report::Diagnostic;

pub(super) const WORKSPACE_HELP: &str = "The project's folder [default: the current one]";

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(long, value_name = "PATH", help = WORKSPACE_HELP)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    workspace: Option<String>,
    /// List a built-in sample configuration instead of your own
    #[arg(long)]
    demo: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    workspace: String,
    assets: Vec<&'a Asset>,
    /// The files that could not be understood.
    findings: &'a [Finding],
    /// The adapters that do not declare `asset-inventory`.
    left_out: &'a [&'a str],
    diagnostics: &'a [Diagnostic],
}

pub fn run(args: &Args, context: &Context<'_>, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let (granted, capability) = (&context.granted, Capability::AssetInventory);
    let site = Site::new(args.workspace.as_deref(), args.demo)?;
    let (holdings, report) = inventory::survey(&granted.harnesses, &site, &capability)?;
    let mut findings: Vec<_> = holdings.iter().flat_map(|it| it.findings(&site)).collect();
    Finding::order(&mut findings);

    if format == Format::Json {
        out.json(&Json {
            workspace: site.workspace(),
            assets: holdings.iter().flat_map(|holdings| &holdings.assets).collect(),
            findings: &findings,
            left_out: &granted.left_out,
            diagnostics: &report.diagnostics,
        })?;
    } else {
        out.line(format_args!("Workspace: {}", site.workspace()))?;
        holdings.iter().try_for_each(|holdings| print_table(holdings, &site, out))?;
        Finding::print_all(&findings, &site, out)?;
    }
    out.flush()?;
    say_left_out(context, &capability);
    let strict = context.global.strict;
    let own = if strict && !findings.is_empty() { Exit::Findings } else { Exit::Done };
    Ok(context.global.conclude(&report, format).max(own))
}

/// Names the adapters that the gate kept from a command which was given no `--harness`.
pub(super) fn say_left_out(context: &Context<'_>, capability: &Capability) {
    let granted = &context.granted;
    if !granted.left_out.is_empty() {
        let ids = granted.left_out.join(", ");
        output::say(format_args!(
            "note: left out, because they do not declare {capability}: {ids}"
        ));
    } else if granted.harnesses.is_empty() {
        output::say(super::NO_ADAPTER);
    }
}

fn print_table(holdings: &Holdings<'_>, site: &Site, out: &mut Out) -> io::Result<()> {
    let Holdings { harness, assets, .. } = holdings;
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
            site.short(&asset.path) + &line,
        ]);
    }
    table.print(out)?;
    for asset in assets {
        let state = match &asset.shadowed_by {
            Some(winner) => format!("is shadowed by {}", site.short(winner)),
            None if asset.enabled => continue,
            None => "is switched off".into(),
        };
        let (scope, noun) = (output::name_of(asset.scope), inventory::noun(asset.kind));
        out.paragraph("", &format!("The {scope} {noun} `{}` {state}.", asset.name))?;
    }
    Ok(())
}
