//! Finds what there is to read, and puts it in the order in which it is counted.

pub mod census;
pub mod demo;
mod files;
pub mod guard;
pub mod homes;
mod lineage;
mod obstacle;
mod search;
mod wildcard;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet, HashSetExt};
use harnesslens_adapter_api::{NativePath, Source};
use tempfile::TempDir;

pub use self::files::NamedFile;
use self::homes::Homes;
pub use self::homes::named_home;
pub use self::lineage::with_originals;
use crate::exit::Failure;
use crate::privacy::PrivateName;
use crate::registry::Harness;
use crate::report::{Detail, Diagnostics, Finding, Report};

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

impl Root {
    /// Whether it is there, or is out of reach.
    pub fn may_exist(&self) -> bool {
        obstacle::may_exist(&self.path)
    }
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
    private_names: Vec<PrivateName>,
    /// Holds the demo or standard input, and is shown under this name instead of its own.
    scratch: Option<(TempDir, &'static str)>,
}

impl Plan {
    pub fn make(
        harnesses: &[Harness<'_>],
        input: Input<'_>,
        threads: usize,
    ) -> Result<Self, Failure> {
        let private_names = harnesses.iter().flat_map(Harness::private_names).cloned().collect();
        let mut plan = Self { private_names, ..Self::default() };
        match input {
            Input::Homes => plan.search_all(harnesses, Homes::of_all(harnesses, None)?, threads),
            Input::Demo => {
                let demo = demo::unpack()?;
                plan.search_all(harnesses, Homes::of_all(harnesses, Some(demo.path()))?, threads);
                plan.scratch = Some((demo, demo::NAME));
            }
            Input::Files(paths) => plan.identify(harnesses, paths, threads)?,
        }
        plan.sort();
        Ok(plan)
    }

    /// A path as the user should see it.
    pub fn shown(&self, path: &Path) -> String {
        let shown = self.without_scratch(path).to_string_lossy().into_owned();
        self.private_names.iter().fold(shown, |shown, name| name.hide(shown))
    }

    /// `path`, with a temporary folder replaced by the name of what it holds.
    pub fn without_scratch<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        let in_scratch = self.scratch.as_ref().and_then(|(folder, name)| {
            let below = path.strip_prefix(folder.path()).ok()?;
            Some(if *name == "-" { name.into() } else { Path::new(name).join(below) })
        });
        in_scratch.map_or(Cow::Borrowed(path), Cow::Owned)
    }

    /// What went wrong while searching, for a command that reads no further.
    pub fn report(&self, harnesses: &[Harness<'_>]) -> Report {
        let mut findings = Diagnostics::new(Detail::Brief);
        findings.add_all(&self.findings);
        Report { diagnostics: findings.finish(harnesses, self).0, ..Report::default() }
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
