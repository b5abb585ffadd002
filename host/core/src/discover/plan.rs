//! What a search has found.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use harnesslens_adapter_api::{NativePath, Source};
use harnesslens_secrets::redact;
use typed_index_collections::TiVec;

use super::claims::Claims;
use super::obstacle;
use super::stored::Stored;
use crate::files::Temporary;
use crate::index::{HarnessIndex, SourceIndex};
use crate::privacy::PrivateName;
use crate::registry::Harnesses;
use crate::report::{Collector, DiagnosticOptions, PendingDiagnostic, Report};
use crate::store::BestRecords;

/// All that a run may read.
#[derive(Debug, Default)]
pub struct Plan {
    /// By harness, then oldest first, so that an original comes before its copies.
    pub sources: TiVec<SourceIndex, PlannedSource>,
    /// Those that were last changed before the time window, and are left unread.
    pub too_old: HashSet<SourceIndex>,
    pub roots: Vec<Root>,
    /// What the user named in place of homes.
    pub files: Vec<NamedFile>,
    /// The files below the named folders.
    pub walked: Vec<WalkedFile>,
    pub months_outside_window: u64,
    /// Empty unless some record is secondary.
    pub best_records: BestRecords,
    pub claims: Claims,
    /// What went wrong while searching.
    pub diagnostics: Vec<PendingDiagnostic>,
    pub temporary_input: Option<TemporaryInput>,
    pub(super) private_names: Vec<PrivateName>,
}

/// A source, and whose it is.
#[derive(Debug)]
pub struct PlannedSource {
    pub harness: HarnessIndex,
    pub source: Source,
    /// Not asked for, but it may hold the originals of what a named file has copied.
    pub dedup_only: bool,
    /// What results call the home, folder or export that it is in.
    pub home: Option<Arc<str>>,
    /// Set if it holds events that the host reads itself.
    pub stored: Option<Stored>,
}

impl PlannedSource {
    pub(super) fn new(harness: HarnessIndex, source: Source) -> Self {
        Self { harness, source, dedup_only: false, home: None, stored: None }
    }

    pub(super) fn in_home(self, label: &Arc<str>) -> Self {
        Self { home: Some(Arc::clone(label)), ..self }
    }

    pub fn is_export(&self) -> bool {
        matches!(self.stored, Some(Stored::Export { .. }))
    }
}

/// A folder that was searched.
#[derive(Debug)]
pub struct Root {
    pub harness: HarnessIndex,
    pub path: NativePath,
}

/// A file or folder that the user named.
#[derive(Debug)]
pub struct NamedFile {
    pub path: PathBuf,
    pub is_folder: bool,
    /// The harnesses whose events a file holds.
    pub harnesses: Vec<HarnessIndex>,
}

/// A file below a named folder.
#[derive(Debug)]
pub struct WalkedFile {
    pub path: PathBuf,
    /// The harnesses of the sources that it is known to be a part of, before they are read.
    pub harnesses: Vec<HarnessIndex>,
}

/// Input that was written to a temporary folder for adapters to open, and the name to show for it.
#[derive(Debug)]
pub enum TemporaryInput {
    /// The name stands for the folder.
    Tree(Temporary, &'static str),
    /// The name stands for the one file in the folder.
    File(Temporary, &'static str),
}

impl Root {
    /// Whether it is there, or is out of reach.
    pub fn may_exist(&self) -> bool {
        obstacle::may_exist(&self.path)
    }
}

impl Plan {
    /// A path as the user should see it.
    pub fn shown(&self, path: &Path) -> String {
        let mut shown = self.without_temporary(path).to_string_lossy().into_owned();
        for name in &self.private_names {
            shown = name.hide(shown);
        }
        redact(&shown).into_owned()
    }

    /// `path`, with a temporary folder replaced by the name of what it holds.
    pub fn without_temporary<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        match &self.temporary_input {
            Some(TemporaryInput::Tree(folder, name)) => match path.strip_prefix(folder.path()) {
                Ok(below) => Path::new(name).join(below).into(),
                Err(_) => path.into(),
            },
            Some(TemporaryInput::File(folder, name)) if path.starts_with(folder.path()) => {
                Path::new(*name).into()
            }
            _ => path.into(),
        }
    }

    /// Whether `source` was named as a file. That asks for it alone, even if it is only a part of
    /// a session.
    pub fn is_named_file(&self, source: SourceIndex) -> bool {
        self.sources[source].home.is_none() && self.files.iter().any(|file| !file.is_folder)
    }

    pub fn has_stored_events(&self) -> bool {
        self.sources.iter().any(|planned| planned.stored.is_some())
    }

    pub fn has_sources(&self, harness: HarnessIndex) -> bool {
        self.sources.iter().any(|planned| planned.harness == harness)
    }

    /// What went wrong while searching, for a request that reads no further.
    pub fn report(&self, harnesses: &Harnesses<'_>, options: DiagnosticOptions) -> Report {
        let mut diagnostics = Collector::new(options);
        diagnostics.add_all(&self.diagnostics);
        diagnostics.into_report(harnesses, |path| self.shown(path))
    }
}
