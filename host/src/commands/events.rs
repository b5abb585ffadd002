//! `events`

use std::io;

use harnesslens_core::analysis::EventRow;
use harnesslens_core::scan::{Observer, Row};

use crate::args::{ContentArgs, Format, HarnessArgs, InputArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{Out, json};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Also print the copies that forks, resumes and backups hold
    #[arg(long)]
    include_replayed: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    content: ContentArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Json])?;
    let mut reader = context.open(&args.harnesses, &args.input)?;
    if out.is_terminal {
        // The progress bar would be drawn across the events.
        reader.options.progress = Box::new(());
    }
    let mut printer = EventPrinter {
        lines: json::Lines::new(out),
        include_replayed: args.include_replayed,
        last_is_partial: false,
    };
    let outcome = reader.read_events(args.content.privacy(), &mut printer)?;
    printer.finish()?;
    context.conclude(&reader, &outcome, format, out)
}

struct EventPrinter<'o> {
    lines: json::Lines<&'o mut Out>,
    last_is_partial: bool,
    include_replayed: bool,
}

impl EventPrinter<'_> {
    fn finish(self) -> io::Result<()> {
        self.lines.finish()
    }
}

impl Observer for EventPrinter<'_> {
    type Error = io::Error;

    fn row(&mut self, row: &Row<'_>) -> io::Result<()> {
        if self.include_replayed || !row.replayed {
            self.lines.write(&EventRow::new(row))?;
            self.last_is_partial = row.partial;
        }
        Ok(())
    }

    fn source_is_partial(&mut self) {
        if !self.last_is_partial {
            self.lines.flag_last("partial");
        }
    }

    fn wants_prices(&self) -> bool {
        true
    }
}
