//! The host's end of a worker's socket.

use std::io::{self, ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use super::timeout::{LOAD_TIMEOUT, Waiting};

/// A read that has waited too long fails with [`ErrorKind::TimedOut`].
pub struct Connection {
    pub socket: UnixStream,
    pub waiting: Waiting,
}

impl Connection {
    /// For a worker that is loading its library.
    pub fn new(socket: UnixStream) -> io::Result<Self> {
        socket.set_read_timeout(Some(LOAD_TIMEOUT))?;
        Ok(Self { socket, waiting: Waiting::default() })
    }

    pub fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.waiting.timeout = Some(timeout);
        self.socket.set_read_timeout(Some(timeout))
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(reason) = self.waiting.overdue() {
            return Err(io::Error::new(ErrorKind::TimedOut, reason));
        }
        let started = Instant::now();
        let read = self.socket.read(buffer);
        self.waiting.add(started.elapsed());
        match read {
            // A worker that is computing says so several times in each period.
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                let reason = self.waiting.hung(self.waiting.period());
                Err(io::Error::new(ErrorKind::TimedOut, reason))
            }
            read => read,
        }
    }
}
