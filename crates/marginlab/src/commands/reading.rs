//! The flags of every command that reads a data file.

use std::path::Path;

use anyhow::Result;
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use marginlab_io::input::{self, Decimal, Dialect, Missing, Options, Training};

use crate::learn::Preparation;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Columns and classes")]
pub(super) struct Reading {
    /// The column of labels; N counts from 1 [default: the one named label, class or target, else the last]
    #[arg(long, value_name = "first|last|N|NAME")]
    label: Option<String>,
    /// The positive class; alone, all others are negative [default: of two, the larger number, yes, true or +, else the later in sort order]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    positive: Option<String>,
    /// The negative class; with --positive, other classes are left out
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    negative: Option<String>,
    /// The column of the rows' weights, which is then no feature
    #[arg(long, value_name = "N|NAME")]
    weight: Option<String>,
    /// Rows of one group stay on one side of every split and fold; the column is no feature
    #[arg(long, value_name = "N|NAME")]
    group: Option<String>,
    /// A column to leave out; may be repeated
    #[arg(long, value_name = "N|NAME")]
    ignore: Vec<String>,
    /// A column whose values are taken exactly as typed, as categories or as classes; may be repeated
    #[arg(long, value_name = "N|NAME")]
    text: Vec<String>,
    /// Merge labels or categories that differ only in letter case, even short codes such as Aa and aa
    #[arg(long)]
    ignore_case: bool,
    /// Leave out the rows with missing values, or fill in the training rows' mean [default: refuse them]
    #[arg(long, value_parser = one_of::<Missing>(["drop", "mean"]))]
    missing: Option<Missing>,
    /// Give each feature mean 0 and standard deviation 1 before learning
    #[arg(long)]
    standardize: bool,
    /// Learn from all monomials of the features up to this degree
    #[arg(long, value_name = "N", default_value_t = 1)]
    degree: u32,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "File format")]
struct Format {
    /// The text encoding, such as windows-1252 [default: by byte-order mark, else UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The decimal mark, where the file's numbers do not settle it
    #[arg(long, value_parser = one_of::<Decimal>(["point", "comma"]))]
    decimal: Option<Decimal>,
    /// Whether the first row names the columns [default: judged from its cells]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
    /// The sheet of an xlsx workbook [default: the first that holds a table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The index of a LIBSVM file's first feature, where the file does not settle it
    #[arg(long, value_name = "0|1")]
    index_base: Option<u32>,
}

/// Reads a word as an experiment file would.
fn one_of<T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static>(
    words: [&'static str; 2],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words).try_map(|word| serde_json::from_value::<T>(word.into()))
}

impl Reading {
    pub fn options(&self) -> Options {
        let Self {
            label,
            positive,
            negative,
            weight,
            group,
            ignore,
            text,
            ignore_case,
            missing,
            standardize,
            format,
            ..
        } = self.clone();
        let Format { encoding, decimal, header, sheet, index_base } = format;
        let dialect = Dialect { encoding, decimal, header, sheet, index_base };
        Options {
            label,
            positive,
            negative,
            weight,
            group,
            ignore,
            text,
            ignore_case,
            missing,
            standardize,
            dialect,
        }
    }

    pub fn preparation(&self) -> Preparation {
        Preparation { degree: self.degree, standardize: self.standardize }
    }

    /// Reads a training file, and prints what was assumed on the way.
    pub fn read(&self, file: &Path) -> Result<Training> {
        let mut training = input::read_training(file, &self.options())?;
        training.notices.drain(..).for_each(super::note);
        Ok(training)
    }
}
