//! Keeps the events of this run on disk until they are merged.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::mem;
use std::path::PathBuf;

use foldhash::HashMap;
use parquet::data_type::ByteArray;
use typed_index_collections::TiVec;

use super::Folder;
use super::corrections::Corrections;
use super::secondary::Records;
use crate::analysis::EventRow;
use crate::index::SessionIndex;
use crate::scan::{Observer, Renaming, Retraction, Row, SessionTable};
use crate::store::column::{COLUMNS, CellValue, ColumnSource, position};
use crate::store::error::{ExportError, FileContext};
use crate::store::id::{Id, parse_id};
use crate::store::partition::Month;
use crate::store::stored_row::StoredRow;

/// All that memory holds of one event.
#[derive(Clone, Copy)]
pub struct Entry {
    pub id: Id,
    /// Its partition, or `None` once its id has been found in the folder.
    pub new_in: Option<Month>,
    /// Rises in the order of reading.
    pub offset: u64,
    length: u32,
    session: SessionIndex,
}

/// What this run has read of one harness.
#[derive(Default)]
pub struct HarnessEvents {
    pub entries: Vec<Entry>,
    pub corrections: Corrections,
}

/// By the id of the harness.
pub type EventsByHarness = BTreeMap<String, HarnessEvents>;

/// Takes the events of a scan. Each is written as its cells that are not null: the column's
/// position, then a number, which for text is its length or its place among the names.
pub struct Spill {
    folder: PathBuf,
    file: BufWriter<File>,
    written: u64,
    names: NameNumbers,
    by_harness: EventsByHarness,
    records: Records,
    /// The session of the last row, and whether that row was secondary.
    last_record: Option<(SessionIndex, bool)>,
    encoded: Vec<u8>,
}

impl Spill {
    /// The file has no name, so a kill leaves nothing behind. It is in the folder because the
    /// system's place for temporary files is often memory.
    pub fn new(folder: &Folder) -> Result<Self, ExportError> {
        let folder = folder.path().to_owned();
        let file = tempfile::tempfile_in(&folder).writing(&folder)?;
        let file = BufWriter::with_capacity(256 << 10, file);
        Ok(Self {
            folder,
            file,
            written: 0,
            names: NameNumbers::default(),
            by_harness: EventsByHarness::new(),
            records: Records::default(),
            last_record: None,
            encoded: Vec::new(),
        })
    }

    /// `table` tells which of the sessions have turned out to be partial.
    pub fn finish(
        self,
        table: &SessionTable,
    ) -> Result<(Spilled, EventsByHarness, Records), ExportError> {
        let file = self.file.into_inner().map_err(|error| error.into_error());
        let file = file.writing(&self.folder)?;
        let names = self.names.by_number();
        let is_partial = table.sessions().map(|(_, session)| session.partial).collect();
        Ok((
            Spilled { folder: self.folder, file, names, is_partial },
            self.by_harness,
            self.records,
        ))
    }

    fn add(&mut self, event: &EventRow<'_>, session: SessionIndex) -> io::Result<()> {
        let record = Some((session, event.secondary));
        if mem::replace(&mut self.last_record, record) != record {
            self.records.add(event.session_id, event.harness, event.secondary);
        }
        self.encode(event);
        let entry = Entry {
            id: parse_id(event.id.as_bytes()).ok_or(io::ErrorKind::InvalidData)?,
            new_in: Some(Month::containing(event.timestamp)),
            offset: self.written,
            length: self.encoded.len().try_into().map_err(io::Error::other)?,
            session,
        };
        self.written += u64::from(entry.length);
        self.events_of(event.harness).entries.push(entry);
        self.file.write_all(&self.encoded)
    }

    fn events_of(&mut self, harness: &str) -> &mut HarnessEvents {
        // `entry` would copy the name for every event.
        if !self.by_harness.contains_key(harness) {
            self.by_harness.insert(harness.into(), HarnessEvents::default());
        }
        self.by_harness.get_mut(harness).expect("it has just been added")
    }

