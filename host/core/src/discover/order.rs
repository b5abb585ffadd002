//! Puts sources in the order in which they are counted. The first to have an event has its original.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet, HashSetExt};

use super::plan::PlannedSource;

/// Drops any source that is listed twice, and sorts the rest by harness and then oldest first.
pub fn sort(sources: &mut Vec<PlannedSource>) {
    drop_repeats(sources);
    sources.sort_by_cached_key(beginning);
    for together in sources.chunk_by_mut(|a, b| beginning(a) == beginning(b)) {
        if together.len() > 1 {
            sort_by_size(together);
        }
    }
}

fn drop_repeats(sources: &mut Vec<PlannedSource>) {
    // Of two listings, the one that asks for the source stands.
    sources.sort_by_key(|planned| planned.dedup_only);
    let mut listed = HashSet::with_capacity(sources.len());
    let mut is_first = Vec::with_capacity(sources.len());
    for PlannedSource { harness, source, .. } in &*sources {
        is_first.push(listed.insert((harness, source.path.as_os_str(), &source.part)));
    }
    let mut is_first = is_first.into_iter();
    sources.retain(|_| is_first.next() == Some(true));
}

/// A source with no start comes late, and one that is known to be a copy after its equals. Stored
/// events come last, since a transcript has its text and the corrections of later releases.
fn beginning(planned: &PlannedSource) -> impl Ord + use<> {
    let source = &planned.source;
    let is_copy = source.copied_from_home.is_some();
    let is_stored = planned.stored.is_some();
    (
        planned.harness,
        is_stored,
        planned.is_export(),
        source.started.is_none(),
        source.started,
        is_copy,
    )
}

/// Sources that began at the same time are a session and its forks, or copies of one session.
///
/// The smallest session comes first, since a fork adds to what it copies. Within a session the
/// largest copy comes first, since its last call is the most complete.
fn sort_by_size(together: &mut [PlannedSource]) {
    let mut session_sizes = HashMap::default();
    for PlannedSource { source, .. } in &*together {
        let size = session_sizes.entry(source.session_id.clone()).or_default();
        *size = source.bytes.max(*size);
    }
    together.sort_by_cached_key(|PlannedSource { source, .. }| {
        let session = (session_sizes[&source.session_id], source.session_id.clone());
        let copy = (
            Reverse((source.running_total, source.bytes)),
            source.path.clone(),
            source.part.clone(),
        );
        (session, copy)
    });
}

#[cfg(test)]
mod tests {
    use harnesslens_adapter_api::{Source, Timestamp};

    use super::*;

    fn planned(path: &str, session: &str, started: Option<i64>, bytes: u64) -> PlannedSource {
        let source = Source::new(path).session_id(Some(session)).bytes(Some(bytes));
        let source = source.started(started.and_then(Timestamp::from_millis));
        PlannedSource::new(0.into(), source)
    }

    #[test]
    fn an_original_comes_before_its_backup_and_its_fork() {
        let mut sources = vec![
            planned("undated", "u", None, 1),
            planned("later", "l", Some(2), 1),
            planned("fork", "a", Some(1), 30),
            planned("backup", "z", Some(1), 10),
            planned("original", "z", Some(1), 20),
            planned("later", "l", Some(2), 1),
        ];
        sort(&mut sources);
        let paths: Vec<_> = sources.iter().map(|it| it.source.path.to_str().unwrap()).collect();
        assert_eq!(paths, ["original", "backup", "fork", "later", "undated"]);
    }
}
