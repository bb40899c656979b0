//! The summary step: filter rows, take a value from each, pair them if asked, group, estimate.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use serde::de::{self, Deserialize, Deserializer};

use super::{Column, Estimate, Name, Numeric, Quantity, Statistic, Table, Tables};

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

/// Which values of which rows.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// The table.
    pub table: Name,
    /// Each of these columns must have one of its values.
    pub filter: Vec<(String, Vec<Value>)>,
    /// The column to take.
    pub of: String,
    /// A column to divide it by.
    pub over: Option<String>,
    /// Two algorithms or settings: the value is the first's less the second's on the same data.
    pub between: Option<[String; 2]>,
}

/// One value for each of some rows of a table.
#[derive(Clone)]
pub struct Measure<'a> {
    /// The table.
    pub table: &'a Table,
    /// What the values are, in words.
    pub label: String,
    /// For a paired difference, the two settings, in words.
    pub pair: Option<[String; 2]>,
    /// All the rows.
    pub all: Group,
    is_share: bool,
    /// What the values cannot pass, and so no interval should.
    limits: (f64, f64),
}

/// Rows with their values. A value that is null is NaN.
#[derive(Clone, Debug, Default)]
pub struct Group(pub Vec<(usize, f64)>);

impl Query {
    /// The rows that pass the filter.
    pub fn rows(&self, table: &Table) -> Vec<usize> {
        let mut rows = Vec::from_iter(0..table.rows());
        for (name, values) in &self.filter {
            let column = table.column(name);
            rows.retain(|&row| {
                values.iter().any(|value| match value {
                    Value::Number(number) => {
                        column.text(row).is_none() && column.number(row) == *number
                    }
                    Value::Text(text) => column.text(row) == Some(text),
                })
            });
        }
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

    /// One measure, or, for a difference, one for each pair of settings that it may mean.
    pub fn measures<'a>(&self, tables: &'a Tables) -> Vec<Measure<'a>> {
        let table = &tables[self.table];
        let (of, over) =
            (table.column(&self.of), self.over.as_ref().map(|name| table.column(name)));
        let value = |row: usize| {
            Some(of.number(row) / over.map_or(1.0, |over| over.number(row)))
                .filter(|value| value.is_finite())
        };
        let all = Group(
            self.rows(table).into_iter().map(|row| (row, value(row).unwrap_or(f64::NAN))).collect(),
        );
        let is_share = matches!(of, Column::Numbers(Numeric::Boolean, _)) && over.is_none();
        let is_rate = over.is_none()
            && table.field(&self.of).is_some_and(|field| field.quantity == Quantity::Rate);
        let low = if all.values().all(|value| value >= 0.0) { 0.0 } else { f64::MIN };
        let whole = Measure {
            table,
            label: self.label(table),
            pair: None,
            all,
            is_share,
            limits: (low, if is_rate { 1.0 } else { f64::MAX }),
        };
        let Some(between) = &self.between else { return vec![whole] };

        let settings = whole.all.split(table, &["setting"]);
        let [firsts, seconds] = between.each_ref().map(|wanted| {
            let named = |column: &str| {
                Vec::from_iter(
                    settings
                        .iter()
                        .filter(|group| table.column(column).text(group.row()) == Some(wanted)),
                )
            };
            // The default setting of a kind has the kind's name, and must not hide the others.
            Some(named("algorithm"))
                .filter(|kinds| !kinds.is_empty())
                .unwrap_or_else(|| named("setting"))
        });
        let mut keys = Vec::from_iter(
            ["part", "seed", "trial", "shift", "test_rows"].map(|name| table.column(name)),
        );
        keys.extend((self.table == Name::Trace).then(|| table.column("update")));
        let key = |row: usize| {
            std::array::from_fn::<u64, 6, _>(|place| {
                keys.get(place).map_or(0, |column| column.identity(row))
            })
        };
        let pairs =
            firsts.iter().flat_map(|first| seconds.iter().map(move |second| (first, second)));
        let differences =
            pairs.filter(|(first, second)| first.row() != second.row()).map(|(first, second)| {
                let others =
                    HashMap::from_iter(second.0.iter().map(|&(row, value)| (key(row), value)));
                let all = Group(
                    first
                        .0
                        .iter()
                        .filter_map(|&(row, value)| Some((row, value - others.get(&key(row))?)))
                        .collect(),
                );
                let pair = [first, second].map(|group| table.level("setting", group.row()));
                Measure {
                    table,
                    label: whole.label.clone(),
                    pair: Some(pair),
                    all,
                    is_share: false,
                    limits: (f64::MIN, f64::MAX),
                }
            });
        differences.collect()
    }
}

