//! What one run measures. A number that does not apply is NaN, which keeps a million records small.

use serde::{Deserialize, Serialize};

use super::pooling::ClassRates;
use crate::experiment::{Cell, Setting};
use crate::generators::{Distribution, Shape};
use crate::learn::{Multiclass, Status};

/// One algorithm setting on one data set. The fields are the columns of `runs.parquet`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub sample: Facts,
    pub status: Status,
    pub message: Option<Box<str>>,
    pub updates: f64,
    pub update_bound: f64,
    pub rows_scored: f64,
    pub achieved_margin: f64,
    pub lifted_margin: f64,
    pub support_vectors: f64,
    pub gap: f64,
    pub c_chosen: f64,
    pub multiclass_chosen: Option<Multiclass>,
    pub predicts_one_class: Option<bool>,
    pub train_error: f64,
    pub test_error: f64,
    pub weighted_train_error: f64,
    pub weighted_test_error: f64,
    pub test_weight: f64,
    pub noisy_test_error: f64,
    pub balanced_error: f64,
    pub auc: f64,
    /// On a split of a file, what the last two are made of.
    pub class_rates: Option<Box<[ClassRates]>>,
    pub seconds: f64,
    pub details: Option<Box<Details>>,
}

/// What is true of a data set, whatever learns from it. A count that does not apply is 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Facts {
    pub seed: u64,
    pub rows: u32,
    pub test_rows: u32,
    pub rarest_test_rows: u32,
    pub dimension: u32,
    pub separable: Option<bool>,
    /// Whether ρ was given up, as side work that took too long.
    pub cut_short: bool,
    pub radius: f64,
    pub rho: f64,
    pub bound: f64,
    pub planted_bound: f64,
    pub svm_margin: f64,
    pub bayes_error: f64,
}

/// A run's rows of the other tables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Details {
    /// The recorded updates.
    pub steps: Vec<Step>,
    /// The training rows, if they are to be drawn.
    pub points: Vec<Point>,
    /// The result's w₁, w₂ and b, in two dimensions.
    pub line: [f64; 3],
    /// Its weights as a JSON list, above degree 1.
    pub monomial_weights: Option<String>,
}

/// One update. The fields are the columns of `trace.parquet`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub update: u64,
    pub row: usize,
    pub alignment: f64,
    pub squared_norm: f64,
    pub train_error: f64,
    pub test_error: f64,
    pub line: [f64; 3],
}

/// One training row in two dimensions. The fields are the columns of `points.parquet`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Point {
    pub row: usize,
    pub x: [f64; 2],
    pub class: u32,
    pub support: bool,
}

pub(super) fn or_nan(value: Option<f64>) -> f64 {
    value.unwrap_or(f64::NAN)
}

impl Facts {
    /// What is known before any row is drawn.
    pub fn unmeasured(cell: &Cell, seed: u64) -> Self {
        let Shape { rows, features } = cell.shape.unwrap_or(Shape { rows: 0, features: 0 });
        Self {
            seed,
            rows: rows as u32,
            test_rows: cell.planned_test_rows() as u32,
            rarest_test_rows: 0,
            dimension: features as u32,
            separable: None,
            cut_short: false,
            radius: f64::NAN,
            rho: f64::NAN,
            bound: f64::NAN,
            planted_bound: f64::NAN,
            svm_margin: f64::NAN,
            bayes_error: or_nan(cell.distribution().and_then(Distribution::bayes_error)),
        }
    }
}

impl Record {
    /// A run that has measured nothing.
    pub fn empty(sample: Facts, status: Status) -> Self {
        Self {
            sample,
            status,
            message: None,
            updates: f64::NAN,
            update_bound: f64::NAN,
            rows_scored: f64::NAN,
            achieved_margin: f64::NAN,
            lifted_margin: f64::NAN,
            support_vectors: f64::NAN,
            gap: f64::NAN,
            c_chosen: f64::NAN,
            predicts_one_class: None,
            train_error: f64::NAN,
            test_error: f64::NAN,
            noisy_test_error: f64::NAN,
            balanced_error: f64::NAN,
            auc: f64::NAN,
            multiclass_chosen: None,
            weighted_train_error: f64::NAN,
            weighted_test_error: f64::NAN,
            class_rates: None,
            test_weight: f64::NAN,
            seconds: f64::NAN,
            details: None,
        }
    }

    pub fn failed(sample: Facts, error: &anyhow::Error) -> Self {
        Self { message: Some(format!("{error:#}").into()), ..Self::empty(sample, Status::Failed) }
    }

    /// A run before the work, with 1 for whatever it may measure.
    pub fn planned(cell: &Cell, setting: &Setting, draws: bool) -> Self {
        let one_if = |possible: bool| if possible { 1.0 } else { f64::NAN };
        let learner = &setting.algorithm.declaration;
        let (tested, generated) = (cell.planned_test_rows() > 0, cell.distribution().is_some());
        let (of_updates, of_dual, of_test) =
            (one_if(learner.counts_updates), one_if(learner.has_dual), one_if(tested));
        let of_weights = one_if(setting.is_weighted(cell));
        let step = Step {
            update: 1,
            row: 0,
            alignment: 1.0,
            squared_norm: 1.0,
            train_error: 1.0,
            test_error: of_test,
            line: [1.0; 3],
        };
        let details = (draws || setting.trace.is_some()).then(|| Details {
            steps: Vec::from_iter(setting.trace.map(|_| step)),
            points: Vec::from_iter(draws.then_some(Point {
                row: 0,
                x: [1.0; 2],
                class: 0,
                support: true,
            })),
            line: [1.0; 3],
            monomial_weights: None,
        });
        Self {
            sample: Facts {
                rarest_test_rows: u32::from(tested),
                separable: Some(true),
                radius: 1.0,
                rho: 1.0,
                bound: 1.0,
                planted_bound: one_if(generated),
                svm_margin: 1.0,
                ..Facts::unmeasured(cell, 0)
            },
            status: Status::Completed,
            message: None,
            updates: of_updates,
            update_bound: of_updates,
            rows_scored: of_updates,
            achieved_margin: 1.0,
            lifted_margin: 1.0,
            support_vectors: of_dual,
            gap: of_dual,
            c_chosen: one_if(
                setting.algorithm.settings.value("c").is_some_and(|c| c.number().is_none()),
            ),
            predicts_one_class: Some(true),
            train_error: 1.0,
            test_error: of_test,
            noisy_test_error: one_if(tested && generated),
            balanced_error: of_test,
            auc: of_test,
            multiclass_chosen: (cell.classes().names().len() > 2).then_some(Multiclass::Pairs),
            weighted_train_error: of_weights,
            weighted_test_error: of_weights * of_test,
            class_rates: None,
            test_weight: f64::NAN,
            seconds: 1.0,
            details: details.map(Box::new),
        }
    }
}
