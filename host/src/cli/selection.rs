//! The flags that choose sessions, the same on every command that reads them.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::commands::Context;
use crate::discover::Input;
use crate::exit::Failure;
use crate::report::release;
use crate::scan::Reader;
use crate::select::{Selection, Window, Workspace, Zone};

#[derive(Debug, Args)]
#[command(next_help_heading = "Selection", next_display_order = 100)]
pub struct SelectionArgs {
    /// Only sessions that ran in this folder or below it
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    pub workspace: Option<String>,
    /// Only this session; the start of an id is enough (repeatable)
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    pub session_id: Vec<String>,
    /// Only events from then on: 2026-09-30, 2026-09-30T14:00, yesterday, 7d
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Only events up to then; a date includes its whole day
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
    /// The zone of days and times, such as Europe/Paris [default: local]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    pub timezone: Option<String>,
    /// Only the N newest sessions
    #[arg(long, value_name = "N")]
    pub limit: Option<NonZero<usize>>,
    /// The release that wrote transcripts which record none; never changes parsing
    #[arg(long, value_name = "VERSION")]
    pub harness_version: Option<String>,
    /// Read built-in sample sessions instead of your own
    #[arg(long)]
    pub demo: bool,
}

// The selection of a command that also takes files.
#[derive(Debug, Args)]
pub struct FilesArgs {
    /// Transcripts to read instead of the harnesses' homes; - is standard input
    #[arg(value_name = "FILE", conflicts_with = "demo")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub selection: SelectionArgs,
}

impl FilesArgs {
    /// Finds the sources. It fails if files were named and none can be read.
    pub fn open<'c>(&self, context: &'c Context<'_>) -> Result<Reader<'c>, Failure> {
        let reader = self.selection.open_files(context, &self.files)?;
        reader.plan.require_a_file(reader.harnesses)?;
        Ok(reader)
    }
}

impl SelectionArgs {
    /// Finds the sources in the harnesses' homes.
    pub fn open<'c>(&self, context: &'c Context<'_>) -> Result<Reader<'c>, Failure> {
        self.open_files(context, &[])
    }

    fn open_files<'c>(
        &self,
        context: &'c Context<'_>,
        files: &[PathBuf],
    ) -> Result<Reader<'c>, Failure> {
        let harnesses = &context.granted.harnesses;
        let input = match files {
            [] if self.demo => Input::Demo,
            [] => Input::Homes,
            files => Input::Files(files),
        };
        let moved = harnesses.iter().find(|harness| !harness.named_homes.is_empty());
        if let Some(harness) = moved.filter(|_| !matches!(input, Input::Homes)) {
            let other = if self.demo { "--demo" } else { "a FILE" };
            return Err(Failure::Usage(format!(
                "--{}-home cannot be used with {other}",
                harness.id()
            )));
        }
        Reader::open(
            harnesses,
            self.resolve().map_err(Failure::Usage)?,
            input,
            context.global.threads,
            context.global.detail(),
        )
    }

    /// Checks the flags, and reads their values.
    pub fn resolve(&self) -> Result<Selection, String> {
        let zone = self.timezone.as_deref().map(Zone::named).transpose()?.unwrap_or_default();
        let window = Window::parse(
            self.since.as_deref(),
            self.until.as_deref(),
            &zone,
            jiff::Timestamp::now(),
        )?;
        let workspace = self.workspace.as_deref().map(Workspace::new).transpose();
        let read_release = |version: &String| {
            release::parse(version).ok_or(format!(
                "cannot read --harness-version `{version}`. Give one such as 0.36.0."
            ))
        };
        Ok(Selection {
            workspace: workspace.map_err(|error| format!("cannot resolve --workspace: {error}"))?,
            session_ids: self.session_id.clone(),
            window,
            limit: self.limit.map(NonZero::get),
            harness_version: self.harness_version.as_ref().map(read_release).transpose()?,
            zone,
        })
    }
}
