//! Corrections to what earlier releases of this adapter have exported.

use harnesslens_adapter_api::event::Kind;
use harnesslens_adapter_api::{Key, Sink, Usage};

use crate::session::Moment;
use crate::usage::{Counts, Overlap};

/// The counts of old releases were read as if none included another, which gave too many tokens.
pub fn overcounted_call(
    key: Key,
    counts: Counts,
    usage: Usage,
    moment: &Moment,
    out: &mut Sink<'_>,
) {
    if !moment.replayed && usage != counts.lanes(Overlap::default()) {
        out.retract(Kind::ModelResponse, key, moment.created);
    }
}

/// Every row of `session_message` was an unknown event, which had no time.
pub fn formerly_unknown(key: Key, out: &mut Sink<'_>) {
    out.retract(Kind::Unknown, key, None);
}
