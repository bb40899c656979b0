//! What a table's values mean, in words.

use indexmap::IndexSet;

use super::{Column, Numeric, Table, schema};
use crate::learner::Kind;
use crate::text;

impl Table {
    /// Tells whether a row is a run that its cap cut short. On data that is not separable no run could
    /// converge, so there the cap is the budget, and nothing was cut.
    pub fn capped(&self) -> impl Fn(usize) -> bool {
        let (status, separable) = (self.column("status"), self.column("separable"));
        // A row of the trace is an update, and no run.
        let has_runs = self.columns.contains_key("updates");
        move |row| has_runs && status.text(row) == Some("capped") && separable.number(row) != 0.0
    }

    /// A row's value in a column, in words.
    pub fn level(&self, name: &str, row: usize) -> String {
        let column = self.column(name);
        match (column, column.text(row)) {
            (Column::Texts { levels, .. }, Some(text))
                if name == "algorithm" || name == "setting" =>
            {
                self.learner(text, levels.iter(), row)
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

    /// A learner in words, with the settings in which it differs from the `others` of its kind.
    fn learner<'a>(
        &self,
        name: &'a str,
        others: impl Iterator<Item = &'a String>,
        row: usize,
    ) -> String {
        let settings =
            |name: &'a str| name.split(' ').skip(1).filter_map(|setting| setting.split_once('='));
        let kind_of = |name: &str| {
            name.split(' ')
                .next()
                .and_then(Kind::named)
                .filter(|_| name.split(' ').skip(1).all(|word| word.contains('=')))
        };
        let Some(kind) = kind_of(name) else { return name.to_owned() };
        let kin = Vec::from_iter(others.filter(|other| kind_of(other) == Some(kind)));
        let value = |name: &'a str, key: &str| {
            settings(name).find(|setting| setting.0 == key).map(|setting| setting.1)
        };
        let keys = IndexSet::<&str>::from_iter(
            kin.iter().flat_map(|other| settings(other)).map(|setting| setting.0),
        );
        let differing = keys
            .into_iter()
            .filter(|key| kin.iter().any(|other| value(other, key) != value(name, key)));
        // A name leaves its defaults out, but the table has them.
        let default = |key: &str| match key {
            "seed" => Some("0".to_owned()),
            _ => self.columns.get(key).map(|column| {
                column.text(row).map_or_else(|| text::exact(column.number(row)), str::to_owned)
            }),
        };
        let word = |key| {
            Some(format!("{key}={}", value(name, key).map(str::to_owned).or_else(|| default(key))?))
        };
        let words = Vec::from_iter(differing.filter_map(word));
        if words.is_empty() {
            kind.title().to_owned()
        } else {
            format!("{} ({})", kind.title(), words.join(", "))
        }
    }

    /// A row's values in some columns, as in `slab, dimension 32`. Nulls are passed over.
    pub fn describe(&self, names: &[&str], row: usize) -> String {
        let present = names.iter().filter(|name| !self.column(name).number(row).is_nan());
        let words = present.map(|&name| match (name, self.level(name, row)) {
            ("rows" | "test_rows", level) => format!("{level} {}", schema::label(name)),
            ("noise_kind", level) => format!("{level} noise"),
            ("order", level) => format!("{level} order"),
            (_, level) if self.column(name).text(row).is_some() => level,
            (_, level) => format!("{} {level}", schema::label(name).trim_end_matches(" share")),
        });
        Vec::from_iter(words).join(", ")
    }
}
