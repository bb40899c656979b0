//! Parquet → columns.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Result, anyhow};
use polars::prelude::*;
use polars_arrow::array::Array;
use polars_parquet::parquet::schema::types::PrimitiveLogicalType;
use polars_parquet::read::schema::{infer_schema, parquet_to_arrow_schema};
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, PageReader, column_iter_to_arrays, read_metadata,
};
use polars_parquet_format::PageHeader;
use polars_parquet_format::thrift::protocol::TCompactInputProtocol;
use rayon::prelude::*;

use super::values::{self, Decoded};
use crate::{Column, Numeric, panics, text};

const DAMAGED: &str = "the Parquet file is truncated or damaged";

/// A file whose footer has been read.
pub struct File<'a> {
    bytes: Cow<'a, [u8]>,
    metadata: FileMetadata,
    /// The columns, by parquet's own types.
    fields: Vec<ArrowField>,
    /// Its number of rows.
    pub rows: usize,
    /// Its number of columns.
    pub columns: usize,
    /// What its writer noted in the footer.
    pub notes: Vec<(String, String)>,
    /// One for each column.
    pub(crate) stored: Vec<Stored>,
}

/// What the Arrow schema in a file's notes says of a column, beyond parquet's own type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stored {
    Plain,
    Categories,
    /// It is read as seconds.
    Duration {
        ticks_in_a_second: f64,
    },
}

impl Stored {
    fn of(field: &ArrowField) -> Self {
        let ticks_in_a_second = match field.dtype {
            ArrowDataType::Dictionary(..) => return Self::Categories,
            ArrowDataType::Duration(ArrowTimeUnit::Second) => 1.0,
            ArrowDataType::Duration(ArrowTimeUnit::Millisecond) => 1e3,
            ArrowDataType::Duration(ArrowTimeUnit::Microsecond) => 1e6,
            ArrowDataType::Duration(ArrowTimeUnit::Nanosecond) => 1e9,
            _ => return Self::Plain,
        };
        Self::Duration { ticks_in_a_second }
    }
}

impl<'a> File<'a> {
    /// Reads the footer only, so that a caller can refuse the size.
    pub fn open(bytes: impl Into<Cow<'a, [u8]>>) -> Result<Self> {
        let bytes = bytes.into();
        guarded(|| {
            let metadata = read_metadata(&mut Cursor::new(&bytes[..]))?;
            let notes = metadata.key_value_metadata.iter().flatten();
            let notes = notes
                .map(|note| (note.key.clone(), note.value.clone().unwrap_or_default()))
                .collect();
            // Values are decoded by parquet's own types, since this build of polars lacks some of
            // Arrow's, such as pandas' periods.
            let arrow = infer_schema(&metadata)?;
            let fields = parquet_to_arrow_schema(metadata.schema().fields());
            let mut fields = Vec::from_iter(fields.into_iter_values());
            // polars stores its widest integers as bytes, and only the Arrow schema tells.
            for field in &mut fields {
                if let Some(wide @ (ArrowDataType::Int128 | ArrowDataType::UInt128)) =
                    arrow.get(&field.name).map(ArrowField::dtype)
                {
                    field.dtype = wide.clone();
                }
            }
            let stored =
                |field: &ArrowField| arrow.get(&field.name).map_or(Stored::Plain, Stored::of);
            let (rows, columns, stored) =
                (metadata.num_rows, fields.len(), fields.iter().map(stored).collect());
            Ok(Self { bytes, metadata, fields, rows, columns, notes, stored })
        })
    }

