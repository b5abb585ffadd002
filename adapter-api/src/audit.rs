//! What a harness states a second time, so that the host can check the counts against it.

use crate::json::scan::Scanner;
use crate::schema::growing_struct;
use crate::wire::{Code, Message, Problem};
use crate::{At, Key, Sink, Str, Timestamp, Usage};

growing_struct! {
    /// The harness's own sum over several calls. Send it with [`Sink::stated_sum`].
    ///
    /// Counting more than it in any lane is a finding. Counting less is not, since a harness adds
    /// up calls that it leaves no record of. For one call, set
    /// [`stated_total`](field@crate::event::ModelResponse::stated_total).
    pub struct StatedSum<'a> {
        required {
            /// Its identity across copies.
            key: Key,
            /// The record or field that states it, in the harness's words.
            #[serde(borrow)]
            basis: Str<'a>,
            /// The sum. A lane that is `None` is not compared.
            stated: Usage,
        }
        optional {
            /// What the adapter has counted for the same calls. Without it, the host adds up the
            /// source's calls that no earlier sum covers, its subagents' included.
            counted: Usage,
            /// For the host's adding up: calls from this time on are left to the next sum.
            until: Timestamp,
            /// Whether the format explains counting more, as after a run that was killed.
            may_lack_calls: bool,
        }
    }
}

impl Sink<'_> {
    /// Reports a sum that the record `at` states for the current session. That is no event, so
    /// account for the record too.
    pub fn stated_sum(&mut self, at: At, sum: StatedSum<'_>) {
        if self.wants().audit {
            self.outbox.send(&Message::StatedSum((self.account.place(at), sum)));
        }
    }

    /// Warns, and makes the totals partial, if the `json` of a record that is not understood holds
    /// token counts. [`Self::lines`] does so itself.
    pub fn check_unread(&mut self, at: At, json: &str) {
        if self.wants().audit
            && let Some(tokens) = tokens_within(json)
        {
            self.report(at, Problem::new(Code::UncountedUsage).tokens(Some(tokens)));
        }
    }
}

/// Names of counts, in lower case and without underscores.
const INPUT: [&str; 5] =
    ["input", "inputtokens", "inputtokencount", "prompttokens", "prompttokencount"];
const OUTPUT: [&str; 5] =
    ["output", "outputtokens", "outputtokencount", "completiontokens", "candidatestokencount"];

/// The first counts of input and of output at any depth of `json`, added up, if it has both and
/// they are not 0. Text cannot pass for a key, because its quotes are escaped.
pub fn tokens_within(json: &str) -> Option<u64> {
    let mut input = None;
    let mut output = None;
    let mut rest = json;
    while input.is_none() || output.is_none() {
        rest = &rest[rest.find('"')?..];
        let key = Scanner::new(rest).string().ok()?;
        rest = &rest[key.len() + 2..];
        let Some(count) = count_after_colon(rest) else { continue };
        let name = key.replace('_', "").to_ascii_lowercase();
        if INPUT.contains(&name.as_str()) {
            input = input.or(Some(count));
        } else if OUTPUT.contains(&name.as_str()) {
            output = output.or(Some(count));
        }
    }
    Some(input?.saturating_add(output?)).filter(|&tokens| tokens > 0)
}

fn count_after_colon(json: &str) -> Option<u64> {
    let value = json.trim_ascii_start().strip_prefix(':')?.trim_ascii_start();
    let digits = value.bytes().take_while(u8::is_ascii_digit).count();
    let (count, rest) = value.split_at(digits);
    if rest.starts_with('.') { None } else { count.parse().ok() }
}
