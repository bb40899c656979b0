//! An augmented Lagrangian method with semismooth Newton steps.
//!
//! Each round solves a [`Subproblem`], which is a proximal step on the dual, from the last round's weights α⁰:
//!
//! ```text
//! α = argmax  dual(α) − ‖α − α⁰‖²/2σ
//! ```
//!
//! Then the penalty σ grows. Neither C nor the features' scales slow it much. A round works only on
//! the rows near the margin, so the late ones, which take the most steps, cost the least.

mod hessian;
mod subproblem;

use crate::simd::vectorized;
use crate::svm::point::{Outcome, Point, relative_gap};
use crate::svm::problem::{Problem, band_width};
use crate::vector::{self, sum_of};
use hessian::{Hessian, missing_from};
use subproblem::{Iterate, Subproblem};

/// Far more than any solvable problem has been seen to take.
const MAX_ROUNDS: usize = 200;
/// Past σ = this times the largest α, σ times a score's rounding is a visible part of a weight.
const PENALTY_CEILING: f64 = 1e10;
/// The search ends after so many rounds at the limit of precision that leave over
/// [`STALLED`] of the gap.
const MAX_STALLS: usize = 5;
const STALLED: f64 = 0.5;

// Only the speed depends on the rest.
/// A round's allowance of steps starts at the first, and grows with each setback to the second.
const FIRST_ALLOWANCE: usize = 20;
const MOST_ALLOWANCE: usize = 300;
/// The first σ·‖x‖²: so low that many rows are free, and the round is close to least squares.
const FIRST_PENALTY: f64 = 10.0;
/// σ grows by this factor after a round, and falls by it after one that ran out of steps.
const GROWTH: f64 = 4.0;
/// It grows by this after a round of one or two steps, or by up to the next while nothing is known.
const EASY_GROWTH: f64 = 20.0;
const MOST_GROWTH: f64 = 1000.0;
/// Beyond this gap nothing is known yet, and σ may go straight to [`PENALTY_NEAR_CAP`] of C.
const NO_PROGRESS: f64 = 0.99;
const PENALTY_NEAR_CAP: f64 = 0.2;
/// A round has so many rows for each free one and each feature, and so many times the root of all rows.
const NEAR_PER_UNKNOWN: f64 = 1.5;
const NEAR_PER_ROOT: usize = 3;

pub(in crate::svm) fn solve(problem: &Problem, start: Option<&Point>, tolerance: f64) -> Point {
    vectorized(
        #[inline(always)]
        || Newton::new(problem, start, tolerance).run(),
    )
}

struct Newton<'a> {
    problem: &'a Problem<'a>,
    tolerance: f64,
    iterate: Iterate,
    margins: Vec<f64>,
    /// The rows of the next round.
    rows: Vec<usize>,
    penalty: f64,
    max_steps: usize,
    hessian: Hessian<'a>,
}

impl<'a> Newton<'a> {
    #[inline(always)]
    fn new(problem: &'a Problem, start: Option<&Point>, tolerance: f64) -> Self {
        let Point { plane, alpha, .. } = start.cloned().unwrap_or_else(|| problem.origin());
        let (margins, rows) = (problem.margins(&plane), (0..alpha.len()).collect());
        Self {
            problem,
            tolerance,
            margins,
            rows,
            iterate: Iterate { dual_sum: problem.dual_sum(&alpha), plane, alpha },
            penalty: first_penalty(problem, start),
            max_steps: FIRST_ALLOWANCE,
            hessian: Hessian::new(problem),
        }
    }

    #[inline(always)]
    fn run(mut self) -> Point {
        let problem = self.problem;
        let mut best = problem.origin();
        let (mut stalls, mut lowest, mut overlapping) = (0, f64::INFINITY, false);
        for round in 0..MAX_ROUNDS {
            let final_round = round + 1 == MAX_ROUNDS || problem.is_out_of_budget();
            let Some(steps) = self.attempt(round > 0, final_round) else { continue };
            let (gap, complementarity_gap) = self.estimated_gaps();
            let Iterate { plane, alpha, .. } = &self.iterate;
            let ceiling = -PENALTY_CEILING
                * vector::least_of([alpha, &self.hessian.scales], |[alpha, scale]| -alpha / scale);
            let at_ceiling = self.penalty >= ceiling && ceiling > 0.0;
            // One round past the first sign of overlap lets small features agree as well as large.
            let overlaps = overlapping;
            overlapping |=
                problem.overlaps(problem.inner(plane, plane), sum_of([alpha], |[alpha]| alpha));
            stalls += usize::from(
                (at_ceiling && gap >= STALLED * lowest) || overlaps || steps == self.max_steps,
            );
            lowest = lowest.min(gap);
            let last = final_round || stalls >= MAX_STALLS || !plane.is_finite();

            if gap <= self.tolerance || overlaps || at_ceiling || last {
                let mut found = problem.evaluate(plane, alpha, &self.margins, self.tolerance);
                if found.outcome == Outcome::Unfinished && problem.is_hard() {
                    let squared_sum = problem.squared_dual_norm(&problem.dual_sum(&found.alpha));
                    if problem.overlaps(squared_sum, sum_of([&found.alpha], |[alpha]| alpha)) {
                        found.outcome = Outcome::Overlap;
                    }
                }
                if found.gap() <= best.gap() && found.plane.is_finite() {
                    best = found;
                }
                if last || best.outcome != Outcome::Unfinished {
                    break;
                }
                self.iterate.dual_sum = problem.dual_sum(alpha);
            }
            if !at_ceiling {
                self.penalty *= self.growth(steps, complementarity_gap);
            }
        }
        best
    }

