//! Arrow's arrays, as polars decodes them → numbers and texts.

use std::borrow::Cow;

use polars::prelude::*;
use polars_arrow::array::{
    Array, BinaryViewArray, BooleanArray, FixedSizeBinaryArray, ListArray, PrimitiveArray,
    Utf8ViewArray,
};
use polars_arrow::types::NativeType;

use crate::column::LONG;
use crate::{Column, Numeric};

/// The most digits that a decimal of 128 bits holds.
const MAX_PRECISION: usize = 38;

/// What a column holds.
pub(crate) enum Decoded {
    Values {
        values: Column,
        /// The rows of whole numbers that an `f64` may round, with their exact values.
        long_integers: Vec<(usize, i128)>,
    },
    /// Lists of numbers, one after another. A null list is all NaN.
    Lists { length: usize, numbers: Vec<f64> },
    /// The rest of a sentence that begins with the column's name.
    Unusable(String),
}

/// What the values of a type are called, if they cannot be read.
pub(super) fn unsupported(dtype: &ArrowDataType) -> Option<&'static str> {
    match dtype {
        ArrowDataType::Decimal(..=MAX_PRECISION, _) => None,
        ArrowDataType::Decimal(..) => Some("decimals of over 38 digits"),
        ArrowDataType::UInt128 => Some("unsigned integers of 128 bits"),
        ArrowDataType::Interval(_) => Some("intervals"),
        ArrowDataType::LargeList(item) if item.dtype.is_nested() => Some("nested lists or maps"),
        ArrowDataType::LargeList(item) => unsupported(&item.dtype),
        dtype => dtype.is_nested().then_some("records or maps"),
    }
}

pub(super) fn decode(arrays: Vec<Box<dyn Array>>) -> PolarsResult<Decoded> {
    if matches!(arrays[0].dtype(), ArrowDataType::LargeList(_)) {
        return Ok(lists(&Vec::from_iter(arrays.iter().map(|array| cast(&**array)))));
    }
    let mut found = Numbers::with_capacity(arrays.iter().map(|array| array.len()).sum());
    let values = match arrays.iter().try_fold(Numeric::Float, |_, array| found.extend(&**array)) {
        Some(kind) => Column::Numbers(kind, found.numbers),
        None => texts(&arrays)?,
    };
    Ok(Decoded::Values { values, long_integers: found.long_integers })
}

/// An array as the type that its `dtype` stands for.
fn cast<T: 'static>(array: &dyn Array) -> &T {
    array.as_any().downcast_ref().expect("an array has the type of its dtype")
}

struct Numbers {
    /// NaN stands for null.
    numbers: Vec<f64>,
    long_integers: Vec<(usize, i128)>,
}

impl Numbers {
    fn with_capacity(capacity: usize) -> Self {
        Self { numbers: Vec::with_capacity(capacity), long_integers: Vec::new() }
    }

    /// Adds an array if it holds numbers, and says what they are.
    fn extend(&mut self, array: &dyn Array) -> Option<Numeric> {
        use ArrowDataType as Type;
        Some(match *array.dtype() {
            Type::Float64 => self.floats(array, |value: f64| value),
            Type::Float32 => self.floats::<f32>(array, f64::from),
            Type::Float16 => self.floats::<pf16>(array, |value| f32::from(value).into()),
            Type::Int8 => self.integers::<i8>(array, f64::from),
            Type::Int16 => self.integers::<i16>(array, f64::from),
            Type::Int32 => self.integers::<i32>(array, f64::from),
            Type::Int64 => self.integers(array, |value: i64| value as f64),
            Type::UInt8 => self.integers::<u8>(array, f64::from),
            Type::UInt16 => self.integers::<u16>(array, f64::from),
            Type::UInt32 => self.integers::<u32>(array, f64::from),
            Type::UInt64 => self.integers(array, |value: u64| value as f64),
            Type::Int128 | Type::Decimal(_, 0) => self.integers(array, |value: i128| value as f64),
            // A division would round twice.
            Type::Decimal(_, scale) => self.floats(array, |digits: i128| {
                format!("{digits}e-{scale}").parse().unwrap_or(f64::NAN)
            }),
            Type::Boolean => {
                let truths = cast::<BooleanArray>(array).iter();
                self.numbers.extend(truths.map(|truth| truth.map_or(f64::NAN, f64::from)));
                Numeric::Boolean
            }
            Type::Null => {
                self.numbers.extend(std::iter::repeat_n(f64::NAN, array.len()));
                Numeric::Float
            }
            _ => return None,
        })
    }

