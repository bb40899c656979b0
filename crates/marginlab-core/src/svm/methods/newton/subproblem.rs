//! One round of the augmented Lagrangian: Newton's method on a piecewise quadratic.
//!
//! Let α(w, b) = clip(α⁰ + σ·(1 − y·score), 0, cap). The round is solved where w = Σ α·y·x and
//! Σ α·y = 0. Only the free rows, those with α strictly between its bounds, give curvature.

use std::ops::Range;

use super::hessian::Hessian;
use crate::Hyperplane;
use crate::svm::problem::Problem;
use crate::vector::{add_scaled, clip, least_of, sum_of};

// The certificate judges the result, so these affect only how soon it is reached.
/// A Newton decrement below this share of Σα is rounding.
const NEGLIGIBLE_DECREMENT: f64 = 1e-14;
/// A step of a length in this range shows that the quadratic model holds.
const NEAR_FULL_STEP: Range<f64> = 0.5..2.0;
/// One within this of 1 has reached the minimum of its quadratic piece.
const FULL_STEP: f64 = 0.01;
/// A round is solved once the decrement is this share of ‖α − α⁰‖²/σ (Rockafellar's criterion) and
/// of the complementarity. The last round's own error may take this share of the tolerance.
const ERROR_SHARE: f64 = 0.3;
/// The most steps of iterative refinement towards that.
const MAX_REFINEMENTS: usize = 4;
/// A step's arithmetic on each row, in units of work.
const STEP_ROW_WORK: f64 = 10.0;
/// The most lengths that a line search tries.
const MAX_TRIALS: usize = 100;
/// The line search ends at a slope of this share of the first.
const FLAT: f64 = 1e-9;
/// Or of this share, if Newton's rule would then change the length by no greater share.
const NEARLY_FLAT: f64 = 0.05;
/// Every so many trials it bisects, in case Newton's rule is cycling.
const BISECT_EVERY: usize = 4;
/// With only one end of the bracket known, the length grows or shrinks by this factor.
const EXPANSION: f64 = 8.0;

/// What one round hands to the next.
#[derive(Clone)]
pub(super) struct Iterate {
    pub plane: Hyperplane,
    pub alpha: Vec<f64>,
    /// Σ α·y·(1, x)
    pub dual_sum: Hyperplane,
}

impl Iterate {
    #[inline(always)]
    fn gradient(&self, problem: &Problem) -> Hyperplane {
        problem.stationarity(&self.plane, &self.dual_sum)
    }

    /// The part of the duality gap that is due to the round not being solved exactly.
    #[inline(always)]
    pub fn stationarity_gap(&self, problem: &Problem) -> f64 {
        let gradient = self.gradient(problem);
        0.5 * problem.squared_dual_norm(&gradient) + 2.0 * gradient.bias.abs()
    }
}

/// The vectors hold one entry for each of `rows`. The other rows' weights stay as they are. A row
/// that is scaled down has its weight and its cap scaled up to match.
pub(super) struct Subproblem<'a> {
    problem: &'a Problem<'a>,
    iterate: &'a mut Iterate,
    penalty: f64,
    rows: &'a [usize],
    /// Each row's scale times its y.
    signed_scales: Vec<f64>,
    caps: Vec<f64>,
    /// α⁰
    centre: Vec<f64>,
    alpha: Vec<f64>,
    /// α⁰ + σ·(1 − y·score). It moves with each step and is never recomputed, because σ would
    /// magnify the rounding of the scores.
    unclipped: Vec<f64>,
    /// How fast y·score changes along the current direction.
    slopes: Vec<f64>,
    free: Vec<usize>,
    /// Room for the places whose weights are free or have changed.
    moving: Vec<usize>,
}

