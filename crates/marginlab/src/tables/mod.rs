//! The stored tables, and the one summary step that figures and findings are made from.

mod estimate;
mod query;
pub mod schema;
mod store;
mod wording;

use std::cmp::Ordering;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

pub use estimate::{Estimate, Line, Statistic, chance_of_misses};
pub use query::{Group, Measure, Query, Value};
pub use store::{Name, Tables};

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

/// A column of a [`Table`].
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
        let mut levels = IndexSet::<String, RandomState>::default();
        let mut last = 0;
        let mut code = |text: &str| {
            if levels.get_index(last).is_none_or(|level| level != text) {
                last = levels
                    .get_index_of(text)
                    .unwrap_or_else(|| levels.insert_full(text.to_owned()).0);
            }
            last as u32
        };
        let codes = texts.map(|text| text.map_or(u32::MAX, |text| code(text.as_ref()))).collect();
        Self::Texts { codes, levels }
    }

    /// A row's number, or a text's place among the levels. NaN for null.
    pub fn number(&self, row: usize) -> f64 {
        match self {
            Self::Numbers(_, values) => values[row],
            Self::Texts { codes, .. } if codes[row] == u32::MAX => f64::NAN,
            Self::Texts { codes, .. } => f64::from(codes[row]),
        }
    }

    /// A row's text, if it has one.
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
    fn identity(&self, row: usize) -> u64 {
        Some(self.number(row) + 0.0).filter(|value| !value.is_nan()).map_or(u64::MAX, f64::to_bits)
    }

    /// Numbers rise, texts come as the table first has them, and nulls are last.
    fn compare(&self, a: usize, b: usize) -> Ordering {
        let (a, b) = (self.number(a), self.number(b));
        a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
    }
}

/// Named columns of equal length.
#[derive(Clone, Debug, Default)]
pub struct Table {
    rows: usize,
    columns: IndexMap<String, Column>,
}

impl Table {
    /// So many rows, with no columns yet.
    pub fn new(rows: usize) -> Self {
        Self { rows, columns: IndexMap::new() }
    }

    /// Adds a column, which must have an entry for each row.
    pub fn insert(&mut self, name: &str, column: Column) {
        self.columns.insert(name.to_owned(), column);
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns with their names, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, &Column)> {
        self.columns.iter().map(|(name, column)| (name.as_str(), column))
    }

    /// The same, by value.
    pub fn into_columns(self) -> impl Iterator<Item = (String, Column)> {
        self.columns.into_iter()
    }

    /// The column of this name. [`Tables`] hold every column that an experiment may name.
    ///
    /// # Panics
    /// If there is none.
    pub fn column(&self, name: &str) -> &Column {
        self.columns.get(name).unwrap_or_else(|| panic!("the column {name} was not checked for"))
    }
}
