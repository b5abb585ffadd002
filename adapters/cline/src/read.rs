//! Reads the files of one session.

use std::path::Path;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::{At, Emitter, Key, Sink, StatedSum, Timestamp, Usage};

use crate::compaction;
use crate::discover::{self, Header};
use crate::message::Conversation;
use crate::record::{MessagesFile, SessionFile};
use crate::spawns::Spawns;

/// What the session's own file says that its messages are read with.
#[derive(Clone, Copy)]
struct Facts {
    at: At,
    imported: Option<Timestamp>,
    usage: Option<Usage>,
    is_completed: bool,
}

struct Session<'s> {
    id: &'s str,
    facts: Option<Facts>,
    spawns: Spawns,
}

pub fn read(path: &Path, out: &mut Sink<'_>) {
    let header = Header::of(path);
    let id = &header.session;
    out.enter(id, header.agent.as_deref());
    let facts = read_facts(&discover::side_file(path, id, "json"), &header, out);
    let mut session = Session { id, facts, spawns: Spawns::default() };
    session.read_agent(path, header.agent.as_deref(), out);
    if let Some(folder) = discover::own_folder(path) {
        for file in out.walk(folder, 1) {
            if discover::is_messages(&file) && file.path != path {
                session.read_agent(&file.path, Header::of(&file.path).agent.as_deref(), out);
            }
        }
    }
    session.spawns.join(id, out);
}

fn meta_key(session: &str, agent: Option<&str>) -> Key {
    Key::new(session).and(agent.unwrap_or_default())
}

fn read_facts(path: &Path, header: &Header, out: &mut Sink<'_>) -> Option<Facts> {
    if !out.exists(path) {
        return None;
    }
    let mut facts = None;
    out.document(path, "session", |record, out| {
        let file: SessionFile<'_> = record.parse(out)?;
        let mut metadata = file.metadata.unwrap_or_default();
        let git = metadata.git.take().unwrap_or_default();
        let meta = SessionMeta::new()
            .workspaces(file.workspace_root.into_iter().chain(file.cwd))
            .branch(git.branch)
            .repository(git.url)
            .parent_session_id(metadata.parent());
        let key = meta_key(&header.session, header.agent.as_deref()).nth(0);
        Emitter::new(record.at, key, file.started_at).emit(meta, None, out);
        out.title(metadata.title);
        facts = Some(Facts {
            at: record.at,
            imported: metadata.imported_from.and_then(|import| import.imported_at),
            usage: metadata.usage.map(|usage| usage.lanes()),
            is_completed: file.status.is_some_and(|status| status == "completed"),
        });
        Ok(())
    });
    facts
}

impl Session<'_> {
    fn read_agent(&mut self, path: &Path, agent: Option<&str>, out: &mut Sink<'_>) {
        out.enter(self.id, agent);
        let mut latest_compaction = match agent {
            None => compaction::read(&discover::side_file(path, self.id, "compaction.json"), out),
            Some(_) => None,
        };
        out.document(path, "conversation", |record, out| {
            let file: MessagesFile<'_> = record.parse(out)?;
            let origin = file.origin.unwrap_or_default();
            let key = meta_key(self.id, agent);
            let meta = SessionMeta::new()
                .harness_version(origin.version)
                .agent_type(file.agent.filter(|role| *role == "teammate"));
            Emitter::new(record.at, key.nth(1), None).emit(meta, None, out);
            if self.facts.is_none() && !file.messages.is_empty() {
                out.not_recorded(record.at, "the workspace of a session whose `<id>.json` is gone");
            }

            let is_scheduled = origin.mode.is_some_and(|mode| mode == "automation");
            let imported = self.facts.and_then(|facts| facts.imported);
            let mut conversation =
                Conversation::new(agent, is_scheduled, imported, &mut self.spawns);
            for (index, message) in file.messages.into_iter().enumerate() {
                if let Some(compaction) = latest_compaction.take_if(|it| it.position == index) {
                    compaction.emit(out);
                }
                let at = out.part(record.at, format!("/messages/{index}"));
                conversation.read(at, message, out);
            }

            if let (None, Some(facts)) = (agent, self.facts)
                && let Some(stated) = facts.usage
            {
                // The sum is written when a turn ends, so a running or killed session is ahead of it.
                let sum = StatedSum::new(key, "metadata.usage", stated)
                    .counted(Some(conversation.usage))
                    .may_lack_calls(Some(!facts.is_completed));
                out.stated_sum(facts.at, sum);
            }
            Ok(())
        });
        if let Some(compaction) = latest_compaction {
            compaction.emit(out);
        }
    }
}
