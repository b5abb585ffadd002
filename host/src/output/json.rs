//! JSON output, which is as safe to print on a terminal as a table is.

use std::io::{self, BufWriter, Write};

use harnesslens_core::analysis::SCHEMA;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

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
    write_unversioned(out, &Versioned { schema: SCHEMA, result })
}

/// Does the same for a document in a format that is not ours.
pub fn write_unversioned(out: &mut impl Write, document: &impl Serialize) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, Escaping(out));
    serde_json::to_writer_pretty(&mut buffered, document)?;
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

/// Writes JSON Lines. A line goes out as it is made, because it can hold a very long text. Its
/// object is left open until the next begins, so that a key can still be added.
pub struct Lines<W: Write> {
    out: BufWriter<Escaping<W>>,
    /// What closes the last line.
    ending: String,
}

impl<W: Write> Lines<W> {
    pub fn new(out: W) -> Self {
        Self { out: BufWriter::with_capacity(BUFFER_BYTES, Escaping(out)), ending: String::new() }
    }

    /// `row` must be an object with a key.
    pub fn write(&mut self, row: &impl Serialize) -> io::Result<()> {
        self.out.write_all(self.ending.as_bytes())?;
        self.ending.replace_range(.., "}\n");
        Ok(row.serialize(&mut Serializer::with_formatter(&mut self.out, LeftOpen::default()))?)
    }

    /// Adds `key` to the last line, with the value `true`.
    pub fn flag_last(&mut self, key: &str) {
        self.ending = format!(",\"{key}\":true}}\n");
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(self.ending.as_bytes())?;
        self.out.flush()
    }
}

/// Compact JSON, without the brace that closes the outermost object.
#[derive(Default)]
struct LeftOpen {
    depth: usize,
}

impl Formatter for LeftOpen {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"{")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        if self.depth == 0 { Ok(()) } else { out.write_all(b"}") }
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
