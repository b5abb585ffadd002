//! `stats`

use std::io;

use harnesslens_core::analysis::{Aggregator, Counts, Dimension, Group, Stats};
use harnesslens_core::report::Report;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{FilesArgs, Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::table::Column::{Figure, Name, Path, Whole};
use crate::output::table::{Cell, Table, cells};
use crate::output::{self, Out, csv, name_of, totals, units};

/// How many rows of a split the table shows. JSON has them all.
const TOP: usize = 10;
const LANES: [&str; 4] = ["Input", "Output", "Cache read", "Cache write"];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Group by one or more of these, separated by commas
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KEYS")]
    by: Vec<GroupKey>,
    #[command(flatten)]
    input: FilesArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum GroupKey {
    Day,
    Week,
    Month,
    Harness,
    Model,
    Workspace,
    Repository,
    Branch,
    Session,
    Agent,
    Tool,
}

impl From<GroupKey> for Dimension {
    fn from(key: GroupKey) -> Self {
        match key {
            GroupKey::Day => Self::Day,
            GroupKey::Week => Self::Week,
            GroupKey::Month => Self::Month,
            GroupKey::Harness => Self::Harness,
            GroupKey::Model => Self::Model,
            GroupKey::Workspace => Self::Workspace,
            GroupKey::Repository => Self::Repository,
            GroupKey::Branch => Self::Branch,
            GroupKey::Session => Self::Session,
            GroupKey::Agent => Self::Agent,
            GroupKey::Tool => Self::Tool,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    #[serde(flatten)]
    stats: &'a Stats,
    /// The dimensions of `groups`.
    by: &'a [Dimension],
    /// The zone of days, weeks and months, if one of those is a dimension.
    timezone: Option<String>,
    /// They add up to `totals`.
    groups: &'a [Group],
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json, Format::Csv])?;
    let mut by = Vec::new();
    for dimension in args.by.iter().map(|&key| Dimension::from(key)) {
        if !by.contains(&dimension) {
            by.push(dimension);
        }
    }

    let reader = context.open(&granted.harnesses, &args.input)?;
    let zone = &reader.selection.zone;
    let days = by.iter().any(|dimension| dimension.is_time()).then_some(zone);
    let has_splits = format == Format::Json || (format == Format::Table && by.is_empty());
    let splits: &[_] = if has_splits { &[Dimension::Model, Dimension::Tool] } else { &[] };
    let (aggregator, outcome) =
        reader.read_totals(|| Aggregator::new(days).only_for(&[&by, splits].concat()));
    let report = &outcome.report;
    let groups = aggregator.groups(&by, &outcome.table, reader.harnesses);
    let timezone = days.map(|zone| zone.name());

    match format {
        Format::Json => out.json(&Json {
            stats: &aggregator.stats(&outcome),
            by: &by,
            timezone,
            groups: &groups,
            report,
        })?,
        Format::Csv if by.is_empty() => {
            csv::write(out, [], [(Vec::new(), &aggregator.totals(&outcome).counts)])?
        }
        Format::Csv => {
            let labels = |group: &Group| {
                by.iter().map(|dimension| group.labels[dimension].clone()).collect()
            };
            let rows = groups.iter().map(|group| (labels(group), &group.counts));
            csv::write(out, by.iter().map(name_of), rows)?;
        }
        _ if !outcome.table.any_selected() => {}
        _ if by.is_empty() => {
            let stats = aggregator.stats(&outcome);
            totals::print(&stats.totals, zone, out)?;
            print_splits(&stats, out)?;
            totals::print_report(report, out)?;
        }
        _ => {
            print_groups(&by, &groups, &aggregator.totals(&outcome).counts, out)?;
            timezone.map_or(Ok(()), |zone| out.line(format_args!("Dates are in {zone}.")))?;
            totals::print_report(report, out)?;
        }
    }
    if format == Format::Csv && report.partial {
        output::eprint_line("note: these totals are partial; the table and JSON formats say why");
    }
    context.conclude(&reader, &outcome, format, out)
}

fn print_splits(stats: &Stats, out: &mut Out) -> io::Result<()> {
    let models = Table::new(
        [("Model", Name), ("Calls", Figure)].into_iter().chain(LANES.map(|lane| (lane, Figure))),
    );
    print_top(models, &stats.models, "model", out, |model| {
        let name = model.model.as_deref().unwrap_or("(not recorded)");
        cells![name, model.model_calls]
            .into_iter()
            .chain(model.usage.additive().map(Cell::from))
            .collect()
    })?;

    let titles =
        ["Calls", "Failed", "Median", "Total time", "Results"].map(|title| (title, Figure));
    let tools = Table::new([("Tool", Name), ("Kind", Whole)].into_iter().chain(titles));
    print_top(tools, &stats.tools, "tool", out, |tool| {
        cells![
            tool.tool_name.as_deref().unwrap_or_default(),
            name_of(tool.tool_kind),
            tool.tool_calls,
            tool.failed_tool_calls,
            units::or_dash(tool.tool_latency.map(|latency| units::duration(latency.median_ms))),
            units::or_dash(tool.tool_time_ms.map(units::duration)),
            units::or_dash(tool.tool_result_bytes.map(units::bytes)),
        ]
    })?;
    if !stats.tool_kinds.is_empty() {
        let kinds = stats.tool_kinds.iter();
        let kinds: Vec<_> = kinds
            .map(|kind| format!("{} {}", name_of(kind.tool_kind), units::exact(kind.tool_calls)))
            .collect();
        out.paragraph("By kind: ", &kinds.join(", "))?;
    }

    let titles = ["Calls", "Tools", "Failed", "Tokens", "Peak"].map(|title| (title, Figure));
    let agents = Table::new([("Agent", Name), ("Type", Name)].into_iter().chain(titles));
    let split = stats.agents.iter().any(|agent| agent.agent_id.is_some());
    print_top(agents, if split { &stats.agents } else { &[] }, "agent", out, |agent| {
        cells![
            agent.agent_id.as_deref().unwrap_or("main"),
            units::or_dash(agent.agent_type.as_deref()),
            agent.model_calls,
            agent.tool_calls,
            agent.failed_tool_calls,
            agent.usage.total(),
            agent.peak_context.map(|peak| peak.tokens),
        ]
    })
}

fn print_top<T>(
    mut table: Table,
    items: &[T],
    dimension: &str,
    out: &mut Out,
    row: impl Fn(&T) -> Vec<Cell>,
) -> io::Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    items.iter().take(TOP).for_each(|item| table.row(row(item)));
    out.line("")?;
    table.print(out)?;
    match items.len().saturating_sub(TOP) {
        0 => Ok(()),
        more => {
            out.line(format_args!("and {} more: see --by {dimension}", units::exact(more as u64)))
        }
    }
}