    fn encode(&mut self, event: &EventRow<'_>) {
        self.encoded.clear();
        let encoded = &mut self.encoded;
        for (at, column) in (0_u8..).zip(COLUMNS) {
            match column.source {
                ColumnSource::Name(get) => {
                    put_number(encoded, at, get(event).map(|name| self.names.number(name)));
                }
                // Parquet's unsigned integers are decimals to some engines.
                ColumnSource::Count(get) => {
                    let count = get(event).map(|count| count.try_into().unwrap_or(i64::MAX));
                    put_number(encoded, at, count);
                }
                ColumnSource::Integer(get) | ColumnSource::Time(get) => {
                    put_number(encoded, at, get(event))
                }
                ColumnSource::Real(get) => {
                    put_number(encoded, at, get(event).map(|real| real.to_bits().cast_signed()));
                }
                ColumnSource::Flag(get) => put_number(encoded, at, get(event).map(i64::from)),
                ColumnSource::Text(get) => put_text(encoded, at, get(event)),
                ColumnSource::Rendered(get) => put_text(encoded, at, get(event).as_deref()),
            }
        }
    }
}

fn put_number(encoded: &mut Vec<u8>, column: u8, number: Option<i64>) {
    if let Some(number) = number {
        encoded.push(column);
        encoded.extend_from_slice(&number.to_le_bytes());
    }
}

fn put_text(encoded: &mut Vec<u8>, column: u8, text: Option<&str>) {
    if let Some(text) = text {
        put_number(encoded, column, Some(text.len() as i64));
        encoded.extend_from_slice(text.as_bytes());
    }
}

/// Numbers the text that recurs, which is most of a row.
#[derive(Default)]
struct NameNumbers(HashMap<Box<str>, usize>);

impl NameNumbers {
    fn number(&mut self, name: &str) -> i64 {
        let next = self.0.len();
        let known = self.0.get(name).copied();
        known.unwrap_or_else(|| *self.0.entry(name.into()).or_insert(next)) as i64
    }

    fn by_number(self) -> Vec<ByteArray> {
        let mut names = vec![ByteArray::new(); self.0.len()];
        for (name, number) in self.0 {
            names[number] = (*name).into();
        }
        names
    }
}

impl Observer for Spill {
    type Error = ExportError;

    fn row(&mut self, row: &Row<'_>) -> Result<(), ExportError> {
        if !row.replayed {
            self.add(&EventRow::new(row), row.agent.session).writing(&self.folder)?;
        }
        Ok(())
    }

    fn wants_prices(&self) -> bool {
        true
    }

    fn wants_retractions(&self) -> bool {
        true
    }

    fn retraction(&mut self, retraction: &Retraction<'_>) {
        if let Some(id) = parse_id(retraction.id.to_string().as_bytes()) {
            self.events_of(retraction.harness).corrections.add_retraction(id, retraction);
        }
    }

    fn renaming(&mut self, renaming: &Renaming<'_>) {
        self.events_of(renaming.harness).corrections.add_renaming(renaming);
    }
}

/// The events of a scan that has ended.
pub struct Spilled {
    folder: PathBuf,
    file: File,
    names: Vec<ByteArray>,
    is_partial: TiVec<SessionIndex, bool>,
}

impl Spilled {
    pub fn load(&self, entry: &Entry) -> Result<StoredRow, ExportError> {
        let mut encoded = vec![0; entry.length as usize];
        let mut file = &self.file;
        file.seek(SeekFrom::Start(entry.offset)).writing(&self.folder)?;
        file.read_exact(&mut encoded).writing(&self.folder)?;
        let row = self.decode(&encoded);
        let row = row.ok_or_else(|| io::Error::other("a temporary file was damaged"));
        let mut row = row.writing(&self.folder)?;
        row.set(const { position("partial") }, CellValue::Flag(self.is_partial[entry.session]));
        Ok(row)
    }

    fn decode(&self, mut encoded: &[u8]) -> Option<StoredRow> {
        let mut cells = vec![CellValue::Null; COLUMNS.len()];
        while let Some(&at) = encoded.split_off_first() {
            let number = i64::from_le_bytes(encoded.split_off(..8)?.try_into().ok()?);
            *cells.get_mut(usize::from(at))? = match COLUMNS.get(usize::from(at))?.source {
                ColumnSource::Name(_) => CellValue::Bytes(self.names.get(number as usize)?.clone()),
                ColumnSource::Text(_) | ColumnSource::Rendered(_) => {
                    CellValue::Bytes(encoded.split_off(..number as usize)?.into())
                }
                ColumnSource::Count(_) | ColumnSource::Integer(_) | ColumnSource::Time(_) => {
                    CellValue::Integer(number)
                }
                ColumnSource::Real(_) => CellValue::Real(f64::from_bits(number.cast_unsigned())),
                ColumnSource::Flag(_) => CellValue::Flag(number != 0),
            };
        }
        Some(StoredRow(cells))
    }
}
