//! Takes a file apart into messages, and passes each to the part that understands it.

use std::collections::HashMap;
use std::path::Path;

use harnesslens_adapter_api::event::{SessionMeta, System};
use harnesslens_adapter_api::json::{self, Raw};
use harnesslens_adapter_api::{At, Emitter, Key, Record, Sink, Source, Str, Text, Timestamp};

use crate::details::details;
use crate::header::{Header, Layout};
use crate::project::{self, Project};
use crate::record::{self, Change, Fields, IMPORT_NOTE, Message};
use crate::reply::{Replies, Spawn};
use crate::turns::Turns;

pub fn read(source: &Source, out: &mut Sink<'_>) {
    let header = Header::read(&source.path);
    let mut reader = Reader::new(source, &header, out);
    match header.layout {
        Layout::Log => out.lines(&source.path, "log", |record, out| reader.line(record, out)),
        Layout::Document => {
            out.document(&source.path, "document", |record, out| reader.document(record, out));
        }
    }
    reader.turns.finish(out);
    reader.replies.finish(out);
}

struct Reader<'s> {
    path: &'s Path,
    session: String,
    agent: Option<String>,
    /// What the keys of the session's own events begin with.
    session_key: Key,
    started: Option<Timestamp>,
    project: Project,
    /// How many `session_meta` events have been emitted.
    announcements: u64,
    /// How many lines have had an event but no id.
    lines_without_id: u64,
    /// Whether the current messages were imported from another session.
    importing: bool,
    /// The key of every message so far, by its id.
    keys: HashMap<Key, Key>,
    turns: Turns,
    replies: Replies,
}

impl<'s> Reader<'s> {
    fn new(source: &'s Source, header: &Header, out: &mut Sink<'_>) -> Self {
        let id = header.id_or_name(&source.path);
        let session = source.session_id.clone().unwrap_or_else(|| id.clone());
        let agent = (header.is_subagent || id != session).then_some(id);
        out.enter(&session, agent.as_deref());
        let former_session = source.part.as_deref();
        if let Some(former) = former_session {
            out.formerly(former, agent.as_deref());
        }
        Self {
            path: &source.path,
            started: header.started,
            session_key: Key::new(former_session.unwrap_or(&session)),
            project: Project::find(&source.path, header, out),
            announcements: 0,
            lines_without_id: 0,
            importing: header.is_import,
            keys: HashMap::new(),
            turns: Turns::new(agent.is_some()),
            replies: Replies::default(),
            session,
            agent,
        }
    }

    fn document(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        let document: Fields<'_> = record.parse(out)?;
        out.title(document.summary);
        self.announce(
            record.at,
            SessionMeta::new().workspaces(document.directories.unwrap_or_default()),
            out,
        );
        if document.messages.is_none() {
            out.missing(record.at, "messages");
        }
        for (index, raw) in document.messages.into_iter().flatten().enumerate() {
            let at = out.part(record.at, format!("/messages/{index}"));
            self.listed_message(at, raw, out);
        }
        Ok(())
    }

    fn line(&mut self, record: Record<'_>, out: &mut Sink<'_>) -> Result<(), json::Error> {
        if record.find_str(&["id"]).is_some() && record.find_str(&["type"]).is_some() {
            let message = record.skim(out)?;
            self.message(record.at, &message, record.raw(), out);
            return Ok(());
        }
        let at = record.at;
        match record.skim(out)? {
            Change { set: Some(fields), .. } => {
                if fields.session_id.is_some() {
                    self.importing = false;
                    self.turns.restart(out);
                }
                self.set(at, fields, out);
            }
            Change { patch: Some(patch), .. } => {
                if patch.remove_ids.is_some() {
                    self.turns.end_rewrite(out);
                }
                out.skip(at, "patch");
            }
            Change { rewind_to: Some(id), .. } => {
                self.announce_once(at, out);
                self.turns.restart(out);
                Emitter::new(at, self.line_key().and(&id), None).emit(
                    System::new("rewind"),
                    None,
                    out,
                );
            }
            Change { session_id: Some(_), .. } => {
                let header: Fields<'_> = record.skim(out)?;
                if header.directories.is_none() {
                    self.announce_once(at, out);
                }
                self.set(at, header, out);
            }
            _ => {
                self.announce_once(at, out);
                let name = record
                    .find_str(&["type"])
                    .or_else(|| record::keys(record.raw()).into_iter().next());
                out.unknown(at, self.line_key(), None, name.as_deref().unwrap_or("{}"));
            }
        }
        Ok(())
    }

    fn set(&mut self, at: At, fields: Fields<'_>, out: &mut Sink<'_>) {
        out.skip(at, "header-update");
        out.title(fields.summary);
        if let Some(directories) = fields.directories {
            self.announce(at, SessionMeta::new().workspaces(directories), out);
        }
        if let Some(messages) = fields.messages {
            for raw in messages {
                self.listed_message(at, raw, out);
            }
            self.turns.end_rewrite(out);
        }
    }

