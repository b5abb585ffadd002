//! What the agents of a source share while it is read.

use crate::family::Family;
use crate::progress::Progress;
use crate::side_call::SideCalls;
use crate::usage::SeenCalls;

pub(crate) struct Session<'s> {
    pub id: &'s str,
    pub family: Family,
    pub side_calls: SideCalls,
    pub progress: Progress<'s>,
    pub calls: SeenCalls,
}
