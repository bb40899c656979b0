//! What a user can say about a data file.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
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
    /// What is known of the file before it is read.
    #[serde(skip)]
    pub hints: Hints,
}

/// What `--label` or a training file tells about a file, in the form in which texts are compared.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// Words that its header would hold.
    pub(super) names: HashSet<String>,
    /// Words that its rows would hold.
    pub(super) values: HashSet<String>,
    /// The decimal mark, if its own numbers do not settle it.
    pub(super) decimal: Option<Decimal>,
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
    /// A column to leave out; may be repeated
    pub ignore: Vec<String>,
    /// A column to read as categories, whatever it holds; may be repeated
    pub text: Vec<String>,
    /// What to do about missing values. By default: refuse them.
    pub missing: Option<Missing>,
    /// Give each feature mean 0 and standard deviation 1 before learning
    pub standardize: bool,
    /// How the file is written.
    #[serde(flatten)]
    pub dialect: Dialect,
}

impl Options {
    /// What the flags about columns mean for a LIBSVM file, which has indices in their place.
    pub(super) fn ignored_indices(&self) -> Result<Vec<u32>> {
        let label_first =
            self.label.as_deref().is_none_or(|label| matches!(label, "first" | "1" | "label"));
        ensure!(
            label_first && self.text.is_empty(),
            "a LIBSVM file has its label first and only numbers after it\n  Leave out --label and \
             --text."
        );
        let indices = self.ignore.iter().flat_map(|list| list.split(','));
        indices
            .map(|index| {
                index.parse().with_context(|| {
                    format!("--ignore {index:?}: a LIBSVM file has only numbered features")
                })
            })
            .collect()
    }
}
