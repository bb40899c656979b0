//! An experiment's tables in memory.

use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::Deserialize;

use super::aligned::Alignment;
use super::design::Design;
use super::gaps::Coverage;
use super::{Column, Field, Legend, Numeric, Quantity, Role, Storage};
use crate::formula::Formula;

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
    /// The derived columns, each computed when it is first read.
    derived: IndexMap<String, OnceLock<Column>, RandomState>,
    legend: Arc<Legend>,
    alignment: Option<Alignment>,
    nulls: OnceLock<Column>,
    design: OnceLock<Design>,
    coverage: OnceLock<Coverage>,
}

impl Table {
    /// So many rows, in which every field is null until its column is inserted.
    pub fn new(rows: usize, fields: impl IntoIterator<Item = Field>, legend: Arc<Legend>) -> Self {
        let mut table = Self { rows, legend, ..Self::default() };
        fields.into_iter().for_each(|field| table.define(field));
        table
    }

    /// Some rows of each of several tables, one below another.
    pub fn stacked(
        fields: impl IntoIterator<Item = Field>,
        legend: Arc<Legend>,
        parts: &[(&Self, &[usize])],
    ) -> Self {
        let mut table = Self::new(parts.iter().map(|part| part.1.len()).sum(), fields, legend);
        let is_filled = |field: &&Field| {
            field.derivation.is_none()
                && parts.iter().any(|part| part.0.columns.contains_key(&field.name))
        };
        let columns = table.fields().filter(is_filled).map(|field| {
            let mut column = Column::nulls(field.storage.numeric(), 0, table.rows);
            for (own, rows) in parts.iter().map(|part| (part.0.column(&field.name), part.1)) {
                match &mut column {
                    Column::Numbers(_, all) => all.extend(rows.iter().map(|&row| own.number(row))),
                    texts => texts.extend_texts(rows.iter().map(|&row| own.text(row))),
                }
            }
            (field.name.clone(), column)
        });
        table.columns = columns.collect();
        table
    }

    /// Adds a column's definition, in place of any of that name.
    pub fn define(&mut self, field: Field) {
        self.derived.swap_remove(&field.name);
        if field.derivation.is_some() {
            self.derived.insert(field.name.clone(), OnceLock::new());
        }
        self.fields.insert(field.name.clone(), field);
    }

    /// Adds a column, which must have an entry for each row.
    pub fn insert(&mut self, name: &str, column: Column) {
        self.columns.insert(name.to_owned(), column);
        self.forget();
    }

    /// Gives a column another name, in the formulas that read it too.
    pub fn rename(&mut self, from: &str, to: &str) {
        fn rekey<T>(map: &mut IndexMap<String, T, RandomState>, from: &str, to: &str) {
            if let Some((place, _, value)) = map.shift_remove_full(from) {
                map.insert_before(place, to.to_owned(), value);
            }
        }
        rekey(&mut self.fields, from, to);
        rekey(&mut self.columns, from, to);
        rekey(&mut self.derived, from, to);
        for (name, field) in &mut self.fields {
            field.name.clone_from(name);
            field.derivation.iter_mut().for_each(|formula| formula.rename(from, to));
        }
        self.forget();
    }

    /// Replaces its legend.
    pub fn set_legend(&mut self, legend: Arc<Legend>) {
        self.legend = legend;
        self.forget();
    }

    /// Drops whatever was worked out from the columns.
    fn forget(&mut self) {
        self.derived.values_mut().for_each(|column| drop(column.take()));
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
        let derived = || {
            let (column, field) = (self.derived.get(name)?, self.field(name)?);
            let formula = field.derivation.as_ref()?;
            Some(column.get_or_init(|| self.compute(formula, field.storage)))
        };
        self.columns.get(name).or_else(derived).unwrap_or_else(|| self.nulls.get_or_init(nulls))
    }

    fn compute(&self, formula: &Formula, storage: Storage) -> Column {
        let inputs = Vec::from_iter(formula.inputs().iter().map(|name| self.column(name)));
        let values = formula.values(self.rows, |place, row| inputs[place].number(row));
        Column::Numbers(storage.numeric().unwrap_or(Numeric::Float), values)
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

    /// What a column tells.
    pub fn role(&self, name: &str) -> Option<Role> {
        self.field(name).map(|field| field.role)
    }

    /// Whether only the work can tell a column's values.
    pub fn is_measured(&self, name: &str) -> bool {
        self.role(name).is_some_and(Role::is_measured)
    }

    /// The stored columns that have a role. A formula over them tells nothing more apart.
    pub fn stored(&self, role: Role) -> Vec<&str> {
        let fields = self.fields().filter(|field| field.role == role && field.derivation.is_none());
        fields.map(|field| field.name.as_str()).collect()
    }

    /// The columns that, with `trial`, tell data sets apart.
    pub fn data_axes(&self) -> Vec<&str> {
        self.stored(Role::DataAxis)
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

    pub(super) fn shared_legend(&self) -> Arc<Legend> {
        self.legend.clone()
    }

    pub(super) fn alignment(&self) -> Option<&Alignment> {
        self.alignment.as_ref()
    }

    pub(super) fn aligned_by(self, alignment: Alignment) -> Self {
        Self { alignment: Some(alignment), ..self }
    }
}

/// An experiment's tables. One that was not recorded has its fields and no rows.
#[derive(Clone, Debug)]
pub struct Tables([Arc<Table>; 3]);

impl std::ops::Index<Name> for Tables {
    type Output = Table;

    fn index(&self, name: Name) -> &Table {
        &self.0[name as usize]
    }
}

impl std::ops::IndexMut<Name> for Tables {
    fn index_mut(&mut self, name: Name) -> &mut Table {
        Arc::make_mut(&mut self.0[name as usize])
    }
}

impl Tables {
    /// The tables, in the order of [`Name::ALL`].
    pub fn new(tables: [Table; 3]) -> Self {
        Self(tables.map(Arc::new))
    }

    /// The same, with one of them replaced.
    pub(super) fn with(&self, name: Name, table: Table) -> Self {
        let mut tables = self.clone();
        tables.0[name as usize] = Arc::new(table);
        tables
    }
}
