//! `--harness` and `--<id>-home`, made from the manifests for each command that needs adapters.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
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
    let main_homes = manifest.homes.iter().filter(|home| !home.sessions_only);
    let defaults: Vec<_> = main_homes.map(|home| format!("~/{}", home.default)).collect();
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

/// The `--<id>-home` flags of `adapters check`, each as its id and folder. The library's id is not
/// known until it is loaded, so any is taken, and the command judges it.
#[derive(Debug)]
pub struct AnyHomes(pub Vec<(String, PathBuf)>);

impl AnyHomes {
    /// Makes `adapters check` accept the home flags that stand in `arguments`.
    pub(super) fn accept(root: Command, arguments: &[OsString]) -> Command {
        let names: BTreeSet<_> = (arguments.iter())
            .filter_map(|argument| {
                let argument = argument.to_string_lossy();
                let name = argument.strip_prefix("--")?.split('=').next()?;
                (name.ends_with("-home") && !name.starts_with('-')).then(|| name.to_owned())
            })
            .collect();
        let flag = |name: &String| {
            let flag = Arg::new(name.clone()).long(name.clone()).action(ArgAction::Append);
            flag.value_name("DIR").value_parser(value_parser!(PathBuf)).hide(true)
        };
        let add = |command: Command| match command.get_name() {
            "check" => command.args(names.iter().map(flag)),
            _ => command,
        };
        root.mut_subcommands(|command| match command.get_name() {
            "adapters" => command.mut_subcommands(add),
            _ => command,
        })
    }
}

impl FromArgMatches for AnyHomes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut homes = Vec::new();
        for flag in matches.ids().map(clap::Id::as_str) {
            let Some(id) = flag.strip_suffix("-home") else { continue };
            let folders = matches.get_many::<PathBuf>(flag).into_iter().flatten();
            homes.extend(folders.map(|folder| (id.to_owned(), folder.clone())));
        }
        Ok(Self(homes))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|homes| *self = homes)
    }
}

impl Args for AnyHomes {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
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
