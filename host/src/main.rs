//! harnesslens says what happened in the transcripts that coding-agent harnesses leave on disk.
//!
//! This program is one user of `harnesslens-core`, which finds, reads and adds up the transcripts.
//! Here [`cli`] parses the command line, [`commands`] connect the core's stages, and [`output`]
//! prints their results. `docs/architecture.md` has the invariants.

mod args;
mod cli;
mod commands;
mod context;
mod demo;
mod exit;
mod guard;
mod habits;
mod help;
mod inspector;
mod inventory;
mod output;
mod platform;
mod progress;
mod replace;
mod stdin;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use harnesslens_core::Workers;
use harnesslens_core::files::temporary;

use crate::exit::{Exit, Failure};

fn main() -> ExitCode {
    // The default hook prints the panic's message, which can quote a transcript.
    std::panic::set_hook(Box::new(|panic| {
        let location = panic.location().map(ToString::to_string).unwrap_or_default();
        output::eprint_line(format_args!(
            "error: a bug in harnesslens or an adapter, at {location}"
        ));
    }));

    let workers = Workers::in_this_program();
    temporary::before_first(platform::clean_up_on_signals);
    // The shells of Windows leave `*.jsonl` for the program to expand.
    let arguments: Vec<OsString> = wild::args_os().collect();
    let exit = cli::run(&arguments, workers).unwrap_or_else(report_failure);
    platform::end_if_signalled();
    ExitCode::from(exit as u8)
}

fn report_failure(failure: Failure) -> Exit {
    match &failure {
        // A program such as `head` closes the pipe on purpose, so this is no error.
        Failure::Output(error) if error.kind() == ErrorKind::BrokenPipe => Exit::Done,
        Failure::Arguments(error) => {
            let _ = error.print();
            if error.use_stderr() { Exit::WrongUsage } else { Exit::Done }
        }
        Failure::Reported => Exit::Incomplete,
        Failure::WrongUsage(_) => {
            output::eprint_line(format_args!("error: {failure}"));
            Exit::WrongUsage
        }
        Failure::Failed(_) | Failure::Output(_) => {
            output::eprint_line(format_args!("error: {failure}"));
            Exit::Incomplete
        }
    }
}
