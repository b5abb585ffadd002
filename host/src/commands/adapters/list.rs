//! `adapters list`

use std::io::{self, Write};

use harnesslens_adapter_api::Manifest;
use harnesslens_core::registry::{Plugin, Registry};
use harnesslens_core::wording::listed;
use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use crate::args::Format;
use crate::exit::{Exit, Failure};
use crate::output::table::Column::{Path, Whole};
use crate::output::table::{Table, cells};
use crate::output::{self, Out, units};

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
    /// The adapters of the same id that come later on the search path, and are not used.
    overrides: Vec<Overridden<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Overridden<'a> {
    origin: String,
    adapter_version: &'a str,
    /// Whether its version, or else the release that it was validated on, is the later.
    newer: bool,
}

#[derive(Serialize, JsonSchema)]
struct Refused<'a> {
    path: String,
    reason: &'a str,
}

pub fn run(registry: &Registry, format: Format, out: &mut Out) -> Result<Exit, Failure> {
    if format == Format::Json {
        let adapters = registry.plugins().iter().map(Listed::new).collect();
        let mut refused = Vec::new();
        for refusal in registry.refused() {
            refused.push(Refused { path: refusal.origin.to_string(), reason: &refusal.reason });
        }
        out.json(&Json { adapters, refused })?;
    } else {
        print_table(registry, out)?;
    }
    out.flush()?;
    for plugin in registry.plugins() {
        for Overridden { origin, adapter_version, .. } in overridden(plugin).filter(|it| it.newer) {
            output::eprint_line(format_args!(
                "warning: {} hides a newer {} adapter ({adapter_version}, {origin}). Remove it to \
                 use that one.",
                plugin.origin,
                plugin.id(),
            ));
        }
    }
    Ok(Exit::Done)
}

fn overridden(plugin: &Plugin) -> impl Iterator<Item = Overridden<'_>> {
    plugin.overrides.iter().map(move |(origin, manifest)| Overridden {
        origin: origin.to_string(),
        adapter_version: &manifest.adapter_version,
        newer: versions(manifest) > versions(&plugin.manifest),
    })
}

/// The adapter's version and the release that it was validated on, in the order of comparison.
fn versions(manifest: &Manifest) -> (Option<Version>, Option<Version>) {
    let adapter = Version::parse(&manifest.adapter_version).ok();
    let validated =
        manifest.last_validated.as_ref().and_then(|release| Version::parse(release).ok());
    (adapter, validated)
}

impl<'a> Listed<'a> {
    fn new(plugin: &'a Plugin) -> Self {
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
            overrides: overridden(plugin).collect(),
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
        table.row(cells![
            plugin.id(),
            validated,
            listed(&plugin.manifest.capabilities),
            plugin.origin.to_string()
        ]);
    }
    table.print(out)?;
    for plugin in registry.plugins() {
        let id = plugin.id();
        let version = &plugin.manifest.adapter_version;
        for Overridden { origin, adapter_version, .. } in overridden(plugin) {
            out.line(format_args!("{id} {version} overrides {adapter_version} ({origin})"))?;
        }
    }
    for refusal in registry.refused() {
        out.line(format_args!("Refused {}: {}", refusal.origin, refusal.reason))?;
    }
    Ok(())
}
