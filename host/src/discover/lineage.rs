//! Which other sources must be read for the copies in the wanted ones to be recognised.

use foldhash::{HashMap, HashMapExt};
use harnesslens_adapter_api::Key;

use super::Found;

/// For each of `sources`, whether it is `wanted` or may hold the original of an event in one that
/// is. Only an earlier source can, and only one that a chain of lineage keys leads to.
pub fn with_originals(sources: &[Found], wanted: &[bool]) -> Vec<bool> {
    let mut needed = wanted.to_vec();
    if wanted.iter().all(|&wanted| wanted) {
        return needed;
    }
    let mut sharing: HashMap<(usize, Key), Vec<usize>> = HashMap::with_capacity(sources.len());
    for (index, found) in sources.iter().enumerate() {
        links(found).for_each(|link| sharing.entry(link).or_default().push(index));
    }

    // Going from the last to the first, a family is met first through its latest wanted member.
    for latest in (0..sources.len()).rev().filter(|&index| wanted[index]) {
        let found = &sources[latest];
        if found.source.lineage.is_empty() && found.source.bytes != Some(0) {
            let first = sources.partition_point(|other| other.harness < found.harness);
            needed[first..latest].fill(true);
        }
        let mut family = vec![latest];
        while let Some(member) = family.pop() {
            needed[member] |= member < latest;
            family
                .extend(links(&sources[member]).filter_map(|link| sharing.remove(&link)).flatten());
        }
    }
    needed
}

fn links(found: &Found) -> impl Iterator<Item = (usize, Key)> {
    let session = found.source.session_id.as_deref().map(Key::new);
    found.source.lineage.iter().copied().chain(session).map(|key| (found.harness, key))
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
            Found { harness: 0, source, witness_only: false }
        };
        let sources: Vec<_> = sources.split(' ').map(found).collect();
        let wanted: Vec<_> = (0..sources.len()).map(|index| index == wanted).collect();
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
