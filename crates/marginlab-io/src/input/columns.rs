//! What each column of a table is: the label, a number, categories, or nothing of use.

use anyhow::{Result, anyhow, bail, ensure};
use foldhash::{HashMap, HashMapExt};

use super::grid::{Cell, Grid};
use super::schema::{Features, Place, Source};
use super::{LABEL_NAMES, Options, number};
use crate::text::{self, count, quoted};

/// A grid's columns, with what they hold.
pub(super) struct Survey<'a> {
    grid: &'a Grid,
    /// The comparable form of each of the grid's texts.
    keys: Vec<String>,
    /// For each column, how many cells are numbers.
    numbers: Vec<usize>,
    /// The columns that are neither blank nor an index.
    pub real: Vec<usize>,
    index: Vec<usize>,
}

impl<'a> Survey<'a> {
    pub fn new(grid: &'a Grid) -> Self {
        let width = grid.columns.len();
        let keys = Vec::from_iter(grid.texts.0.iter().map(|text| number::key(text)));
        let (mut numbers, mut empty) = (vec![grid.rows(); width], vec![0; width]);
        for row in grid.cells.chunks(width).filter(|_| !keys.is_empty()) {
            for (column, &cell) in row.iter().enumerate() {
                if let Cell::Text(text) = Cell::unpack(cell) {
                    numbers[column] -= 1;
                    empty[column] += usize::from(keys[text].is_empty());
                }
            }
        }
        let mut real = Vec::from_iter((0..width).filter(|&column| {
            !grid.columns[column].name.is_empty() || empty[column] < grid.rows()
        }));
        let headed = grid.has_header();
        let is_index = |place: usize, column: usize| {
            let name = &grid.columns[column].name;
            let whole = |cell| !matches!(cell, Cell::Number(value) if value.fract() != 0.0);
            let unnamed = place == 0 && headed && name.is_empty() && grid.column(column).all(whole);
            unnamed
                || grid.columns[column].is_index
                || name.starts_with("Unnamed: 0")
                || name.starts_with("__index_level_")
        };
        let index = Vec::from_iter(
            real.iter()
                .enumerate()
                .filter(|&(place, &column)| is_index(place, column))
                .map(|(_, &column)| column),
        );
        real.retain(|column| !index.contains(column));
        Self { grid, keys, numbers, real, index }
    }

    /// The column that the value of a flag such as `--label` means.
    fn named(&self, flag: &str, wanted: &str) -> Result<usize> {
        let columns = &self.grid.columns;
        let key = number::key(wanted);
        let by_name = || {
            let exact = columns.iter().position(|column| column.name == wanted);
            exact
                .or_else(|| columns.iter().position(|column| number::key(&column.name) == key))
                .filter(|_| !key.is_empty())
        };
        let found = match wanted.parse::<usize>() {
            Ok(place) if (1..=columns.len()).contains(&place) => Some(place - 1),
            _ if wanted == "first" => self.real.first().copied(),
            _ if wanted == "last" => self.real.last().copied(),
            _ => by_name(),
        };
        found.ok_or_else(|| {
            let names =
                columns.iter().map(|column| &column.name[..]).filter(|name| !name.is_empty());
            let guess =
                text::nearest(wanted, names).map(|name| format!(" Did you mean {}?", quoted(name)));
            anyhow!(
                "{flag} {}: there is no such column\n  The file has {}, counted from 1.{}",
                quoted(wanted),
                count(columns.len(), "column"),
                guess.unwrap_or_default()
            )
        })
    }

