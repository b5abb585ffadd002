//! `drift repair`

use std::io;

use harnesslens_core::analysis::Totals;
use harnesslens_core::drift::{
    self, Accepted, DriftFinding, Offer, Rename, RepairSearch, Repairs, Severity,
};
use harnesslens_core::report::Report;
use schemars::JsonSchema;
use serde::Serialize;

use super::{expectations, save};
use crate::args::{FilesArgs, Format, HarnessArgs, needs};
use crate::context::Context;
use crate::exit::{Exit, Failure};
use crate::output::table::Column::{Figure, Spare, Whole};
use crate::output::table::{Table, cells};
use crate::output::{self, Out, cost, units};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Show the rules and what they do to the totals, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    input: FilesArgs,
    #[command(flatten)]
    harnesses: HarnessArgs<needs::SessionAnalysis>,
}

#[derive(Serialize, JsonSchema)]
pub struct Json<'a> {
    /// Where the rules are kept.
    file: Option<String>,
    /// Whether `rules` were added to it.
    written: bool,
    /// The new rules.
    rules: &'a [Rename],
    /// Rules that may be right, and are left to you.
    offered: &'a [Offer],
    /// A sentence for each of your rules that an updated adapter has made needless.
    needless: &'a [String],
    before: &'a Totals,
    after: &'a Totals,
    /// The breaking findings that are left, and not accepted.
    remaining: &'a [DriftFinding],
    #[serde(flatten)]
    report: &'a Report,
}

pub fn run(args: &Args, context: &Context, out: &mut Out) -> Result<Exit, Failure> {
    let granted = args.harnesses.grant(&context.registry)?;
    let format = context.global.format(&[Format::Table, Format::Json])?;
    let stored = Repairs::load()?;
    let mut reader = context.open_transcripts(&granted.harnesses, &args.input)?;
    let expectations = expectations(&reader, None);
    let RepairSearch { added, offered, repairs, mut remaining, before, after } =
        drift::search(&mut reader, &expectations, &stored)?;
    Accepted::load()?.0.mark(&mut remaining.findings);
    remaining.findings.retain(|it| it.severity == Severity::Breaking && !it.accepted);
    remaining.outcome.report.diagnostics.retain(|it| !it.code.policy().is_about_parsing);

    let written = !args.dry_run && !added.is_empty();
    if written {
        save(&repairs.file)?;
    }
    let result = Json {
        file: repairs.file.path.as_ref().map(|path| path.display().to_string()),
        written,
        rules: &added,
        offered: &offered,
        needless: &stored.needless(&reader.harnesses),
        before: &before,
        after: &after,
        remaining: &remaining.findings,
        report: &remaining.outcome.report,
    };
    if format == Format::Json {
        out.json(&result)?;
    } else {
        print(&result, out)?;
    }
    let known: Vec<_> = context.registry.plugins().iter().map(|plugin| plugin.id()).collect();
    for id in stored.unknown_harnesses(&known) {
        output::eprint_line(format_args!("warning: a rule is for `{id}`, which no adapter reads"));
    }
    let exit = context.conclude(&reader, &remaining.outcome, format, out)?;
    Ok(if remaining.findings.is_empty() { exit } else { exit.max(Exit::Findings) })
}

fn print(result: &Json<'_>, out: &mut Out) -> io::Result<()> {
    let file = result.file.as_deref().unwrap_or("repairs.toml");
    let rules = units::counted(result.rules.len() as u64, "rule");
    if result.rules.is_empty() {
        out.line("No rule was added.")?;
    } else {
        let verb = if result.written { "Added" } else { "Without --dry-run, this adds" };
        out.line(format_args!("{verb} {rules} to {file}:"))?;
        for rule in result.rules {
            print_rule(rule, out)?;
        }
        out.line("")?;
        print_totals(result, out)?;
    }
    for alike in result.offered.chunk_by(|a, b| a.reason == b.reason) {
        out.line("")?;
        out.paragraph("", &format!("Not added, because {}:", alike[0].reason))?;
        for offer in alike {
            print_rule(&offer.rule, out)?;
        }
    }
    if !result.offered.is_empty() {
        out.line("")?;
        out.line(format_args!("If one is right, copy it to {file}"))?;
        out.line("A new file starts with the line `version = 1`.")?;
    }
    for sentence in result.needless {
        out.paragraph("", &format!("A rule is needless, and can be deleted: {sentence}."))?;
    }
    if !result.remaining.is_empty() {
        let left = units::counted(result.remaining.len() as u64, "breaking finding");
        out.paragraph("", &format!("Not repaired: {left}. `harnesslens drift scan` lists them."))?;
    }
    Ok(())
}

fn print_rule(rule: &Rename, out: &mut Out) -> io::Result<()> {
    out.line("")?;
    for line in rule.to_text().lines() {
        out.line(format_args!("  {line}"))?;
    }
    Ok(())
}

fn print_totals(result: &Json<'_>, out: &mut Out) -> io::Result<()> {
    let mut table = Table::new([
        ("Totals", Whole),
        ("Tokens", Figure),
        ("Cost", Figure),
        ("Calls", Figure),
        ("Input", Spare),
        ("Output", Spare),
        ("Cache read", Spare),
        ("Cache write", Spare),
    ]);
    for (name, totals) in [("Before", result.before), ("After", result.after)] {
        let name = if totals.partial { format!("{name} (partial)") } else { name.to_owned() };
        let counts = &totals.counts;
        let [input, output, read, write] = counts.usage.additive();
        let cost = cost::estimate(&counts.cost);
        table.row(cells![
            name,
            counts.usage.total(),
            cost,
            counts.model_calls,
            input,
            output,
            read,
            write
        ]);
    }
    table.print(out)
}
