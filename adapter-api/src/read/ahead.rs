//! Parses a very large file on a second thread, ahead of the adapter.
//!
//! Small files are read side by side by the host. One of a gigabyte would keep a single core busy,
//! and half of that work is parsing, which needs none of the adapter's state.

use std::ops::Range;
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use serde::Deserialize;

use super::input::{self, Line};
use crate::{At, Record, Sink, json};

/// Below this size a second thread is not worth starting.
const LARGE_FILE_BYTES: u64 = 16 << 20;
/// How much is gathered for one run of the second thread. A longer line is read in place.
const QUEUE_BYTES: usize = 2 << 20;
/// How many parsed lines are handed over at once.
const HANDFUL: usize = 128;

/// Names the one type that every line of a file is parsed as, for [`Sink::parsed_lines`].
pub trait LineType {
    /// The type, borrowing from its line.
    type Line<'a>: Deserialize<'a> + Send;

    /// The reason to skip `record` without parsing it, if that can be told at a glance.
    fn skip(_record: Record<'_>) -> Option<&'static str> {
        None
    }
}

impl Sink<'_> {
    /// Like [`Self::lines`], for a format whose lines all parse as one type. Knowing the type lets
    /// it parse a very large file on a second thread.
    pub fn parsed_lines<T: LineType>(
        &mut self,
        path: &Path,
        family: &'static str,
        mut each: impl FnMut(At, &T::Line<'_>, &mut Self),
    ) {
        let Some((file, mut input)) = self.open(path) else { return };
        let ahead = self.wants().parallel && input.file_bytes >= LARGE_FILE_BYTES;
        let mut queue = Queue::default();
        for number in 1.. {
            let line = input.next_line();
            let going_on = self.advance(&line);
            match line {
                Ok(Some(Line::Clean(bytes))) if ahead && bytes.len() < QUEUE_BYTES => {
                    let line = input::text(bytes);
                    if !line.is_empty() {
                        queue.push(self.account.line(file, number), &line);
                    }
                }
                _ => {
                    queue.drain::<T>(family, &mut each, self);
                    self.take_line(file, number, line, family, &mut in_place::<T>(&mut each));
                }
            }
            if !going_on || queue.text.len() >= QUEUE_BYTES {
                queue.drain::<T>(family, &mut each, self);
            }
            if !going_on {
                break;
            }
        }
    }
}

fn in_place<'h, T: LineType>(
    each: &mut impl FnMut(At, &T::Line<'_>, &mut Sink<'h>),
) -> impl FnMut(Record<'_>, &mut Sink<'h>) -> Result<(), json::Error> {
    |record, out| {
        match T::skip(record) {
            Some(reason) => out.skip(record.at, reason),
            None => each(record.at, record.parse(out).as_ref().map_err(Clone::clone)?, out),
        }
        Ok(())
    }
}

/// Lines that have been counted, and not yet read.
#[derive(Default)]
struct Queue {
    text: String,
    lines: Vec<(At, Range<usize>)>,
}

impl Queue {
    fn push(&mut self, at: At, line: &str) {
        self.lines.push((at, self.text.len()..self.text.len() + line.len()));
        self.text.push_str(line);
    }

    #[inline]
    fn drain<'h, T: LineType>(
        &mut self,
        family: &'static str,
        each: &mut impl FnMut(At, &T::Line<'_>, &mut Sink<'h>),
        out: &mut Sink<'h>,
    ) {
        if self.lines.is_empty() {
            return;
        }
        let record = |(at, span): &(At, Range<usize>)| Record::new(*at, &self.text[span.clone()]);
        // Whatever is not a flawless record is left to the usual way, which reports it.
        let parse = |line| {
            let record = Some(record(line))
                .filter(|&record| record.is_object() && T::skip(record).is_none())?;
            json::parse_flawless::<T::Line<'_>>(record.raw().as_str())
        };
        thread::scope(|scope| {
            let (parsed, handfuls) = mpsc::sync_channel::<Vec<_>>(16);
            let mut chunks = self.lines.chunks(HANDFUL);
            scope.spawn(move || {
                chunks.try_for_each(|lines| parsed.send(lines.iter().map(parse).collect()).ok())
            });
            for (lines, parsed) in self.lines.chunks(HANDFUL).zip(handfuls) {
                for (record, parsed) in lines.iter().map(record).zip(&parsed) {
                    match parsed {
                        Some(parsed) => {
                            out.show(record, family);
                            each(record.at, parsed, out);
                        }
                        None => out.line(record, family, &mut in_place::<T>(each)),
                    }
                }
            }
        });
        self.text.clear();
        self.lines.clear();
    }
}
