//! Users' files → rows and classes.
//!
//! Delimited text, xlsx and parquet all become a grid of cells, and LIBSVM text a column of labels
//! with pairs. From there one path finds the classes and encodes the rows. A training file settles
//! a [`Schema`], by which test files and files to predict are read.
//!
//! Large files are read on the threads of the current rayon pool, with the same result for any
//! number of them.

// From bytes to cells.
mod blocks;
mod cells;
mod columnar;
mod delimited;
mod digits;
mod grid;
mod header;
mod known;
mod layout;
mod libsvm;
mod number;
mod records;
mod sample;
mod scan;
mod sheet;
pub mod source;
mod strips;
mod tally;
mod words;
mod xlsx;

// From cells to examples.
mod classes;
mod columns;
mod decimal;
mod encode;
mod encoder;
mod examples;
mod groups;
mod indexed;
mod labels;
mod matching;
mod options;
mod problems;
mod roles;
mod schema;
mod strays;
mod table;

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashSet;

pub use classes::{Classes, Others};
pub use examples::Examples;
pub use number::Decimal;
pub use options::{Dialect, Missing, Options};
pub use schema::{Features, Place, Schema, Source};

use crate::text::{self, count, quoted};
use encode::Wanted;
use grid::Grid;
use labels::Labels;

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
    let hints = Hints::for_training(options);
    let training = parse(path, &hints).and_then(|contents| match contents {
        Contents::Table(grid) => table::training(grid, options, &hints),
        Contents::Pairs(pairs) => indexed::training(pairs, options),
    });
    let mut training = training.with_context(|| display_name(path))?;
    name_notices(path, &mut training.notices);
    Ok(training)
}

/// Reads a file by a training file's schema. Of `options`, only `missing` and `dialect` count.
/// Without `labelled`, any labels are passed over, and all rows get class 0. Weights are never read.
pub fn read_matching(
    path: &Path,
    schema: &Schema,
    options: &Options,
    labelled: bool,
) -> Result<Matched> {
    let hints = Hints::for_matching(schema, &options.dialect);
    let matched = parse(path, &hints).and_then(|contents| match contents {
        Contents::Table(grid) => table::matched(grid, schema, options, &hints, labelled),
        Contents::Pairs(pairs) => indexed::matched(pairs, schema, options, labelled),
    });
    let mut matched = matched.with_context(|| display_name(path))?;
    name_notices(path, &mut matched.notices);
    Ok(matched)
}

impl Training {
    fn new(
        examples: Examples<'static>,
        schema: Schema,
        notices: Vec<String>,
        grid: Grid,
        labels: &Labels,
        wanted: &Wanted,
    ) -> Result<Self> {
        let names = schema.classes.names();
        let mut lost = HashSet::from_iter(0..names.len() as u32);
        let are_all_left =
            examples.classes.iter().any(|class| lost.remove(class) && lost.is_empty());
        if !are_all_left && let Some(lost) = lost.into_iter().min() {
            bail!(
                "every row of the class {} has a missing value\n  --missing mean keeps such rows.",
                quoted(names[lost as usize])
            );
        }
        let (mut data_rows, mut lines) = (Vec::from_iter(0..wanted.len()), grid.cells.lines);
        if examples.classes.len() < wanted.len() {
            data_rows.retain(|&row| wanted[row].is_some());
            lines = data_rows.iter().map(|&row| lines[row]).collect();
        }
        let rest = labels.rest(&schema.classes, wanted);
        Ok(Self { examples, schema, notices, data_rows, lines, rest, groups: None })
    }
}

/// What is known of a file before it is read.
struct Hints<'a> {
    dialect: &'a Dialect,
    /// For a training file, what chooses its columns.
    training: Option<&'a Options>,
    /// Words that its header would hold, and that its rows would, in the form that is compared.
    names: HashSet<Cow<'a, str>>,
    values: HashSet<Cow<'a, str>>,
    /// The training file's names of features, its number of columns and its decimal mark.
    features: Vec<&'a str>,
    width: usize,
    decimal: Option<Decimal>,
}

impl<'a> Hints<'a> {
    fn none(dialect: &'a Dialect) -> Self {
        let (names, values, features) = Default::default();
        Self { dialect, training: None, names, values, features, width: 0, decimal: None }
    }

    fn for_training(options: &'a Options) -> Self {
        let names = options.label.iter().chain(&options.weight).chain(&options.group);
        let names = names.filter(|name| !matches!(&name[..], "first" | "last"));
        let names = names.map(|name| words::key(name)).collect();
        Self { training: Some(options), names, ..Self::none(&options.dialect) }
    }

    fn for_matching(schema: &'a Schema, dialect: &'a Dialect) -> Self {
        let Features::Columns { columns, label, width, decimal, .. } = &schema.features else {
            return Self::none(dialect);
        };
        let features = columns.iter().map(|source| &source.place.name[..]);
        let features = Vec::from_iter(features.filter(|name| !name.is_empty()));
        let names =
            HashSet::from_iter(features.iter().copied().chain([&label.name[..]]).map(words::key));
        let categories = columns.iter().flat_map(|source| source.categories.iter().flatten());
        let values = categories.map(String::as_str).chain(schema.classes.labels()).map(words::key);
        // A word that is both, such as y, says nothing.
        let values = values.filter(|value| !names.contains(value)).collect();
        Self { names, values, features, width: *width, decimal: *decimal, ..Self::none(dialect) }
    }
}

enum Contents {
    Table(Grid),
    Pairs(libsvm::Pairs),
}

fn parse(path: &Path, hints: &Hints) -> Result<Contents> {
    ensure!(hints.dialect.index_base.is_none_or(|first| first <= 1), "--index-base must be 0 or 1");
    let grid = match source::open(path, hints.dialect.encoding.as_deref())? {
        source::Source::Parquet(bytes) => columnar::read(bytes, hints)?,
        source::Source::Zip(bytes) => {
            crate::panics::contained(|| xlsx::read(&bytes, hints)).ok().context(xlsx::DAMAGED)??
        }
        source::Source::Text(text) if libsvm::is_libsvm(&text.head) => {
            return libsvm::read(text).map(Contents::Pairs);
        }
        source::Source::Text(text) => delimited::read(text, hints)?,
    };
    ensure!(grid.rows() > 0, "there are no data rows");
    Ok(Contents::Table(grid))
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
