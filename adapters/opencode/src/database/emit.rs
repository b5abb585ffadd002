//! Counts the rows of a source, and hands each to the reader of its version.
//!
//! The upgrade to version 2 copies a session's messages under their old ids and leaves the old
//! tables in place. The originals are read and the copies skipped, because a copy lacks a summary's
//! usage, all steps of a message but the last, and the times that keys are made from.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use harnesslens_adapter_api::event::UsageReport;
use harnesslens_adapter_api::{Key, Sink, Timestamp, json};
use harnesslens_adapter_sqlite::{Document, Row, Store};
use serde_json::Value;

use super::rows::{MessageRows, Rows, SessionRows};
use super::schema::{
    MESSAGE, PART, SESSION, SESSION_INPUT, SESSION_MESSAGE, SESSION_PART, SESSION_TOTALS,
    SESSION_V2, Table,
};
use crate::dialect::Dialect;
use crate::record::{SessionFacts, SessionRow};
use crate::remainder::Remainder;
use crate::session::{Family, Session, skip_orphan};
use crate::v2::{History, Kind};
use crate::{mend, v1, v2};

/// Emits the events of `rows`, which are those of the session `root` in the database at `path`.
pub fn emit(dialect: &'static Dialect, path: &Path, rows: &Rows, root: &str, out: &mut Sink<'_>) {
    let mut reader = Reader { store: Store::new(path) };
    reader.store.report_lacking(&rows.lacking, out);
    let members = rows.sessions.iter().map(|session| session.id.clone());
    let mut family = Family::new(dialect, root, members);
    for session in &rows.sessions {
        reader.session(session, &mut family, out);
    }
    reader.store.finish(out);
}

struct Reader<'p> {
    store: Store<'p>,
}

