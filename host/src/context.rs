//! What every command is given, and how those that read sessions begin and end.

use std::io::Write;
use std::path::PathBuf;

use harnesslens_core::Report;
use harnesslens_core::discover::{Input, StoredInput, TemporaryInput};
use harnesslens_core::drift::{Accepted, Repairs};
use harnesslens_core::price::{self, Prices};
use harnesslens_core::registry::{Harnesses, Registry, SearchPath};
use harnesslens_core::report::DiagnosticOptions;
use harnesslens_core::scan::{Outcome, ReadOptions, Reader};
use harnesslens_core::select::Selection;

use crate::args::{
    FilesArgs, Format, Global, HarnessArgs, HistoryArgs, InputArgs, SelectionArgs, needs,
};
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

/// Where a command looks for sessions.
enum Place<'a> {
    Homes,
    Demo,
    Files(&'a [PathBuf]),
}

impl<'a> Place<'a> {
    fn new(files: &'a [PathBuf], is_demo: bool) -> Self {
        match files {
            [] if is_demo => Self::Demo,
            [] => Self::Homes,
            _ => Self::Files(files),
        }
    }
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
        harnesses: &Harnesses<'h>,
        selection: Selection,
        is_demo: bool,
    ) -> Result<Reader<'h>, Failure> {
        self.open_place(harnesses, selection, Place::new(&[], is_demo), StoredInput::default())
    }

    /// Finds the transcripts in the named files and folders, or without any, in the homes.
    pub fn open_transcripts<'h>(
        &self,
        harnesses: &Harnesses<'h>,
        args: &FilesArgs,
    ) -> Result<Reader<'h>, Failure> {
        let place = Place::new(&args.files, args.selection.demo);
        let reader =
            self.open_place(harnesses, args.selection.resolve()?, place, StoredInput::default())?;
        self.refuse_if_all_failed(reader)
    }

    /// Does the same, and finds stored events too.
    pub fn open(
        &self,
        harnesses: &HarnessArgs<needs::SessionAnalysis>,
        args: &InputArgs,
    ) -> Result<Reader<'_>, Failure> {
        self.open_with_history(harnesses, &args.files.files, &args.files.selection, &args.history)
    }

    pub fn open_with_history(
        &self,
        harnesses: &HarnessArgs<needs::SessionAnalysis>,
        files: &[PathBuf],
        selection: &SelectionArgs,
        HistoryArgs { history }: &HistoryArgs,
    ) -> Result<Reader<'_>, Failure> {
        let (granted, others) = if files.is_empty() && history.is_empty() {
            (harnesses.grant(&self.registry)?, Vec::new())
        } else {
            harnesses.grant_with_others(&self.registry)?
        };
        let stored = StoredInput { history: history.clone(), harnesses: harnesses.stored(&others) };
        let place = Place::new(files, selection.demo);
        let reader = self.open_place(&granted.harnesses, selection.resolve()?, place, stored)?;
        for name in &others {
            if !reader.harnesses.iter().any(|harness| harness.id().eq_ignore_ascii_case(name)) {
                return Err(self.registry.explain_absence(name).into());
            }
        }
        self.refuse_if_all_failed(reader)
    }

    fn open_place<'h>(
        &self,
        harnesses: &Harnesses<'h>,
        selection: Selection,
        place: Place<'_>,
        stored: StoredInput,
    ) -> Result<Reader<'h>, Failure> {
        let options = ReadOptions { stored, ..self.read_options(harnesses)? };
        match place {
            Place::Homes => Ok(Reader::open(harnesses, selection, Input::Homes, options)?),
            Place::Demo => {
                refuse_named_homes(harnesses, "--demo")?;
                let home = demo::unpack()?;
                let input = Input::UserHome(home.path());
                let mut reader = Reader::open(harnesses, selection, input, options)?;
                reader.plan.temporary_input = Some(TemporaryInput::Tree(home, demo::NAME));
                Ok(reader)
            }
            Place::Files(files) => {
                refuse_named_homes(harnesses, "a FILE")?;
                let (files, stdin) = stdin::substitute(files)?;
                let mut reader = Reader::open(harnesses, selection, Input::Files(&files), options)?;
                reader.plan.temporary_input = stdin;
                Ok(reader)
            }
        }
    }

    /// Totals of zero would look like a valid result.
    fn refuse_if_all_failed<'h>(&self, reader: Reader<'h>) -> Result<Reader<'h>, Failure> {
        if reader.plan.has_only_failed_files() {
            let report = reader.plan.report(&reader.harnesses, self.diagnostic_options());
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
            stored: StoredInput::default(),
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

/// Fails if the user has given `--home` or `--<id>-home` together with `other_input`.
pub fn refuse_named_homes(harnesses: &Harnesses<'_>, other_input: &str) -> Result<(), Failure> {
    if harnesses.iter().any(|harness| !harness.user_homes.is_empty()) {
        return Err(Failure::WrongUsage(format!("--home cannot be used with {other_input}")));
    }
    match harnesses.iter().find(|harness| !harness.named_homes.is_empty()) {
        Some(harness) => Err(Failure::WrongUsage(format!(
            "--{}-home cannot be used with {other_input}",
            harness.id()
        ))),
        None => Ok(()),
    }
}