    fn listed_message(&mut self, at: At, raw: Raw<'_>, out: &mut Sink<'_>) {
        match out.parse(at, "messages[]", raw) {
            Ok(message) => self.message(at, &message, raw, out),
            Err(error) => out.reject(at, &error),
        }
    }

    fn message(&mut self, at: At, message: &Message<'_>, raw: Raw<'_>, out: &mut Sink<'_>) {
        self.announce_once(at, out);
        let id = Key::new(&message.id);
        let is_new = !self.keys.contains_key(&id);
        // An import keeps both id and time. The id alone is not enough, because the injected
        // context has the same one in every session.
        let millis = message.timestamp.map_or(0, Timestamp::millis);
        let key = *self.keys.entry(id).or_insert_with(|| id.nth(millis.cast_unsigned()));
        let emitter = Emitter::new(at, key, message.timestamp).details(details(at, raw, out));

        self.replies.begin_message(key, out);
        if message.kind == "gemini" && message.is_from_model() {
            if is_new {
                self.turns.answered(message, out);
            }
            for spawn in self.replies.reply(emitter, message, raw, out) {
                self.spawned(emitter, spawn, out);
            }
        } else if is_new {
            self.other_message(emitter, message, raw, out);
        }
        if is_new {
            for (index, name) in (0..).zip(message.content.unknown_parts()) {
                emitter.nth(index).unknown(&name, out);
            }
        } else {
            emitter.skip("rewrite", out);
        }
    }

    fn other_message(
        &mut self,
        emitter: Emitter<'_>,
        message: &Message<'_>,
        raw: Raw<'_>,
        out: &mut Sink<'_>,
    ) {
        match &*message.kind {
            "user" if message.content.responses().next().is_some() => {
                self.replies.results(emitter, &message.content, out);
                self.turns.steering(emitter, &message.content, raw, out);
            }
            "user" => self.turns.user(emitter, &message.content, raw, out),
            "gemini" => self.turns.scripted_reply(emitter, &message.content, out),
            "info" | "warning" | "error" => {
                self.turns.notice(out);
                let text = Text::join(message.content.texts());
                if message.id.starts_with(IMPORT_NOTE) {
                    let parent = text.as_ref().and_then(|note| self.imported_from(note));
                    self.announce(emitter.at, SessionMeta::new().parent_session_id(parent), out);
                }
                emitter.emit(System::new(&message.kind), text, out);
            }
            other => emitter.unknown(other, out),
        }
    }

    /// The note ends with a path, whose name holds only the start of the session's id.
    fn imported_from(&self, note: &Text<'_>) -> Option<String> {
        let note = note.decode();
        Header::read(&self.path.with_file_name(note.rsplit(['/', '\\', ' ']).next()?)).id
    }

    /// Only the parent knows which call started a subagent, and of what type.
    fn spawned(&self, emitter: Emitter<'_>, spawn: Spawn<'_>, out: &mut Sink<'_>) {
        // An imported call's subagent belongs to the session that made the call.
        if self.importing {
            return;
        }
        if !self.has_file(&spawn.agent_id, out) {
            out.not_recorded(emitter.at, "the usage of a subagent whose file is gone");
        }
        let meta = SessionMeta::new()
            .workspaces(&self.project.root)
            .parent_agent_id(self.agent.as_ref())
            .parent_call_id(Some(spawn.call_id))
            .agent_type(spawn.agent_type);
        let key = self.session_key.and(&spawn.agent_id).with(emitter.key);
        out.enter(&self.session, Some(&spawn.agent_id));
        emitter.key(key).emit(meta, None, out);
        out.enter(&self.session, self.agent.as_deref());
    }

    fn has_file(&self, subagent: &str, out: &mut Sink<'_>) -> bool {
        let Some(chats) = project::chats(self.path).or(self.path.parent()) else { return false };
        let file = format!("{subagent}.jsonl");
        let mut parents = self.agent.iter().chain([&self.session]);
        parents.any(|parent| out.exists(&chats.join(parent).join(&file)))
    }

    /// Emits the first `session_meta`, if the header has not.
    fn announce_once(&mut self, at: At, out: &mut Sink<'_>) {
        if self.announcements == 0 {
            self.announce(at, SessionMeta::new(), out);
        }
    }

    fn announce(&mut self, at: At, meta: SessionMeta<'_>, out: &mut Sink<'_>) {
        let mut meta = meta.workspace_sha256(self.project.hash.as_ref());
        if let Some(root) = &self.project.root {
            meta.workspaces.retain(|folder| *folder != root.as_str());
            meta.workspaces.insert(0, Str::from(root));
        }
        let key = self.scope_key().nth(self.announcements);
        Emitter::new(at, key, self.started).emit(meta, None, out);
        self.announcements += 1;
    }

    fn scope_key(&self) -> Key {
        self.session_key.and(self.agent.as_deref().unwrap_or_default())
    }

    /// For a line with no id. No import copies such a line.
    fn line_key(&mut self) -> Key {
        self.lines_without_id += 1;
        self.scope_key().nth(self.lines_without_id)
    }
}
