//! A file as UTF-8 bytes, a line at a time.

use std::borrow::Cow;
use std::cell::Cell;
use std::fs;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::decompress::Decompressor;
use crate::platform;

/// The longest line that is read.
pub(super) const MAX_RECORD_BYTES: usize = 256 << 20;
/// The size of one read. It holds most transcripts whole, and fits in the processor's cache.
pub(super) const FULL_READ_BYTES: usize = 128 << 10;
/// The size of the first read of a [`Peek`](crate::Peek).
pub(super) const PEEK_READ_BYTES: usize = 4 << 10;

/// The reason for which a file of no bytes is skipped.
pub(crate) const EMPTY_FILE: &str = "empty";

const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

thread_local! {
    /// The last buffer that this thread used, which saves zeroing a new one for every file.
    static SPARE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Why a file was not opened.
pub(crate) enum OpenError {
    Absent,
    Skipped(&'static str),
    Failed(io::Error),
}

pub(super) enum Line<'a> {
    Clean(&'a [u8]),
    /// The last line, if it has no LF.
    Unended(&'a [u8]),
    /// It holds NUL bytes, which a crash leaves where data was never written.
    Zeroed(&'a [u8]),
    TooLong,
}

impl Line<'_> {
    /// How far the line advanced the input, its end included. One that is too long gives the limit.
    pub(super) fn bytes_read(&self) -> usize {
        match self {
            Self::Clean(bytes) | Self::Zeroed(bytes) => bytes.len() + 1,
            Self::Unended(bytes) => bytes.len(),
            Self::TooLong => MAX_RECORD_BYTES,
        }
    }
}

pub(super) struct Input {
    reader: Box<dyn Read>,
    /// The size of the file when it was opened. What is appended later is not read.
    pub(super) file_bytes: u64,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    step: usize,
    at_end: bool,
}

impl Input {
    /// Opens a regular file, and reads up to `step` bytes of it.
    pub(super) fn open(path: &Path, step: usize) -> Result<Self, OpenError> {
        let file = platform::open_without_blocking(path).map_err(|error| classify(path, error))?;
        let metadata = file.metadata().map_err(OpenError::Failed)?;
        if !metadata.is_file() {
            return Err(OpenError::Skipped("not-a-regular-file"));
        }
        let file_bytes = metadata.len();
        if file_bytes == 0 {
            return Err(OpenError::Skipped(EMPTY_FILE));
        }
        let reader = Box::new(file.take(file_bytes));
        let buffer = SPARE_BUFFER.take();
        let mut input = Self { reader, file_bytes, buffer, start: 0, end: 0, step, at_end: false };
        input.unwrap_encodings().map_err(OpenError::Failed)?;
        Ok(input)
    }

    fn unwrap_encodings(&mut self) -> io::Result<()> {
        if self.head(ZSTD_MAGIC.len())? == ZSTD_MAGIC {
            self.reader = Box::new(Decompressor::new(self.rewound())?);
        }
        if matches!(self.head(2)?, [0xff, 0xfe] | [0xfe, 0xff]) {
            self.reader = Box::new(DecodeReaderBytesBuilder::new().build(self.rewound()));
        }
        Ok(())
    }

    /// The reader, with the buffered bytes put back in front of it.
    fn rewound(&mut self) -> impl Read + use<> {
        let buffered = Cursor::new(self.buffer[self.start..self.end].to_vec());
        self.start = 0;
        self.end = 0;
        self.at_end = false;
        buffered.chain(std::mem::replace(&mut self.reader, Box::new(io::empty())))
    }

    /// The next `bytes` bytes, or all that are left, without consuming them.
    pub(super) fn head(&mut self, bytes: usize) -> io::Result<&[u8]> {
        while self.end - self.start < bytes && !self.at_end {
            self.fill()?;
        }
        Ok(&self.buffer[self.start..self.end.min(self.start.saturating_add(bytes))])
    }

    fn fill(&mut self) -> io::Result<()> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
        }
        let room = self.end + self.step;
        if self.buffer.capacity() < room {
            // Doubling would reserve a gigabyte for the largest document.
            self.buffer.try_reserve_exact(room + room / 4 - self.buffer.len())?;
        }
        if self.buffer.len() < room {
            self.buffer.resize(room, 0);
        }
        match self.reader.read(&mut self.buffer[self.end..room]) {
            Ok(read) => {
                self.end += read;
                self.at_end = read == 0;
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        self.step = (self.step * 2).min(FULL_READ_BYTES);
        Ok(())
    }

    /// The next line without its LF. No other character ends a line.
    pub(super) fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        let mut searched = 0;
        let mut zeroed = false;
        let mut too_long = false;
        let (length, consumed) = loop {
            let rest = &self.buffer[self.start + searched..self.end];
            let found =
                if zeroed { memchr::memchr(b'\n', rest) } else { memchr::memchr2(b'\n', 0, rest) };
            match found {
                Some(at) if rest[at] == 0 => {
                    searched += at;
                    zeroed = true;
                }
                Some(at) => break (searched + at, searched + at + 1),
                None => {
                    searched += rest.len();
                    if self.at_end {
                        break (searched, searched);
                    }
                    if too_long || searched > MAX_RECORD_BYTES {
                        // Discard what is buffered, and go on to the end of the line.
                        self.start = self.end;
                        searched = 0;
                        too_long = true;
                    }
                    self.fill()?;
                }
            }
        };
        let line = &self.buffer[self.start..self.start + length];
        self.start += consumed;
        Ok(if too_long || length > MAX_RECORD_BYTES {
            Some(Line::TooLong)
        } else if zeroed {
            Some(Line::Zeroed(line))
        } else if consumed > length {
            Some(Line::Clean(line))
        } else if length > 0 {
            Some(Line::Unended(line))
        } else {
            None
        })
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        if self.buffer.len() <= 8 * FULL_READ_BYTES {
            SPARE_BUFFER.set(std::mem::take(&mut self.buffer));
        }
    }
}

/// `bytes` as text, without a byte order mark or surrounding space, and with U+FFFD for what is
/// not UTF-8.
pub(super) fn text(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Whether `error` says that there is nothing at a path, as opposed to something unreadable.
pub(crate) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        || platform::is_impossible_name(error)
}

fn classify(path: &Path, error: io::Error) -> OpenError {
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => OpenError::Skipped("not-a-regular-file"),
        Err(error) if path.is_symlink() && error.kind() != ErrorKind::PermissionDenied => {
            OpenError::Skipped("broken-link")
        }
        _ if is_absence(&error) => OpenError::Absent,
        _ => OpenError::Failed(error),
    }
}
