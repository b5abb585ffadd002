//! Conversations that exist only in a store which cannot be read.
//!
//! `conversations/<id>.db` is SQLite that holds protobuf with no public schema, and older builds
//! write `<id>.pb`. Most conversations have a transcript as well, and then nothing is lost.

use std::collections::HashSet;
use std::path::Path;

use harnesslens_adapter_api::Listing;

use crate::ancestry::{self, Ancestry};

/// A database that is open may have all its rows in its log.
const EXTENSIONS: [&str; 3] = ["db", "db-wal", "pb"];
const CAUSE: &str = "the conversation has no transcript, and this store has no public format";

pub(crate) fn report_unread(brain: &Path, ancestry: &Ancestry, listing: &mut Listing<'_>) {
    let mut reported = HashSet::new();
    for file in listing.walk(&brain.with_file_name("conversations"), 1) {
        let Some((id, extension)) = file.name().split_once('.') else { continue };
        let is_store = EXTENSIONS.contains(&extension) && ancestry::is_folder_name(id);
        let has_transcript = ancestry.outlines.get(id).is_some_and(|outline| outline.has_steps);
        if is_store && !has_transcript && !is_empty(&file.path) && reported.insert(id.to_owned()) {
            listing.unreadable(&file.path, CAUSE);
        }
    }
}

fn is_empty(file: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.len() == 0)
}
