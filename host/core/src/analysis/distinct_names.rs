//! Bounds the models, tools and branches that figures are split by, since each costs a kilobyte.

use std::sync::Arc;

use foldhash::HashSet;

const MAX_NAMES: usize = 100_000;
/// What the names past the limit are counted as.
const OTHER: &str = "(other)";

#[derive(Default)]
pub(super) struct DistinctNames {
    known: HashSet<Arc<str>>,
    other: Option<Arc<str>>,
}

impl DistinctNames {
    /// Replaces `name` if it is past the limit.
    pub(super) fn admit(&mut self, name: &mut Arc<str>) {
        if self.known.len() < MAX_NAMES {
            self.known.insert(Arc::clone(name));
        } else if !self.known.contains(name) {
            *name = Arc::clone(self.other.get_or_insert_with(|| OTHER.into()));
        }
    }

    pub(super) fn limit_met(&self) -> Option<String> {
        self.other.as_ref().map(|other| {
            format!(
                "the names of models, tools and branches past the limit of {MAX_NAMES} are \
                 counted together as `{other}`; the totals are whole"
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_name_past_the_limit_is_replaced() {
        let mut names = DistinctNames::default();
        let mut admitted = |name: String| {
            let mut name = Arc::from(name);
            names.admit(&mut name);
            (name.to_string(), names.limit_met().is_some())
        };
        for number in (0..100_000).chain([7]) {
            assert_eq!(admitted(number.to_string()), (number.to_string(), false));
        }
        assert_eq!(admitted("new".into()), ("(other)".into(), true));
    }
}
