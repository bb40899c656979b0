//! How a training file's columns became features, so that other files can be read the same way.

use serde::{Deserialize, Serialize};

use super::Decimal;
use super::classes::Classes;

/// Everything that a training file settled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// Where the features come from.
    pub features: Features,
    /// The classes.
    pub classes: Classes,
}

/// The features of a table or of a LIBSVM file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "layout")]
pub enum Features {
    /// A table.
    Columns {
        /// The columns that are used, in the order of their weights.
        columns: Vec<Source>,
        /// The column of labels.
        label: Place,
        /// The column of weights.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        weight: Option<Place>,
        /// The column of groups.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        group: Option<Place>,
        /// The number of columns, used or not.
        width: usize,
        /// The decimal mark, if the file or a flag settled it.
        decimal: Option<Decimal>,
    },
    /// LIBSVM's `index:value` pairs.
    Indices {
        /// The index of the first feature: 0 or 1.
        first: u32,
        /// The number of features.
        count: usize,
    },
}

/// A column of the training file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// Its name; empty in a file without a header.
    pub name: String,
    /// Its place among the columns that are neither blank nor an index, from 0.
    pub position: usize,
}

/// A column that gives features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// Which column.
    #[serde(flatten)]
    pub place: Place,
    /// For a text column, its values: one feature for each, 1 where a row has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub categories: Option<Vec<String>>,
    /// Whether a cell must be spelled exactly as its category. Otherwise numbers are compared by
    /// value, and words whatever their letter case.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub as_typed: bool,
    /// For a column of lists, their length: one feature for each item.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub list_length: Option<usize>,
}

impl Schema {
    /// Whether a column is compared as typed or holds lists, which models of formats 1 and 2
    /// cannot say.
    pub fn needs_format_3(&self) -> bool {
        let is_new = |source: &Source| source.as_typed || source.list_length.is_some();
        matches!(&self.features, Features::Columns { columns, .. } if columns.iter().any(is_new))
    }
}

impl Place {
    /// Its name, or `column N`.
    pub fn title(&self) -> String {
        if self.name.is_empty() {
            format!("column {}", self.position + 1)
        } else {
            self.name.clone()
        }
    }
}

impl Source {
    pub(super) fn numbers(place: Place) -> Self {
        Self { place, categories: None, as_typed: false, list_length: None }
    }

    /// The name of one of its features.
    fn name(&self, feature: usize) -> String {
        let title = self.place.title();
        match (&self.categories, self.list_length) {
            (Some(categories), _) => format!("{title}={}", categories[feature]),
            (None, Some(_)) => format!("{title}[{feature}]"),
            (None, None) => title,
        }
    }

    /// How many features it gives.
    pub fn width(&self) -> usize {
        self.categories.as_ref().map(Vec::len).or(self.list_length).unwrap_or(1)
    }
}

impl Features {
    pub(super) fn decimal(&self) -> Option<Decimal> {
        match self {
            Self::Columns { decimal, .. } => *decimal,
            Self::Indices { .. } => None,
        }
    }

    /// The number of features.
    pub fn count(&self) -> usize {
        match self {
            Self::Columns { columns, .. } => columns.iter().map(Source::width).sum(),
            Self::Indices { count, .. } => *count,
        }
    }

    /// Every feature's [name](Self::name).
    pub fn names(&self) -> Vec<String> {
        let Self::Columns { columns, .. } = self else {
            return (0..self.count()).map(|feature| self.name(feature)).collect();
        };
        columns
            .iter()
            .flat_map(|source| (0..source.width()).map(|feature| source.name(feature)))
            .collect()
    }

    /// A feature's name: its column, `column=category`, `column[item]`, or its index.
    pub fn name(&self, mut feature: usize) -> String {
        let columns = match self {
            Self::Indices { first, .. } => return format!("index {}", feature + *first as usize),
            Self::Columns { columns, .. } => columns,
        };
        for source in columns {
            if feature < source.width() {
                return source.name(feature);
            }
            feature -= source.width();
        }
        String::new()
    }
}
