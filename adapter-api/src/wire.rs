//! What crosses the ABI. This module is for hosts; an adapter never needs it.
//!
//! A [`Request`] goes in, and batches of [`Message`]s come back. Both are MessagePack with named
//! fields, so either side may be newer than the other. A batch is messages laid end to end, and
//! then a nil.

use crate::assets::{Asset, Flaw, Trace};
pub use crate::audit::tokens_within;
use crate::event::Event;
use crate::pack::{Packed, Unpacker};
pub use crate::read::numbered::numbered_lines;
pub use crate::repair::{Repair, RepairAction, Step, StepKind};
use crate::schema::{growing_enum, growing_names, growing_struct};
use crate::{Key, Lack, NativePath, PlanLimits, Source, StatedSum, Str, Text, Timestamp, Wants};

/// Something that answers requests: a linked adapter, or a worker that has loaded one.
pub trait Endpoint {
    /// Sends `request`, and hands each batch of the answer to `batch` until that returns `false`.
    /// The error is the adapter's own account of its failure.
    fn call(
        &mut self,
        request: &Request<'_>,
        batch: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), String>;

    /// Like [`Self::call`], with each batch decoded.
    fn each(
        &mut self,
        request: &Request<'_>,
        each: &mut dyn FnMut(Message<'_>),
    ) -> Result<(), String> {
        let mut decoded = Ok(());
        let answered = self.call(request, &mut |batch| {
            decoded = messages(batch, &mut *each);
            decoded.is_ok()
        });
        decoded.map_err(|malformed| malformed.to_string()).and(answered)
    }
}

/// Bytes that are not the MessagePack that was expected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("it sent a malformed message")]
pub struct Malformed;

// Nothing here needs this, but it is part of the surface of 1.0.
impl serde::de::Error for Malformed {
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self
    }
}

/// Decodes the messages of one batch, in order.
pub fn messages<'a>(batch: &'a [u8], mut each: impl FnMut(Message<'a>)) -> Result<(), Malformed> {
    let mut input = Unpacker::new(batch);
    while !input.nil() {
        let mut message = Message::blank();
        message.unpack(&mut input).ok_or(Malformed)?;
        each(message);
    }
    Ok(())
}

growing_enum! {
    /// What a host asks of an adapter.
    pub enum Request<'a> {
        /// [`Adapter::discover`](crate::Adapter::discover).
        Discover(Discover) = "discover",
        /// [`Adapter::identify`](crate::Adapter::identify).
        Identify(Identify) = "identify",
        /// [`Adapter::read`](crate::Adapter::read).
        Read(Read) = "read",
        /// [`Adapter::baseline`](crate::Adapter::baseline).
        Baseline(()) = "baseline",
        /// [`Adapter::assets`](crate::Adapter::assets).
        Assets(Survey) = "assets",
        /// [`Adapter::checkup`](crate::Adapter::checkup).
        Checkup(Survey) = "checkup",
    }
}

impl<'a> Request<'a> {
    /// The request as it crosses the ABI.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(512);
        self.pack(&mut bytes);
        bytes
    }

    pub(crate) fn from_bytes(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut request = Self::blank();
        request.unpack(&mut Unpacker::new(bytes)).map(|()| request).ok_or(Malformed)
    }
}

growing_struct! {
    /// Lists one home.
    pub struct Discover {
        required {
            /// The harness's folder.
            home: NativePath,
            /// Whether the user named it, in which case no variable may move the search.
            named: bool,
            /// How many threads the adapter may use.
            threads: usize,
        }
        optional {
            /// The user's home folder that `home` belongs to, which is what `~` stands for.
            user_home: NativePath,
        }
    }
}

growing_struct! {
    /// Asks whether a file is the harness's.
    pub struct Identify {
        required {
            /// The file.
            file: NativePath,
        }
    }
}

growing_struct! {
    /// Reads one source.
    pub struct Read {
        required {
            /// The source, as the adapter listed it.
            source: Source,
            /// What to send.
            wants: Wants,
        }
        lists {
            /// The user's rules for this harness, in the order in which they are applied.
            repairs: Repair,
        }
    }
}

