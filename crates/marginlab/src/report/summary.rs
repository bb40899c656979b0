//! A report's compact table.

use crate::tables::{Query, Statistic, Tables};
use marginlab_io::text::grouped;

/// Which estimates the table has.
#[derive(Clone, Debug)]
pub struct Summary {
    /// One for each column of estimates: at least one, all with the same filter.
    pub queries: Vec<Query>,
    /// The columns that tell its rows apart.
    pub by: Vec<String>,
    /// How trials become one number.
    pub statistic: Statistic,
}

impl Summary {
    /// Whether it reads this column.
    pub fn uses(&self, column: &str) -> bool {
        self.by.iter().any(|name| name == column)
            || self.queries.iter().any(|query| query.uses(column))
    }

    /// The header and the rows, and the axes of the grid that each row is pooled over.
    pub fn table<'a>(&self, tables: &'a Tables) -> (Vec<Vec<String>>, Vec<&'a str>) {
        let measures = Vec::from_iter(self.queries.iter().flat_map(|query| query.measures(tables)));
        let (first, table) = (&measures[0], measures[0].table);
        let by = first.apart(&Vec::from_iter(self.by.iter().map(String::as_str)), &[]);
        let groups = Vec::from_iter(measures.iter().map(|measure| measure.all.split(table, &by)));
        let names = by
            .iter()
            .map(|name| table.label(name))
            .chain(measures.iter().map(|measure| &measure.label[..]));
        let mut rows = vec![Vec::from_iter(names.chain(["outcomes"]).map(str::to_owned))];
        for (place, group) in groups[0].iter().enumerate() {
            let mut row = Vec::from_iter(by.iter().map(|name| table.level(name, group.row())));
            let estimates = measures
                .iter()
                .zip(&groups)
                .map(|(measure, groups)| measure.estimate(&groups[place], self.statistic));
            row.extend(
                estimates.map(|estimate| {
                    estimate.map_or("–".to_owned(), |estimate| estimate.worded())
                }),
            );
            let outcomes = group.split(table, &["status"]).into_iter().map(|same| {
                format!(
                    "{} {}",
                    grouped(same.0.len()),
                    table.level("status", same.row()).replace('-', " ")
                )
            });
            row.push(Vec::from_iter(outcomes).join(", "));
            rows.push(row);
        }
        (rows, first.pooled(&by))
    }
}
