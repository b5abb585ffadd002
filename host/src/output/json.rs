//! JSON output, which is as safe to print on a terminal as a table is.

use std::io::{self, BufWriter, Write};

use harnesslens_core::analysis::SCHEMA;
use schemars::JsonSchema;
use serde::Serialize;

use super::is_unsafe;

/// A command's result, under the version of the schema.
#[derive(Serialize, JsonSchema)]
pub struct Versioned<T> {
    schema: u32,
    #[serde(flatten)]
    result: T,
}

/// Writes the document as it is made, because it can be far larger than the result.
pub(super) fn write_document(out: &mut impl Write, result: &impl Serialize) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(64 << 10, Escaping(out));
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

/// Writes JSON Lines.
#[derive(Default)]
pub struct Lines {
    line: Vec<u8>,
}

impl Lines {
    pub fn write(&mut self, out: &mut impl Write, row: &impl Serialize) -> io::Result<()> {
        self.line.clear();
        serde_json::to_writer(&mut self.line, row)?;
        write_escaped(out, &self.line)?;
        out.write_all(b"\n")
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
