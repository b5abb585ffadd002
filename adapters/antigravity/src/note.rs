//! The note that newer builds leave in a conversation's folder for each subagent that it starts.

use harnesslens_adapter_api::{Sink, json};

use crate::folder::{self, Folder};

const MAX_BYTES: usize = 1 << 20;

pub(crate) struct Note {
    pub child: String,
    /// The step that answers the call which started the subagent.
    pub slot: Option<u64>,
    pub agent_type: Option<String>,
}

impl Note {
    pub fn all(folder: &Folder, out: &mut Sink<'_>) -> Vec<Self> {
        let mut notes = Vec::new();
        for file in out.walk(&folder.notes(), 1) {
            let Some(child) = folder::noted_child(&file) else { continue };
            let Some(mut peek) = out.consult(&file.path) else { continue };
            let text = peek.head(MAX_BYTES);
            let slot = json::find(&text, &["spawnStepIndex"]);
            let agent_type = json::find_str(&text, &["subagentDescriptor", "typeName"]);
            notes.push(Self {
                child: child.to_owned(),
                slot: slot.and_then(|slot| slot.as_str().parse().ok()),
                agent_type: agent_type.map(String::from),
            });
        }
        notes
    }
}
