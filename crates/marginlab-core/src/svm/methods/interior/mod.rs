//! Mehrotra's predictor–corrector interior-point method (1992).
//!
//! It follows the central path of the optimality conditions, as μ falls to zero:
//!
//! ```text
//! w = Σαyx,  Σαy = 0,  y·score = 1 + s − ξ,  α·s = μ,  (cap − α)·ξ = μ
//! ```
//!
//! Here s ≥ 0 is a row's surplus over the margin and ξ ≥ 0 its hinge, which a hard margin lacks. It
//! takes a few dozen iterations whatever C, the features' scales and the number of support vectors.

mod bound;
mod finish;
mod partition;
mod path;
mod refinement;
mod start;
mod system;

use crate::svm::point::{Outcome, Point};
use crate::svm::problem::Problem;
use crate::watch::REPORT_INTERVAL;
use partition::Partitions;
use path::Path;
pub(in crate::svm) use refinement::refine;

/// Far more than any solvable problem has been seen to take.
const MAX_ITERATIONS: usize = 300;
/// The search ends once complementarity is this share of the tolerance: the rest is rounding.
const EXHAUSTED: f64 = 1e-6;
/// Or after so many attempts at a witness.
const MAX_WITNESSES: usize = 40;

// Only the speed depends on the rest.
/// A witness is attempted once Σα is so many times ‖w‖². At an optimum the two are equal.
const DIVERGING: f64 = 1e4;
/// In a long solve, a gap is proved only when the work has grown by this factor.
const REPORT_GROWTH: f64 = 1.3;
/// An iteration's arithmetic on each row, beside its passes, in units of work.
pub(in crate::svm) const ITERATION_ROW_WORK: f64 = 40.0;

/// The work of factorising the normal equations in all features, if that is cheap to find out. It
/// is infinite if the factor would be too large.
pub(in crate::svm) fn factorisation_work(problem: &Problem) -> Option<f64> {
    Partitions::new(problem.data, problem.watch).foreseen_work()
}

pub(in crate::svm) fn solve(problem: &Problem, start: Option<&Point>, tolerance: f64) -> Point {
    if !problem.data.is_sparse() && problem.data.features() > 2 * problem.data.rows() {
        // As sparse rows, only their heaviest features are factorised.
        return solve(&Problem { data: &problem.data.to_sparse(), ..*problem }, start, tolerance);
    }
    let mut path = Path::new(problem, start);
    let (mut best, mut reported) = (problem.origin(), problem.watch.work());
    let mut witnesses = 0;
    for iteration in 1..=MAX_ITERATIONS {
        let moved = path.step();
        problem.watch.spend(ITERATION_ROW_WORK * path.margins.len() as f64);
        let (plane, alpha, margins) = (&path.plane, path.alpha(), &path.margins);
        let (primal, _) = problem.primal(plane, alpha, margins);
        let goal = if primal.is_finite() { tolerance * primal } else { 0.0 };
        let complementarity = path.complementarity();
        let is_last = !moved
            || iteration == MAX_ITERATIONS
            || problem.is_out_of_budget()
            || complementarity <= EXHAUSTED * goal;
        let estimated_gap = complementarity.max(primal - problem.lagrangian(plane, alpha, margins));

        if problem.watch.is_stopped() {
            best = best.or_better(problem.evaluate(plane, alpha, margins, tolerance), tolerance);
        } else if primal.is_infinite() && path.total() > DIVERGING * problem.inner(plane, plane) {
            best = path.witness().unwrap_or(best);
            witnesses += 1;
        } else if estimated_gap <= goal || is_last {
            best = path.finish(tolerance).or_better(best, tolerance);
        } else if problem.watch.work() > (reported + REPORT_INTERVAL).max(REPORT_GROWTH * reported)
        {
            // So that the monitor hears of a gap, and a solve that is stopped has one.
            let found = path.nearly_feasible();
            best = Point { outcome: Outcome::Unfinished, ..best.or_better(found, tolerance) };
            reported = problem.watch.work();
        }
        if is_last || witnesses == MAX_WITNESSES || best.outcome != Outcome::Unfinished {
            break;
        }
        path.restart_if_outgrown();
    }
    best
}