growing_struct! {
    /// Looks at the configuration of one home and one workspace.
    pub struct Survey {
        required {
            /// The harness's folder.
            home: NativePath,
            /// The workspace, as an absolute path.
            workspace: NativePath,
        }
        optional {
            /// The user's home folder.
            user_home: NativePath,
        }
    }
}

growing_enum! {
    /// One part of an adapter's answer.
    pub enum Message<'a> {
        /// A folder that is searched, whether or not it exists.
        Root(NativePath) = "root",
        /// A source that was found.
        Source(Source) = "source",
        /// Names the next file number of this answer, counting from 0.
        File(NativePath) = "file",
        /// Whose events follow.
        Scope(Scope<'a>) = "scope",
        /// An event, and where it was recorded.
        Event((Place<'a>, Event<'a>)) = "event",
        /// A whole record, if [`Wants::native`] is set. It precedes the record's events.
        Native(Native<'a>) = "native",
        /// Something that the user should know.
        Problem(Problem<'a>) = "problem",
        /// What became of a file and its records.
        Tally(Tally<'a>) = "tally",
        /// This many more bytes of a long file have been read.
        Progress(u64) = "progress",
        /// The adapter's baseline, as JSON.
        Baseline(Str<'a>) = "baseline",
        /// Something that is configured.
        Asset(Asset) = "asset",
        /// Something that is wrong with the configuration.
        Flaw(Flaw) = "flaw",
        /// What events show of the use of one kind of asset.
        Trace(Trace) = "trace",
        /// An event that exports may hold wrongly, if [`Wants::retractions`] is set.
        Retraction(Retraction<'a>) = "retraction",
        /// What exports may call the current scope, if [`Wants::retractions`] is set.
        FormerScope(Scope<'a>) = "former_scope",
        /// The limits of a plan, if [`Wants::plan_limits`] is set.
        PlanLimits(PlanLimits<'a>) = "plan_limits",
        /// The harness's own sum, and where it stands, if [`Wants::audit`] is set.
        StatedSum((Place<'a>, StatedSum<'a>)) = "stated_sum",
        /// How many records [`Read::repairs`] have changed, if any.
        Repaired(u64) = "repaired",
        /// The title of the current session, if [`Wants::titles`] is set.
        Title(Text<'a>) = "title",
        /// The two keys of one model call. It precedes the call's event.
        SameCall(SameCall) = "same_call",
    }
}

impl Message<'_> {
    /// Encodes this message as a batch of its own, so that it can be kept after its batch is gone.
    pub fn to_batch(&self) -> Vec<u8> {
        let mut batch = Vec::new();
        self.pack(&mut batch);
        ().pack(&mut batch);
        batch
    }
}

growing_struct! {
    /// A session's main agent, or one of its subagents.
    pub struct Scope<'a> {
        required {
            /// The top-level session.
            #[serde(borrow)]
            session_id: Str<'a>,
        }
        optional {
            /// The subagent, at any depth.
            agent_id: Str<'a>,
        }
    }
}

growing_struct! {
    /// See [`Sink::retract`](crate::Sink::retract).
    pub struct Retraction<'a> {
        required {
            /// The tag of the event's kind.
            #[serde(borrow)]
            kind: Str<'a>,
            /// The key that it was given.
            key: Key,
        }
        optional {
            /// The time of the record that gave it.
            time: Timestamp,
        }
    }
}

growing_struct! {
    /// See [`Sink::same_call`](crate::Sink::same_call).
    pub struct SameCall {
        required {
            /// The key that the call has in this source.
            key: Key,
            /// The key that it may have in another.
            other_key: Key,
        }
    }
}

growing_struct! {
    /// A file, or a record in one.
    pub struct Place<'a> {
        required {
            /// The file's number in this answer.
            file: u32,
        }
        optional {
            /// The line, counting from 1.
            line: u64,
            /// A JSON pointer, or `/table/id` for a row.
            #[serde(borrow)]
            pointer: Str<'a>,
        }
    }
}

impl Place<'_> {
    /// A copy that outlives the message.
    pub fn to_static(&self) -> Place<'static> {
        Place::new(self.file).line(self.line).pointer(self.pointer.as_deref().map(str::to_owned))
    }
}

growing_struct! {
    /// A well-formed record as the harness wrote it, but for the end of any string over 1 MiB.
    pub struct Native<'a> {
        required {
            /// Where it stands.
            #[serde(borrow)]
            place: Place<'a>,
            /// The part of the baseline that describes it.
            family: Str<'a>,
            /// Its JSON.
            json: Str<'a>,
        }
        optional {
            /// Set if it continues the record before it.
            piece: Piece,
        }
    }
}

growing_struct! {
    /// What is new in a [`Native`] that continues another. A large document is sent with its long
    /// lists empty, and then again with each run of their items.
    pub struct Piece {
        required {
            /// The offset in the JSON at which the items start.
            start: usize,
            /// The offset at which they end.
            end: usize,
            /// The line of the document on which they start.
            line: u64,
        }
    }
}

growing_names! {
    /// The kinds of problem.
    #[derive(PartialOrd, Ord, Hash)]
    pub enum Code {
        /// A record is not well-formed.
        DamagedRecord = "damaged-record",
        /// A record, file or folder is over a limit. If there is a subject, it names the limit, and
        /// what was refused is well-formed as far as is known.
        LimitExceeded = "limit-exceeded",
        /// A file or folder cannot be read.
        UnreadableFile = "unreadable-file",
        /// The subject is a type of record or block that the adapter does not know.
        UnknownType = "unknown-type",
        /// The subject is a field that holds another type than expected.
        RetypedField = "retyped-field",
        /// The subject is a field that is needed and absent.
        MissingField = "missing-field",
        /// The subject is a field that is absent, while an unknown one stands beside it.
        RenamedField = "renamed-field",
        /// The transcript is sound, but shows that something was left out of it.
        NotRecorded = "not-recorded",
        /// A record that is not understood holds token counts.
        UncountedUsage = "uncounted-usage",
        /// The transcript leaves something open, and the cause is what the adapter takes it to be.
        Assumption = "assumption",
    } otherwise {
        /// A kind from a later version of this crate.
        Other = "other",
    }
}

growing_struct! {
    /// Something that the user should know. The host words the message.
    pub struct Problem<'a> {
        required {
            /// Its kind.
            code: Code,
        }
        optional {
            /// Where it is.
            #[serde(borrow)]
            place: Place<'a>,
            /// The type or field that it is about.
            subject: Str<'a>,
            /// The field that seems to have taken the subject's place.
            successor: Str<'a>,
            /// The cause, in words that do not come from the transcript.
            cause: Str<'a>,
            /// For a [`Gap`](crate::Gap): the key of the model call.
            call: Key,
            /// For a [`Gap`](crate::Gap): the part of the call that is not recorded.
            lack: Lack,
            /// For a [`Gap`](crate::Gap): the time of the call.
            time: Timestamp,
            /// How many tokens it is about.
            tokens: u64,
        }
    }
}

growing_names! {
    /// What became of a file.
    pub enum Fate {
        /// Its records were accounted for.
        Read = "read",
        /// It was looked into for facts about a session, and holds no records.
        Consulted = "consulted",
        /// It could not be read.
        Failed = "failed",
    } otherwise {
        /// It was left alone, for a reason.
        Skipped = "skipped",
    }
}

growing_struct! {
    /// The account of one file: `records` is `emitted`, `errors` and all of `skipped` together.
    pub struct Tally<'a> {
        required {
            /// The file's number in this answer.
            file: u32,
            /// What became of it.
            fate: Fate,
            /// Its records.
            records: u64,
            /// Those that gave at least one event.
            emitted: u64,
            /// Those that are damaged, even if a part could be used.
            errors: u64,
        }
        optional {
            /// Why the file was skipped.
            #[serde(borrow)]
            reason: Str<'a>,
        }
        lists {
            /// The other records, by reason.
            skipped: (Str<'a>, u64),
        }
    }
}

/// The reason given for a record that an adapter neither used nor skipped, which is a bug in it.
pub(crate) const UNACCOUNTED: &str = "unaccounted";
