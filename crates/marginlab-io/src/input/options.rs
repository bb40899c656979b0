//! What a user can say about a data file.

use serde::{Deserialize, Serialize};

use super::Decimal;

/// How a file is written, where it does not say so itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dialect {
    /// The text encoding, such as windows-1252. By default: by byte-order mark, else UTF-8.
    pub encoding: Option<String>,
    /// The decimal mark, where the file's numbers do not settle it
    pub decimal: Option<Decimal>,
    /// Whether the first row names the columns. By default: judged from its cells.
    pub header: Option<bool>,
    /// The sheet of an xlsx workbook. By default: the first that holds a table.
    pub sheet: Option<String>,
    /// The index of a LIBSVM file's first feature, 0 or 1, where the file does not settle it.
    pub index_base: Option<u32>,
}

/// What to do about missing values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    /// Leave the row out
    Drop,
    /// Use the mean of the training rows
    Mean,
}

/// How a training file becomes rows and classes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The column of labels; N counts from 1. By default: the one named label, class or target, else the last.
    pub label: Option<String>,
    /// The positive class; alone, all others are negative. By default: the larger number, yes or true, else the later in sort order.
    pub positive: Option<String>,
    /// The negative class; with --positive, other classes are left out
    pub negative: Option<String>,
    /// The column of the rows' weights, named as for `label`. It is never a feature.
    pub weight: Option<String>,
    /// The column of the rows' groups, named as for `label`. It is never a feature.
    pub group: Option<String>,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns whose values are taken exactly as typed: as categories or, for the labels, as classes.
    pub text: Vec<String>,
    /// Merge labels or categories that differ only in letter case, even where that is in doubt.
    pub ignore_case: bool,
    /// What to do about missing values. By default: refuse them.
    pub missing: Option<Missing>,
    /// Give each feature mean 0 and standard deviation 1 before learning
    pub standardize: bool,
    /// How the file is written.
    #[serde(flatten)]
    pub dialect: Dialect,
}
