//! The soft-margin SVM.

use super::frame::Frame;
use super::iterative::{self, Iterate, Problem, relative_gap};
use super::watch::Watch;
use super::{Bias, DEFAULT_TOLERANCE, DualWeights, checked_tolerance, hard};
use crate::error::require;
use crate::vector::sum_of;
use crate::{DatasetView, Error, Hyperplane, Label, Monitor, Solution, Solver, Status, Unwatched};

/// The share of the tolerance that the solvers may use. The rest is for the rounding of the way
/// back from their frame.
const SOLVERS_SHARE: f64 = 0.8;
/// The plane is stretched by less than this share to clear the margin of rounding.
const MOST_STRETCH: f64 = 1e-3;
/// Speed only. Each try stretches it so many times as far.
const STRETCH_GROWTH: f64 = 4.0;
/// Scores are compensated if their rounding, judged from so many rows, could take this share of
/// the tolerance.
const ROUNDING_SAMPLE: usize = 8;
const UNSEEN_ROUNDING: f64 = 0.01;
/// Sums of row weights that differ by less than this share differ only in their rounding.
const TIED_WEIGHT: f64 = 1e-13;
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
    /// The optimum is at least `objective`·(1 − `gap`).
    pub gap: f64,
    /// Whether `gap` is within the tolerance.
    pub optimal: bool,
    /// `Optimal`, `Inexact` or `Stopped`.
    pub status: Status,
    /// The weights that prove `gap`.
    pub dual: DualWeights,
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

    /// The best plane with these weights, and its objective. `products` are each row's w·x.
    fn with_middle_bias(
        self,
        data: &DatasetView,
        weights: Vec<f64>,
        products: Option<Vec<f64>>,
    ) -> (Hyperplane, f64) {
        let mut products = products.unwrap_or_else(|| data.products(&weights));
        let plane = Hyperplane::new(weights, middle_bias(data, &products));
        for (product, label) in products.iter_mut().zip(data.labels()) {
            *product = (1.0 - label.sign() * (*product + plane.bias)).max(0.0);
        }
        let hinges = match data.weights() {
            Some(weights) => sum_of([&products, weights], |[hinge, weight]| weight * hinge),
            None => sum_of([&products], |[hinge]| hinge),
        };
        let half_norm = 0.5 * plane.norm().powi(2);
        let mut objective = half_norm + self.c * hinges;
        if self.c * hinge_rounding(data, &plane) > UNSEEN_ROUNDING * self.tolerance * objective {
            // Whichever way a user sums the scores, the gap must hold.
            let exact = data.each_row(
                #[inline(always)]
                |row| {
                    let score = data.row(row).compensated_score(&plane.weights, plane.bias);
                    data.weight(row) * (1.0 - data.sign(row) * score).max(0.0)
                },
            );
            objective = objective.max(half_norm + self.c * exact.iter().sum::<f64>());
        }
        (plane, objective)
    }
}

