//! `stats`

mod csv;
mod group_table;
mod overview;

use harnesslens_core::analysis::{Aggregator, Dimension, Group, Stats};
use harnesslens_core::price::PriceBasis;
use harnesslens_core::report::Report;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{Format, HarnessArgs, InputArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::{self, Out, cost, totals};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Group by one or more of these, separated by commas
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KEYS")]
    by: Vec<GroupKey>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum GroupKey {
    Hour,
    Day,
    Week,
    Month,
    Harness,
    Home,
    Model,
    Project,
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
            GroupKey::Hour => Self::Hour,
            GroupKey::Day => Self::Day,
            GroupKey::Week => Self::Week,
            GroupKey::Month => Self::Month,
            GroupKey::Harness => Self::Harness,
            GroupKey::Home => Self::Home,
            GroupKey::Model => Self::Model,
            GroupKey::Project => Self::Project,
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
    /// The zone of hours, days, weeks and months, if one of those is a dimension.
    timezone: Option<String>,
    /// They add up to `totals`.
    groups: &'a [Group],
    prices: &'a PriceBasis,
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let format = context.global.format(&[Format::Table, Format::Json, Format::Csv])?;
    let by = without_repeats(&args.by);
    let needed = needed_dimensions(&by, format);

    let reader = context.open(&args.harnesses, &args.input)?;
    let zone = &reader.selection.zone;
    let has_dates = by.iter().any(|dimension| dimension.is_time());
    let date_zone = if has_dates { Some(zone) } else { None };
    let (aggregator, outcome) = reader.read_totals(|| Aggregator::new(date_zone).only_for(&needed));
    let report = &outcome.report;
    let groups = aggregator.groups(&by, &outcome.table, &reader.harnesses);
    let timezone = date_zone.map(|zone| zone.name());
    let prices = reader.options.prices.basis();

    match format {
        Format::Json => out.json(&Json {
            stats: &aggregator.stats(&outcome),
            by: &by,
            timezone,
            groups: &groups,
            prices: &prices,
            report,
        })?,
        Format::Csv if by.is_empty() => csv::print_totals(&aggregator.totals(&outcome), out)?,
        Format::Csv => csv::print_groups(&by, &groups, &reader, &outcome, out)?,
        _ if !outcome.table.any_selected() => {}
        _ if by.is_empty() => {
            let stats = aggregator.stats(&outcome);
            overview::print(&stats, zone, out)?;
            totals::print_report(report, out)?;
            cost::print_notes(&stats.totals.counts.cost, &prices, out)?;
        }
        _ => {
            let counts = aggregator.totals(&outcome).counts;
            group_table::print(&by, &groups, &counts, out)?;
            if let Some(timezone) = timezone {
                out.line(format_args!("Dates are in {timezone}."))?;
            }
            totals::print_report(report, out)?;
            cost::print_notes(&counts.cost, &prices, out)?;
        }
    }
    if format == Format::Csv && report.partial {
        output::eprint_line("note: these totals are partial; the table and JSON formats say why");
    }
    context.conclude(&reader, &outcome, format, out)
}

fn without_repeats(keys: &[GroupKey]) -> Vec<Dimension> {
    let mut dimensions = Vec::new();
    for &key in keys {
        let dimension = Dimension::from(key);
        if !dimensions.contains(&dimension) {
            dimensions.push(dimension);
        }
    }
    dimensions
}

/// The dimensions that the output splits by: those of `--by`, and those of the lists of models and
/// tools, if it has them.
fn needed_dimensions(by: &[Dimension], format: Format) -> Vec<Dimension> {
    let mut needed = by.to_vec();
    if format == Format::Json || (format == Format::Table && by.is_empty()) {
        needed.extend([Dimension::Model, Dimension::Tool]);
    }
    needed
}
