//! The facts of a fit, as `--json` gives them.

use anyhow::Result;
use marginlab_core::svm::C_GRID;
use marginlab_io::input::Examples;
use serde::Serialize;

use super::Done;
use crate::learn::{Confusion, Fitted, PerClass, Status, Witness};

#[derive(Serialize)]
pub(super) struct Answer<'a> {
    algorithm: &'a str,
    pub status: Status,
    pub rows: usize,
    features: usize,
    pub classes: Vec<&'a str>,
    weights: Option<PerClass<&'a [f64]>>,
    bias: Option<PerClass<f64>>,
    train_errors: Option<usize>,
    test_errors: Option<usize>,
    test_rows: Option<usize>,
    pub train_confusion: Option<Confusion>,
    pub test_confusion: Option<Confusion>,
    pub test_auc: Option<f64>,
    pub updates: Option<u64>,
    pub margin: Option<f64>,
    pub objective: Option<f64>,
    pub gap: Option<f64>,
    pub support_vectors: Option<usize>,
    support_rows: Option<PerClass<Vec<usize>>>,
    dual_weights: Option<PerClass<Vec<f64>>>,
    c: Option<PerClass<f64>>,
    cv_curve: Option<PerClass<Curve>>,
    pub separable: Option<bool>,
    pub margin_at_most: Option<f64>,
    witness: Option<Witness>,
    read_seconds: f64,
    fit_seconds: f64,
}

/// What cross-validation measured for each C.
#[derive(Serialize)]
struct Curve {
    c: [f64; C_GRID.len()],
    loss: [f64; C_GRID.len()],
}

impl<'a> Answer<'a> {
    pub fn new(
        done: Done<'a>,
        test: Option<&Examples>,
        (read_seconds, fit_seconds): (f64, f64),
    ) -> Result<Self> {
        let Done { algorithm, training, prepared, trained, .. } = done;
        let (planes, fits) = (trained.planes.as_ref(), || trained.fits.iter());
        let scores = trained.scores(prepared.features())?;
        let train_confusion = scores.as_ref().map(|scores| scores.confusion(prepared.classes()));
        let test_scores =
            test.map(|test| trained.scores(&prepared.encode(test)?)).transpose()?.flatten();
        let tested = test_scores.zip(test.map(|test| &test.classes));
        let test_confusion = tested.as_ref().map(|(scores, classes)| scores.confusion(classes));
        let functional = scores.and_then(|scores| trained.functional_margins(&scores, prepared));
        let margins = functional.zip(planes).map(|(margins, planes)| {
            margins.into_iter().zip(planes).map(|(margin, plane)| margin / plane.norm())
        });
        let margin = margins
            .and_then(|margins| margins.reduce(f64::min))
            .filter(|margin| margin.is_finite());
        let entries = |fit: &'a Fitted| Some(fit.dual.as_ref()?.entries().iter());
        let in_file = |witness: Witness| Witness {
            rows: witness.rows.iter().map(|&row| training.data_rows[row]).collect(),
            ..witness
        };
        Ok(Self {
            algorithm: &algorithm.declaration.name,
            status: trained.status(),
            rows: prepared.features().rows(),
            features: prepared.features().features(),
            classes: training.schema.classes.names(),
            weights: planes.map(|planes| planes.iter().map(|plane| &plane.weights[..]).collect()),
            bias: planes.map(|planes| planes.iter().map(|plane| plane.bias).collect()),
            train_errors: train_confusion.as_ref().map(Confusion::errors),
            test_errors: test_confusion.as_ref().map(Confusion::errors),
            test_rows: test.map(|test| test.classes.len()),
            train_confusion,
            test_confusion,
            test_auc: tested.and_then(|(scores, classes)| scores.auc(classes)),
            updates: trained.updates(),
            margin,
            objective: fits().map(|fit| fit.objective).sum(),
            gap: trained.gap(),
            support_vectors: trained.support_rows().map(|rows| rows.len()),
            support_rows: fits()
                .map(|fit| Some(entries(fit)?.map(|&(row, _)| training.data_rows[row]).collect()))
                .collect(),
            dual_weights: fits()
                .map(|fit| Some(entries(fit)?.map(|&(_, alpha)| alpha).collect()))
                .collect(),
            c: fits().map(|fit| fit.c).collect(),
            cv_curve: fits()
                .map(|fit| Some(Curve { c: C_GRID, loss: fit.curve.as_ref()?.losses }))
                .collect(),
            separable: match margin {
                _ if fits().any(|fit| fit.status == Status::NotSeparable) => Some(false),
                Some(margin) if margin > 0.0 => Some(true),
                Some(_) | None => None,
            },
            margin_at_most: fits().filter_map(|fit| fit.margin_at_most).reduce(f64::min),
            witness: done.witness().map(in_file),
            read_seconds,
            fit_seconds,
        })
    }
}
