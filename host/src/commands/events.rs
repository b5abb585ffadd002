//! `events`

use super::Context;
use crate::cli::{ContentArgs, FilesArgs, Format};
use crate::exit::{Exit, Failure};
use crate::output::{EventRow, Out, json};
use crate::scan::{Observer, Row};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Also print the copies that forks, resumes and backups hold
    #[arg(long)]
    include_replayed: bool,
    #[command(flatten)]
    input: FilesArgs,
    #[command(flatten)]
    content: ContentArgs,
}

pub fn run(args: &Args, context: &Context<'_>, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Json])?;
    let mut reader = args.input.open(context)?;
    if out.is_terminal {
        reader.hide_progress();
    }
    let mut printer =
        Printer { out, lines: json::Lines::default(), include_replayed: args.include_replayed };
    let outcome = reader.stream(args.content.privacy(), &mut printer)?;
    context.conclude(&reader, &outcome, format, out)
}

struct Printer<'o> {
    out: &'o mut Out,
    lines: json::Lines,
    include_replayed: bool,
}

impl Observer for Printer<'_> {
    fn row(&mut self, row: &Row<'_>) -> Result<(), Failure> {
        if self.include_replayed || !row.replayed {
            self.lines.write(self.out, &EventRow::of(row))?;
        }
        Ok(())
    }
}
