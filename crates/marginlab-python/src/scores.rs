//! Scoring rows by an estimator's planes.

use anyhow::Result;
use marginlab::learn::Scores;
use marginlab_core::Hyperplane;
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Rows, Unchecked};
use crate::caller::alone;

/// A row of weights and a bias for each plane.
type Planes<'py> = (PyReadonlyArray2<'py, f64>, Vec<f64>);

/// Each row's score by each plane, row after row.
#[pyfunction]
pub fn scores<'py>(rows: Rows, planes: Planes<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let all = scored(&rows, &planes, planes.1.len(), |Scores(scores), all| match &scores[..] {
        [only] => all.extend_from_slice(only),
        several => {
            for row in 0..several[0].len() {
                all.extend(several.iter().map(|scores| scores[row]));
            }
        }
    })?;
    Ok(all.into_pyarray(planes.0.py()))
}

/// The number of each row's predicted class.
#[pyfunction]
pub fn predict<'py>(rows: Rows, planes: Planes<'py>) -> PyResult<Bound<'py, PyArray1<isize>>> {
    let all = scored(&rows, &planes, 1, |scores, all| {
        all.extend(scores.predictions().map(|(class, _)| class as isize));
    })?;
    Ok(all.into_pyarray(planes.0.py()))
}

/// What `append` makes of the scores, `width` values for each row, without the GIL. Rows are checked
/// and scored piece by piece, so that they come from memory once.
fn scored<T: Send>(
    rows: &Rows,
    (weights, biases): &Planes,
    width: usize,
    append: impl Fn(Scores, &mut Vec<T>) + Sync,
) -> PyResult<Vec<T>> {
    let (rows, each) = (rows.unchecked()?, weights.as_array());
    if each.nrows() != biases.len() || biases.is_empty() {
        let (planes, biases) = (each.nrows(), biases.len());
        return Err(PyValueError::new_err(format!(
            "coef_ has {planes} rows, but intercept_ has {biases} values"
        )));
    }
    let planes = each.rows().into_iter().zip(biases);
    let planes =
        Vec::from_iter(planes.map(|(weights, &bias)| Hyperplane::new(weights.to_vec(), bias)));
    let score = |pieces: &[Unchecked]| -> Result<Vec<T>> {
        let mut all = Vec::with_capacity(rows.rows * width);
        for piece in pieces {
            let matrix = piece.check()?;
            let scores = planes.iter().map(|plane| plane.try_scores(&matrix));
            append(Scores(scores.collect::<Result<_, _>>()?), &mut all);
        }
        Ok(all)
    };
    // Only the whole can number the row of a fault, or tell that all its values are too small.
    alone(weights.py(), |_| score(&rows.pieces()).or_else(|_| score(&[rows])))
}
