//! Settles the selection once a pass has ended, and reports on the sources behind it.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashMapExt};
use harnesslens_adapter_api::wire::Fate;
use semver::Version;

use super::gaps::CallGaps;
use super::{Reader, Roster, Session, SessionIndex};
use crate::report::{Accounting, Code, Diagnostics, FileAccount, Finding, Report, release};

/// What reading one source came to.
#[derive(Debug, Default)]
pub struct SourceAccount {
    /// An index into the plan's sources.
    pub source: usize,
    pub sessions: Vec<SessionIndex>,
    pub files: Vec<FileAccount>,
    /// Whether the adapter gave no whole answer.
    pub failed: bool,
    /// The newest release that it records, or else the one that the user gave.
    pub release: Option<Version>,
    /// Whether it records one at all, readable or not.
    pub(super) records_release: bool,
    pub(super) findings: Diagnostics,
    pub(super) gaps: CallGaps,
    pub(super) replayed: u64,
    pub(super) unknown: u64,
    /// Events that a time window left out for having no time.
    pub(super) undated: u64,
}

/// The end of a pass.
pub struct Outcome {
    pub roster: Roster,
    /// About the sources of the selected sessions, and those that could not be placed.
    pub report: Report,
    /// Every source that was read for its own sake, selected or not.
    pub accounts: Vec<SourceAccount>,
    /// For each source of the plan, whether the report is about it.
    pub reported_sources: Vec<bool>,
}

impl Outcome {
    pub(super) fn of(
        reader: &Reader<'_>,
        mut roster: Roster,
        mut accounts: Vec<SourceAccount>,
    ) -> Self {
        let without_workspace = roster.select(&reader.selection);
        roster.unify_spellings();
        let mut reported_sources = vec![false; reader.plan.sources.len()];
        let mut findings = Diagnostics::new(reader.detail);
        findings.add_all(&reader.plan.findings);
        let mut gaps = CallGaps::default();
        let mut newer = NewerReleases::default();

        for account in &mut accounts {
            // Damage may be the very reason why a source has no session, workspace or time.
            let matters =
                |index: &SessionIndex| roster[*index].selected || without_workspace.contains(index);
            let unplaced = account.sessions.is_empty() || account.undated > 0 || account.failed;
            if unplaced || account.sessions.iter().any(matters) {
                reported_sources[account.source] = true;
                let own = account.explained(reader, &mut newer);
                if own.make_partial() {
                    account.sessions.iter().for_each(|&session| roster[session].partial = true);
                }
                findings.extend(own);
                gaps.extend(std::mem::take(&mut account.gaps));
            }
        }
        newer.report(reader, &mut findings);
        // To name a subagent's file is to ask for that part alone.
        if reader.plan.files.is_empty() {
            report_orphans(&mut roster, &mut findings);
        }

        let mut accounting =
            accounting(reader, accounts.iter().filter(|account| reported_sources[account.source]));
        let count =
            without_workspace.iter().filter(|&&index| roster[index].has_conversation).count()
                as u64;
        accounting.sessions_without_workspace = count;
        if count > 0 {
            let message = format!("sessions left out because they record no workspace: {count}");
            findings.add(Finding { count, ..Finding::new(Code::NoWorkspace, None, message) });
        }
        let mut not_recorded = gaps.finish(&mut roster, reader.harnesses);
        let partial = findings.make_partial() || !not_recorded.is_empty();
        let (diagnostics, other_gaps) = findings.finish(reader.harnesses, &reader.plan);
        not_recorded.extend(other_gaps);
        let report = Report { accounting, not_recorded, diagnostics, partial };
        Self { roster, report, accounts, reported_sources }
    }

    /// The files that each selected session was read from, its subagents' included.
    pub fn files_by_session(&self) -> HashMap<SessionIndex, Vec<&Path>> {
        let mut by_session: HashMap<_, Vec<&Path>> = HashMap::default();
        for account in &self.accounts {
            for &session in
                account.sessions.iter().filter(|&&session| self.roster[session].selected)
            {
                let paths = by_session.entry(session).or_default();
                for file in account.files.iter().filter(|file| file.fate == Fate::Read) {
                    if !paths.contains(&&*file.path) {
                        paths.push(&file.path);
                    }
                }
            }
        }
        by_session
    }
}

