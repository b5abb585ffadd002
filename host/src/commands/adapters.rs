//! `adapters`

use std::io;

use harnesslens_adapter_api::Manifest;
use schemars::JsonSchema;
use serde::Serialize;

use super::Context;
use crate::cli::Format;
use crate::exit::{Exit, Failure};
use crate::output::table::Column::{Path, Whole};
use crate::output::table::{Table, cells};
use crate::output::{Out, units};
use crate::registry::{Plugin, Registry};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the adapters (the default)
    List,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    adapters: Vec<Listed<'a>>,
    refused: Vec<Refused<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Listed<'a> {
    id: &'a str,
    aliases: &'a [String],
    display_name: &'a str,
    adapter_version: &'a str,
    api_version: &'a str,
    capabilities: Vec<String>,
    /// `null` where no release of the harness was run.
    last_validated: Option<&'a str>,
    /// `bundled`, or the library's path.
    origin: String,
}

#[derive(Serialize, JsonSchema)]
struct Refused<'a> {
    path: String,
    reason: &'a str,
}

pub fn run(args: &Args, context: &Context<'_>, out: &mut Out) -> Result<Exit, Failure> {
    let (Some(Action::List) | None) = args.action;
    let registry = context.registry;
    if context.global.format(&[Format::Table, Format::Json])? == Format::Json {
        let refused = registry.refused().iter();
        out.json(&Json {
            adapters: registry.plugins().iter().map(Listed::of).collect(),
            refused: refused
                .map(|refusal| Refused {
                    path: refusal.origin.to_string(),
                    reason: &refusal.reason,
                })
                .collect(),
        })?;
    } else {
        print_table(registry, out)?;
    }
    Ok(Exit::Done)
}

impl<'a> Listed<'a> {
    fn of(plugin: &'a Plugin) -> Self {
        let Manifest { id, aliases, display_name, adapter_version, api_version, .. } =
            &plugin.manifest;
        Self {
            id,
            aliases,
            display_name,
            adapter_version,
            api_version,
            capabilities: plugin.manifest.capabilities.iter().map(ToString::to_string).collect(),
            last_validated: plugin.manifest.last_validated.as_deref(),
            origin: plugin.origin.to_string(),
        }
    }
}

fn print_table(registry: &Registry, out: &mut Out) -> io::Result<()> {
    let mut table = Table::new([
        ("Adapter", Whole),
        ("Validated", Whole),
        ("Capabilities", Whole),
        ("Origin", Path),
    ]);
    for plugin in registry.plugins() {
        let validated = units::or_dash(plugin.manifest.last_validated.as_deref());
        table.row(cells![plugin.id(), validated, plugin.capabilities(), plugin.origin.to_string()]);
    }
    table.print(out)?;
    for refusal in registry.refused() {
        out.line(format_args!("Refused {}: {}", refusal.origin, refusal.reason))?;
    }
    Ok(())
}
