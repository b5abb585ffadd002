//! Parses the command line, and runs its command.
//!
//! Adapters add flags and lines of help, so they are loaded before the arguments are parsed.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser};
use clap_lex::OsStrExt;
use harnesslens_core::Workers;
use harnesslens_core::paths::expand_tilde;
use harnesslens_core::registry::{self, Registry, SearchPath};

use crate::args::{self, AnyHomes, Global};
use crate::commands::Command;
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{self, Out};
use crate::{habits, help};

const EXAMPLES: &str = "\
Examples:
  harnesslens stats --demo                     try it on built-in sessions
  harnesslens stats --by day,model --since 7d  what last week cost
  harnesslens search \"rounding bug\"            the run in which that came up
  harnesslens show last --workspace .          the newest run in this project

Exit codes: 0 done, 1 findings, 2 wrong usage or a refused capability,
3 a named file, an adapter or the output failed.";

/// Exact, private totals from the transcripts of coding-agent harnesses.
#[derive(Debug, Parser)]
#[command(name = "harnesslens", bin_name = "harnesslens", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    global: Global,
}

/// The parser of the whole command line, with the flags of the adapters in `registry`.
fn parser(registry: &Registry) -> clap::Command {
    ignore_case(args::add_harness_flags(help::group_commands(Cli::command()), registry))
}

/// As [`parser`], but only a command that `arguments` may name has the adapters' flags. Giving
/// them to all would slow every start with each adapter.
fn parser_for(arguments: &[OsString], registry: &Registry) -> clap::Command {
    let root = help::group_commands(Cli::command()).mut_subcommands(|command| {
        let is_given = |name: &str| arguments.iter().any(|argument| argument == name);
        if is_given(command.get_name()) || command.get_all_aliases().any(is_given) {
            args::add_harness_flags(command, registry)
        } else {
            command
        }
    });
    ignore_case(root)
}

/// Makes every choice among named values, such as `--by day`, take any letter case.
fn ignore_case(command: clap::Command) -> clap::Command {
    let command = command.mut_args(|argument| {
        let takes_values = argument.get_action().takes_values();
        argument.ignore_case(takes_values)
    });
    command.mut_subcommands(ignore_case)
}

/// Runs the command that `arguments` give.
pub fn run(arguments: &[OsString], workers: Workers) -> Result<Exit, Failure> {
    let AdapterFlags { folders, no_bundled } = AdapterFlags::pick_from(arguments);
    // The parser reports a `~` that cannot be expanded.
    let named_folders = folders.into_iter().flat_map(expand_tilde).collect();
    let search_path = SearchPath { workers, named_folders };
    let linked = if no_bundled { Vec::new() } else { registry::bundled_modules() };
    let registry = Registry::load(&search_path, linked)?;

    let mut root =
        args::expand_tildes(AnyHomes::accept(parser_for(arguments, &registry), arguments));
    let parsed = root.try_get_matches_from_mut(arguments);
    let name = parsed.as_ref().ok().and_then(|matches| matches.subcommand_name());
    let is_about_adapters = name == Some("adapters");
    // `adapters` prints the refusals as part of its result, and `statusline` never warns.
    if !is_about_adapters && name != Some("statusline") {
        for refusal in registry.refused() {
            output::eprint_line(format_args!(
                "warning: refused {}: {}",
                refusal.origin, refusal.reason
            ));
        }
    }
    let Cli { command: Some(command), global } =
        Cli::from_arg_matches(&parsed.map_err(habits::explain)?)?
    else {
        root.print_help()?;
        return Ok(Exit::Done);
    };

    let context = Context { registry, search_path, global, parser };
    let mut out = Out::new();
    let exit = command.run(&context, &mut out)?;
    out.flush()?;
    if is_about_adapters {
        drop(context);
        registry::delete_retired_libraries();
    }
    Ok(exit)
}

/// The two flags that are read before parsing, because they decide which adapters are loaded.
#[derive(Default)]
struct AdapterFlags {
    folders: Vec<PathBuf>,
    no_bundled: bool,
}

impl AdapterFlags {
    fn pick_from(arguments: &[OsString]) -> Self {
        let mut flags = Self::default();
        let mut arguments = arguments.iter().skip(1).take_while(|&argument| argument != "--");
        while let Some(argument) = arguments.next() {
            if argument == "--no-bundled" {
                flags.no_bundled = true;
            } else if argument == "--adapter-dir" {
                flags.folders.extend(arguments.next().map(PathBuf::from));
            } else if let Some(folder) = argument.strip_prefix("--adapter-dir=") {
                flags.folders.push(folder.into());
            }
        }
        flags
    }
}
