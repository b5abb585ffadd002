//! harnesslens says what happened in the transcripts that coding-agent harnesses leave on disk.
//!
//! Data flows one way: [`cli`] asks the [`registry`] for the adapters that may serve a command,
//! [`discover`] lists their sources, [`scan`] reads them and counts each event once, [`privacy`]
//! removes content, [`analysis`] makes figures, and [`output`] prints them. [`commands`] only
//! connect these stages. `docs/architecture.md` has the invariants.

mod analysis;
mod cli;
mod commands;
mod discover;
mod drift;
mod exit;
mod export;
mod inspector;
mod inventory;
mod output;
mod privacy;
mod registry;
mod report;
mod scan;
mod select;
mod worker;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

fn main() -> ExitCode {
    // The default hook prints the panic's message, which can quote a transcript.
    std::panic::set_hook(Box::new(|panic| {
        let location = panic.location().map(ToString::to_string).unwrap_or_default();
        output::say(format_args!("error: a bug in harnesslens or an adapter, at {location}"));
    }));

    let arguments: Vec<OsString> = env::args_os().collect();
    match arguments.as_slice() {
        [_, flag, host, library] if flag == worker::FLAG => worker::serve(host, library.as_ref()),
        _ => exit::code(cli::run(&arguments)),
    }
}
