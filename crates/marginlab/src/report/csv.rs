//! The summary as CSV at full precision, in which users' text stays text.

use marginlab_io::text;

use super::summary::{Grid, Row};
use crate::tables::{Column, Estimate, Limit, Numeric};

/// Columns and levels have the names that the tables give them. Each estimate is followed by its
/// interval and its number of runs, and, if a cap leaves any in its column a mere limit, by which.
pub(super) fn csv(grid: &Grid) -> String {
    let is_limit = |estimate: Estimate| estimate.limit != Limit::Measured;
    let has_limits = Vec::from_iter(
        (0..grid.columns.len())
            .map(|place| grid.rows.iter().any(|row| row.estimates[place].is_some_and(is_limit))),
    );
    let mut header = Vec::from_iter(grid.by.iter().map(|name| field(name)));
    for (name, &has_limits) in grid.columns.iter().zip(&has_limits) {
        let suffixes =
            ["", "_low", "_high", "_runs"].into_iter().chain(has_limits.then_some("_limit"));
        header.extend(suffixes.map(|suffix| field(&format!("{name}{suffix}"))));
    }
    header.push("outcomes".to_owned());

    let number = |number: f64| if number.is_finite() { text::exact(number) } else { String::new() };
    let record = |row: &Row| {
        let level = |name: &String| match grid.table.column(name) {
            column if column.number(row.row).is_nan() => String::new(),
            column @ Column::Texts { .. } => field(column.text(row.row).unwrap_or_default()),
            Column::Numbers(Numeric::Boolean, truths) => (truths[row.row] != 0.0).to_string(),
            Column::Numbers(_, numbers) => number(numbers[row.row]),
        };
        let mut record = Vec::from_iter(grid.by.iter().map(level));
        for (estimate, &has_limits) in row.estimates.iter().zip(&has_limits) {
            let limit = estimate.map_or("", |estimate| estimate.limit.name());
            let estimate = estimate.unwrap_or(Estimate::bare(f64::NAN, 0));
            let (low, high) = estimate.interval.unwrap_or((f64::NAN, f64::NAN));
            record.extend([estimate.value, low, high, estimate.count as f64].map(number));
            record.extend(has_limits.then(|| limit.to_owned()));
        }
        record.push(field(&row.outcomes));
        record
    };
    let records = [header].into_iter().chain(grid.rows.iter().map(record));
    records.map(|record| record.join(",") + "\n").collect()
}

/// A text as a field of CSV. An apostrophe keeps a spreadsheet from running it as a formula.
fn field(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let text = if is_formula { format!("'{text}") } else { text.to_owned() };
    // Some spreadsheets also split at a semicolon or a tab.
    if text.contains([',', '"', '\n', '\r', ';', '\t']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
