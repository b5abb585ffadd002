//! Reads a family: each conversation from its one or two transcripts, parents first.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::{Error, Key, Sink, Source};

use crate::family::Family;
use crate::folder::{Folder, Opening};
use crate::note::Note;
use crate::pairing::Launched;
use crate::record::Step;
use crate::step::Conversation;
use crate::{mend, workspace};

const RECORD_FAMILY: &str = "step";

pub(crate) fn family(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
    let session = source.session_id.as_deref().ok_or(Error::Failed("a source has no session"))?;
    let Some(((brain, _), part)) = Folder::around(&source.path).zip(source.part.as_deref()) else {
        out.enter(session, None);
        let mut conversation = Conversation::new(session, false, SessionMeta::new());
        transcript(&source.path, &mut conversation, out);
        note_absent(&conversation.finish(Vec::new(), out), &HashSet::new(), out);
        return Ok(());
    };
    let family = Family::decode(part);
    if !family.workspaces.is_empty() {
        for file in workspace::index_files(brain).filter(|file| file.is_file()) {
            out.consulted(&file);
        }
    }
    let present = family.members.iter().map(|member| member.id.as_str()).collect();
    let former_sessions = mend::former_sessions(&family);
    let mut origins = HashMap::<String, SessionMeta<'_>>::new();
    for (position, member) in family.members.iter().enumerate() {
        let is_subagent = member.parent.is_some();
        let agent_id = if is_subagent { Some(member.id.as_str()) } else { None };
        out.enter(session, agent_id);
        let meta = origins.remove(&member.id).unwrap_or_else(SessionMeta::new);
        let meta = meta
            .parent_agent_id(member.parent.clone().filter(|parent| parent != session))
            .workspaces(family.workspaces.iter().filter(|_| position == 0).cloned());
        let mut conversation = Conversation::new(&member.id, is_subagent, meta);
        if let Some(&former) = former_sessions.get(member.id.as_str()) {
            conversation.was_top_level = former == member.id;
            out.formerly(former, Some(member.id.as_str()).filter(|&id| id != former));
        }
        let folder = Folder::new(brain, &member.id);
        let notes = Note::all(&folder, out);
        transcripts(&folder, &mut conversation, out);
        let launched = conversation.finish(notes, out);
        note_absent(&launched, &present, out);
        origins.extend(launched.into_iter().map(|child| (child.id, child.meta)));
    }
    Ok(())
}

fn note_absent(launched: &[Launched], present: &HashSet<&str>, out: &mut Sink<'_>) {
    for child in launched {
        if !present.contains(child.id.as_str()) {
            out.not_recorded(child.at, "the work of a subagent");
        }
    }
}

fn transcripts(folder: &Folder, conversation: &mut Conversation, out: &mut Sink<'_>) {
    let full = folder.full();
    match (folder.short(), &full) {
        (Some(short), Some(full)) => missing_start(&short, full, conversation, out),
        (Some(short), None) => transcript(&short, conversation, out),
        (None, _) => {}
    }
    if let Some(full) = full {
        transcript(&full, conversation, out);
    }
}

fn transcript(file: &Path, conversation: &mut Conversation, out: &mut Sink<'_>) {
    out.lines(file, RECORD_FAMILY, |record, out| {
        conversation.step(&record.parse(out)?, record, out)
    });
}

/// Takes from the short transcript the steps that come before the full one begins.
fn missing_start(short: &Path, full: &Path, conversation: &mut Conversation, out: &mut Sink<'_>) {
    let start_of_full = first_step(full);
    if start_of_full.is_some() && first_step(short) == start_of_full {
        return out.pass_over(short, "duplicate");
    }
    let mut caught_up = false;
    out.lines(short, RECORD_FAMILY, |record, out| {
        if !caught_up {
            let step: Step<'_> = record.parse(out)?;
            caught_up = Some(step.identity()) == start_of_full;
            if !caught_up {
                return conversation.step(&step, record, out);
            }
        }
        out.skip(record.at, "in_full_transcript");
        Ok(())
    });
}

fn first_step(file: &Path) -> Option<Key> {
    Opening::read(file).map(|opening| opening.identity)
}
