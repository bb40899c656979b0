//! What a table's values mean, in words.

use super::{Column, Numeric, Table, Tally};
use marginlab_io::text::{self, count, grouped};

impl Table {
    /// One of a column's texts, as reports print it.
    pub fn printed<'a>(&'a self, name: &str, text: &'a str) -> &'a str {
        match name {
            "algorithm" => self.legend().algorithms.get(text).map_or(text, |look| &look.title),
            "setting" => self.legend().settings.get(text).map_or(text, String::as_str),
            _ => text,
        }
    }

    /// A row's value in a column, in words.
    pub fn level(&self, name: &str, row: usize) -> String {
        let column = self.column(name);
        match (column, column.text(row)) {
            (_, Some(text)) => self.printed(name, text).to_owned(),
            _ if column.number(row).is_nan() => "none".to_owned(),
            (Column::Numbers(Numeric::Boolean, values), _) => {
                if values[row] == 0.0 { "no" } else { "yes" }.to_owned()
            }
            (Column::Numbers(Numeric::Integer, values), _) if values[row] >= 0.0 => {
                text::grouped(values[row])
            }
            _ => text::rounded(column.number(row), 6),
        }
    }

    /// A column's `level` with as much of the column's name as it needs, as in `dimension 32`.
    pub fn phrase(&self, name: &str, level: &str) -> String {
        let label = self.label(name);
        match (name, self.column(name)) {
            ("passes", _) if level == "1" => "1 pass".to_owned(),
            ("rows" | "test_rows" | "passes", _) => format!("{level} {label}"),
            ("noise_kind", _) => format!("{level} noise"),
            ("order", _) => format!("{level} order"),
            (_, Column::Texts { .. }) => level.to_owned(),
            (_, Column::Numbers(Numeric::Boolean, _)) => {
                format!("{} {level}", label.trim_end_matches(" share"))
            }
            (_, Column::Numbers(..)) => format!("{label} {level}"),
        }
    }

    /// A row's values in some columns, as in `slab, dimension 32`. Nulls are passed over.
    pub fn describe(&self, names: &[&str], row: usize) -> String {
        let present = names.iter().filter(|name| !self.column(name).number(row).is_nan());
        let words = present.map(|name| self.phrase(name, &self.level(name, row)));
        Vec::from_iter(words).join(", ")
    }
}

impl Tally {
    /// As in `408 of 630 runs hit the cap` and `2 failed runs are left out`. `noun` is what is counted.
    pub fn remarks(self, noun: &str) -> Vec<String> {
        let are = |number: usize| if number == 1 { "is" } else { "are" };
        let Self { runs, capped, failed, missing } = self;
        let remarks = [
            (capped, format!("{} of {} hit the cap", grouped(capped), count(runs, noun))),
            (
                failed,
                format!("{} {} left out", count(failed, &format!("failed {noun}")), are(failed)),
            ),
            (missing, format!("{} with no value {} left out", count(missing, noun), are(missing))),
        ];
        remarks.into_iter().filter(|remark| remark.0 > 0).map(|remark| remark.1).collect()
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self {
            runs: a.runs + b.runs,
            capped: a.capped + b.capped,
            failed: a.failed + b.failed,
            missing: a.missing + b.missing,
        })
    }
}
