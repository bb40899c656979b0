//! The soft-margin SVM.

use super::certificate::SoftCertificate;
use super::driver::{self, Earlier};
use super::point::{Outcome, Point};
use super::presolve::Presolved;
use super::problem::Problem;
use super::{Bias, DEFAULT_TOLERANCE, DualWeights, checked_tolerance, hard};
use crate::error::require;
use crate::watch::Watch;
use crate::{DatasetView, Error, Hyperplane, Monitor, Solution, Solver, Stage, Status, Unwatched};

/// The share of the tolerance that the methods may use. The rest is for rounding.
const METHODS_SHARE: f64 = 0.8;
/// The plane is stretched by less than this share to clear the margin of rounding.
const MOST_STRETCH: f64 = 1e-3;
/// Stands in for a lift of zero, as a share of R: it leaves b far below the rounding of a score.
const NEGLIGIBLE_LIFT: f64 = 1e-20;

/// min ½‖w‖² + C·Σ weight·max(0, 1 − y·(w·x + b)), with a free bias, solved to a relative duality
/// gap.
///
/// ```
/// use marginlab_core::{Dataset, Label::*, SoftSvm};
///
/// let data = Dataset::from_rows([([999.0], Negative), ([1001.0], Positive)])?;
/// let fit = SoftSvm::new(1.0)?.fit(&data);
/// assert!(fit.optimal);
/// assert!((fit.plane.weights[0] - 1.0).abs() < 1e-9 && (fit.plane.bias + 1000.0).abs() < 1e-6);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SoftSvm {
    pub(super) c: f64,
    tolerance: f64,
}

/// A soft-margin plane, with the proof of how good it is.
#[derive(Clone, Debug, PartialEq)]
pub struct SoftFit {
    /// The plane. Where several biases are equally good, it has the middle one.
    pub plane: Hyperplane,
    /// The C that it was fitted with.
    pub c: f64,
    /// The objective of `plane` on the training rows.
    pub objective: f64,
    /// The optimum is at least 1 − `gap` times the objective of `plane`, in exact arithmetic.
    pub gap: f64,
    /// Whether `gap` is within the tolerance.
    pub optimal: bool,
    /// `Optimal`, `Inexact` or `Stopped`.
    pub status: Status,
    /// The weights that prove `gap`.
    pub dual: DualWeights,
    /// The stages that ran.
    pub stages: Vec<Stage>,
}

impl Default for SoftSvm {
    /// C = 1, to a gap of 10⁻⁶.
    fn default() -> Self {
        Self { c: 1.0, tolerance: DEFAULT_TOLERANCE }
    }
}

impl SoftSvm {
    /// The SVM with this price on margin violations.
    ///
    /// # Errors
    /// Unless 10⁻³⁰ ≤ `c` ≤ 10³⁰.
    pub fn new(c: f64) -> Result<Self, Error> {
        Self::default().with_c(c)
    }

    /// The same SVM with another C.
    ///
    /// # Errors
    /// As [`Self::new`].
    pub fn with_c(self, c: f64) -> Result<Self, Error> {
        Ok(Self { c: require((1e-30..=1e30).contains(&c), "c", c, "from 1e-30 to 1e30")?, ..self })
    }

    /// The same SVM, solved to this relative duality gap.
    ///
    /// # Errors
    /// Unless 0 < `tolerance` < 1.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self, Error> {
        Ok(Self { tolerance: checked_tolerance(tolerance)?, ..self })
    }

    /// C
    pub fn c(self) -> f64 {
        self.c
    }

    /// The relative duality gap to reach.
    pub fn tolerance(self) -> f64 {
        self.tolerance
    }

    /// Finds the plane. If all rows share a label, it predicts that label.
    pub fn fit(self, data: &DatasetView) -> SoftFit {
        self.solve(data, &Unwatched)
    }
}

