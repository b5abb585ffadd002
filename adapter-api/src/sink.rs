//! Where an adapter sends the events of a source, and accounts for its records.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use serde::Deserialize;

use crate::account::{Account, At, Outcome};
use crate::event::{Event, Kind, Unknown};
use crate::json::{self, Raw};
use crate::outbox::Outbox;
use crate::read::input::OpenError;
use crate::read::walk::{self, Entry};
use crate::wire::{
    Code, Fate, Message, Native, Piece, Problem, Repair, Retraction, SameCall, Scope,
};
use crate::{Gap, Key, Peek, Text, Timestamp, Wants};

/// How many lines back an event that is emitted late can still be given its details.
const RECENT_LINES: usize = 256;
/// How much of a string the drift scan is sent. It compares the values of short strings only.
const NATIVE_STRING_BYTES: usize = 1 << 20;
/// The largest document that the drift scan is sent in one piece.
const WHOLE_NATIVE_BYTES: usize = 8 << 20;

/// The reading of one source, handed to [`Adapter::read`](crate::Adapter::read).
///
/// Open files through it, with [`Self::lines`], [`Self::document`] or [`Self::store`]. Each record
/// must then give an event ([`Self::emit`], [`Self::unknown`]) or be skipped for a reason
/// ([`Self::skip`]). Damage is counted and reported without the adapter's help.
pub struct Sink<'h> {
    pub(crate) outbox: Outbox<'h>,
    pub(crate) account: Account,
    wants: Wants,
    pub(crate) scope: Option<Scope<'static>>,
    /// Kept only when details are wanted.
    recent_lines: VecDeque<(At, String)>,
    /// Whether the current record is known to be well-formed.
    pub(crate) well_formed: bool,
    /// Whether the current record was recovered from a damaged line. It may be an object nested in
    /// a larger record, so its problems are not reported.
    pub(crate) salvaged: bool,
    /// Set by an unknown type that is the first thing to be made of its record.
    pub(crate) unknown_record: Option<At>,
    pub(crate) repairs: Vec<Repair>,
    pub(crate) repaired_records: u64,
}

impl<'h> Sink<'h> {
    pub(crate) fn new(wants: Wants, repairs: Vec<Repair>, outbox: Outbox<'h>) -> Self {
        Self {
            outbox,
            account: Account::default(),
            wants,
            scope: None,
            recent_lines: VecDeque::new(),
            well_formed: false,
            salvaged: false,
            unknown_record: None,
            repairs,
            repaired_records: 0,
        }
    }

    /// What the user asked for.
    pub fn wants(&self) -> &Wants {
        &self.wants
    }

    /// Whether the host has stopped listening. [`Self::lines`] then stops by itself.
    pub fn is_closed(&self) -> bool {
        self.outbox.is_closed()
    }

    /// Says whose events follow. Call it before the first event; repeating it costs nothing.
    ///
    /// A subagent at any depth has the id of its top-level session, and an `agent_id`. If a
    /// session's main agent gets no event at all, the host takes its transcript to be gone.
    pub fn enter(&mut self, session_id: &str, agent_id: Option<&str>) {
        if let Some(scope) = &self.scope
            && scope.session_id == session_id
            && scope.agent_id.as_deref() == agent_id
        {
            return;
        }
        let scope = Scope::new(session_id.to_owned()).agent_id(agent_id.map(str::to_owned));
        self.outbox.send(&Message::Scope(scope.clone()));
        self.scope = Some(scope);
    }

    /// Sends an event that the record `at` gave, without the content that was not asked for.
    #[inline(always)]
    pub fn emit(&mut self, at: At, mut event: Event<'_>) {
        self.account.book(at, Outcome::Emitted);
        self.unknown_record = None;
        if self.wants.includes_event(&event.body) {
            self.send(at, &mut event);
        }
    }

