//! Finds stored events: exports, and files of the lines that `events` prints.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use harnesslens_adapter_api::Source;
use harnesslens_adapter_api::wire::numbered_lines;
use typed_index_collections::TiVec;

use super::files::failed;
use super::plan::{Plan, PlannedSource};
use crate::index::HarnessIndex;
use crate::paths::{self, NamedFolder, absolute};
use crate::registry::{Harness, is_harness_id};
use crate::report::{DiagnosticCode, PendingDiagnostic};
use crate::select::Window;
use crate::store::json_row;
use crate::store::partition::{LOCK, Month, Partition};
use crate::store::read::PartitionFile;

/// The most harnesses whose rows one file may hold, since it is read once for each.
const MOST_HARNESSES: usize = 100;

/// The stored events to read.
#[derive(Debug, Clone, Default)]
pub struct StoredInput {
    /// Folders of exports, to read beside the transcripts.
    pub history: Vec<NamedFolder>,
    pub harnesses: StoredHarnesses,
}

/// Whose stored events are read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum StoredHarnesses {
    /// For a request that needs the harnesses' own records.
    #[default]
    None,
    /// Those of the granted adapters, and those with these ids.
    GrantedAnd(Vec<String>),
    All,
}

/// The events of one harness in one export or file.
#[derive(Debug, Clone)]
pub enum Stored {
    Export {
        /// In order of their months.
        files: Vec<PathBuf>,
    },
    Rows {
        /// Whether it reports the lines that name no harness. One source of each file does.
        has_strays: bool,
    },
}

/// The stored events that have been found.
pub(super) struct StoredFiles<'a> {
    wanted: &'a StoredHarnesses,
    window: Window,
    /// By the real path of the export.
    exports: BTreeMap<PathBuf, Export>,
    rows: Vec<(PathBuf, Option<Arc<str>>)>,
    count: usize,
}

struct Export {
    path: PathBuf,
    label: Arc<str>,
    partitions: BTreeMap<Partition, PathBuf>,
}

impl<'a> StoredFiles<'a> {
    pub(super) fn new(wanted: &'a StoredHarnesses, window: Window) -> Self {
        Self { wanted, window, exports: BTreeMap::new(), rows: Vec::new(), count: 0 }
    }

    pub(super) fn is_wanted(&self) -> bool {
        *self.wanted != StoredHarnesses::None
    }

    /// How many files have been added.
    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// Adds `file` to its export, if it is a month of one.
    pub(super) fn add_partition(&mut self, file: &Path, name: Option<&str>) {
        let whole = absolute(file);
        let Some((path, partition)) = Partition::ending(file).or(Partition::ending(&whole)) else {
            return;
        };
        let real = paths::resolved(&path.join("."));
        let export = self.exports.entry(real).or_insert_with(|| Export {
            path: path.to_owned(),
            label: name.map_or_else(|| paths::label(path), Arc::from),
            partitions: BTreeMap::new(),
        });
        export.partitions.insert(partition, file.to_owned());
        self.count += 1;
    }

    pub(super) fn add_rows(&mut self, file: &Path, label: Option<Arc<str>>) {
        self.rows.push((file.to_owned(), label));
        self.count += 1;
    }

    /// The harness `id`, if its events are wanted. One that has no adapter is added.
    fn admit(
        &self,
        harnesses: &mut TiVec<HarnessIndex, Harness<'_>>,
        id: &str,
    ) -> Option<HarnessIndex> {
        let is_wanted = match self.wanted {
            StoredHarnesses::None => false,
            StoredHarnesses::GrantedAnd(ids) => ids.iter().any(|it| it.eq_ignore_ascii_case(id)),
            StoredHarnesses::All => true,
        };
        match harnesses.position(|harness| harness.id() == id) {
            None if is_wanted => Some(harnesses.push_and_get_key(Harness::without_adapter(id))),
            known => known,
        }
    }
}

impl Plan {
    /// Finds the export that `folder` is, or those below it.
    pub(super) fn find_exports(&mut self, folder: &NamedFolder, stored: &mut StoredFiles<'_>) {
        if let Err(error) = folder.path.read_dir() {
            return self.diagnostics.push(failed(&folder.path, &error.to_string()));
        }
        let before = stored.count();
        let entries = self.walk(&folder.path);
        for entry in &entries {
            stored.add_partition(&entry.path, folder.name.as_deref());
        }
        // An export that has found no session yet holds only its lock.
        if stored.count() == before && !entries.iter().any(|entry| entry.name() == LOCK) {
            self.diagnostics.push(failed(&folder.path, "the folder holds no export"));
        }
    }

