//! A leading `~` in a path, which shells leave as it is after `=`, in quotes, and on Windows.

use clap::builder::{PathBufValueParser, TypedValueParser, ValueParser};
use clap::{Arg, Command};
use harnesslens_core::paths::expand_tilde;

/// Expands `~` in every `PathBuf` argument of `command` and its subcommands.
pub fn expand_tildes(command: Command) -> Command {
    command.mut_args(expand_if_path).mut_subcommands(expand_tildes)
}

fn expand_if_path(argument: Arg) -> Arg {
    if argument.get_value_parser().type_id() == ValueParser::path_buf().type_id() {
        argument.value_parser(PathBufValueParser::new().try_map(expand_tilde))
    } else {
        argument
    }
}
