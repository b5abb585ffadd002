//! The subagents that older releases start at every launch, before there is any prompt.

use std::path::Path;

use harnesslens_adapter_api::event::SessionMeta;
use harnesslens_adapter_api::{Emitter, Key, Peek, Sink, json};

use crate::layout;
use crate::record::{self, Row};
use crate::row_kind::RowKind;

/// Whether `row`, the first of a subagent, is the task of a warm-up.
pub(crate) fn is_task(row: &Row<'_>) -> bool {
    let content = row.message.as_ref().and_then(|message| message.content.as_ref());
    content.and_then(record::text).is_some_and(|text| text.head(8) == "Warmup")
}

/// Gives the main agent an event if the launch ended without a prompt, because the host would
/// otherwise take its transcript to be gone.
///
/// `source` is the session's file, or a subagent's beside it.
pub(crate) fn emit_main_agent(
    emitter: Emitter<'static>,
    session: &str,
    source: &Path,
    out: &mut Sink<'_>,
) {
    let Some(main_file) = layout::main_file_beside(source, session) else { return };
    if !has_conversation(&main_file) && out.exists(&main_file) {
        out.enter(session, None);
        emitter.key(Key::new(session).and("launch")).emit(SessionMeta::new(), None, out);
    }
}

fn has_conversation(file: &Path) -> bool {
    let row = Peek::open(file).sniff(|line| {
        let kind = RowKind::from_type(json::find_str(line, &["type"]).as_deref());
        if kind.is_conversation() { Some(()) } else { None }
    });
    row.is_some()
}
