//! Turns the files on the command line into sources.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use harnesslens_adapter_api::Source;
use harnesslens_adapter_api::wire::{Identify, Message, Request};
use tempfile::TempDir;

use super::homes::Home;
use super::{Found, Plan};
use crate::exit::{Exit, Failure};
use crate::registry::Harness;
use crate::report::{Code, Detail, Finding};

/// A file that the user named.
#[derive(Debug)]
pub struct NamedFile {
    pub path: PathBuf,
    /// The harness that claimed it, as an index into those granted.
    pub harness: Option<usize>,
}

impl Plan {
    pub(super) fn identify(
        &mut self,
        harnesses: &[Harness<'_>],
        paths: &[PathBuf],
        threads: usize,
    ) -> Result<(), Failure> {
        for path in paths {
            let path = if path == Path::new("-") { self.spool_stdin()? } else { path.clone() };
            let claim = match fs::metadata(&path) {
                Ok(metadata) if metadata.is_file() && metadata.len() == 0 => {
                    Err(Finding::about_file(Code::EmptyFile, &path, "the file is empty".into()))
                }
                Ok(metadata) if metadata.is_file() => claim(harnesses, &path),
                Ok(metadata) if metadata.is_dir() => {
                    Err(failed(&path, "it is a folder; give a harness's folder to --<id>-home"))
                }
                Ok(_) => Err(failed(&path, "it is not a regular file; pipe it to `-` instead")),
                Err(error) => Err(failed(&path, &error.to_string())),
            };
            self.files.push(NamedFile { path, harness: claim.as_ref().ok().map(|claim| claim.0) });
            match claim {
                Ok((harness, sources)) => {
                    self.sources.extend(sources.into_iter().map(|source| Found {
                        harness,
                        source,
                        witness_only: false,
                    }))
                }
                Err(finding) => self.findings.push(finding),
            }
        }
        self.add_witnesses(harnesses, threads);
        Ok(())
    }

    /// Totals of nothing would pass for a result, so if every named file has failed there are none.
    pub fn require_a_file(&self, harnesses: &[Harness<'_>]) -> Result<(), Failure> {
        let failures =
            self.findings.iter().filter(|finding| finding.code.exit(false) == Exit::Incomplete);
        if self.files.is_empty() || failures.count() < self.files.len() {
            return Ok(());
        }
        self.report(harnesses).print(Detail::Full);
        Err(Failure::Reported)
    }

    /// Adapters take paths, and some read a file twice.
    fn spool_stdin(&mut self) -> Result<PathBuf, Failure> {
        if self.scratch.is_some() {
            return Err(Failure::Usage("standard input (`-`) can be named only once".into()));
        }
        let spooled = TempDir::with_prefix("harnesslens-stdin-").and_then(|folder| {
            let path = folder.path().join("stdin.jsonl");
            let mut file = File::create(&path)?;
            io::copy(&mut io::stdin().lock(), &mut file)?;
            // The input has ended, so a cut last line must not pass for one that is being written.
            file.set_modified(SystemTime::UNIX_EPOCH)?;
            self.scratch = Some((folder, "-"));
            Ok(path)
        });
        spooled.map_err(|error| Failure::Failed(format!("cannot read standard input: {error}")))
    }

    /// Naming a fork's file alone must not turn its copies into originals.
    fn add_witnesses(&mut self, harnesses: &[Harness<'_>], threads: usize) {
        let mut homes: Vec<Home> = Vec::new();
        for Found { harness, source, .. } in &self.sources {
            if let Some(path) = &source.copied_from_home
                && !homes.iter().any(|home| (home.harness, &*home.path) == (*harness, path))
            {
                homes.push(Home {
                    harness: *harness,
                    path: path.to_path_buf(),
                    named: true,
                    user_home: None,
                    sessions_only: true,
                });
            }
        }
        let mut around = Self::default();
        around.search(harnesses, &homes, threads);

        // A listing knows more of a source's lineage than its file alone does.
        let mut by_name: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, found) in self.sources.iter().enumerate() {
            by_name
                .entry(found.source.path.file_name().map(ToOwned::to_owned))
                .or_default()
                .push(index);
        }
        for listed in around.sources {
            let namesakes = by_name.get(&listed.source.path.file_name().map(ToOwned::to_owned));
            let is_listed = |&index: &usize| is_same(&self.sources[index].source, &listed.source);
            match namesakes.into_iter().flatten().copied().find(is_listed) {
                Some(index) => self.sources[index].source.lineage = listed.source.lineage,
                None => self.sources.push(Found { witness_only: true, ..listed }),
            }
        }
    }
}

fn is_same(named: &Source, listed: &Source) -> bool {
    // Only a database holds several sessions, and there the part tells them apart.
    (named.part == listed.part || named.session_id == listed.session_id)
        && named.path.canonicalize().ok() == listed.path.canonicalize().ok()
}

/// The first harness that recognises `path`, and the sources that it finds there.
fn claim(harnesses: &[Harness<'_>], path: &Path) -> Result<(usize, Vec<Source>), Finding> {
    File::open(path).map_err(|error| failed(path, &error.to_string()))?;
    let request = Request::Identify(Identify::new(path));
    let mut failure = None;
    for (harness, adapter) in harnesses.iter().enumerate() {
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
                failure = failure.or(Some(Finding::adapter_failed(harness, path, &reason)))
            }
        }
    }
    let ids: Vec<_> = harnesses.iter().map(Harness::id).collect();
    let reason = format!("no adapter recognises it as a transcript (tried: {})", ids.join(", "));
    Err(failure.unwrap_or_else(|| failed(path, &reason)))
}

fn failed(path: &Path, reason: &str) -> Finding {
    Finding::about_file(Code::NamedFileFailed, path, reason.into())
}
