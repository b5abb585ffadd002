//! Reads a partition's file, a few rows at a time.

use std::fs::File;
use std::ops::ControlFlow;
use std::path::PathBuf;

use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::KeyValue;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::{Type, TypePtr};

use super::column::{COLUMNS, CellValue, position};
use super::error::{ExportError, FileContext};
use super::stored_row::StoredRow;
use super::{FORMAT_KEY, FORMAT_VERSION};

pub const ID: usize = position("id");

/// Few enough that rows with whole tool outputs in them stay small together.
const BATCH_ROWS: usize = 128;

/// What a file holds that this version did not put there, and that a rewrite has to keep.
#[derive(Clone, Default)]
pub struct Extras {
    pub columns: Vec<TypePtr>,
    pub metadata: Vec<KeyValue>,
}

/// A file that this version can rewrite without loss.
pub struct PartitionFile {
    path: PathBuf,
    file: SerializedFileReader<File>,
    /// For each column of the file, its place in a [`StoredRow`].
    places: Vec<usize>,
    pub extras: Extras,
}

impl PartitionFile {
    pub fn open(path: PathBuf) -> Result<Self, ExportError> {
        // Opening a pipe would wait for ever.
        if !path.metadata().reading(&path)?.is_file() {
            return Err(ExportError::Foreign { path });
        }
        let file = SerializedFileReader::new(File::open(&path).reading(&path)?).reading(&path)?;
        let about = file.metadata().file_metadata();
        let mut metadata = about.key_value_metadata().cloned().unwrap_or_default();
        let version = metadata.iter().find(|pair| pair.key == FORMAT_KEY);
        match version.and_then(|pair| pair.value.clone()) {
            Some(version) if version == FORMAT_VERSION.to_string() => {}
            Some(version) => return Err(ExportError::Newer { path, version }),
            None => return Err(ExportError::Foreign { path }),
        }
        // Arrow's copy of the schema would not match the rewritten file.
        metadata.retain(|pair| pair.key != FORMAT_KEY && pair.key != "ARROW:schema");

        let mut extras = Extras { columns: Vec::new(), metadata };
        let mut places = Vec::new();
        for field in about.schema().get_fields() {
            match place_of(field, &mut extras).filter(|place| !places.contains(place)) {
                Some(place) => places.push(place),
                None => return Err(ExportError::Column { path, name: field.name().into() }),
            }
        }
        if !places.contains(&ID) {
            return Err(ExportError::Foreign { path });
        }
        Ok(Self { path, file, places, extras })
    }

    pub fn row_count(&self) -> u64 {
        self.file.metadata().file_metadata().num_rows().try_into().unwrap_or(0)
    }

    /// Reads the ids alone.
    pub fn ids(&self, mut visit: impl FnMut(&[u8])) -> Result<(), ExportError> {
        self.columns(&[ID], |row| visit(row.0[ID].bytes()))
    }

    /// Reads the session of each row, and whether the row is from a secondary record of that.
    pub fn records(&self, mut visit: impl FnMut(&str, bool)) -> Result<(), ExportError> {
        let places = [const { position("session_id") }, const { position("secondary") }];
        self.columns(&places, |row| visit(row.session_id(), row.is_secondary()))
    }

