//! Token counts: `input` includes the cache, and `output` leaves out the thoughts.

use harnesslens_adapter_api::json::{Skim, Spanned};
use harnesslens_adapter_api::{At, Sink, Usage, UsageKeys};
use serde::Deserialize;

const KEYS: UsageKeys = UsageKeys::new("tokens", &["input", "output"])
    .optional(&["cached", "thoughts", "tool"])
    .unused(&["total"]);

#[derive(Clone, Copy, Deserialize, Skim)]
pub struct Tokens {
    input: Option<u64>,
    output: Option<u64>,
    cached: Option<u64>,
    thoughts: Option<u64>,
    tool: Option<u64>,
    total: Option<u64>,
}

impl Tokens {
    pub fn stated_total(&self) -> Option<u64> {
        self.total.filter(|&total| total > 0)
    }

    /// A real call has input, so two zeros mean that the server sent no counts.
    pub fn are_zeros(&self) -> bool {
        self.input == Some(0) && self.output == Some(0)
    }
}

/// The lanes of `tokens`, with a warning for any that has gone missing.
pub fn lanes(tokens: &Spanned<'_, Tokens>, at: At, out: &mut Sink<'_>) -> Usage {
    let Tokens { input, output, cached, thoughts, tool, total } = tokens.value;
    out.check_usage_if_incomplete(at, tokens.raw, &KEYS, &[input, output, cached, thoughts, tool]);
    let output = output.map(|output| output.saturating_add(thoughts.unwrap_or(0)));
    let usage =
        Usage::new().cache_read(cached).input_with_cache(input).output(output).reasoning(thoughts);

    // What the server's own tools fed to the model is prompt too, if the total counts it apart.
    let with_tool = usage.plus(Usage::new().input(input.and(tool)));
    if with_tool.total() == total { with_tool } else { usage }
}
