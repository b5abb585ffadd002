//! Checks the counts of one source against the figures that its harness states besides.

use std::mem;

use harnesslens_adapter_api::event::ModelResponse;
use harnesslens_adapter_api::wire::Place;
use harnesslens_adapter_api::{StatedSum, Timestamp, Usage};

use super::cache_signs::CacheSigns;
use super::repeat_signs::RepeatSigns;
use crate::index::{AgentIndex, SessionIndex};
use crate::privacy;

/// A source lists this many kinds of disagreement. An adapter has a few.
const MAX_DISAGREEMENTS: usize = 16;

/// The way in which the counts differ from the harness's own figures.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mismatch {
    AboveOwnTotal,
    BelowOwnTotal,
    CountedAgain,
    /// With the name of the sum.
    AboveSum(String),
    ReasoningAboveOutput,
    CacheInInput,
    OriginalIsNowhere,
}

impl Mismatch {
    /// Users store this when they accept a finding, so it does not change.
    pub fn name(&self) -> &'static str {
        match self {
            Self::AboveOwnTotal => "above-own-total",
            Self::BelowOwnTotal => "below-own-total",
            Self::CountedAgain => "counted-again",
            Self::AboveSum(_) => "above-sum",
            Self::ReasoningAboveOutput => "reasoning-above-output",
            Self::CacheInInput => "cache-in-input",
            Self::OriginalIsNowhere => "original-is-nowhere",
        }
    }

    pub fn description(&self) -> String {
        let words = match self {
            Self::AboveOwnTotal => "a call counts more than the harness's own total for it",
            Self::BelowOwnTotal => "a call counts less than the harness's own total for it",
            Self::CountedAgain => "one reply seems to be counted as several calls",
            Self::AboveSum(basis) => return format!("a session counts more than its `{basis}`"),
            Self::ReasoningAboveOutput => "output seems to leave out reasoning",
            Self::CacheInInput => "input seems to include the cache",
            Self::OriginalIsNowhere => "calls are marked as inherited, and have no original",
        };
        words.to_owned()
    }
}

/// All that differs in one way, and its first place.
#[derive(Debug)]
pub struct Disagreement {
    pub mismatch: Mismatch,
    pub count: u64,
    pub tokens: u64,
    pub place: Place<'static>,
}

/// What the audit of a source came to.
#[derive(Debug, Default)]
pub struct SourceAudit {
    pub calls: u64,
    pub disagreeing_calls: u64,
    /// Each session that anything was checked for, and whether it agrees. One may come again.
    pub sessions: Vec<(SessionIndex, bool)>,
    /// What the harness has added up beyond the calls that it has recorded.
    pub unrecorded_tokens: u64,
    pub disagreements: Vec<Disagreement>,
}

impl SourceAudit {
    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
    }

    fn agree(&mut self, session: SessionIndex) {
        if self.sessions.last().is_none_or(|(last, _)| *last != session) {
            self.sessions.push((session, true));
        }
    }

    pub(super) fn disagree(
        &mut self,
        session: SessionIndex,
        mismatch: Mismatch,
        tokens: u64,
        place: &Place<'_>,
    ) {
        if self.sessions.last() != Some(&(session, false)) {
            self.sessions.push((session, false));
        }
        if let Some(known) = self.disagreements.iter_mut().find(|it| it.mismatch == mismatch) {
            known.count += 1;
            known.tokens = known.tokens.saturating_add(tokens);
        } else if self.disagreements.len() < MAX_DISAGREEMENTS {
            let place = place.to_static();
            self.disagreements.push(Disagreement { mismatch, count: 1, tokens, place });
        }
    }
}

/// Calls that the host adds up for a [`StatedSum`].
#[derive(Default)]
struct Span {
    usage: Usage,
    /// Those that have not been checked singly.
    calls: u64,
}

struct OpenSum {
    session: SessionIndex,
    place: Place<'static>,
    basis: String,
    stated: Usage,
    until: Option<Timestamp>,
    may_lack_calls: bool,
    span: Span,
}

/// The audit of the source that is being read.
#[derive(Default)]
pub struct Auditor {
    result: SourceAudit,
    /// In order of time. A subagent's calls may still come for any of them.
    sums: Vec<OpenSum>,
    /// The calls after the last of those.
    latest: Span,
    cache: CacheSigns,
    repeats: RepeatSigns,
}

