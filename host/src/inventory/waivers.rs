//! `checkup.toml`: the findings that the user has waived. Later releases must read it.

use std::mem;
use std::path::{Path, PathBuf};

use harnesslens_core::paths;
use harnesslens_core::user_file::{UserFile, UserFileError};
use serde::Deserialize;

use super::finding::{AssetFinding, AssetFindingCode};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waivers {
    #[serde(rename = "version")]
    _version: u64,
    #[serde(default, rename = "waive")]
    entries: Vec<Waiver>,
    /// Where the file is, or would be.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

/// Covers the findings that agree with every key that it has.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Waiver {
    code: AssetFindingCode,
    name: Option<String>,
    /// The whole path, or its last parts.
    path: Option<PathBuf>,
    harness: Option<String>,
}

impl Waivers {
    pub fn load() -> Result<Self, UserFileError> {
        let file = UserFile::read("checkup.toml")?;
        let mut waivers: Self = file.parse()?;
        for waiver in &mut waivers.entries {
            let path = waiver.path.take().map(paths::expand_tilde).transpose();
            waiver.path = path.map_err(|error| file.error(None, error))?;
        }
        Ok(Self { path: file.path, ..waivers })
    }

    pub(super) fn cover(&self, finding: &AssetFinding) -> bool {
        self.entries.iter().any(|waiver| waiver.covers(finding))
    }

    /// Takes the waived findings out of `findings`, and returns them.
    pub fn take_from(&self, findings: &mut Vec<AssetFinding>) -> Vec<AssetFinding> {
        let (waived, kept) = mem::take(findings).into_iter().partition(|it| self.cover(it));
        *findings = kept;
        waived
    }
}

impl Waiver {
    fn covers(&self, finding: &AssetFinding) -> bool {
        let own_asset = if let [only] = &finding.assets[..] { Some(&only.name) } else { None };
        let is_named = |name| [finding.name.as_ref(), own_asset].contains(&Some(name));
        let is_at = |end: &PathBuf| {
            let end = end.strip_prefix(".").unwrap_or(end);
            finding.path.as_ref().is_some_and(|path| Path::new(path).ends_with(end))
        };
        self.code == finding.code
            && self.name.as_ref().is_none_or(is_named)
            && self.path.as_ref().is_none_or(is_at)
            && self.harness.as_ref().is_none_or(|id| *id == finding.harness)
    }
}