impl Solver for SoftSvm {
    type Solution = SoftFit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> SoftFit {
        let (c, presolved, watch) = (self.c, Presolved::new(data), Watch::new(monitor));
        if let Some(class) = presolved.data.only_class() {
            let (plane, dual) = (hard::constant(data, class), DualWeights::default());
            let (status, stages) = (Status::Optimal, Vec::new());
            return SoftFit {
                plane,
                c,
                objective: 0.0,
                gap: 0.0,
                optimal: true,
                status,
                dual,
                stages,
            };
        }
        let caps = super::caps(&presolved.data, c);
        let problem = Problem::new(&presolved.data, &caps, Bias::Free, &watch);
        let mut certificate = SoftCertificate::new(data, c, self.tolerance);
        let mut certifies = |point: &mut Point| {
            certificate.offer_dual(presolved.restore_dual(point));
            certificate.offer_plane(
                presolved.restore_plane(&point.plane),
                presolved.restore_margins(point),
            );
            // Where C is huge, the rounding of a score is costly if it falls inside the margin.
            // Stretching the plane a little lands the support rows on the safe side.
            let mut stretch = f64::EPSILON * (1.0 + point.plane.bias.abs());
            while !certificate.is_optimal() && stretch < MOST_STRETCH && !watch.is_stopped() {
                certificate
                    .offer_plane(presolved.restore_plane(&point.plane).scaled(1.0 + stretch), None);
                watch.spend(data.pass_work());
                stretch *= 4.0;
            }
            certificate.is_optimal()
        };
        let (mut is_proved, mut is_doubted) = (false, false);
        let mut best =
            driver::solve(&problem, None, &[], METHODS_SHARE * self.tolerance, &mut |point| {
                // A false claim would hide the later points from the driver, so they are all weighed.
                is_doubted |= point.outcome == Outcome::Solved;
                is_proved = is_doubted && certifies(point);
                is_proved
            });
        if !is_proved {
            certifies(&mut best);
        }
        if !certificate.is_optimal() {
            certificate.offer_plane(Hyperplane::zero(data.features()), None);
        }
        let (gap, optimal) = (certificate.gap(), certificate.is_optimal());
        let SoftCertificate { plane, objective, dual, .. } = certificate;
        let (status, stages) = (watch.status(optimal), watch.finish());
        SoftFit { plane, c, objective, gap, optimal, status, dual, stages }
    }
}

impl Solution for SoftFit {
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

/// The soft SVM through the origin of the rows (lift, x), for one C after another:
/// min ½‖w‖² + ½b²/lift² + C·Σ max(0, 1 − y·(w·x + b)), with b = 0 for a lift of 0.
pub(crate) struct LiftedSoftSvm<'a> {
    presolved: Presolved<'a>,
    lift: f64,
    watch: Watch<'a>,
    last: Option<Earlier>,
}

impl<'a> LiftedSoftSvm<'a> {
    pub fn new(data: &'a DatasetView<'a>, lift: f64, monitor: &'a dyn Monitor) -> Self {
        Self { presolved: Presolved::new(data), lift, watch: Watch::new(monitor), last: None }
    }

    /// A plane within `tolerance` of the optimum, unless stopped; a lower bound on that
    /// optimum; and the Σα that proves it. It starts from the last solution.
    pub fn solve(&mut self, c: f64, tolerance: f64) -> (Hyperplane, f64, f64) {
        let data = &self.presolved.data;
        let caps = super::caps(data, c);
        let lift = if self.lift > 0.0 {
            self.lift
        } else {
            let radius =
                Problem::new(data, &caps, Bias::Lifted(0.0), &self.watch).squared_norm.sqrt();
            NEGLIGIBLE_LIFT * radius
        };
        let problem = Problem::new(data, &caps, Bias::Lifted(lift), &self.watch);
        let found = driver::solve_next(&problem, c, self.last.take(), tolerance);
        let Point { plane, alpha, dual, .. } = &self.last.insert(found).point;
        let mut plane = self.presolved.restore_plane(plane);
        plane.bias *= f64::from(self.lift > 0.0);
        (plane, *dual, alpha.iter().sum())
    }

    /// Whether the monitor has said to stop.
    pub fn is_stopped(&self) -> bool {
        self.watch.is_stopped()
    }
}
