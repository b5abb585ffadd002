//! What every command is given, and how those that read sessions begin and end.

use std::io::Write;
use std::path::PathBuf;

use harnesslens_core::Report;
use harnesslens_core::discover::{Input, Plan, TemporaryInput};
use harnesslens_core::drift::{Accepted, Repairs};
use harnesslens_core::price::{self, Prices};
use harnesslens_core::registry::{Harnesses, Registry, SearchPath};
use harnesslens_core::report::DiagnosticOptions;
use harnesslens_core::scan::{Outcome, ReadOptions, Reader};
use harnesslens_core::select::Selection;

use crate::args::{FilesArgs, Format, Global, SelectionArgs};
use crate::exit::{Exit, Failure};
use crate::output::{Out, diagnostics, nothing_found};
use crate::progress::TerminalProgress;
use crate::{demo, stdin};

/// How many diagnostics of one code `--verbose` lists.
const VERBOSE_PER_CODE: usize = 1000;

pub struct Context {
    pub registry: Registry,
    pub search_path: SearchPath,
    pub global: Global,
    /// Makes the parser of the whole command line.
    pub parser: fn(&Registry) -> clap::Command,
}

impl Context {
    pub fn diagnostic_options(&self) -> DiagnosticOptions {
        let mut options = DiagnosticOptions { advice: diagnostics::advice, ..Default::default() };
        if self.global.verbose {
            options.most_per_code = VERBOSE_PER_CODE;
        }
        options
    }

    /// Finds the sources in the harnesses' homes, or in the demo.
    pub fn open_homes<'h>(
        &self,
        harnesses: &'h Harnesses<'h>,
        args: &SelectionArgs,
    ) -> Result<Reader<'h>, Failure> {
        if args.demo {
            refuse_named_homes(harnesses, "--demo")?;
        }
        self.open_selection(harnesses, args.resolve()?, args.demo)
    }

    /// The same, for a selection that the command has changed.
    pub fn open_selection<'h>(
        &self,
        harnesses: &'h Harnesses<'h>,
        selection: Selection,
        is_demo: bool,
    ) -> Result<Reader<'h>, Failure> {
        if !is_demo {
            return Ok(Reader::open(
                harnesses,
                selection,
                Input::Homes,
                self.read_options(harnesses)?,
            )?);
        }
        let home = demo::unpack()?;
        let mut reader = Reader::open(
            harnesses,
            selection,
            Input::UserHome(home.path()),
            self.read_options(harnesses)?,
        )?;
        reader.plan.temporary_input = Some(TemporaryInput::Tree(home, demo::NAME));
        Ok(reader)
    }

    /// Finds the sources in the named files, or without any, in the homes.
    pub fn open<'h>(
        &self,
        harnesses: &'h Harnesses<'h>,
        args: &FilesArgs,
    ) -> Result<Reader<'h>, Failure> {
        if args.files.is_empty() {
            return self.open_homes(harnesses, &args.selection);
        }
        refuse_named_homes(harnesses, "a FILE")?;
        let selection = args.selection.resolve()?;
        let (files, stdin) = stdin::substitute(&args.files)?;
        let mut reader = Reader::open(
            harnesses,
            selection,
            Input::Files(&files),
            self.read_options(harnesses)?,
        )?;
        reader.plan.temporary_input = stdin;
        // Stop here, because totals of zero would look like a valid result.
        if reader.plan.has_only_failed_files() {
            let report = reader.plan.report(harnesses, self.diagnostic_options());
            diagnostics::print_all(&report.diagnostics);
            return Err(Failure::Reported);
        }
        Ok(reader)
    }

    pub fn read_options(&self, harnesses: &Harnesses<'_>) -> Result<ReadOptions, Failure> {
        // A broken link is reported, and not taken for no file.
        let usual = price::usual_file().filter(|path| path.symlink_metadata().is_ok());
        let prices = self.global.prices.as_deref().or(usual.as_deref()).map(Prices::load);
        Ok(ReadOptions {
            prices: prices.transpose()?.unwrap_or_default(),
            repairs: Repairs::load()?.compile(harnesses)?,
            accepted: Accepted::load()?.0.warnings,
            threads: self.global.threads,
            diagnostics: self.diagnostic_options(),
            progress: Box::new(TerminalProgress::new()),
        })
    }

    /// Prints the diagnostics that follow a result in `format`, and returns their exit code.
    pub fn print_diagnostics(&self, report: &Report, format: Format) -> Exit {
        if self.is_brief(format) {
            diagnostics::print_summary(&report.diagnostics);
        } else {
            diagnostics::print_all(&report.diagnostics);
        }
        Exit::after(&report.diagnostics, self.global.strict)
    }

    /// Ends a command that has read sessions: prints the diagnostics after its result, and says
    /// where it looked if it found nothing.
    pub fn conclude(
        &self,
        reader: &Reader<'_>,
        outcome: &Outcome,
        format: Format,
        out: &mut Out,
    ) -> Result<Exit, Failure> {
        out.flush()?;
        let exit = self.print_diagnostics(&outcome.report, format);
        if !outcome.table.any_selected() {
            // With no source and no diagnostic, only the searched folders can explain the result.
            let is_empty = reader.plan.sources.is_empty() && outcome.report.diagnostics.is_empty();
            nothing_found::explain(reader, outcome, is_empty || !self.is_brief(format));
        }
        Ok(exit.max(Exit::after_selecting(reader, outcome)))
    }

    /// Whether standard error gets a summary. Formats other than the table are read by programs,
    /// which may need every diagnostic.
    fn is_brief(&self, format: Format) -> bool {
        format == Format::Table && !self.global.verbose
    }
}

/// Finds out which harness wrote each of `files`, and reads no further.
pub fn identify(harnesses: &Harnesses<'_>, files: &[PathBuf]) -> Result<Plan, Failure> {
    let (files, stdin) = stdin::substitute(files)?;
    let mut plan = Plan::make(harnesses, Input::Files(&files), 1)?;
    plan.temporary_input = stdin;
    Ok(plan)
}

/// Fails if the user has given `--<id>-home` together with `other_input`.
pub fn refuse_named_homes(harnesses: &Harnesses<'_>, other_input: &str) -> Result<(), Failure> {
    match harnesses.iter().find(|harness| !harness.named_homes.is_empty()) {
        Some(harness) => Err(Failure::WrongUsage(format!(
            "--{}-home cannot be used with {other_input}",
            harness.id()
        ))),
        None => Ok(()),
    }
}
