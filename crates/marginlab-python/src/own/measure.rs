//! A user's measure.

use std::sync::Arc;

use anyhow::Result;
use marginlab::Measure;
use marginlab::learn::Status;
use marginlab::measures::Run;
use numpy::PyArray1;
use pyo3::prelude::*;

use super::{Declared, Object};
use crate::arrays::Copied;
use crate::caller::Caller;

/// `keep` takes a run's rows, and returns what stands for them in calls of the measure.
pub fn own(declared: Declared, keep: Object, caller: Caller) -> Measure {
    let Declared { name, version, is_reusable, call, .. } = declared;
    let mut measure = Measure::new(&name, move |run| {
        let (call, rows, seed) = (call.clone(), rows(run, &keep, &caller)?, run.seed);
        let plane = run.plane().map(|plane| (plane.weights.to_vec(), plane.bias));
        let model = run.trained.fits[0].state.clone().filter(|_| run.trained.fits.len() == 1);
        let model = model.and_then(|state| state.downcast::<Py<PyAny>>().ok());
        let value = caller.ask(move |py| {
            let plane = plane.map(|(weights, bias)| (PyArray1::from_vec(py, weights), bias));
            call.bind(py).call1((seed, &*rows, plane, model.as_deref()))?.extract()
        });
        // A measure of the rows alone still has its value there, and one of the plane is not at fault.
        if run.trained.status() == Status::NotSeparable { Ok(value.unwrap_or(None)) } else { value }
    });
    (measure.version, measure.is_reusable) = (version, is_reusable);
    measure
}

/// They are sent once for all measures of a run and of its steps.
fn rows(run: &Run, keep: &Object, caller: &Caller) -> Result<Object> {
    if let Some(kept) = run.shared.get().and_then(|shared| shared.downcast_ref::<Object>()) {
        return Ok(kept.clone());
    }
    let prepared = run.trial.prepared;
    let label = |&class: &u32| match prepared.class_count() {
        2 => 2 * i64::from(class) - 1,
        _ => class.into(),
    };
    let train = (Copied::of(run.rows()), Vec::from_iter(prepared.classes().iter().map(label)));
    let test = run.test_rows()?.zip(run.trial.test);
    let test =
        test.map(|(rows, test)| (Copied::of(&rows), test.classes.iter().map(label).collect()));
    let (keep, truth) = (keep.clone(), run.truth().cloned());
    let kept = caller.ask(move |py| {
        let arrays = |(rows, labels): (Copied, Vec<i64>)| {
            PyResult::Ok((rows.into_python(py)?, PyArray1::from_vec(py, labels)))
        };
        let truth = truth.map(|plane| (PyArray1::from_vec(py, plane.weights), plane.bias));
        Ok(Arc::new(keep.call1(py, (arrays(train)?, test.map(arrays).transpose()?, truth))?))
    })?;
    run.shared.get_or_init(|| Box::new(kept.clone()));
    Ok(kept)
}
