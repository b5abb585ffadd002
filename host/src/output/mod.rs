//! Prints results to standard output, and everything else to standard error.

pub mod cost;
pub mod csv;
pub mod diagnostics;
pub mod json;
pub mod nothing_found;
mod pager;
pub mod short_ids;
pub mod table;
pub mod totals;
pub mod units;

use std::borrow::Cow;
use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use console::Term;
pub use harnesslens_core::wording::name_of;
use serde::Serialize;

use self::pager::Paged;

/// The width of text that does not go to a terminal, and the least that any is given.
const STANDARD_WIDTH: usize = 80;

/// Standard output.
pub struct Out {
    writer: Paged,
    /// Where text is wrapped.
    pub width: usize,
    /// Whether tables must fit the width. In a pipe they are whole, unless `COLUMNS` is set.
    pub fits_tables: bool,
    pub is_terminal: bool,
    styled: bool,
}

impl Out {
    pub fn new() -> Self {
        let is_terminal = io::stdout().is_terminal();
        let terminal = Term::stdout();
        let measured = terminal.size_checked().map(|(_, columns)| columns.into());
        let columns =
            measured.or_else(|| env::var("COLUMNS").ok()?.parse::<u16>().ok().map(usize::from));
        Self {
            writer: Paged::new(),
            width: STANDARD_WIDTH.max(columns.unwrap_or(0)),
            fits_tables: is_terminal || columns.is_some(),
            is_terminal,
            // On Windows, asking also turns on the console's escape sequences.
            styled: terminal.features().colors_supported(),
        }
    }

    /// On a terminal, sends what follows through the pager if it is longer than the screen.
    pub fn page(&mut self) {
        if let Some((rows, _)) = Term::stdout().size_checked().filter(|_| self.is_terminal) {
            self.writer.hold(rows.into());
        }
    }

    /// Prints one line, with any control characters made visible.
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.writer, "{}", printable(text.to_string().trim_end_matches(' ')))
    }

    /// Prints a path on a line. In a pipe, bytes that are not UTF-8 are kept, so that a program
    /// can open the path.
    pub fn path(&mut self, path: &Path) -> io::Result<()> {
        if self.is_terminal {
            return self.line(path.display());
        }
        for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
            self.writer.write_all(printable(chunk.valid()).as_bytes())?;
            self.writer.write_all(chunk.invalid())?;
        }
        writeln!(self.writer)
    }

    /// Prints a line in bold, unless styles are off.
    pub fn heading(&mut self, text: impl Display) -> io::Result<()> {
        if !self.styled {
            return self.line(text);
        }
        writeln!(self.writer, "\x1b[1m{}\x1b[0m", printable(text.to_string().trim_end()))
    }

    /// Prints `text` after `lead`, wrapped to the width and indented to match.
    pub fn paragraph(&mut self, lead: &str, text: &str) -> io::Result<()> {
        self.wrap(lead, text, false)
    }

    /// The same for quoted content, where a word such as a run of JSON can outgrow a line.
    pub fn quotation(&mut self, lead: &str, text: &str) -> io::Result<()> {
        self.wrap(lead, text, true)
    }

    fn wrap(&mut self, lead: &str, text: &str, break_words: bool) -> io::Result<()> {
        let indent = " ".repeat(lead.len());
        let options = textwrap::Options::new(self.width)
            .initial_indent(lead)
            .subsequent_indent(&indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(break_words);
        for line in textwrap::wrap(&printable(text), options) {
            self.line(line)?;
        }
        Ok(())
    }

    /// Prints a command's result as one JSON document.
    pub fn json(&mut self, result: &impl Serialize) -> io::Result<()> {
        json::write_document(&mut self.writer, result)
    }
}

impl Write for Out {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Prints one line to standard error. A failure is ignored, because it could not be reported.
pub fn eprint_line(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&text.to_string()));
}

/// Whether a character can move a terminal's cursor, or reorder the text around it.
fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each unsafe character written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unsafe(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}
