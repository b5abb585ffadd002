//! Reads a file into records, counting each one and reporting the damaged.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::input::{self, FULL_READ_BYTES, Input, Line, MAX_RECORD_BYTES, OpenError};
use super::salvage;
use crate::account::{At, Outcome};
use crate::json::{self, Raw, Skim};
use crate::outbox::read_problem;
use crate::wire::{Code, Fate, Message, Problem};
use crate::{Sink, Str};

/// The largest JSON document that is read.
const MAX_DOCUMENT_BYTES: usize = 512 << 20;
/// How much of a long file is read between two reports of progress.
const PROGRESS_BYTES: usize = 8 << 20;
/// How long after its last change a file may still be in the middle of a line.
const WRITING_TIME: Duration = Duration::from_secs(60);

/// One line of JSON Lines, or one whole document. It may yet turn out to be damaged, so
/// [`parse`](Self::parse) it before you emit an event or change your state.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    /// What to book its events to.
    pub at: At,
    json: &'a str,
}

impl<'a> Record<'a> {
    /// Parses the whole record. An `Option` field of the wrong type reads as `None`, with a warning
    /// that names it.
    #[inline(always)]
    pub fn parse<T: Deserialize<'a>>(self, out: &mut Sink<'_>) -> Result<T, json::Error> {
        let parsed = out.parse(self.at, "", self.raw());
        out.well_formed = parsed.is_ok();
        parsed
    }

    /// Does what [`Self::parse`] does, but sooner if the record is compact and every field has its
    /// type.
    #[inline(always)]
    pub fn skim<T: Skim<'a>>(self, out: &mut Sink<'_>) -> Result<T, json::Error> {
        out.well_formed = true;
        json::skim_or(self.json, || self.parse_unusual(out))
    }

    #[cold]
    #[inline(never)]
    fn parse_unusual<T: Deserialize<'a>>(self, out: &mut Sink<'_>) -> Result<T, json::Error> {
        self.parse(out)
    }

    /// The string at a path of keys, found without reading what follows it. Use it to choose the
    /// type to parse the record as.
    pub fn find_str(self, path: &[&str]) -> Option<Str<'a>> {
        json::find_str(self.json, path)
    }

    /// The record as written.
    pub fn raw(self) -> Raw<'a> {
        Raw::new(self.json)
    }
}

