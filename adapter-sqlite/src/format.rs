//! A database of sessions: recognising it, listing its sources and fetching the rows of one.

use std::path::Path;

use harnesslens_adapter_api::{Listing, Sink, Source};
use rusqlite::Result;

use crate::{Refusal, Store, Tables, files, snapshot};

/// How a harness keeps its sessions in a database.
pub struct Format {
    /// Every table that may be read.
    pub tables: &'static [&'static str],
    /// Whether a database with these tables is the harness's.
    pub recognise: fn(&Tables<'_>) -> bool,
    /// The sources in the database at a path. Each has a `part`, by which it is fetched.
    pub list: fn(&Tables<'_>, &Path) -> Result<Vec<Source>>,
}

impl Format {
    /// The sources in `file`, if it is the harness's. For a file that is too damaged to show its
    /// tables, `has_its_name` decides.
    pub fn identify(&self, file: &Path, has_its_name: bool) -> Vec<Source> {
        let is_own = self.query(file, |tables| Ok((self.recognise)(tables)));
        if is_own.unwrap_or(has_its_name) { self.sources(file) } else { Vec::new() }
    }

    /// Adds the sources in the database at `path` to `listing`, and says whether it exists.
    pub fn discover(&self, path: &Path, listing: &mut Listing<'_>) -> bool {
        let exists = listing.exists(path);
        if exists {
            for source in self.sources(path) {
                listing.add(source);
            }
        }
        exists
    }

    /// The listed sources with their `inputs`, or else one with no `part`, for the whole file.
    pub fn sources(&self, path: &Path) -> Vec<Source> {
        // Whatever stops the listing is met again when that one source is read, and is reported then.
        let sources = self.query(path, |tables| (self.list)(tables, path)).unwrap_or_default();
        if sources.is_empty() {
            let bytes = path.metadata().map_or(0, |file| file.len());
            return vec![Source::new(path).bytes(Some(bytes))];
        }
        let inputs = files(path);
        sources.into_iter().map(|source| source.inputs(&inputs)).collect()
    }

    /// What `rows` fetches for the `part` of `source`. With `None`, the reason has been reported.
    ///
    /// Emit only afterwards: a slow consumer then holds no lock that would make the harness's log
    /// grow, and a read that has to be repeated has sent nothing yet.
    pub fn fetch<T>(
        &self,
        source: &Source,
        out: &mut Sink<'_>,
        rows: impl Fn(&Tables<'_>, Option<&str>) -> Result<T>,
    ) -> Option<T> {
        let part = source.part.as_deref();
        let fetched = self.query(&source.path, |tables| {
            if part.is_none() && !(self.list)(tables, &source.path)?.is_empty() {
                return Ok(Err(MISSED));
            }
            rows(tables, part).map(Ok)
        });
        fetched.flatten().inspect_err(|refusal| refusal.report(&source.path, out)).ok()
    }

    /// [Fetches](Self::fetch) the `rows` of the part that `source` stands for, and has them emitted.
    /// It warns of the tables and columns that are `lacking`, and accounts for a file with no rows.
    pub fn read<T>(
        &self,
        source: &Source,
        out: &mut Sink<'_>,
        lacking: impl Fn(&Tables<'_>) -> Vec<&'static str>,
        rows: impl Fn(&Tables<'_>, &str) -> Result<T>,
        emit: impl FnOnce(&T, &mut Store<'_>, &mut Sink<'_>),
    ) {
        let fetched = self.fetch(source, out, |tables, part| {
            Ok((lacking(tables), part.map(|part| rows(tables, part)).transpose()?))
        });
        let Some((lacking, rows)) = fetched else { return };
        let mut store = Store::new(&source.path);
        store.report_lacking(&lacking, out);
        if let Some(rows) = &rows {
            emit(rows, &mut store, out);
        }
        store.finish(out);
    }

    /// Runs `query` on a [`snapshot`] of the database at `path`.
    pub fn query<T>(
        &self,
        path: &Path,
        query: impl Fn(&Tables<'_>) -> Result<T>,
    ) -> Result<T, Refusal> {
        snapshot(path, self.tables, |db| query(&Tables::read(db, self.tables)?))
    }
}

const MISSED: Refusal = Refusal::Failed("it was locked or changing while its sessions were listed");
