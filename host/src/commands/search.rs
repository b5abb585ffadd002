//! `search`

use std::io;

use clap::builder::NonEmptyStringValueParser;
use harnesslens_core::analysis::{Match, SearchField, Searcher, Time};
use harnesslens_core::index::SessionIndex;
use harnesslens_core::privacy::Needle;
use harnesslens_core::report::Report;
use harnesslens_core::scan::{Outcome, Reader};
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{Format, HarnessArgs, HistoryArgs, SelectionArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::short_ids::ShortIds;
use crate::output::{self, Out, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What to look for in prompts and answers. Case is ignored unless it has a capital
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    text: String,
    /// Also look in these, separated by commas
    #[arg(long = "in", value_enum, value_delimiter = ',', value_name = "PARTS")]
    parts: Vec<Part>,
    /// Take TEXT as a regular expression
    #[arg(long)]
    regex: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    history: HistoryArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Part {
    #[value(alias = "command")]
    Commands,
    #[value(aliases = ["input", "tool_input"])]
    ToolInput,
    #[value(aliases = ["output", "tool_output"])]
    ToolOutput,
    #[value(aliases = ["files", "file-paths", "file-path", "file_path", "path"])]
    Paths,
    All,
    // They are always searched.
    #[value(hide = true, aliases = ["prompt", "prompts", "answer", "answers"])]
    Messages,
}

impl Part {
    fn fields(self) -> &'static [SearchField] {
        use SearchField::{Command, FilePath, ToolInput, ToolOutput};
        match self {
            Self::Commands => &[Command],
            Self::ToolInput => &[ToolInput],
            Self::ToolOutput => &[ToolOutput],
            Self::Paths => &[FilePath],
            Self::All => &[Command, FilePath, ToolInput, ToolOutput],
            Self::Messages => &[],
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    /// By session, newest first, and then in order of time.
    matches: Vec<&'a Match>,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let needle = needle(args)?;
    let fields: Vec<_> = args.parts.iter().flat_map(|part| part.fields()).copied().collect();
    let mut reader =
        context.open_with_history(&args.harnesses, &[], &args.selection, &args.history)?;
    // The limit is on the sessions that match.
    let limit = reader.selection.limit.take().unwrap_or(usize::MAX);
    let (mut searcher, outcome) =
        reader.read_once(Searcher::privacy(&fields), || Searcher::new(&needle, &fields));

    let mut found = Vec::new();
    for session in outcome.table.newest_first() {
        let matches = searcher.take(session);
        if !matches.is_empty() && found.len() < limit {
            found.push((session, matches));
        }
    }
    if format == Format::Json {
        let matches = found.iter().flat_map(|(_, matches)| matches).collect();
        out.json(&Json { matches, report: &outcome.report })?;
    } else if !found.is_empty() {
        out.page();
        print(&found, &reader, &outcome, out)?;
    } else if outcome.table.any_selected() {
        let sessions = units::counted(outcome.table.newest_first().len() as u64, "session");
        let advice = if fields.is_empty() { " `--in all` also searches tool calls." } else { "" };
        output::eprint_line(format_args!("No match in {sessions}.{advice}"));
    }
    let exit = context.conclude(&reader, &outcome, format, out)?;
    Ok(if found.is_empty() { exit.max(Exit::Findings) } else { exit })
}

fn needle(args: &Args) -> Result<Needle, Failure> {
    let needle = if args.regex { Needle::regex(&args.text) } else { Needle::text(&args.text) };
    needle.map_err(|error| {
        // The lines before the last repeat the expression.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Failure::WrongUsage(format!("cannot search for this expression: {cause}"))
    })
}

fn print(
    found: &[(SessionIndex, Vec<Match>)],
    reader: &Reader<'_>,
    outcome: &Outcome,
    out: &mut Out,
) -> io::Result<()> {
    let ids = ShortIds::new(reader, outcome);
    for (index, matches) in found {
        let session = &outcome.table[*index];
        out.heading(format_args!(
            "{}  {}  {}  {}",
            if out.fits_tables { ids.of(&session.id) } else { &session.id },
            matches[0].harness,
            units::minute(session.started.map(Time), &reader.selection.zone),
            units::or_dash(session.workspaces.first()),
        ))?;
        for Match { field, excerpt, .. } in matches {
            let lead = format!("  {:8} ", label(*field));
            if out.fits_tables {
                out.quotation(&lead, excerpt)?;
            } else {
                out.line(lead + excerpt)?;
            }
        }
        out.line("")?;
    }
    let events = found.iter().map(|(_, matches)| matches.len() as u64).sum();
    out.line(format_args!(
        "{} in {}. `harnesslens show SESSION` opens one.",
        if events == 1 { "1 match".into() } else { format!("{} matches", units::exact(events)) },
        units::counted(found.len() as u64, "session"),
    ))
}

fn label(field: SearchField) -> &'static str {
    match field {
        SearchField::Prompt => "prompt",
        SearchField::Answer => "answer",
        SearchField::Command => "command",
        SearchField::FilePath => "path",
        SearchField::ToolInput => "input",
        SearchField::ToolOutput => "output",
    }
}
