//! Says where a harness's release is newer than its adapter knows.

use std::collections::BTreeMap;

use semver::Version;

use super::account::SourceAccount;
use super::scope::Setting;
use crate::index::HarnessIndex;
use crate::report::{AcceptedWarning, Collector, DiagnosticCode, Hint, PendingDiagnostic, release};

/// For each harness, the newest release beyond the validated one, and how many sources have such.
#[derive(Default)]
pub struct NewerReleases(BTreeMap<HarnessIndex, (Version, u64)>);

impl NewerReleases {
    /// Settles the release of `account`, and gives its parsing problems their likely cause.
    ///
    /// That has to wait for the end of the source, because a bad record can come before the one
    /// that names the release.
    pub fn explain(&mut self, setting: Setting<'_>, account: &mut SourceAccount) {
        let harness = setting.plan.sources[account.source].harness;
        let manifest = setting.harnesses[harness].manifest();
        if !account.records_release && !account.sessions.is_empty() {
            account.release = setting.selection.harness_version.clone();
        }
        let mut comparison = None;
        if let Some(release) = account.release.as_ref().filter(|it| release::is_newer(it, manifest))
        {
            let (newest, count) = self.0.entry(harness).or_insert((release.clone(), 0));
            *newest = release.max(newest).clone();
            *count += 1;
            comparison = release::comparison(release, manifest);
        }
        for diagnostic in account.diagnostics.listed_mut() {
            if !diagnostic.code.policy().is_about_parsing {
                continue;
            }
            if let Some(comparison) = &comparison {
                let cause =
                    "format drift is the likely cause, and an updated adapter the likely fix";
                diagnostic.message += &format!("; {comparison}, so {cause}");
            } else if diagnostic.code != DiagnosticCode::DamagedRecord {
                diagnostic.message += "; this may be format drift";
                diagnostic.hint = Some(Hint::DescribeDrift);
            }
            if diagnostic.code == DiagnosticCode::RenamedField {
                diagnostic.hint = Some(Hint::RepairRename);
            }
        }
    }

    pub fn report(self, setting: Setting<'_>, diagnostics: &mut Collector) {
        for (harness, (newest, count)) in self.0 {
            let manifest = setting.harnesses[harness].manifest();
            let code = DiagnosticCode::NewerRelease;
            let release = newest.to_string();
            let warning = AcceptedWarning::new(&manifest.id, code, Some(&release));
            if warning.is_some_and(|warning| setting.accepted.contains(&warning)) {
                continue;
            }
            let message = release::comparison(&newest, manifest).unwrap_or_default();
            let note = PendingDiagnostic::new(code, message).subject(release);
            diagnostics.add(note.harness(harness).count(count).hint(Hint::CheckNewerRelease));
        }
    }
}
