//! Asks adapters for the sources in their homes.

use std::thread;

use harnesslens_adapter_api::wire::{Discover, Message, Request};

use super::homes::{Home, Homes};
use super::obstacle::Obstacle;
use super::{Found, Plan, Root};
use crate::registry::Harness;
use crate::report::{Code, Finding};

/// A pattern can match thousands of homes.
const MOST_AT_ONCE: usize = 16;

impl Plan {
    pub(super) fn search_all(&mut self, harnesses: &[Harness<'_>], homes: Homes, threads: usize) {
        self.search(harnesses, &homes.found, threads);
        for (harness, obstacle) in &homes.obstacles {
            self.add_obstacle(*harness, obstacle);
        }
        self.roots.extend(homes.unmatched);
        self.roots.sort_by_key(|root| root.harness);
    }

    /// Lists `homes` side by side, and adds what they hold in the order given.
    pub(super) fn search(&mut self, harnesses: &[Harness<'_>], homes: &[Home], threads: usize) {
        let list = |home: &Home| Self::of_home(&harnesses[home.harness], home, threads);
        for round in homes.chunks(MOST_AT_ONCE) {
            let lists: Vec<Self> = thread::scope(|scope| {
                let spawn = |home: &Home| threads > 1 && home.path.exists();
                let running: Vec<_> = round
                    .iter()
                    .map(|home| spawn(home).then(|| scope.spawn(|| list(home))))
                    .collect();
                let finished = running.into_iter().map(|thread| thread?.join().ok());
                finished
                    .zip(round)
                    .map(|(listed, home)| listed.unwrap_or_else(|| list(home)))
                    .collect()
            });
            for (list, home) in lists.into_iter().zip(round) {
                let places = list.roots.iter().map(|root| &*root.path).chain([&*home.path]);
                let obstacles: Vec<_> = places.filter_map(Obstacle::before).collect();
                self.sources.extend(list.sources);
                self.roots.extend(list.roots);
                self.findings.extend(list.findings);
                obstacles.iter().for_each(|obstacle| self.add_obstacle(home.harness, obstacle));
            }
        }
    }

    fn of_home(adapter: &Harness<'_>, home: &Home, threads: usize) -> Self {
        let (mut list, mut files, harness) = (Self::default(), Vec::new(), home.harness);
        let request = Discover::new(&home.path, home.named, threads);
        let request = Request::Discover(request.user_home(home.user_home.as_ref()));
        let outcome = adapter.ask(&request, |message| match message {
            Message::Root(path) => list.roots.push(Root { harness, path }),
            Message::Source(source) => {
                list.sources.push(Found { harness, source, witness_only: false })
            }
            Message::File(path) => files.push(path),
            Message::Problem(problem) => list.findings.push(Finding::of(harness, &problem, &files)),
            _ => {}
        });
        if let Err(reason) = outcome {
            list.findings.push(Finding::adapter_failed(harness, &home.path, &reason));
        }
        list
    }

    /// Reports `obstacle` once, in place of all that could not be read behind it.
    fn add_obstacle(&mut self, harness: usize, obstacle: &Obstacle) {
        self.findings.retain(|finding| {
            let is_behind = finding.path.as_ref().is_some_and(|it| it.starts_with(&obstacle.path));
            !(is_behind && finding.harness == Some(harness) && finding.code == Code::UnreadableFile)
        });
        self.findings.push(obstacle.finding(harness));
    }
}
