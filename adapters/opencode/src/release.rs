//! What the token counts of OpenCode's old releases mean.
//!
//! They stored each count as the provider sent it, and providers differ in what a count includes.

use crate::usage::Overlap;

/// The three numbers of a release of OpenCode.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32, pub u32, pub u32);

const LAST_WITH_CACHE_IN_INPUT: Release = Release(1, 0, 61);
const LAST_WITH_REASONING_IN_OUTPUT: Release = Release(1, 3, 15);

impl Release {
    /// `None` for a development build, which is `local`, or `0.0.0` with a suffix.
    pub(crate) fn parse(version: &str) -> Option<Self> {
        let mut numbers = version.split(['.', '-', '+']).map(|number| number.parse().ok());
        let release = Self(numbers.next()??, numbers.next()??, numbers.next()??);
        if release == Self(0, 0, 0) { None } else { Some(release) }
    }

    /// The release to assume for a message that may be older than the session that holds it. Counts
    /// without a total are then from before reasoning was set apart, since totals came first.
    pub(crate) fn at_most(session: Option<Self>) -> Self {
        session.unwrap_or(LAST_WITH_REASONING_IN_OUTPUT).min(LAST_WITH_REASONING_IN_OUTPUT)
    }

    /// Which counts include others, in this release's calls to `model` at `provider`.
    pub(crate) fn overlap(self, provider: Option<&str>, model: Option<&str>) -> Overlap {
        let (provider, model) = (provider.unwrap_or_default(), model.unwrap_or_default());
        let is_anthropic = provider.contains("anthropic") || provider.contains("bedrock");
        // OpenCode's own gateway passes on the counts of each model's maker.
        let is_google = (provider.starts_with("google") && !is_anthropic)
            || (provider == "opencode" && model.starts_with("gemini"));
        let adds_reasoning = is_google || provider == "xai";
        Overlap {
            cache_in_input: self <= LAST_WITH_CACHE_IN_INPUT && !is_anthropic,
            reasoning_in_output: self <= LAST_WITH_REASONING_IN_OUTPUT && !adds_reasoning,
        }
    }
}
