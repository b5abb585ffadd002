//! What a sound transcript lacks for one model call.

use crate::schema::growing_names;
use crate::{Key, Timestamp};

growing_names! {
    /// The part of a model call that a transcript does not record.
    #[derive(PartialOrd, Ord, Hash)]
    pub enum Lack {
        /// The call is counted, and its output count is absent or too low.
        Output = "output",
        /// The call is counted, and its input and cache counts are absent.
        Input = "input",
        /// The call is known to have happened, and is in no figure.
        Call = "call",
    } otherwise {
        /// The call is counted, and its token counts are absent.
        Usage = "usage",
    }
}

/// A model call whose figures are incomplete. Send it with [`Sink::gap`](crate::Sink::gap).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gap {
    pub(crate) call: Key,
    pub(crate) lack: Lack,
    pub(crate) what: &'static str,
    pub(crate) time: Option<Timestamp>,
}

impl Gap {
    /// `call` is the key of the call's [`ModelResponse`](crate::event::ModelResponse), so that the
    /// gap counts once however many copies there are. A call that has no such event needs a key
    /// that its copies keep. `what` completes "not recorded: ", as in `the final output count`.
    pub fn new(call: Key, lack: Lack, what: &'static str) -> Self {
        Self { call, lack, what, time: None }
    }

    /// Sets the time of the call. A time window that leaves the call out leaves the gap out too.
    #[must_use]
    pub fn time(mut self, time: Option<Timestamp>) -> Self {
        self.time = time;
        self
    }
}
