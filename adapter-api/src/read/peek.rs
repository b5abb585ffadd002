//! A look into a file that is not accounted for.

use std::borrow::Cow;
use std::path::Path;

use super::input::{self, Input, Line, OpenError, PEEK_READ_BYTES};
use crate::Source;

const SNIFFED_LINES: usize = 200;

/// A look at the start of a transcript, or into a side file.
///
/// It decodes what [`Sink::lines`](crate::Sink::lines) decodes, but counts and reports nothing: a
/// file that cannot be read looks empty.
pub struct Peek<'p> {
    path: &'p Path,
    input: Option<Input>,
}

impl<'p> Peek<'p> {
    /// Opens `path`, and reads its first few kilobytes.
    pub fn open(path: &'p Path) -> Self {
        Self { path, input: Input::open(path, PEEK_READ_BYTES).ok() }
    }

    pub(crate) fn try_open(path: &'p Path) -> Result<Self, OpenError> {
        Ok(Self { path, input: Some(Input::open(path, PEEK_READ_BYTES)?) })
    }

    /// The file as a source, with its size: 0 if it cannot be read.
    pub fn source(&self) -> Source {
        Source::new(self.path).bytes(Some(self.input.as_ref().map_or(0, |input| input.file_bytes)))
    }

    /// Up to `bytes` of the text that no search has passed yet.
    pub fn head(&mut self, bytes: usize) -> Cow<'_, str> {
        let head = self.input.as_mut().and_then(|input| input.head(bytes).ok());
        input::text(head.unwrap_or_default())
    }

    /// Calls [`Self::find_line`] for 200 lines. That is enough to get past a damaged start, and
    /// keeps it cheap to reject a file of another harness.
    pub fn sniff<T>(&mut self, look: impl FnMut(&str) -> Option<T>) -> Option<T> {
        self.find_line(SNIFFED_LINES, look)
    }

    /// The first answer that `look` gives for one of the next `lines` lines that are not blank.
    pub fn find_line<T>(
        &mut self,
        lines: usize,
        mut look: impl FnMut(&str) -> Option<T>,
    ) -> Option<T> {
        let input = self.input.as_mut()?;
        let mut left = lines;
        while left > 0 {
            let line = match input.next_line().ok()?? {
                Line::Clean(bytes) | Line::Unended(bytes) | Line::Zeroed(bytes) => {
                    input::text(bytes)
                }
                Line::TooLong => continue,
            };
            let line = line.trim_matches('\0');
            if !line.is_empty() {
                left -= 1;
                if let Some(answer) = look(line) {
                    return Some(answer);
                }
            }
        }
        None
    }
}
