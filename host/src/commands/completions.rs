//! `completions`

use std::io::Write;

use clap_complete::Shell;

use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::Out;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The shell. The script offers the flags of the adapters that are loaded now
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    // The generator panics if its writer fails.
    let mut script = Vec::new();
    clap_complete::generate(
        args.shell,
        &mut (context.parser)(&context.registry),
        "harnesslens",
        &mut script,
    );
    out.write_all(&script)?;
    Ok(Exit::Done)
}
