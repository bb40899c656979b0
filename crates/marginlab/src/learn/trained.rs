//! The fits of all the two-class problems of one data set.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use marginlab_core::{Hyperplane, Matrix, Unwatched};
use marginlab_io::input::Examples;

use super::scales::Scales;
use super::{
    Fitted, Planes, Predictions, Prepared, Problem, Reduction, Scores, Status, row_weights,
};

/// A plane that is farther from all rows than so many times their extent has a vanishing w.
const FAR: f64 = 100.0;
/// An SVM's scores are on the scale of 1, so a spread below this is only its solver's rounding.
const FLAT: f64 = 1e-9;

/// One fit for each two-class problem.
pub struct Trained {
    /// Which problems they are.
    pub reduction: Reduction,
    /// The fits, in the units that the learner saw. Rows have their numbers among all the rows.
    pub fits: Vec<Fitted>,
    /// The time that they took.
    pub seconds: f64,
    /// What each class's rows were multiplied by, if the classes had weights.
    pub class_weights: Option<Vec<f64>>,
    scales: Option<Arc<Scales>>,
    /// The planes in the source's units, where those differ and every fit has one.
    restored: Option<Vec<Hyperplane>>,
}

/// The units of some rows, or of planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Units {
    /// Those of the file or the generator.
    Source,
    /// Those that the learner saw, so standardised if it was.
    Seen,
}

impl Trained {
    pub(super) fn new(
        reduction: Reduction,
        fits: Vec<Fitted>,
        class_weights: Option<Vec<f64>>,
        scales: Option<Arc<Scales>>,
        seconds: f64,
    ) -> Self {
        let seconds = fits.iter().map(|fit| fit.seconds).sum::<Option<f64>>().unwrap_or(seconds);
        let restored = scales.as_ref().and_then(|scales| {
            fits.iter().map(|fit| Some(scales.restore(fit.hyperplane()?.clone()))).collect()
        });
        Self { reduction, fits, seconds, class_weights, scales, restored }
    }

    /// Each fit, with its problem.
    pub fn each(&self) -> impl Iterator<Item = (Problem, &Fitted)> {
        self.reduction.problems().zip(&self.fits)
    }

    /// The planes, if every fit has one.
    pub fn planes(&self, units: Units) -> Option<Planes<'_>> {
        let each = match (&self.restored, units) {
            (Some(restored), Units::Source) => restored.iter().map(Hyperplane::view).collect(),
            _ => {
                self.fits.iter().map(|fit| Some(fit.hyperplane()?.view())).collect::<Option<_>>()?
            }
        };
        Planes::new(&self.reduction, each).ok()
    }

    /// Rows in the source's units, in these.
    pub fn in_units<'a>(&self, rows: &'a Matrix, units: Units) -> Result<Matrix<'a>> {
        match (&self.scales, units) {
            (Some(scales), Units::Seen) => scales.apply(rows),
            _ => Ok(rows.view()),
        }
    }

    /// A plane in the units that the learner saw, in the source's.
    pub fn restore(&self, plane: Hyperplane) -> Hyperplane {
        match &self.scales {
            Some(scales) => scales.restore(plane),
            None => plane,
        }
    }

    /// How the fits ended: the worst of them.
    pub fn status(&self) -> Status {
        self.fits.iter().map(|fit| fit.status).max().unwrap_or(Status::Failed)
    }

    /// The updates of all fits together.
    pub fn updates(&self) -> Option<u64> {
        self.fits.iter().map(|fit| fit.updates).sum()
    }

    /// The rows that all fits together scored.
    pub fn rows_scored(&self) -> Option<u64> {
        self.fits.iter().map(|fit| fit.rows_scored).sum()
    }

    /// The largest relative duality gap.
    pub fn gap(&self) -> Option<f64> {
        self.fits.iter().try_fold(0.0, |largest, fit| Some(fit.gap?.max(largest)))
    }

    /// The rows that are support vectors in any fit, rising.
    pub fn support_rows(&self) -> Option<Vec<usize>> {
        let mut rows = Vec::new();
        for fit in &self.fits {
            rows.extend(fit.dual.as_ref()?.support_vectors());
        }
        rows.sort_unstable();
        rows.dedup();
        Some(rows)
    }

    /// The predicted classes of rows in these units. None if a fit found no classifier.
    pub fn predictions(&self, rows: &Matrix, units: Units) -> Result<Option<Predictions>> {
        match self.planes(units) {
            Some(planes) => planes.predictions(rows, &Unwatched).map(Some),
            None => Ok(self.scores(rows, units)?.map(Scores::into_predictions)),
        }
    }

    /// The scores of rows in these units. None if a fit found no classifier.
    pub fn scores(&self, rows: &Matrix, units: Units) -> Result<Option<Scores>> {
        if let Some(planes) = self.planes(units) {
            return planes.scores(rows, &Unwatched).map(Some);
        }
        let classifiers = self.fits.iter().map(|fit| fit.classifier.as_ref());
        let Some(classifiers) = classifiers.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let seen =
            if units == Units::Source { self.in_units(rows, Units::Seen)? } else { rows.view() };
        let mut by_row = vec![0.0; rows.rows() * classifiers.len()];
        for (problem, classifier) in classifiers.iter().enumerate() {
            let scores = classifier.scores(&seen)?;
            let places = by_row[problem..].iter_mut().step_by(classifiers.len());
            places.zip(scores).for_each(|(place, score)| *place = score);
        }
        Ok(Some(Scores::new(&self.reduction, by_row)))
    }

    /// The share of the weight of some `rows` that is on those `predicted` wrongly. None if the fit
    /// had no weights, or its rows had weights of their own and these have none.
    pub fn weighted_error(
        &self,
        prepared: &Prepared,
        predicted: &Predictions,
        rows: &Examples,
    ) -> Option<f64> {
        if prepared.source().weights.is_some() && rows.weights.is_none() {
            return None;
        }
        predicted.weighted_error(&rows.classes, &row_weights(rows, self.class_weights.as_deref())?)
    }

    /// The least y·score of each plane on its problem's training `rows`, less those of weight 0. None
    /// if a plane's w vanishes, since that gives no direction in which to measure a margin.
    /// `predictions` are those of the same rows.
    pub fn functional_margins(
        &self,
        prepared: &Prepared,
        rows: &Matrix,
        units: Units,
        predictions: &Predictions,
    ) -> Option<Vec<f64>> {
        let planes = self.planes(units)?;
        let margin = |((problem, fit), plane): ((Problem, &Fitted), _)| {
            let own = prepared.rows_of(problem).unwrap_or_else(|| (0..rows.rows()).collect());
            let scores = match planes.only() {
                Some(_) => Cow::Borrowed(&predictions.scores[..]),
                None => rows.scores_by(&own, &[plane]).ok()?.into(),
            };
            let (mut least, mut low, mut high) = (f64::INFINITY, f64::INFINITY, f64::NEG_INFINITY);
            for (&row, &score) in own.iter().zip(&*scores).filter(|&(&row, _)| prepared.counts(row))
            {
                least = least.min(problem.label(prepared.classes()[row]).sign() * score);
                (low, high) = (low.min(score), high.max(score));
            }
            let far = FAR * (high - low) < low.max(-high);
            let flat = fit.dual.is_some() && high - low < FLAT;
            if least <= 0.0 && (far || flat) { None } else { Some(least) }
        };
        self.each().zip(planes.each().iter().copied()).map(margin).collect()
    }
}
