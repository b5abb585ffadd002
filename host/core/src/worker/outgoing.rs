//! Gathers a worker's frames, because waking the host for each small answer would cost more than
//! the answer did.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use super::frame::{self, FrameKind};

/// The most that is gathered before it is sent. So a crash can lose the end of an answer only if
/// that answer is no larger than this.
const GATHERED_BYTES: usize = 128 << 10;

pub struct Outgoing {
    pipe: BufWriter<File>,
    answer_bytes: usize,
}

impl Outgoing {
    pub fn new(pipe: File) -> Self {
        Self { pipe: BufWriter::with_capacity(GATHERED_BYTES, pipe), answer_bytes: 0 }
    }

    pub fn batch(&mut self, batch: &[u8]) -> io::Result<()> {
        self.answer_bytes = self.answer_bytes.saturating_add(batch.len());
        frame::write(&mut self.pipe, FrameKind::Batch, batch)
    }

    /// Ends an answer. It may wait for the next one, if `more` are asked for.
    pub fn end(&mut self, outcome: Result<(), String>, more: bool) -> io::Result<()> {
        match outcome {
            Ok(()) => frame::write(&mut self.pipe, FrameKind::Done, &[])?,
            Err(reason) => frame::write(&mut self.pipe, FrameKind::Failed, reason.as_bytes())?,
        }
        let small = std::mem::take(&mut self.answer_bytes) <= GATHERED_BYTES;
        if more && small { Ok(()) } else { self.flush() }
    }

    pub fn busy(&mut self) -> io::Result<()> {
        frame::write(&mut self.pipe, FrameKind::Busy, &[])
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.pipe.flush()
    }
}