impl Reader<'_> {
    /// A row of `session_message`, and its type. The drift scan and the user's rules are shown the
    /// type among the keys.
    fn typed_row<'r>(
        &mut self,
        message: &'r MessageRows,
        out: &mut Sink<'_>,
    ) -> Option<(Document<'r>, Option<Kind>)> {
        let Row { id, json } = &message.row;
        let at = self.store.count(format!("/{}/{id}", SESSION_MESSAGE.name), out);
        if (out.wants().native || out.has_repairs())
            && let Some(members) = json.trim_start().strip_prefix('{')
        {
            let type_name = Value::from(message.type_name.as_str());
            let comma = if members.trim_start().starts_with('}') { "" } else { "," };
            let typed = format!("{{\"type\":{type_name}{comma}{members}");
            let repaired = out.repair(at, SESSION_MESSAGE.name, &typed)?;
            out.native(at, SESSION_MESSAGE.name, &repaired);
            if let Cow::Owned(json) = repaired {
                let kind = json::find_str(&json, &["type"]).and_then(|name| Kind::parse(&name));
                return Some((Document { at, json: json.into() }, kind));
            }
        }
        Some((Document { at, json: json.as_str().into() }, Kind::parse(&message.type_name)))
    }

    fn session(&mut self, rows: &SessionRows, family: &mut Family, out: &mut Sink<'_>) {
        let mut session = family.enter(&rows.id, out);
        let first = rows.v1.session.as_ref().and_then(|row| self.store.row(SESSION.name, row, out));
        let first = first.as_ref().and_then(|row| row.parse::<SessionRow<'_>>(out));
        if let Some(row) = &first {
            session.announce(row, &facts(&row.value, rows), out);
        }
        let second =
            rows.v2.session.as_ref().and_then(|row| self.store.row(SESSION_V2.name, row, out));
        let second = second.as_ref().and_then(|row| row.parse::<SessionRow<'_>>(out));
        if let Some(row) = &second {
            for column in row.raw.into_iter().flat_map(|raw| SESSION_TOTALS.absent_from(raw)) {
                out.missing(row.at, column);
            }
            session.remainder = Remainder::new(row.value.totals(), row.value.cost);
            match first {
                Some(_) => out.skip(row.at, "upgraded"),
                None => session.announce(row, &facts(&row.value, rows), out),
            }
        }

        self.messages(rows, &mut session, out);
        if let Some(row) = &second
            && let Some(sum) = session.remainder.stated_sum(Key::new(&rows.id))
        {
            out.stated_sum(row.at, sum);
        }
        if let Some((row, usage)) = second.zip(session.remainder.usage()) {
            let report =
                UsageReport::new(usage, "session_remainder").recorded_usd(session.remainder.usd());
            // It gets the session's start time, which is when the call for the title is made.
            let created = row.value.facts().created;
            row.emitter(Key::new(&rows.id), created).emit(report, None, out);
        }
        for (table, orphans) in [(PART, &rows.v1.orphans), (SESSION_PART, &rows.v2.orphans)] {
            for part in self.store.rows(table.name, orphans, out) {
                skip_orphan(part.at, out);
            }
        }
        for row in &rows.inputs {
            let Some(Document { at, .. }) = self.store.row(SESSION_INPUT.name, row, out) else {
                continue;
            };
            out.unknown(at, unknown_key(SESSION_INPUT, rows, row), None, SESSION_INPUT.name);
        }
    }

    /// Reads the messages of both versions in order of time: either may have continued the session.
    fn messages(&mut self, rows: &SessionRows, session: &mut Session<'_>, out: &mut Sink<'_>) {
        let old = &rows.v1.messages;
        let mut reader = v2::Reader::new(match &rows.originals {
            Some(originals) => History::Forked(originals),
            None if old.is_empty() => History::Alone,
            None => History::Upgraded,
        });
        let upgrade = Upgrade::new(rows);
        let mut old = old.iter().peekable();
        for message in &rows.v2.messages {
            while let Some(earlier) = old.next_if(|earlier| earlier.created <= message.created) {
                self.v1_message(earlier, session, out);
            }
            if out.is_closed() {
                return;
            }
            if let Some(row) = self.v2_row(message, rows, &upgrade, out) {
                reader.read(&row, session, out);
            }
        }
        for message in old {
            if out.is_closed() {
                return;
            }
            self.v1_message(message, session, out);
        }
    }

    fn v1_message(&mut self, rows: &MessageRows, session: &mut Session<'_>, out: &mut Sink<'_>) {
        let message = self.store.row(MESSAGE.name, &rows.row, out);
        let parts = self.store.rows(PART.name, &rows.parts, out);
        let Some(message) = message else { return skip_all(&parts, "unknown-role", out) };
        v1::read(&rows.row.id, rows.created, &message, &parts, session, out);
    }

    /// Counts a row of `session_message` with its parts, and returns it if it is to be read.
    fn v2_row<'r>(
        &mut self,
        rows: &'r MessageRows,
        session: &SessionRows,
        upgrade: &Upgrade<'_>,
        out: &mut Sink<'_>,
    ) -> Option<v2::StoredMessage<'r>> {
        let message = self.typed_row(rows, out);
        let parts = self.store.rows(SESSION_PART.name, &rows.parts, out);
        let Some((message, kind)) = message else {
            skip_all(&parts, "unknown-role", out);
            return None;
        };
        let key = unknown_key(SESSION_MESSAGE, session, &rows.row);
        let is_copy = upgrade.has_copied(rows);
        // Version 1 writes only switches here. Anything more may repeat its messages under other ids.
        let is_v1 = session.v2.session.is_none() && !session.v1.messages.is_empty();
        let kind = kind.filter(|&kind| !is_v1 || kind == Kind::Switch);
        if kind.is_none() && !is_copy {
            out.unknown(message.at, key, None, &rows.type_name);
            out.check_unread(message.at, &message.json);
            skip_all(&parts, "unknown-role", out);
            return None;
        }
        if session.v1.session.is_some() || !session.v1.messages.is_empty() {
            mend::formerly_unknown(key, out);
        }
        if is_copy {
            for copy in parts.iter().chain([&message]) {
                out.skip(copy.at, "upgraded");
            }
            return None;
        }
        let MessageRows { row, created, type_name, seq, .. } = rows;
        Some(v2::StoredMessage {
            id: &row.id,
            kind: kind?,
            type_name,
            seq: *seq,
            created: *created,
            message,
            parts,
        })
    }
}

/// The ids and times of a session's messages in version 1's tables.
struct Upgrade<'r> {
    ids: HashSet<&'r str>,
    times: HashSet<Timestamp>,
}

impl<'r> Upgrade<'r> {
    fn new(rows: &'r SessionRows) -> Self {
        let old = if rows.v2.messages.is_empty() { &[][..] } else { &rows.v1.messages };
        Self {
            ids: old.iter().map(|message| message.row.id.as_str()).collect(),
            times: old.iter().filter_map(|message| message.created).collect(),
        }
    }

    /// Whether `message` is a copy. What the harness added to a prompt is copied under a new id.
    fn has_copied(&self, message: &MessageRows) -> bool {
        let is_addition = Kind::parse(&message.type_name) == Some(Kind::Synthetic)
            && message.created.is_some_and(|time| self.times.contains(&time));
        is_addition || self.ids.contains(message.row.id.as_str())
    }
}

fn skip_all(parts: &[Document<'_>], reason: &'static str, out: &mut Sink<'_>) {
    for part in parts {
        out.skip(part.at, reason);
    }
}

fn facts<'r>(row: &'r SessionRow<'_>, rows: &'r SessionRows) -> SessionFacts<'r> {
    let opening = rows.v1.messages.first().and_then(|message| message.created);
    SessionFacts { repository: rows.worktree.as_deref(), opening, ..row.facts() }
}

fn unknown_key(table: Table, session: &SessionRows, row: &Row) -> Key {
    Key::new(table.name).and(&session.id).and(&row.id)
}
