//! The host's end of the pipe on which a worker answers.

use std::io::{self, Cursor, ErrorKind, Read};
use std::process::ChildStdout;
use std::thread;
use std::time::Instant;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::timeout::Waiting;

const CHUNK_BYTES: usize = 64 << 10;
/// How far a worker can get ahead of the host.
const CHUNKS_AHEAD: usize = 4;

/// A read that has waited too long fails with [`ErrorKind::TimedOut`]. Pipes have no timeout, so a
/// thread does the reading.
pub struct Incoming {
    chunks: Receiver<Vec<u8>>,
    chunk: Cursor<Vec<u8>>,
    pub waiting: Waiting,
}

impl Incoming {
    pub fn new(pipe: ChildStdout) -> io::Result<Self> {
        let (sender, chunks) = crossbeam_channel::bounded(CHUNKS_AHEAD);
        thread::Builder::new().spawn(move || pass_on(pipe, &sender))?;
        Ok(Self { chunks, chunk: Cursor::default(), waiting: Waiting::default() })
    }

    /// Empty once the worker has closed the pipe.
    fn next_chunk(&mut self) -> io::Result<Vec<u8>> {
        if let Some(reason) = self.waiting.overdue() {
            return Err(io::Error::new(ErrorKind::TimedOut, reason));
        }
        let period = self.waiting.period();
        let started = Instant::now();
        let mut chunk = self.chunks.recv_timeout(period / 2);
        // If host and worker were suspended together, the first wait has ended early for both.
        if chunk == Err(RecvTimeoutError::Timeout) {
            chunk = self.chunks.recv_timeout(period / 2);
        }
        self.waiting.add(started.elapsed());
        match chunk {
            Ok(chunk) => Ok(chunk),
            Err(RecvTimeoutError::Disconnected) => Ok(Vec::new()),
            // A worker that is computing says so several times in each period.
            Err(RecvTimeoutError::Timeout) => {
                Err(io::Error::new(ErrorKind::TimedOut, self.waiting.hung(period)))
            }
        }
    }
}

impl Read for Incoming {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.chunk = Cursor::new(self.next_chunk()?);
        }
        self.chunk.read(buffer)
    }
}

fn pass_on(mut pipe: ChildStdout, chunks: &Sender<Vec<u8>>) {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        match pipe.read(&mut buffer) {
            Ok(length @ 1..) if chunks.send(buffer[..length].to_vec()).is_ok() => {}
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}
