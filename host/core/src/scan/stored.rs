//! Reads a source of stored events, and accounts for its rows as an adapter would.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use harnesslens_adapter_api::wire::{Code, Fate, Message, Place, Problem, Tally, numbered_lines};
use harnesslens_adapter_api::{Str, Wants};

use crate::discover::Stored;
use crate::store::column::{COLUMNS, MergeRule};
use crate::store::json_row::{self, JsonRow, JsonRows};
use crate::store::read::PartitionFile;
use crate::store::{BadRow, BestRecords, StoredRow};

/// A row that is known to give an event.
pub struct StoredEvent {
    pub place: Place<'static>,
    pub row: StoredRow,
    pub replayed: bool,
}

/// What comes of reading.
pub enum Piece<'a> {
    Event(StoredEvent),
    Message(&'a Message<'a>),
}

pub struct StoredReader<'a> {
    pub harness: &'a str,
    pub best_records: &'a BestRecords,
    pub wants: Wants,
    pub send: &'a mut dyn FnMut(Piece<'_>) -> ControlFlow<()>,
}

#[derive(Default)]
struct FileCount {
    number: u32,
    emitted: u64,
    errors: u64,
    skipped: BTreeMap<&'static str, u64>,
}

impl StoredReader<'_> {
    pub fn read(&mut self, stored: &Stored, path: &Path) {
        match stored {
            Stored::Export { files } => {
                for (number, file) in (0..).zip(files) {
                    self.file(number, file, |this, count| this.partition(file, count));
                }
            }
            Stored::Rows { has_strays } => {
                self.file(0, path, |this, count| this.lines(path, *has_strays, count));
            }
        }
    }

    fn file(
        &mut self,
        number: u32,
        path: &Path,
        read: impl FnOnce(&mut Self, &mut FileCount) -> Result<(), String>,
    ) {
        self.message(Message::File(path.into()));
        let mut count = FileCount { number, ..FileCount::default() };
        let mut fate = Fate::Read;
        if let Err(cause) = read(self, &mut count) {
            fate = Fate::Failed;
            self.problem(Code::UnreadableFile, Place::new(number), cause);
        }
        let records = count.emitted + count.errors + count.skipped.values().sum::<u64>();
        let skipped = count.skipped.into_iter().map(|(reason, rows)| (Str::from(reason), rows));
        let tally = Tally::new(number, fate, records, count.emitted, count.errors);
        self.message(Message::Tally(tally.skipped(skipped)));
    }

    fn partition(&mut self, path: &Path, count: &mut FileCount) -> Result<(), String> {
        let wants_content = self.wants.any_text() || self.wants.details;
        let mut places = Vec::from_iter(0..COLUMNS.len());
        places.retain(|&at| wants_content || COLUMNS[at].rule != MergeRule::Content);
        let file = PartitionFile::open(path.to_owned()).map_err(|error| error.reason())?;
        let mut line = 0;
        let ended = file.scan(&places, |row| {
            line += 1;
            Ok(self.row(line, Ok(JsonRow { row, replayed: false }), count))
        });
        ended.map(drop).map_err(|error| error.reason())
    }

    fn lines(
        &mut self,
        path: &Path,
        has_strays: bool,
        count: &mut FileCount,
    ) -> Result<(), String> {
        let mut rows = JsonRows::new(self.harness);
        let ended = numbered_lines(path, |number, line| {
            let named = line.ok_or(BadRow::TooLong).and_then(|it| Ok((it, json_row::harness(it)?)));
            match named {
                Ok((line, harness)) if harness == self.harness => {
                    self.row(number, rows.parse(line), count)
                }
                Err(bad_row) if has_strays => self.row(number, Err(bad_row), count),
                // Another source accounts for it.
                _ => ControlFlow::Continue(()),
            }
        });
        ended.map_err(|error| error.to_string())
    }

    fn row(
        &mut self,
        line: u64,
        row: Result<JsonRow, BadRow>,
        count: &mut FileCount,
    ) -> ControlFlow<()> {
        let place = Place::new(count.number).line(Some(line));
        let flaw = row.as_ref().ok().and_then(|it| it.row.event().err());
        match flaw.map_or(row, Err) {
            Err(bad_row) => {
                count.errors += 1;
                self.problem(Code::DamagedRecord, place, bad_row.to_string());
            }
            Ok(JsonRow { row, .. })
                if row.is_secondary()
                    && self.best_records.outranks(row.session_id(), self.harness) =>
            {
                *count.skipped.entry("secondary").or_default() += 1;
            }
            Ok(JsonRow { row, replayed }) => {
                count.emitted += 1;
                return (self.send)(Piece::Event(StoredEvent { place, row, replayed }));
            }
        }
        ControlFlow::Continue(())
    }

    fn problem(&mut self, code: Code, place: Place<'_>, cause: String) {
        self.message(Message::Problem(Problem::new(code).place(Some(place)).cause(Some(cause))));
    }

    fn message(&mut self, message: Message<'_>) {
        // If the receiver is gone, the next row says so.
        let _ = (self.send)(Piece::Message(&message));
    }
}
