//! Corrections to what earlier releases of this adapter have exported.

use harnesslens_adapter_api::event::Kind;
use harnesslens_adapter_api::{Emitter, Key, Sink, Usage};

use crate::usage::{Counts, Overlap};

/// The counts of old releases were read as if none included another, which gave too many tokens.
pub fn overcounted_call(emitter: Emitter<'_>, counts: Counts, usage: Usage, out: &mut Sink<'_>) {
    if !emitter.replayed && usage != counts.lanes(Overlap::default()) {
        emitter.retract(Kind::ModelResponse, out);
    }
}

/// Every row of `session_message` was an unknown event, which had no time.
pub fn formerly_unknown(key: Key, out: &mut Sink<'_>) {
    out.retract(Kind::Unknown, key, None);
}
