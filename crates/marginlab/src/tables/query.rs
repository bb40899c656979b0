//! Choosing values: filter the rows, and take a value from each.

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde::de::{self, Deserializer};

use super::pairs::Sides;
use super::wording::abbreviates;
use super::{Column, Group, Name, Table, Tables, Values};

/// A value that a filter asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number, or a truth as 0 or 1.
    Number(f64),
    /// A text.
    Text(String),
}

impl Value {
    /// Its number, unless it is a text.
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = *self { Some(number) } else { None }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::Integer(number) => Ok(Self::Number(number as f64)),
            toml::Value::Float(number) => Ok(Self::Number(number)),
            toml::Value::Boolean(truth) => Ok(Self::Number(f64::from(truth))),
            toml::Value::String(text) => Ok(Self::Text(text)),
            other => Err(de::Error::custom(format!(
                "expected a number or a text, not a {}",
                other.type_str()
            ))),
        }
    }
}

/// Each of these columns must have one of its values.
pub type Filter = Vec<(String, Vec<Value>)>;

/// What an interval is about, where the rows come from a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Population {
    /// New rows like the file's. It allows for the luck of which rows the file has.
    #[default]
    NewRows,
    /// The file's own rows. Only what differs between trials is uncertain.
    TheseRows,
}

/// Which values of which rows.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// The table.
    pub table: Name,
    /// Its rows.
    pub filter: Filter,
    /// The column to take.
    pub of: String,
    /// A column to divide it by.
    pub over: Option<String>,
    /// Two algorithms or settings: the value is the first's less the second's on the same data.
    pub between: Option<[String; 2]>,
    /// The columns by which the values are laid out. A difference takes them from the side that
    /// has them.
    pub along: Vec<String>,
    /// What its intervals are about.
    pub population: Population,
}

impl Query {
    /// The rows that pass the filter. A run that the table holds more than once is there once.
    pub fn rows(&self, table: &Table) -> Vec<usize> {
        let passes = table.passes(&self.filter);
        let mut rows = Vec::from_iter((0..table.rows()).filter(|&row| passes(row)));
        let design = table.design();
        if !design.may_repeat() {
            return rows;
        }
        // Copies that are laid out apart, or whose values come from different axes, all stay.
        let read = [&self.of].into_iter().chain(&self.over).flat_map(|name| table.inputs(name));
        let named = self.along.iter().map(String::as_str).chain(read).chain(["setting"]);
        let named = named.filter(|name| table.is_fixed_in_a_run(name));
        let named = Vec::from_iter(named.map(|name| table.column(name)));
        let (run_of, mut first) = (table.run_of(), HashMap::default());
        rows.retain(|&row| {
            let key = (design.data(row), Vec::from_iter(named.iter().map(|own| own.identity(row))));
            *first.entry(key).or_insert(run_of(row)) == run_of(row)
        });
        rows
    }

    /// Whether it reads this column.
    pub fn uses(&self, column: &str) -> bool {
        self.of == column
            || self.over.as_deref() == Some(column)
            || self.filter.iter().any(|(name, _)| name == column)
    }

    /// What the values are, in words.
    pub fn label(&self, table: &Table) -> String {
        let of = table.label(&self.of);
        match self.over.as_deref().map(|over| table.label(over)) {
            Some(over) if over.contains('/') => format!("{of} / ({over})"),
            Some(over) => format!("{of} / {over}"),
            None => of.to_owned(),
        }
    }

    /// Its values: one set, or, for a difference, one for each pair of settings that it may mean.
    pub fn values<'a>(&self, tables: &'a Tables) -> Vec<Values<'a>> {
        let table = &tables[self.table];
        let (of, over) =
            (table.column(&self.of), self.over.as_ref().map(|name| table.column(name)));
        let entry = |row: usize| {
            let value = of.number(row) / over.map_or(1.0, |over| over.number(row));
            (row, if value.is_finite() { value } else { f64::NAN })
        };
        let all = Group(self.rows(table).into_iter().map(entry).collect());
        let Some(between) = &self.between else { return vec![Values::new(table, self, all)] };

        let settings = all.split(table, &["setting"]);
        let comparisons = Sides::new(table, between, &self.along, &settings).comparisons();
        comparisons.iter().filter_map(|comparison| comparison.values(table, self)).collect()
    }
}

impl Table {
    /// Tells whether a row passes the filter.
    pub fn passes(&self, filter: &[(String, Vec<Value>)]) -> impl Fn(usize) -> bool + use<'_> {
        let tests = Vec::from_iter(filter.iter().map(|(name, values)| {
            let identities = values.iter().filter_map(|value| self.identity(name, value));
            (self.column(name), HashSet::from_iter(identities))
        }));
        move |row| tests.iter().all(|(column, wanted)| wanted.contains(&column.identity(row)))
    }

    /// The [`Column::identity`] of the rows that hold a value. An algorithm or a setting may also
    /// be named as reports print it, less any keys that are not needed to tell which is meant.
    pub fn identity(&self, name: &str, value: &Value) -> Option<u64> {
        let number = match (self.column(name), value) {
            (Column::Numbers(..), Value::Number(number)) => number + 0.0,
            (Column::Texts { levels, .. }, Value::Text(text)) => {
                let printed = || levels.iter().map(|level| self.printed(name, level));
                let in_full = || printed().position(|printed| printed == text);
                let in_short = || {
                    let mut fitting =
                        printed().enumerate().filter(|(_, own)| abbreviates(text, own));
                    fitting.next().filter(|_| name == "setting" && fitting.next().is_none())
                };
                levels.get_index_of(text).or_else(in_full).or_else(|| Some(in_short()?.0))? as f64
            }
            (Column::Numbers(..), Value::Text(_)) | (Column::Texts { .. }, Value::Number(_)) => {
                return None;
            }
        };
        Some(number.to_bits())
    }
}
