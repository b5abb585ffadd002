//! Finds the transcripts in a folder that the user named.
//!
//! A harness's own folder is listed by its adapter, which knows its indexes and side files, and
//! never opens the credentials there. Every other file is recognised by its content.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, slice};

use foldhash::HashSet;
use harnesslens_adapter_api::{Entry, walk};
use harnesslens_secrets::is_credentials_file;

use super::files::failed;
use super::homes::Home;
use super::plan::{Plan, PlannedSource, WalkedFile};
use super::recognise::{self, Content, Inputs};
use super::stored::StoredFiles;
use super::wildcard;
use crate::paths;
use crate::registry::Harnesses;
use crate::report::{DiagnosticCode, PendingDiagnostic};

/// Deeper than any system lets a path be.
const ANY_DEPTH: usize = 2048;

impl Plan {
    pub(super) fn add_folder(
        &mut self,
        harnesses: &Harnesses<'_>,
        folder: &Path,
        stored: &mut StoredFiles<'_>,
        threads: usize,
    ) {
        let label = paths::label(folder);
        let real = paths::resolved(folder);
        let homes_around: Vec<_> =
            real.ancestors().flat_map(|it| homes_at(harnesses, it)).collect();
        // What a home lists is compared with the folder's files, so both must be spelt alike.
        let walked = if homes_around.is_empty() { folder } else { &real };
        let (first_source, first_diagnostic) = (self.sources.len(), self.diagnostics.len());
        let stored_before = stored.count();
        let entries = self.walk(walked);
        let (folders, files): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.is_folder);

        let homes_inside = folders.iter().flat_map(|entry| homes_at(harnesses, &entry.path));
        let mut listed = HashSet::default();
        for home in homes_around.into_iter().chain(homes_inside) {
            if self.add_home(harnesses, &home, walked, threads) {
                listed.insert(home.path);
            }
        }
        let mut loose: Vec<&Path> = files.iter().map(|entry| &*entry.path).collect();
        loose.retain(|file| !file.ancestors().any(|above| listed.contains(above)));
        // A temporary file is a save that its harness has not finished.
        loose.retain(|file| !is_credentials_file(file) && file.extension() != Some("tmp".as_ref()));
        let first_loose = self.sources.len();
        self.add_loose_files(harnesses, &loose, &label, stored, threads);
        for planned in &mut self.sources.raw[first_loose..] {
            planned.home = Some(label.clone());
        }

        let mut inputs = Inputs::default();
        for planned in &self.sources.raw[first_source..] {
            inputs.add(planned);
        }
        for entry in &files {
            let harnesses = Vec::from_iter(inputs.reader_of(&entry.path));
            self.walked.push(WalkedFile { path: entry.path.clone(), harnesses });
        }
        if self.sources.len() == first_source && stored.count() == stored_before {
            let reason = match (files.len(), self.diagnostics.len() > first_diagnostic) {
                (0, true) => "no transcript could be read in this folder".into(),
                (0, false) => "the folder holds no file".into(),
                (count, _) => format!("the folder holds no transcript (files tried: {count})"),
            };
            self.diagnostics.push(failed(folder, &reason));
        }
    }

    /// All that is below `folder`. What cannot be listed is reported.
    pub(super) fn walk(&mut self, folder: &Path) -> Vec<Entry> {
        let walk = walk(folder, ANY_DEPTH);
        for (path, error) in &walk.unreadable {
            self.diagnostics.push(unreadable(path, error));
        }
        if walk.truncated {
            let message =
                "the folder is over the limit of a million files, and the rest is not read";
            let limit = PendingDiagnostic::new(DiagnosticCode::LimitExceeded, message);
            self.diagnostics.push(limit.path(folder));
        }
        walk.entries
    }

    /// Adds the sources of `home` that lie in `folder`, and says whether there are any.
    fn add_home(
        &mut self,
        harnesses: &Harnesses<'_>,
        home: &Home,
        folder: &Path,
        threads: usize,
    ) -> bool {
        let mut found = Self::default();
        found.search(harnesses, slice::from_ref(home), threads);
        let is_whole = home.path.starts_with(folder);
        let is_wanted =
            |planned: &PlannedSource| is_whole || planned.source.path.starts_with(folder);
        if !found.sources.iter().any(is_wanted) {
            // The files are then tried one by one, which reports those that cannot be read.
            return false;
        }
        for planned in found.sources {
            // The others may hold the originals of what these have copied.
            self.sources.push(PlannedSource { dedup_only: !is_wanted(&planned), ..planned });
        }
        let is_about_folder = |diagnostic: &PendingDiagnostic| {
            is_whole || diagnostic.path.as_ref().is_none_or(|path| path.starts_with(folder))
        };
        self.diagnostics.extend(found.diagnostics.into_iter().filter(is_about_folder));
        self.roots.extend(found.roots);
        true
    }

    fn add_loose_files(
        &mut self,
        harnesses: &Harnesses<'_>,
        files: &[&Path],
        label: &Arc<str>,
        stored: &mut StoredFiles<'_>,
        threads: usize,
    ) {
        let reads_stored = stored.is_wanted();
        let contents = recognise::side_by_side(files, threads, |file| {
            // Opening a pipe would wait for ever.
            if !file.is_file() {
                return Content::Other(None);
            }
            match File::open(file) {
                Ok(_) => recognise::recognise(harnesses, file, reads_stored),
                Err(error) => Content::Other(Some(unreadable(file, &error).into())),
            }
        });
        let mut transcripts = Vec::new();
        for (&file, content) in files.iter().zip(contents) {
            match content {
                Content::Transcript(harness, sources) => {
                    let planned = sources.into_iter().map(|it| PlannedSource::new(harness, it));
                    transcripts.push((file, planned.collect()));
                }
                Content::Partition => stored.add_partition(file, None),
                Content::Rows => stored.add_rows(file, Some(label.clone())),
                Content::Other(failure) => self.diagnostics.extend(failure.map(|it| *it)),
            }
        }
        self.add_transcripts(transcripts);
    }
}

/// A home for each harness that usually has one at a path which ends as `folder` does.
fn homes_at(harnesses: &Harnesses<'_>, folder: &Path) -> Vec<Home> {
    let mut homes = Vec::new();
    for (harness, adapter) in harnesses.iter_enumerated() {
        let mut declared = adapter.manifest().homes.iter();
        if let Some(user_home) = declared.find_map(|home| wildcard::base_of(folder, &home.default))
        {
            homes.push(Home {
                harness,
                path: folder.to_owned(),
                named: true,
                user_home: Some(PathBuf::from(user_home)),
                sessions_only: true,
                label: paths::label(user_home),
            });
        }
    }
    homes
}

fn unreadable(path: &Path, error: &io::Error) -> PendingDiagnostic {
    PendingDiagnostic::new(DiagnosticCode::UnreadableFile, format!("cannot read: {error}"))
        .path(path)
}
