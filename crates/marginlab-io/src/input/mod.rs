//! Users' files → rows and classes.
//!
//! A file passes through three stages, each of which uses only those before it:
//!
//! 1. `formats`: bytes become cells. A table's cells are numbers and texts; LIBSVM text is a column
//!    of labels with pairs.
//! 2. `infer`: what the cells mean. The header, the role of each column, the decimal mark, the
//!    classes and the categories.
//! 3. `encode`: cells and meanings become a matrix.
//!
//! `table` holds what they hand on, and `tabular` and `indexed` lead a table and a LIBSVM file
//! through them. A training file settles a [`Schema`], by which test files and files to predict
//! are read.
//!
//! Large files are read on the threads of the current rayon pool, with the same result for any
//! number of them.

mod classes;
mod encode;
mod examples;
mod formats;
mod indexed;
mod infer;
mod options;
mod schema;
mod table;
mod tabular;

use std::mem::take;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

pub use classes::{Classes, Others};
pub use examples::Examples;
pub use formats::source;
pub use options::{Dialect, Missing, Options};
pub use schema::{Features, Place, Schema, Source};
pub use table::number::Decimal;

use crate::text::{self, count, quoted};
use formats::Contents;
use infer::labels::Labels;
use table::{Table, Wanted};

/// So many notices are given for a file, and the rest are counted.
const NOTICES: usize = 30;

/// A training file, read.
#[derive(Clone, Debug)]
pub struct Training {
    /// Its rows.
    pub examples: Examples<'static>,
    /// How they were made from the file.
    pub schema: Schema,
    /// What was assumed on the way, for the user to read.
    pub notices: Vec<String>,
    /// For each row, its number among the file's data rows, from 0.
    pub data_rows: Vec<usize>,
    /// For each row, its line in the file, or its row in a sheet or a parquet file, from 1.
    pub lines: Vec<usize>,
    /// The labels that `positive` or `negative` alone merged into one class, with their rows.
    /// Empty if that class has just one.
    pub rest: Vec<(String, usize)>,
    /// For each row, the number of its group, from 0, if a column gave them.
    pub groups: Option<Vec<u32>>,
}

/// Another file, read by a training file's schema.
#[derive(Clone, Debug)]
pub struct Matched {
    /// The rows that were kept.
    pub examples: Examples<'static>,
    /// For each row of the file, whether it was kept.
    pub kept: Vec<bool>,
    /// For each row that was kept, the number of its group within this file, from 0, if the file
    /// has the training file's column of groups.
    pub groups: Option<Vec<u32>>,
    /// What was assumed on the way, for the user to read.
    pub notices: Vec<String>,
}

/// Reads a training file.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("plants.csv");
/// std::fs::write(&path, "height;soil;thrives\n1,5;clay;no\n2,25;sand;yes\n0,5;clay;no\n")?;
/// let training = marginlab_io::input::read_training(&path, &Default::default())?;
/// assert_eq!(training.examples.matrix.row(1).values(), [2.25, 0.0, 1.0]);
/// assert_eq!(training.schema.classes.names(), ["no", "yes"]);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub fn read_training(path: &Path, options: &Options) -> Result<Training> {
    let training = open(path, options).and_then(|contents| match contents {
        Contents::Table(file, sample) => tabular::training(file, sample, options),
        Contents::Pairs(pairs) => indexed::training(*pairs, options),
    });
    let mut training = training.with_context(|| display_name(path))?;
    name_notices(path, &mut training.notices);
    Ok(training)
}

/// Reads a file by a training file's schema. Of `options`, only `missing` and `dialect` count.
/// Without `labelled`, any labels and weights are passed over, and all rows get class 0.
pub fn read_matching(
    path: &Path,
    schema: &Schema,
    options: &Options,
    labelled: bool,
) -> Result<Matched> {
    let matched = open(path, options).and_then(|contents| match contents {
        Contents::Table(file, sample) => tabular::matched(file, sample, schema, options, labelled),
        Contents::Pairs(pairs) => indexed::matched(*pairs, schema, options, labelled),
    });
    let mut matched = matched.with_context(|| display_name(path))?;
    name_notices(path, &mut matched.notices);
    Ok(matched)
}

fn open(path: &Path, options: &Options) -> Result<Contents> {
    ensure!(
        options.dialect.index_base.is_none_or(|first| first <= 1),
        "--index-base must be 0 or 1"
    );
    formats::open(path, &options.dialect)
}

impl Training {
    fn new(
        examples: Examples<'static>,
        schema: Schema,
        table: &mut Table,
        labels: &Labels,
        wanted: &Wanted,
    ) -> Result<Self> {
        let names = schema.classes.names();
        let mut has_rows = vec![false; names.len()];
        examples.classes.iter().for_each(|&class| has_rows[class as usize] = true);
        if let Some(lost) = has_rows.iter().position(|has_rows| !has_rows) {
            bail!(
                "every row of the class {} has a missing value\n  --missing mean keeps such rows.",
                quoted(names[lost])
            );
        }
        let data_rows = Vec::from_iter((0..wanted.len()).filter(|&row| wanted[row].is_some()));
        let lines = data_rows.iter().map(|&row| table.cells.lines[row]).collect();
        let (rest, notices) =
            (labels.rest(table, &schema.classes, wanted), take(&mut table.notices));
        Ok(Self { examples, schema, notices, data_rows, lines, rest, groups: None })
    }
}

impl Matched {
    fn new(examples: Examples<'static>, table: &mut Table, wanted: &Wanted) -> Self {
        let kept = wanted.iter().map(Option::is_some).collect();
        Self { examples, kept, groups: None, notices: take(&mut table.notices) }
    }
}

fn name_notices(path: &Path, notices: &mut Vec<String>) {
    if notices.len() > NOTICES {
        let rest = notices.drain(NOTICES..).len();
        notices.push(format!("and {} like these", count(rest, "more note")));
    }
    let name = display_name(path);
    notices.iter_mut().for_each(|notice| *notice = format!("{name}: {notice}"));
}

/// A path as messages name it.
pub fn display_name(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".to_owned()
    } else {
        text::one_line(&path.display().to_string())
    }
}
