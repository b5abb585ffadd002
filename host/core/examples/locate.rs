//! Prints the ids of the sessions that ran in a workspace, and their total output tokens.
//!
//! ```sh
//! cargo run --example locate -- ~/shop
//! ```

use std::env;
use std::error::Error;

use harnesslens_core::{Adapters, Query, Workers};

fn main() -> Result<(), Box<dyn Error>> {
    // This comes first, because each drop-in adapter runs in another copy of this program.
    let workers = Workers::in_this_program();
    let workspace = env::args().nth(1).ok_or("give the folder of a workspace")?;

    let adapters = Adapters::load(&workers, &[])?;
    for (library, reason) in adapters.refused() {
        eprintln!("warning: refused {}: {reason}", library.display());
    }
    let sessions = adapters.locate(&Query::new().workspace(workspace))?;

    let mut output_tokens = 0;
    for session in &sessions.value {
        println!("{}", session.session_id);
        output_tokens += session.totals.counts.usage.output.unwrap_or(0);
    }
    let partial = if sessions.report.partial { " (partial)" } else { "" };
    println!("{output_tokens} output tokens{partial}");

    for gap in &sessions.report.not_recorded {
        eprintln!("{}", gap.message);
    }
    for diagnostic in &sessions.report.diagnostics {
        eprintln!("{diagnostic}");
    }
    Ok(())
}
