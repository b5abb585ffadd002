//! Reads sources on several threads, and delivers their answers in order, in bounded memory.

use std::collections::VecDeque;
use std::{mem, thread};

use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use harnesslens_adapter_api::Wants;
use harnesslens_adapter_api::wire::{self, Malformed, Read, Request};

use crate::discover::Found;
use crate::exit::Failure;
use crate::registry::{Answers, Harness};

/// Small sources are handed out in runs of this size, so that threads seldom have to meet.
const RUN_BYTES: u64 = 4 << 20;
const RUN_SOURCES: usize = 64;
/// A reader hands over its pieces once they come to this much.
const PARCEL_BYTES: usize = 96 << 10;
/// How far a reader may get ahead of the delivery, in parcels.
const PARCELS_AHEAD: usize = 16;
/// An answer is held back until it has ended well, or has grown to this size. So an adapter that
/// fails on a source leaves no part of it in the figures, unless the source is very long.
const HELD_BYTES: usize = 4 << 20;

/// A part of the answer for one source.
pub enum Piece {
    Batch(Vec<u8>),
    End(Result<(), String>),
}

/// Calls `deliver` with every piece of each of `sources` that `order` names, in that order.
pub fn read(
    harnesses: &[Harness<'_>],
    sources: &[Found],
    order: &[usize],
    wants: &(impl Fn(usize) -> Wants + Sync),
    threads: usize,
    mut deliver: impl FnMut(usize, Piece) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let runs = runs(sources, order);
    let threads = threads.min(runs.len());
    let (jobs, queue) = unbounded::<(&[usize], Sender<Vec<Piece>>)>();
    let request = |&source: &usize| {
        Request::Read(Read::new(sources[source].source.clone(), wants(source))).to_bytes()
    };
    let work = || {
        for (run, parcels) in &queue {
            let harness = &harnesses[sources[run[0]].harness];
            let mut courier = Courier::new(parcels, harness.is_drop_in());
            let requests: Vec<_> = run.iter().map(request).collect();
            harness.answer(&requests, &mut courier);
            courier.send();
        }
    };

    thread::scope(|scope| {
        // Leaving the closure drops the channels, which stops the readers.
        let jobs = jobs;
        for _ in 0..threads {
            scope.spawn(work);
        }
        let mut runs = runs.into_iter();
        let mut started: VecDeque<(&[usize], Receiver<Vec<Piece>>)> = VecDeque::new();
        loop {
            for run in runs.by_ref().take(3 * threads - started.len()) {
                let (sender, receiver) = bounded(PARCELS_AHEAD);
                jobs.send((run, sender)).expect("the queue outlives this scope");
                started.push_back((run, receiver));
            }
            let Some((run, parcels)) = started.pop_front() else { return Ok(()) };
            let mut pieces = parcels.iter().flatten();
            for &source in run {
                for piece in pieces.by_ref() {
                    let last = matches!(piece, Piece::End(_));
                    deliver(source, piece)?;
                    if last {
                        break;
                    }
                }
            }
        }
    })
}

/// Cuts `order` into runs, each of one harness.
fn runs<'o>(sources: &[Found], order: &'o [usize]) -> Vec<&'o [usize]> {
    let (mut bytes, mut count) = (0_u64, 0);
    let together = |&previous: &usize, &next: &usize| {
        bytes = bytes.saturating_add(sources[previous].source.bytes.unwrap_or(0));
        count += 1;
        let same_harness = sources[previous].harness == sources[next].harness;
        let together = same_harness && bytes < RUN_BYTES && count < RUN_SOURCES;
        if !together {
            (bytes, count) = (0, 0);
        }
        together
    };
    order.chunk_by(together).collect()
}

struct Courier {
    parcels: Sender<Vec<Piece>>,
    parcel: Vec<Piece>,
    bytes: usize,
    open: bool,
    /// Whether batches are decoded on trial, so that a malformed one is found while they are held.
    wary: bool,
    answer: Answer,
}

/// The answer that is arriving.
#[derive(Default)]
struct Answer {
    held: Vec<Vec<u8>>,
    bytes: usize,
    malformed: Option<Malformed>,
}

impl Courier {
    fn new(parcels: Sender<Vec<Piece>>, wary: bool) -> Self {
        Self { parcels, parcel: Vec::new(), bytes: 0, open: true, wary, answer: Answer::default() }
    }

    fn release_held(&mut self) {
        for batch in mem::take(&mut self.answer.held) {
            self.bytes += batch.len().max(size_of::<Piece>());
            self.parcel.push(Piece::Batch(batch));
            if self.bytes >= PARCEL_BYTES {
                self.send();
            }
        }
    }

    fn send(&mut self) {
        self.bytes = 0;
        self.open = self.open && self.parcels.send(mem::take(&mut self.parcel)).is_ok();
    }
}

impl Answers for Courier {
    fn batch(&mut self, batch: &[u8]) -> bool {
        let answer = &mut self.answer;
        // Most answers are one batch, and decoding each twice would slow every drop-in by a tenth.
        if self.wary && (1..=HELD_BYTES).contains(&answer.bytes) {
            answer.malformed = wire::messages(batch, drop).err();
            if answer.malformed.is_some() {
                return false;
            }
        }
        answer.held.push(batch.to_vec());
        answer.bytes = answer.bytes.saturating_add(batch.len().max(size_of::<Piece>()));
        if answer.bytes > HELD_BYTES {
            self.release_held();
        }
        self.open
    }

    fn end(&mut self, outcome: Result<(), String>) -> bool {
        if outcome.is_ok() {
            self.release_held();
        }
        let Answer { bytes, malformed, .. } = mem::take(&mut self.answer);
        self.parcel.push(Piece::End(outcome.map_err(|reason| match malformed {
            Some(malformed) => malformed.to_string(),
            None if bytes > HELD_BYTES => format!("{reason}; what it had sent by then is counted"),
            None => reason,
        })));
        self.open
    }

    fn restart(&mut self) -> bool {
        let possible = self.open && self.answer.bytes <= HELD_BYTES;
        if possible {
            self.answer = Answer::default();
        }
        possible
    }
}
