//! The block of totals that opens `stats` and `show`, and the note that closes them.

use std::io;

use harnesslens_core::analysis::{Counts, Latency, Totals};
use harnesslens_core::report::{DiagnosticCode, Report};
use harnesslens_core::select::Zone;

use super::units::{self, counted, exact, or_dash};
use super::{Out, cost};

pub fn print(totals: &Totals, zone: &Zone, out: &mut Out) -> io::Result<()> {
    print_counts(totals, out)?;
    out.line("")?;
    if let Some(recorded) = totals.counts.cost.recorded_usd {
        let recorded = format!("{} where a harness recorded one", units::dollars(recorded));
        out.paragraph("Recorded cost ", &recorded)?;
    }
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

/// Prints the cost and the tokens on the left, and the counts of events on the right.
fn print_counts(totals: &Totals, out: &mut Out) -> io::Result<()> {
    let counts = &totals.counts;
    let usage = counts.usage;
    let partial = if totals.partial { " (partial)" } else { "" };
    out.heading(format_args!(
        "{:19}{:>17}",
        format!("Cost{partial}"),
        cost::estimate(&counts.cost)
    ))?;
    let left = [
        (format!("Tokens{partial}"), usage.total()),
        ("  Input".into(), usage.input),
        ("  Output".into(), usage.output),
        ("    of it reasoning".into(), usage.reasoning),
        ("  Cache read".into(), usage.cache_read),
        ("  Cache write".into(), usage.cache_creation),
    ];
    let right = [
        ("Sessions", Some(counts.sessions)),
        ("Subagents", counts.subagents),
        ("Human prompts", Some(counts.human_prompts)),
        ("Model calls", counts.model_calls),
        ("Tool calls", Some(counts.tool_calls)),
        ("Compactions", Some(counts.compactions)),
    ];
    for ((lane, tokens), (name, count)) in left.into_iter().zip(right) {
        let tokens = or_dash(tokens.map(exact));
        let count = or_dash(count.map(exact));
        out.line(format_args!("{lane:19}{tokens:>17}      {name:14}{count:>11}"))?;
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
    if accounting.sources_before_window > 0 {
        let older = counted(accounting.sources_before_window, "transcript");
        out.paragraph(
            "",
            &format!("Not read, as last changed before --since: {older}. --read-all reads them."),
        )?;
    }
    if accounting.months_outside_window > 0 {
        let files = counted(accounting.months_outside_window, "exported file");
        out.line(format_args!("Not read, as of months outside the time window: {files}."))?;
    }
    if accounting.repaired_records > 0 {
        let records = counted(accounting.repaired_records, "record");
        out.line(format_args!("Repaired by your rules: {records}."))?;
    }
    if report.partial {
        out.line("The totals are partial:")?;
        for gap in &report.not_recorded {
            out.paragraph("  ", &gap.message)?;
        }
        let mut codes: Vec<_> = report.diagnostics.iter().map(|it| it.code).collect();
        if codes.extract_if(.., |code| *code == DiagnosticCode::DividedTotal).count() > 0 {
            out.line("  some tokens may belong to another time; see the notes")?;
        }
        if codes.iter().any(|code| code.policy().makes_partial) {
            out.line("  some input could not be used or trusted; see the warnings")?;
        }
    }
    Ok(())
}