impl<'a> Subproblem<'a> {
    #[inline(always)]
    pub fn new(
        problem: &'a Problem,
        iterate: &'a mut Iterate,
        margins: &[f64],
        rows: &'a [usize],
        hessian: &Hessian,
        penalty: f64,
    ) -> Self {
        let scaled = || rows.iter().map(|&row| (row, hessian.scales[row]));
        let alpha = Vec::from_iter(scaled().map(|(row, scale)| iterate.alpha[row] / scale));
        let unclipped = scaled()
            .zip(&alpha)
            .map(|((row, scale), alpha)| alpha + penalty * scale * (1.0 - margins[row]));
        Self {
            unclipped: unclipped.collect(),
            signed_scales: scaled().map(|(row, scale)| scale * problem.data.sign(row)).collect(),
            caps: scaled().map(|(row, scale)| problem.caps[row] / scale).collect(),
            centre: alpha.clone(),
            alpha,
            slopes: Vec::new(),
            moving: vec![0; rows.len()],
            free: Vec::new(),
            problem,
            iterate,
            penalty,
            rows,
        }
    }

    /// Solves as exactly as the remaining gap warrants. Returns the numbers of steps and free rows.
    #[inline(always)]
    pub fn solve(
        mut self,
        hessian: &mut Hessian,
        tolerance: f64,
        max_steps: usize,
        predict: bool,
    ) -> (usize, usize) {
        let elsewhere = sum_of([&self.iterate.alpha], |[alpha]| alpha) - self.total();
        let prediction = if predict { Some(self.predict(hessian)) } else { None };
        self.update_weights();
        if let Some(direction) = prediction {
            self.step(&direction);
        }
        let (mut steps, mut refinements) = (0, 0);
        while steps < max_steps && refinements < MAX_REFINEMENTS && !self.problem.is_out_of_budget()
        {
            steps += 1;
            let gradient = self.iterate.gradient(self.problem);
            let direction = hessian.direction(&self.free, self.penalty, &gradient);
            let Some(Step { length, decrement, same_piece }) = self.step(&direction) else {
                break;
            };
            let total = elsewhere.max(0.0) + self.total();
            if !NEAR_FULL_STEP.contains(&length) && decrement > NEGLIGIBLE_DECREMENT * total {
                continue;
            }
            let exact = (same_piece && (length - 1.0).abs() < FULL_STEP)
                || decrement <= NEGLIGIBLE_DECREMENT * total;
            let moved =
                sum_of([&self.alpha, &self.centre], |[a, b]| (a - b) * (a - b)) / self.penalty;
            let complementarity = self.complementarity(total);
            if exact || decrement <= ERROR_SHARE * moved.min(complementarity) {
                // Near the end, what is left of this round may be most of the gap.
                let goal = ERROR_SHARE * tolerance * total;
                if complementarity > tolerance * total
                    || self.iterate.stationarity_gap(self.problem) <= goal
                {
                    break;
                }
                refinements += usize::from(exact);
            }
        }
        for (&row, &alpha) in self.rows.iter().zip(&self.alpha) {
            self.iterate.alpha[row] = alpha * hessian.scales[row];
        }
        (steps, self.free.len())
    }

    /// Σα over the round's rows.
    #[inline(always)]
    fn total(&self) -> f64 {
        sum_of([&self.alpha, &self.signed_scales], |[alpha, scale]| alpha * scale.abs())
    }

    /// A new penalty throws most free rows against their bounds. This direction supposes that
    /// they all stay free, as they will once the plane has caught up.
    #[inline(always)]
    fn predict(&mut self, hessian: &mut Hessian) -> Hyperplane {
        let data = self.problem.data;
        let mut gradient = self.iterate.gradient(self.problem);
        for (place, &row) in self.rows.iter().enumerate() {
            let alpha = self.alpha[place];
            if is_free(alpha, self.caps[place]) {
                gradient.add(
                    data.row(row),
                    (alpha - self.unclipped[place]) * self.signed_scales[place],
                );
                self.free.push(row);
            }
        }
        hessian.direction(&self.free, self.penalty, &gradient)
    }

    /// Moves to the minimum along `direction`, if it descends.
    #[inline(always)]
    fn step(&mut self, direction: &Hyperplane) -> Option<Step> {
        let decrement = -self.iterate.gradient(self.problem).lifted_dot(direction);
        if !(decrement > 0.0 && decrement.is_finite()) {
            return None;
        }
        self.slopes = self.problem.data.quick_products_of(self.rows, &direction.weights);
        for (slope, scale) in self.slopes.iter_mut().zip(&self.signed_scales) {
            *slope = scale * (*slope + direction.bias);
        }
        self.problem
            .watch
            .spend(self.rows.len() as f64 * (STEP_ROW_WORK + self.problem.data.row_work()));
        let length = Some(self.line_search(direction, decrement)).filter(|&length| length > 0.0)?;
        add_scaled(&mut self.iterate.plane.weights, length, &direction.weights);
        self.iterate.plane.bias += length * direction.bias;
        add_scaled(&mut self.unclipped, -length * self.penalty, &self.slopes);
        Some(Step { length, decrement, same_piece: self.update_weights() })
    }