/// The figures that a table of groups has room for. JSON and CSV have them all.
#[derive(Clone, Copy)]
enum Layout {
    Tools,
    Tokens,
    Everything,
}

impl Layout {
    fn of(by: &[Dimension]) -> Self {
        match by {
            _ if by.contains(&Dimension::Tool) => Self::Tools,
            [Dimension::Model] | [_, _, ..] => Self::Tokens,
            _ => Self::Everything,
        }
    }

    fn titles(self) -> Vec<&'static str> {
        match self {
            Self::Tools => vec!["Calls", "Failed", "Time", "Results", "Tokens"],
            Self::Tokens => [&["Calls"][..], &LANES].concat(),
            Self::Everything => [&["Prompts", "Calls", "Tools"][..], &LANES].concat(),
        }
    }

    fn cells(self, counts: &Counts) -> Vec<Cell> {
        let [input, output, read, write] = counts.usage.additive();
        match self {
            Self::Tools => cells![
                counts.tool_calls,
                counts.failed_tool_calls,
                units::or_dash(counts.tool_time_ms.map(units::duration)),
                units::or_dash(counts.tool_result_bytes.map(units::bytes)),
                counts.usage.total(),
            ],
            Self::Tokens => cells![counts.model_calls, input, output, read, write],
            Self::Everything => cells![
                counts.human_prompts,
                counts.model_calls,
                counts.tool_calls,
                input,
                output,
                read,
                write
            ],
        }
    }

    /// Prompts and tool calls belong to no model, and their row would show nothing but dashes.
    fn has_something(self, counts: &Counts) -> bool {
        !matches!(self, Self::Tokens)
            || counts.model_calls != Some(0)
            || counts.usage.total().is_some()
    }
}

fn print_groups(
    by: &[Dimension],
    groups: &[Group],
    totals: &Counts,
    out: &mut Out,
) -> io::Result<()> {
    let label_column = |&dimension: &Dimension| {
        let name = name_of(dimension);
        let column = match dimension {
            Dimension::Workspace | Dimension::Repository => Path,
            _ if dimension.is_time() => Whole,
            _ => Name,
        };
        (name[..1].to_uppercase() + &name[1..], column)
    };
    let layout = Layout::of(by);
    let figures = layout.titles().into_iter().map(|title| (title.into(), Figure));
    let mut table = Table::new(by.iter().map(label_column).chain(figures));
    for group in groups.iter().filter(|group| layout.has_something(&group.counts)) {
        let labels = by
            .iter()
            .map(|dimension| group.labels[dimension].as_deref().unwrap_or("(none)").into());
        table.row(labels.chain(layout.cells(&group.counts)));
    }
    let total = (0..by.len()).map(|column| if column == 0 { "Total" } else { "" }.into());
    table.row(total.chain(layout.cells(totals)));
    table.print(out)
}
