//! Decompresses zstd, and stops where a file expands further than any transcript does.
//!
//! Each limit is an allowance, and a further amount for each compressed byte that has been read. So
//! the work that a file can cause is in proportion to its size.

use std::io::{self, BufReader, ErrorKind, Read, Take};

/// Transcripts expand about 10 times, and 500 times if they repeat one conversation exactly.
const BYTES_PER_BYTE: u64 = 2000;
/// Lets a small file hold one long and monotonous output.
const FREE_BYTES: u64 = 32 << 20;
/// A line or an object costs far more than its bytes. Transcripts have under one for each byte.
const UNITS_PER_BYTE: u64 = 50;
const FREE_UNITS: u64 = 10_000;
/// 128 MiB, which is what `zstd --ultra -22` and `zstd --long` need.
const MAX_WINDOW_LOG: u32 = 27;

/// The kind of the error that names a limit.
pub(crate) const OVER_LIMIT: ErrorKind = ErrorKind::FileTooLarge;

pub(super) struct Decompressor<R: Read> {
    /// The `Take` serves to count the bytes that the decoder has used.
    decoder: zstd::Decoder<'static, Take<BufReader<R>>>,
    bytes: u64,
    /// Lines and JSON objects.
    units: u64,
    /// Why nothing more is read.
    refusal: Option<String>,
}

impl<R: Read> Decompressor<R> {
    pub(super) fn new(compressed: R) -> io::Result<Self> {
        let buffered = BufReader::with_capacity(zstd::zstd_safe::DCtx::in_size(), compressed);
        let mut decoder = zstd::Decoder::with_buffer(buffered.take(u64::MAX))?;
        decoder.window_log_max(MAX_WINDOW_LOG)?;
        Ok(Self { decoder, bytes: 0, units: 0, refusal: None })
    }

    /// How much of the newly `decoded` text is within the limits.
    fn admit(&mut self, decoded: &[u8]) -> usize {
        let compressed = u64::MAX - self.decoder.get_ref().limit();
        self.bytes += decoded.len() as u64;
        if self.bytes > FREE_BYTES + BYTES_PER_BYTE * compressed {
            let free = FREE_BYTES >> 20;
            self.refuse(&format!("{free} MiB and {BYTES_PER_BYTE} bytes"));
            return 0;
        }
        for at in memchr::memchr2_iter(b'\n', b'{', decoded) {
            // This is JSON or code that is quoted in a string.
            if decoded[at..].starts_with(b"{\\") {
                continue;
            }
            self.units += 1;
            if self.units > FREE_UNITS + UNITS_PER_BYTE * compressed {
                self.refuse(&format!("{FREE_UNITS} lines and objects, and {UNITS_PER_BYTE} more"));
                return at;
            }
        }
        decoded.len()
    }

    fn refuse(&mut self, limit: &str) {
        self.refusal = Some(format!(
            "the rest of the file expands past the limit for zstd of {limit} for each compressed \
             byte; decompress it to have it read"
        ));
    }
}

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut admitted = 0;
        if self.refusal.is_none() {
            let decoded = self.decoder.read(buffer).map_err(name_window_limit)?;
            admitted = self.admit(&buffer[..decoded]);
        }
        match &self.refusal {
            Some(refusal) if admitted == 0 => Err(io::Error::new(OVER_LIMIT, refusal.clone())),
            _ => Ok(admitted),
        }
    }
}

/// The crate tells its errors apart only by their messages.
fn name_window_limit(error: io::Error) -> io::Error {
    if !error.to_string().contains("too much memory") {
        return error;
    }
    let window = 1 << (MAX_WINDOW_LOG - 20);
    io::Error::new(OVER_LIMIT, format!("its zstd window is over the limit of {window} MiB"))
}
