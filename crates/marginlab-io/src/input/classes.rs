//! Which label is positive, which negative, and what becomes of the others.

use anyhow::{Result, bail, ensure};
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::grid::{Cell, Grid};
use super::{Options, number};
use crate::text::{self, quoted};

/// The classes, spelled as in the training file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Classes {
    /// One class against another, or against the rest.
    Two {
        /// The label of the positive class.
        positive: String,
        /// The label of the negative class.
        negative: String,
        /// What any other label means.
        others: Others,
        /// The other labels of the training file. If there are any, no further one is accepted.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        seen: Vec<String>,
    },
    /// More than two: numbers by value, then words.
    Several {
        /// Their labels.
        names: Vec<String>,
    },
}

impl Classes {
    /// Classes with these names, in this order: of two, the negative first.
    pub fn named(names: Vec<String>) -> Self {
        match <[String; 2]>::try_from(names) {
            Ok([negative, positive]) => {
                Self::Two { positive, negative, others: Others::Refused, seen: Vec::new() }
            }
            Err(names) => Self::Several { names },
        }
    }

    /// The names in order: of two, the negative first.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Two { positive, negative, .. } => vec![negative, positive],
            Self::Several { names } => names.iter().map(String::as_str).collect(),
        }
    }

    /// The place in [`Self::names`] of the class that is called `label`. As in files, numbers are
    /// compared by value and words whatever their letter case.
    pub fn index_of(&self, label: &str) -> Option<usize> {
        let value = Value::of(label);
        self.names().into_iter().position(|name| Value::of(name) == value)
    }
}

/// What a label outside the two named ones means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Others {
    /// An error.
    Refused,
    /// The row is left out.
    LeftOut,
    /// The negative class.
    Negative,
    /// The positive class.
    Positive,
}

/// A label as it is compared and ordered: numbers by value, before words.
#[derive(Clone, PartialEq, PartialOrd)]
enum Value {
    Number(f64),
    Word(String),
}

impl Value {
    fn of(spelling: &str) -> Self {
        match number::read(spelling.trim()) {
            number::Reading::Plain(value)
            | number::Reading::Proves(_, value)
            | number::Reading::Ambiguous { point: value, .. } => Self::Number(value),
            number::Reading::NotANumber => Self::Word(number::key(spelling)),
        }
    }

    fn is_missing(&self) -> bool {
        matches!(self, Self::Word(word) if number::is_missing(word, false))
    }

    fn is_affirmative(&self) -> bool {
        matches!(self, Self::Word(word) if word == "yes" || word == "true")
    }
}

/// A label column: its distinct cells, and which of them each row has.
pub(super) struct Labels<'a> {
    grid: &'a Grid,
    column: usize,
    /// The value, the spelling and the first row of each distinct cell.
    distinct: Vec<(Value, String, usize)>,
    codes: Vec<u32>,
}

impl<'a> Labels<'a> {
    pub fn new(grid: &'a Grid, column: usize) -> Self {
        let mut seen = IndexMap::<(u64, bool), (Value, String, usize), RandomState>::default();
        let codes = grid.column(column).enumerate().map(|(row, cell)| {
            let entry = seen.entry(match cell {
                Cell::Number(value) => (value.to_bits(), true),
                Cell::Text(index) => (index as u64, false),
            });
            let code = entry.index() as u32;
            entry.or_insert_with(|| match (cell, grid.spelling(column, cell)) {
                (Cell::Number(value), spelling) => (Value::Number(value), spelling, row),
                (Cell::Text(_), spelling) => (Value::of(&spelling), spelling, row),
            });
            code
        });
        let codes = codes.collect();
        Self { grid, column, distinct: seen.into_values().collect(), codes }
    }

    /// Chooses the classes of a training file.
    pub fn classes(&self, options: &Options) -> Result<Classes> {
        let mut values =
            Vec::from_iter(self.distinct.iter().filter(|(value, ..)| !value.is_missing()));
        values.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        values.dedup_by(|a, b| a.0 == b.0);
        let title = self.grid.title(self.column);
        let all = text::list(values.iter().map(|(value, spelling, _)| match value {
            Value::Number(value) => text::exact(*value),
            Value::Word(_) => quoted(spelling),
        }));
        let header = if self.grid.has_header() {
            ""
        } else {
            " If the first row is a header, say --header yes."
        };
        let other_column =
            format!("If the labels are in another column, name it with --label.{header}");
        ensure!(!values.is_empty(), "{title} has no labels\n  {other_column}");
        ensure!(
            values.len() > 1,
            "{title} has the only value {all}, and two classes are needed\n  {other_column}"
        );

        let find = |flag: &str, wanted: &Option<String>| {
            let Some(wanted) = wanted else { return Ok(None) };
            let value = Value::of(wanted);
            match values.iter().position(|known| known.0 == value) {
                Some(place) => Ok(Some(place)),
                None => bail!(
                    "{flag} {}: no row has that label in {title}\n  Its values are {all}.",
                    quoted(wanted)
                ),
            }
        };
        let spelled = |place: usize| values[place].1.clone();
        let rest = |named: usize| {
            if values.len() == 2 { spelled(1 - named) } else { format!("not {}", spelled(named)) }
        };
        let (positive, negative, others) = match (
            find("--positive", &options.positive)?,
            find("--negative", &options.negative)?,
        ) {
            (Some(positive), Some(negative)) if positive == negative => {
                bail!("--positive and --negative name the same class")
            }
            (Some(positive), Some(negative)) => {
                (spelled(positive), spelled(negative), Others::LeftOut)
            }
            (Some(positive), None) => (spelled(positive), rest(positive), Others::Negative),
            (None, Some(negative)) => (rest(negative), spelled(negative), Others::Positive),
            (None, None) if values.len() == 2 => {
                let positive =
                    usize::from(!values[0].0.is_affirmative() || values[1].0.is_affirmative());
                (spelled(positive), rest(positive), Others::Refused)
            }
            (None, None) => return Ok(Classes::named((0..values.len()).map(spelled).collect())),
        };
        Ok(Classes::Two { positive, negative, others, seen: Vec::new() })
    }

    /// Each row's class, or none for a row that is left out.
    pub fn assign(&self, classes: &Classes, drop_missing: bool) -> Result<Vec<Option<u32>>> {
        let others = match classes {
            Classes::Two { others, .. } => *others,
            Classes::Several { .. } => Others::Refused,
        };
        let class = |(value, spelling, row): &(Value, String, usize)| {
            let place = || self.grid.place(*row, self.column);
            if let Some(class) = classes.index_of(spelling) {
                return Ok(Some(class as u32));
            }
            Ok(match others {
                _ if value.is_missing() && drop_missing => None,
                _ if value.is_missing() => bail!(
                    "{}: the label is missing\n  Fill it in, or leave such rows out with \
                     --missing drop.",
                    place()
                ),
                Others::LeftOut => None,
                Others::Negative => Some(0),
                Others::Positive => Some(1),
                Others::Refused => {
                    bail!("{}: the training file has no label {}", place(), quoted(spelling))
                }
            })
        };
        let by_code = self.distinct.iter().map(class).collect::<Result<Vec<_>>>()?;
        Ok(self.codes.iter().map(|&code| by_code[code as usize]).collect())
    }
}
