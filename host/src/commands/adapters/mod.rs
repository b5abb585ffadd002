//! `adapters`

pub mod check;
pub mod install;
pub mod list;
pub mod new;
pub mod remove;

use std::fs::File;
use std::io;
use std::path::{self, Path, PathBuf};

use crate::args::Format;
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::Out;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the adapters, and the libraries that were refused (the default)
    List,
    /// Write a crate from which to start an adapter
    New(new::Args),
    /// Load a library, check its manifest, and test it on transcripts. Exits 1 if it fails
    Check(check::Args),
    /// Check that a library loads, and copy it into your folder of adapters
    Install {
        /// The adapter's shared library
        #[arg(value_name = "LIB")]
        library: PathBuf,
    },
    /// Delete an adapter from your folder of adapters
    Remove {
        /// The adapter's id, as `harnesslens adapters` lists it
        id: String,
    },
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json])?;
    match args.action.as_ref().unwrap_or(&Action::List) {
        Action::List => list::run(&context.registry, format, out),
        Action::New(args) => new::run(args, context, format, out),
        Action::Check(args) => check::run(args, context, format, out),
        Action::Install { library } => install::run(library, context, format, out),
        Action::Remove { id } => remove::run(id, context, format, out),
    }
}

/// The absolute path of a library that the user named. A bare name would be looked up among the
/// system's libraries.
fn named_library(library: &Path) -> Result<PathBuf, Failure> {
    readable_file(library)
        .map_err(|error| Failure::Failed(format!("cannot read {}: {error}", library.display())))
}

fn readable_file(file: &Path) -> io::Result<PathBuf> {
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::open(file)?;
    path::absolute(file)
}

fn shown(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}
