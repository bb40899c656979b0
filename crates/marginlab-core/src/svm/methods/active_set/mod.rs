//! A dual active-set method (Goldfarb and Idnani, 1983).
//!
//! It holds a few rows, the basis, exactly on the margin. Each step takes in the row that is
//! furthest on the wrong side of the margin for its weight, and drops the rows whose weights reach
//! a bound on the way. It ends on the optimum itself, or with weights that prove that the hulls
//! meet. It takes a step or two for each support vector, so it suits problems that have few.

mod basis;
mod pricing;
mod qr;

use crate::simd::vectorized;
use crate::svm::point::{Outcome, Point};
use crate::svm::presolve::FEW;
use crate::svm::problem::Problem;
use basis::Basis;
use pricing::Pool;

/// A step that raises the objective by less than this share has stalled.
const LEAST_GAIN: f64 = 4.0 * f64::EPSILON;
/// The anchor is replaced once its weight has under this share of another row's room.
const LIGHT_ANCHOR: f64 = 1e-4;
/// A guard against cycling: the most steps for each row that the basis can hold, or can be capped.
const STEPS_PER_ROW: usize = 200;
/// Speed only. The search begins on a sample of the rows, which grows by this factor whenever it
/// has no violator.
const WIDENING: usize = 8;
/// Speed only. The first sample has at least so many rows.
const FIRST_SAMPLE: usize = 1000;
/// Speed only. If rows are still misclassified after this share of the budget, it gives up,
/// unless the support vectors are bound to be few.
const TRIAL: f64 = 0.05;
/// The work of a step, beside its passes over the pool and the basis.
const STEP_WORK: f64 = 200.0;

/// The support vectors of `start` are tried first. Finite caps need a free bias.
pub(in crate::svm) fn solve(problem: &Problem, start: Option<&Point>, _tolerance: f64) -> Point {
    vectorized(
        #[inline(always)]
        || {
            let mut basis = Basis::new(problem);
            let outcome = search(&mut basis, start);
            let weight = |(&freedom, &cap): (&i8, &f64)| if freedom < 0 { cap } else { 0.0 };
            let mut alpha = Vec::from_iter(basis.freedom.iter().zip(problem.caps).map(weight));
            basis.rows.iter().zip(&basis.alpha).for_each(|(&row, &weight)| alpha[row] = weight);
            let dual = basis.objective();
            let primal = if outcome == Outcome::Solved { dual } else { f64::INFINITY };
            Point { primal, dual, outcome, ..Point::guess(basis.plane(), alpha) }
        },
    )
}

#[inline(always)]
fn search(basis: &mut Basis, start: Option<&Point>) -> Outcome {
    let problem = basis.problem;
    let (rows, features) = (problem.data.rows(), problem.data.features());
    let mut stride =
        WIDENING.pow((rows / FIRST_SAMPLE.max(WIDENING * features)).max(1).ilog(WIDENING));
    let mut likely = Vec::new();
    if let Some(start) = start.filter(|start| start.primal.is_finite()) {
        likely.extend((0..rows).filter(|&row| start.alpha[row] > 0.0));
    }
    // More support vectors than this are degenerate, and no better a guess than any other rows.
    if likely.is_empty() || likely.len() > 2 * (features + 1) {
        // Until the basis has both classes, w is 0 and all violators are alike.
        let labels = problem.data.labels();
        likely = Vec::from_iter(labels.iter().position(|&label| label != labels[0]));
    } else {
        stride = 1;
    }
    let mut pool = Pool::new(problem, likely);
    let (mut best, mut is_refined) = (0.0, false);
    let end_of_trial = problem.watch.work() + TRIAL * problem.budget();
    let most_support = if problem.is_hard() { rows.min(features + 1) } else { rows };
    for _ in 0..STEPS_PER_ROW.saturating_mul(most_support + 1) {
        let (row, violation) = loop {
            if let Some(worst) = pool.worst_violator(basis) {
                break worst;
            }
            if !std::mem::replace(&mut is_refined, true) {
                basis.refine();
            } else if stride == 1 {
                return Outcome::Solved;
            } else {
                stride /= WIDENING;
            }
            pool.refill(basis, stride);
        };
        let may_grow = basis.capped_rows > 0 || rows.min(features) >= FEW;
        if may_grow && violation > 1.0 && problem.watch.work() > end_of_trial {
            break;
        }
        let freedom = basis.freedom[row];
        if !enter(basis, row) {
            return Outcome::Overlap;
        }
        is_refined = false;
        problem
            .watch
            .spend(STEP_WORK + basis.rows.len() as f64 * (features + basis.rows.len()) as f64);
        let objective = basis.objective();
        if problem.is_out_of_budget() || !objective.is_finite() {
            break;
        }
        // A step that leaves the anchor alone in the basis only moves the bias, and gains nothing.
        let has_stalled = objective <= best * (1.0 + LEAST_GAIN) && basis.rows.len() > 1;
        if has_stalled || basis.freedom[row] == freedom {
            basis.refine();
            pool.loosen(basis);
        }
        best = objective.max(best);
    }
    Outcome::Unfinished
}

/// Takes in a violating row. False if no weight stops it: the weights are then a witness.
#[inline(always)]
fn enter(basis: &mut Basis, row: usize) -> bool {
    let (cap, change) = (basis.problem.caps[row], f64::from(basis.freedom[row]));
    let mut alpha = if change < 0.0 { cap } else { 0.0 };
    basis.set_capped(row, false);
    while !basis.append(row, alpha) {
        // The row is a combination of the others, so weight can shift between them while w stays.
        basis.solve_for_dependency(row, change);
        let room = if change < 0.0 { alpha } else { cap - alpha };
        if let Some(step) = advance_to_bound(basis, room) {
            alpha += step * change;
        } else if room.is_finite() {
            basis.advance(room);
            basis.set_capped(row, change > 0.0);
            break;
        } else {
            basis.alpha.clone_from(&basis.direction);
            basis.rows.push(row);
            basis.alpha.push(1.0);
            return false;
        }
    }
    loop {
        basis.solve_for_margins();
        if basis.rows.len() > 1 && advance_to_bound(basis, 1.0).is_some() {
            continue;
        }
        basis.accept();
        // A row with little weight may be far away, and differences from it would lose digits.
        if !(1..basis.rows.len()).any(|place| LIGHT_ANCHOR * basis.room(place) > basis.room(0)) {
            return true;
        }
        basis.refactorise();
        basis.solve_for_margins();
        basis.accept();
        return true;
    }
}

/// The ratio test. If a weight reaches a bound by a step under `limit`, this takes that step, and
/// drops that row from the basis.
#[inline(always)]
fn advance_to_bound(basis: &mut Basis, limit: f64) -> Option<f64> {
    let (mut step, mut blocking) = (limit, None);
    for (place, (&alpha, &change)) in basis.alpha.iter().zip(&basis.direction).enumerate() {
        let room = if change < 0.0 { alpha } else { basis.problem.caps[basis.rows[place]] - alpha };
        let reach = room / change.abs();
        if reach < step {
            (step, blocking) = (reach, Some(place));
        }
    }
    let place = blocking?;
    basis.advance(step);
    basis.remove(place, basis.direction[place] > 0.0);
    Some(step)
}
