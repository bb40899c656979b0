//! The facts of a fit, as `--json` gives them.

use anyhow::Result;
use marginlab_core::svm::C_GRID;
use marginlab_io::input::Examples;
use serde::Serialize;

use super::Done;
use crate::learn::{Confusion, Fitted, Multiclass, PerPlane, Predictions, Status, Units, Witness};

#[derive(Serialize)]
pub(super) struct Answer<'a> {
    algorithm: &'a str,
    pub status: Status,
    pub rows: usize,
    features: usize,
    pub classes: Vec<&'a str>,
    multiclass: Option<Multiclass>,
    pub absent_classes: Vec<&'a str>,
    weights: Option<PerPlane<&'a [f64]>>,
    bias: Option<PerPlane<f64>>,
    train_errors: Option<usize>,
    test_errors: Option<usize>,
    test_rows: Option<usize>,
    pub weighted_train_error: Option<f64>,
    pub weighted_test_error: Option<f64>,
    pub train_confusion: Option<Confusion>,
    pub test_confusion: Option<Confusion>,
    pub test_auc: Option<f64>,
    pub updates: Option<u64>,
    pub margin: Option<f64>,
    pub objective: Option<f64>,
    pub gap: Option<f64>,
    pub support_vectors: Option<usize>,
    support_rows: Option<PerPlane<Vec<usize>>>,
    dual_weights: Option<PerPlane<Vec<f64>>>,
    c: Option<PerPlane<f64>>,
    cv_curve: Option<PerPlane<Curve>>,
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
        let (planes, fits) = (trained.planes(Units::Source), || trained.fits.iter());
        let (planes, names) =
            (planes.as_ref().map(|planes| planes.each()), training.schema.classes.names());
        let predicted = trained.predictions(prepared.features(), Units::Source)?;
        let test_scores = test
            .map(|test| trained.scores(&prepared.encode(test)?, Units::Source))
            .transpose()?
            .flatten();
        let test_auc =
            test_scores.as_ref().zip(test).and_then(|(scores, test)| scores.auc(&test.classes));
        let test_predicted = test_scores.map(|scores| scores.into_predictions());
        let sides =
            [predicted.as_ref().zip(Some(prepared.source())), test_predicted.as_ref().zip(test)];
        let [train_confusion, test_confusion] =
            sides.map(|side: Option<(&Predictions, &Examples)>| {
                side.map(|(predicted, rows)| predicted.confusion(&rows.classes, names.len()))
            });
        let [weighted_train_error, weighted_test_error] = sides.map(|side| {
            side.and_then(|(predicted, rows)| trained.weighted_error(prepared, predicted, rows))
        });
        let functional = trained.functional_margins(prepared, prepared.features(), Units::Source);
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
            multiclass: trained.reduction.multiclass(),
            absent_classes: trained.reduction.absent().map(|class| names[class as usize]).collect(),
            classes: names,
            weighted_train_error,
            weighted_test_error,
            weights: planes.map(|planes| planes.iter().map(|plane| plane.weights).collect()),
            bias: planes.map(|planes| planes.iter().map(|plane| plane.bias).collect()),
            train_errors: train_confusion.as_ref().map(Confusion::errors),
            test_errors: test_confusion.as_ref().map(Confusion::errors),
            test_rows: test.map(|test| test.classes.len()),
            train_confusion,
            test_confusion,
            test_auc,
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
                // A class that overlaps with the rest may still be apart from each other class.
                _ if trained.each().any(|(problem, fit)| {
                    fit.status == Status::NotSeparable && problem.negative.is_some()
                }) =>
                {
                    Some(false)
                }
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
