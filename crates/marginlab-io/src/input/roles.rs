//! Which columns of a training file are the labels, the weights and the features.

use anyhow::{Context, Result, bail, ensure};

use super::cells::Cell;
use super::grid::Grid;
use super::{Options, words};
use crate::text::{self, count, quoted};

/// The one column with one of these names holds the labels, wherever it stands.
pub(super) fn is_label_name(name: &str) -> bool {
    ["label", "class", "target"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// The columns of a table.
pub(super) struct Columns<'a> {
    names: &'a [String],
    /// Those that are neither blank nor an index.
    pub real: Vec<usize>,
    /// Those that only number or name the rows.
    pub index: Vec<usize>,
}

pub(super) struct Roles {
    pub label: usize,
    /// Whether neither a flag nor its name chose the column of labels.
    pub label_is_presumed: bool,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub features: Vec<usize>,
    /// The columns under `--text`.
    pub literal: Vec<usize>,
}

impl<'a> Columns<'a> {
    pub fn new(
        names: &'a [String],
        is_blank: impl Fn(usize) -> bool,
        has_no_fraction: impl Fn(usize) -> bool,
        stored_index: &[usize],
    ) -> Self {
        let filled =
            (0..names.len()).filter(|&column| !names[column].is_empty() || !is_blank(column));
        let (first, has_header) =
            (filled.clone().next(), names.iter().any(|name| !name.is_empty()));
        let (index, real) = filled.partition(|&column| {
            let name = &names[column];
            (Some(column) == first && has_header && name.is_empty() && has_no_fraction(column))
                || stored_index.contains(&column)
                || name.starts_with("Unnamed: 0")
                || name.starts_with("__index_level_")
        });
        Self { names, real, index }
    }

    pub fn of(grid: &'a Grid) -> Self {
        let is_blank = |column| grid.is_blank(column);
        let is_whole = |cell| match cell {
            Cell::Number(value) => value.fract() == 0.0,
            Cell::Text(_) => true,
            Cell::Ambiguous(_) => false,
        };
        Self::new(&grid.names, is_blank, |column| grid.column(column).all(is_whole), &grid.index)
    }

    pub fn roles(&self, options: &Options) -> Result<Roles> {
        let ignored = self.all_named("--ignore", &options.ignore)?;
        let weight =
            options.weight.as_ref().map(|name| self.named("--weight", name)).transpose()?;
        let group = options.group.as_ref().map(|name| self.named("--group", name)).transpose()?;
        let mut features = self.real.clone();
        features.retain(|column| {
            !ignored.contains(column) && ![weight, group].contains(&Some(*column))
        });
        let named = features.iter().filter(|&&column| is_label_name(&self.names[column]));
        let (label, label_is_presumed) = match (&options.label, &Vec::from_iter(named)[..]) {
            (Some(wanted), _) => (self.named("--label", wanted)?, false),
            (None, [only]) => (**only, false),
            (None, _) => (*features.last().context("no column is left for the labels")?, true),
        };
        ensure!(Some(label) != weight, "--label and --weight name the same column");
        ensure!(Some(label) != group, "--label and --group name the same column");
        ensure!(group.is_none() || group != weight, "--weight and --group name the same column");
        features.retain(|&column| column != label);
        ensure!(
            !features.is_empty(),
            "there is no column of features beside the labels\n  Separate columns with commas, \
             semicolons, tabs, bars or spaces."
        );
        let literal = self.all_named("--text", &options.text)?;
        Ok(Roles { label, label_is_presumed, weight, group, features, literal })
    }

    /// The column that the value of a flag such as `--label` means.
    fn named(&self, flag: &str, wanted: &str) -> Result<usize> {
        let key = words::key(wanted);
        let all = |matches: &dyn Fn(&str) -> bool| {
            let columns = (0..self.names.len()).filter(|&column| matches(&self.names[column]));
            columns.filter(|&column| !self.names[column].is_empty()).collect()
        };
        let found: Vec<usize> = match wanted.parse::<usize>() {
            Ok(place) if (1..=self.names.len()).contains(&place) => vec![place - 1],
            _ if wanted == "first" => Vec::from_iter(self.real.first().copied()),
            _ if wanted == "last" => Vec::from_iter(self.real.last().copied()),
            _ if self.names.iter().any(|name| name == wanted) => all(&|name| name == wanted),
            _ => all(&|name| words::key(name) == key),
        };
        match found[..] {
            [column] => Ok(column),
            [] => {
                let names = self.names.iter().map(String::as_str).filter(|name| !name.is_empty());
                let guess = match text::nearest(wanted, names.clone()) {
                    Some(name) => format!(" Did you mean {}?", quoted(name)),
                    None if names.clone().count() == 0 => String::new(),
                    None => format!(" They are {}.", text::list(names.map(quoted))),
                };
                bail!(
                    "{flag} {}: there is no such column\n  The file has {}, counted from 1.{guess}",
                    quoted(wanted),
                    count(self.names.len(), "column"),
                )
            }
            _ => bail!(
                "{flag} {}: columns {} have that name\n  Give the number in its place.",
                quoted(wanted),
                text::list(found.iter().map(|column| column + 1))
            ),
        }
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
}
