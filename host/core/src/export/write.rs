//! Writes a partition's file, in row groups of bounded size.

use std::fs::File;
use std::iter;
use std::sync::Arc;

use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::{ColumnWriter, ColumnWriterImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use crate::store::column::{COLUMNS, CellValue, MergeRule};
use crate::store::read::{Extras, ID};
use crate::store::stored_row::StoredRow;
use crate::store::{FORMAT_KEY, FORMAT_VERSION};

/// A row group ends once its cells take this much memory.
const GROUP_BYTES: usize = 32 << 20;

pub struct Writer<'f> {
    file: SerializedFileWriter<&'f File>,
    columns: Vec<ColumnBuffer>,
    bytes: usize,
}

/// One column of the row group that is being gathered.
#[derive(Clone, Default)]
struct ColumnBuffer {
    /// For each row, 1 if it has a value and 0 if not.
    levels: Vec<i16>,
    values: Vec<CellValue>,
}

impl<'f> Writer<'f> {
    pub fn new(file: &'f File, extras: &Extras) -> Result<Self> {
        let known = COLUMNS.iter().map(|column| column.parquet_type().map(Arc::new));
        let fields: Vec<_> =
            known.chain(extras.columns.iter().cloned().map(Ok)).collect::<Result<_>>()?;
        let columns = vec![ColumnBuffer::default(); fields.len()];
        let schema = Type::group_type_builder("event").with_fields(fields).build()?;
        let file = SerializedFileWriter::new(file, schema.into(), properties(extras)?.into())?;
        Ok(Self { file, columns, bytes: 0 })
    }

    pub fn push(&mut self, row: StoredRow) -> Result<()> {
        let cells = row.0.into_iter().chain(iter::repeat(CellValue::Null));
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.levels.push((!cell.is_null()).into());
            self.bytes += size_of::<i16>();
            if !cell.is_null() {
                self.bytes += size_of::<CellValue>() + cell.bytes().len();
                column.values.push(cell);
            }
        }
        if self.bytes >= GROUP_BYTES { self.end_group() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<()> {
        if self.bytes > 0 {
            self.end_group()?;
        }
        self.file.close().map(drop)
    }

    fn end_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for buffer in &mut self.columns {
            let Some(mut column) = group.next_column()? else { break };
            std::mem::take(buffer).write(column.untyped())?;
            column.close()?;
        }
        self.bytes = 0;
        group.close().map(drop)
    }
}

impl ColumnBuffer {
    /// The narrowing casts undo the widening of the read.
    fn write(self, column: &mut ColumnWriter<'_>) -> Result<()> {
        match column {
            ColumnWriter::BoolColumnWriter(column) => self.write_as(column, CellValue::into_flag),
            ColumnWriter::Int32ColumnWriter(column) => {
                self.write_as(column, |cell| Some(cell.integer()? as i32))
            }
            ColumnWriter::Int64ColumnWriter(column) => self.write_as(column, |cell| cell.integer()),
            ColumnWriter::FloatColumnWriter(column) => {
                self.write_as(column, |cell| Some(cell.into_real()? as f32))
            }
            ColumnWriter::DoubleColumnWriter(column) => self.write_as(column, CellValue::into_real),
            ColumnWriter::ByteArrayColumnWriter(column) => {
                self.write_as(column, CellValue::into_bytes)
            }
            ColumnWriter::FixedLenByteArrayColumnWriter(column) => {
                self.write_as(column, |cell| cell.into_bytes().map(Into::into))
            }
            ColumnWriter::Int96ColumnWriter(_) => Err(ParquetError::NYI("INT96".into())),
        }
    }

    fn write_as<T: DataType>(
        self,
        column: &mut ColumnWriterImpl<'_, T>,
        value: impl Fn(CellValue) -> Option<T::T>,
    ) -> Result<()> {
        let values: Option<Vec<_>> = self.values.into_iter().map(value).collect();
        let values = values.ok_or_else(|| ParquetError::General("a mistyped value".into()))?;
        column.write_batch(&values, Some(&self.levels), None).map(drop)
    }
}

fn properties(extras: &Extras) -> Result<WriterProperties> {
    let version = KeyValue::new(FORMAT_KEY.into(), FORMAT_VERSION.to_string());
    let metadata = iter::once(version).chain(extras.metadata.iter().cloned()).collect();
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(3)?))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_key_value_metadata(Some(metadata));
    // These never repeat, and no query is helped by their least and greatest value.
    let content = COLUMNS.iter().filter(|column| column.rule == MergeRule::Content);
    for column in content.chain([&COLUMNS[ID]]) {
        properties = properties
            .set_column_dictionary_enabled(column.name.into(), false)
            .set_column_statistics_enabled(column.name.into(), EnabledStatistics::None);
    }
    Ok(properties.build())
}
