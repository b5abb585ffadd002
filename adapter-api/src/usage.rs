//! Token counts, in lanes that mean the same for every harness.

use std::collections::BTreeMap;

use crate::json::Raw;
use crate::schema::growing_struct;
use crate::wire::{Code, Problem};
use crate::{At, Sink, Str};

growing_struct! {
    /// Tokens in four lanes that never overlap. A lane that is not recorded is `None`, never 0.
    #[derive(Copy, Default)]
    pub struct Usage {
        optional {
            /// Prompt tokens that were neither read from the cache nor written to it.
            input: u64,
            /// Generated tokens, reasoning included.
            output: u64,
            /// Prompt tokens read from the cache.
            cache_read: u64,
            /// Prompt tokens written to the cache.
            cache_creation: u64,
            /// The part of `output` that was reasoning.
            reasoning: u64,
            /// The part of `cache_creation` that was written for an hour, at a higher price.
            cache_creation_1h: u64,
        }
    }
}

impl Usage {
    /// Sets `input` from a count that includes the cache lanes, so set those first.
    #[must_use]
    pub fn input_with_cache(self, prompt: Option<u64>) -> Self {
        let cached = self.cache_read.unwrap_or(0).saturating_add(self.cache_creation.unwrap_or(0));
        self.input(prompt.map(|prompt| prompt.saturating_sub(cached)))
    }

    /// The size of the prompt: the three prompt lanes together, if any is recorded.
    pub fn prompt(self) -> Option<u64> {
        sum(sum(self.input, self.cache_read), self.cache_creation)
    }

    /// All four lanes together, if any is recorded.
    pub fn total(self) -> Option<u64> {
        sum(self.prompt(), self.output)
    }

    /// Adds lane by lane. A lane stays unobserved only if neither side has it.
    #[must_use]
    pub fn plus(self, other: Usage) -> Self {
        self.zip(other, sum)
    }

    /// What is left of each lane once `other` is taken from it, and no less than 0.
    #[must_use]
    pub fn minus(self, other: Usage) -> Self {
        self.zip(other, |whole, part| Some(whole?.saturating_sub(part.unwrap_or(0))))
    }

    /// The larger count of each lane, for rows that repeat one call as it streams.
    #[must_use]
    pub fn max(self, other: Usage) -> Self {
        self.zip(other, Ord::max)
    }

    fn zip(self, other: Usage, lane: impl Fn(Option<u64>, Option<u64>) -> Option<u64>) -> Self {
        Self {
            input: lane(self.input, other.input),
            output: lane(self.output, other.output),
            cache_read: lane(self.cache_read, other.cache_read),
            cache_creation: lane(self.cache_creation, other.cache_creation),
            reasoning: lane(self.reasoning, other.reasoning),
            cache_creation_1h: lane(self.cache_creation_1h, other.cache_creation_1h),
        }
    }
}

fn sum(one: Option<u64>, other: Option<u64>) -> Option<u64> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.saturating_add(other)),
        _ => one.or(other),
    }
}

/// The numeric keys of a harness's usage object, for [`Sink::check_usage`].
#[derive(Debug, Clone, Copy)]
pub struct UsageKeys {
    path: &'static str,
    required: &'static [&'static str],
    optional: &'static [&'static str],
    unused: &'static [&'static str],
}

impl UsageKeys {
    /// The object at the dotted `path` of its record, which always has the `required` keys.
    pub const fn new(path: &'static str, required: &'static [&'static str]) -> Self {
        Self { path, required, optional: &[], unused: &[] }
    }

    /// The lanes that the format may really leave out.
    #[must_use]
    pub const fn optional(mut self, keys: &'static [&'static str]) -> Self {
        self.optional = keys;
        self
    }

    /// The other numbers that the object is known to hold.
    #[must_use]
    pub const fn unused(mut self, keys: &'static [&'static str]) -> Self {
        self.unused = keys;
        self
    }

    fn knows(&self, key: &str) -> bool {
        [self.required, self.optional, self.unused].iter().any(|keys| keys.contains(&key))
    }
}

impl Sink<'_> {
    /// Explains the lanes that `usage` lacks, so that a renamed key is never a silent zero.
    ///
    /// It warns, and makes the totals partial, if a required key is absent, or if an optional one
    /// is absent while an unknown number stands in the object. It parses `usage` again, so on a
    /// hot path call [`Self::check_usage_if_incomplete`].
    pub fn check_usage(&mut self, at: At, usage: Raw<'_>, keys: &UsageKeys) {
        let members: BTreeMap<Str<'_>, Option<Raw<'_>>> = usage.parse().unwrap_or_default();
        let mut unknown_keys = Vec::new();
        for (key, value) in &members {
            if !keys.knows(key) && value.is_some_and(|value| value.parse::<u64>().is_ok()) {
                unknown_keys.push(key);
            }
        }
        for key in keys.required.iter().chain(keys.optional) {
            let field = Some(format!("{}.{key}", keys.path));
            let successor = unknown_keys.iter().max_by_key(|new| likeness(key, new));
            let problem = match (members.get(*key), successor) {
                (Some(Some(_)), _) => continue,
                (None, Some(&new)) => Problem::new(Code::RenamedField).successor(Some(new)),
                _ if keys.required.contains(key) => Problem::new(Code::MissingField),
                _ => continue,
            };
            self.report(at, problem.subject(field));
        }
    }

    /// Calls [`Self::check_usage`] if any of `lanes`, the counts that were read from `usage`, is
    /// `None`.
    #[inline]
    pub fn check_usage_if_incomplete(
        &mut self,
        at: At,
        usage: Raw<'_>,
        keys: &UsageKeys,
        lanes: &[Option<u64>],
    ) {
        if lanes.iter().any(Option::is_none) {
            self.check_usage(at, usage, keys);
        }
    }
}

/// How many bytes two keys share at their start and at their end.
fn likeness(old: &str, new: &str) -> usize {
    let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let end = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    start + end
}
