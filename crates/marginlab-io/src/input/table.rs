//! From a grid of cells to examples: by the user's options for a training file, and by its schema
//! for any other.

use std::fmt;

use anyhow::{Result, ensure};
use foldhash::HashSet;

use super::cells::Cell;
use super::columns::{self, Census};
use super::encode::{self, Encoding, Wanted};
use super::grid::Grid;
use super::labels::Labels;
use super::problems::{self, Problem};
use super::roles::{Columns, Roles};
use super::schema::{Features, Place, Schema, Source};
use super::{Hints, Matched, Options, Training, decimal, groups, matching, words};
use crate::text::{self, count, quoted};

pub(super) fn training(mut grid: Grid, options: &Options, hints: &Hints) -> Result<Training> {
    let mut notices = std::mem::take(&mut grid.notices);
    let columns = Columns::of(&grid);
    let roles = columns.roles(options)?;
    let Columns { mut real, index, .. } = columns;
    // A blank column within the table may be a feature that was lost.
    for column in real.windows(2).flat_map(|pair| pair[0] + 1..pair[1]) {
        if !index.contains(&column) {
            notices.push(format!("left out {}, which is empty", grid.title(column)));
        }
    }
    for column in index {
        if column == roles.label || [roles.weight, roles.group].contains(&Some(column)) {
            real.insert(real.partition_point(|&real| real < column), column);
        } else {
            notices.push(format!("left out {}, which is an index", grid.title(column)));
        }
    }
    let Roles { label, weight, group, features, .. } = &roles;
    let literal = HashSet::from_iter(roles.literal.iter().chain(&grid.categorical).copied());
    let is_text = |column: &usize| literal.contains(column) || columns::is_text(&grid, *column);
    let are_text = Vec::from_iter(features.iter().map(is_text));

    let mut problems = Vec::new();
    let used = Used { features, are_text: &are_text, label: Some(*label), weight: *weight };
    let decimal = used.settle(&mut grid, hints, &mut problems)?;
    let labels = Labels::new(&grid, *label, roles.literal.contains(label));
    let classified = labels.classes(&grid, options).and_then(|classes| {
        if roles.label_is_presumed && classes.names().len() > 2 {
            check_no_better_labels(&grid, &roles)?;
        }
        Ok((labels.assign(&grid, &classes, options, true, &mut notices)?, classes))
    });
    // The other columns are checked even if the labels are wrong.
    let (mut wanted, classes) = match classified {
        Ok((wanted, classes)) => (wanted, Some(classes)),
        Err(problem) => {
            problems.insert(0, problem);
            (vec![Some(0); grid.rows()], None)
        }
    };
    problems.extend(weight.and_then(|column| check_weights(&grid, column, &wanted).err()));

    let group_keys = group.and_then(|column| {
        groups::keys(&grid, column, &wanted).map_err(|problem| problems.push(problem)).ok()
    });

    let place = |column: usize| Place {
        name: grid.names[column].clone(),
        position: real.partition_point(|&real| real < column),
    };
    let source = |&column: &usize| Source { place: place(column), categories: None };
    let mut sources = Vec::from_iter(features.iter().map(source));
    let mut survey = Survey { grid: &grid, options, problems, notices: &mut notices };
    let encodings = survey.encodings(&used, &mut sources, Some(&literal), &wanted);
    problems::refuse(survey.problems)?;
    let Some(classes) = classes else { unreachable!("their problem was reported") };

    let (label, width) = (place(*label), real.len());
    let features = Features::Columns {
        columns: sources,
        label,
        weight: weight.map(place),
        group: group.map(place),
        width,
        decimal,
    };
    let weights = weight.map(|column| Vec::from_iter(grid.column(column).map(Cell::pack)));
    let mut examples =
        encode::table(&mut grid, &encodings, &mut wanted, options.missing, &mut notices)?;
    examples.weights = weights.map(|weights| {
        weights
            .into_iter()
            .zip(&wanted)
            .filter_map(|(weight, class)| class.map(|_| weight))
            .collect()
    });
    let groups = group_keys.map(|keys| groups::numbered(&keys, &wanted));
    let schema = Schema { features, classes };
    Ok(Training { groups, ..Training::new(examples, schema, notices, grid, &labels, &wanted)? })
}

