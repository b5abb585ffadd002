//! Records that have been counted, before and after they are parsed.

use std::borrow::Cow;

use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Emitter, Key, Sink, Timestamp};
use serde::Deserialize;

/// The JSON of a session, message or part.
pub struct Document<'a> {
    pub at: At,
    pub json: Cow<'a, str>,
}

impl Document<'_> {
    /// Parses it, or else counts it as an error.
    pub fn parse<'d, T: Deserialize<'d>>(&'d self, out: &mut Sink<'_>) -> Option<Parsed<'d, T>> {
        let at = self.at;
        let parsed = json::parse(&self.json)
            .and_then(|raw| Ok(Parsed { at, raw: Some(raw), value: out.parse(at, "", raw)? }));
        parsed.inspect_err(|error| out.reject(at, error)).ok()
    }

    /// Accounts for a part whose message is damaged or gone.
    pub fn orphan(&self, out: &mut Sink<'_>) {
        out.skip(self.at, "orphan");
        out.missing(self.at, "message");
    }
}

pub struct Parsed<'a, T> {
    pub at: At,
    /// `None` where `value` stands in for a record that is damaged.
    pub raw: Option<Raw<'a>>,
    pub value: T,
}

impl<'a, T> Parsed<'a, T> {
    /// An emitter whose events have this record as their details.
    pub fn emitter(&self, key: Key, time: Option<Timestamp>) -> Emitter<'a> {
        Emitter::new(self.at, key, time).details(self.raw.map(Raw::as_str))
    }

    pub fn is_damaged(&self) -> bool {
        self.raw.is_none()
    }
}
