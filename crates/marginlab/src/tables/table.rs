//! An experiment's tables in memory.

use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::Deserialize;

use super::design::Design;
use super::gaps::Coverage;
use super::{Column, Field, Legend, Numeric, Quantity, Role};

/// Which table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Name {
    /// One row for each data set and algorithm setting.
    #[default]
    Runs,
    /// One row for each recorded update.
    Trace,
    /// One row for each training row of a two-dimensional run that is drawn.
    Points,
}

impl Name {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Runs, Self::Trace, Self::Points];

    /// Its file in an experiment's folder.
    pub fn file(self) -> &'static str {
        match self {
            Self::Runs => "runs.parquet",
            Self::Trace => "trace.parquet",
            Self::Points => "points.parquet",
        }
    }
}

/// Named columns of equal length, with their definitions.
#[derive(Clone, Debug, Default)]
pub struct Table {
    rows: usize,
    fields: IndexMap<String, Field, RandomState>,
    columns: IndexMap<String, Column, RandomState>,
    legend: Arc<Legend>,
    nulls: OnceLock<Column>,
    design: OnceLock<Design>,
    coverage: OnceLock<Coverage>,
}

impl Table {
    /// So many rows, in which every field is null until its column is inserted.
    pub fn new(rows: usize, fields: impl IntoIterator<Item = Field>, legend: Arc<Legend>) -> Self {
        let fields = fields.into_iter().map(|field| (field.name.clone(), field)).collect();
        Self { rows, fields, legend, ..Self::default() }
    }

    /// Adds a column, which must have an entry for each row.
    pub fn insert(&mut self, name: &str, column: Column) {
        self.columns.insert(name.to_owned(), column);
        self.design.take();
        self.coverage.take();
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns that were inserted, with their names, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, &Column)> {
        self.columns.iter().map(|(name, column)| (name.as_str(), column))
    }

    /// The column of this name. One that the table lacks, as an older table may, is all null.
    pub fn column(&self, name: &str) -> &Column {
        let nulls = || Column::Numbers(Numeric::Float, vec![f64::NAN; self.rows]);
        self.columns.get(name).unwrap_or_else(|| self.nulls.get_or_init(nulls))
    }

    /// The definitions of its columns, stored and derived.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.values()
    }

    /// A column's definition.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.get(name)
    }

    /// A column's name on an axis or in a sentence.
    pub fn label<'a>(&'a self, name: &'a str) -> &'a str {
        self.field(name).map_or(name, |field| &field.label)
    }

    /// What a column's numbers measure.
    pub fn quantity(&self, name: &str) -> Quantity {
        self.field(name).map_or(Quantity::Plain, |field| field.quantity)
    }

    /// The columns that, with `trial`, tell data sets apart.
    pub fn data_axes(&self) -> Vec<&str> {
        let axes = self.fields().filter(|field| field.role == Role::DataAxis);
        axes.map(|field| field.name.as_str()).collect()
    }

    /// How its learners are shown.
    pub fn legend(&self) -> &Legend {
        &self.legend
    }

    pub(super) fn design(&self) -> &Design {
        self.design.get_or_init(|| Design::of(self))
    }

    pub(super) fn coverage(&self) -> &Coverage {
        self.coverage.get_or_init(|| Coverage::of(self))
    }

    fn derive(&mut self, wanted: impl Fn(&str) -> bool) {
        let derived = Vec::from_iter(self.fields().filter_map(|field| {
            let derivation = field.derivation.filter(|_| wanted(&field.name))?;
            let [a, b] = derivation.from.map(|name| self.column(name));
            let values = (0..self.rows).map(|row| (derivation.value)(a.number(row), b.number(row)));
            Some((field.name.clone(), Column::Numbers(Numeric::Float, values.collect())))
        }));
        self.columns.extend(derived);
        self.coverage.take();
    }
}

/// An experiment's tables. One that was not recorded has its fields and no rows.
#[derive(Clone, Debug)]
pub struct Tables([Table; 3]);

impl std::ops::Index<Name> for Tables {
    type Output = Table;

    fn index(&self, name: Name) -> &Table {
        let [runs, trace, points] = &self.0;
        match name {
            Name::Runs => runs,
            Name::Trace => trace,
            Name::Points => points,
        }
    }
}

impl Tables {
    /// The tables, in the order of [`Name::ALL`].
    pub fn new(tables: [Table; 3]) -> Self {
        Self(tables)
    }

    /// Adds those of the `wanted` columns that are computed from others.
    pub fn derive(&mut self, wanted: impl Fn(&str) -> bool) {
        self.0.iter_mut().for_each(|table| table.derive(&wanted));
    }
}
