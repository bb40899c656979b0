//! What a fit found, as the attributes of an estimator.

use marginlab::learn::{Fitted, LearnerDeclaration, Status, Trained, Witness};
use marginlab_core::{Hyperplane, Label};
use numpy::PyArray1;
use numpy::ndarray::Array2;
use numpy::prelude::*;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// A class that no plane was found for, the ceiling on its margin, and the rows and weights of a
/// witness if there is one.
type Unparted = (u32, Option<f64>, Option<(Vec<usize>, Vec<f64>)>);

/// The attributes, whether the fit fell short of its goal, and why it has no planes if so.
pub type Outcome<'py> = (Bound<'py, PyDict>, bool, Option<Unparted>);

/// `classes` has the number of each training row's class.
pub fn outcome<'py>(
    py: Python<'py>,
    learner: &LearnerDeclaration,
    trained: &Trained,
    classes: &[u32],
) -> PyResult<Outcome<'py>> {
    let (found, status) = (PyDict::new(py), trained.status());
    let Some(planes) = &trained.planes else {
        return Ok((found, true, unparted(trained, classes)));
    };
    set_planes(&found, planes)?;
    found.set_item(intern!(py, "status_"), status.name())?;
    if learner.counts_updates {
        found.set_item(intern!(py, "n_updates_"), trained.updates())?;
        found.set_item(intern!(py, "n_rows_scored_"), trained.rows_scored())?;
    }
    if let Some(support) = trained.support_rows() {
        set_duals(&found, trained, &support, classes)?;
    }
    match Vec::from_iter(trained.fits.iter().filter_map(|fit| fit.c))[..] {
        [] => {}
        [c] => found.set_item(intern!(py, "C_"), c)?,
        ref each => found.set_item(intern!(py, "C_"), each.to_pyarray(py))?,
    }
    let is_capped = status == Status::Capped && !learner.keeps_best;
    Ok((found, is_capped || status == Status::Inexact, None))
}

/// Each fit, with the class that it takes as positive.
fn fits(trained: &Trained) -> impl Iterator<Item = (u32, &Fitted)> {
    (u32::from(trained.fits.len() == 1)..).zip(&trained.fits)
}

fn set_planes(found: &Bound<PyDict>, planes: &[Hyperplane]) -> PyResult<()> {
    let (py, shape) = (found.py(), (planes.len(), planes[0].weights.len()));
    let weights = Array2::from_shape_fn(shape, |(plane, feature)| planes[plane].weights[feature]);
    let biases = Vec::from_iter(planes.iter().map(|plane| plane.bias));
    // Copied, so that they own their memory as any estimator's arrays do.
    found.set_item(intern!(py, "coef_"), weights.to_pyarray(py))?;
    found.set_item(intern!(py, "intercept_"), biases.to_pyarray(py))?;
    found.set_item(intern!(py, "n_features_in_"), shape.1)
}

/// `support` has the rows that are support vectors in any fit, rising.
fn set_duals(
    found: &Bound<PyDict>,
    trained: &Trained,
    support: &[usize],
    classes: &[u32],
) -> PyResult<()> {
    let py = found.py();
    let mut signed = Array2::zeros((trained.fits.len(), support.len()));
    for (mut signed, (positive, fit)) in signed.rows_mut().into_iter().zip(fits(trained)) {
        let mut entries = fit.dual.iter().flat_map(|dual| dual.entries()).peekable();
        for (signed, &row) in signed.iter_mut().zip(support) {
            if let Some((_, alpha)) = entries.next_if(|entry| entry.0 == row) {
                *signed = alpha * Label::from(classes[row] == positive).sign();
            }
        }
    }
    let objective: f64 = trained.fits.iter().filter_map(|fit| fit.objective).sum();
    let support = PyArray1::from_iter(py, support.iter().map(|&row| row as isize));
    found.set_item(intern!(py, "gap_"), trained.gap().unwrap_or(0.0))?;
    found.set_item(intern!(py, "objective_"), objective)?;
    found.set_item(intern!(py, "support_"), support)?;
    found.set_item(intern!(py, "dual_coef_"), signed.into_pyarray(py))
}

/// The first fit without a plane, and among those one with a witness.
fn unparted(trained: &Trained, classes: &[u32]) -> Option<Unparted> {
    let without_plane = fits(trained).filter(|(_, fit)| fit.hyperplane().is_none());
    let (positive, fit) = without_plane.min_by_key(|(_, fit)| fit.witness.is_none())?;
    let witness = fit.witness.as_ref().map(|dual| {
        let Witness { rows, weights } = Witness::new(dual, |row| classes[row] == positive);
        (rows, weights)
    });
    Some((positive, fit.margin_at_most, witness))
}
