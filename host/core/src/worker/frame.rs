//! The frames between host and worker: a kind, a length, and that many bytes.

use std::io::{self, ErrorKind, Read, Write};

/// Room for the largest document that an adapter reads, sent whole.
pub const MAX_BYTES: u64 = 1 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrameKind {
    /// From the host: an encoded request.
    Request = 1,
    /// One batch of an answer, or the manifest.
    Batch,
    /// The answer is complete. A worker that merely exits has proved nothing.
    Done,
    /// The adapter has failed, for the reason that the frame holds.
    Failed,
    /// The worker has been computing, so its silence is no hang.
    Busy,
}

pub fn write(stream: &mut impl Write, kind: FrameKind, payload: &[u8]) -> io::Result<()> {
    let length = u32::try_from(payload.len()).map_err(|_| ErrorKind::InvalidData)?;
    stream.write_all(&[kind as u8])?;
    stream.write_all(&length.to_le_bytes())?;
    stream.write_all(payload)
}

/// Reads one frame into `payload`, which grows only as the bytes arrive.
pub fn read(stream: &mut impl Read, payload: &mut Vec<u8>) -> io::Result<FrameKind> {
    let mut header = [0; 5];
    stream.read_exact(&mut header)?;
    let [kind, length @ ..] = header;
    let length = u64::from(u32::from_le_bytes(length));
    let kind =
        [FrameKind::Request, FrameKind::Batch, FrameKind::Done, FrameKind::Failed, FrameKind::Busy]
            .into_iter()
            .find(|&known| known as u8 == kind)
            .ok_or(ErrorKind::InvalidData)?;
    if length > MAX_BYTES {
        return Err(ErrorKind::FileTooLarge.into());
    }
    payload.clear();
    if stream.take(length).read_to_end(payload)? as u64 != length {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok(kind)
}
