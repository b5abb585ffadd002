//! `--<id>-home` for an id that is not known beforehand.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

/// The `--<id>-home` flags of `adapters check`, each as its id and folder. The library's id is not
/// known until it is loaded, so the parser accepts any id, and the command checks it.
#[derive(Debug)]
pub struct AnyHomes(pub Vec<(String, PathBuf)>);

impl AnyHomes {
    /// Makes `adapters check` accept the home flags that occur in `arguments`.
    pub fn accept(root: Command, arguments: &[OsString]) -> Command {
        let names = home_flag_names(arguments);
        root.mut_subcommands(|command| match command.get_name() {
            "adapters" => command.mut_subcommands(|action| match action.get_name() {
                "check" => action.args(names.iter().map(|name| hidden_flag(name))),
                _ => action,
            }),
            _ => command,
        })
    }
}

/// The `<id>-home` of each `--<id>-home` and `--<id>-home=DIR`.
fn home_flag_names(arguments: &[OsString]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for argument in arguments {
        let argument = argument.to_string_lossy();
        let Some(flag) = argument.strip_prefix("--") else { continue };
        let name = flag.split_once('=').map_or(flag, |(name, _value)| name);
        if name.ends_with("-home") && !name.starts_with('-') {
            names.insert(name.to_owned());
        }
    }
    names
}

fn hidden_flag(name: &str) -> Arg {
    Arg::new(name.to_owned())
        .long(name.to_owned())
        .action(ArgAction::Append)
        .value_name("DIR")
        .value_parser(value_parser!(PathBuf))
        .hide(true)
}

impl FromArgMatches for AnyHomes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut homes = Vec::new();
        for flag in matches.ids().map(clap::Id::as_str) {
            let Some(id) = flag.strip_suffix("-home") else { continue };
            for folder in matches.get_many::<PathBuf>(flag).into_iter().flatten() {
                homes.push((id.to_owned(), folder.clone()));
            }
        }
        Ok(Self(homes))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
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
