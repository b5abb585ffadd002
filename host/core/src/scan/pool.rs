//! Reads sources on several threads, and delivers their answers in order, in bounded memory.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::{mem, thread};

use crossbeam_channel::{Sender, bounded, unbounded};
use harnesslens_adapter_api::Wants;
use harnesslens_adapter_api::wire::{self, Malformed, Read, Repair, Request};

use super::scope::Setting;
use super::stored::{Piece, StoredEvent, StoredReader};
use crate::discover::{Plan, PlannedSource, Stored};
use crate::index::SourceIndex;
use crate::registry::{Answers, Harnesses};

/// Small sources are handed out in runs of this size, so that threads seldom have to meet.
const RUN_BYTES: u64 = 4 << 20;
const RUN_SOURCES: usize = 64;
/// How many runs are under way for each thread.
const RUNS_PER_THREAD: usize = 3;
/// A thread hands over its batches once they come to this much.
const CHUNK_BYTES: usize = 96 << 10;
/// How far a thread may get ahead of the delivery, in chunks.
const CHUNKS_AHEAD: usize = 16;
/// The same for a lone thread, whose every wait delays the result, as while the ledger grows.
const CHUNKS_AHEAD_ALONE: usize = 96;
/// An answer is held back until it has ended well, or has grown to this size. So an adapter that
/// fails on a source leaves no part of it in the figures, unless the source is very long.
const HELD_BYTES: usize = 4 << 20;

/// One source to read.
pub struct Job<'a> {
    pub index: SourceIndex,
    pub planned: &'a PlannedSource,
    pub wants: Wants,
    pub repairs: Option<&'a Vec<Repair>>,
}

/// What comes of reading a source.
pub enum ReadEvent {
    Batch(Vec<u8>),
    Stored(StoredEvent),
    End(Result<(), String>),
    /// Follows an `End`, with the message to give. Nothing is missing from the answers.
    WorkerReplaced(String),
}

