//! The fits of all the two-class problems of one data set.

use std::sync::Arc;

use anyhow::{Result, ensure};
use marginlab_core::{Hyperplane, Matrix};

use super::scales::Scales;
use super::{Classifier, Fitted, Prepared, Scores, Status, guarded};

/// A plane that is farther from all rows than so many times their extent has a vanishing w.
const FAR: f64 = 100.0;
/// An SVM's scores are on the scale of 1, so a spread below this is only its solver's rounding.
const FLAT: f64 = 1e-9;

/// One fit for two classes, or one for each of several classes against the rest.
pub struct Trained {
    /// The fits, in the units that the learner saw.
    pub fits: Vec<Fitted>,
    /// The time that they took.
    pub seconds: f64,
    /// Their planes in the source's units, if every fit has one.
    pub planes: Option<Vec<Hyperplane>>,
    scales: Option<Arc<Scales>>,
}

impl Trained {
    pub(super) fn new(fits: Vec<Fitted>, scales: Option<Arc<Scales>>, seconds: f64) -> Self {
        let seconds = fits.iter().map(|fit| fit.seconds).sum::<Option<f64>>().unwrap_or(seconds);
        let mut trained = Self { fits, seconds, planes: None, scales };
        let planes =
            trained.fits.iter().map(|fit| Some(trained.restore(fit.hyperplane()?.clone())));
        trained.planes = planes.collect();
        trained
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

    /// The scores of rows in the source's units. None if a fit found no classifier.
    pub fn scores(&self, rows: &Matrix) -> Result<Option<Scores>> {
        if let Some(planes) = &self.planes {
            let scores = planes.iter().map(|plane| plane.try_scores(rows));
            return Ok(Some(Scores(scores.collect::<Result<_, _>>()?)));
        }
        if self.fits.iter().any(|fit| fit.classifier.is_none()) {
            return Ok(None);
        }
        let standardized = self.scales.as_ref().map(|scales| scales.apply(rows)).transpose()?;
        self.scores_as_seen(standardized.as_ref().unwrap_or(rows))
    }

    /// The scores of rows in the units that the learner saw.
    pub fn scores_as_seen(&self, rows: &Matrix) -> Result<Option<Scores>> {
        let mut all = Vec::new();
        for fit in &self.fits {
            all.push(match &fit.classifier {
                None => return Ok(None),
                Some(Classifier::Plane(plane)) => plane.try_scores(rows)?,
                Some(Classifier::Other(scorer)) => {
                    let scores = guarded(|| scorer(rows))?;
                    let (found, rows) = (scores.len(), rows.rows());
                    ensure!(found == rows, "it gave {found} scores for {rows} rows");
                    ensure!(
                        !scores.iter().any(|score| score.is_nan()),
                        "it gave a score that is not a number"
                    );
                    scores
                }
            });
        }
        Ok(Some(Scores(all)))
    }

    /// The least y·score of each fit, from the scores of the training rows, less those of weight 0. None if a fit's w
    /// vanishes, since that gives no direction in which to measure a margin.
    pub fn functional_margins(&self, scores: &Scores, prepared: &Prepared) -> Option<Vec<f64>> {
        let first_positive = u32::from(self.fits.len() == 1);
        let margin = |(positive, (fit, scores)): (u32, (&Fitted, &Vec<f64>))| {
            let (mut least, mut low, mut high) = (f64::INFINITY, f64::INFINITY, f64::NEG_INFINITY);
            let rows = scores.iter().zip(prepared.classes()).enumerate();
            for (_, (&score, &class)) in rows.filter(|&(row, _)| prepared.counts(row)) {
                least = least.min(if class == positive { score } else { -score });
                (low, high) = (low.min(score), high.max(score));
            }
            let far = FAR * (high - low) < low.max(-high);
            let flat = fit.dual.is_some() && high - low < FLAT;
            if least <= 0.0 && (far || flat) { None } else { Some(least) }
        };
        (first_positive..).zip(self.fits.iter().zip(&scores.0)).map(margin).collect()
    }
}
