//! Asks adapters for the sources in their homes.

use std::{panic, thread};

use harnesslens_adapter_api::wire::{Discover, Message, Request};

use super::homes::{Home, Homes, OWN_HOME};
use super::obstacle::Obstacle;
use super::plan::{Plan, PlannedSource, Root};
use crate::index::HarnessIndex;
use crate::registry::Harnesses;
use crate::report::{DiagnosticCode, Hint, PendingDiagnostic};

/// A pattern can match thousands of homes.
const MOST_AT_ONCE: usize = 16;

impl Plan {
    pub(super) fn search_all(&mut self, harnesses: &Harnesses<'_>, homes: Homes, threads: usize) {
        self.search(harnesses, &homes.found, threads);
        for (harness, obstacle) in &homes.obstacles {
            self.add_obstacle(*harness, obstacle);
        }
        self.roots.extend(homes.unmatched);
        self.roots.sort_by_key(|root| root.harness);
    }

    /// Warns of each user's home that holds no session, and says if the user's own sessions are
    /// read beside those of a home that was named.
    pub(super) fn report_homes(&mut self, harnesses: &Harnesses<'_>) {
        let is_in = |planned: &PlannedSource, label: &str| planned.home.as_deref() == Some(label);
        for folder in harnesses.first().into_iter().flat_map(|harness| &harness.user_homes) {
            let label = folder.label();
            if !self.sources.iter().any(|planned| is_in(planned, &label)) {
                let message = "no session is in a harness's usual place below this folder";
                let warning = PendingDiagnostic::new(DiagnosticCode::EmptyHome, message);
                self.diagnostics.push(warning.path(&folder.path).hint(Hint::NameAsFolder));
            }
        }
        if harnesses.iter().all(|harness| harness.named_homes.is_empty()) {
            return;
        }
        let own = self.sources.iter().filter(|planned| is_in(planned, OWN_HOME));
        let mut ids: Vec<_> = own.map(|planned| harnesses[planned.harness].id()).collect();
        ids.dedup();
        if !ids.is_empty() {
            let message = format!("also read, from your own default homes: {}", ids.join(", "));
            let note = PendingDiagnostic::new(DiagnosticCode::OwnHomes, message);
            self.diagnostics.push(note.hint(Hint::LeaveOwnHomesOut));
        }
    }

    /// Adds what `homes` hold, in the order given.
    pub(super) fn search(&mut self, harnesses: &Harnesses<'_>, homes: &[Home], threads: usize) {
        for round in homes.chunks(MOST_AT_ONCE) {
            for (home, found) in round.iter().zip(list_side_by_side(harnesses, round, threads)) {
                let places = found.roots.iter().map(|root| &*root.path).chain([&*home.path]);
                let obstacles: Vec<_> = places.filter_map(Obstacle::before).collect();
                self.sources.extend(found.sources);
                self.roots.extend(found.roots);
                self.diagnostics.extend(found.diagnostics);
                for obstacle in &obstacles {
                    self.add_obstacle(home.harness, obstacle);
                }
            }
        }
    }

    /// Reports `obstacle` once, in place of all that could not be read behind it.
    fn add_obstacle(&mut self, harness: HarnessIndex, obstacle: &Obstacle) {
        self.diagnostics.retain(|diagnostic| {
            let is_replaced = diagnostic.code == DiagnosticCode::UnreadableFile
                && diagnostic.harness == Some(harness)
                && diagnostic.path.as_ref().is_some_and(|path| path.starts_with(&obstacle.path));
            !is_replaced
        });
        self.diagnostics.push(obstacle.diagnostic(harness));
    }
}

fn list_side_by_side(harnesses: &Harnesses<'_>, homes: &[Home], threads: usize) -> Vec<Plan> {
    thread::scope(|scope| {
        let mut running = Vec::new();
        for home in homes {
            // Most homes are absent, and a thread would cost more than asking about one.
            let deserves_thread = threads > 1 && home.path.exists();
            running
                .push(deserves_thread.then(|| scope.spawn(move || list(harnesses, home, threads))));
        }
        let mut found = Vec::new();
        for (home, thread) in homes.iter().zip(running) {
            found.push(match thread {
                Some(thread) => thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
                None => list(harnesses, home, threads),
            });
        }
        found
    })
}

fn list(harnesses: &Harnesses<'_>, home: &Home, threads: usize) -> Plan {
    let harness = home.harness;
    let request = Discover::new(&home.path, home.named, threads).user_home(home.user_home.as_ref());
    let mut found = Plan::default();
    let mut files = Vec::new();
    let outcome = harnesses[harness].ask(&Request::Discover(request), |message| match message {
        Message::Root(path) => found.roots.push(Root { harness, path }),
        Message::Source(source) => {
            found.sources.push(PlannedSource::new(harness, source).in_home(&home.label));
        }
        Message::File(path) => files.push(path),
        Message::Problem(problem) => {
            found.diagnostics.push(PendingDiagnostic::from_problem(harness, &problem, &files))
        }
        _ => {}
    });
    if let Err(reason) = outcome {
        found.diagnostics.push(PendingDiagnostic::adapter_failed(harness, &home.path, &reason));
    }
    found
}
