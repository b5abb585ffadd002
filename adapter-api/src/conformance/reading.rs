//! All that an adapter says about a home, held in memory for a test to look at.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::answer::{self, Answer};
use crate::abi::ModuleRef;
use crate::event::Event;
use crate::wire::{Endpoint, Place, Problem, Retraction, Scope, Tally};
use crate::{Adapter, NativePath, Source, Wants};

/// An adapter's answers for every source of a home, copies included.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    /// Each source with its answer, oldest source first.
    answers: Vec<(Source, Answer)>,
}

/// An event of a [`Reading`], with whose it is and where it stands.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Seen<'a> {
    /// The event.
    pub event: Event<'a>,
    /// Its session and agent, unless the adapter entered none.
    pub scope: Option<Scope<'a>>,
    /// Its file, unless the adapter declared none.
    pub file: Option<NativePath>,
    /// Its record.
    pub place: Place<'a>,
}

impl Reading {
    /// Reads the harness's folder `home` with `A`, through the ABI.
    ///
    /// # Panics
    /// If the adapter fails.
    #[track_caller]
    pub fn of<A: Adapter>(home: impl AsRef<Path>, wants: Wants) -> Self {
        Self::through(&mut ModuleRef::of::<A>(), home.as_ref(), wants).expect("the adapter failed")
    }

    /// Reads a temporary home that holds `files`: each a path relative to the home, and its
    /// contents. The files are new, so a last line that is cut short counts as still being written.
    ///
    /// # Panics
    /// If a file cannot be written, or the adapter fails.
    #[track_caller]
    pub fn of_files<A: Adapter>(
        files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
        wants: Wants,
    ) -> Self {
        let home = tempfile::tempdir().expect("cannot create a temporary folder");
        for (path, contents) in files {
            let path = home.path().join(path);
            if let Some(folder) = path.parent() {
                fs::create_dir_all(folder).expect("cannot create a folder of the home");
            }
            fs::write(path, contents).expect("cannot write a file of the home");
        }
        Self::of::<A>(home.path(), wants)
    }

    /// Reads `home` with an adapter that is loaded elsewhere.
    pub fn through(adapter: &mut dyn Endpoint, home: &Path, wants: Wants) -> Result<Self, String> {
        let mut answers = Vec::new();
        for source in answer::discover(adapter, home)? {
            let answer = Answer::read(adapter, &source, wants)?;
            answers.push((source, answer));
        }
        Ok(Self { answers })
    }

    /// The sources that were listed.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.answers.iter().map(|(source, _)| source)
    }

    /// Every event, in the order in which it was emitted.
    pub fn events(&self) -> Vec<Seen<'_>> {
        self.answers.iter().flat_map(|(_, answer)| answer.decode().events).collect()
    }

    /// The events that a host counts: of those that are not marked as copies, the first of each
    /// kind and key.
    pub fn counted(&self) -> Vec<Seen<'_>> {
        let mut keys = HashSet::new();
        let mut events = self.events();
        events.retain(|Seen { event, .. }| {
            !event.replayed && keys.insert((event.body.tag().to_owned(), event.key))
        });
        events
    }

    /// Every problem that was reported while reading.
    pub fn problems(&self) -> Vec<Problem<'_>> {
        self.answers.iter().flat_map(|(_, answer)| answer.decode().problems).collect()
    }

    /// Every retraction, if [`Wants::retractions`] was set.
    pub fn retractions(&self) -> Vec<Retraction<'_>> {
        self.answers.iter().flat_map(|(_, answer)| answer.decode().retractions).collect()
    }

    /// Every former name of a session or agent, if [`Wants::retractions`] was set.
    pub fn former_scopes(&self) -> Vec<Scope<'_>> {
        self.answers.iter().flat_map(|(_, answer)| answer.decode().former_scopes).collect()
    }

    /// The account of every file.
    pub fn tallies(&self) -> Vec<Tally<'_>> {
        self.answers.iter().flat_map(|(_, answer)| answer.decode().tallies).collect()
    }
}
