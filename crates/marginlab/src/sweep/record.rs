//! What one run measures. A number that does not apply is NaN, which keeps a million records small.

use serde::{Deserialize, Serialize};

use crate::learn::Status;

/// One algorithm setting on one data set.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the columns of runs.parquet")]
pub struct Record {
    pub sample: Facts,
    pub status: Status,
    pub updates: f64,
    pub achieved_margin: f64,
    pub support_vectors: f64,
    pub gap: f64,
    pub c_chosen: f64,
    pub train_error: f64,
    pub test_error: f64,
    pub noisy_test_error: f64,
    pub seconds: f64,
    pub details: Option<Box<Details>>,
}

/// What is true of a data set, whatever learns from it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the columns of runs.parquet")]
pub struct Facts {
    pub seed: u64,
    pub rows: u32,
    pub test_rows: u32,
    pub separable: Option<bool>,
    pub radius: f64,
    pub rho: f64,
    pub bound: f64,
    pub planted_bound: f64,
}

/// A run's rows of the other tables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Details {
    /// The recorded updates.
    pub steps: Vec<Step>,
    /// The training rows, if they are to be drawn.
    pub points: Vec<Point>,
    /// The result's w₁, w₂ and b, in two dimensions.
    pub line: [f64; 3],
}

/// One update.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the columns of trace.parquet")]
pub struct Step {
    pub update: u64,
    pub row: usize,
    pub alignment: f64,
    pub squared_norm: f64,
    pub train_error: f64,
    pub test_error: f64,
    pub line: [f64; 3],
}

/// One training row in two dimensions.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are the columns of points.parquet")]
pub struct Point {
    pub row: usize,
    pub x: [f64; 2],
    pub positive: bool,
    pub support: bool,
}

impl Record {
    /// 1 for whatever the run may measure.
    pub(super) fn planned(
        cell: &crate::experiment::Cell,
        setting: &crate::experiment::Setting,
        draws: bool,
    ) -> Self {
        use crate::experiment::{Holdout, Origin};
        let test_rows = match &cell.origin {
            Origin::Synthetic(_, recipe) => recipe.test_rows as u32,
            Origin::File(file) => u32::from(!matches!(file.holdout, Holdout::Nothing)),
        };
        let one = |possible: bool| if possible { 1.0 } else { f64::NAN };
        let (tested, perceptron) = (one(test_rows > 0), setting.learner.kind.takes("order"));
        let step = Step {
            update: 1,
            row: 0,
            alignment: 1.0,
            squared_norm: 1.0,
            train_error: 1.0,
            test_error: tested,
            line: [1.0; 3],
        };
        let point = Point { row: 0, x: [1.0; 2], positive: true, support: true };
        Self {
            sample: Facts {
                seed: 0,
                rows: cell.shape().0 as u32,
                test_rows,
                separable: Some(true),
                radius: 1.0,
                rho: 1.0,
                bound: 1.0,
                planted_bound: one(cell.planted().is_some()),
            },
            status: Status::Converged,
            updates: one(perceptron),
            achieved_margin: 1.0,
            support_vectors: one(!perceptron),
            gap: one(!perceptron),
            c_chosen: 1.0,
            train_error: 1.0,
            test_error: tested,
            noisy_test_error: tested,
            seconds: 1.0,
            details: Some(Box::new(Details {
                steps: Vec::from_iter(setting.trace.map(|_| step)),
                points: Vec::from_iter(draws.then_some(point)),
                line: [1.0; 3],
            })),
        }
    }
}
