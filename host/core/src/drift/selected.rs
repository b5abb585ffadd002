//! Which sources a selection covers.

use typed_index_collections::{TiVec, ti_vec};

use crate::index::SourceIndex;
use crate::scan::Reader;

/// Whether each source is selected. A native record has no session or time of its own, so a
/// narrowed selection is settled by a pass beforehand.
pub fn selected_sources(reader: &Reader<'_>) -> TiVec<SourceIndex, bool> {
    if reader.selection.is_narrowed() {
        reader.read_outcome().reported_sources
    } else {
        ti_vec![true; reader.plan.sources.len()]
    }
}
