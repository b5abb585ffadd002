//! The running total of `token_count`, which is repeated, may be stale and may restart.

use std::collections::HashSet;

use harnesslens_adapter_api::Usage;

#[derive(Default)]
pub(super) struct Total {
    current: Option<Usage>,
    /// Its values since it last started from zero.
    seen: HashSet<Level>,
    carried_over: bool,
}

/// Prompt and output tokens, which every release records.
type Level = (Option<u64>, Option<u64>);

fn level(usage: Usage) -> Level {
    (usage.prompt(), usage.output)
}

/// What a new count shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Advance {
    /// The count tells of no new call, for this reason.
    None(&'static str),
    Call,
    /// A call, after at least one other whose count is lost.
    MissedCall,
    /// A call that has raised the total by only this much, which is less than its own count.
    LesserCall(u64),
}

impl Total {
    /// Notes that the total goes on from one that is in another file.
    pub fn carry_over(&mut self) {
        self.carried_over = true;
    }

    pub fn rise_to(&self, total: Usage) -> Usage {
        total.minus(self.current.unwrap_or_default())
    }

    /// `expected` says whether other records show a call that this total has yet to include.
    pub fn advance(&mut self, total: Usage, last: Usage, expected: bool) -> Advance {
        let is_new = self.seen.insert(level(total));
        if last.total() == Some(0) {
            self.current.get_or_insert(total);
            return Advance::None("context_estimate");
        }
        if !is_new {
            return Advance::None("repeated_count");
        }
        let before = total.minus(last);
        let step = match self.current {
            None if self.carried_over && !expected => Advance::None("repeated_count"),
            None => Advance::Call,
            Some(_) if before.total() == Some(0) => {
                self.seen = [level(total)].into_iter().collect();
                Advance::Call
            }
            // The total may also go on from an earlier value, if there is a reply to show for it.
            Some(current) if total.total() < current.total() => {
                if !(expected && self.seen.contains(&level(before))) {
                    return Advance::None("stale_count");
                }
                Advance::Call
            }
            Some(current) if before.total() > current.total() => Advance::MissedCall,
            Some(current) if before.total() < current.total() => {
                match total.minus(current).total() {
                    Some(rise) if !self.seen.contains(&level(before)) => Advance::LesserCall(rise),
                    _ => Advance::Call,
                }
            }
            Some(_) => Advance::Call,
        };
        self.current = Some(total);
        step
    }
}