impl Sink<'_> {
    /// Streams a JSON Lines file, calling `each` for every line that is not blank.
    ///
    /// The file may be zstd-compressed, or UTF-16 with a byte order mark. A line that is damaged,
    /// or for which `each` returns an error, is counted and reported, and any whole record on it
    /// is still passed to `each`. A last line that is still being written is skipped. A file that
    /// cannot be read is accounted for too. `family` names these records in the baseline.
    pub fn lines(
        &mut self,
        path: &Path,
        family: &'static str,
        mut each: impl FnMut(Record<'_>, &mut Self) -> Result<(), json::Error>,
    ) {
        let Some((file, mut input)) = self.open(path) else { return };
        let mut unreported = 0;
        for number in 1.. {
            let line = input.next_line();
            if let Ok(Some(line)) = &line {
                unreported += line.bytes_read();
            }
            match line {
                Ok(Some(Line::Unended(bytes))) if self.is_being_written(bytes, file, path) => {
                    let at = self.account.line(file, number);
                    self.skip(at, "being-written");
                }
                Ok(Some(Line::Clean(bytes) | Line::Unended(bytes))) => {
                    let line = input::text(bytes);
                    if !line.is_empty() {
                        let at = self.account.line(file, number);
                        self.read_line(Record { at, json: &line }, family, &mut each);
                    }
                }
                Ok(Some(Line::Zeroed(bytes))) => {
                    let at = self.account.line(file, number);
                    self.damaged(at, Code::DamagedRecord, "the line holds NUL bytes");
                    self.salvage(at, family, &input::text(bytes), &mut each);
                }
                Ok(Some(Line::TooLong)) => {
                    let at = self.account.line(file, number);
                    self.damaged(at, Code::LimitExceeded, &over_limit("record", MAX_RECORD_BYTES));
                }
                Ok(None) => break,
                Err(error) => {
                    let at = self.account.line(file, number);
                    self.unread(at, &error);
                    break;
                }
            }
            if unreported >= PROGRESS_BYTES {
                self.outbox.send(&Message::Progress(std::mem::take(&mut unreported) as u64));
                self.outbox.flush();
            }
            if self.is_closed() {
                break;
            }
        }
    }

    /// Reads a file that is one JSON document, and passes it to `read` as one record.
    ///
    /// Count the records inside it with [`Self::part`]. Encodings, damage and `family` are as for
    /// [`Self::lines`], except that nothing is salvaged and no event is given details.
    pub fn document(
        &mut self,
        path: &Path,
        family: &'static str,
        read: impl FnOnce(Record<'_>, &mut Self) -> Result<(), json::Error>,
    ) {
        let Some((file, mut input)) = self.open(path) else { return };
        let at = self.account.pointer(file, String::new());
        let oversized = input.file_bytes > MAX_DOCUMENT_BYTES as u64;
        let bytes = if oversized { Ok(&[][..]) } else { input.head(MAX_DOCUMENT_BYTES + 1) };
        match bytes {
            Err(error) => self.unread(at, &error),
            Ok(bytes) if oversized || bytes.len() > MAX_DOCUMENT_BYTES => {
                self.damaged(at, Code::LimitExceeded, &over_limit("document", MAX_DOCUMENT_BYTES));
            }
            Ok(bytes) if bytes.contains(&0) => {
                self.damaged(at, Code::DamagedRecord, "the document holds NUL bytes");
            }
            Ok(bytes) => {
                let json = input::text(bytes);
                let Some(json) = self.repair(at, family, &json) else { return };
                self.native_document(at, family, &json);
                let Err(syntax) = self.read_record(Record { at, json: &json }, read) else {
                    return;
                };
                let before = &json.as_bytes()[..syntax.offset().unwrap_or(json.len())];
                let line = memchr::memchr_iter(b'\n', before).count() + 1;
                self.damaged(at, Code::DamagedRecord, &format!("{syntax}, on line {line}"));
            }
        }
        self.account.fail(file);
    }

    /// Whether the last `line` of a file is only the part of a record that has been written so far.
    /// In a file that has other damage, a cut line is more likely to be damage too.
    fn is_being_written(&mut self, line: &[u8], file: u32, path: &Path) -> bool {
        let line = input::text(line);
        line.starts_with('{')
            && json::validate(&line).is_err_and(|error| error.is_cut_short())
            && changed_lately(path)
            && !self.account.has_errors(file)
    }

    fn open(&mut self, path: &Path) -> Option<(u32, Input)> {
        match Input::open(path, FULL_READ_BYTES) {
            Ok(input) => return Some((self.declare(path, Fate::Read, None), input)),
            Err(OpenError::Skipped(reason)) => self.pass_over(path, reason),
            Err(OpenError::Absent) => self.pass_over(path, "vanished"),
            Err(OpenError::Failed(error)) => self.failed(path, &error),
        }
        None
    }

    fn read_line(
        &mut self,
        record: Record<'_>,
        family: &'static str,
        each: &mut impl FnMut(Record<'_>, &mut Self) -> Result<(), json::Error>,
    ) {
        if !record.json.starts_with('{') {
            self.damaged(record.at, Code::DamagedRecord, "the line is not a JSON object");
            return self.salvage(record.at, family, record.json, each);
        }
        let Some(json) = self.repair(record.at, family, record.json) else { return };
        let record = Record { at: record.at, json: &json };
        self.native(record.at, family, record.json);
        self.remember(record.at, record.json);
        if let Err(syntax) = self.read_record(record, &mut *each) {
            self.reject(record.at, &syntax);
            self.salvage(record.at, family, record.json, each);
        } else if self.unknown_record == Some(record.at) {
            self.check_unread(record.at, record.json);
        }
    }

    /// Lets the adapter read `record`. It fails only if the record is not well-formed, which is
    /// checked even when the adapter skipped it unparsed.
    fn read_record(
        &mut self,
        record: Record<'_>,
        read: impl FnOnce(Record<'_>, &mut Self) -> Result<(), json::Error>,
    ) -> Result<(), json::Error> {
        self.well_formed = false;
        let outcome = read(record, self);
        // Taking the flag clears it. So if `read` itself reads a side file, that file's records do
        // not mark this one as well-formed.
        if !std::mem::take(&mut self.well_formed) {
            json::validate(record.json)?;
        }
        if let Err(error) = outcome {
            self.reject(record.at, &error);
        }
        Ok(())
    }

    fn salvage(
        &mut self,
        at: At,
        family: &'static str,
        line: &str,
        each: &mut impl FnMut(Record<'_>, &mut Self) -> Result<(), json::Error>,
    ) {
        let Some(records) = salvage::whole_records(line) else {
            let cause = format!("the line is over the limit of {} records", salvage::MAX_RECORDS);
            return self.damaged(at, Code::LimitExceeded, &cause);
        };
        self.salvaged = true;
        for json in records {
            let Some(json) = self.repair(at, family, json) else { continue };
            self.remember(at, &json);
            // The line is already an error, whatever the adapter makes of this piece.
            let _ = each(Record { at, json: &json }, self);
        }
        self.salvaged = false;
        self.well_formed = false;
    }

    fn unread(&mut self, at: At, error: &io::Error) {
        self.account.book(at, Outcome::Error);
        self.report(at, read_problem(error));
    }

    fn damaged(&mut self, at: At, code: Code, cause: &str) {
        self.account.book(at, Outcome::Error);
        self.report(at, Problem::new(code).cause(Some(cause)));
    }
}

fn changed_lately(path: &Path) -> bool {
    let Ok(modified) = path.metadata().and_then(|file| file.modified()) else { return false };
    // Another machine's clock can be ahead.
    modified.elapsed().unwrap_or_else(|ahead| ahead.duration()) < WRITING_TIME
}

fn over_limit(what: &str, limit: usize) -> String {
    format!("the {what} is over the limit of {} MiB", limit >> 20)
}