    /// The factor by which σ grows: the easier the last round was, the more.
    fn growth(&self, steps: usize, complementarity_gap: f64) -> f64 {
        match steps {
            // While no weight is near its cap and no plane separates, weights just grow with σ.
            ..=2 if complementarity_gap > NO_PROGRESS => {
                (PENALTY_NEAR_CAP * self.problem.typical_cap / self.penalty)
                    .clamp(EASY_GROWTH, MOST_GROWTH)
            }
            ..=2 => EASY_GROWTH,
            _ => GROWTH,
        }
    }

    /// Tries a round, and returns its number of steps. If it goes badly and need not be accepted,
    /// prepares an easier one instead.
    #[inline(always)]
    fn attempt(&mut self, predict: bool, accept: bool) -> Option<usize> {
        let mut next = self.iterate.clone();
        let subproblem = Subproblem::new(
            self.problem,
            &mut next,
            &self.margins,
            &self.rows,
            &self.hessian,
            self.penalty,
        );
        let (steps, free) =
            subproblem.solve(&mut self.hessian, self.tolerance, self.max_steps, predict);
        let exhausted = steps == self.max_steps;
        if exhausted && self.max_steps < MOST_ALLOWANCE && !accept {
            // The penalty ran ahead of the plane, and Newton's method is finding rows one by one.
            self.penalty /= GROWTH;
            self.max_steps += self.max_steps / 2;
            return None;
        }

        let margins = self.problem.margins(&next.plane);
        let rows = near_rows(self.problem, &next.alpha, &margins, free);
        let mut overlooked = missing_from(&self.rows, &rows);
        overlooked.retain(|&row| is_unsettled(self.problem, &next.alpha, &margins, row));
        if overlooked.len() > free / 2 && !accept {
            // The plane strayed among rows that were left out.
            self.rows.extend(near_rows(
                self.problem,
                &self.iterate.alpha,
                &self.margins,
                self.rows.len(),
            ));
            self.rows.extend(overlooked);
            self.rows.sort();
            self.rows.dedup();
            return None;
        }
        (self.iterate, self.margins, self.rows) = (next, margins, rows);
        Some(steps)
    }

    /// The relative duality gap, and what it would be if w were exactly Σαyx.
    #[inline(always)]
    fn estimated_gaps(&self) -> (f64, f64) {
        let (problem, Iterate { plane, alpha, .. }) = (self.problem, &self.iterate);
        let (primal, _) = problem.primal(plane, alpha, &self.margins);
        let lagrangian = problem.lagrangian(plane, alpha, &self.margins);
        (
            relative_gap(primal, lagrangian - self.iterate.stationarity_gap(problem)),
            relative_gap(primal, lagrangian),
        )
    }
}

/// σ for the first subproblem. The free rows lie in a band of width α/σ about the margin, so a good
/// start affords a high σ.
fn first_penalty(problem: &Problem, start: Option<&Point>) -> f64 {
    let cold = (2.0 * problem.typical_cap).min(FIRST_PENALTY / problem.squared_norm);
    let Some(start) = start else { return cold };
    if !start.is_guess() {
        return cold / start.gap().max(f32::EPSILON.into()).sqrt();
    }
    let support = sum_of([&start.alpha], |[alpha]| f64::from(alpha > 0.0));
    cold.max(
        FIRST_PENALTY * sum_of([&start.alpha], |[alpha]| alpha.min(problem.typical_cap)) / support,
    )
}

/// Whether a row's weight has room to move the way that its margin calls for.
#[inline(always)]
fn is_unsettled(problem: &Problem, alpha: &[f64], margins: &[f64], row: usize) -> bool {
    ((margins[row] <= 1.0) & (alpha[row] < problem.caps[row]))
        | ((margins[row] >= 1.0) & (alpha[row] > 0.0))
}

/// The rows of a round: the unsettled ones, and, near the margin, a few times as many as are free.
#[inline(always)]
fn near_rows(problem: &Problem, alpha: &[f64], margins: &[f64], free: usize) -> Vec<usize> {
    let unknowns = free + problem.data.features().min(margins.len());
    let wanted =
        (NEAR_PER_UNKNOWN * unknowns as f64) as usize + NEAR_PER_ROOT * margins.len().isqrt();
    let width =
        if 3 * wanted < 2 * margins.len() { band_width(margins, wanted) } else { f64::INFINITY };
    // Written without a branch, which would be mispredicted half of the time.
    let (mut rows, mut count) = (vec![0; margins.len()], 0);
    for (row, margin) in margins.iter().enumerate() {
        rows[count] = row;
        count += usize::from(
            ((margin - 1.0).abs() <= width) | is_unsettled(problem, alpha, margins, row),
        );
    }
    rows.truncate(count);
    rows
}
