//! The flags of every command that reads a data file.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::Decimal;

/// How a file is written, where it does not say so itself.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "File format")]
pub struct Dialect {
    /// The text encoding, such as windows-1252 [default: by byte-order mark, else UTF-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The decimal mark, where the file's numbers do not settle it
    #[arg(long)]
    pub decimal: Option<Decimal>,
    /// Whether the first row names the columns [default: judged from its cells]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub header: Option<bool>,
    /// The sheet of an xlsx workbook [default: the first that holds a table]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// What is known of the file before it is read.
    #[arg(skip)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    /// Leave the row out
    Drop,
    /// Use the mean of the training rows
    Mean,
}

/// How a training file becomes a two-class problem.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "Columns and classes")]
pub struct Options {
    /// The column of labels; N counts from 1 [default: the one named label, class or target, else the last]
    #[arg(long, value_name = "first|last|N|NAME")]
    pub label: Option<String>,
    /// The positive class; alone, all others are negative [default: the larger number, yes or true, else the later in sort order]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub positive: Option<String>,
    /// The negative class; with --positive, other classes are left out
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub negative: Option<String>,
    /// A column to leave out; may be repeated
    #[arg(long, value_name = "N|NAME")]
    pub ignore: Vec<String>,
    /// A column to read as categories, whatever it holds; may be repeated
    #[arg(long, value_name = "N|NAME")]
    pub text: Vec<String>,
    /// What to do about missing values [default: refuse them]
    #[arg(long)]
    pub missing: Option<Missing>,
    /// Give each feature mean 0 and standard deviation 1 before learning
    #[arg(long)]
    pub standardize: bool,
    /// How the file is written.
    #[command(flatten)]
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
