//! Turns named files into sources.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::Source;

use super::homes::Home;
use super::plan::{NamedFile, Plan, PlannedSource};
use super::recognise::{self, Content, Inputs};
use super::stored::StoredFiles;
use crate::index::SourceIndex;
use crate::paths;
use crate::registry::{Harness, Harnesses};
use crate::report::{DiagnosticCode, Hint, Level, PendingDiagnostic};

impl Plan {
    pub(super) fn identify(
        &mut self,
        harnesses: &Harnesses<'_>,
        paths: &[PathBuf],
        stored: &mut StoredFiles<'_>,
        threads: usize,
    ) {
        let mut transcripts = Vec::new();
        let mut others = Vec::new();
        for path in paths {
            let mut file =
                NamedFile { path: path.clone(), is_folder: path.is_dir(), harnesses: Vec::new() };
            if file.is_folder {
                self.add_folder(harnesses, path, stored, threads);
            } else if let Err(diagnostic) = check_file(path) {
                self.diagnostics.push(*diagnostic);
            } else {
                match recognise::recognise(harnesses, path, stored.is_wanted()) {
                    Content::Transcript(harness, sources) => {
                        file.harnesses.push(harness);
                        let planned = sources.into_iter().map(|it| PlannedSource::new(harness, it));
                        transcripts.push((&**path, planned.collect()));
                    }
                    Content::Partition => stored.add_partition(path, None),
                    Content::Rows => stored.add_rows(path, None),
                    Content::Other(Some(failure)) => self.diagnostics.push(*failure),
                    Content::Other(None) => others.push(self.files.len()),
                }
            }
            self.files.push(file);
        }
        self.add_transcripts(transcripts);
        self.place_other_files(harnesses, &others);
        self.add_dedup_sources(harnesses, threads);
    }

    /// Reports the named files that are no transcripts, apart from the side files of a source.
    /// A session's paths include those, and must be accepted when they are given back.
    fn place_other_files(&mut self, harnesses: &Harnesses<'_>, indexes: &[usize]) {
        if indexes.is_empty() {
            return;
        }
        let mut inputs = Inputs::default();
        for planned in &self.sources {
            inputs.add(planned);
        }
        for &index in indexes {
            let file = &mut self.files[index];
            match inputs.reader_of(&file.path) {
                Some(harness) => file.harnesses.push(harness),
                None => self.diagnostics.push(unrecognised(harnesses, &file.path)),
            }
        }
    }

    /// Adds the sources that were found in each file, unless another's include that file, as a
    /// session's include those of its subagents.
    pub(super) fn add_transcripts(&mut self, mut found: Vec<(&Path, Vec<PlannedSource>)>) {
        found.sort_by_cached_key(|(file, sources)| {
            let inputs = sources.iter().map(|planned| planned.source.inputs.len()).max();
            (Reverse(inputs), file.components().count())
        });
        let mut inputs = Inputs::default();
        for (file, sources) in found {
            let is_included = inputs.reader_of(file).is_some();
            for planned in sources.into_iter().filter(|_| !is_included) {
                inputs.add(&planned);
                self.sources.push(planned);
            }
        }
    }

    /// Whether files were named, and every one of them has failed.
    pub fn has_only_failed_files(&self) -> bool {
        let failures = self.diagnostics.iter().filter(|it| it.code.policy().level == Level::Error);
        !self.files.is_empty() && self.sources.is_empty() && failures.count() >= self.files.len()
    }

    /// Adds the other sources of a fork's home. Without them, its copies would count as originals.
    fn add_dedup_sources(&mut self, harnesses: &Harnesses<'_>, threads: usize) {
        let mut around = Self::default();
        around.search(harnesses, &self.homes_of_originals(), threads);

        let mut by_name: HashMap<_, Vec<SourceIndex>> = HashMap::new();
        for (index, named) in self.sources.iter_enumerated() {
            by_name.entry(file_name(&named.source)).or_default().push(index);
        }
        for listed in around.sources {
            let mut namesakes = by_name.get(&file_name(&listed.source)).into_iter().flatten();
            match namesakes.find(|&&index| is_same(&self.sources[index].source, &listed.source)) {
                // A listing knows more of a source's lineage than its file alone does.
                Some(&index) => self.sources[index].source.lineage = listed.source.lineage,
                None => self.sources.push(PlannedSource { dedup_only: true, ..listed }),
            }
        }
    }

    fn homes_of_originals(&self) -> Vec<Home> {
        let mut homes: Vec<Home> = Vec::new();
        for &PlannedSource { harness, ref source, .. } in &self.sources {
            if let Some(path) = &source.copied_from_home
                && !homes.iter().any(|home| home.harness == harness && home.path == **path)
            {
                homes.push(Home {
                    harness,
                    path: path.to_path_buf(),
                    label: paths::label(path),
                    named: true,
                    user_home: None,
                    sessions_only: true,
                });
            }
        }
        homes
    }
}

fn file_name(source: &Source) -> Option<OsString> {
    source.path.file_name().map(ToOwned::to_owned)
}

fn is_same(named: &Source, listed: &Source) -> bool {
    // Only a database holds several sessions, and there the part tells them apart.
    (named.part == listed.part || named.session_id == listed.session_id)
        && named.path.canonicalize().ok() == listed.path.canonicalize().ok()
}

/// Checks that `path` is a regular file with something in it, and can be opened.
fn check_file(path: &Path) -> Result<(), Box<PendingDiagnostic>> {
    let metadata = fs::metadata(path).map_err(|error| failed(path, &error.to_string()))?;
    if !metadata.is_file() {
        return Err(failed(path, "it is not a regular file").hint(Hint::PipeFile).into());
    }
    if metadata.len() == 0 {
        let empty = PendingDiagnostic::new(DiagnosticCode::EmptyFile, "the file is empty");
        return Err(empty.path(path).into());
    }
    File::open(path).map_err(|error| failed(path, &error.to_string()))?;
    Ok(())
}

fn unrecognised(harnesses: &Harnesses<'_>, path: &Path) -> PendingDiagnostic {
    let ids: Vec<_> = harnesses.iter().map(Harness::id).collect();
    failed(path, &format!("no adapter recognises it as a transcript (tried: {})", ids.join(", ")))
}

pub(super) fn failed(path: &Path, reason: &str) -> PendingDiagnostic {
    PendingDiagnostic::new(DiagnosticCode::NamedFileFailed, reason).path(path)
}
