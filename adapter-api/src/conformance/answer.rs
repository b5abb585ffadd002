//! Asks an adapter, and holds what it says about one source.

use std::path::Path;

use super::Seen;
use crate::wire::{
    self, Discover, Endpoint, Identify, Message, Place, Problem, Read, Request, Retraction, Scope,
    Tally,
};
use crate::{NativePath, Source, Wants};

/// The sources of `home`, oldest first.
pub(super) fn discover(adapter: &mut dyn Endpoint, home: &Path) -> Result<Vec<Source>, String> {
    let mut found = sources(adapter, &Request::Discover(Discover::new(home, true, 1_usize)))?;
    found.sort_by_key(|source| (source.started, source.path.clone(), source.part.clone()));
    Ok(found)
}

pub(super) fn identify(adapter: &mut dyn Endpoint, file: &Path) -> Result<Vec<Source>, String> {
    sources(adapter, &Request::Identify(Identify::new(file)))
}

fn sources(adapter: &mut dyn Endpoint, request: &Request<'_>) -> Result<Vec<Source>, String> {
    let mut sources = Vec::new();
    adapter.each(request, &mut |message| {
        if let Message::Source(source) = message {
            sources.push(source);
        }
    })?;
    Ok(sources)
}

/// The batches of one read, all well-formed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Answer(Vec<Vec<u8>>);

/// The messages of an [`Answer`], by kind.
#[derive(Default)]
pub(super) struct Decoded<'a> {
    pub(super) files: Vec<NativePath>,
    pub(super) events: Vec<Seen<'a>>,
    pub(super) natives: Vec<Place<'a>>,
    pub(super) problems: Vec<Problem<'a>>,
    pub(super) tallies: Vec<Tally<'a>>,
    pub(super) retractions: Vec<Retraction<'a>>,
    pub(super) former_scopes: Vec<Scope<'a>>,
}

impl Answer {
    pub(super) fn read(
        adapter: &mut dyn Endpoint,
        source: &Source,
        wants: Wants,
    ) -> Result<Self, String> {
        let mut batches = Vec::new();
        adapter.call(&Request::Read(Read::new(source.clone(), wants)), &mut |batch| {
            batches.push(batch.to_vec());
            true
        })?;
        for batch in &batches {
            wire::messages(batch, drop).map_err(|malformed| malformed.to_string())?;
        }
        Ok(Self(batches))
    }

    pub(super) fn decode(&self) -> Decoded<'_> {
        let mut decoded = Decoded::default();
        let mut scope = None;
        for batch in &self.0 {
            let sorted = wire::messages(batch, |message| match message {
                Message::Scope(entered) => scope = Some(entered),
                Message::File(path) => decoded.files.push(path),
                Message::Event((place, event)) => {
                    let file = decoded.files.get(place.file as usize).cloned();
                    decoded.events.push(Seen { event, scope: scope.clone(), file, place });
                }
                Message::Native(native) => decoded.natives.push(native.place),
                Message::Problem(problem) => decoded.problems.push(problem),
                Message::Tally(tally) => decoded.tallies.push(tally),
                Message::Retraction(retraction) => decoded.retractions.push(retraction),
                Message::FormerScope(former) => decoded.former_scopes.push(former),
                _ => {}
            });
            sorted.expect("every batch was decoded when it arrived");
        }
        decoded
    }
}

impl Decoded<'_> {
    pub(super) fn file(&self, number: u32) -> Option<&Path> {
        self.files.get(number as usize).map(|path| &**path)
    }
}

/// A [`Place`] that can be the key of a map.
pub(super) type PlaceKey<'a> = (u32, Option<u64>, Option<&'a str>);

pub(super) fn place_key<'a>(place: &'a Place<'_>) -> PlaceKey<'a> {
    (place.file, place.line, place.pointer.as_deref())
}