    /// Adds a source for each harness of each export and file.
    pub(super) fn add_stored(
        &mut self,
        harnesses: &mut TiVec<HarnessIndex, Harness<'_>>,
        stored: StoredFiles<'_>,
    ) {
        let mut holders: HashMap<&Path, Vec<HarnessIndex>> = HashMap::default();
        for export in stored.exports.values() {
            let mut months: BTreeMap<HarnessIndex, Vec<PathBuf>> = BTreeMap::new();
            for (Partition { harness, month }, file) in &export.partitions {
                if !is_harness_id(harness) {
                    self.diagnostics.push(failed(file, "its folder names no harness"));
                } else if let Some(harness) = stored.admit(harnesses, harness) {
                    holders.entry(file).or_default().push(harness);
                    if self.can_read(file, *month, stored.window) {
                        months.entry(harness).or_default().push(file.clone());
                    }
                }
            }
            for (harness, files) in months {
                let sizes = files.iter().filter_map(|file| Some(file.metadata().ok()?.len()));
                let source = Source::new(&export.path).bytes(Some(sizes.sum::<u64>()));
                let planned = PlannedSource::new(harness, source).in_home(&export.label);
                self.sources
                    .push(PlannedSource { stored: Some(Stored::Export { files }), ..planned });
            }
        }
        for (file, home) in &stored.rows {
            let admitted = holders.entry(file).or_default();
            for id in self.survey_rows(file) {
                let Some(harness) = stored.admit(harnesses, &id) else { continue };
                let bytes = file.metadata().ok().map(|metadata| metadata.len());
                let source = Source::new(file).part(Some(id)).bytes(bytes);
                let stored = Some(Stored::Rows { has_strays: admitted.is_empty() });
                let planned = PlannedSource::new(harness, source);
                self.sources.push(PlannedSource { stored, home: home.clone(), ..planned });
                admitted.push(harness);
            }
        }
        let named = self.files.iter_mut().map(|file| (&file.path, &mut file.harnesses));
        let walked = self.walked.iter_mut().map(|file| (&file.path, &mut file.harnesses));
        for (path, harnesses) in named.chain(walked) {
            harnesses.extend(holders.get(&**path).into_iter().flatten());
        }
    }

    /// Whether a month is in the window, and its file is sound. A file that is not is reported.
    fn can_read(&mut self, file: &Path, month: Month, window: Window) -> bool {
        if !month.meets(window) {
            self.months_outside_window += 1;
            return false;
        }
        let error = PartitionFile::open(file.to_owned()).err();
        self.diagnostics.extend(error.as_ref().map(|error| failed(file, &error.reason())));
        error.is_none()
    }

    /// The harnesses that the rows of `file` name. Its sessions are entered in the best records.
    fn survey_rows(&mut self, file: &Path) -> BTreeSet<String> {
        let mut ids = BTreeSet::new();
        let mut rows_over_limit = 0_u64;
        let mut first_bad_row = None;
        // An error is reported when the file is read.
        let _ = numbered_lines(file, |number, line| {
            let line = line.unwrap_or_default();
            match json_row::harness(line) {
                Ok(id) if ids.len() < MOST_HARNESSES || ids.contains(&*id) => {
                    if let Some((session, is_secondary)) = json_row::record(line) {
                        self.best_records.add(&session, &id, is_secondary);
                    }
                    ids.insert(String::from(id));
                }
                Ok(_) => rows_over_limit += 1,
                Err(bad_row) => first_bad_row = first_bad_row.or(Some((number, bad_row))),
            }
            ControlFlow::Continue(())
        });
        if rows_over_limit > 0 {
            let message = format!(
                "the file is over the limit of {MOST_HARNESSES} harnesses (rows not read: \
                 {rows_over_limit})"
            );
            let limit = PendingDiagnostic::new(DiagnosticCode::LimitExceeded, message);
            self.diagnostics.push(limit.path(file));
        }
        if let Some((number, bad_row)) = first_bad_row.filter(|_| ids.is_empty()) {
            let failure = failed(file, &bad_row.to_string());
            self.diagnostics.push(PendingDiagnostic { line: Some(number), ..failure });
        }
        ids
    }
}
