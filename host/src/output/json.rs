//! JSON output, which is as safe to print on a terminal as a table is.

use std::io::{self, Write};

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

pub(super) fn write_document(out: &mut impl Write, result: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_string_pretty(&Versioned { schema: SCHEMA, result })?;
    write_escaped(out, &json)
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
        write_escaped(out, str::from_utf8(&self.line).map_err(io::Error::other)?)
    }
}

/// Writes `json` and a newline. serde_json escapes only the control characters below a space. The
/// other unsafe characters can occur only inside a string, so they can be escaped afterwards.
fn write_escaped(out: &mut impl Write, mut json: &str) -> io::Result<()> {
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
    out.write_all(json.as_bytes())?;
    out.write_all(b"\n")
}
