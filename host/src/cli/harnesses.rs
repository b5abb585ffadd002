//! `--harness` and `--<id>-home`, made from the manifests for each command that needs adapters.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use harnesslens_adapter_api::Capability;

use crate::exit::Failure;
use crate::registry::{Granted, Plugin, Registry, Wanted};
use crate::{commands, output};

const HARNESS: &str = "harness";

/// Adds the flags to every command that names a capability.
pub fn add_flags(root: Command, registry: &Registry) -> Command {
    root.mut_subcommands(|command| match commands::capability(command.get_name()) {
        Some(capability) => add_to_leaves(command, &capability, registry),
        None => command,
    })
}

fn add_to_leaves(command: Command, capability: &Capability, registry: &Registry) -> Command {
    if command.has_subcommands() {
        return command.mut_subcommands(|command| add_to_leaves(command, capability, registry));
    }
    let harness = Arg::new(HARNESS)
        .long(HARNESS)
        .alias("platform")
        .value_name("ID")
        .value_delimiter(',')
        .help(format!("Only this harness (repeatable): {}", registry.declaring(capability)));
    // Another adapter's flag is still parsed, so that the gate can say why it is refused.
    let homes = registry
        .plugins()
        .iter()
        .map(|plugin| home_flag(plugin, registry).hide(!plugin.declares(capability)));
    let flags = [harness].into_iter().chain(homes).zip(800..);
    command.args(flags.map(|(flag, order)| {
        flag.action(ArgAction::Append).help_heading("Harnesses").display_order(order)
    }))
}

fn home_flag(plugin: &Plugin, registry: &Registry) -> Arg {
    let manifest = &plugin.manifest;
    let owns = |alias: &&String| {
        *alias != plugin.id()
            && registry.named(alias).is_some_and(|owner| owner.id() == plugin.id())
    };
    let aliases: BTreeSet<_> = manifest.aliases.iter().filter(owns).collect();
    let defaults: Vec<_> =
        manifest.homes.iter().map(|home| format!("~/{}", home.default)).collect();
    let help = match defaults.as_slice() {
        [] => format!("Read {} from here", manifest.display_name),
        _ => format!("Read {} from here, not {}", manifest.display_name, defaults.join(", ")),
    };
    Arg::new(home_id(plugin))
        .long(home_id(plugin))
        .aliases(aliases.into_iter().map(|alias| format!("{alias}-home")))
        .value_name("DIR")
        .value_parser(value_parser!(PathBuf))
        .help(output::printable(&help).into_owned())
}

fn home_id(plugin: &Plugin) -> String {
    format!("{}-home", plugin.id())
}

/// Takes the command that was given through the gate. One that needs no adapter is granted none.
pub fn grant<'r>(matches: &ArgMatches, registry: &'r Registry) -> Result<Granted<'r>, Failure> {
    let Some(capability) = matches.subcommand_name().and_then(commands::capability) else {
        return Ok(Granted::default());
    };
    let mut leaf = matches;
    while let Some((_, inner)) = leaf.subcommand() {
        leaf = inner;
    }
    let names = leaf.get_many::<String>(HARNESS).into_iter().flatten().cloned().collect();
    let homes = registry.plugins().iter().flat_map(|plugin| {
        let folders = leaf.get_many::<PathBuf>(&home_id(plugin)).into_iter().flatten();
        folders.map(|folder| (plugin.id().to_owned(), folder.clone()))
    });
    registry.grant(&capability, &Wanted { names, homes: homes.collect() })
}
