//! Which sources and sessions one pass is about.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use typed_index_collections::TiVec;

use super::session_table::SessionTable;
use crate::discover::{Plan, PlannedSource};
use crate::index::{HarnessIndex, SourceIndex};
use crate::price::Prices;
use crate::privacy;
use crate::registry::Harnesses;
use crate::report::{AcceptedWarnings, DiagnosticOptions};
use crate::select::Selection;

/// What all passes of one reader have in common.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub harnesses: &'a Harnesses<'a>,
    pub plan: &'a Plan,
    pub selection: &'a Selection,
    pub prices: &'a Prices,
    pub diagnostics: DiagnosticOptions,
    pub accepted: &'a AcceptedWarnings,
}

/// What a pass reports on. It may read more, to recognise copies.
pub struct PassScope {
    pub sources: TiVec<SourceIndex, bool>,
    sessions: SessionFilter,
}

enum SessionFilter {
    All,
    /// The whole ids are as they are shown.
    Matching {
        whole_ids: HashSet<String>,
        starts_of_ids: Vec<String>,
    },
    Only(HashSet<(HarnessIndex, String)>),
}

impl PassScope {
    /// The sources that can hold a selected session, going by what their adapter listed.
    pub fn new(plan: &Plan, selection: &Selection) -> Self {
        let sessions = if selection.session_ids.is_empty() {
            SessionFilter::All
        } else {
            let listed: HashSet<_> =
                plan.sources.iter().filter_map(|it| it.source.session_id.as_ref()).collect();
            let (whole_ids, starts_of_ids): (Vec<_>, _) =
                selection.session_ids.iter().cloned().partition(|id| listed.contains(id));
            let whole_ids = whole_ids.iter().map(|id| privacy::id(id).into_owned()).collect();
            SessionFilter::Matching { whole_ids, starts_of_ids }
        };
        let mut scope = Self { sources: TiVec::new(), sessions };
        for (index, planned) in plan.sources.iter_enumerated() {
            let may_hold_one = match listed_session(planned) {
                Some((harness, id)) => scope.has_session(harness, id),
                None => true,
            };
            scope
                .sources
                .push(may_hold_one && !planned.dedup_only && !plan.too_old.contains(&index));
        }
        scope
    }

    /// The sources that were last changed before the time window.
    pub fn too_old(plan: &Plan) -> Self {
        let sources = plan.sources.keys().map(|index| plan.too_old.contains(&index)).collect();
        Self { sources, sessions: SessionFilter::All }
    }

    /// The sessions that an earlier pass selected, with the `sources` that it reported on.
    pub fn exactly(table: &SessionTable, sources: TiVec<SourceIndex, bool>) -> Self {
        let selected = table.sessions().filter(|(_, session)| session.selected);
        let names = selected.map(|(_, session)| (session.harness, session.id.to_string()));
        Self { sources, sessions: SessionFilter::Only(names.collect()) }
    }

    pub fn has_session(&self, harness: HarnessIndex, id: &str) -> bool {
        match &self.sessions {
            SessionFilter::All => true,
            SessionFilter::Matching { whole_ids, starts_of_ids } => {
                let shown = privacy::id(id);
                whole_ids.contains(&*shown)
                    || starts_of_ids
                        .iter()
                        .any(|start| id.starts_with(start) || shown.starts_with(start))
            }
            SessionFilter::Only(names) => names.contains(&(harness, id.to_owned())),
        }
    }

    /// Leaves out the sessions that are listed as older than `count` others. Returns whether there
    /// were any.
    pub fn keep_newest(&mut self, plan: &Plan, count: usize) -> bool {
        // The plan is oldest first, so a session's first source tells when it began.
        let mut began = HashMap::default();
        for (index, planned) in plan.sources.iter_enumerated() {
            if self.sources[index]
                && let Some(session) = listed_session(planned)
                && let Some(started) = planned.source.started
            {
                began.entry(session).or_insert(started);
            }
        }
        if began.len() <= count {
            return false;
        }
        let mut starts: Vec<_> = began.values().copied().map(Reverse).collect();
        let (_, &mut Reverse(oldest_kept), _) = starts.select_nth_unstable(count.saturating_sub(1));
        for (index, planned) in plan.sources.iter_enumerated() {
            self.sources[index] &= match listed_session(planned).and_then(|it| began.get(&it)) {
                Some(&began) => began >= oldest_kept,
                None => planned.source.bytes != Some(0),
            };
        }
        true
    }
}

fn listed_session(planned: &PlannedSource) -> Option<(HarnessIndex, &str)> {
    Some((planned.harness, planned.source.session_id.as_deref()?))
}
