//! Pairs a field that a record lacks with a key of the same name elsewhere in that record.

use std::collections::BTreeSet;

use super::change::ChangeKind;
use super::object::{self, Object};
use super::record_changes::Placed;

/// How far below a new key a field is looked for.
const SEARCHED_DEPTH: usize = 3;
/// How many missing fields and new keys of one record are compared with each other.
const MOST_COMPARED: usize = 32;

/// Makes a rename of each missing field that has moved, and drops the new key that it has moved to.
/// Returns whether there was any.
pub(super) fn pair(changes: &mut Vec<Placed<'_>>) -> bool {
    let missing = distinct(changes, ChangeKind::MissingField);
    if missing.is_empty() {
        return false;
    }
    let new = distinct(changes, ChangeKind::NewField);
    let mut explained = BTreeSet::new();
    for Placed { change: lack, .. } in missing {
        let (Some(shape), Some(key)) = (&lack.shape, &lack.field) else { continue };
        let mut ways = Vec::new();
        for Placed { change: addition, part: value, .. } in &new {
            let (Some(new_shape), Some(new_key)) = (&addition.shape, &addition.field) else {
                continue;
            };
            let Some(start) = way_between(shape, new_shape) else { continue };
            let known = ways.len();
            find(key, new_key, value, start, SEARCHED_DEPTH, &mut ways);
            if ways.len() > known {
                explained.insert(addition.clone());
            }
        }
        let Some(found) = ways.first().cloned() else { continue };
        let candidates = if ways.len() > 1 { ways } else { Vec::new() };
        for Placed { change, .. } in changes.iter_mut().filter(|it| it.change == lack) {
            change.kind = ChangeKind::RenamedField;
            change.found = Some(found.clone());
            change.candidates.clone_from(&candidates);
        }
    }
    changes.retain(|placed| !explained.contains(&placed.change));
    !explained.is_empty()
}

fn distinct<'j>(changes: &[Placed<'j>], kind: ChangeKind) -> Vec<Placed<'j>> {
    let mut found: Vec<Placed<'j>> = Vec::new();
    for placed in changes.iter().filter(|placed| placed.change.kind == kind) {
        if found.len() < MOST_COMPARED && found.iter().all(|known| known.change != placed.change) {
            found.push(placed.clone());
        }
    }
    found
}

/// Adds each way to a key called `wanted`: the member `key` itself, or one in its `value`.
fn find(wanted: &str, key: &str, value: &str, start: String, depth: usize, ways: &mut Vec<String>) {
    let way = start + key;
    if key == wanted {
        return ways.push(way);
    }
    let Some(Ok(object)) = Object::parse(value).filter(|_| depth > 0) else { return };
    for (key, value) in object.members().filter(|(key, _)| object::is_key(key)) {
        if ways.len() < MOST_COMPARED {
            find(wanted, key, value, format!("{way}/"), depth - 1, ways);
        }
    }
}

/// Such as `../details/`. `None` if it would lead into or out of a list or a map.
pub(super) fn way_between(from: &str, to: &str) -> Option<String> {
    let from = keys(from);
    let to = keys(to);
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let mut passed = from[shared..].iter().chain(&to[shared..]);
    if shared == 0 || passed.any(|key| key.contains(['[', '*'])) {
        return None;
    }
    let mut way = "../".repeat(from.len() - shared);
    for key in &to[shared..] {
        way = way + key + "/";
    }
    Some(way)
}

/// The family and the keys of a shape, without its types.
fn keys(shape: &str) -> Vec<String> {
    let without_types: String =
        shape.split('(').map(|part| part.rsplit(')').next().unwrap_or_default()).collect();
    without_types.split('.').map(str::to_owned).collect()
}