    /// Numbers, durations and booleans become numeric columns, and whatever else has a text
    /// becomes that. Lists and records are null. Columns are decoded on the threads of the current
    /// rayon pool.
    pub fn read(self) -> Result<Vec<(String, Column)>> {
        let column = |column: usize| {
            let values = match self.decode(column)? {
                Decoded::Values { values, .. } => values,
                Decoded::Lists { .. } | Decoded::Unusable(_) => {
                    Column::nulls(Some(Numeric::Float), self.rows, 0)
                }
            };
            Ok((self.fields[column].name.to_string(), values))
        };
        // The first error is the same for any number of threads.
        (0..self.columns).into_par_iter().map(column).collect::<Vec<_>>().into_iter().collect()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.name.as_str())
    }

    /// How many values the footer claims for a column. Each item of a list is one.
    pub(crate) fn values(&self, column: usize) -> usize {
        let groups = self.metadata.row_groups.iter();
        let chunks =
            groups.filter_map(|group| group.columns_under_root_iter(&self.fields[column].name));
        let values = chunks.flatten().map(|chunk| chunk.num_values() as usize);
        values.fold(0, usize::saturating_add).max(self.rows)
    }

    pub(crate) fn decode(&self, column: usize) -> Result<Decoded> {
        let field = &self.fields[column];
        if let Some(kind) = values::unsupported(&field.dtype) {
            return Ok(Decoded::Unusable(format!("holds {kind}, which are not supported")));
        }
        let mut decoded = guarded(|| values::decode(self.arrays(field)?))?;
        if let Stored::Duration { ticks_in_a_second } = self.stored[column]
            && let Decoded::Values { values: Column::Numbers(kind, ticks), long_integers } =
                &mut decoded
        {
            *kind = Numeric::Float;
            ticks.iter_mut().for_each(|ticks| *ticks /= ticks_in_a_second);
            long_integers.clear();
        }
        Ok(decoded)
    }

    /// A column's values, in at least one piece.
    fn arrays(&self, field: &ArrowField) -> PolarsResult<Vec<Box<dyn Array>>> {
        let mut arrays = Vec::new();
        for group in self.metadata.row_groups.iter().filter(|group| group.num_rows() > 0) {
            let chunks =
                Vec::from_iter(group.columns_under_root_iter(&field.name).into_iter().flatten());
            let [chunk] = chunks[..] else {
                polars_bail!(ComputeError: "a row group does not fit the footer");
            };
            let has_every_row = chunk.num_values() == group.num_rows() as i64;
            polars_ensure!(
                (has_every_row || field.dtype.is_nested()) && group.num_rows() <= self.rows,
                ComputeError: "a row group does not fit the footer"
            );
            let (stored, mut field) =
                (&chunk.descriptor().descriptor.primitive_type, field.clone());
            // polars takes these for bytes.
            if stored.logical_type == Some(PrimitiveLogicalType::Float16) {
                match &mut field.dtype {
                    ArrowDataType::LargeList(item) => item.dtype = ArrowDataType::Float16,
                    dtype => *dtype = ArrowDataType::Float16,
                }
            }
            let pages = vec![BasicDecompressor::new(self.pages(chunk)?, Vec::new())];
            arrays.extend(column_iter_to_arrays(pages, vec![stored], field, None)?.0);
        }
        let rows: usize = arrays.iter().map(|array| array.len()).sum();
        polars_ensure!(rows == self.rows, ComputeError: "a column does not have every row");
        if arrays.is_empty() {
            arrays.push(polars_arrow::array::new_empty_array(field.dtype.clone()));
        }
        Ok(arrays)
    }

    /// A chunk's pages, checked first. polars reads no checksum, and it allocates by the counts in
    /// the pages' headers, where a refusal of memory ends the process.
    fn pages(&self, chunk: &ColumnChunkMetadata) -> PolarsResult<PageReader> {
        let range = chunk.byte_range();
        let bytes = &self.bytes[range.start as usize..range.end as usize];
        let (mut rest, mut values) = (bytes, 0);
        while values < chunk.num_values() {
            let mut thrift = TCompactInputProtocol::new(&mut rest, self.bytes.len());
            let header = PageHeader::read_from_in_protocol(&mut thrift)
                .map_err(|error| polars_err!(ComputeError: "{error}"))?;
            let Some(page) = rest.split_off(..header.compressed_page_size as usize) else {
                polars_bail!(ComputeError: "a page is cut off");
            };
            if let Some(checksum) = header.crc {
                let mut found = flate2::Crc::new();
                found.update(page);
                polars_ensure!(found.sum() == checksum as u32, ComputeError: "a page fails its checksum");
            }
            let first_version = header.data_page_header.map(|page| page.num_values);
            let count = first_version.or(header.data_page_header_v2.map(|page| page.num_values));
            values += i64::from(count.unwrap_or(0) as u32);
        }
        polars_ensure!(values == chunk.num_values(), ComputeError: "its pages do not add up to its rows");
        Ok(PageReader::new(Cursor::new(bytes.to_vec().into()), chunk, Vec::new(), self.bytes.len()))
    }
}

/// polars panics on some damaged files, and the user is owed a message.
fn guarded<T>(read: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
    match panics::contained(read) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(anyhow!(
            "{DAMAGED} ({})",
            text::shortened(&text::one_line(&error.to_string()), 120)
        )),
        Err(_) => Err(anyhow!(DAMAGED)),
    }
}
