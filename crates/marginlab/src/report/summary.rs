//! A report's compact table.

use marginlab_io::text::{count, grouped};

use crate::tables::{Estimate, Group, Name, Query, Statistic, Table, Tables};

/// Which estimates the table has.
#[derive(Clone, Debug)]
pub struct Summary {
    /// One for each column of estimates: at least one, all with the same filter and none paired.
    pub queries: Vec<Query>,
    /// The columns that tell its rows apart.
    pub by: Vec<String>,
    /// How trials become one number.
    pub statistic: Statistic,
}

/// A summary, computed.
pub(super) struct Grid<'a> {
    pub table: &'a Table,
    pub statistic: Statistic,
    /// The columns that tell its rows apart.
    pub by: Vec<String>,
    /// The columns that are estimated.
    pub columns: Vec<String>,
    /// The axes of the grid that each row is pooled over.
    pub pooled: Vec<&'a str>,
    /// Its filter, in words.
    pub filter: Vec<String>,
    pub rows: Vec<Row>,
}

pub(super) struct Row {
    /// A row of the table that stands for its runs.
    pub row: usize,
    pub runs: usize,
    pub estimates: Vec<Option<Estimate>>,
    /// How the runs ended, as in `28 converged, 2 capped`.
    pub outcomes: String,
}

impl Summary {
    /// Whether it reads this column.
    pub fn uses(&self, column: &str) -> bool {
        self.by.iter().any(|name| name == column)
            || self.queries.iter().any(|query| query.uses(column))
    }

    /// The header and the rows, and the axes of the grid that each row is pooled over.
    pub fn table<'a>(&self, tables: &'a Tables) -> (Vec<Vec<String>>, Vec<&'a str>) {
        let grid = self.grid(tables);
        (grid.worded(), grid.pooled)
    }

    pub(super) fn grid<'a>(&self, tables: &'a Tables) -> Grid<'a> {
        let all_values = Vec::from_iter(self.queries.iter().flat_map(|query| query.values(tables)));
        let (first, table) = (&all_values[0], &tables[Name::Runs]);
        let by = first.apart(&Vec::from_iter(self.by.iter().map(String::as_str)), &[]);
        let groups = Vec::from_iter(all_values.iter().map(|values| values.all.split(table, &by)));
        let row = |(place, group): (usize, &Group)| {
            let estimates = all_values.iter().zip(&groups);
            let outcomes = group.split(table, &["status"]).into_iter().map(|same| {
                let status = table.level("status", same.row()).replace('-', " ");
                format!("{} {status}", grouped(same.0.len()))
            });
            Row {
                row: group.row(),
                runs: group.0.len(),
                estimates: estimates
                    .map(|(values, groups)| values.estimate(&groups[place], self.statistic))
                    .collect(),
                outcomes: Vec::from_iter(outcomes).join(", "),
            }
        };
        Grid {
            table,
            statistic: self.statistic,
            columns: self.queries.iter().map(|query| query.of.clone()).collect(),
            pooled: first.pooled(&by),
            filter: self.queries[0]
                .filter
                .iter()
                .map(|(name, values)| table.describe_filter(name, values))
                .collect(),
            rows: groups[0].iter().enumerate().map(row).collect(),
            by: by.into_iter().map(str::to_owned).collect(),
        }
    }
}

impl Grid<'_> {
    /// The header and the rows, for people.
    pub fn worded(&self) -> Vec<Vec<String>> {
        let labels = self.by.iter().chain(&self.columns).map(|name| self.table.label(name));
        let header = labels.chain(["outcomes"]).map(str::to_owned).collect();
        let worded = |row: &Row| {
            let levels = self.by.iter().map(|name| self.table.level(name, row.row));
            let estimates = row.estimates.iter().map(|estimate| match estimate {
                Some(partial) if partial.count < row.runs => {
                    format!("{} in {}", partial.worded(), count(partial.count, "run"))
                }
                Some(whole) => whole.worded(),
                None => "–".to_owned(),
            });
            levels.chain(estimates).chain([row.outcomes.clone()]).collect()
        };
        [header].into_iter().chain(self.rows.iter().map(worded)).collect()
    }
}
