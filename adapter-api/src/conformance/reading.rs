//! All that an adapter says about a home, held in memory for a test to look at.

use std::path::Path;

use crate::abi::ModuleRef;
use crate::event::Event;
use crate::wire::{self, Discover, Endpoint, Message, Place, Problem, Read, Request, Scope, Tally};
use crate::{Adapter, NativePath, Source, Wants};

/// An adapter's answers for every source of a home, copies included.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reading {
    /// Each source with the batches of its answer, oldest source first.
    answers: Vec<(Source, Vec<Vec<u8>>)>,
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

    /// Reads `home` with an adapter that is loaded elsewhere.
    pub fn through(adapter: &mut dyn Endpoint, home: &Path, wants: Wants) -> Result<Self, String> {
        let mut sources = Vec::new();
        adapter.each(&Request::Discover(Discover::new(home, true, 1_usize)), &mut |message| {
            if let Message::Source(source) = message {
                sources.push(source);
            }
        })?;
        sources.sort_by_key(|source| (source.started, source.path.clone(), source.part.clone()));

        let mut answers = Vec::new();
        for source in sources {
            let mut batches = Vec::new();
            adapter.call(&Request::Read(Read::new(source.clone(), wants)), &mut |batch| {
                batches.push(batch.to_vec());
                true
            })?;
            for batch in &batches {
                wire::messages(batch, drop).map_err(|malformed| malformed.to_string())?;
            }
            answers.push((source, batches));
        }
        Ok(Self { answers })
    }

    /// The sources that were listed.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.answers.iter().map(|(source, _)| source)
    }

    /// Each source with the messages of its answer.
    pub(super) fn answers(&self) -> impl Iterator<Item = (&Source, Vec<Message<'_>>)> {
        self.answers.iter().map(|(source, batches)| {
            let mut messages = Vec::new();
            for batch in batches {
                wire::messages(batch, |message| messages.push(message)).expect("decoded before");
            }
            (source, messages)
        })
    }

    /// Every event, in the order in which it was emitted.
    pub fn events(&self) -> Vec<Seen<'_>> {
        let mut events = Vec::new();
        for (_, messages) in self.answers() {
            let (mut scope, mut files) = (None, Vec::new());
            for message in messages {
                match message {
                    Message::Scope(entered) => scope = Some(entered),
                    Message::File(path) => files.push(path),
                    Message::Event((place, event)) => {
                        let file = files.get(place.file as usize).cloned();
                        events.push(Seen { event, scope: scope.clone(), file, place });
                    }
                    _ => {}
                }
            }
        }
        events
    }

    /// Every problem that was reported while reading.
    pub fn problems(&self) -> Vec<Problem<'_>> {
        let problem = |message| match message {
            Message::Problem(problem) => Some(problem),
            _ => None,
        };
        self.answers().flat_map(|(_, messages)| messages).filter_map(problem).collect()
    }

    /// The account of every file.
    pub fn tallies(&self) -> Vec<Tally<'_>> {
        let tally = |message| match message {
            Message::Tally(tally) => Some(tally),
            _ => None,
        };
        self.answers().flat_map(|(_, messages)| messages).filter_map(tally).collect()
    }
}
