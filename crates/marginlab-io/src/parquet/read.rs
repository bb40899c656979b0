//! Parquet → columns.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Result, anyhow};
use polars::prelude::*;

use crate::{Column, Numeric, panics, text};

const DAMAGED: &str = "the Parquet file is truncated or damaged";

/// A file whose footer has been read.
pub struct File<'a> {
    reader: ParquetReader<Cursor<&'a [u8]>>,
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
            let new_reader =
                || ParquetReader::new(Cursor::new(bytes)).read_parallel(ParallelStrategy::None);
            let mut reader = new_reader();
            let (metadata, schema) = (reader.get_metadata()?.clone(), reader.schema()?);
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
            if schema.iter_values().any(is_special) {
                let mut plain = FileMetadata::clone(&metadata);
                plain.key_value_metadata = None;
                reader = new_reader();
                reader.set_metadata(Arc::new(plain));
            }
            let stored = schema.iter_values().map(Stored::of).collect();
            let (rows, columns) = (metadata.num_rows, schema.len());
            Ok(Self { reader, rows, columns, notes: notes.collect(), stored })
        })
    }

    /// Numbers, durations and booleans become numeric columns, and whatever else has a text
    /// becomes that.
    pub fn read(self) -> Result<Vec<(String, Column)>> {
        guarded(|| {
            let columns = self.reader.finish()?.into_columns().into_iter().zip(self.stored);
            let columns = columns.map(|(column, stored)| {
                let mut values = from_polars(column.as_materialized_series())?;
                if let (Stored::Duration { ticks_in_a_second }, Column::Numbers(kind, ticks)) =
                    (stored, &mut values)
                {
                    *kind = Numeric::Float;
                    ticks.iter_mut().for_each(|ticks| *ticks /= ticks_in_a_second);
                }
                Ok((column.name().to_string(), values))
            });
            columns.collect()
        })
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
        // Lists and records hold no one value, so such a column is refused unless it is ignored.
        dtype if dtype.is_nested() => {
            return Ok(Column::Numbers(Numeric::Float, vec![f64::NAN; series.len()]));
        }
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
