//! What to read in place of the harnesses' homes, or beside them.

use std::path::PathBuf;

use clap::Args;
use harnesslens_core::paths::NamedFolder;

use super::{SelectionArgs, named_folder};

// The selection of a command that also takes files.
#[derive(Debug, Args)]
pub struct FilesArgs {
    /// Files or folders to read instead of the harnesses' homes; - is standard input
    #[arg(value_name = "FILE", conflicts_with = "demo")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub selection: SelectionArgs,
}

#[derive(Debug, Args)]
pub struct HistoryArgs {
    /// Also read the exports in this folder (repeatable)
    #[arg(long, value_name = named_folder::VALUE_NAME, value_parser = named_folder::parser())]
    #[arg(conflicts_with = "demo", help_heading = "Selection", display_order = 99)]
    pub history: Vec<NamedFolder>,
}

// The input of a command that needs only events, and so takes stored ones too.
#[derive(Debug, Args)]
pub struct InputArgs {
    #[command(flatten)]
    pub files: FilesArgs,
    #[command(flatten)]
    pub history: HistoryArgs,
}
