//! The command line.
//!
//! Adapters add flags and lines of help, so they are loaded before the arguments are parsed.

mod content;
mod harnesses;
mod selection;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, ValueEnum};

pub use self::content::ContentArgs;
pub use self::harnesses::AnyHomes;
pub use self::selection::{FilesArgs, SelectionArgs};
use crate::commands::{Command, Context};
use crate::exit::{Exit, Failure};
use crate::output::{self, Out};
use crate::registry::{self, Registry};
use crate::report::{Detail, Report};
use crate::worker;

const EXAMPLES: &str = "\
Examples:
  harnesslens stats --demo                     try it on built-in sessions
  harnesslens stats --by day,model --since 7d  where last week's tokens went
  harnesslens sessions --workspace .           the runs in this project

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

// The flags that are accepted before and after the command.
#[derive(Debug, Args)]
#[command(next_help_heading = "General", next_display_order = 900)]
pub struct Global {
    /// How to print the result [default: table]
    #[arg(long, global = true, value_enum, hide_possible_values = true)]
    format: Option<Format>,
    /// Short for --format json
    #[arg(long, global = true)]
    json: bool,
    /// Exit with 1 if any record is damaged or unknown
    #[arg(long, global = true)]
    pub strict: bool,
    /// List every warning, not a summary
    #[arg(long, global = true)]
    verbose: bool,
    /// Read on this many threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZero<usize>>,
    /// Also load the adapter libraries in this folder (repeatable)
    #[arg(long, global = true, value_name = "DIR")]
    adapter_dir: Vec<PathBuf>,
    /// Use drop-in adapters only
    #[arg(long, global = true)]
    no_bundled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    #[value(alias = "jsonl")]
    Json,
    Csv,
    Paths,
    #[value(alias = "md")]
    Markdown,
}

impl Global {
    pub fn detail(&self) -> Detail {
        if self.verbose { Detail::Full } else { Detail::Brief }
    }

    /// Prints the diagnostics that follow a result in `format`, and says how the run ends.
    pub fn conclude(&self, report: &Report, format: Format) -> Exit {
        // A program that reads another format may have only standard error to learn them from.
        report.print(if format == Format::Table { self.detail() } else { Detail::Full });
        report.exit(self.strict)
    }

    /// The format that was asked for, which must be `offered`. The first is the default.
    pub fn format(&self, offered: &[Format]) -> Result<Format, Failure> {
        let name =
            |format: &Format| format.to_possible_value().map(|value| value.get_name().to_owned());
        match (self.format, self.json.then_some(Format::Json)) {
            (Some(format), Some(json)) if format != json => {
                Err(Failure::Usage("--json and --format disagree. Give one of them.".into()))
            }
            (Some(format), _) | (None, Some(format)) if !offered.contains(&format) => {
                let offered: Vec<_> = offered.iter().filter_map(name).collect();
                let (format, offered) = (name(&format).unwrap_or_default(), offered.join(", "));
                Err(Failure::Usage(format!(
                    "this command has no {format} format. It has: {offered}."
                )))
            }
            (format, json) => Ok(format.or(json).unwrap_or(offered[0])),
        }
    }
}

/// The whole command line, with the flags of the adapters in `registry`.
pub fn command(registry: &Registry) -> clap::Command {
    harnesses::add_flags(Cli::command(), registry)
}

/// Runs the command that `arguments` give.
pub fn run(arguments: &[OsString]) -> Result<Exit, Failure> {
    worker::timeout().map_err(Failure::Usage)?;
    let registry = Registry::load(&adapter_sources(arguments));
    let mut parser = AnyHomes::accept(command(&registry), arguments);
    let parsed = parser.try_get_matches_from_mut(arguments);
    let lists_refusals =
        parsed.as_ref().is_ok_and(|matches| matches.subcommand_name() == Some("adapters"));
    for refusal in registry.refused().iter().filter(|_| !lists_refusals) {
        output::say(format_args!("warning: refused {}: {}", refusal.origin, refusal.reason));
    }
    let matches = parsed?;
    let Cli { command: Some(command), global } = Cli::from_arg_matches(&matches)? else {
        parser.print_help()?;
        return Ok(Exit::Done);
    };

    let granted = harnesses::grant(&matches, &registry)?;
    let mut out = Out::new();
    let exit = command.run(&Context { registry: &registry, granted, global }, &mut out)?;
    out.flush()?;
    Ok(exit)
}

/// Picks out the two flags that decide which other flags there are.
fn adapter_sources(arguments: &[OsString]) -> registry::Sources {
    let mut sources = registry::Sources::default();
    let mut arguments = arguments.iter().skip(1).take_while(|&argument| argument != "--");
    while let Some(argument) = arguments.next() {
        match argument.as_bytes() {
            b"--no-bundled" => sources.no_bundled = true,
            b"--adapter-dir" => sources.folders.extend(arguments.next().map(PathBuf::from)),
            other => {
                let folder = other.strip_prefix(b"--adapter-dir=");
                sources.folders.extend(folder.map(|folder| OsStr::from_bytes(folder).into()));
            }
        }
    }
    sources
}
