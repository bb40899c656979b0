//! Scoring rows by an estimator's planes.

use anyhow::{Context, Result, ensure};
use marginlab::keys::{Typed, Value};
use marginlab::learn::{Multiclass, Planes, Reduction};
use marginlab_core::{HyperplaneView, Matrix, Monitor};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Rows, Unchecked, room_for};
use crate::caller::alone;

/// The package's `Model`: a fitted estimator's arrays, borrowed.
#[derive(FromPyObject)]
pub struct Model<'py>(
    /// A row of weights for each plane.
    PyReadonlyArray2<'py, f64>,
    /// The biases.
    PyReadonlyArray1<'py, f64>,
    /// The number of classes.
    usize,
    /// `multiclass_`
    Option<String>,
    /// The head starts.
    Vec<f64>,
);

/// Each row's score, or its score for each class, row after row.
#[pyfunction]
pub fn scores<'py>(rows: Rows, model: Model<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let width = if model.2 > 2 { model.2 } else { 1 };
    let all = model.apply(&rows, width, false, |planes, rows, monitor, all| {
        planes.each_scores(rows, monitor, |scores| all.extend(scores.into_values()))
    })?;
    Ok(all.into_pyarray(model.0.py()))
}

/// The logarithm of each class's probability, row after row.
#[pyfunction]
pub fn log_probabilities<'py>(
    rows: Rows,
    model: Model<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let all = model.apply(&rows, model.2, false, |planes, rows, monitor, all| {
        all.extend(planes.log_probabilities(rows, monitor)?);
        Ok(())
    })?;
    Ok(all.into_pyarray(model.0.py()))
}

/// The number of each row's predicted class.
#[pyfunction]
pub fn predict<'py>(rows: Rows, model: Model<'py>) -> PyResult<Bound<'py, PyArray1<isize>>> {
    // A vote shares its work among many rows.
    let is_vote = model.3.as_deref() == Some(Multiclass::Pairs.name());
    let all = model.apply(&rows, 1, is_vote, |planes, rows, monitor, all| {
        all.extend(planes.predictions(rows, monitor)?.classes.iter().map(|&class| class as isize));
        Ok(())
    })?;
    Ok(all.into_pyarray(model.0.py()))
}

impl Model<'_> {
    /// What `append` makes of the rows, `width` values for each, without the GIL. Unless it needs
    /// them `whole`, rows are checked and scored piece by piece, so that they come from memory once.
    fn apply<T: Send>(
        &self,
        rows: &Rows,
        width: usize,
        whole: bool,
        append: impl Fn(&Planes, &Matrix, &dyn Monitor, &mut Vec<T>) -> Result<()> + Sync,
    ) -> PyResult<Vec<T>> {
        let Self(weights, biases, classes, multiclass, head_starts) = self;
        let (py, count, features) = (weights.py(), weights.shape()[0], weights.shape()[1]);
        let (rows, weights, biases) = (rows.unchecked()?, weights.as_slice()?, biases.as_slice()?);
        alone(py, |monitor| {
            let found = biases.len();
            ensure!(count == found, "coef_ has {count} rows, but intercept_ has {found} values");
            let multiclass = multiclass
                .clone()
                .map_or(Some(Multiclass::Rest), |name| Multiclass::from_value(&Value::Word(name)));
            let reduction =
                Reduction::of_all(*classes, multiclass.context("multiclass_ is unknown")?)
                    .with_head_starts(head_starts.clone());
            let each = biases.iter().enumerate().map(|(plane, &bias)| HyperplaneView {
                weights: &weights[plane * features..][..features],
                bias,
            });
            let planes = Planes::new(&reduction, each.collect())?;
            let score = |pieces: &[Unchecked]| {
                let mut all = room_for(rows.rows.saturating_mul(width))?;
                for piece in pieces {
                    append(&planes, &piece.check()?, monitor, &mut all)?;
                }
                Ok(all)
            };
            if whole {
                return score(&[rows]);
            }
            // Only the whole can number the row of a fault, or tell that all its values are too small.
            score(&rows.pieces()).or_else(|_| score(&[rows]))
        })
    }
}
