//! Chooses the baseline that a harness's records are compared with.

use schemars::JsonSchema;
use semver::Version;
use serde::Serialize;

use super::baseline::{Baseline, BaselineError};
use crate::registry::Harness;
use crate::report::release;

/// What one harness's records are compared with.
#[derive(Default)]
pub struct Expected {
    /// Without one, only the adapter's own problems are found.
    pub baseline: Option<Baseline>,
    pub validated: Option<Version>,
    pub origin: BaselineOrigin,
    /// Why the adapter's baseline is not used, if it has one.
    pub unusable: Option<BaselineError>,
}

/// Without a baseline, only the adapter's own problems are found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BaselineOrigin {
    Adapter,
    File,
    #[default]
    Absent,
    Unusable,
}

impl Expected {
    /// The user's `stored` baseline, or else the one that the adapter carries.
    pub fn new(harness: &Harness<'_>, stored: Option<Baseline>) -> Self {
        let validated = harness.manifest().last_validated.as_deref().and_then(release::parse);
        let mut expected = Self { validated, ..Self::default() };
        if let Some(baseline) = stored {
            expected.validated = baseline.releases.last().cloned().or(expected.validated);
            let carried = Baseline::carried_by(harness).ok().flatten();
            expected.baseline = Some(baseline.with_state_rule_of(carried));
            expected.origin = BaselineOrigin::File;
            return expected;
        }
        match Baseline::carried_by(harness) {
            Ok(Some(baseline)) => {
                expected.baseline = Some(baseline);
                expected.origin = BaselineOrigin::Adapter;
            }
            Ok(None) => {}
            Err(unusable) => {
                expected.unusable = Some(unusable);
                expected.origin = BaselineOrigin::Unusable;
            }
        }
        expected
    }
}
