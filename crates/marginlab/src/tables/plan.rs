//! Seeing from the plan, before any work, that a query would find nothing.

use foldhash::HashSet;
use marginlab_io::text::{self, grouped, quoted};

use super::pairs::Sides;
use super::{DATA_SET, Field, Group, Query, Role, Table, Tables, Value};

/// The most pairs of settings in one difference.
const MAX_PAIRS: usize = 10_000;

/// Whether the plan, with its one row for each cell and setting, holds all of a column's values.
fn is_planned(field: &Field) -> bool {
    match field.role {
        Role::DataAxis | Role::SettingAxis => true,
        Role::Identity => !field.is_numeric(),
        Role::Sample | Role::Outcome => false,
    }
}

impl Query {
    /// The rows of the plan that may pass the filter and have values, in the query's own columns
    /// and in those that are `also` needed.
    ///
    /// # Errors
    /// If there are none: the cause, and the remedy on a second line.
    pub fn planned_rows(&self, plan: &Tables, also: &[&str]) -> Result<Vec<usize>, String> {
        let table = &plan[self.table];
        let mut rows = table.narrowed(Vec::from_iter(0..table.rows()), &self.filter)?;
        let own = [Some(&self.of), self.over.as_ref()].into_iter().flatten();
        let own = Vec::from_iter(own.map(String::as_str));
        let needed = [&own, also].concat();
        let Some(between) = &self.between else { return table.having(rows, &needed) };

        let settings =
            Group(rows.drain(..).map(|row| (row, 0.0)).collect()).split(table, &["setting"]);
        let sides = Sides::new(table, between, &self.along, &settings);
        let mut valued = HashSet::default();
        let names = if sides.is_reversed { [&between[1], &between[0]] } else { between.each_ref() };
        // A difference takes its other columns from the side whose rows stand for the pairs.
        for ((name, side), needed) in names.into_iter().zip(&sides.settings).zip([&needed, &own]) {
            if side.is_empty() {
                return Err(format!(
                    "{} has no runs here, so there is nothing to compare",
                    quoted(name)
                ));
            }
            let rows = side.iter().flat_map(|setting| &setting.0).map(|entry| entry.0);
            valued.extend(table.having(rows.collect(), needed)?);
        }
        let count = sides.settings[0].len() * sides.settings[1].len();
        if count > MAX_PAIRS && sides.matched().is_none() {
            return Err(format!(
                "between means {} pairs of settings, and the limit is {}\n  Name one setting on \
                 either side.",
                grouped(count),
                grouped(MAX_PAIRS)
            ));
        }
        let [first, second] = between.each_ref().map(|name| quoted(name));
        let comparisons = sides.comparisons();
        if comparisons.is_empty() {
            return Err(format!(
                "{first} and {second} are the same setting, which would be compared with itself"
            ));
        }
        let data = |row| table.design().pairing(row);
        for pair in comparisons.iter().flat_map(|comparison| &comparison.pairs) {
            let [firsts, seconds] = pair.map(|setting| {
                setting.0.iter().map(|entry| entry.0).filter(|row| valued.contains(row))
            });
            let seen = HashSet::from_iter(seconds.map(data));
            rows.extend(firsts.filter(|&row| seen.contains(&data(row))));
        }
        if rows.is_empty() {
            let remedy = match table.field(DATA_SET) {
                Some(_) => "Sweep both with the same seed and the same [data].",
                None => "Give them a part in common.",
            };
            return Err(format!("{first} and {second} never run on the same data\n  {remedy}"));
        }
        Ok(rows)
    }
}

impl Table {
    /// Those of a plan's `rows` that may pass the filter.
    ///
    /// # Errors
    /// If there are none: which value no cell has, and those that it could have.
    pub fn narrowed(
        &self,
        mut rows: Vec<usize>,
        filter: &[(String, Vec<Value>)],
    ) -> Result<Vec<usize>, String> {
        for (place, (name, values)) in filter.iter().enumerate() {
            if !self.field(name).is_some_and(is_planned) {
                rows = self.having(rows, &[name])?;
                continue;
            }
            let passes = self.passes(&filter[place..=place]);
            if rows.iter().any(|&row| passes(row)) {
                rows.retain(|&row| passes(row));
                continue;
            }
            let wanted = values.iter().map(|value| match value {
                Value::Number(number) => text::exact(*number),
                Value::Text(text) => quoted(text),
            });
            let column = self.column(name);
            let all = Group(rows.iter().map(|&row| (row, column.number(row))).collect());
            let levels = Group(all.present().collect()).split(self, &[name]);
            let known = text::list(levels.iter().map(|level| match column.text(level.row()) {
                Some(text) => quoted(text),
                None => text::exact(column.number(level.row())),
            }));
            let earlier = text::list(filter[..place].iter().map(|(name, _)| name));
            let cells = if place == 0 {
                "The cells".to_owned()
            } else {
                format!("With that {earlier}, the cells")
            };
            return Err(format!(
                "no cell has {name} = {}\n  {cells} have {}.",
                Vec::from_iter(wanted).join(" or "),
                if known.is_empty() { format!("no {name}") } else { known }
            ));
        }
        Ok(rows)
    }

    /// Those of a plan's `rows` that may have a value in each of the columns.
    fn having(&self, mut rows: Vec<usize>, names: &[&str]) -> Result<Vec<usize>, String> {
        for &name in names {
            // The plan leaves out the numbers that count through a cell, and measured texts.
            let is_foreseen = |name: &&str| {
                self.field(name).is_some_and(|field| match field.role {
                    Role::Identity => is_planned(field),
                    Role::DataAxis | Role::SettingAxis => true,
                    Role::Sample | Role::Outcome => field.is_numeric(),
                })
            };
            // A formula over axes is known already, and may be null where its inputs are not.
            let own = Some(name).filter(|name| self.field(name).is_some_and(is_planned));
            for source in self.inputs(name).into_iter().chain(own).filter(is_foreseen) {
                let column = self.column(source);
                let has_value = |row: &usize| !column.number(*row).is_nan();
                if !rows.is_empty() && !rows.iter().any(has_value) {
                    return Err(format!(
                        "no run would have a value of {name}: {}",
                        self.why_null(source, &rows)
                    ));
                }
                rows.retain(has_value);
            }
        }
        Ok(rows)
    }

    fn why_null(&self, name: &str, rows: &[usize]) -> String {
        let is_null = |name| rows.iter().all(|&row| self.column(name).number(row).is_nan());
        if self.field(name).is_some_and(|field| field.derivation.is_some()) {
            return "its formula gives no finite number here".to_owned();
        }
        if self.quantity(name).is_tested() && is_null("test_rows") {
            let remedy =
                if is_null("file") { "test_rows" } else { "test_file, test_fraction or folds" };
            return format!("there are no test rows\n  Add {remedy} to [data].");
        }
        let group = Group(rows.iter().map(|&row| (row, 0.0)).collect());
        let those = |column| {
            text::list(
                group.split(self, &[column]).iter().map(|same| self.level(column, same.row())),
            )
        };
        match self.field(name).map(|field| field.role) {
            Some(Role::DataAxis | Role::Sample) => "this data has none".to_owned(),
            _ => format!("it does not apply to {} on this data", those("setting")),
        }
    }
}
