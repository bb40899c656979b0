//! An augmented Lagrangian method with semismooth Newton steps.
//!
//! Each [`Round`] maximises the dual less ‖α − α⁰‖²/2σ, from the last round's weights α⁰, and then
//! the penalty σ grows. Neither C nor the features' scales slow it much. A round works only on the
//! rows near the margin, so the late ones, which take the most steps, cost the least.

use super::curvature::Curvature;
use super::round::{Point, Round};
use super::{Iterate, Outcome, Problem, band_width, missing_from, relative_gap};
use crate::simd::vectorized;
use crate::vector::{self, sum_of};

const MAX_ROUNDS: usize = 200;
/// A round's allowance of steps starts at the first, and grows with each setback to the second.
const STEP_ALLOWANCE: [usize; 2] = [20, 300];
/// The search ends after so many rounds at the limit of precision without a better gap.
const MAX_STALLS: usize = 5;
/// Up to this many values, a further round costs too little to notice.
const CHEAP_TO_POLISH: usize = 1000;

pub(super) fn solve(problem: &Problem, start: Option<Iterate>, tolerance: f64) -> Iterate {
    vectorized(
        #[inline(always)]
        || Newton::new(problem, start, tolerance).run(),
    )
}

struct Newton<'a> {
    problem: &'a Problem<'a>,
    tolerance: f64,
    point: Point,
    margins: Vec<f64>,
    /// The rows of the next round.
    rows: Vec<usize>,
    penalty: f64,
    max_steps: usize,
    curvature: Curvature,
}

/// How a round went.
struct Progress {
    steps: usize,
    /// It ran out of steps.
    exhausted: bool,
    /// It left out a good share of the rows that turned out to matter.
    narrow: bool,
}

impl<'a> Newton<'a> {
    #[inline(always)]
    fn new(problem: &'a Problem, start: Option<Iterate>, tolerance: f64) -> Self {
        let Iterate { plane, alpha, penalty, .. } = start.unwrap_or_else(|| problem.origin());
        // So gentle that many rows are free, and the first round is close to least squares.
        let gentle = (2.0 * problem.typical_cap).min(10.0 / problem.size);
        Self {
            problem,
            tolerance,
            margins: problem.margins(&plane),
            rows: (0..alpha.len()).collect(),
            point: Point { pull: problem.pull(&alpha), plane, alpha },
            penalty: penalty.unwrap_or(gentle),
            max_steps: STEP_ALLOWANCE[0],
            curvature: Curvature::new(problem),
        }
    }

    #[inline(always)]
    fn run(mut self) -> Iterate {
        let problem = self.problem;
        let mut best = problem.origin();
        let (mut stalls, mut lowest, mut overlapping, mut resume_at) =
            (0, f64::INFINITY, false, None);
        for round in 0..MAX_ROUNDS {
            let (final_round, polishing) = (
                round + 1 == MAX_ROUNDS || problem.watch.is_stopped(),
                best.outcome == Outcome::Solved,
            );
            let Some(progress) = self.attempt(round > 0, final_round) else {
                if polishing {
                    break;
                }
                continue;
            };
            let (gap, settled_gap) = self.estimated_gaps();
            if settled_gap < 0.1 {
                resume_at.get_or_insert(self.penalty);
            }

            let Point { plane, alpha, .. } = &self.point;
            // Beyond this, σ times the rounding of a score would be a visible part of a weight.
            let ceiling = -1e10
                * vector::least_of([alpha, &self.curvature.scales], |[alpha, scale]| {
                    -alpha / scale
                });
            let at_ceiling = self.penalty >= ceiling && ceiling > 0.0;
            // One round past the first sign of overlap lets small features agree as well as large.
            let overlaps = overlapping;
            overlapping |=
                problem.overlaps(problem.inner(plane, plane), sum_of([alpha], |[alpha]| alpha));
            stalls +=
                usize::from((at_ceiling && gap >= 0.5 * lowest) || overlaps || progress.exhausted);
            lowest = lowest.min(gap);
            let last = final_round || stalls >= MAX_STALLS || !plane.is_finite();

            if gap <= self.tolerance || overlaps || at_ceiling || last || polishing {
                let found = problem.certify(plane, alpha, &self.margins, self.tolerance);
                if found.gap <= best.gap && found.plane.is_finite() {
                    best = found;
                }
                if last || polishing || !self.is_worth_going_on(&best) {
                    break;
                }
                self.point.pull = problem.pull(alpha);
            }
            if !at_ceiling && !progress.narrow {
                self.penalty *=
                    self.growth(progress.steps, settled_gap, best.outcome == Outcome::Solved);
            }
        }
        Iterate { penalty: resume_at, ..best }
    }

