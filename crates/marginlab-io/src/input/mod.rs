//! Users' files → a data set.
//!
//! Delimited text, xlsx and parquet all become a grid of cells, and LIBSVM text a column of labels
//! with pairs. From there one path finds the classes and encodes the rows. A training file settles
//! a [`Schema`], by which test files and files to predict are read.

mod builder;
mod classes;
mod columnar;
mod columns;
mod delimited;
mod encode;
mod examples;
mod grid;
mod layout;
mod libsvm;
mod number;
mod options;
mod schema;
pub mod source;
mod xlsx;

use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

pub use classes::{Classes, Others};
pub use examples::Examples;
pub use number::Decimal;
pub use options::{Dialect, Hints, Missing, Options};
pub use schema::{Features, Place, Schema, Source};

use crate::text::{self, count, quoted};
use classes::Labels;
use columns::Survey;
use grid::Grid;

/// The one column with one of these names holds the labels, wherever it stands.
const LABEL_NAMES: [&str; 3] = ["label", "class", "target"];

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
    /// The labels that `positive` or `negative` alone merged into one class, with their counts.
    /// Empty if that class has just one.
    pub rest: Vec<(String, usize)>,
}

/// Another file, read by a training file's schema.
#[derive(Clone, Debug)]
pub struct Matched {
    /// The rows that were kept.
    pub examples: Examples<'static>,
    /// For each row of the file, whether it was kept.
    pub kept: Vec<bool>,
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
    let mut dialect = options.dialect.clone();
    dialect.hints.names.extend(
        options
            .label
            .iter()
            .filter(|label| *label != "first" && *label != "last")
            .map(|label| number::key(label)),
    );
    let ((examples, schema, data_rows, lines), notices) =
        with_file(path, &dialect, |contents, notices| {
            let labelled = |grid: &Grid, column, notices: &mut Vec<String>| {
                let labels = Labels::new(grid, column);
                let classes = labels.classes(options)?;
                anyhow::Ok((assign(&labels, &classes, options.missing, notices)?, classes))
            };
            let lines = match &contents {
                Contents::Table(grid) => grid.lines.clone(),
                Contents::Pairs(pairs) => pairs.labels.lines.clone(),
            };
            let (examples, features, classes, wanted) = match contents {
                Contents::Table(grid) => {
                    let mut survey = Survey::new(&grid);
                    let (features, label, used) = survey.choose(options, notices)?;
                    let (mut wanted, classes) = labelled(&grid, label, notices)?;
                    let (keys, Features::Columns { columns, .. }) = (survey.into_keys(), &features)
                    else {
                        unreachable!("a table's features are columns");
                    };
                    let sources = Vec::from_iter(columns.iter().zip(used));
                    (
                        encode::table(
                            grid,
                            &keys,
                            &sources,
                            &mut wanted,
                            options.missing,
                            notices,
                        )?,
                        features,
                        classes,
                        wanted,
                    )
                }
                Contents::Pairs(pairs) => {
                    let (wanted, classes) = labelled(&pairs.labels, 0, notices)?;
                    let first = pairs.first_index();
                    let count =
                        pairs.indices.iter().max().map_or(0, |&last| (last + 1 - first) as usize);
                    let examples = encode::pairs(
                        pairs,
                        first,
                        count,
                        &options.ignored_indices()?,
                        &wanted,
                        notices,
                    )?;
                    (examples, Features::Indices { first, count }, classes, wanted)
                }
            };
            if examples.classes.iter().all(|&class| class == examples.classes[0]) {
                let name = classes.names()[examples.classes[0] as usize];
                anyhow::bail!(
                    "only the class {} is left, and two classes are needed\n  --missing mean keeps \
                 the rows with missing values.",
                    quoted(name)
                );
            }
            let data_rows = Vec::from_iter((0..wanted.len()).filter(|&row| wanted[row].is_some()));
            let lines =
                data_rows.iter().map(|&row| *lines.get(row).unwrap_or(&(row + 1))).collect();
            Ok((examples, Schema { features, classes }, data_rows, lines))
        })?;
    Ok(Training { examples, schema, notices, data_rows, lines, rest: Vec::new() })
}

