//! The records that both versions of the format have, as borrowed types.

use harnesslens_adapter_api::json::Spanned;
use harnesslens_adapter_api::{Str, Timestamp};
use serde::Deserialize;

/// Enough of a file for its ids and times, which come before any long field.
pub const HEAD_BYTES: usize = 16 << 10;

/// What a store says about a session.
pub struct SessionFacts<'a> {
    pub parent: Option<&'a str>,
    pub forked_from: Option<&'a str>,
    pub directory: Option<&'a str>,
    pub repository: Option<&'a str>,
    pub version: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub title: Option<&'a str>,
    pub created: Option<Timestamp>,
    /// The time of its first message.
    pub opening: Option<Timestamp>,
}

/// A row of `session` or `session_v2`.
#[derive(Deserialize)]
pub struct SessionRow<'a> {
    #[serde(borrow)]
    parent_id: Option<Str<'a>>,
    fork_session_id: Option<Str<'a>>,
    directory: Option<Str<'a>>,
    version: Option<Str<'a>>,
    agent: Option<Str<'a>>,
    title: Option<Str<'a>>,
    time_created: Option<Timestamp>,
    pub cost: Option<f64>,
    tokens_input: Option<u64>,
    tokens_output: Option<u64>,
    tokens_reasoning: Option<u64>,
    tokens_cache_read: Option<u64>,
    tokens_cache_write: Option<u64>,
}

impl SessionRow<'_> {
    pub fn facts(&self) -> SessionFacts<'_> {
        SessionFacts {
            parent: self.parent_id.as_deref(),
            forked_from: self.fork_session_id.as_deref(),
            directory: self.directory.as_deref(),
            repository: None,
            opening: None,
            version: self.version.as_deref(),
            agent: self.agent.as_deref(),
            title: self.title.as_deref(),
            created: self.time_created,
        }
    }

    /// The session's running totals, in the order of [`Tokens::buckets`].
    pub fn totals(&self) -> Option<Buckets> {
        Some([
            self.tokens_input?,
            self.tokens_output?,
            self.tokens_reasoning?,
            self.tokens_cache_read?,
            self.tokens_cache_write?,
        ])
    }
}

/// A session in the JSON layouts.
#[derive(Deserialize)]
pub struct SessionFile<'a> {
    #[serde(borrow, rename = "parentID")]
    parent_id: Option<Str<'a>>,
    directory: Option<Str<'a>>,
    version: Option<Str<'a>>,
    title: Option<Str<'a>>,
    time: Option<Lifetime>,
}

impl SessionFile<'_> {
    pub fn facts(&self) -> SessionFacts<'_> {
        SessionFacts {
            parent: self.parent_id.as_deref(),
            forked_from: None,
            directory: self.directory.as_deref(),
            repository: None,
            opening: None,
            version: self.version.as_deref(),
            agent: None,
            title: self.title.as_deref(),
            created: self.time.and_then(|time| time.created),
        }
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Lifetime {
    pub created: Option<Timestamp>,
    /// When a tool of version 2 began to run.
    pub ran: Option<Timestamp>,
    /// When a reply of version 2 had fully arrived. Its tools may still have been running.
    pub streamed: Option<Timestamp>,
    pub completed: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct Tokens<'a> {
    pub total: Option<u64>,
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub reasoning: Option<u64>,
    #[serde(borrow)]
    pub cache: Option<Spanned<'a, Cache>>,
}

/// Input, output, reasoning, cache reads and cache writes, as they are stored.
pub type Buckets = [u64; 5];

impl Tokens<'_> {
    pub fn buckets(&self) -> Buckets {
        let read = self.cache.as_ref().and_then(|cache| cache.read);
        let write = self.cache.as_ref().and_then(|cache| cache.write);
        [self.input, self.output, self.reasoning, read, write].map(|count| count.unwrap_or(0))
    }
}

#[derive(Deserialize)]
pub struct Cache {
    pub read: Option<u64>,
    pub write: Option<u64>,
}
