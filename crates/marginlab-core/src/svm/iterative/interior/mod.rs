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

mod dense;
mod finish;
mod normal;
mod partition;
mod path;
mod polish;
mod sparse;
mod system;

use super::{Iterate, Outcome, Problem, row_space};
use crate::Matrix;
use crate::svm::watch::{FLOPS_PER_UNIT, REPORT_INTERVAL};
use partition::Partitions;
use path::Path;
pub(in crate::svm) use polish::polish;

/// Far more than any solvable problem has been seen to take.
const MAX_ITERATIONS: usize = 300;
/// The search ends once complementarity is this share of the tolerance: the rest is rounding.
const EXHAUSTED: f64 = 1e-6;
/// Or after so many attempts at a witness.
const MAX_WITNESSES: usize = 40;

// Only the speed depends on the rest.
/// A certificate is attempted once the gap seems to be this share of the tolerance.
const NEARLY_SOLVED: f64 = 0.5;
/// A witness is attempted once Σα is so many times ‖w‖². At an optimum the two are equal.
const DIVERGING: f64 = 1e6;
/// The usual number of iterations.
const EXPECTED_ITERATIONS: f64 = 20.0;
/// An iteration's passes over the rows, with a small factorisation.
const ITERATION_PASSES: usize = 16;
/// An iteration's other arithmetic on each row, in units of work.
const ITERATION_ROW_WORK: usize = 40;
/// An iteration's work however small the problem, which leaves those to the other solvers.
const ITERATION_OVERHEAD: usize = 100_000;
/// With fewer features, even a full factor costs too little to be worth foreseeing.
const FILL_FEATURES: usize = 4000;
/// Where no factor fits, conjugate gradients can take so many times the expected work.
const MOST_SLOWDOWN: f64 = 300.0;

/// Roughly the work of a solve.
pub(super) fn expected_work(data: &Matrix) -> f64 {
    let (rows, features) = (data.rows() as f64, data.features() as f64);
    let matrix = if data.is_sparse() {
        (data.stored_values() as f64).powi(2) / (2.0 * rows)
    } else {
        (rows + features / 3.0) * features * features / FLOPS_PER_UNIT as f64
    };
    let passes =
        ITERATION_PASSES * data.pass_work() + ITERATION_ROW_WORK * data.rows() + ITERATION_OVERHEAD;
    EXPECTED_ITERATIONS * (matrix + passes as f64)
}

/// How many times [`expected_work`] a solve takes, given how the factor of many features fills in.
pub(super) fn slowdown_by_fill(problem: &Problem) -> f64 {
    if problem.data.features() < FILL_FEATURES {
        return 1.0;
    }
    let factor_work = Partitions::new(problem.data, problem.watch).foreseen_work().unwrap_or(0.0);
    (1.0 + EXPECTED_ITERATIONS * factor_work / expected_work(problem.data)).min(MOST_SLOWDOWN)
}

pub(in crate::svm) fn solve(problem: &Problem, start: Option<Iterate>, tolerance: f64) -> Iterate {
    if !problem.data.is_sparse() && row_space::is_wide(problem.data) {
        // As sparse rows, only their heaviest features are factorised.
        return solve(&Problem { data: &problem.data.to_sparse(), ..*problem }, start, tolerance);
    }
    let mut path = Path::new(problem, start);
    let (mut best, mut reported) = (problem.origin(), problem.watch.work());
    let mut witnesses = 0;
    for iteration in 1..=MAX_ITERATIONS {
        let moved = path.step();
        problem.watch.spend(ITERATION_ROW_WORK * path.margins.len());
        let (plane, alpha, margins) = (&path.plane, path.alpha(), &path.margins);
        let (primal, _) = problem.primal(plane, alpha, margins);
        let goal = if primal.is_finite() { tolerance * primal } else { 0.0 };
        let complementarity = path.complementarity();
        let is_last = !moved || iteration == MAX_ITERATIONS || complementarity <= EXHAUSTED * goal;
        let seeming_gap = complementarity.max(primal - problem.lagrangian(plane, alpha, margins));

        if problem.watch.is_stopped() {
            best = best.or_better(problem.certify(plane, alpha, margins, tolerance), tolerance);
        } else if primal.is_infinite() && path.total() > DIVERGING * problem.inner(plane, plane) {
            best = path.witness().unwrap_or(best);
            witnesses += 1;
        } else if seeming_gap <= NEARLY_SOLVED * goal || is_last {
            best = path.finish(tolerance).or_better(best, tolerance);
        } else if problem.watch.work() > reported + REPORT_INTERVAL {
            // Only so that the monitor hears of a gap.
            problem.certify(plane, alpha, margins, tolerance);
            reported = problem.watch.work();
        }
        if is_last || witnesses == MAX_WITNESSES || best.outcome != Outcome::Unfinished {
            break;
        }
        path.restart_if_outgrown();
    }
    Iterate { is_interior: true, ..best }
}