    /// Reads the columns at `places` alone. A row ends after the last of them.
    pub fn columns(
        &self,
        places: &[usize],
        mut visit: impl FnMut(&StoredRow),
    ) -> Result<(), ExportError> {
        let _ = self.scan(places, |row| {
            visit(&row);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(())
    }

    /// Reads whole rows in their order, until `visit` breaks off.
    pub fn rows(
        &self,
        visit: impl FnMut(StoredRow) -> Result<ControlFlow<()>, ExportError>,
    ) -> Result<ControlFlow<()>, ExportError> {
        self.scan(&Vec::from_iter(0..COLUMNS.len() + self.extras.columns.len()), visit)
    }

    /// Does the same, and leaves null all cells but those at `places`.
    pub fn scan(
        &self,
        places: &[usize],
        mut visit: impl FnMut(StoredRow) -> Result<ControlFlow<()>, ExportError>,
    ) -> Result<ControlFlow<()>, ExportError> {
        let width = places.iter().max().map_or(0, |last| last + 1);
        for group in 0..self.file.num_row_groups() {
            let group = self.file.get_row_group(group).reading(&self.path)?;
            let mut columns = Vec::new();
            for (at, &place) in self.places.iter().enumerate() {
                if places.contains(&place) {
                    columns.push((place, group.get_column_reader(at).reading(&self.path)?));
                }
            }
            let mut left = usize::try_from(group.metadata().num_rows()).unwrap_or(0);
            while left > 0 {
                let mut rows = Vec::new();
                rows.resize_with(left.min(BATCH_ROWS), || StoredRow(vec![CellValue::Null; width]));
                left -= rows.len();
                for (place, column) in &mut columns {
                    fill(column, &mut rows, *place).reading(&self.path)?;
                }
                for row in rows {
                    if visit(row)?.is_break() {
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// Where a column goes in a [`StoredRow`], or `None` if its values could not be carried over.
fn place_of(field: &Type, extras: &mut Extras) -> Option<usize> {
    let Type::PrimitiveType { basic_info, physical_type, type_length, scale, precision } = field
    else {
        return None;
    };
    if basic_info.repetition() == Repetition::REPEATED || *physical_type == Physical::INT96 {
        return None;
    }
    if let Some(place) = COLUMNS.iter().position(|column| column.name == field.name()) {
        let expected = COLUMNS[place].parquet_type().ok()?;
        return if value_type(field) == value_type(&expected) { Some(place) } else { None };
    }
    // New rows have no value for it.
    let optional = Type::primitive_type_builder(field.name(), *physical_type)
        .with_repetition(Repetition::OPTIONAL)
        .with_converted_type(basic_info.converted_type())
        .with_logical_type(basic_info.logical_type_ref().cloned())
        .with_length(*type_length)
        .with_precision(*precision)
        .with_scale(*scale);
    extras.columns.push(optional.build().ok()?.into());
    Some(COLUMNS.len() + extras.columns.len() - 1)
}

/// The type of a column's values. Writers differ in whether they annotate a plain 64-bit integer.
fn value_type(field: &Type) -> (Physical, ConvertedType) {
    match field.get_basic_info().converted_type() {
        ConvertedType::INT_64 => (field.get_physical_type(), ConvertedType::NONE),
        converted => (field.get_physical_type(), converted),
    }
}

/// Reads a column's next values into the cell at `place` of each row.
fn fill(column: &mut ColumnReader, rows: &mut [StoredRow], place: usize) -> ParquetResult<()> {
    let cells = rows.iter_mut().map(|row| &mut row.0[place]);
    match column {
        ColumnReader::BoolColumnReader(column) => fill_as(column, cells, CellValue::Flag),
        ColumnReader::Int32ColumnReader(column) => {
            fill_as(column, cells, |value| CellValue::Integer(value.into()))
        }
        ColumnReader::Int64ColumnReader(column) => fill_as(column, cells, CellValue::Integer),
        ColumnReader::FloatColumnReader(column) => {
            fill_as(column, cells, |value| CellValue::Real(value.into()))
        }
        ColumnReader::DoubleColumnReader(column) => fill_as(column, cells, CellValue::Real),
        ColumnReader::ByteArrayColumnReader(column) => fill_as(column, cells, CellValue::Bytes),
        ColumnReader::FixedLenByteArrayColumnReader(column) => {
            fill_as(column, cells, |value| CellValue::Bytes(value.into()))
        }
        ColumnReader::Int96ColumnReader(_) => Err(ParquetError::NYI("INT96".into())),
    }
}

fn fill_as<'c, T: DataType>(
    column: &mut ColumnReaderImpl<T>,
    cells: impl ExactSizeIterator<Item = &'c mut CellValue>,
    cell: impl Fn(T::T) -> CellValue,
) -> ParquetResult<()> {
    let mut levels = Vec::with_capacity(cells.len());
    let mut values = Vec::new();
    let (read, ..) = column.read_records(cells.len(), Some(&mut levels), None, &mut values)?;
    if read != cells.len() {
        return Err(ParquetError::EOF("a column ends early".into()));
    }
    // A column that cannot be null has no levels.
    levels.resize(read, 1);
    let present = cells.zip(levels).filter(|&(_, level)| level > 0);
    for ((slot, _), value) in present.zip(values) {
        *slot = cell(value);
    }
    Ok(())
}