    fn all_named(&self, flag: &str, wanted: &[String]) -> Result<Vec<usize>> {
        // A name may hold a comma itself, so a list is only the second reading.
        let one = |wanted: &String| match self.named(flag, wanted) {
            Err(_) if wanted.contains(',') => {
                wanted.split(',').map(|part| self.named(flag, part)).collect()
            }
            found => found.map(|column| vec![column]),
        };
        Ok(wanted.iter().map(one).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Decides on a training file's features. Also returns the label's column and theirs.
    pub fn choose(
        &mut self,
        options: &Options,
        notices: &mut Vec<String>,
    ) -> Result<(Features, usize, Vec<usize>)> {
        let grid = self.grid;
        let ignored = self.all_named("--ignore", &options.ignore)?;
        let as_text = self.all_named("--text", &options.text)?;
        let mut used =
            Vec::from_iter(self.real.iter().copied().filter(|column| !ignored.contains(column)));
        let is_labelled =
            |column: &&usize| LABEL_NAMES.contains(&&number::key(&grid.columns[**column].name)[..]);
        let label = match (&options.label, &Vec::from_iter(used.iter().filter(is_labelled))[..]) {
            (Some(wanted), _) => self.named("--label", wanted)?,
            (None, [only]) => **only,
            (None, _) => *used.last().ok_or_else(|| anyhow!("no column is left for the labels"))?,
        };
        if let Err(place) = self.real.binary_search(&label) {
            self.real.insert(place, label);
        }
        used.retain(|&column| column != label);
        ensure!(
            !used.is_empty(),
            "there is no column of features beside the labels\n  Separate columns with commas, \
             semicolons, tabs, bars or spaces."
        );
        for &column in self.index.iter().filter(|&&column| column != label) {
            notices.push(format!("left out {}, which is an index", grid.title(column)));
        }

        let place = |column: usize| Place {
            name: grid.columns[column].name.clone(),
            position: self.real.partition_point(|&real| real < column),
        };
        let mut columns = Vec::new();
        for &column in &used {
            let categories = self.categories(column, as_text.contains(&column))?;
            if let Some(categories) = &categories {
                let values = text::list(categories.iter().map(|category| quoted(category)));
                notices.push(format!(
                    "{} is text, one-hot encoded as {}: {values}",
                    grid.title(column),
                    count(categories.len(), "feature")
                ));
            } else if matches!(&number::key(&grid.columns[column].name)[..], "id" | "index") {
                notices.push(format!(
                    "{} is used as a feature; --ignore {} leaves it out",
                    grid.title(column),
                    grid.argument(column)
                ));
            }
            columns.push(Source { place: place(column), categories });
        }
        Ok((
            Features::Columns {
                columns,
                label: place(label),
                weight: None,
                width: self.real.len(),
                decimal: grid.decimal,
            },
            label,
            used,
        ))
    }

    /// A text column's values in order, or none for a column of numbers.
    fn categories(&self, column: usize, forced: bool) -> Result<Option<Vec<String>>> {
        let grid = self.grid;
        if self.numbers[column] == grid.rows() && !forced {
            return Ok(None);
        }
        let (title, argument) = (grid.title(column), grid.argument(column));
        // Each value's first cell, and the number of cells that are words.
        let (mut values, mut words) = (HashMap::new(), 0);
        let numeric = self.numbers[column] > 0;
        for cell in grid.column(column) {
            if let Cell::Text(text) = cell
                && !number::is_missing(&self.keys[text], numeric)
            {
                values.entry(&self.keys[text][..]).or_insert(cell);
                words += 1;
            }
        }
        ensure!(
            numeric || words > 0,
            "{title} has no numbers or texts\n  Leave it out with --ignore {argument}."
        );
        let truths = values.keys().all(|&key| key == "true" || key == "false");
        if !forced && (truths || self.numbers[column] >= words) {
            // Any word among the numbers is refused, with its line, when the rows are encoded.
            return Ok(None);
        }

        let mut values = HashMap::from_iter(
            values.into_iter().map(|(key, cell)| (key.to_owned(), grid.spelling(column, cell))),
        );
        for cell in grid.column(column).filter(|_| numeric) {
            if let Cell::Number(value) = cell {
                values.entry(text::exact(value)).or_insert_with(|| text::exact(value));
            }
        }
        let mut values = Vec::from_iter(values);
        values.sort_unstable();
        let present = words + self.numbers[column];
        let example = |like: fn(&str) -> bool| {
            let cells = grid.column(column).enumerate();
            cells
                .filter(|(_, cell)| matches!(cell, Cell::Text(text) if like(&self.keys[*text])))
                .map(|(row, cell)| (grid.place(row, column), quoted(&grid.spelling(column, cell))))
                .next()
        };
        let remedy = format!(
            "Leave the column out with --ignore {argument}, or keep each value as a category with \
             --text {argument}."
        );
        // Quantities in a notation that is not understood must not quietly become categories.
        let quantity = |key: &str| {
            key.trim_start_matches(|c: char| !c.is_alphanumeric())
                .starts_with(|c: char| c.is_ascii_digit())
        };
        let quantities = values.iter().filter(|(key, _)| quantity(key)).count();
        if let Some((place, value)) = example(quantity)
            .filter(|_| !forced && quantities == values.len() && 2 * values.len() > present.min(40))
        {
            bail!(
                "{place}: {value} is not a number\n  Write the column as plain numbers. {remedy}"
            );
        }
        if !forced
            && values.len() > 2
            && (values.len() == present || (values.len() > 20 && 2 * values.len() > present))
        {
            let (place, value) = example(|key| !number::is_missing(key, false)).unwrap_or_default();
            bail!(
                "{place}: {value} looks like a unique ID, as the column has {} in {}\n  {remedy}",
                count(values.len(), "different text"),
                count(present, "row")
            );
        }
        Ok(Some(values.into_iter().map(|(_, spelling)| spelling).collect()))
    }

    /// Finds a training file's columns in this one: by name, or else by position. Returns the
    /// label's column, if it is there, and the features'.
    pub fn find(
        &self,
        columns: &[Source],
        label: &Place,
        width: usize,
    ) -> Result<(Option<usize>, Vec<usize>)> {
        let grid = self.grid;
        if grid.has_header() && columns.iter().all(|source| !source.place.name.is_empty()) {
            // Columns of the same name are matched in their order.
            let mut by_name = HashMap::<String, Vec<usize>>::new();
            for &column in self.real.iter().rev() {
                by_name.entry(number::key(&grid.columns[column].name)).or_default().push(column);
            }
            let mut take = |name: &str| {
                let namesakes = by_name.get_mut(&number::key(name))?;
                let exact = namesakes.iter().rposition(|&column| grid.columns[column].name == name);
                Some(namesakes.remove(exact.or(namesakes.len().checked_sub(1))?))
            };
            let mut found = Vec::new();
            for Source { place, .. } in columns {
                let lacking = || {
                    anyhow!(
                        "there is no column {}, which the training file had\n  Add it, or train \
                         without it (--ignore).",
                        quoted(&place.name)
                    )
                };
                found.push(take(&place.name).ok_or_else(lacking)?);
            }
            return Ok((take(&label.name), found));
        }
        let at = |position: &dyn Fn(usize, &Place) -> usize| {
            Vec::from_iter(
                columns
                    .iter()
                    .enumerate()
                    .map(|(order, source)| self.real[position(order, &source.place)]),
            )
        };
        match self.real.len() {
            found if found == width => {
                Ok((Some(self.real[label.position]), at(&|_, place| place.position)))
            }
            found if found + 1 == width => Ok((
                None,
                at(&|_, place| place.position - usize::from(place.position > label.position)),
            )),
            found if found == columns.len() => Ok((None, at(&|order, _| order))),
            found => bail!(
                "there {} {}, but the training file had {width} with its labels\n  Without names, \
                 columns are matched by position.",
                if found == 1 { "is" } else { "are" },
                count(found, "column")
            ),
        }
    }

    pub fn into_keys(self) -> Vec<String> {
        self.keys
    }
}
