//! A typed column, as parquet files are read into and written from.

use std::cmp::Ordering;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// From here on, whole numbers that differ may round to the same `f64`.
pub(crate) const LONG: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// What the numbers of a column are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    /// Any numbers.
    Float,
    /// Whole numbers.
    Integer,
    /// 0 for false and 1 for true.
    Boolean,
}

/// A column of numbers or of texts.
#[derive(Clone, Debug)]
pub enum Column {
    /// NaN stands for null.
    Numbers(Numeric, Vec<f64>),
    /// Each row's place in `levels`, which is past the end for null.
    Texts {
        /// One for each row.
        codes: Vec<u32>,
        /// The distinct texts, in order of first appearance.
        levels: IndexSet<String, RandomState>,
    },
}

impl Column {
    /// A column of texts and nulls.
    pub fn texts(texts: impl Iterator<Item = Option<impl AsRef<str>>>) -> Self {
        let mut column = Self::nulls(None, 0, 0);
        column.extend_texts(texts);
        column
    }

    /// So many `rows` of nulls, of a kind of number or else of texts, with `room` for so many in all.
    pub fn nulls(kind: Option<Numeric>, rows: usize, room: usize) -> Self {
        fn filled<T: Clone>(null: T, rows: usize, room: usize) -> Vec<T> {
            let mut values = Vec::with_capacity(room.max(rows));
            values.resize(rows, null);
            values
        }
        match kind {
            Some(kind) => Self::Numbers(kind, filled(f64::NAN, rows, room)),
            None => {
                Self::Texts { codes: filled(u32::MAX, rows, room), levels: IndexSet::default() }
            }
        }
    }

    /// Adds texts and nulls.
    ///
    /// # Panics
    /// If it is a column of numbers.
    pub fn extend_texts(&mut self, texts: impl Iterator<Item = Option<impl AsRef<str>>>) {
        let Self::Texts { codes, levels } = self else { panic!("texts in a column of numbers") };
        let mut last = 0;
        let mut code = |text: &str| {
            if levels.get_index(last).is_none_or(|level| level != text) {
                last = levels
                    .get_index_of(text)
                    .unwrap_or_else(|| levels.insert_full(text.to_owned()).0);
            }
            last as u32
        };
        codes.extend(texts.map(|text| text.map_or(u32::MAX, |text| code(text.as_ref()))));
    }

    /// A row's number, or a text's place among the levels. NaN for null.
    #[inline]
    pub fn number(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(_, values) => values[row],
            Self::Texts { codes, .. } if codes[row] == u32::MAX => f64::NAN,
            Self::Texts { codes, .. } => f64::from(codes[row]),
        }
    }

    /// A row's text, if it has one.
    #[inline]
    pub fn text(&self, row: usize) -> Option<&str> {
        match self {
            Self::Texts { codes, levels } => {
                levels.get_index(codes[row] as usize).map(String::as_str)
            }
            Self::Numbers(..) => None,
        }
    }

    /// Whether its values are names or truths, with no distance between them.
    pub fn is_categorical(&self) -> bool {
        matches!(self, Self::Texts { .. } | Self::Numbers(Numeric::Boolean, _))
    }

    /// Bits that are equal exactly where the values are.
    #[inline]
    pub fn identity(&self, row: usize) -> u64 {
        Some(self.number(row) + 0.0).filter(|value| !value.is_nan()).map_or(u64::MAX, f64::to_bits)
    }

    /// Numbers rise, texts come as the table first has them, and nulls are last.
    pub fn compare(&self, a: usize, b: usize) -> Ordering {
        let (a, b) = (self.number(a), self.number(b));
        a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
    }
}
