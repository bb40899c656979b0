//! Newton's method with a line search. Conjugate gradients find each direction, and each point
//! yields a lower bound on the optimum.
//!
//! The dual is max Σ cap·H(α/cap) − ½‖Σαyx‖², where H is the binary entropy, over 0 ≤ α ≤ cap and,
//! for a free bias, Σαy = 0. At the optimum, α is minus the slope of each row's loss.

use super::loss::Losses;
use super::preconditioner::Preconditioner;
use crate::normal::{Iterate, System};
use crate::simd::vectorized;
use crate::vector::{add_scaled, dot, sum_of};
use crate::watch::Watch;
use crate::{DatasetView, Hyperplane, Label};

/// On separable rows of size 10¹²⁰, margins must climb to about 600, by a little at each step.
const MOST_STEPS: usize = 2000;
/// It gives up after so many steps that neither lower the objective nor halve the gap.
const PATIENCE: usize = 20;
/// Speed only. A direction is good enough when this share of its residual is left.
const FORCING: f64 = 0.2;
/// Speed only. A step is long enough when this share of the slope along it is left.
const FLAT_ENOUGH: f64 = 0.1;
const MOST_TRIALS: usize = 100;
/// A change of less than this share of the objective may be rounding.
const UNRESOLVED: f64 = 1e-12;
/// The share of each value that the lower bound may put down to rounding.
const VALUE_ROUNDING: f64 = 8.0 * f64::EPSILON;

pub(super) struct Newton<'a> {
    data: &'a DatasetView<'a>,
    intercept: bool,
    watch: &'a Watch<'a>,
    signs: Vec<f64>,
    plane: Hyperplane,
    /// These and the objective are those of `plane`.
    margins: Vec<f64>,
    losses: Losses,
    objective: f64,
}

/// The gradient once the bias has taken its own Newton step.
struct Gradient {
    /// That step.
    shift: f64,
    /// Σαyx − w, which is minus the gradient in w.
    residual: Vec<f64>,
    /// No plane has a lower objective.
    lower: f64,
}

impl<'a> Newton<'a> {
    /// Starts from the best constant.
    pub fn new(data: &'a DatasetView<'a>, c: f64, intercept: bool, watch: &'a Watch<'a>) -> Self {
        let (mut losses, mut plane) = (Losses::new(data, c), Hyperplane::zero(data.features()));
        if intercept {
            let mut totals = [0.0; 2];
            data.labels().iter().zip(&losses.caps).for_each(|(y, cap)| totals[y.index()] += cap);
            let log_of = |class: Label| totals[class.index()].max(f64::MIN_POSITIVE).ln();
            plane.bias = log_of(Label::Positive) - log_of(Label::Negative);
        }
        let signs = Vec::from_iter(data.labels().iter().map(|label| label.sign()));
        let margins = Vec::from_iter(signs.iter().map(|y| y * plane.bias));
        losses.evaluate(&margins);
        Self { data, intercept, watch, signs, plane, margins, objective: losses.total, losses }
    }

    /// A plane, and a lower bound that is within `tolerance` of its objective unless progress ends.
    pub fn minimise(mut self, tolerance: f64) -> (Hyperplane, f64) {
        let mut preconditioner = Preconditioner::new(self.data);
        let (mut best_lower, mut least_gap, mut idle) = (0.0f64, f64::INFINITY, 0);
        for _ in 0..MOST_STEPS {
            let Gradient { shift, mut residual, lower } = self.gradient(idle > 0);
            let (before, gap) = (self.objective, self.objective - lower);
            best_lower = best_lower.max(lower);
            self.watch.proved(1.0 - best_lower / before);
            if gap < least_gap / 2.0 {
                (least_gap, idle) = (gap, 0);
            }
            if before - best_lower <= tolerance * before
                || idle == PATIENCE
                || self.watch.is_stopped()
            {
                break;
            }
            let Self { data, intercept, watch, .. } = self;
            let system =
                System { data, weights: &self.losses.curvatures, ridge: 1.0, intercept, watch };
            // The gap after the step is about half the squared residual.
            let is_enough = |own: &Iterate| {
                own.remaining <= FORCING || dot(&own.residual, &own.residual) <= tolerance * before
            };
            residual.push(0.0);
            let Iterate { mut solution, mut margins, .. } =
                preconditioner.solve(system, residual, &is_enough);
            let bias = solution.pop().unwrap_or_default() + shift;
            add_scaled(&mut margins, shift, &self.signs);
            if !self.search(&Hyperplane::new(solution, bias), &margins) {
                break;
            }
            idle = if self.objective < before * (1.0 - UNRESOLVED) { 0 } else { idle + 1 };
        }
        (self.plane, best_lower)
    }