    /// The step length at which the slope along `direction` is zero. That slope is piecewise linear
    /// and rising, and starts at −`decrement`.
    #[inline(always)]
    fn line_search(&self, direction: &Hyperplane, decrement: f64) -> f64 {
        let columns = [&self.slopes[..], &self.unclipped, &self.alpha, &self.caps];
        let plane_curvature = self.problem.inner(direction, direction);
        let (mut low, mut high, mut length) = (0.0, f64::INFINITY, 1.0);
        for trial in 0..MAX_TRIALS {
            let shift = length * self.penalty;
            let rows = sum_of(columns, |[s, u, alpha, cap]| (alpha - clip(u - shift * s, cap)) * s);
            let slope = length * plane_curvature + rows - decrement;
            if slope.abs() <= FLAT * decrement {
                return length;
            }
            *(if slope < 0.0 { &mut low } else { &mut high }) = length;
            let row_curvature = sum_of(columns, |[s, u, _, cap]| {
                let moved = u - shift * s;
                if is_free(moved, cap) { s * s } else { 0.0 }
            });
            let newton_length = length - slope / (plane_curvature + self.penalty * row_curvature);
            if (newton_length - length).abs() <= NEARLY_FLAT * length
                && slope.abs() <= NEARLY_FLAT * decrement
            {
                return newton_length;
            }
            length =
                if low < newton_length && newton_length < high && (trial + 1) % BISECT_EVERY != 0 {
                    newton_length
                } else if high.is_infinite() {
                    EXPANSION * length
                } else if low == 0.0 {
                    high / EXPANSION
                } else {
                    (low * high).sqrt()
                };
        }
        low
    }

    /// Brings α, Σαyx and the free rows up to date. True if the free rows are the same.
    #[inline(always)]
    fn update_weights(&mut self) -> bool {
        let data = self.problem.data;
        // Found first, without a branch, which would often be mispredicted.
        let mut count = 0;
        for (place, ((&alpha, &unclipped), &cap)) in
            self.alpha.iter().zip(&self.unclipped).zip(&self.caps).enumerate()
        {
            self.moving[count] = place;
            count += usize::from((clip(unclipped, cap) != alpha) | is_free(unclipped, cap));
        }
        let (mut same, mut free) = (true, 0);
        self.free.resize(count, 0);
        for &place in &self.moving[..count] {
            let (row, cap) = (self.rows[place], self.caps[place]);
            let new = clip(self.unclipped[place], cap);
            let old = std::mem::replace(&mut self.alpha[place], new);
            same &= is_free(new, cap) & is_free(old, cap);
            self.iterate.dual_sum.add(data.row(row), (new - old) * self.signed_scales[place]);
            self.free[free] = row;
            free += usize::from(is_free(new, cap));
        }
        self.free.truncate(free);
        same
    }

    /// The part of the duality gap that is due to rows whose weights do not suit their margins.
    #[inline(always)]
    fn complementarity(&self, total: f64) -> f64 {
        let columns = [&self.unclipped[..], &self.centre, &self.alpha, &self.caps];
        let plain = sum_of(columns, |[u, centre, alpha, cap]| {
            (u - centre) * if u > centre { cap - alpha } else { -alpha }
        });
        // Stretching the plane mends the worst violation at a price that no cap affects.
        let worst = -least_of(columns, |[_, centre, alpha, _]| -(alpha - centre).abs());
        plain.min(2.0 * worst * total) / self.penalty
    }
}

#[inline(always)]
fn is_free(alpha: f64, cap: f64) -> bool {
    (0.0 < alpha) & (alpha < cap)
}

struct Step {
    length: f64,
    /// Minus the slope at the start.
    decrement: f64,
    /// No row became free or ceased to be.
    same_piece: bool,
}
