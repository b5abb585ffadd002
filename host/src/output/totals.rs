//! The block of totals that opens `stats` and `show`, and the note that closes them.

use std::io;

use harnesslens_core::analysis::{Counts, Latency, Totals};
use harnesslens_core::report::Report;
use harnesslens_core::select::Zone;

use super::Out;
use super::units::{self, counted, exact, or_dash};

pub fn print(totals: &Totals, zone: &Zone, out: &mut Out) -> io::Result<()> {
    print_counts(totals, out)?;
    out.line("")?;
    for (name, value) in [
        ("Failures", Some(failures(&totals.counts))),
        ("Tool latency", totals.tool_latency.map(latency)),
        ("Peak context", totals.peak_context.map(units::occupancy)),
        ("Wall time", totals.wall_time_ms.map(units::duration)),
        ("Period", period(totals, zone)),
    ] {
        out.paragraph(&format!("{name:14}"), &or_dash(value))?;
    }
    Ok(())
}

/// Prints the counts of events on the left, and those of tokens on the right.
fn print_counts(totals: &Totals, out: &mut Out) -> io::Result<()> {
    let counts = &totals.counts;
    let usage = counts.usage;
    let left = [
        ("Sessions", Some(counts.sessions)),
        ("Subagents", counts.subagents),
        ("Human prompts", Some(counts.human_prompts)),
        ("Model calls", counts.model_calls),
        ("Tool calls", Some(counts.tool_calls)),
        ("Compactions", Some(counts.compactions)),
    ];
    let right = [
        ("Input", usage.input),
        ("Output", usage.output),
        ("  of it reasoning", usage.reasoning),
        ("Cache read", usage.cache_read),
        ("Cache write", usage.cache_creation),
        (if totals.partial { "Tokens (partial)" } else { "Tokens" }, usage.total()),
    ];
    for ((name, count), (lane, tokens)) in left.into_iter().zip(right) {
        let count = or_dash(count.map(exact));
        let tokens = or_dash(tokens.map(exact));
        out.line(format_args!("{name:14}{count:>11}      {lane:17}{tokens:>17}"))?;
    }
    Ok(())
}

fn failures(counts: &Counts) -> String {
    let mut failures = vec![format!("{} failed", counted(counts.failed_tool_calls, "tool call"))];
    if counts.unanswered_tool_calls > 0 {
        failures.push(format!("{} unanswered", exact(counts.unanswered_tool_calls)));
    }
    if counts.orphaned_tool_results > 0 {
        failures.push(counted(counts.orphaned_tool_results, "orphaned result"));
    }
    failures.join(", ")
}

fn latency(latency: Latency) -> String {
    let median = units::duration(latency.median_ms);
    let p95 = units::duration(latency.p95_ms);
    let max = units::duration(latency.max_ms);
    format!("median {median}, 95th percentile {p95}, longest {max}")
}

fn period(totals: &Totals, zone: &Zone) -> Option<String> {
    let first = units::minute(Some(totals.first_event?), zone);
    let last = units::minute(totals.last_event, zone);
    Some(format!("{first} to {last} ({})", zone.name()))
}

/// Says what was read, and why the totals are partial if they are.
pub fn print_report(report: &Report, out: &mut Out) -> io::Result<()> {
    let accounting = &report.accounting;
    let records = accounting.records;
    let read = format!(
        "{} in {}: {} used, {} skipped, {} damaged.",
        counted(records.records, "record"),
        counted(accounting.files, "file"),
        exact(records.emitted),
        exact(records.skipped),
        exact(records.errors),
    );
    out.line("")?;
    out.paragraph("", &read)?;
    if accounting.replayed_events > 0 {
        let copies = counted(accounting.replayed_events, "copied event");
        out.line(format_args!("Not counted again: {copies}."))?;
    }
    if report.partial {
        out.line("The totals are partial:")?;
        for gap in &report.not_recorded {
            out.paragraph("  ", &gap.message)?;
        }
        if report.diagnostics.iter().any(|diagnostic| diagnostic.code.policy().makes_partial) {
            out.line("  some input could not be used; see the warnings")?;
        }
    }
    Ok(())
}