    /// One more round after the tolerance is met usually lands on the optimum itself. That is worth
    /// having where it is cheap, unless the caller wanted only a rough answer.
    fn is_worth_going_on(&self, best: &Iterate) -> bool {
        match best.outcome {
            Outcome::Unfinished => true,
            Outcome::Overlap => false,
            Outcome::Solved => {
                best.gap > 1e-13
                    && self.tolerance <= 1e-6
                    && self.problem.data.stored_values() <= CHEAP_TO_POLISH
            }
        }
    }

    /// The factor by which σ grows: the easier the last round was, the more.
    fn growth(&self, steps: usize, settled_gap: f64, polishing: bool) -> f64 {
        match steps {
            _ if polishing => 1000.0,
            // While no weight is near its cap and no plane separates, weights just grow with σ.
            ..=2 if settled_gap > 0.99 => {
                (0.2 * self.problem.typical_cap / self.penalty).clamp(20.0, 1000.0)
            }
            ..=2 => 20.0,
            3..=5 => 5.0,
            _ => 3.0,
        }
    }

    /// Tries a round. If it goes badly and need not be accepted, prepares an easier one instead.
    #[inline(always)]
    fn attempt(&mut self, predict: bool, accept: bool) -> Option<Progress> {
        let mut next = self.point.clone();
        let round = Round::new(
            self.problem,
            &mut next,
            &self.margins,
            &self.rows,
            &self.curvature,
            self.penalty,
        );
        let (steps, free) =
            round.solve(&mut self.curvature, self.tolerance, self.max_steps, predict);
        let exhausted = steps == self.max_steps;
        if exhausted && self.max_steps < STEP_ALLOWANCE[1] && !accept {
            // The penalty ran ahead of the plane, and Newton's method is finding rows one by one.
            self.penalty /= 4.0;
            self.max_steps += self.max_steps / 2;
            return None;
        }

        let margins = self.problem.margins(&next.plane);
        let rows = near_rows(self.problem, &next.alpha, &margins, free);
        let mut overlooked = missing_from(&self.rows, &rows);
        overlooked.retain(|&row| is_unsettled(self.problem, &next.alpha, &margins, row));
        if overlooked.len() > free / 2 + 3 && !accept {
            // The plane strayed among rows that were left out.
            self.rows.extend(near_rows(
                self.problem,
                &self.point.alpha,
                &self.margins,
                self.rows.len(),
            ));
            self.rows.extend(overlooked);
            self.rows.sort();
            self.rows.dedup();
            return None;
        }
        (self.point, self.margins, self.rows) = (next, margins, rows);
        Some(Progress { steps, exhausted, narrow: 10 * overlooked.len() > free })
    }

    /// The relative duality gap, and what it would be if w were exactly Σαyx.
    #[inline(always)]
    fn estimated_gaps(&self) -> (f64, f64) {
        let (problem, Point { plane, alpha, .. }) = (self.problem, &self.point);
        let (primal, _) = problem.primal(plane, alpha, &self.margins);
        let lagrangian = 0.5 * problem.inner(plane, plane)
            + sum_of([alpha, &self.margins], |[alpha, margin]| alpha * (1.0 - margin));
        (
            relative_gap(primal, lagrangian - self.point.unsolved(problem)),
            relative_gap(primal, lagrangian),
        )
    }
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
    let wanted = 2 * free + 3 * problem.data.features().min(margins.len()) + 50;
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
