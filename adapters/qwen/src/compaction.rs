//! Whether a model wrote a summary for a compaction.
//!
//! The fast compression only clears old tool output and thoughts, and calls no model. No flag marks
//! it: it is a manual compaction, with an estimated size, that leaves the history no new summary.

use harnesslens_adapter_api::json::Raw;
use harnesslens_adapter_api::{Key, Text};

use crate::record::{CompactionInfo, Message};

const SUMMARY: &str = "<state_snapshot>";
const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";

#[derive(Default)]
pub struct Compactions {
    /// A fast compression keeps this summary at the start of the history.
    last_summary: Option<Key>,
}

impl Compactions {
    /// Notes the next compaction, and says whether it was a fast one.
    pub fn is_fast(&mut self, info: &CompactionInfo<'_>, history: Option<Raw<'_>>) -> bool {
        let summary = history.and_then(summary);
        let has_new_summary = summary.is_some() && summary != self.last_summary;
        self.last_summary = summary;
        info.trigger_reason.as_deref() == Some("manual")
            && info.new_token_count_is_estimated == Some(true)
            && !has_new_summary
    }
}

/// The summary that `history` opens with. The harness may put a turn of context before it.
fn summary(history: Raw<'_>) -> Option<Key> {
    let turns: Vec<Raw<'_>> = history.parse().ok()?;
    let texts: Vec<_> = turns.into_iter().take(4).filter_map(first_text).collect();
    let acknowledged = texts.windows(2).find(|pair| pair[1].starts_with(ACKNOWLEDGEMENT));
    let summary = match acknowledged {
        Some(pair) => &pair[0],
        None => texts.iter().find(|text| text.starts_with(SUMMARY))?,
    };
    Some(Key::new(&summary.decode()))
}

fn first_text(turn: Raw<'_>) -> Option<Text<'_>> {
    let message: Message<'_> = turn.parse().ok()?;
    message.parts.first()?.text.clone()
}
