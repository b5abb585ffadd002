//! `limits`

use std::io::{self, Write};

use harnesslens_core::analysis::{Limit, NewestLimits};
use harnesslens_core::report::Report;
use harnesslens_core::select::Zone;
use harnesslens_core::wording::listed;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{FilesArgs, Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::table::Column::{Figure, Name, Whole};
use crate::output::table::{Table, cells};
use crate::output::{Out, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: FilesArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    /// The newest that each harness has recorded.
    limits: &'a [Limit],
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let mut harnesses = args.harnesses.grant(&context.registry)?.harnesses;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    // A named file must be recognised, whoever wrote it.
    if args.input.files.is_empty() {
        harnesses.retain(|harness| harness.manifest().records_plan_limits);
    }
    let reader = context.open_transcripts(&harnesses, &args.input)?;
    let now = jiff::Timestamp::now();
    let (newest, outcome) = reader.read_totals(|| NewestLimits::new(now));
    let limits = newest.finish(&outcome.table);
    if format == Format::Json {
        out.json(&Json { limits: &limits, report: &outcome.report })?;
    } else if limits.is_empty() {
        print_none(context, out)?;
    } else {
        print_table(&limits, &reader.selection.zone, out)?;
    }
    out.flush()?;
    let exit = context.print_diagnostics(&outcome.report, format);
    Ok(exit.max(Exit::after_selecting(&reader, &outcome)))
}

fn print_none(context: &Context, out: &mut Out) -> io::Result<()> {
    let mut recording = Vec::new();
    for plugin in context.registry.plugins() {
        if plugin.manifest.records_plan_limits {
            recording.push(plugin.id());
        }
    }
    let who = if recording.is_empty() { "none".into() } else { listed(&recording) };
    out.paragraph(
        "",
        &format!("No plan limits are recorded. Harnesses that can record them: {who}."),
    )
}

fn print_table(limits: &[Limit], zone: &Zone, out: &mut Out) -> io::Result<()> {
    let mut table = Table::new([
        ("Harness", Whole),
        ("Limit", Name),
        ("Window", Figure),
        ("Used", Figure),
        ("Seen", Whole),
        ("Resets", Whole),
    ]);
    for limit in limits {
        table.row(cells![
            &*limit.harness,
            name(limit),
            units::or_dash(limit.window_minutes.map(window)),
            used(limit),
            units::minute(Some(limit.observed_at), zone),
            if limit.expired { "has passed".into() } else { units::minute(limit.resets_at, zone) },
        ]);
    }
    table.print(out)?;
    out.line("")?;
    out.paragraph(
        "",
        &format!("As each harness last recorded them. Times are in {}.", zone.name()),
    )?;
    if limits.iter().any(|limit| limit.expired) {
        out.line("A figure in brackets is of a window that has passed.")?;
    }
    Ok(())
}

/// Its name, after the id of its set if that adds anything.
fn name(limit: &Limit) -> String {
    match limit.limit_id.as_deref() {
        Some(id) if id != limit.name && id != &*limit.harness => format!("{id} {}", limit.name),
        _ => limit.name.clone(),
    }
}

fn window(minutes: u64) -> String {
    match minutes {
        1.. if minutes.is_multiple_of(24 * 60) => format!("{}d", minutes / (24 * 60)),
        1.. if minutes.is_multiple_of(60) => format!("{}h", minutes / 60),
        _ => format!("{minutes}m"),
    }
}

fn used(limit: &Limit) -> String {
    let Some(percent) = limit.used_percent else {
        return if limit.unlimited { "no limit" } else { "-" }.into();
    };
    // Rounding up could show a limit as reached that is not.
    let percent = (percent * 10.0 + 1e-6).floor() / 10.0;
    if limit.expired { format!("({percent}%)") } else { format!("{percent}%") }
}
