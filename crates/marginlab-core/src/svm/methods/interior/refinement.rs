//! Dual weights in twice the precision, for features as large as a timestamp.
//!
//! Rounding α to `f64` moves Σαyx by a row's values times that rounding. In such a feature that is
//! more than a gap of 10⁻⁹ allows, so each weight gets a second, much smaller part that takes it up.

use super::start::typical_squared_norm;
use super::system::{Accuracy, System};
use crate::compensated::two_sum;
use crate::svm::DualWeights;
use crate::svm::certificate::DualSum;
use crate::svm::point::Point;
use crate::svm::problem::Problem;
use crate::{DatasetView, Hyperplane};

// The certificate judges the result, so these affect only whether it is reached.
const CORRECTIONS: usize = 3;
/// Conjugate gradients shrink a correction's error by this factor.
pub(super) const CORRECTION_REDUCTION: f64 = 1e-2;

/// Σ α·y·(x, 1), rounded once at the end rather than at every step.
pub(super) fn compensated_dual_sum(problem: &Problem, alpha: &[f64]) -> Hyperplane {
    sum_of_parts(problem, &alpha.iter().copied().enumerate().collect())
}

fn sum_of_parts(problem: &Problem, weights: &DualWeights) -> Hyperplane {
    problem.watch.spend(2.0 * problem.data.pass_work());
    DualSum::new(problem.data, weights).sum
}

/// The plane of `start`, with better weights.
pub(in crate::svm) fn refine(problem: &Problem, start: Option<&Point>, tolerance: f64) -> Point {
    let Some(Point { plane, alpha, .. }) = start else { return problem.origin() };
    let weights = refined_weights(problem, plane, alpha);
    let (sum, alpha) = (sum_of_parts(problem, &weights), weights.to_vec(alpha.len()));
    let mut point =
        problem.evaluate_with(plane, &alpha, &problem.margins(plane), tolerance, |balanced| {
            if balanced == alpha { sum } else { compensated_dual_sum(problem, balanced) }
        });
    if point.alpha == alpha {
        point.remainders = weights.remainders;
    }
    point
}

/// The weights, moved a little towards w = Σαyx and Σαy = 0. Those at a bound stay there.
fn refined_weights(problem: &Problem, plane: &Hyperplane, alpha: &[f64]) -> DualWeights {
    let Problem { data, caps, .. } = *problem;
    let mut weights = DualWeights::from_iter(alpha.iter().copied().enumerate());
    let room = |row: usize| alpha[row].min(caps[row] - alpha[row]);
    let free = Vec::from_iter((0..alpha.len()).filter(|&row| room(row) > 0.0));
    if free.is_empty() {
        return weights;
    }
    // As sparse rows, only their heaviest features are factorised, however wide they are.
    let rows: DatasetView = data.select(&free).to_sparse();
    let reduced = Problem { data: &rows, caps: &[], ..*problem };
    let rooms = Vec::from_iter(free.iter().map(|&row| room(row)));
    let (unit, mean) =
        (typical_squared_norm(&rows), rooms.iter().sum::<f64>() / rooms.len() as f64);
    let mut system = System::new(&reduced);
    if !system.factorise(rooms.iter().map(|room| unit * (mean / room).powi(2)).collect()) {
        return weights;
    }
    let (mut moved, zeros) = (vec![0.0; alpha.len()], vec![0.0; free.len()]);
    for _ in 0..CORRECTIONS {
        let q = problem.stationarity(plane, &sum_of_parts(problem, &weights));
        let accuracy =
            Accuracy { importance: &rooms, allowed: 0.0, reduction: CORRECTION_REDUCTION };
        for (&row, change) in free.iter().zip(system.solve(&zeros, &q, accuracy).alpha) {
            // `max` and `min` pass over a NaN.
            moved[row] = (moved[row] + change).max(-0.5 * room(row)).min(0.5 * room(row));
        }
        let sum = |row: usize| two_sum(alpha[row], moved[row]);
        weights = (0..alpha.len()).map(|row| (row, sum(row).0)).collect();
        weights.remainders = free.iter().map(|&row| (row, sum(row).1)).collect();
    }
    weights
}
