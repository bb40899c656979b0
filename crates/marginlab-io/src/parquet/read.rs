//! Parquet → columns.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Result, anyhow};
use polars::prelude::*;
use polars_parquet::parquet::page::CompressedPage;
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, PageReader, column_iter_to_arrays,
};
use rayon::prelude::*;

use crate::{Column, Numeric, panics, text};

const DAMAGED: &str = "the Parquet file is truncated or damaged";

/// A file whose footer has been read.
pub struct File<'a> {
    bytes: &'a [u8],
    metadata: Arc<FileMetadata>,
    schema: Arc<ArrowSchema>,
    /// Its number of rows.
    pub rows: usize,
    /// Its number of columns.
    pub columns: usize,
    /// What its writer noted in the footer.
    pub notes: Vec<(String, String)>,
    /// One for each column.
    pub(crate) stored: Vec<Stored>,
}

/// What a file says of a column, beyond its values.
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
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        guarded(|| {
            let mut reader = ParquetReader::new(Cursor::new(bytes));
            let (metadata, mut schema) = (reader.get_metadata()?.clone(), reader.schema()?);
            let notes = metadata.key_value_metadata.iter().flatten();
            let notes =
                notes.map(|note| (note.key.clone(), note.value.clone().unwrap_or_default()));
            // This build of polars has no extension types, such as pandas' periods. Without the
            // Arrow schema, parquet's own types show the values that they store. That also keeps
            // a duration's ticks as they are.
            let is_special = |field: &ArrowField| {
                matches!(field.dtype, ArrowDataType::Extension(_) | ArrowDataType::Duration(_))
                    || field.dtype.is_nested()
            };
            let stored = schema.iter_values().map(Stored::of).collect();
            if schema.iter_values().any(is_special) {
                let mut plain = FileMetadata::clone(&metadata);
                plain.key_value_metadata = None;
                schema = Arc::new(polars_parquet::read::infer_schema(&plain)?);
            }
            let (rows, columns, notes) = (metadata.num_rows, schema.len(), notes.collect());
            Ok(Self { bytes, metadata, schema, rows, columns, notes, stored })
        })
    }

    /// Numbers, durations and booleans become numeric columns, and whatever else has a text
    /// becomes that. Columns are decoded on the threads of the current rayon pool.
    pub fn read(self) -> Result<Vec<(String, Column)>> {
        let fields = Vec::from_iter(self.schema.iter_values().zip(&self.stored));
        let column = |(field, &stored): (&ArrowField, &Stored)| {
            let mut values = guarded(|| from_polars(&self.series(field)?))?;
            if let (Stored::Duration { ticks_in_a_second }, Column::Numbers(kind, ticks)) =
                (stored, &mut values)
            {
                *kind = Numeric::Float;
                ticks.iter_mut().for_each(|ticks| *ticks /= ticks_in_a_second);
            }
            Ok((field.name.to_string(), values))
        };
        // The first error is the same for any number of threads.
        fields.into_par_iter().map(column).collect::<Vec<_>>().into_iter().collect()
    }

    fn series(&self, field: &ArrowField) -> PolarsResult<Series> {
        let (mut arrays, mut rows_left) = (Vec::new(), self.rows);
        // Lists and records hold no one value, so such a column is refused unless it is ignored.
        if field.dtype.is_nested() {
            return Ok(Series::new_null(field.name.clone(), self.rows));
        }
        for group in self.metadata.row_groups.iter().filter(|group| group.num_rows() > 0) {
            let chunks =
                Vec::from_iter(group.columns_under_root_iter(&field.name).into_iter().flatten());
            let ([chunk], Some(rest)) = (&chunks[..], rows_left.checked_sub(group.num_rows()))
            else {
                polars_bail!(ComputeError: "a row group does not fit the footer");
            };
            rows_left = rest;
            let pages =
                vec![BasicDecompressor::new(self.pages(chunk, group.num_rows())?, Vec::new())];
            let types = vec![&chunk.descriptor().descriptor.primitive_type];
            arrays.extend(column_iter_to_arrays(pages, types, field.clone(), None)?.0);
        }
        if arrays.is_empty() {
            arrays.push(polars_arrow::array::new_empty_array(field.dtype.clone()));
        }
        let series = Series::try_from((field, arrays))?;
        polars_ensure!(series.len() == self.rows, ComputeError: "a column has too few rows");
        Ok(series)
    }

    /// polars allocates by the counts in the pages' headers, and a refusal of memory ends the process.
    /// So those are first compared with the number of `rows`.
    fn pages(&self, chunk: &ColumnChunkMetadata, rows: usize) -> PolarsResult<PageReader> {
        let range = chunk.byte_range();
        let bytes =
            Cursor::new(self.bytes[range.start as usize..range.end as usize].to_vec().into());
        let pages = |bytes| PageReader::new(bytes, chunk, Vec::new(), self.bytes.len());
        let mut values = 0usize;
        for page in pages(Cursor::clone(&bytes)) {
            if let CompressedPage::Data(page) = page? {
                values = values.saturating_add(page.num_values());
            }
        }
        polars_ensure!(
            values == rows && chunk.num_values() == rows as i64,
            ComputeError: "its pages do not add up to its rows"
        );
        Ok(pages(bytes))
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

fn from_polars(series: &Series) -> PolarsResult<Column> {
    let kind = match series.dtype() {
        DataType::Boolean => Numeric::Boolean,
        dtype if dtype.is_integer() => Numeric::Integer,
        dtype if dtype.is_numeric() || dtype.is_null() => Numeric::Float,
        DataType::Binary => {
            return Ok(Column::texts(
                series.binary()?.iter().map(|bytes| bytes.map(String::from_utf8_lossy)),
            ));
        }
        dtype => {
            // polars cannot spell every kind of time, and none is a feature as it stands.
            let as_ticks = matches!(dtype, DataType::Datetime(_, Some(_)));
            let source =
                if as_ticks { series.to_physical_repr().into_owned() } else { series.clone() };
            let texts = source.cast(&DataType::String)?;
            return Ok(Column::texts(texts.str()?.iter().map(|text| {
                text.map(|text| {
                    if as_ticks { Cow::Owned(format!("{text} ticks")) } else { Cow::Borrowed(text) }
                })
            })));
        }
    };
    let mut values = Vec::with_capacity(series.len());
    for chunk in series.cast(&DataType::Float64)?.f64()?.downcast_iter() {
        match chunk.validity() {
            None => values.extend_from_slice(chunk.values()),
            Some(_) => values.extend(chunk.iter().map(|value| value.copied().unwrap_or(f64::NAN))),
        }
    }
    Ok(Column::Numbers(kind, values))
}
