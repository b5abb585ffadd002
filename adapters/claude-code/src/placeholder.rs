//! Tells a final output count from the placeholder at the start of the stream.
//!
//! A row with a `stop_reason` has the final count. Some releases also write the final count without
//! one, so such a count is doubted only if it is too small for what the model wrote.

use harnesslens_adapter_api::Text;
use harnesslens_adapter_api::json::TextOr;

use crate::record::Content;

/// Completes "not recorded: ".
pub(crate) const WHAT: &str = "the final output count";

/// Placeholders are seldom larger.
const SMALL_COUNT: u64 = 32;
/// Prose and code have about four bytes to a token.
const BYTES_PER_TOKEN: u64 = 6;
/// A long text can be repetitive, and then has far more.
const BYTES_PER_TOKEN_AT_MOST: u64 = 12;
/// Less than the markup around any tool call, and than any reasoning.
const TOKENS_PER_BLOCK: u64 = 12;

/// How much the model is seen to have written in one call.
#[derive(Clone, Copy, Default)]
pub(crate) struct OutputSize {
    bytes: u64,
    /// Tool calls and reasoning, which take tokens even if they have no text.
    blocks: u64,
}

impl OutputSize {
    pub(crate) fn add(&mut self, content: &Content<'_>) {
        let blocks = match content {
            TextOr::Text(text) => {
                self.bytes += text.size();
                return;
            }
            TextOr::Other(blocks) => blocks,
        };
        for block in blocks {
            let text = block.text.as_ref().or(block.thinking.as_ref());
            self.bytes += text.map_or(0, Text::size);
            self.bytes += block.input.map_or(0, |input| input.as_str().len() as u64);
            if block.input.is_some() || block.thinking.is_some() {
                self.blocks += 1;
            }
        }
    }

    pub(crate) fn needs_more_than(self, tokens: u64) -> bool {
        let density = if tokens <= SMALL_COUNT { BYTES_PER_TOKEN } else { BYTES_PER_TOKEN_AT_MOST };
        tokens < self.bytes.div_ceil(density) + self.blocks * TOKENS_PER_BLOCK
    }
}
