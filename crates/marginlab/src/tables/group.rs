//! Rows with their values, and splitting them by what they have in common.

use std::cmp::Ordering;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::design::SIZES;
use super::{Role, Table};

/// Rows with their values. A value that is null is NaN.
#[derive(Clone, Debug, Default)]
pub struct Group(pub Vec<(usize, f64)>);

impl Group {
    /// Its first row, which stands for what the rows have in common.
    pub fn row(&self) -> usize {
        self.0[0].0
    }

    /// Its values that are not null.
    pub fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.present().map(|(_, value)| value)
    }

    /// Its rows whose values are not null.
    pub fn present(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.0.iter().copied().filter(|(_, value)| !value.is_nan())
    }

    /// One group for each combination of values in the columns `by`, in order. None is empty.
    pub fn split(&self, table: &Table, by: &[&str]) -> Vec<Self> {
        // Folds differ by a row, which is no axis: a cell's first row gives the sizes of all.
        let is_size = Vec::from_iter(by.iter().map(|name| {
            table.role(name) == Some(Role::DataAxis)
                && table.inputs(name).iter().any(|input| SIZES.contains(input))
        }));
        let columns = Vec::from_iter(by.iter().map(|name| table.column(name)));
        let key_of = |row: usize| {
            columns.iter().zip(&is_size).map(move |(column, &is_size)| {
                column.identity(if is_size { table.design().cell(row).row } else { row })
            })
        };
        let (mut groups, mut key) =
            (IndexMap::<Vec<u64>, Self, RandomState>::default(), Vec::new());
        // Tables come sorted by their grid, so runs of equal keys are long.
        let mut continues = vec![true; self.0.len().saturating_sub(1)];
        for (column, &is_size) in columns.iter().zip(&is_size) {
            for (continues, [(a, _), (b, _)]) in continues.iter_mut().zip(self.0.array_windows()) {
                *continues &= if is_size {
                    table.design().cell(*a).row == table.design().cell(*b).row
                } else {
                    column.identity(*a) == column.identity(*b)
                };
            }
        }
        let mut rest = &self.0[..];
        for length in continues.split(|&continues| !continues).map(|run| run.len() + 1) {
            let Some(run) = rest.split_off(..length) else { break };
            key.clear();
            key.extend(key_of(run[0].0));
            match groups.get_mut(&key) {
                Some(group) => group.0.extend_from_slice(run),
                None => drop(groups.insert(key.clone(), Self(run.to_vec()))),
            }
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_by(|a, b| {
            let mut orders = columns.iter().map(|column| column.compare(a.row(), b.row()));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        groups
    }

    /// Whether its rows differ in a column.
    pub fn varies(&self, table: &Table, name: &str) -> bool {
        let column = table.column(name);
        self.0.windows(2).any(|pair| column.identity(pair[0].0) != column.identity(pair[1].0))
    }
}
