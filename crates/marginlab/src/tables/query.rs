//! Choosing values: filter the rows, take a value from each, and pair them if asked.

use foldhash::{HashMap, HashSet};
use serde::de::{self, Deserialize, Deserializer};

use super::intervals::ROUNDING;
use super::{Column, Group, Measure, Name, Table, Tables};

/// As the second of `between`, every setting but those of the first.
pub const OTHERS: &str = "others";

/// A value that a filter asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number, or a truth as 0 or 1.
    Number(f64),
    /// A text.
    Text(String),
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
}

impl Query {
    /// The rows that pass the filter.
    pub fn rows(&self, table: &Table) -> Vec<usize> {
        let passes = table.passes(&self.filter);
        (0..table.rows()).filter(|&row| passes(row)).collect()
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

    /// One measure, or, for a difference, one for each pair of settings that it may mean.
    pub fn measures<'a>(&self, tables: &'a Tables) -> Vec<Measure<'a>> {
        let table = &tables[self.table];
        let (of, over) =
            (table.column(&self.of), self.over.as_ref().map(|name| table.column(name)));
        let entry = |row: usize| {
            let value = of.number(row) / over.map_or(1.0, |over| over.number(row));
            (row, if value.is_finite() { value } else { f64::NAN })
        };
        let all = Group(self.rows(table).into_iter().map(entry).collect());
        let Some(between) = &self.between else { return vec![Measure::new(table, self, all)] };

        let settings = all.split(table, &["setting"]);
        let (design, update) = (table.design(), table.column("update"));
        let data_of = |row| (design.cell(row).row, design.sample(row), update.identity(row));
        let difference = |(first, second): (&Group, &Group)| {
            let others = HashMap::from_iter(second.0.iter().map(|entry| (data_of(entry.0), entry)));
            let (mut differences, mut partners) = (Vec::new(), HashMap::default());
            for &(row, value) in &first.0 {
                if let Some(&&(partner, other)) = others.get(&data_of(row)) {
                    let are_equal = (value - other).abs() <= ROUNDING * value.abs();
                    differences.push((row, if are_equal { 0.0 } else { value - other }));
                    partners.insert(row, partner);
                }
            }
            let pair = [first, second].map(|group| table.level("setting", group.row()));
            (!differences.is_empty())
                .then(|| Measure::new(table, self, Group(differences)).paired(pair, partners))
        };
        pairs(table, between, &settings).filter_map(difference).collect()
    }
}

/// The settings that each side of `between` may mean.
pub(super) fn sides<'a>(
    table: &Table,
    between: &[String; 2],
    settings: &'a [Group],
) -> [Vec<&'a Group>; 2] {
    let [first, second] = between.each_ref().map(|name| table.learners_named(name));
    let among = |test: &dyn Fn(usize) -> bool| {
        Vec::from_iter(settings.iter().filter(|setting| test(setting.row())))
    };
    let is = |named: &Option<(&Column, u64)>, row| {
        named.is_some_and(|(column, identity)| column.identity(row) == identity)
    };
    let seconds = if second.is_none() && between[1] == OTHERS {
        among(&|row| !is(&first, row))
    } else {
        among(&|row| is(&second, row))
    };
    [among(&|row| is(&first, row)), seconds]
}

/// Each pair of different settings, once.
pub(super) fn pairs<'a>(
    table: &Table,
    between: &[String; 2],
    settings: &'a [Group],
) -> impl Iterator<Item = (&'a Group, &'a Group)> + use<'a> {
    let [firsts, seconds] = sides(table, between, settings);
    let are_same =
        firsts.iter().map(|group| group.row()).eq(seconds.iter().map(|group| group.row()));
    firsts.into_iter().enumerate().flat_map(move |(place, first)| {
        let seconds = seconds[if are_same { place } else { 0 }..].to_vec();
        let others = seconds.into_iter().filter(move |second| second.row() != first.row());
        others.map(move |second| (first, second))
    })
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
    /// be named as reports print it.
    pub fn identity(&self, name: &str, value: &Value) -> Option<u64> {
        let number = match (self.column(name), value) {
            (Column::Numbers(..), Value::Number(number)) => number + 0.0,
            (Column::Texts { levels, .. }, Value::Text(text)) => {
                let printed = || levels.iter().position(|level| self.printed(name, level) == text);
                levels.get_index_of(text).or_else(printed)? as f64
            }
            (Column::Numbers(..), Value::Text(_)) | (Column::Texts { .. }, Value::Number(_)) => {
                return None;
            }
        };
        Some(number.to_bits())
    }

    /// The column, `algorithm` or `setting`, in which a side of `between` is found, and its identity.
    pub(super) fn learners_named(&self, name: &str) -> Option<(&Column, u64)> {
        // The default setting of a kind has the kind's name, and must not hide the others.
        let is_kind = matches!(self.column("algorithm"), Column::Texts { levels, .. } if levels.contains(name));
        let order = if is_kind { ["algorithm", "setting"] } else { ["setting", "algorithm"] };
        let value = Value::Text(name.to_owned());
        order
            .into_iter()
            .find_map(|column| Some((self.column(column), self.identity(column, &value)?)))
    }
}