impl Solver for SoftSvm {
    type Solution = SoftFit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> SoftFit {
        let (c, frame, watch) = (self.c, Frame::new(data, Bias::Free), Watch::new(monitor));
        if let Some(class) = frame.data().only_class() {
            let (plane, dual) = (hard::constant(data, class), DualWeights::default());
            let status = Status::Optimal;
            return SoftFit { plane, c, objective: 0.0, gap: 0.0, optimal: true, status, dual };
        }
        let caps = super::caps(frame.data(), c);
        let problem = Problem::new(frame.data(), &caps, Bias::Free, &watch);
        let found = iterative::solve(&problem, None, SOLVERS_SHARE * self.tolerance);
        let solved = frame.restore(found.plane);

        let products = if frame.keeps_products() { found.products } else { None };
        let (mut plane, mut objective) =
            self.with_middle_bias(data, solved.weights.clone(), products);
        // Where C is huge, the rounding of a score is costly if it falls inside the margin.
        // Stretching the plane a little lands the support rows on the safe side.
        let mut stretch = f64::EPSILON * (1.0 + solved.bias.abs());
        while relative_gap(objective, found.dual) > self.tolerance
            && stretch < MOST_STRETCH
            && !watch.is_stopped()
        {
            let stretched =
                self.with_middle_bias(data, solved.clone().scaled(1.0 + stretch).weights, None);
            if stretched.1 < objective {
                (plane, objective) = stretched;
            }
            stretch *= STRETCH_GROWTH;
        }
        let gap = relative_gap(objective, found.dual);
        let optimal = gap <= self.tolerance;
        let (status, dual) = (watch.status(optimal), frame.restore_dual(found.alpha));
        SoftFit { plane, c, objective, gap, optimal, status, dual }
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

/// About the most that the rounding of the scores can add to the weighted sum of the hinges.
fn hinge_rounding(data: &DatasetView, plane: &Hyperplane) -> f64 {
    let sample = (0..data.rows()).step_by(data.rows().div_ceil(ROUNDING_SAMPLE));
    let terms = sample.map(|row| data.row(row).absolute_dot(&plane.weights)).fold(0.0, f64::max);
    let weight = data.weights().map_or(data.rows() as f64, |weights| weights.iter().sum());
    f64::EPSILON * (terms + plane.bias.abs()) * weight
}

/// The middle of the biases that are best for the given products w·x.
///
/// Each hinge bends where b = y − w·x, and the slope of their sum rises there by the row's weight,
/// from minus the weight of the positive rows. So it is least where the bends add up to that.
fn middle_bias(data: &DatasetView, products: &[f64]) -> f64 {
    let bends = products.iter().zip(data.labels()).map(|(product, label)| label.sign() - product);
    let Some(weights) = data.weights() else {
        let mut bends = Vec::from_iter(bends);
        let (before, &mut high, _) =
            bends.select_nth_unstable_by(data.count(Label::Positive), f64::total_cmp);
        return before.iter().copied().fold(f64::NEG_INFINITY, f64::max).midpoint(high);
    };
    let mut bends = Vec::from_iter(bends.zip(0..).filter(|&(_, row)| weights[row] > 0.0));
    bends.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    // The slope is the weight of the negative rows up to a bend, less that of the positive rows
    // after it. Neither sum cancels.
    let weight_in = |class, row: usize| f64::from(data.labels()[row] == class) * weights[row];
    let mut falling = vec![0.0; bends.len()];
    for place in (1..bends.len()).rev() {
        falling[place - 1] = falling[place] + weight_in(Label::Positive, bends[place].1);
    }
    let (mut rising, mut low) = (0.0, f64::INFINITY);
    for (&(bend, row), falling) in bends.iter().zip(falling) {
        rising += weight_in(Label::Negative, row);
        if rising >= falling * (1.0 - TIED_WEIGHT) {
            low = low.min(bend);
        }
        if rising > falling * (1.0 + TIED_WEIGHT) {
            return low.midpoint(bend);
        }
    }
    low
}

/// The soft SVM through the origin of the rows (lift, x), for one C after another:
/// min ½‖w‖² + ½b²/lift² + C·Σ max(0, 1 − y·(w·x + b)), with b = 0 for a lift of 0.
pub(crate) struct LiftedSoftSvm<'a> {
    frame: Frame<'a>,
    lift: f64,
    watch: Watch<'a>,
    last: Option<(f64, Iterate)>,
}

impl<'a> LiftedSoftSvm<'a> {
    pub fn new(data: &'a DatasetView<'a>, lift: f64, monitor: &'a dyn Monitor) -> Self {
        Self {
            frame: Frame::new(data, Bias::Lifted(lift)),
            lift,
            watch: Watch::new(monitor),
            last: None,
        }
    }

    /// A plane within `tolerance` of the optimum, unless stopped; a lower bound on that
    /// optimum; and the Σα that proves it. It starts from the last solution.
    pub fn solve(&mut self, c: f64, tolerance: f64) -> (Hyperplane, f64, f64) {
        let data = self.frame.data();
        let caps = super::caps(data, c);
        let lift = if self.lift > 0.0 {
            self.lift
        } else {
            let radius =
                Problem::new(data, &caps, Bias::Lifted(0.0), &self.watch).squared_norm.sqrt();
            NEGLIGIBLE_LIFT * radius
        };
        let problem = Problem::new(data, &caps, Bias::Lifted(lift), &self.watch);
        let start = self.last.take().map(|(old, found)| found.rescaled(c / old));
        self.watch.restart();
        let found = iterative::solve(&problem, start, tolerance);
        let (mut plane, dual) = (self.frame.restore(found.plane.clone()), found.dual);
        plane.bias *= f64::from(self.lift > 0.0);
        let total = found.alpha.iter().sum();
        self.last = Some((c, found));
        (plane, dual, total)
    }

    /// Whether the monitor has said to stop.
    pub fn is_stopped(&self) -> bool {
        self.watch.is_stopped()
    }
}
