//! Which other sources must be read for the copies in the wanted ones to be recognised.

use foldhash::{HashMap, HashMapExt};
use harnesslens_adapter_api::Key;
use typed_index_collections::{TiSlice, TiVec};

use super::plan::PlannedSource;
use crate::index::{HarnessIndex, SourceIndex};

/// For each of `sources`, whether it is `wanted` or may hold the original of an event in one that
/// is. Only an earlier source can, and only one that a chain of lineage keys leads to.
pub fn with_originals(
    sources: &TiSlice<SourceIndex, PlannedSource>,
    wanted: &TiSlice<SourceIndex, bool>,
) -> TiVec<SourceIndex, bool> {
    let mut needed = wanted.to_vec();
    if wanted.iter().all(|&wanted| wanted) {
        return needed;
    }
    let mut by_link: HashMap<_, Vec<SourceIndex>> = HashMap::with_capacity(sources.len());
    for (index, planned) in sources.iter_enumerated() {
        for link in links(planned) {
            by_link.entry(link).or_default().push(index);
        }
    }

    // Going from the last to the first, a family is met first through its latest wanted member.
    let mut filled_harness = None;
    for latest in sources.keys().rev().filter(|&index| wanted[index]) {
        let planned = &sources[latest];
        let may_copy_any = planned.source.lineage.is_empty() && planned.source.bytes != Some(0);
        if may_copy_any && filled_harness != Some(planned.harness) {
            filled_harness = Some(planned.harness);
            let first_of_harness = sources.partition_point(|other| other.harness < planned.harness);
            needed[first_of_harness..latest].fill(true);
        }
        let mut family = vec![latest];
        while let Some(member) = family.pop() {
            needed[member] |= member < latest;
            for link in links(&sources[member]) {
                family.extend(by_link.remove(&link).unwrap_or_default());
            }
        }
    }
    needed
}

fn links(planned: &PlannedSource) -> impl Iterator<Item = (HarnessIndex, Key)> {
    let session = planned.source.session_id.as_deref().map(Key::new);
    planned.source.lineage.iter().copied().chain(session).map(|key| (planned.harness, key))
}

#[cfg(test)]
mod tests {
    use harnesslens_adapter_api::Source;

    use super::*;

    /// Each word is a source, and each of its letters a lineage key. `?` has none.
    fn needed(sources: &str, wanted: usize) -> String {
        let found = |word: &str| {
            let keys = word.matches(char::is_alphabetic).map(Key::new);
            let source = Source::new(word).lineage(keys);
            PlannedSource::new(0.into(), source)
        };
        let sources: TiVec<_, _> = sources.split(' ').map(found).collect();
        let wanted: TiVec<_, _> = (0..sources.len()).map(|index| index == wanted).collect();
        with_originals(&sources, &wanted)
            .iter()
            .map(|&needed| if needed { 'x' } else { '.' })
            .collect()
    }

    #[test]
    fn ancestors_and_older_siblings_are_read_and_nothing_else() {
        assert_eq!(needed("a z ba ca db ed", 4), "x.xxx.");
    }

    #[test]
    fn an_unknown_lineage_needs_everything_older() {
        assert_eq!(needed("a b ? c", 2), "xxx.");
    }
}
