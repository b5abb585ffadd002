//! JSON output, which is as safe to print on a terminal as a table is.

use std::io::{self, BufWriter, Write};

use harnesslens_core::analysis::SCHEMA;
use schemars::JsonSchema;
use serde::Serialize;

use super::is_unsafe;

const BUFFER_BYTES: usize = 64 << 10;

/// A command's result, under the version of the schema.
#[derive(Serialize, JsonSchema)]
pub struct Versioned<T> {
    schema: u32,
    #[serde(flatten)]
    result: T,
}

/// Writes the document as it is made, because it can be far larger than the result.
pub(super) fn write_document(out: &mut impl Write, result: &impl Serialize) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, Escaping(out));
    serde_json::to_writer_pretty(&mut buffered, &Versioned { schema: SCHEMA, result })?;
    buffered.write_all(b"\n")?;
    buffered.flush()
}

/// Escapes the JSON that passes through it. Each write must hold whole characters, as those of
/// serde_json do.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        write_escaped(&mut self.0, json)?;
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Writes JSON Lines. A line goes out as it is made, because it can hold a very long text.
pub struct Lines<W: Write>(BufWriter<Escaping<W>>);

impl<W: Write> Lines<W> {
    pub fn new(out: W) -> Self {
        Self(BufWriter::with_capacity(BUFFER_BYTES, Escaping(out)))
    }

    pub fn write(&mut self, row: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, row)?;
        self.0.write_all(b"\n")
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// serde_json escapes only the control characters below a space. The other unsafe characters can
/// occur only inside a string, so they can be escaped afterwards.
fn write_escaped(out: &mut impl Write, json: &[u8]) -> io::Result<()> {
    let mut json = str::from_utf8(json).map_err(io::Error::other)?;
    // Unlike `any`, this has no early exit, so the compiler can vectorise it.
    let highest_byte = json.bytes().fold(0, u8::max);
    if highest_byte > b'~' {
        while let Some((at, character)) =
            json.char_indices().find(|&(_, c)| c > '~' && is_unsafe(c))
        {
            write!(out, "{}\\u{:04x}", &json[..at], u32::from(character))?;
            json = &json[at + character.len_utf8()..];
        }
    }
    out.write_all(json.as_bytes())
}