/// Reads a file by a training file's schema. Without `labelled`, any labels are passed over, and
/// all rows get class 0.
pub fn read_matching(
    path: &Path,
    schema: &Schema,
    options: &Options,
    labelled: bool,
) -> Result<Matched> {
    let missing = options.missing;
    let dialect = Dialect { hints: schema.hints(), ..options.dialect.clone() };
    let ((examples, kept), notices) = with_file(path, &dialect, |contents, notices| {
        let wanted = |grid: &Grid, label: Option<usize>, notices: &mut Vec<String>| match label {
            _ if !labelled => Ok(vec![Some(0); grid.rows()]),
            Some(column) => assign(&Labels::new(grid, column), &schema.classes, missing, notices),
            None => Err(anyhow!(
                "the column of labels is missing\n  To score rows without labels, use `marginlab \
                 predict`."
            )),
        };
        let count = schema.features.count();
        let (examples, wanted) = match contents {
            Contents::Table(grid) => {
                let survey = Survey::new(&grid);
                let (columns, label, width) = schema.features.as_columns(survey.real.len())?;
                let (label, found) = survey.find(&columns, &label, width)?;
                let mut wanted = wanted(&grid, label, notices)?;
                let (keys, sources) =
                    (survey.into_keys(), Vec::from_iter(columns.iter().zip(found)));
                (encode::table(grid, &keys, &sources, &mut wanted, missing, notices)?, wanted)
            }
            Contents::Pairs(pairs) => {
                let first = match &schema.features {
                    Features::Indices { first, .. } => *first,
                    Features::Columns { columns, .. } => {
                        ensure!(
                            columns.len() == count,
                            "a LIBSVM file cannot stand in for a training file with text columns"
                        );
                        pairs.first_index()
                    }
                };
                let wanted = wanted(&pairs.labels, Some(0), notices)?;
                (encode::pairs(pairs, first, count, &[], &wanted, notices)?, wanted)
            }
        };
        Ok((examples, wanted.iter().map(Option::is_some).collect()))
    })?;
    Ok(Matched { examples, kept, notices })
}

fn assign(
    labels: &Labels,
    classes: &Classes,
    missing: Option<Missing>,
    notices: &mut Vec<String>,
) -> Result<encode::Wanted> {
    let wanted = labels.assign(classes, missing.is_some())?;
    let left_out = wanted.iter().filter(|label| label.is_none()).count();
    if left_out > 0 {
        notices.push(format!("left out {} of neither class", count(left_out, "row")));
    }
    Ok(wanted)
}

enum Contents {
    Table(Grid),
    Pairs(libsvm::Pairs),
}

/// Parses a file for `interpret`, and puts the file's name on every error and notice.
fn with_file<T>(
    path: &Path,
    dialect: &Dialect,
    interpret: impl FnOnce(Contents, &mut Vec<String>) -> Result<T>,
) -> Result<(T, Vec<String>)> {
    let mut notices = Vec::new();
    let result = parse(path, dialect).and_then(|mut contents| {
        if let Contents::Table(grid) = &mut contents {
            ensure!(grid.rows() > 0, "there are no data rows");
            notices.append(&mut grid.notices);
        }
        interpret(contents, &mut notices)
    });
    let name = display_name(path);
    let value = result.with_context(|| name.clone())?;
    const SHOWN: usize = 30;
    if notices.len() > SHOWN {
        let rest = notices.drain(SHOWN..).len();
        notices.push(format!("and {} like these", count(rest, "more note")));
    }
    Ok((value, notices.iter().map(|notice| format!("{name}: {notice}")).collect()))
}

fn parse(path: &Path, dialect: &Dialect) -> Result<Contents> {
    Ok(match source::open(path, dialect.encoding.as_deref())? {
        source::Source::Parquet(bytes) => Contents::Table(columnar::read(bytes, dialect)?),
        source::Source::Workbook(bytes) => {
            let grid = crate::panics::contained(|| xlsx::read(&bytes, dialect));
            Contents::Table(grid.ok().context(xlsx::DAMAGED)??)
        }
        source::Source::Text(text) if libsvm::is_libsvm(text.block()) => {
            Contents::Pairs(libsvm::read(text)?)
        }
        source::Source::Text(text) => Contents::Table(delimited::read(text, dialect)?),
    })
}

/// A path as messages name it.
pub fn display_name(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".to_owned()
    } else {
        text::one_line(&path.display().to_string())
    }
}

fn at_line(line: usize, problem: impl Display) -> String {
    format!("line {line}: {problem}")
}
