//! Runs every check on a home, one source at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

use super::accounting::{self, RecordCounter};
use super::answer::{self, Answer};
use super::copy::HomeCopy;
use super::{Check, Report, absence, identity, privacy, surfacing};
use crate::event::Body;
use crate::wire::Endpoint;
use crate::{Manifest, Source, Wants};

/// How many side files of a home are tried for their absence.
const MOST_REMOVALS: usize = 50;

/// Runs every [`Check`] on the harness's folder `home`, with an adapter that is loaded elsewhere.
///
/// `count` is as for [`check_counting`](super::check_counting); a host passes `&|_, _| None`.
pub fn examine(
    adapter: &mut dyn Endpoint,
    manifest: &Manifest,
    home: &Path,
    count: &dyn Fn(&Source, &Path) -> Option<u64>,
) -> Report {
    examine_in(adapter, manifest, home, count, &env::temp_dir())
}

/// Like [`examine`], with the copy of the home made in the folder `temporary`.
///
/// The copy is removed on return. A host that handles signals gives a folder that it removes then.
pub fn examine_in(
    adapter: &mut dyn Endpoint,
    manifest: &Manifest,
    home: &Path,
    count: &dyn Fn(&Source, &Path) -> Option<u64>,
    temporary: &Path,
) -> Report {
    let mut suite = Suite {
        adapter,
        manifest,
        count,
        temporary,
        report: Report::default(),
        files: BTreeSet::new(),
        fingerprints: Vec::new(),
        identified: BTreeSet::new(),
    };
    if let Err(invalid) = manifest.validate() {
        suite.report.add(Check::Manifest, None, None, &invalid.to_string());
    }
    if let Err(failure) =
        suite.check_home(&dunce::canonicalize(home).unwrap_or_else(|_| home.to_owned()))
    {
        suite.report.at_file(Check::Reading, home, &failure);
    }
    suite.report.findings.sort_by_key(|finding| finding.check);
    suite.report
}

struct Suite<'s> {
    adapter: &'s mut dyn Endpoint,
    manifest: &'s Manifest,
    count: RecordCounter<'s>,
    temporary: &'s Path,
    report: Report,
    /// Every file that the adapter accounted for.
    files: BTreeSet<PathBuf>,
    /// Each source that gave events, with their digest.
    fingerprints: Vec<(Source, u128)>,
    identified: BTreeSet<PathBuf>,
}

impl Suite<'_> {
    fn check_home(&mut self, home: &Path) -> Result<(), String> {
        let sources = answer::discover(self.adapter, home).map_err(failed("discover"))?;
        if sources.is_empty() {
            return Err("the adapter finds no source here, so nothing was checked".into());
        }
        for source in &sources {
            self.report.sources += 1;
            if let Err(failure) = self.check_source(source) {
                self.report.at_file(Check::Reading, &source.path, &failure);
            }
        }
        self.check_copy(home)
    }

    fn read(&mut self, source: &Source, wants: Wants) -> Result<Answer, String> {
        Answer::read(self.adapter, source, wants).map_err(failed("read"))
    }

    fn check_source(&mut self, source: &Source) -> Result<(), String> {
        let everything = Wants::everything();
        let full = self.read(source, Wants { native: true, ..everything })?;
        let full = full.decode();
        self.files.extend(full.files.iter().chain([&source.path]).map(|file| file.to_path_buf()));
        self.report.events += full.events.len() as u64;
        let records = full.tallies.iter().map(|tally| tally.records);
        self.report.records = records.fold(self.report.records, u64::saturating_add);
        accounting::check(source, &full, self.count, &mut self.report);
        identity::check_scopes(source, &full, &mut self.report);
        identity::check_keys(&full, &mut self.report);

        let delivered =
            self.read(source, Wants { delivered: true, details: false, ..everything })?;
        surfacing::check(self.manifest, &full, &delivered.decode(), &mut self.report);

        for figures_only in [false, true] {
            let wants = Wants { figures_only, ..Wants::default() };
            let plain = self.read(source, wants)?;
            let plain = plain.decode();
            identity::check_figures(wants, &plain, &full, &mut self.report);
            if !figures_only {
                privacy::check(source, &plain, &full, &mut self.report);
            }
        }

        let fingerprint = identity::fingerprint(&full);
        if identity::fingerprint(&self.read(source, everything)?.decode()) != fingerprint {
            let message = "a second read gives other events";
            self.report.at_file(Check::Repeatability, &source.path, message);
        } else if !full.events.is_empty() {
            self.fingerprints.push((source.clone(), fingerprint));
        }

        let known = full
            .events
            .iter()
            .filter(|seen| !matches!(seen.event.body, Body::Unknown(_) | Body::SessionMeta(_)));
        let mut files = known.filter_map(|seen| seen.file.as_deref());
        files
            .find(|file| file.starts_with(&*source.path))
            .map_or(Ok(()), |file| self.check_identify(file))
    }

    fn check_identify(&mut self, file: &Path) -> Result<(), String> {
        if self.identified.insert(file.to_owned())
            && answer::identify(self.adapter, file).map_err(failed("identify"))?.is_empty()
        {
            self.report.at_file(Check::Identify, file, "identify does not claim a source's file");
        }
        Ok(())
    }

    fn check_copy(&mut self, home: &Path) -> Result<(), String> {
        let home_copy = HomeCopy::create(&self.files, self.temporary)
            .map_err(|error| format!("the home could not be copied: {error}"))?;
        let copies =
            answer::discover(self.adapter, &home_copy.path(home)).map_err(failed("discover"))?;
        let mut copied = BTreeMap::<_, Vec<_>>::new();
        let mut removals_left = MOST_REMOVALS;
        for copy in copies {
            let read = self.read(&copy, Wants::everything())?;
            let fingerprints = copied.entry(copy.path.to_path_buf()).or_default();
            let read = read.decode();
            fingerprints.push(identity::fingerprint(&read));
            let side_files = read.files.iter().filter(|&file| *file != copy.path);
            for file in side_files.filter(|_| absence::has_tokens(&read)).take(removals_left) {
                removals_left -= 1;
                let original = self.files.iter().find(|it| home_copy.path(it) == **file);
                if let Some(original) = original
                    && absence::is_silent(self.adapter, &copy, file)?
                {
                    let message = "without this file its session has no tokens, and nothing says \
                                   so: open it with `Sink::require`";
                    self.report.at_file(Check::Absence, original, message);
                }
            }
        }
        for (source, fingerprint) in &self.fingerprints {
            let message = match copied.get(&home_copy.path(&source.path)) {
                Some(fingerprints) if fingerprints.contains(fingerprint) => continue,
                Some(_) => {
                    "a copy of the home gives other events: they depend on a path, \
                            or on a file that is not accounted for"
                }
                None => "a source is not found in a copy of the files that are accounted for",
            };
            self.report.at_file(Check::Repeatability, &source.path, message);
        }
        Ok(())
    }
}

pub(super) fn failed(call: &'static str) -> impl Fn(String) -> String {
    move |cause| format!("{call} failed: {cause}")
}
