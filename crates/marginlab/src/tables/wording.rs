//! What a table's values mean, in words.

use super::{Column, Numeric, Table};
use marginlab_io::text;

impl Table {
    /// Tells whether a row is a run that its cap cut short. On data that is not separable no run could
    /// converge, so there the cap is the budget, and nothing was cut.
    pub fn capped(&self) -> impl Fn(usize) -> bool {
        let (status, separable) = (self.column("status"), self.column("separable"));
        // A row of the trace is an update, and no run.
        let has_runs = self.field("updates").is_some();
        move |row| has_runs && status.text(row) == Some("capped") && separable.number(row) != 0.0
    }

    /// A row's value in a column, in words.
    pub fn level(&self, name: &str, row: usize) -> String {
        let column = self.column(name);
        match (column, column.text(row)) {
            (_, Some(text)) if name == "algorithm" => {
                self.legend().algorithms.get(text).map_or(text, |look| &look.title).to_owned()
            }
            (_, Some(text)) if name == "setting" => {
                self.legend().settings.get(text).map_or(text, String::as_str).to_owned()
            }
            (_, Some(text)) => text.to_owned(),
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

    /// A row's values in some columns, as in `slab, dimension 32`. Nulls are passed over.
    pub fn describe(&self, names: &[&str], row: usize) -> String {
        let present = names.iter().filter(|name| !self.column(name).number(row).is_nan());
        let words = present.map(|&name| match (name, self.level(name, row)) {
            ("rows" | "test_rows", level) => format!("{level} {}", self.label(name)),
            ("noise_kind", level) => format!("{level} noise"),
            ("order", level) => format!("{level} order"),
            (_, level) if self.column(name).text(row).is_some() => level,
            (_, level) => format!("{} {level}", self.label(name).trim_end_matches(" share")),
        });
        Vec::from_iter(words).join(", ")
    }
}
