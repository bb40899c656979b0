//! What a fit found, as the attributes of an estimator.

use anyhow::Result;
use marginlab::learn::{
    Knowledge, LearnerDeclaration, Multiclass, Prepared, Status, Trained, Units, Witness,
};
use marginlab::measures::{Measure, Run, Shared, Trial};
use marginlab::tables::Storage;
use marginlab_core::{Label, Unwatched};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::values::exception;

/// A problem that no plane was found for: its positive class and its negative one, if that is not
/// the rest; the ceiling on its margin; and the rows and weights of a witness if there is one.
type NoPlane = (u32, Option<u32>, Option<f64>, Option<(Vec<usize>, Vec<f64>)>);

/// The attributes, the numbers of the classes that took part unless all did, whether the fit fell
/// short of its goal, and why it has no planes if so.
pub type Outcome<'py> = (Bound<'py, PyDict>, Option<Vec<u32>>, bool, Option<NoPlane>);

/// `coef` holds the planes' weights.
pub fn outcome<'py>(
    coef: &Bound<'py, PyArray2<f64>>,
    learner: &LearnerDeclaration,
    prepared: &Prepared,
    trained: &Trained,
    measures: &[Measure],
) -> PyResult<Outcome<'py>> {
    let (py, classes) = (coef.py(), prepared.classes());
    let (found, status, reduction) = (PyDict::new(py), trained.status(), &trained.reduction);
    if let Some(cause) = no_plane(trained, classes) {
        return Ok((found, None, true, Some(cause)));
    }
    found.set_item(intern!(py, "status_"), status.name())?;
    found.set_item(intern!(py, "multiclass_"), reduction.multiclass().map(Multiclass::name))?;
    found.set_item(intern!(py, "_head_starts"), reduction.head_starts())?;
    set_measures(&found, learner, prepared, trained, measures).map_err(exception)?;
    if let Some(support) = trained.support_rows() {
        set_duals(&found, trained, &support, classes)?;
    }
    match Vec::from_iter(trained.fits.iter().filter_map(|fit| fit.c))[..] {
        [] => {}
        [c] => found.set_item(intern!(py, "C_"), c)?,
        ref each => found.set_item(intern!(py, "C_"), each.to_pyarray(py))?,
    }
    let present = reduction.absent().next().map(|_| reduction.present().to_vec());
    let biases = trained.fits.iter().filter_map(|fit| Some(fit.hyperplane()?.bias));
    found.set_item(intern!(py, "intercept_"), PyArray1::from_iter(py, biases))?;
    found.set_item(intern!(py, "n_features_in_"), coef.shape()[1])?;
    found.set_item(intern!(py, "coef_"), coef)?;
    let is_capped = status == Status::Capped && !learner.keeps_best;
    Ok((found, present, is_capped || status == Status::Inexact, None))
}

/// Those that have an attribute and a value.
fn set_measures(
    found: &Bound<PyDict>,
    learner: &LearnerDeclaration,
    prepared: &Prepared,
    trained: &Trained,
    measures: &[Measure],
) -> Result<()> {
    let (known, shared) = (Knowledge::default(), Shared::new());
    let trial = Trial::new(prepared, None, &known, &Unwatched)?;
    let run = Run::new(&trial, learner, trained, Units::Source, &shared)?;
    for (measure, attribute) in measures.iter().filter_map(|own| Some((own, own.attribute?))) {
        match measure.take(&trial, Some(&run))? {
            Some(count) if measure.storage == Storage::Integer => {
                found.set_item(attribute, count as u64)?
            }
            Some(value) => found.set_item(attribute, value)?,
            None => {}
        }
    }
    Ok(())
}

/// `support` has the rows that are support vectors in any fit, rising. Each fit's y·α is given as a
/// sparse row, since a pair has few of them.
fn set_duals(
    found: &Bound<PyDict>,
    trained: &Trained,
    support: &[usize],
    classes: &[u32],
) -> PyResult<()> {
    let py = found.py();
    let (mut signed, mut rows, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    for (problem, fit) in trained.each() {
        for &(row, alpha) in fit.dual.iter().flat_map(|dual| dual.entries()) {
            signed.push(alpha * problem.label(classes[row]).sign());
            rows.push(row as isize);
        }
        starts.push(signed.len() as isize);
    }
    let support = PyArray1::from_iter(py, support.iter().map(|&row| row as isize));
    found.set_item(intern!(py, "support_"), support)?;
    let duals = (signed.into_pyarray(py), rows.into_pyarray(py), starts.into_pyarray(py));
    found.set_item(intern!(py, "_duals"), duals)
}

/// The first fit without a plane, and among those one with a witness.
fn no_plane(trained: &Trained, classes: &[u32]) -> Option<NoPlane> {
    let without_plane = trained.each().filter(|(_, fit)| fit.hyperplane().is_none());
    let (problem, fit) = without_plane.min_by_key(|(_, fit)| fit.witness.is_none())?;
    let witness = fit.witness.as_ref().map(|dual| {
        // Through the origin, it is the weights of both classes together that sum to 1.
        let is_positive =
            |row: usize| fit.proves_overlap() && problem.label(classes[row]) == Label::Positive;
        let Witness { rows, weights } = Witness::new(dual, is_positive);
        (rows, weights)
    });
    Some((problem.positive, problem.negative, fit.margin_at_most, witness))
}
