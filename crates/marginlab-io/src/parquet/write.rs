//! Columns → parquet. It goes straight to polars' encoder, since a data frame would spend most of
//! the time finding dictionaries that a [`Column`] already has.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use polars::error::{PolarsError, PolarsResult};
use polars_arrow::array::{
    Array, BooleanArray, DictionaryArray, ListArray, PrimitiveArray, Utf8ViewArray,
};
use polars_arrow::bitmap::MutableBitmap;
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema, Field};
use polars_arrow::offset::Offsets;
use polars_parquet::write::{
    CompressedPage, CompressionOptions, DynIter, DynStreamingIterator, Encoding, FileWriter,
    KeyValue, ParquetType, StatisticsOptions, Version, WriteOptions, ZstdLevel, array_to_columns,
    compress, fallible_streaming_iterator,
};
use rayon::prelude::*;

use crate::{Column, Numeric};

/// Speed only. Rows are converted and written so many values at a time, which bounds the memory.
const VALUES_IN_A_ROW_GROUP: usize = 1 << 22;
const MIN_ROWS_IN_A_GROUP: usize = 1024;

/// Writes the first `count` rows of named columns, with `notes` in the footer. Columns are encoded
/// on the threads of the current rayon pool.
///
/// ```
/// use marginlab_io::{Column, Numeric, parquet};
///
/// let (updates, mut bytes) = (Column::Numbers(Numeric::Integer, vec![12.0, 7.0]), Vec::new());
/// parquet::write(2, &[("updates", &updates)], Vec::new(), &mut bytes)?;
/// assert_eq!(parquet::File::open(&bytes)?.read()?[0].1.number(1), 7.0);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub fn write(
    count: usize,
    columns: &[(&str, &Column)],
    notes: Vec<(String, String)>,
    out: impl Write,
) -> Result<()> {
    write_with_lists(count, columns, &[], notes, out)
}

/// The same, followed by named columns that have a list of numbers in each row.
pub fn write_with_lists(
    count: usize,
    columns: &[(&str, &Column)],
    lists: &[(&str, &[Vec<f64>])],
    notes: Vec<(String, String)>,
    out: impl Write,
) -> Result<()> {
    let options = WriteOptions {
        statistics: StatisticsOptions::empty(),
        version: Version::V1,
        compression: CompressionOptions::Zstd(Some(ZstdLevel::try_new(1)?)),
        data_page_size: None,
    };
    let fields =
        columns.iter().map(|&(name, column)| Field::new(name.into(), type_of(column), true));
    let list_type = ListArray::<i64>::default_datatype(ArrowDataType::Float64);
    let fields = fields
        .chain(lists.iter().map(|&(name, _)| Field::new(name.into(), list_type.clone(), true)));
    let schema =
        ArrowSchema::from_iter_check_duplicates(fields.map(|field| (field.name.clone(), field)))?;
    let mut writer = FileWriter::try_new(out, schema, options)?;
    let types = writer.parquet_schema().fields().to_vec();

    let width = columns.len()
        + lists.iter().map(|(_, rows)| rows.first().map_or(0, Vec::len)).sum::<usize>();
    let group = (VALUES_IN_A_ROW_GROUP / width.max(1)).max(MIN_ROWS_IN_A_GROUP);
    for start in (0..count).step_by(group) {
        let rows = start..count.min(start + group);
        let encode = |(place, kind): (usize, &ParquetType)| {
            let (array, encoding) = match columns.get(place) {
                Some((_, column)) => to_arrow(column, rows.clone())?,
                None => (
                    list_array(&lists[place - columns.len()].1[rows.clone()], &list_type)?,
                    Encoding::Plain,
                ),
            };
            pages(array, encoding, kind, options)
        };
        let encoded: Vec<_> = types.par_iter().enumerate().map(encode).collect::<Result<_, _>>()?;
        let chunks = encoded.iter().map(|pages| {
            let pages =
                fallible_streaming_iterator::convert(pages.iter().map(Ok::<_, PolarsError>));
            Ok(DynStreamingIterator::new(pages))
        });
        writer.write(rows.len() as u64, DynIter::new(chunks))?;
    }
    // No Arrow schema goes with the notes. It would call the texts string views, which pyarrow
    // cannot filter or sort and older versions cannot open; parquet's own types say enough.
    let notes = notes.into_iter().map(|(key, value)| KeyValue { key, value: Some(value) });
    writer.end(Some(notes.collect()))?;
    Ok(())
}

fn type_of(column: &Column) -> ArrowDataType {
    match column {
        Column::Numbers(Numeric::Float, _) => ArrowDataType::Float64,
        Column::Numbers(Numeric::Integer, _) => ArrowDataType::Int64,
        Column::Numbers(Numeric::Boolean, _) => ArrowDataType::Boolean,
        Column::Texts { .. } => ArrowDataType::Utf8View,
    }
}

fn list_array(rows: &[Vec<f64>], kind: &ArrowDataType) -> PolarsResult<Box<dyn Array>> {
    let offsets = Offsets::<i64>::try_from_lengths(rows.iter().map(Vec::len))?;
    let values = PrimitiveArray::from_vec(rows.concat()).boxed();
    Ok(ListArray::try_new(kind.clone(), offsets.into(), values, None)?.boxed())
}

fn pages(
    array: Box<dyn Array>,
    encoding: Encoding,
    kind: &ParquetType,
    options: WriteOptions,
) -> PolarsResult<Vec<CompressedPage>> {
    let pages = array_to_columns(array, kind.clone(), options, &[encoding])?.into_iter().flatten();
    pages.map(|page| Ok(compress(page?, Vec::new(), options.compression)?)).collect()
}

fn to_arrow(column: &Column, rows: Range<usize>) -> PolarsResult<(Box<dyn Array>, Encoding)> {
    let array = match column {
        Column::Numbers(kind, values) => {
            let values = values[rows].iter().copied();
            let present = MutableBitmap::from_iter(values.clone().map(|value| !value.is_nan()));
            let array = match kind {
                Numeric::Float => PrimitiveArray::from_vec(values.collect()).boxed(),
                Numeric::Integer => {
                    PrimitiveArray::from_vec(values.map(|value| value as i64).collect()).boxed()
                }
                Numeric::Boolean => {
                    let truths = values.map(|value| value != 0.0).collect();
                    BooleanArray::new(ArrowDataType::Boolean, truths, None).boxed()
                }
            };
            array.with_validity(present.into())
        }
        // Each row group repeats the dictionary, so it must be the smaller part.
        Column::Texts { codes, levels } if (1..rows.len() / 2).contains(&levels.len()) => {
            let codes = codes[rows].iter().copied();
            let present =
                MutableBitmap::from_iter(codes.clone().map(|code| (code as usize) < levels.len()));
            let keys = codes.map(|code| code.min(levels.len() as u32 - 1)).collect();
            let keys = PrimitiveArray::from_vec(keys).with_validity(present.into());
            let levels =
                Utf8ViewArray::from_slice_values(Vec::from_iter(levels.iter().map(String::as_str)));
            let dictionary = DictionaryArray::try_from_keys(keys, levels.boxed(), false)?;
            return Ok((dictionary.boxed(), Encoding::RleDictionary));
        }
        Column::Texts { .. } => {
            Utf8ViewArray::from_slice(Vec::from_iter(rows.map(|row| column.text(row)))).boxed()
        }
    };
    Ok((array, Encoding::Plain))
}
