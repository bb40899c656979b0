//! Tables of invented runs, whose truth is known.

use marginlab::tables::{
    Column, Estimate, Field, Fit, Name, Numeric, Quantity, Query, Role, Statistic, Storage, Table,
    Tables,
};

/// One row. Its `value` stands in every measured column, so a query chooses the quantity.
#[derive(Clone, Copy)]
pub struct Run {
    pub value: f64,
    pub setting: &'static str,
    pub status: &'static str,
    pub holdout: Option<&'static str>,
    pub trial: usize,
    pub seed: usize,
    pub fold: f64,
    pub rows: f64,
    pub test_rows: f64,
    pub rarest: f64,
    pub groups: f64,
    pub margin: f64,
    pub radius: f64,
}

impl Run {
    /// A run on the generated sample of this number.
    pub fn generated(sample: usize, value: f64) -> Self {
        Self {
            value,
            setting: "a",
            status: "converged",
            holdout: None,
            trial: sample,
            seed: sample,
            fold: f64::NAN,
            rows: 100.0,
            test_rows: f64::NAN,
            rarest: f64::NAN,
            groups: f64::NAN,
            margin: 0.1,
            radius: 1.0 + sample as f64,
        }
    }

    /// A run on a split of the one file.
    pub fn split(trial: usize, rows: usize, test_rows: usize, value: f64) -> Self {
        let (rows, test_rows) = (rows as f64, test_rows as f64);
        Self { holdout: Some("fraction"), rows, test_rows, ..Self::generated(trial, value) }
    }

    pub fn in_fold(self, fold: usize) -> Self {
        Self { holdout: Some("folds"), fold: fold as f64, ..self }
    }

    /// The same with the training and test rows that all trials share.
    pub fn on_test_file(self) -> Self {
        Self { holdout: Some("file"), radius: 1.0, ..self }
    }

    pub fn at(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    pub fn by(self, setting: &'static str) -> Self {
        Self { setting, ..self }
    }

    pub fn capped_at(self, cap: f64) -> Self {
        if self.value > cap { Self { value: cap, status: "capped", ..self } } else { self }
    }
}

pub fn tables(runs: &[Run]) -> Tables {
    let numbers =
        |of: fn(&Run) -> f64| Column::Numbers(Numeric::Float, runs.iter().map(of).collect());
    let texts = |of: fn(&Run) -> Option<&'static str>| Column::texts(runs.iter().map(of));
    let values = || numbers(|run| run.value);
    let truths = Column::Numbers(Numeric::Boolean, runs.iter().map(|run| run.value).collect());
    let plain = Quantity::Plain;
    let columns = [
        ("setting", Role::Identity, plain, texts(|run| Some(run.setting))),
        ("holdout", Role::Identity, plain, texts(|run| run.holdout)),
        ("trial", Role::Identity, plain, numbers(|run| run.trial as f64)),
        ("seed", Role::Identity, plain, numbers(|run| run.seed as f64)),
        ("fold", Role::Identity, plain, numbers(|run| run.fold)),
        ("file", Role::DataAxis, plain, texts(|run| run.holdout.and(Some("rows.csv")))),
        ("rows", Role::DataAxis, plain, numbers(|run| run.rows)),
        ("test_rows", Role::DataAxis, plain, numbers(|run| run.test_rows)),
        ("margin", Role::DataAxis, plain, numbers(|run| run.margin)),
        ("radius", Role::Sample, plain, numbers(|run| run.radius)),
        ("rarest_test_rows", Role::Sample, plain, numbers(|run| run.rarest)),
        ("groups", Role::Sample, plain, numbers(|run| run.groups)),
        ("balanced_error", Role::Outcome, Quantity::ClassRate, values()),
        ("status", Role::Outcome, plain, texts(|run| Some(run.status))),
        ("value", Role::Outcome, plain, values()),
        ("updates", Role::Outcome, Quantity::Effort, values()),
        ("test_error", Role::Outcome, Quantity::Rate, values()),
        ("train_error", Role::Outcome, Quantity::TrainingRate, values()),
        ("truth", Role::Outcome, plain, truths),
    ];
    let fields = columns.iter().map(|&(name, role, quantity, ref column)| Field {
        name: name.to_owned(),
        label: name.to_owned(),
        storage: if matches!(column, Column::Texts { .. }) {
            Storage::Text
        } else {
            Storage::Float
        },
        role,
        quantity,
        derivation: None,
    });
    let mut table = Table::new(runs.len(), fields, Default::default());
    columns.into_iter().for_each(|(name, .., column)| table.insert(name, column));
    Tables::new([table, Table::default(), Table::default()])
}

/// The column `of`, or, if setting b has runs, a's less b's.
fn query(runs: &[Run], of: &str) -> Query {
    let is_paired = runs.iter().any(|run| run.setting == "b");
    let between = is_paired.then(|| ["a", "b"].map(str::to_owned));
    Query { of: of.to_owned(), between, ..Query::default() }
}

/// One estimate for each group of `by`.
pub fn estimates(runs: &[Run], of: &str, statistic: Statistic, by: &[&str]) -> Vec<Estimate> {
    let tables = tables(runs);
    let values = &query(runs, of).values(&tables)[0];
    let groups = values.all.split(&tables[Name::Runs], by);
    groups.iter().map(|group| values.estimate(group, statistic).unwrap()).collect()
}

pub fn mean(runs: &[Run], of: &str) -> Estimate {
    estimates(runs, of, Statistic::Mean, &[])[0]
}

pub fn median(runs: &[Run], of: &str) -> Estimate {
    estimates(runs, of, Statistic::Median, &[])[0]
}

/// Of `of` against the margin, on log axes.
pub fn fit(runs: &[Run], of: &str) -> Fit {
    let tables = tables(runs);
    let values = &query(runs, of).values(&tables)[0];
    values.fit(&values.all, "margin", [true, true])
}
