//! The JSON of a row, which may be compressed.

use harnesslens_adapter_sqlite::text;

/// OpenClaw compresses no record that is larger.
const MAX_RECORD_BYTES: usize = 4 << 20;
/// What the rows of a source may expand to: an allowance, and more for each compressed byte.
const FREE_BYTES: usize = 32 << 20;
const BYTES_PER_BYTE: usize = 2000;

pub enum Payload {
    Plain(String),
    Compressed(Vec<u8>),
    Absent,
}

impl Payload {
    pub fn of(row: &rusqlite::Row<'_>) -> Self {
        match text(row, "event_json") {
            Some(json) => Self::Plain(json),
            None => row.get("event_zstd").map_or(Self::Absent, Self::Compressed),
        }
    }
}

/// Decompresses rows, and keeps the work in proportion to their size.
pub struct Decoder {
    allowance: usize,
}

impl Decoder {
    pub fn new() -> Self {
        Self { allowance: FREE_BYTES }
    }

    /// `None` if it is absent, damaged or over a limit.
    pub fn decode(&mut self, payload: Payload) -> Option<String> {
        let compressed = match payload {
            Payload::Plain(json) => return Some(json),
            Payload::Compressed(compressed) => compressed,
            Payload::Absent => return None,
        };
        self.allowance =
            self.allowance.saturating_add(compressed.len().saturating_mul(BYTES_PER_BYTE));
        let limit = self.allowance.min(MAX_RECORD_BYTES);
        let bytes = zstd::bulk::decompress(&compressed, limit).ok();
        self.allowance -= bytes.as_ref().map_or(limit, Vec::len).min(limit);
        Some(String::from_utf8_lossy(&bytes?).into_owned())
    }
}