    fn floats<T: NativeType>(&mut self, array: &dyn Array, number: impl Fn(T) -> f64) -> Numeric {
        let array = cast::<PrimitiveArray<T>>(array);
        if array.null_count() == 0 {
            self.numbers.extend(array.values().iter().map(|&value| number(value)));
        } else {
            self.numbers.extend(array.iter().map(|value| value.map_or(f64::NAN, |&it| number(it))));
        }
        Numeric::Float
    }

    fn integers<T: NativeType + Into<i128>>(
        &mut self,
        array: &dyn Array,
        number: impl Fn(T) -> f64,
    ) -> Numeric {
        let start = self.numbers.len();
        self.floats(array, number);
        let exact = cast::<PrimitiveArray<T>>(array).values();
        let long = (start..self.numbers.len()).filter(|&row| self.numbers[row].abs() >= LONG);
        self.long_integers.extend(long.map(|row| (row, exact[row - start].into())));
        Numeric::Integer
    }
}

fn texts(arrays: &[Box<dyn Array>]) -> PolarsResult<Column> {
    // Bytes that are no text are escaped, which keeps distinct ones apart.
    fn escaped(bytes: Option<&[u8]>) -> Option<Cow<'_, str>> {
        bytes.map(|bytes| match str::from_utf8(bytes) {
            Ok(text) if !text.contains(char::is_control) => text.into(),
            _ => bytes.escape_ascii().to_string().into(),
        })
    }
    let mut column = Column::nulls(None, 0, arrays.iter().map(|array| array.len()).sum());
    for array in arrays {
        match array.dtype() {
            ArrowDataType::Utf8View => column.extend_texts(cast::<Utf8ViewArray>(&**array).iter()),
            ArrowDataType::BinaryView => {
                column.extend_texts(cast::<BinaryViewArray>(&**array).iter().map(escaped));
            }
            ArrowDataType::FixedSizeBinary(_) => {
                column.extend_texts(cast::<FixedSizeBinaryArray>(&**array).iter().map(escaped));
            }
            // This build of polars cannot spell a time in a zone.
            ArrowDataType::Timestamp(_, Some(_)) => {
                let ticks = cast::<PrimitiveArray<i64>>(&**array).iter();
                column.extend_texts(ticks.map(|ticks| ticks.map(|ticks| format!("{ticks} ticks"))));
            }
            _ => {
                let series = Series::from_arrow(PlSmallStr::EMPTY, array.clone())?;
                column.extend_texts(series.cast(&DataType::String)?.str()?.iter());
            }
        }
    }
    Ok(column)
}

fn lists(arrays: &[&ListArray<i64>]) -> Decoded {
    let lengths = arrays.iter().flat_map(|array| {
        array
            .offsets()
            .lengths()
            .enumerate()
            .map(|(row, length)| array.is_valid(row).then_some(length))
    });
    let mut lengths = (1..).zip(lengths).filter_map(|(row, length)| Some((row, length?)));
    let (first_row, length) = lengths.next().unwrap_or((1, 0));
    if let Some((row, other)) = lengths.find(|list| list.1 != length) {
        return Decoded::Unusable(format!(
            "holds lists of different lengths: {length} in row {first_row}, and {other} in row {row}"
        ));
    }
    let values = length.saturating_mul(arrays.iter().map(|array| array.len()).sum());
    if let Err(limit) = marginlab_core::Matrix::check_size(length, values) {
        return Decoded::Unusable(format!("is too large: {limit}"));
    }
    let mut found = Numbers::with_capacity(values);
    for array in arrays {
        for (row, (start, _)) in array.offsets().offset_and_length_iter().enumerate() {
            if array.is_null(row) {
                found.numbers.extend(std::iter::repeat_n(f64::NAN, length));
            } else if found.extend(&*array.values().sliced(start, length)).is_none() {
                return Decoded::Unusable("holds lists of other things than numbers".to_owned());
            }
        }
    }
    match length {
        0 => Decoded::Unusable("holds only empty lists".to_owned()),
        _ => Decoded::Lists { length, numbers: found.numbers },
    }
}
