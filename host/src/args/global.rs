//! The flags that every command takes.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::exit::Failure;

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
    pub verbose: bool,
    /// Your own prices, or newer price data [default: prices.toml, if you have one]
    #[arg(long, global = true, value_name = "FILE")]
    pub prices: Option<PathBuf>,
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
    Atif,
}

impl Format {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

impl Global {
    /// The format that was asked for, which must be `offered`. The first is the default.
    pub fn format(&self, offered: &[Format]) -> Result<Format, Failure> {
        let format = match (self.format, self.json) {
            (None, false) => offered[0],
            (Some(format), false) => format,
            (None | Some(Format::Json), true) => Format::Json,
            (Some(_), true) => {
                return Err(Failure::WrongUsage(
                    "--json and --format disagree. Give one of them.".into(),
                ));
            }
        };
        if !offered.contains(&format) {
            let offered: Vec<_> = offered.iter().map(|format| format.name()).collect();
            return Err(Failure::WrongUsage(format!(
                "this command has no {} format. It has: {}.",
                format.name(),
                offered.join(", ")
            )));
        }
        Ok(format)
    }
}
