//! Finds what there is to read, and puts it in the order in which it is counted.

pub mod census;
pub mod demo;
mod files;
pub mod guard;
pub mod homes;
mod lineage;

use std::path::{Path, PathBuf};
use std::thread;

use foldhash::{HashMap, HashSet, HashSetExt};
use harnesslens_adapter_api::wire::{Discover, Message, Request};
use harnesslens_adapter_api::{NativePath, Source};
use tempfile::TempDir;

pub use self::files::NamedFile;
pub use self::homes::named_home;
pub use self::lineage::with_originals;
use crate::exit::Failure;
use crate::registry::Harness;
use crate::report::{Diagnostics, Finding, Report};

/// Where the transcripts are.
#[derive(Debug, Clone, Copy)]
pub enum Input<'a> {
    /// The harnesses' homes.
    Homes,
    /// The home that is built in.
    Demo,
    /// These files, of which `-` is standard input.
    Files(&'a [PathBuf]),
}

/// A source, and whose it is.
#[derive(Debug)]
pub struct Found {
    /// An index into the granted harnesses.
    pub harness: usize,
    pub source: Source,
    /// Not asked for, but it may hold the originals of what a named file has copied.
    pub witness_only: bool,
}

/// A folder that was searched.
#[derive(Debug)]
pub struct Root {
    pub harness: usize,
    pub path: NativePath,
}

/// All that a run may read.
#[derive(Debug, Default)]
pub struct Plan {
    /// By harness, then oldest first, so that an original comes before its copies.
    pub sources: Vec<Found>,
    pub roots: Vec<Root>,
    pub files: Vec<NamedFile>,
    /// What went wrong while searching.
    pub findings: Vec<Finding>,
    /// Holds the demo or standard input, and is shown under this name instead of its own.
    scratch: Option<(TempDir, &'static str)>,
}

impl Plan {
    pub fn make(
        harnesses: &[Harness<'_>],
        input: Input<'_>,
        threads: usize,
    ) -> Result<Self, Failure> {
        let mut plan = Self::default();
        match input {
            Input::Homes => plan.search(harnesses, &homes::of_all(harnesses, None)?, threads),
            Input::Demo => {
                let demo = demo::unpack()?;
                plan.search(harnesses, &homes::of_all(harnesses, Some(demo.path()))?, threads);
                plan.scratch = Some((demo, demo::NAME));
            }
            Input::Files(paths) => plan.identify(harnesses, paths, threads)?,
        }
        plan.sort();
        Ok(plan)
    }

    /// A path as the user should see it.
    pub fn shown(&self, path: &Path) -> String {
        let in_scratch = self.scratch.as_ref().and_then(|(folder, name)| {
            let below = path.strip_prefix(folder.path()).ok()?;
            Some(if *name == "-" { name.into() } else { Path::new(name).join(below) })
        });
        in_scratch.as_deref().unwrap_or(path).to_string_lossy().into_owned()
    }

    /// What went wrong while searching, for a command that reads no further.
    pub fn report(&self, harnesses: &[Harness<'_>]) -> Report {
        let findings: Diagnostics = self.findings.iter().collect();
        Report { diagnostics: findings.finish(harnesses, self).0, ..Report::default() }
    }

    /// Lists `homes` side by side, and adds what they hold in the order given.
    fn search(&mut self, harnesses: &[Harness<'_>], homes: &[homes::Home], threads: usize) {
        let list = |home: &homes::Home| Self::of_home(&harnesses[home.harness], home, threads);
        let lists: Vec<Self> = thread::scope(|scope| {
            let spawn = |home: &homes::Home| threads > 1 && home.path.exists();
            let running: Vec<_> =
                homes.iter().map(|home| spawn(home).then(|| scope.spawn(|| list(home)))).collect();
            let finished = running.into_iter().map(|thread| thread?.join().ok());
            finished.zip(homes).map(|(listed, home)| listed.unwrap_or_else(|| list(home))).collect()
        });
        for list in lists {
            self.sources.extend(list.sources);
            self.roots.extend(list.roots);
            self.findings.extend(list.findings);
        }
    }

    fn of_home(adapter: &Harness<'_>, home: &homes::Home, threads: usize) -> Self {
        let (mut list, mut files, harness) = (Self::default(), Vec::new(), home.harness);
        let request = Request::Discover(Discover::new(&home.path, home.named, threads));
        let outcome = adapter.ask(&request, |message| match message {
            Message::Root(path) => list.roots.push(Root { harness, path }),
            Message::Source(source) => {
                list.sources.push(Found { harness, source, witness_only: false })
            }
            Message::File(path) => files.push(path),
            Message::Problem(problem) => list.findings.push(Finding::of(harness, &problem, &files)),
            _ => {}
        });
        if let Err(reason) = outcome {
            list.findings.push(Finding::adapter_failed(harness, &home.path, &reason));
        }
        list
    }

    /// Sources that began together are a session and its forks, or copies of one session. Of
    /// sessions the smaller is taken for the original, since a fork adds to what it copies. Of
    /// copies the larger comes first, since its last call is the more complete.
    fn sort(&mut self) {
        let mut listed = HashSet::with_capacity(self.sources.len());
        let repeats: Vec<bool> = (self.sources.iter())
            .map(|found| (found.harness, found.source.path.as_os_str(), &found.source.part))
            .map(|identity| !listed.insert(identity))
            .collect();
        let mut repeats = repeats.into_iter();
        self.sources.retain(|_| repeats.next() == Some(false));

        let when = |found: &Found| {
            let source = &found.source;
            (
                found.harness,
                source.started.is_none(),
                source.started,
                source.copied_from_home.is_some(),
            )
        };
        self.sources.sort_by_cached_key(when);
        for together in self.sources.chunk_by_mut(|a, b| when(a) == when(b)) {
            if together.len() > 1 {
                let mut largest = HashMap::default();
                for Found { source, .. } in &*together {
                    let bytes = largest.entry(source.session_id.clone()).or_default();
                    *bytes = source.bytes.max(*bytes);
                }
                together.sort_by(|Found { source: a, .. }, Found { source: b, .. }| {
                    let first = (largest[&a.session_id], &a.session_id, b.bytes, &a.path, &a.part);
                    first.cmp(&(largest[&b.session_id], &b.session_id, a.bytes, &b.path, &b.part))
                });
            }
        }
    }
}
