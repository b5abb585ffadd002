//! Cuts a large document into small ones of the same shape, so that it is never copied whole.

use std::ops::Range;

use super::scan::Scanner;
use super::{Error, shortened};

/// How much of a list one piece holds. A shorter list is left whole.
const PIECE_BYTES: usize = 1 << 20;
/// Each level of lists within lists is another pass over the text.
const MAX_LEVELS: usize = 3;

/// A well-formed document, of which only a part is new.
pub(crate) struct Piece {
    pub json: String,
    pub new: Range<usize>,
    /// The line of the whole document on which the new part starts.
    pub line: u64,
}

/// Gives `each` the well-formed object `document` with its long lists empty, and then again with
/// each run of their items. Strings are [`shortened`] to `string_bytes`.
pub(crate) fn split(
    document: &str,
    string_bytes: usize,
    each: &mut dyn FnMut(Piece),
) -> Result<(), Error> {
    let mut splitter = Splitter { document, string_bytes, each, counted_to: 0, line: 1 };
    splitter.object(0..document.len(), &Frame::default(), MAX_LEVELS)
}

/// What stands around the new part of a piece.
#[derive(Default)]
struct Frame {
    before: String,
    after: String,
}

struct Splitter<'a> {
    document: &'a str,
    string_bytes: usize,
    each: &'a mut dyn FnMut(Piece),
    counted_to: usize,
    /// The line that `counted_to` is on.
    line: u64,
}

impl Splitter<'_> {
    fn object(&mut self, object: Range<usize>, frame: &Frame, levels: usize) -> Result<(), Error> {
        let lists = long_lists(self.document, object.clone())?;
        // The line ends are kept in the first, so that what follows a list stays on its line.
        let mut with_lines = String::new();
        let mut emptied = String::new();
        let mut holes = Vec::new();
        let mut copied = object.start;
        for list in &lists {
            let between = shortened(&self.document[copied..list.start], self.string_bytes);
            with_lines += &between;
            with_lines.extend(std::iter::repeat_n('\n', line_ends(&self.document[list.clone()])));
            emptied += &between;
            holes.push(emptied.len());
            copied = list.end;
        }
        let rest = shortened(&self.document[copied..object.end], self.string_bytes);
        if lists.is_empty() {
            self.send(frame, object.start, &rest);
            return Ok(());
        }
        self.send(frame, object.start, &(with_lines + &rest));
        emptied += &rest;
        for (list, hole) in lists.into_iter().zip(holes) {
            let before = [&frame.before, &emptied[..hole]].concat();
            let after = [&emptied[hole..], &frame.after].concat();
            self.list(list, &Frame { before, after }, levels)?;
        }
        Ok(())
    }

    fn list(&mut self, list: Range<usize>, frame: &Frame, levels: usize) -> Result<(), Error> {
        // Runs that were shorter than their frame would make the pieces grow faster than the list.
        let most = PIECE_BYTES.max(frame.before.len() + frame.after.len());
        let mut scanner = Scanner::new(&self.document[list.start..]);
        let mut run: Option<Range<usize>> = None;
        while scanner.peek()? != b']' {
            let start = list.start + scanner.offset();
            let item = scanner.raw_value()?;
            let end = start + item.len();
            if let Some(full) = run.take_if(|run| end - run.start > most) {
                self.send_run(frame, full);
            }
            if item.len() > most && item.starts_with('{') && levels > 1 {
                self.object(start..end, frame, levels - 1)?;
            } else {
                run.get_or_insert(start..end).end = end;
            }
            if scanner.peek()? == b',' {
                scanner.bump();
            }
        }
        if let Some(last) = run {
            self.send_run(frame, last);
        }
        Ok(())
    }

    fn send_run(&mut self, frame: &Frame, run: Range<usize>) {
        self.send(frame, run.start, &shortened(&self.document[run], self.string_bytes));
    }

    /// Sends `new`, which stands for the document from the offset `start` on.
    fn send(&mut self, frame: &Frame, start: usize, new: &str) {
        self.line += line_ends(&self.document[self.counted_to..start]) as u64;
        self.counted_to = start;
        (self.each)(Piece {
            json: [&frame.before, new, &frame.after].concat(),
            new: frame.before.len()..frame.before.len() + new.len(),
            line: self.line,
        });
    }
}

/// What stands between the brackets of each long list that is a member of `object`.
fn long_lists(document: &str, object: Range<usize>) -> Result<Vec<Range<usize>>, Error> {
    let mut scanner = Scanner::new(&document[object.clone()]);
    let mut lists = Vec::new();
    scanner.expect(b'{')?;
    while scanner.peek()? != b'}' {
        scanner.key()?;
        let value = scanner.raw_value()?;
        if value.starts_with('[') && value.len() > PIECE_BYTES {
            let end = object.start + scanner.offset();
            lists.push(end - value.len() + 1..end - 1);
        }
        if scanner.peek()? == b',' {
            scanner.bump();
        }
    }
    Ok(lists)
}

fn line_ends(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}