pub(super) fn matched(
    mut grid: Grid,
    schema: &Schema,
    options: &Options,
    hints: &Hints,
    labelled: bool,
) -> Result<Matched> {
    let (mut notices, mut problems) = (std::mem::take(&mut grid.notices), Vec::new());
    let matching::Found { mut sources, features, label, group } =
        matching::find(&grid, schema, labelled)?;
    ensure!(
        label.is_some() || !labelled,
        "the column of labels is missing\n  To score rows without labels, use `marginlab predict`."
    );
    let label = if labelled { label } else { None };
    let are_text = Vec::from_iter(sources.iter().map(|source| source.categories.is_some()));
    let used = Used { features: &features, are_text: &are_text, label, weight: None };
    used.settle(&mut grid, hints, &mut problems)?;

    let mut wanted = vec![Some(0); grid.rows()];
    if let Some(label) = label {
        let labels = Labels::new(&grid, label, false);
        match labels.assign(&grid, &schema.classes, options, false, &mut notices) {
            Ok(classes) => wanted = classes,
            Err(problem) => problems.insert(0, problem),
        }
    }
    // Rows to predict need no group.
    let group_keys = group.and_then(|column| {
        groups::keys(&grid, column, &wanted)
            .map_err(|problem| problems.extend(labelled.then_some(problem)))
            .ok()
    });
    let mut survey = Survey { grid: &grid, options, problems, notices: &mut notices };
    let encodings = survey.encodings(&used, &mut sources, None, &wanted);
    problems::refuse(survey.problems)?;
    let examples =
        encode::table(&mut grid, &encodings, &mut wanted, options.missing, &mut notices)?;
    let groups = group_keys.map(|keys| groups::numbered(&keys, &wanted));
    Ok(Matched { examples, kept: wanted.iter().map(Option::is_some).collect(), groups, notices })
}

/// The columns that are read.
struct Used<'a> {
    features: &'a [usize],
    are_text: &'a [bool],
    label: Option<usize>,
    weight: Option<usize>,
}

impl Used<'_> {
    /// Leaves only numbers and texts in these columns, and returns the file's decimal mark.
    fn settle(
        &self,
        grid: &mut Grid,
        hints: &Hints,
        problems: &mut Vec<Problem>,
    ) -> Result<Option<super::Decimal>> {
        let of_kind = |wanted: bool| {
            let columns = self.features.iter().zip(self.are_text);
            columns.filter(move |(_, is_text)| **is_text == wanted).map(|(&column, _)| column)
        };
        let measured = Vec::from_iter(of_kind(false).chain(self.weight));
        let named = Vec::from_iter(of_kind(true).chain(self.label));
        for column in measured.iter().chain(&named) {
            if let Some(&row) = grid.uncomputed.get(column) {
                let cause = format!("{}: the formula was never computed", grid.place(row, *column));
                let remedy = "Open the workbook in a spreadsheet, recalculate it and save it.";
                return Err(Problem::new(cause, remedy).into());
            }
        }
        Ok(decimal::settle(grid, &measured, &named, hints, problems))
    }
}

/// Goes through the columns of features, and notes all that is to be said of them.
struct Survey<'a> {
    grid: &'a Grid,
    options: &'a Options,
    problems: Vec<Problem>,
    notices: &'a mut Vec<String>,
}

