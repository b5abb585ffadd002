//! Keeps track of what became of each record.

use crate::wire::{Fate, Place, Tally, UNACCOUNTED};

/// A record that has been counted. Events, skips and problems are booked to one.
///
/// It stays valid until the source has been read, so an event can be emitted after its record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct At {
    pub(crate) file: u32,
    record: usize,
    position: Position,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Position {
    Line(u64),
    Pointer(usize),
}

impl At {
    /// The record's line, counting from 1, if it is a line.
    pub fn line(self) -> Option<u64> {
        match self.position {
            Position::Line(line) => Some(line),
            Position::Pointer(_) => None,
        }
    }
}

/// If a record is given two outcomes, the later variant is kept, so a skip never hides an event or
/// an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Unaccounted,
    Skipped { reason: u8 },
    Emitted,
    Error,
}

struct FileAccount {
    number: u32,
    fate: Fate,
    reason: Option<&'static str>,
    records: Vec<Outcome>,
}

/// The files and records of one source.
#[derive(Default)]
pub(crate) struct Account {
    /// In order of their numbers.
    files: Vec<FileAccount>,
    pointers: Vec<String>,
    reasons: Vec<&'static str>,
}

impl Account {
    pub(crate) fn open(&mut self, number: u32, fate: Fate, reason: Option<&'static str>) {
        self.files.push(FileAccount { number, fate, reason, records: Vec::with_capacity(256) });
    }

    fn file(&mut self, number: u32) -> &mut FileAccount {
        // Nearly every record is of the file that was opened last.
        let index = match self.files.last() {
            Some(last) if last.number == number => Ok(self.files.len() - 1),
            _ => self.files.binary_search_by_key(&number, |file| file.number),
        };
        &mut self.files[index.expect("a file number comes only from opening that file here")]
    }

    pub(crate) fn fail(&mut self, file: u32) {
        self.file(file).fate = Fate::Failed;
    }

    pub(crate) fn has_errors(&mut self, file: u32) -> bool {
        self.file(file).records.contains(&Outcome::Error)
    }

    pub(crate) fn line(&mut self, file: u32, line: u64) -> At {
        self.record(file, Position::Line(line))
    }

    pub(crate) fn pointer(&mut self, file: u32, pointer: String) -> At {
        self.pointers.push(pointer);
        self.record(file, Position::Pointer(self.pointers.len() - 1))
    }

    fn record(&mut self, file: u32, position: Position) -> At {
        let records = &mut self.file(file).records;
        records.push(Outcome::Unaccounted);
        At { file, record: records.len() - 1, position }
    }

    pub(crate) fn is_unaccounted(&mut self, at: At) -> bool {
        self.file(at.file).records[at.record] == Outcome::Unaccounted
    }

    pub(crate) fn book(&mut self, at: At, outcome: Outcome) {
        let booked = &mut self.file(at.file).records[at.record];
        *booked = outcome.max(*booked);
    }

    pub(crate) fn skip(&mut self, at: At, reason: &'static str) {
        let index = self.reasons.iter().position(|&known| known == reason).unwrap_or_else(|| {
            self.reasons.push(reason);
            self.reasons.len() - 1
        });
        self.book(at, Outcome::Skipped { reason: index.try_into().unwrap_or(u8::MAX) });
    }

    pub(crate) fn place(&self, at: At) -> Place<'_> {
        match at.position {
            Position::Line(line) => Place::new(at.file).line(Some(line)),
            Position::Pointer(index) => Place::new(at.file).pointer(Some(&self.pointers[index])),
        }
    }

    pub(crate) fn tallies(&self) -> impl Iterator<Item = Tally<'static>> {
        self.files.iter().map(|file| {
            let mut emitted = 0_u64;
            let mut errors = 0_u64;
            let mut unaccounted = 0;
            let mut skipped = vec![0; self.reasons.len()];
            for outcome in &file.records {
                match *outcome {
                    Outcome::Unaccounted => unaccounted += 1,
                    Outcome::Skipped { reason } => skipped[usize::from(reason)] += 1,
                    Outcome::Emitted => emitted += 1,
                    Outcome::Error => errors += 1,
                }
            }
            let skipped = self.reasons.iter().copied().zip(skipped);
            let skipped = skipped.chain([(UNACCOUNTED, unaccounted)]).filter(|&(_, n)| n > 0);
            Tally::new(file.number, file.fate, file.records.len() as u64, emitted, errors)
                .reason(file.reason)
                .skipped(skipped.map(|(reason, count)| (reason.into(), count)))
        })
    }
}
