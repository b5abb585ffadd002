//! Reasons for [`Sink::skip`](crate::Sink::skip) that several harnesses have.
//!
//! Users see a reason as it is written, so keep it once it is released. Write a new one as
//! lower-case words joined by dashes, such as `repeated-call`.

/// The record repeats what another record gives as an event.
pub const ECHO: &str = "echo";

/// The record holds the harness's own state, and nothing that happened in the conversation.
pub const BOOKKEEPING: &str = "bookkeeping";

/// The record is a message with no content.
pub const EMPTY: &str = "empty";

/// The record gives the session, or a place in it, a title or a tag.
pub const LABEL: &str = "label";