    /// Where the objective `has_settled`, what is left of the gradient may be rounding.
    fn gradient(&self, has_settled: bool) -> Gradient {
        let (Losses { alpha, curvatures, total, .. }, w) = (&self.losses, &self.plane.weights);
        let curvature = sum_of([curvatures], |[d]| d);
        let shift = if self.intercept { dot(alpha, &self.signs) / curvature } else { 0.0 };
        // These have Σαy = 0, and stay within their caps if the shift is within ±1.
        let rows = alpha.iter().zip(curvatures).zip(&self.signs);
        let alpha = Vec::from_iter(rows.map(|((alpha, d), y)| alpha - shift * y * d));
        let mut sum = self.data.signed_sum(alpha.iter().copied().enumerate()).weights;
        self.watch.spend(self.data.pass_work());
        let residual = Vec::from_iter(sum.iter().zip(w).map(|(sum, w)| sum - w));

        // H(q) = loss(m) + q·m − KL(q ‖ σ(−m)), and that divergence is at most the χ² one.
        let mut entropy = total + dot(&alpha, &self.margins) - shift * shift * curvature;
        if has_settled {
            // Huge features cancel in the sum. It moves towards w as far as their rounding allows.
            let mut slack = vec![0.0; w.len()];
            for (row, alpha) in alpha.iter().enumerate() {
                self.data
                    .row(row)
                    .update(&mut slack, |own, x| *own += VALUE_ROUNDING * (alpha * x).abs());
            }
            for ((sum, w), slack) in sum.iter_mut().zip(w).zip(slack) {
                *sum = w.max(*sum - slack).min(*sum + slack);
                entropy -= w.abs() * slack;
            }
        }
        let lower = if shift.abs() <= 1.0 { entropy - dot(&sum, &sum) / 2.0 } else { f64::NAN };
        Gradient { shift, residual, lower }
    }

    /// Moves to near the least objective along `direction`, which changes the margins by `change`.
    /// False if it found no such point, and then only the plane is still of use.
    fn search(&mut self, direction: &Hyperplane, change: &[f64]) -> bool {
        let (w, d) = (&self.plane.weights, &direction.weights);
        let (ww, wd, dd) = (dot(w, w), dot(w, d), dot(d, d));
        let first_slope = wd - dot(&self.losses.alpha, change);
        let is_unresolved = first_slope.abs() <= UNRESOLVED * self.objective;
        if !(first_slope < 0.0 || is_unresolved) {
            return false;
        }
        let (mut length, mut low, mut high) = (1.0, 0.0, f64::INFINITY);
        let mut margins = self.margins.clone();
        for _ in 0..MOST_TRIALS {
            add_scaled(&mut margins, length, change);
            self.losses.evaluate(&margins);
            let objective = self.losses.total + ww / 2.0 + length * (wd + length * dd / 2.0);
            let slope = wd + length * dd - dot(&self.losses.alpha, change);
            let is_flat = is_unresolved || slope.abs() <= FLAT_ENOUGH * first_slope.abs();
            if is_flat && objective <= self.objective * (1.0 + UNRESOLVED) {
                self.plane.add_scaled(length, direction);
                (self.margins, self.objective) = (margins, objective);
                return true;
            }
            *(if slope < 0.0 && !is_flat { &mut low } else { &mut high }) = length;
            let curvature = vectorized(
                #[inline(always)]
                || sum_of([&self.losses.curvatures, change], |[d, change]| d * change * change),
            );
            let newton = length - slope / (dd + curvature);
            // A loss that is nearly straight makes Newton's guess wild.
            let limit = high.min(4.0 * length);
            length = if low < newton && newton < limit && !is_flat {
                newton
            } else {
                low.midpoint(limit)
            };
            margins.copy_from_slice(&self.margins);
        }
        false
    }
}