impl SourceAccount {
    /// Takes its findings, each with the likely cause. That waits for the end of the source,
    /// because a bad record can come before the one that names the release.
    fn explained(&mut self, reader: &Reader<'_>, newer: &mut NewerReleases) -> Diagnostics {
        let found = &reader.plan.sources[self.source];
        let manifest = reader.harnesses[found.harness].manifest();
        if !self.records_release && !self.sessions.is_empty() {
            self.release = reader.selection.harness_version.clone();
        }
        let comparison =
            self.release.as_ref().and_then(|release| release::comparison(release, manifest));
        if let (Some(release), Some(_)) = (&self.release, &comparison) {
            newer.add(found.harness, release);
        }

        let mut findings = std::mem::take(&mut self.findings);
        for finding in findings.listed_mut().filter(|finding| finding.code.is_about_parsing()) {
            if let Some(comparison) = &comparison {
                let advice =
                    "format drift is the likely cause, and an updated adapter the likely fix";
                finding.message += &format!("; {comparison}, so {advice}");
            } else if finding.code != Code::DamagedRecord {
                finding.message +=
                    "; this may be format drift, which `harnesslens drift scan` describes";
            }
        }
        if self.undated > 0 {
            let message = "events that record no time were left out of the time window".into();
            let finding = Finding::about_file(Code::NoTimestamp, &found.source.path, message);
            findings.add(Finding { harness: Some(found.harness), count: self.undated, ..finding });
        }
        let is_named =
            |file: &&FileAccount| reader.plan.files.iter().any(|named| named.path == *file.path);
        for file in self.files.iter().filter(|file| file.fate == Fate::Failed).filter(is_named) {
            findings.add(Finding::about_file(
                Code::NamedFileFailed,
                &file.path,
                "it could not be read".into(),
            ));
        }
        findings
    }
}

/// Marks the sessions of which only subagents are left.
fn report_orphans(roster: &mut Roster, findings: &mut Diagnostics) {
    let is_orphan =
        |session: &Session| session.selected && session.has_conversation && !session.has_main_agent;
    let orphans: Vec<_> =
        roster.sessions().filter(|(_, it)| is_orphan(it)).map(|(index, _)| index).collect();
    for index in orphans {
        let session = &mut roster[index];
        session.partial = true;
        let what = "the main conversation of a session that has subagents".into();
        findings.add(Finding::new(Code::NotRecorded, Some(session.harness), what));
    }
}

/// For each harness, the newest release beyond the validated one, and how many sources have such.
#[derive(Default)]
struct NewerReleases(BTreeMap<usize, (Version, u64)>);

impl NewerReleases {
    fn add(&mut self, harness: usize, release: &Version) {
        let (newest, count) = self.0.entry(harness).or_insert((release.clone(), 0));
        *newest = release.max(newest).clone();
        *count += 1;
    }

    fn report(self, reader: &Reader<'_>, findings: &mut Diagnostics) {
        for (harness, (newest, count)) in self.0 {
            let comparison = release::comparison(&newest, reader.harnesses[harness].manifest())
                .unwrap_or_default();
            let message = comparison + release::ADVICE;
            findings
                .add(Finding { count, ..Finding::new(Code::NewerRelease, Some(harness), message) });
        }
    }
}

fn accounting<'a>(
    reader: &Reader<'_>,
    accounts: impl Iterator<Item = &'a SourceAccount>,
) -> Accounting {
    let mut accounting = Accounting::default();
    let mut first_readers = HashMap::with_capacity(2 * reader.plan.sources.len());
    for account in accounts {
        let source = &reader.plan.sources[account.source].source;
        let mut fresh = false;
        for file in &account.files {
            let first = *first_readers.entry(file.path.as_os_str()).or_insert(source);
            let own = std::ptr::eq(first, source);
            // A database is shared by its parts. Any other file was named beside its parent.
            let shared = !own && first.path == source.path && first.part != source.part;
            if own || shared {
                accounting.add(file, shared);
                fresh = true;
            }
        }
        accounting.replayed_events += account.replayed;
        accounting.unknown_events += if fresh { account.unknown } else { 0 };
    }
    let empty = reader.plan.findings.iter().filter(|finding| finding.code == Code::EmptyFile);
    accounting.files_skipped += empty.count() as u64;
    accounting
}