impl Survey<'_> {
    /// A training file names its `literal` columns, and has the categories of `sources` filled in.
    fn encodings(
        &mut self,
        used: &Used,
        sources: &mut [Source],
        literal: Option<&HashSet<usize>>,
        wanted: &Wanted,
    ) -> Vec<Encoding> {
        let grid = self.grid;
        let columns = used.features.iter().copied().zip(used.are_text.iter().copied());
        let (mut encodings, mut missing) = (Vec::with_capacity(sources.len()), Vec::new());
        for ((column, is_text), source) in columns.zip(sources) {
            let mut encoding = Encoding { column, features: 1, meanings: None, is_text };
            if literal.is_some() && !is_text && is_id_name(&grid.names[column]) {
                let (title, argument) = (grid.title(column), grid.argument(column));
                let mut notice =
                    format!("{title} is used as a feature; --ignore {argument} leaves it out");
                let mut seen = HashSet::default();
                if !grid.column(column).all(|cell| seen.insert(cell.pack().to_bits())) {
                    notice += &format!(
                        ", and --group {argument} also keeps the rows of each value together"
                    );
                }
                self.notices.push(notice);
            }
            if is_text || grid.numbers(column) < grid.rows() {
                let census = Census::take(grid, column, is_text, wanted);
                let literal = literal.map(|literal| literal.contains(&column));
                match self.complete(&census, source, literal, &mut encoding) {
                    Ok(first) => missing.extend(first.map(|(row, cell)| (row, column, cell))),
                    Err(problem) => self.problems.push(problem),
                }
            }
            encodings.push(encoding);
        }
        if self.options.missing.is_none() {
            self.problems.extend(missing_values(grid, &missing));
        }
        encodings
    }

    /// Gives an encoding its meanings, and returns the column's first missing value.
    fn complete(
        &mut self,
        census: &Census,
        source: &mut Source,
        literal: Option<bool>,
        encoding: &mut Encoding,
    ) -> Result<Option<(usize, Cell)>, Problem> {
        if let Some(literal) = literal {
            source.categories = census.categories(literal)?;
        }
        let meanings = census.meanings(source.categories.as_deref(), literal.is_some())?;
        if let (Some(categories), Some(_)) = (&source.categories, literal) {
            let (grid, column) = (self.grid, encoding.column);
            let (title, features) = (grid.title(column), count(categories.len(), "feature"));
            let values = text::list(
                categories
                    .iter()
                    .map(|category| fmt::from_fn(|out| out.write_str(&quoted(category)))),
            );
            self.notices.push(format!("{title} is text, one-hot encoded as {features}: {values}"));
            if let Some((row, cell)) = census.possible_name(&meanings) {
                if self.options.missing.is_none() {
                    return Err(census.doubt_about(row, cell, categories));
                }
                self.notices.push(format!(
                    "took {} in {title} for a missing value; --text {} keeps it as a category",
                    quoted(&grid.spelling(column, cell)),
                    grid.argument(column)
                ));
            }
        }
        let first_missing = census.missing(&meanings).min_by_key(|(row, _)| *row);
        (encoding.features, encoding.meanings) = (source.width(), Some(Box::new(meanings)));
        Ok(first_missing)
    }
}

fn is_id_name(name: &str) -> bool {
    ["id", "index"].iter().any(|known| name.eq_ignore_ascii_case(known))
        || ["_id", "_ID", " id", " ID", "Id"].iter().any(|ending| name.ends_with(ending))
}

/// One problem for all columns, from the row, the column and the cell of the first gap in each.
fn missing_values(grid: &Grid, firsts: &[(usize, usize, Cell)]) -> Option<Problem> {
    let &(row, column, cell) = firsts.iter().min_by_key(|first| first.0)?;
    let mut cause = format!("{}: the value is missing", grid.place(row, column));
    let spelling = grid.spelling(column, cell);
    if !spelling.is_empty() {
        cause += &format!(" ({})", quoted(&spelling));
    }
    if firsts.len() > 1 {
        let others = firsts.iter().filter(|first| first.1 != column);
        cause +=
            &format!(", as are some in {}", text::list(others.map(|first| grid.title(first.1))));
    }
    let remedy = "Leave such rows out with --missing drop, or fill in the column's mean with --missing mean.";
    Some(Problem::new(cause, remedy).with_flags("--missing mean"))
}

fn check_weights(grid: &Grid, column: usize, wanted: &Wanted) -> Result<(), Problem> {
    for (row, cell) in grid.column(column).enumerate().filter(|(row, _)| wanted[*row].is_some()) {
        let fault = match cell {
            Cell::Number(weight) if weight >= 0.0 => continue,
            Cell::Number(weight) => format!("{} is negative", text::exact(weight)),
            Cell::Text(_) | Cell::Ambiguous(_) => match &grid.spelling(column, cell) {
                word if words::is_missing(&words::key(word), true) => "is missing".to_owned(),
                word => format!("{} is not a finite number", quoted(word)),
            },
        };
        let cause = format!("{}: the weight {fault}", grid.place(row, column));
        return Err(Problem::new(cause, "Give each row a weight of 0 or more."));
    }
    Ok(())
}

/// Any column of a few values passes for several classes, so the last one gives way to a column of
/// two values with a name that labels often have.
fn check_no_better_labels(grid: &Grid, roles: &Roles) -> Result<(), Problem> {
    let names = ["y", "outcome", "response", "result", "labels", "label", "class", "target"];
    let is_named = |column: usize| names.contains(&&*words::key(&grid.names[column]));
    let is_rival = |&&column: &&usize| {
        is_named(column) && Labels::new(grid, column, false).present().len() == 2
    };
    match roles.features.iter().find(is_rival) {
        Some(&rival) if !is_named(roles.label) => Err(Problem::new(
            format!(
                "the labels could be the two values of {}, or the several of {}, which is last",
                grid.title(rival),
                grid.title(roles.label)
            ),
            format!(
                "Say which with --label {} or --label {}.",
                grid.argument(rival),
                grid.argument(roles.label)
            ),
        )),
        _ => Ok(()),
    }
}
