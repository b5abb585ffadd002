//! `stats` without `--by`, for the terminal: the totals, then the top models, tools and agents.

use std::io;

use harnesslens_core::analysis::Stats;
use harnesslens_core::select::Zone;

use crate::output::table::Column::{Figure, Name, Spare, Whole};
use crate::output::table::{Table, cells};
use crate::output::{Out, cost, name_of, totals, units};

/// How many rows each table shows. JSON has them all.
const MOST_ROWS: usize = 10;

pub fn print(stats: &Stats, zone: &Zone, out: &mut Out) -> io::Result<()> {
    totals::print(&stats.totals, zone, out)?;
    if !stats.models.is_empty() {
        print_models(stats, out)?;
    }
    if !stats.tools.is_empty() {
        print_tools(stats, out)?;
    }
    if !stats.tool_kinds.is_empty() {
        print_tool_kinds(stats, out)?;
    }
    let has_subagents = stats.agents.iter().any(|agent| agent.agent_id.is_some());
    if has_subagents {
        print_agents(stats, out)?;
    }
    Ok(())
}

fn print_models(stats: &Stats, out: &mut Out) -> io::Result<()> {
    let mut table = Table::new([
        ("Model", Name),
        ("Tokens", Figure),
        ("Cost", Figure),
        ("Calls", Figure),
        ("Input", Spare),
        ("Output", Spare),
        ("Cache read", Spare),
        ("Cache write", Spare),
    ]);
    for model in stats.models.iter().take(MOST_ROWS) {
        let name = model.model.as_deref().unwrap_or("(not recorded)");
        let [input, output, read, write] = model.usage.additive();
        let cost = cost::cell(&model.cost, &stats.totals.counts.cost);
        table.row(cells![
            name,
            model.usage.total(),
            cost,
            model.model_calls,
            input,
            output,
            read,
            write
        ]);
    }
    print_top(table, stats.models.len(), "model", out)
}

fn print_tools(stats: &Stats, out: &mut Out) -> io::Result<()> {
    let mut table = Table::new([
        ("Tool", Name),
        ("Kind", Whole),
        ("Calls", Figure),
        ("Failed", Figure),
        ("Median", Figure),
        ("Total time", Figure),
        ("Results", Figure),
    ]);
    for tool in stats.tools.iter().take(MOST_ROWS) {
        table.row(cells![
            tool.tool_name.as_deref().unwrap_or_default(),
            name_of(tool.tool_kind),
            tool.tool_calls,
            tool.failed_tool_calls,
            units::or_dash(tool.tool_latency.map(|latency| units::duration(latency.median_ms))),
            units::or_dash(tool.tool_time_ms.map(units::duration)),
            units::or_dash(tool.tool_result_bytes.map(units::bytes)),
        ]);
    }
    print_top(table, stats.tools.len(), "tool", out)
}

fn print_tool_kinds(stats: &Stats, out: &mut Out) -> io::Result<()> {
    let mut kinds = Vec::new();
    for kind in &stats.tool_kinds {
        kinds.push(format!("{} {}", name_of(kind.tool_kind), units::exact(kind.tool_calls)));
    }
    out.paragraph("By kind: ", &kinds.join(", "))
}

fn print_agents(stats: &Stats, out: &mut Out) -> io::Result<()> {
    let mut table = Table::new([
        ("Agent", Name),
        ("Type", Name),
        ("Tokens", Figure),
        ("Cost", Figure),
        ("Calls", Figure),
        ("Tools", Spare),
        ("Failed", Spare),
        ("Peak", Spare),
    ]);
    for agent in stats.agents.iter().take(MOST_ROWS) {
        table.row(cells![
            agent.agent_id.as_deref().unwrap_or("main"),
            units::or_dash(agent.agent_type.as_deref()),
            agent.usage.total(),
            cost::cell(&agent.cost, &stats.totals.counts.cost),
            agent.model_calls,
            agent.tool_calls,
            agent.failed_tool_calls,
            agent.peak_context.map(|peak| peak.tokens),
        ]);
    }
    print_top(table, stats.agents.len(), "agent", out)
}

/// Prints `table`, which holds the first of `total_rows` rows, and says how to see the others.
fn print_top(table: Table, total_rows: usize, dimension: &str, out: &mut Out) -> io::Result<()> {
    out.line("")?;
    table.print(out)?;
    if total_rows > MOST_ROWS {
        let more = units::exact((total_rows - MOST_ROWS) as u64);
        out.line(format_args!("and {more} more: see --by {dimension}"))?;
    }
    Ok(())
}
