//! Which sources and sessions one pass is about.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::Outcome;
use crate::discover::{Found, Plan};
use crate::select::Selection;

/// What a pass reports on. It may read more, to recognise copies.
pub struct Wanted {
    /// For each source of the plan.
    pub sources: Vec<bool>,
    sessions: Sessions,
}

enum Sessions {
    All,
    /// Each an id, and whether it is whole or only the start of one.
    Matching(Vec<(String, bool)>),
    Only(HashSet<(usize, String)>),
}

impl Wanted {
    /// The sources that can hold a selected session, going by what their adapter listed.
    ///
    /// With `newest`, sessions that are listed as older than that many others are left out, and
    /// the second value says whether there were any.
    pub fn by_selection(plan: &Plan, selection: &Selection, newest: Option<usize>) -> (Self, bool) {
        let is_listed = |id: &String| {
            plan.sources.iter().any(|found| found.source.session_id.as_ref() == Some(id))
        };
        let sessions = match selection.session_ids.as_slice() {
            [] => Sessions::All,
            ids => Sessions::Matching(ids.iter().map(|id| (id.clone(), is_listed(id))).collect()),
        };
        let mut wanted = Self { sources: Vec::new(), sessions };
        let may_hold = |found: &Found| {
            listed_session(found).is_none_or(|(harness, id)| wanted.session(harness, id))
        };
        wanted.sources =
            plan.sources.iter().map(|found| !found.witness_only && may_hold(found)).collect();
        let more = newest.is_some_and(|newest| wanted.keep_newest(plan, newest));
        (wanted, more)
    }

    /// The sessions that a survey selected, with the sources that its report is about.
    pub fn as_surveyed(survey: &Outcome) -> Self {
        let selected = survey.roster.sessions().filter(|(_, session)| session.selected);
        let names = selected.map(|(_, session)| (session.harness, session.id.to_string()));
        Self { sources: survey.reported_sources.clone(), sessions: Sessions::Only(names.collect()) }
    }

    pub fn session(&self, harness: usize, id: &str) -> bool {
        match &self.sessions {
            Sessions::All => true,
            Sessions::Matching(ids) => ids
                .iter()
                .any(|(given, whole)| if *whole { id == given } else { id.starts_with(given) }),
            Sessions::Only(names) => names.contains(&(harness, id.to_owned())),
        }
    }

    fn keep_newest(&mut self, plan: &Plan, count: usize) -> bool {
        // The plan is oldest first, so a session's first source tells when it began.
        let mut began = HashMap::default();
        for (found, _) in plan.sources.iter().zip(&self.sources).filter(|(_, wanted)| **wanted) {
            if let Some((session, started)) = listed_session(found).zip(found.source.started) {
                began.entry(session).or_insert(started);
            }
        }
        let mut starts: Vec<_> = began.values().copied().map(Reverse).collect();
        if starts.len() <= count {
            return false;
        }
        let Reverse(oldest_kept) = *starts.select_nth_unstable(count.saturating_sub(1)).1;
        for (found, wanted) in plan.sources.iter().zip(&mut self.sources) {
            let began = listed_session(found).and_then(|session| began.get(&session));
            *wanted &= began.map_or(found.source.bytes != Some(0), |&began| began >= oldest_kept);
        }
        true
    }
}

fn listed_session(found: &Found) -> Option<(usize, &str)> {
    Some((found.harness, found.source.session_id.as_deref()?))
}