    fn send(&mut self, at: At, event: &mut Event<'_>) {
        self.wants.drop_unused_facts(&mut event.body);
        if self.wants.includes_size(&event.body) {
            event.size = event.text.as_ref().map(Text::size);
        }
        self.wants.withhold(event);
        event.text.take_if(|text| text.is_withheld());
        if let (Some(text), Some(limit)) = (&mut event.text, self.wants.text_limit) {
            *text = text.cut(limit);
        }
        let place = self.account.place(at);
        if self.wants.includes_details(&event.body)
            && event.details.is_none()
            && let Some((_, json)) = self.recent_lines.iter().rev().find(|(line, _)| *line == at)
        {
            let event = Event { details: Some(json.as_str().into()), ..event.clone() };
            return self.outbox.send_event(&place, &event);
        }
        self.outbox.send_event(&place, event);
    }

    /// A copy of `text` for an event that is emitted later. It holds only the size, unless text
    /// was asked for.
    pub fn keep(&self, text: &Text<'_>) -> Text<'static> {
        let limit = self.wants.text_limit.unwrap_or(usize::MAX);
        text.cut(if self.wants.any_text() { limit } else { 0 })
    }

    /// Accounts for a record that gives no event. `reason` is a short name such as `echo`.
    ///
    /// If the record gives an event after all, earlier or later, the skip is void.
    pub fn skip(&mut self, at: At, reason: &'static str) {
        self.account.skip(at, reason);
    }

    /// Emits an `unknown` event, and warns, for a type of record or block that is new.
    pub fn unknown(&mut self, at: At, key: Key, time: Option<Timestamp>, native_type: &str) {
        if !self.salvaged {
            let is_first = self.account.is_unaccounted(at);
            self.emit(at, Event::new(key, Unknown::new(native_type)).time(time));
            self.unknown_record = Some(at).filter(|_| is_first);
            self.report(at, Problem::new(Code::UnknownType).subject(Some(native_type)));
        }
    }

    /// Warns that a field which figures depend on is absent, and makes the totals partial.
    pub fn missing(&mut self, at: At, field: &'static str) {
        self.report(at, Problem::new(Code::MissingField).subject(Some(field)));
    }

    /// Makes the totals partial, with no warning, because a sound transcript shows that it lacks
    /// something. `what` completes "not recorded: ", as in `the start of the session`.
    ///
    /// For what a model call lacks, use [`Self::gap`].
    pub fn not_recorded(&mut self, at: At, what: &'static str) {
        self.report(at, Problem::new(Code::NotRecorded).cause(Some(what)));
    }

    /// Does the same for one model call of the current agent, so that users learn how many calls
    /// are affected. Send it after the call's event, and not for one that is marked as
    /// [`replayed`](Event::replayed).
    pub fn gap(&mut self, at: At, gap: Gap) {
        let problem = Problem::new(Code::NotRecorded).cause(Some(gap.what));
        self.report(at, problem.call(Some(gap.call)).lack(Some(gap.lack)).time(gap.time));
    }

    /// Gives the user a note of what the adapter assumes where a sound transcript does not tell.
    /// The totals do not become partial. `what` is the note, as in `times are taken to be UTC`.
    pub fn assume(&mut self, at: At, what: &'static str) {
        self.report(at, Problem::new(Code::Assumption).cause(Some(what)));
    }

    /// Says that exports may hold a wrong row for this kind and key: an earlier release of the
    /// adapter misread the record, or another record now gives the same figures in more detail.
    ///
    /// An export then removes the row, or replaces it if an event with this key is emitted too.
    /// Without this, a stored count only ever rises. Retract only what the record in hand proves
    /// wrong, never what a transcript merely lacks. `time` is the record's.
    pub fn retract(&mut self, kind: Kind, key: Key, time: Option<Timestamp>) {
        if self.wants.retractions {
            self.outbox.send(&Message::Retraction(Retraction::new(kind.tag(), key).time(time)));
        }
    }

    /// Says that the model call with `key` has `other_key` in a copy that lacks one of its records,
    /// so that the two count once. Send it before the call's event.
    pub fn same_call(&mut self, key: Key, other_key: Key) {
        self.outbox.send(&Message::SameCall(SameCall::new(key, other_key)));
    }

    /// Says that an earlier release of the adapter [entered](Self::enter) the current agent under
    /// these ids. An export gives its stored rows the current ones.
    pub fn formerly(&mut self, session_id: &str, agent_id: Option<&str>) {
        if self.wants.retractions {
            self.outbox.send(&Message::FormerScope(Scope::new(session_id).agent_id(agent_id)));
        }
    }

    /// Parses the part of the record `at` that stands at the dotted `path`.
    ///
    /// An `Option` field of the wrong type reads as `None`, with a warning that names it.
    #[inline(always)]
    pub fn parse<'a, T: Deserialize<'a>>(
        &mut self,
        at: At,
        path: &str,
        part: Raw<'a>,
    ) -> Result<T, json::Error> {
        json::parse_noting(part.as_str(), |error| self.report_parse_error(at, path, error))
    }

    /// Counts the record `at` as an error, and says why. Returning the error from the closure of
    /// [`Self::lines`] or [`Self::document`] does the same.
    pub fn reject(&mut self, at: At, error: &json::Error) {
        self.account.book(at, Outcome::Error);
        self.report_parse_error(at, "", error);
    }

    fn report_parse_error(&mut self, at: At, path: &str, error: &json::Error) {
        let field = error.field();
        let problem = if error.is_shape() && !(path.is_empty() && field.is_empty()) {
            let code = if error.is_missing() { Code::MissingField } else { Code::RetypedField };
            Problem::new(code).subject(Some(format!("{path}.{field}").trim_matches('.').to_owned()))
        } else if error.is_too_many() {
            Problem::new(Code::LimitExceeded).subject(Some("items")).cause(Some(error.to_string()))
        } else {
            let code = if error.is_too_deep() { Code::LimitExceeded } else { Code::DamagedRecord };
            Problem::new(code).cause(Some(error.to_string()))
        };
        self.report(at, problem);
    }

    pub(crate) fn report(&mut self, at: At, problem: Problem<'_>) {
        if !self.salvaged {
            self.outbox.send(&Message::Problem(problem.place(Some(self.account.place(at)))));
        }
    }

    /// Counts a further record inside the file of `at`: an element of a document, or a row of a
    /// [store](Self::store). `pointer` is a JSON pointer from the file's root, or `/table/id`.
    pub fn part(&mut self, at: At, pointer: String) -> At {
        self.account.pointer(at.file, pointer)
    }

    /// Declares a file that the adapter opens by other means, such as a database, and counts its
    /// first record. Count the others with [`Self::part`].
    pub fn store(&mut self, path: &Path, pointer: String) -> At {
        let file = self.declare(path, Fate::Read, None);
        self.account.pointer(file, pointer)
    }

    /// Shows a record to the drift scan, as `family` in the baseline. [`Self::lines`] and
    /// [`Self::document`] do so themselves; a [store](Self::store) does it for each row.
    pub fn native(&mut self, at: At, family: &'static str, json: &str) {
        if self.wants.native && !self.salvaged && json::validate(json).is_ok() {
            let json = json::shortened(json, NATIVE_STRING_BYTES);
            self.outbox.reserve(json.len());
            self.outbox.send(&Message::Native(Native::new(self.account.place(at), family, json)));
        }
    }

    /// Does what [`Self::native`] does, in pieces if the document is large.
    pub(crate) fn native_document(&mut self, at: At, family: &'static str, json: &str) {
        if json.len() <= WHOLE_NATIVE_BYTES || !json.starts_with('{') {
            return self.native(at, family, json);
        }
        if !self.wants.native || self.salvaged || json::validate(json).is_err() {
            return;
        }
        // Only JSON that is not well-formed cannot be split.
        let _ = json::split(json, NATIVE_STRING_BYTES, &mut |json::Piece { json, new, line }| {
            let piece = (new.start > 0).then(|| Piece::new(new.start, new.end, line));
            self.outbox.reserve(json.len());
            let native = Native::new(self.account.place(at), family, json).piece(piece);
            self.outbox.send(&Message::Native(native));
        });
    }

    /// Accounts for a side file that was read with [`Peek`](crate::Peek).
    pub fn consulted(&mut self, path: &Path) {
        self.declare(path, Fate::Consulted, None);
    }

    /// Opens a side file that figures need, and accounts for it. If it is absent, empty or cannot be
    /// read, the user is warned and the totals are partial.
    pub fn require<'p>(&mut self, path: &'p Path) -> Option<Peek<'p>> {
        match Peek::try_open(path) {
            Ok(peek) => {
                self.consulted(path);
                return Some(peek);
            }
            Err(OpenError::Absent) => self.unreadable(path, "this side file is not there"),
            Err(OpenError::Skipped(_)) => self.unreadable(path, "this side file holds nothing"),
            Err(OpenError::Failed(error)) => self.failed(path, &error),
        }
        None
    }

    /// Opens a side file that may be absent, and accounts for it. One that is there and cannot be
    /// read is reported.
    pub fn consult<'p>(&mut self, path: &'p Path) -> Option<Peek<'p>> {
        match Peek::try_open(path) {
            Ok(peek) => {
                self.consulted(path);
                return Some(peek);
            }
            Err(OpenError::Absent) => {}
            Err(OpenError::Skipped(reason)) => self.pass_over(path, reason),
            Err(OpenError::Failed(error)) => self.failed(path, &error),
        }
        None
    }

    /// Whether there is anything at `path`. If the system cannot tell, that is reported.
    pub fn exists(&mut self, path: &Path) -> bool {
        walk::exists(path, &mut self.outbox)
    }

    /// Accounts for a file that is left unread. `reason` is a short name such as `duplicate`.
    pub fn pass_over(&mut self, path: &Path, reason: &'static str) {
        self.declare(path, Fate::Skipped, Some(reason));
    }

    /// Reports a file that the adapter could not read by its own means.
    pub fn unreadable(&mut self, path: &Path, cause: &'static str) {
        let file = self.declare(path, Fate::Failed, None);
        self.outbox.file_problem(file, Code::UnreadableFile, cause);
    }

    /// What lies in `folder`, down to `depth` levels. See [`walk`](crate::walk()).
    pub fn walk(&mut self, folder: &Path, depth: usize) -> Vec<Entry> {
        walk::report(walk::walk(folder, depth), folder, &mut self.outbox)
    }

    pub(crate) fn failed(&mut self, path: &Path, error: &io::Error) {
        let file = self.declare(path, Fate::Failed, None);
        self.outbox.unreadable(file, error);
    }

    pub(crate) fn declare(&mut self, path: &Path, fate: Fate, reason: Option<&'static str>) -> u32 {
        let file = self.outbox.file(path);
        self.account.open(file, fate, reason);
        file
    }

    /// Keeps a line, if details are wanted, for the events that it gives.
    pub(crate) fn remember(&mut self, at: At, json: &str) {
        if self.wants.details {
            if self.recent_lines.len() == RECENT_LINES {
                self.recent_lines.pop_front();
            }
            let json = json::shortened(json, self.wants.text_limit.unwrap_or(usize::MAX));
            self.recent_lines.push_back((at, json.into_owned()));
        }
    }

    pub(crate) fn finish(mut self) {
        if self.repaired_records > 0 {
            self.outbox.send(&Message::Repaired(self.repaired_records));
        }
        for tally in self.account.tallies() {
            self.outbox.send(&Message::Tally(tally));
        }
        self.outbox.flush();
    }
}
