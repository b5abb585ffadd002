//! `--<id>-home` for an id that is not known beforehand.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

/// The `--<id>-home` flags of `adapters check`, each as its id and folder. The library's id is not
/// known until it is loaded, so any is taken, and the command judges it.
#[derive(Debug)]
pub struct AnyHomes(pub Vec<(String, PathBuf)>);

impl AnyHomes {
    /// Makes `adapters check` accept the home flags that stand in `arguments`.
    pub fn accept(root: Command, arguments: &[OsString]) -> Command {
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
