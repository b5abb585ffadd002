//! Finds out what a file holds, from its content.

use std::path::{Path, PathBuf};
use std::{panic, thread};

use foldhash::HashMap;
use harnesslens_adapter_api::Source;
use harnesslens_adapter_api::wire::{Identify, Message, Request};

use super::plan::PlannedSource;
use crate::index::HarnessIndex;
use crate::paths::absolute;
use crate::registry::Harnesses;
use crate::report::PendingDiagnostic;
use crate::store::json_row;
use crate::store::partition::Partition;

pub(super) enum Content {
    Transcript(HarnessIndex, Vec<Source>),
    /// One month of an export.
    Partition,
    /// Lines such as `events` prints.
    Rows,
    /// Nothing that is known. An adapter may have failed to tell.
    Other(Option<Box<PendingDiagnostic>>),
}

/// Asks each harness in turn, until one recognises `file`.
pub(super) fn recognise(harnesses: &Harnesses<'_>, file: &Path, reads_stored: bool) -> Content {
    if reads_stored && Partition::ending(&absolute(file)).is_some() {
        return Content::Partition;
    }
    if reads_stored && json_row::holds_rows(file) {
        return Content::Rows;
    }
    let request = Request::Identify(Identify::new(file));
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
            Ok(()) => return Content::Transcript(harness, sources),
            Err(reason) => {
                first_failure
                    .get_or_insert(PendingDiagnostic::adapter_failed(harness, file, &reason));
            }
        }
    }
    Content::Other(first_failure.map(Box::new))
}

/// What `look` makes of each of `files`, in their order.
pub(super) fn side_by_side<T: Send>(
    files: &[&Path],
    threads: usize,
    look: impl Fn(&Path) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let mut running = Vec::new();
        for share in files.chunks(files.len().div_ceil(threads).max(1)) {
            running.push(scope.spawn(|| share.iter().map(|file| look(file)).collect::<Vec<_>>()));
        }
        let ended = running.into_iter().map(|thread| thread.join());
        ended.flat_map(|found| found.unwrap_or_else(|cause| panic::resume_unwind(cause))).collect()
    })
}

/// The files and folders that sources are read from, each with its harness.
#[derive(Default)]
pub(super) struct Inputs(HashMap<PathBuf, HarnessIndex>);

impl Inputs {
    pub(super) fn add(&mut self, planned: &PlannedSource) {
        for path in planned.source.inputs.iter().chain([&planned.source.path]) {
            self.0.insert(absolute(path), planned.harness);
        }
    }

    /// The harness that reads `file`, itself or as a part of a folder.
    pub(super) fn reader_of(&self, file: &Path) -> Option<HarnessIndex> {
        absolute(file).ancestors().find_map(|path| self.0.get(path).copied())
    }
}
