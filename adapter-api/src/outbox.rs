//! Gathers the messages of one answer into batches.

use std::cell::Cell;
use std::io;
use std::path::Path;

use crate::event::Event;
use crate::pack::{Packed, write};
use crate::read::decompress;
use crate::wire::{Code, Message, Place, Problem};

/// Large enough to make a pipe write cheap, small enough to stay in the cache.
const BATCH_BYTES: usize = 48 << 10;
/// Room for one more message of the usual size.
const SLACK_BYTES: usize = 4 << 10;

thread_local! {
    /// The last buffer that this thread used, which saves allocating one for each source.
    static SPARE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub(crate) struct Outbox<'h> {
    batch: Vec<u8>,
    write: &'h mut dyn FnMut(&[u8]) -> bool,
    closed: bool,
    files: u32,
}

impl<'h> Outbox<'h> {
    pub(crate) fn new(write: &'h mut dyn FnMut(&[u8]) -> bool) -> Self {
        let mut batch = SPARE_BUFFER.take();
        batch.reserve(BATCH_BYTES + SLACK_BYTES);
        Self { batch, write, closed: false, files: 0 }
    }

    pub(crate) fn send(&mut self, message: &Message<'_>) {
        message.pack(&mut self.batch);
        self.flush_if_full();
    }

    /// Makes room for a message that holds so many `bytes`. Growing to it would reserve twice that.
    pub(crate) fn reserve(&mut self, bytes: usize) {
        self.batch.reserve(bytes + SLACK_BYTES);
    }

    /// Sends the bytes of a [`Message::Event`], without moving the event into one.
    pub(crate) fn send_event(&mut self, place: &Place<'_>, event: &Event<'_>) {
        let mut message = write::Map::<1>::begin(&mut self.batch);
        write::pair(message.key("event"), place, event);
        message.end();
        self.flush_if_full();
    }

    fn flush_if_full(&mut self) {
        if self.batch.len() >= BATCH_BYTES {
            self.flush();
        }
    }

    /// Sends the batch now. Even an empty one tells the host that the adapter is alive.
    pub(crate) fn flush(&mut self) {
        write::nil(&mut self.batch);
        self.closed = self.closed || !(self.write)(&self.batch);
        self.batch.clear();
    }

    /// Whether the host has stopped listening.
    pub(crate) fn is_closed(&self) -> bool {
        self.closed
    }

    /// Gives `path` the number by which later messages refer to it.
    pub(crate) fn file(&mut self, path: &Path) -> u32 {
        self.send(&Message::File(path.into()));
        self.files += 1;
        self.files - 1
    }

    /// Reports a problem with a file or folder as a whole.
    pub(crate) fn file_problem(&mut self, file: u32, code: Code, cause: &str) {
        let problem = Problem::new(code).place(Some(Place::new(file))).cause(Some(cause));
        self.send(&Message::Problem(problem));
    }

    pub(crate) fn unreadable(&mut self, file: u32, error: &io::Error) {
        self.send(&Message::Problem(read_problem(error).place(Some(Place::new(file)))));
    }
}

/// What an `error` in reading a file is reported as.
pub(crate) fn read_problem(error: &io::Error) -> Problem<'static> {
    let problem = match error.kind() {
        decompress::OVER_LIMIT => Problem::new(Code::LimitExceeded).subject(Some("zstd")),
        _ => Problem::new(Code::UnreadableFile),
    };
    problem.cause(Some(error.to_string()))
}

impl Drop for Outbox<'_> {
    fn drop(&mut self) {
        if self.batch.capacity() <= 8 * BATCH_BYTES {
            self.batch.clear();
            SPARE_BUFFER.set(std::mem::take(&mut self.batch));
        }
    }
}
