//! An asset with the counts of its use.

use schemars::JsonSchema;
use serde::Serialize;

use super::asset::Asset;
use super::shared::Shared;

/// A skill, command, subagent or MCP server, with its use.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "AssetUsage")]
pub struct JudgedAsset {
    #[serde(flatten)]
    pub asset: Asset,
    /// `null` if its use is unobserved, which is not to say that it is unused.
    pub uses: Option<u64>,
    /// The uses that are recorded to have failed.
    pub failed: Option<u64>,
    /// The sessions that used it.
    pub sessions: Option<u64>,
    /// The sessions that could have used it.
    pub sessions_judged: Option<u64>,
}

impl AsRef<Asset> for JudgedAsset {
    fn as_ref(&self) -> &Asset {
        &self.asset
    }
}

impl Shared<'_, JudgedAsset> {
    /// Whether a harness that takes it has sessions that may have used it unseen.
    fn may_be_used_unseen(&self) -> bool {
        self.loaded().any(|it| it.uses.is_none() && it.sessions_judged != Some(0))
    }

    /// The sum of `count` over the harnesses that take it or used it. `None` if its use is unknown.
    pub fn sum(&self, count: fn(&JudgedAsset) -> Option<u64>) -> Option<u64> {
        if self.may_be_used_unseen() && !self.is_used() {
            return None;
        }
        let is_loaded = self.asset().is_loaded();
        let observed = self.0.iter().filter(|it| it.uses.is_some());
        let counted = observed.filter(|it| it.asset.is_loaded() == is_loaded || it.uses > Some(0));
        counted.filter_map(|it| count(it)).reduce(|a, b| a + b)
    }

    fn is_used(&self) -> bool {
        self.0.iter().any(|it| it.uses > Some(0))
    }
}