/// Calls `deliver` with all that comes of each of `jobs`, in their order.
pub fn read<E>(
    setting: Setting<'_>,
    jobs: &[Job<'_>],
    threads: usize,
    mut deliver: impl FnMut(SourceIndex, ReadEvent) -> Result<(), E>,
) -> Result<(), E> {
    let Setting { harnesses, plan, .. } = setting;
    let runs = runs(jobs);
    let threads = threads.min(runs.len());
    let chunks_ahead = if runs.len() == 1 { CHUNKS_AHEAD_ALONE } else { CHUNKS_AHEAD };
    thread::scope(|scope| {
        // Leaving this closure drops the channels, which stops the threads.
        let (queue, waiting_runs) = unbounded::<(&[Job<'_>], _)>();
        for _ in 0..threads {
            let waiting_runs = waiting_runs.clone();
            scope.spawn(move || {
                for (run, chunks) in waiting_runs {
                    match &run[0].planned.stored {
                        Some(stored) => read_stored(harnesses, plan, &run[0], stored, chunks),
                        None => read_run(harnesses, run, chunks),
                    }
                }
            });
        }
        let mut runs = runs.into_iter();
        let mut started = VecDeque::new();
        loop {
            for run in runs.by_ref().take(RUNS_PER_THREAD * threads - started.len()) {
                let (sender, receiver) = bounded(chunks_ahead);
                queue.send((run, sender)).expect("this scope holds a receiver");
                started.push_back((run, receiver));
            }
            let Some((run, chunks)) = started.pop_front() else { return Ok(()) };
            let mut ended = 0;
            for event in chunks.into_iter().flatten() {
                let job = &run[ended.min(run.len() - 1)];
                ended += usize::from(matches!(event, ReadEvent::End(_)));
                deliver(job.index, event)?;
            }
        }
    })
}

fn read_run(harnesses: &Harnesses<'_>, run: &[Job<'_>], chunks: Sender<Vec<ReadEvent>>) {
    let harness = &harnesses[run[0].planned.harness];
    let mut requests = Vec::with_capacity(run.len());
    for job in run {
        let read = Read::new(job.planned.source.clone(), job.wants);
        let repairs = job.repairs.into_iter().flatten().cloned();
        requests.push(Request::Read(read.repairs(repairs)).to_bytes());
    }
    let mut sender = BatchSender::new(chunks, harness.is_drop_in());
    harness.answer(&requests, &mut sender);
    sender.send();
}

fn read_stored(
    harnesses: &Harnesses<'_>,
    plan: &Plan,
    job: &Job<'_>,
    stored: &Stored,
    chunks: Sender<Vec<ReadEvent>>,
) {
    let mut sender = BatchSender::new(chunks, false);
    let mut reader = StoredReader {
        harness: harnesses[job.planned.harness].id(),
        best_records: &plan.best_records,
        wants: job.wants,
        send: &mut |piece| {
            match piece {
                Piece::Event(event) => sender.push(event.row.bytes(), ReadEvent::Stored(event)),
                Piece::Message(message) => sender.push(0, ReadEvent::Batch(message.to_batch())),
            }
            if sender.open { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        },
    };
    reader.read(stored, &job.planned.source.path);
    sender.push(0, ReadEvent::End(Ok(())));
    sender.send();
}

/// Cuts `jobs` into runs, each of one harness. A source of stored events is a run of its own.
fn runs<'j, 'a>(jobs: &'j [Job<'a>]) -> Vec<&'j [Job<'a>]> {
    let mut runs = Vec::new();
    let mut start = 0;
    let mut bytes = 0_u64;
    for (at, job) in jobs.iter().enumerate() {
        bytes = bytes.saturating_add(job.planned.source.bytes.unwrap_or(0));
        let end = at + 1;
        let is_last_of_kind = jobs.get(end).is_none_or(|next| {
            next.planned.harness != job.planned.harness || next.planned.stored.is_some()
        });
        if is_last_of_kind || bytes >= RUN_BYTES || end - start >= RUN_SOURCES {
            runs.push(&jobs[start..end]);
            start = end;
            bytes = 0;
        }
    }
    runs
}

/// Gathers an adapter's batches into chunks, and sends those to the thread that delivers them.
struct BatchSender {
    chunks: Sender<Vec<ReadEvent>>,
    chunk: Vec<ReadEvent>,
    bytes: usize,
    open: bool,
    /// Whether batches are decoded on arrival too, to find a malformed one while the answer is held.
    validate_batches: bool,
    answer: Answer,
}

/// The answer that is arriving.
#[derive(Default)]
struct Answer {
    held: Vec<Vec<u8>>,
    bytes: usize,
    malformed: Option<Malformed>,
}

impl BatchSender {
    fn new(chunks: Sender<Vec<ReadEvent>>, validate_batches: bool) -> Self {
        Self {
            chunks,
            chunk: Vec::new(),
            bytes: 0,
            open: true,
            validate_batches,
            answer: Answer::default(),
        }
    }

    fn forward_held(&mut self) {
        for batch in mem::take(&mut self.answer.held) {
            self.push(batch.len(), ReadEvent::Batch(batch));
        }
    }

    fn push(&mut self, bytes: usize, event: ReadEvent) {
        self.bytes += bytes.max(size_of::<ReadEvent>());
        self.chunk.push(event);
        if self.bytes >= CHUNK_BYTES {
            self.send();
        }
    }

    fn send(&mut self) {
        // The channel counts chunks, so a large one is followed by empty ones that stand for its size.
        let places = (mem::take(&mut self.bytes) / CHUNK_BYTES).clamp(1, CHUNKS_AHEAD_ALONE + 1);
        for _ in 0..places {
            self.open = self.open && self.chunks.send(mem::take(&mut self.chunk)).is_ok();
        }
    }
}

impl Answers for BatchSender {
    fn batch(&mut self, batch: &[u8]) -> bool {
        let answer = &mut self.answer;
        // Most answers are one batch, and decoding each twice would slow every drop-in by a tenth.
        if self.validate_batches && (1..=HELD_BYTES).contains(&answer.bytes) {
            answer.malformed = wire::messages(batch, drop).err();
            if answer.malformed.is_some() {
                return false;
            }
        }
        answer.held.push(batch.to_vec());
        answer.bytes = answer.bytes.saturating_add(batch.len().max(size_of::<ReadEvent>()));
        if answer.bytes > HELD_BYTES {
            self.forward_held();
        }
        self.open
    }

    fn end(&mut self, outcome: Result<(), String>) -> bool {
        if outcome.is_ok() {
            self.forward_held();
        }
        let Answer { bytes, malformed, .. } = mem::take(&mut self.answer);
        self.chunk.push(ReadEvent::End(outcome.map_err(|reason| match malformed {
            Some(malformed) => malformed.to_string(),
            None if bytes > HELD_BYTES => format!("{reason}; what it had sent by then is counted"),
            None => reason,
        })));
        self.open
    }

    fn worker_replaced(&mut self, message: String) {
        self.chunk.push(ReadEvent::WorkerReplaced(message));
    }

    fn restart(&mut self) -> bool {
        let possible = self.open && self.answer.bytes <= HELD_BYTES;
        if possible {
            self.answer = Answer::default();
        }
        possible
    }
}