impl Auditor {
    /// Takes the tokens of a call or report that is no copy, whether or not it is in the window.
    pub fn add(&mut self, usage: Usage, time: Option<Timestamp>, is_unchecked_call: bool) {
        let later = self.sums.partition_point(|sum| sum.until.is_some() && sum.until <= time);
        let span = self.sums.get_mut(later).map_or(&mut self.latest, |sum| &mut sum.span);
        span.usage = span.usage.plus(usage);
        span.calls += u64::from(is_unchecked_call);
    }

    /// Checks a call that counts. Returns whether there was anything to check it against.
    pub fn check(
        &mut self,
        session: SessionIndex,
        agent: AgentIndex,
        time: Option<Timestamp>,
        call: &ModelResponse<'_>,
        place: &Place<'_>,
    ) -> bool {
        self.cache.add(call.usage, session, place);
        self.repeats.add(session, agent, time, call.usage, place);
        let Some(counted) = call.usage.total() else { return false };
        let Usage { reasoning, output, .. } = call.usage;
        let mismatch = match (call.stated_total, reasoning.zip(output)) {
            (Some(0), _) if counted > 0 => Some((Mismatch::CountedAgain, counted)),
            (Some(stated), _) if counted > stated => {
                Some((Mismatch::AboveOwnTotal, counted - stated))
            }
            (Some(stated), _) if counted < stated => {
                Some((Mismatch::BelowOwnTotal, stated - counted))
            }
            (_, Some((part, whole))) if part > whole => {
                Some((Mismatch::ReasoningAboveOutput, part))
            }
            (Some(_), _) => None,
            (None, _) => return false,
        };
        self.result.calls += 1;
        match mismatch {
            Some((mismatch, tokens)) => {
                self.result.disagreeing_calls += 1;
                self.result.disagree(session, mismatch, tokens, place);
            }
            None => self.result.agree(session),
        }
        true
    }

    /// `is_original` is false for a sum that an earlier source has, which only ends its span.
    pub fn stated_sum(
        &mut self,
        session: SessionIndex,
        sum: &StatedSum<'_>,
        place: &Place<'_>,
        is_original: bool,
    ) {
        let mut open = OpenSum {
            session,
            place: place.to_static(),
            basis: privacy::name(&sum.basis).to_owned(),
            stated: if is_original { sum.stated } else { Usage::new() },
            until: sum.until,
            may_lack_calls: sum.may_lack_calls == Some(true),
            span: Span { usage: sum.counted.unwrap_or_default(), calls: 0 },
        };
        if sum.counted.is_some() {
            return self.compare(open);
        }
        open.span = mem::take(&mut self.latest);
        self.sums.push(open);
    }

    fn compare(&mut self, sum: OpenSum) {
        let Some(stated) = sum.stated.total() else { return };
        let counted = sum.span.usage;
        let excess = sum.stated.max(counted).minus(sum.stated);
        let mut too_many = 0_u64;
        for (lane, excess) in lanes(sum.stated).into_iter().zip(lanes(excess)) {
            too_many = too_many.saturating_add(lane.and(excess).unwrap_or(0));
        }
        if too_many == 0 {
            let unrecorded = stated.saturating_sub(counted.total().unwrap_or(0));
            self.result.unrecorded_tokens =
                self.result.unrecorded_tokens.saturating_add(unrecorded);
            self.result.agree(sum.session);
        } else if sum.may_lack_calls {
            return;
        } else {
            self.result.disagreeing_calls += sum.span.calls;
            self.result.disagree(sum.session, Mismatch::AboveSum(sum.basis), too_many, &sum.place);
        }
        self.result.calls += sum.span.calls;
    }

    /// Calls that only look alike are a weak sign, which counts only in a drift scan.
    pub fn finish(mut self, is_scan: bool) -> SourceAudit {
        for sum in mem::take(&mut self.sums) {
            self.compare(sum);
        }
        // The harness's own figures say more exactly what these signs would.
        if self.result.disagreements.is_empty() {
            if let Some((session, tokens, place)) = self.repeats.counted_again().filter(|_| is_scan)
            {
                self.result.disagree(session, Mismatch::CountedAgain, tokens, &place);
            } else if let Some((session, tokens, place)) = self.cache.counted_twice() {
                self.result.disagree(session, Mismatch::CacheInInput, tokens, &place);
            }
        }
        self.result
    }
}

fn lanes(usage: Usage) -> [Option<u64>; 4] {
    [usage.input, usage.output, usage.cache_read, usage.cache_creation]
}