impl<'a> Measure<'a> {
    /// The statistic of a group's values that are not null.
    pub fn estimate(&self, group: &Group, statistic: Statistic) -> Option<Estimate> {
        // Rows of one random sample (its shifts, its settings, its updates) are not independent,
        // so they count as one value.
        let (seed, trial) = (self.table.column("seed"), self.table.column("trial"));
        let mut samples = IndexMap::<_, (f64, f64), _>::with_capacity_and_hasher(
            group.0.len(),
            RandomState::default(),
        );
        for &(row, value) in group.0.iter().filter(|(_, value)| !value.is_nan()) {
            let (sum, count) =
                samples.entry((seed.identity(row), trial.identity(row))).or_default();
            (*sum, *count) = (*sum + value, *count + 1.0);
        }
        let values = Vec::from_iter(samples.values().map(|(sum, count)| sum / count));
        if self.is_share && statistic == Statistic::Mean && !values.is_empty() {
            return Some(Estimate::share(
                values.iter().sum::<f64>().round() as usize,
                values.len(),
            ));
        }
        Some(
            Estimate::of(statistic, values)?.map(|value| value.clamp(self.limits.0, self.limits.1)),
        )
    }

    /// `by`, with `setting` added if a group would otherwise mix learners.
    pub fn apart<'b>(&self, by: &[&'b str], within: &[&str]) -> Vec<&'b str> {
        let groups = self.all.split(self.table, &[by, within].concat());
        let mixed = groups.iter().any(|group| group.varies(self.table, "setting"));
        let mut by = by.to_vec();
        if mixed {
            by.retain(|&name| name != "algorithm");
            by.push("setting");
        }
        by
    }

    /// The axes of the grid that vary within some group of `by`, and so are averaged over.
    pub fn pooled(&self, by: &[&str]) -> Vec<&'a str> {
        let groups = self.all.split(self.table, by);
        let file = self.table.column("file");
        let from_file = self.all.0.iter().all(|&(row, _)| file.text(row).is_some());
        // Folds differ by a row, which is no axis.
        let axes = self
            .table
            .data_axes()
            .into_iter()
            .filter(|axis| !(from_file && axis.ends_with("rows")));
        axes.filter(|axis| groups.iter().any(|group| group.varies(self.table, axis))).collect()
    }
}

impl Group {
    /// Its first row, which stands for what the rows have in common.
    pub fn row(&self) -> usize {
        self.0[0].0
    }

    /// Its values that are not null.
    pub fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.0.iter().map(|&(_, value)| value).filter(|value| !value.is_nan())
    }

    /// One group for each combination of values in the columns `by`, in order. None is empty.
    pub fn split(&self, table: &Table, by: &[&str]) -> Vec<Self> {
        let columns = Vec::from_iter(by.iter().map(|name| table.column(name)));
        let (mut groups, mut key) =
            (IndexMap::<Vec<u64>, Self, RandomState>::default(), Vec::new());
        let same = |a: &(usize, f64), b: &(usize, f64)| {
            columns.iter().all(|column| column.identity(a.0) == column.identity(b.0))
        };
        // Tables come sorted by their grid, so runs of equal keys are long.
        for run in self.0.chunk_by(same) {
            key.clear();
            key.extend(columns.iter().map(|column| column.identity(run[0].0)));
            match groups.get_mut(&key) {
                Some(group) => group.0.extend_from_slice(run),
                None => drop(groups.insert(key.clone(), Self(run.to_vec()))),
            }
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_by(|a, b| {
            columns
                .iter()
                .map(|column| column.compare(a.row(), b.row()))
                .find(|order| order.is_ne())
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        groups
    }

    /// Whether its rows differ in a column.
    pub fn varies(&self, table: &Table, name: &str) -> bool {
        let column = table.column(name);
        self.0.windows(2).any(|pair| column.identity(pair[0].0) != column.identity(pair[1].0))
    }

    /// How many of its runs were cut short.
    pub fn capped(&self, table: &Table) -> usize {
        let is_capped = table.capped();
        self.0.iter().filter(|&&(row, _)| is_capped(row)).count()
    }
}
