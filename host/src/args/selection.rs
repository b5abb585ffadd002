//! The flags that choose sessions, the same on every command that reads them.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use harnesslens_core::report::release;
use harnesslens_core::select::{Horizon, Selection, Window, WindowError, Workspace, Zone};

use crate::exit::Failure;

#[derive(Debug, Args)]
#[command(next_help_heading = "Selection", next_display_order = 100)]
pub struct SelectionArgs {
    /// Only sessions that ran in this folder or below it
    #[arg(long, value_name = "PATH")]
    pub workspace: Option<PathBuf>,
    /// Only this session; the start of an id is enough (repeatable)
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    pub session_id: Vec<String>,
    /// Only events from then on: 2026-09-30, 2026-09-30T14:00, yesterday, week, 7d
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
    /// Only events up to then; a date includes its whole day
    #[arg(long, value_name = "TIME")]
    pub until: Option<String>,
    /// With --since, also read the files that were last changed before then
    #[arg(long)]
    pub read_all: bool,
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
    /// Exit with 1 if no session is selected
    #[arg(long)]
    pub fail_if_empty: bool,
}

impl SelectionArgs {
    /// Checks the flags, and reads their values.
    pub fn resolve(&self) -> Result<Selection, Failure> {
        let zone = match &self.timezone {
            Some(name) => Zone::named(name).map_err(Failure::WrongUsage)?,
            None => Zone::default(),
        };
        let window = self.window(&zone)?;
        let workspace = self.workspace.as_deref().map(parse_workspace).transpose()?;
        Ok(Selection {
            workspace,
            session_ids: self.session_id.clone(),
            window,
            horizon: Horizon::of(window).filter(|_| !self.read_all),
            needs_session: self.fail_if_empty,
            limit: self.limit.map(NonZero::get),
            harness_version: self
                .harness_version
                .as_deref()
                .map(parse_harness_version)
                .transpose()?,
            zone,
        })
    }

    fn window(&self, zone: &Zone) -> Result<Window, Failure> {
        let since = self.since.as_deref();
        let until = self.until.as_deref();
        Window::parse(since, until, zone, jiff::Timestamp::now()).map_err(|error| {
            Failure::WrongUsage(match error {
                WindowError::Since => unreadable_time("--since", since.unwrap_or_default()),
                WindowError::Until => unreadable_time("--until", until.unwrap_or_default()),
                WindowError::Reversed => {
                    "--since is later than --until, so nothing could match".into()
                }
            })
        })
    }
}

fn unreadable_time(flag: &str, text: &str) -> String {
    format!(
        "cannot read `{text}` as a time for {flag}. Give a date (2026-09-30), a month (2026-09), a \
         timestamp (2026-09-30T14:00), today, yesterday, week, month, or an age (90m, 7d, 2w)."
    )
}

fn parse_workspace(path: &Path) -> Result<Workspace, Failure> {
    Workspace::new(&path.to_string_lossy())
        .map_err(|error| Failure::WrongUsage(format!("cannot resolve --workspace: {error}")))
}

fn parse_harness_version(text: &str) -> Result<semver::Version, Failure> {
    release::parse(text).ok_or_else(|| {
        Failure::WrongUsage(format!(
            "cannot read --harness-version `{text}`. Give one such as 0.36.0."
        ))
    })
}
