//! Pairs the fields that an object lacks with the keys that it has gained.

use super::known_field::KnownField;
use super::object::{self, Member, Object};
use super::record_changes::RecordChanges;

/// How many other keys the finding of an ambiguous rename names.
const MAX_RIVALS: usize = 7;

/// Reports each absent field that an unknown key seems to have replaced, and removes the two from
/// their lists. Required fields are paired first, and then the most similar names.
pub(super) fn pair<'j>(
    absent: &mut Vec<KnownField<'_, '_>>,
    unknown_keys: &mut Vec<Member<'_, 'j>>,
    object: &Object<'_>,
    changes: &mut RecordChanges<'j, '_>,
) {
    // The keys that were paired without certainty may still belong to other fields.
    let mut doubtful = Vec::new();
    loop {
        let pairs =
            (0..absent.len()).flat_map(|old| (0..unknown_keys.len()).map(move |new| (old, new)));
        let best = pairs
            .filter(|&(old, new)| absent[old].may_be_renamed_to(unknown_keys[new], object))
            .max_by_key(|&(old, new)| absent[old].claim_to(unknown_keys[new].0, object));
        let Some((old, new)) = best else { return };
        let old = absent.remove(old);
        let new = unknown_keys.remove(new);
        let is_alike = object::alike(old.key(), new.0);

        let mut rival_keys: Vec<_> = unknown_keys.iter().chain(&doubtful).copied().collect();
        rival_keys.retain(|&other| {
            old.may_be_renamed_to(other, object) && (!is_alike || object::alike(old.key(), other.0))
        });
        let claim = old.claim_to(new.0, object);
        let has_rival_field = absent.iter().any(|other| {
            let rival = other.claim_to(new.0, object);
            other.may_be_renamed_to(new, object)
                && rival.0 == claim.0
                && (!is_alike || rival == claim)
        });
        let mut change = old.rename(new, object);
        if has_rival_field || !rival_keys.is_empty() {
            rival_keys.truncate(MAX_RIVALS);
            change.candidates = rival_keys.iter().chain([&new]).map(|it| it.0.into()).collect();
            change.candidates.sort_unstable();
            doubtful.push(new);
        }
        changes.add(change, new.1);
    }
}
