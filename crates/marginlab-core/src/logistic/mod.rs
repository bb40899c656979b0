//! Logistic regression, solved to a relative duality gap.

mod loss;
mod newton;
mod preconditioner;

use crate::svm::{Centred, Presolved};
use crate::watch::Watch;
use crate::{
    DatasetView, Error, Hyperplane, Monitor, SoftSvm, Solution, Solver, Status, Unwatched,
};
use loss::Losses;
use newton::Newton;

/// The share of the tolerance that Newton's method may use. The rest is for rounding.
const NEWTONS_SHARE: f64 = 0.8;
/// With one class, the loss falls for ever as the bias grows. At this bias, the chance of that
/// class rounds to 1.
const CERTAIN: f64 = 40.0;

/// min ½‖w‖² + C·Σ weight·log(1 + exp(−y·(w·x + b))), with a free bias, solved to a relative duality
/// gap. A score is the log of the odds of the positive class.
///
/// ```
/// use marginlab_core::{Dataset, Label::*, Logistic, Status};
///
/// let data = Dataset::from_rows([([999.0], Negative), ([1001.0], Positive)])?;
/// let fit = Logistic::new(1.0)?.fit(&data);
/// assert_eq!(fit.status, Status::Optimal);
/// // At the optimum, w = 2·σ(−w).
/// assert!((fit.plane.weights[0] - 0.6748).abs() < 1e-3 && fit.plane.score(&[1000.0]).abs() < 1e-9);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Logistic {
    /// C and the tolerance, which have the soft SVM's limits and defaults.
    penalty: SoftSvm,
    through_origin: bool,
}

/// A plane of log odds, and how good it is.
#[derive(Clone, Debug, PartialEq)]
pub struct LogisticFit {
    /// The plane.
    pub plane: Hyperplane,
    /// Its objective on the training rows.
    pub objective: f64,
    /// The optimum is at least 1 − `gap` times that, for rows that differ from the given ones by
    /// no more than their rounding.
    pub gap: f64,
    /// `Optimal`, `Inexact` or `Stopped`.
    pub status: Status,
}

impl Logistic {
    /// The regression with this price on the loss, to a gap of 10⁻⁶.
    ///
    /// # Errors
    /// Unless 10⁻³⁰ ≤ `c` ≤ 10³⁰.
    pub fn new(c: f64) -> Result<Self, Error> {
        Ok(Self { penalty: SoftSvm::new(c)?, through_origin: false })
    }

    /// The same, solved to this relative duality gap.
    ///
    /// # Errors
    /// Unless 0 < `tolerance` < 1.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self, Error> {
        Ok(Self { penalty: self.penalty.with_tolerance(tolerance)?, ..self })
    }

    /// The same with a free bias, or else with b = 0.
    pub fn with_intercept(self, intercept: bool) -> Self {
        Self { through_origin: !intercept, ..self }
    }

    /// Finds the plane.
    pub fn fit(self, data: &DatasetView) -> LogisticFit {
        self.solve(data, &Unwatched)
    }
}

impl Solver for Logistic {
    type Solution = LogisticFit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> LogisticFit {
        let (presolved, watch) = (Presolved::new(data), Watch::new(monitor));
        let (tolerance, intercept) = (self.penalty.tolerance(), !self.through_origin);
        if let Some(class) = presolved.data.only_class().filter(|_| intercept) {
            let plane = Hyperplane::new(vec![0.0; data.features()], class.sign() * CERTAIN);
            return LogisticFit { plane, objective: 0.0, gap: 0.0, status: Status::Optimal };
        }
        let centred = intercept.then(|| Centred::for_free_bias(&presolved.data)).flatten();
        let rows = centred.as_ref().map_or(&presolved.data, |centred| &centred.data);
        let newton = Newton::new(rows, self.penalty.c(), intercept, &watch);
        let (mut plane, lower) = newton.minimise(NEWTONS_SHARE * tolerance);
        if let Some(centred) = &centred {
            plane = centred.restore_plane(plane);
        }
        let plane = presolved.restore_plane(&plane);
        let mut losses = Losses::new(data, self.penalty.c());
        losses.evaluate(&plane.margins(data));
        let objective = plane.norm().powi(2) / 2.0 + losses.total;
        let gap = if objective <= lower { 0.0 } else { 1.0 - lower / objective };
        LogisticFit { plane, objective, gap, status: watch.status(gap <= tolerance) }
    }
}

impl Solution for LogisticFit {
    fn status(&self) -> Status {
        self.status
    }

    fn plane(&self) -> Option<&Hyperplane> {
        Some(&self.plane)
    }

    fn gap(&self) -> Option<f64> {
        Some(self.gap)
    }
}
