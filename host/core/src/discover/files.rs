//! Turns named files into sources.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::Source;
use harnesslens_adapter_api::wire::{Identify, Message, Request};

use super::homes::Home;
use super::plan::{NamedFile, Plan, PlannedSource};
use crate::index::{HarnessIndex, SourceIndex};
use crate::registry::{Harness, Harnesses};
use crate::report::{DiagnosticCode, Hint, Level, PendingDiagnostic};

/// A harness that recognises a file, and the sources that it finds there.
type Claim = (HarnessIndex, Vec<Source>);

impl Plan {
    pub(super) fn identify(
        &mut self,
        harnesses: &Harnesses<'_>,
        paths: &[PathBuf],
        threads: usize,
    ) {
        for path in paths {
            let mut file = NamedFile { path: path.clone(), harness: None };
            match check_file(path).and_then(|()| claim(harnesses, path)) {
                Ok((harness, sources)) => {
                    file.harness = Some(harness);
                    for source in sources {
                        self.sources.push(PlannedSource { harness, source, dedup_only: false });
                    }
                }
                Err(diagnostic) => self.diagnostics.push(*diagnostic),
            }
            self.files.push(file);
        }
        self.add_dedup_sources(harnesses, threads);
    }

    /// Whether files were named, and every one of them has failed.
    pub fn has_only_failed_files(&self) -> bool {
        let failures = self.diagnostics.iter().filter(|it| it.code.policy().level == Level::Error);
        !self.files.is_empty() && failures.count() >= self.files.len()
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
                let path = path.to_path_buf();
                homes.push(Home {
                    harness,
                    path,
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
    if metadata.is_dir() {
        return Err(failed(path, "it is a folder").hint(Hint::NameAsHome).into());
    }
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

/// Asks each harness in turn, until one recognises `path`.
fn claim(harnesses: &Harnesses<'_>, path: &Path) -> Result<Claim, Box<PendingDiagnostic>> {
    let request = Request::Identify(Identify::new(path));
    let mut first_failure = None;
    for (harness, adapter) in harnesses.iter_enumerated() {
        let mut sources = Vec::new();
        let outcome = adapter.ask(&request, |message| {
            if let Message::Source(source) = message {
                sources.push(source);
            }
        });
        match outcome {
            Ok(()) if sources.is_empty() => {}
            Ok(()) => return Ok((harness, sources)),
            Err(reason) => {
                first_failure
                    .get_or_insert(PendingDiagnostic::adapter_failed(harness, path, &reason));
            }
        }
    }
    let ids: Vec<_> = harnesses.iter().map(Harness::id).collect();
    let reason = format!("no adapter recognises it as a transcript (tried: {})", ids.join(", "));
    Err(first_failure.unwrap_or_else(|| failed(path, &reason)).into())
}

fn failed(path: &Path, reason: &str) -> PendingDiagnostic {
    PendingDiagnostic::new(DiagnosticCode::NamedFileFailed, reason).path(path)
}
