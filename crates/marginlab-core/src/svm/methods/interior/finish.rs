//! From a point inside the bounds to a certificate: dual weights that are exactly zero off the
//! margin, or a witness that the hulls meet.

use super::path::Path;
use super::refinement::{CORRECTION_REDUCTION, compensated_dual_sum, refine};
use super::system::Accuracy;
use crate::Hyperplane;
use crate::svm::point::{Outcome, Point};
use crate::svm::{Bias, certificate};
use crate::vector::{self, clip};

// The certificate judges the result, so these affect only whether and how soon it is reached.
/// A row is clearly off the margin beyond this slack.
const OFF_MARGIN: f64 = 1e-3;
/// The most corrections with one factorisation.
const MAX_CORRECTIONS: usize = 6;
/// Corrections go on while each leaves at most this share of the error.
const GAINING: f64 = 0.5;
/// Conjugate gradients shrink the error by this factor for a witness, which must be right to the last digits.
const WITNESS_REDUCTION: f64 = 1e-6;
/// A witness's Θ·α, as a share of ‖x‖². A correction leaves about this much of Σαyx.
const WITNESS_THETA: f64 = 1e-11;

impl Path<'_> {
    /// Puts each α that is nearly at a bound on it, and moves the others to restore w = Σαyx.
    pub(super) fn finish(&mut self, tolerance: f64) -> Point {
        let (problem, rows) = (self.problem, self.margins.len());
        // With Θ = (Σ α·s)/α², no correction that the gap allows takes a weight past its bound.
        let (mut alpha, mut theta) = (self.alpha().to_vec(), self.theta(rows as f64));
        let mean = self.total() / rows as f64;
        for bound in &self.bounds {
            for (row, alpha) in alpha.iter_mut().enumerate() {
                let (slack, typical) = (bound.slack[row], mean.min(problem.caps[row]));
                // Near the margin, only if a step of coordinate descent would do the same.
                let scale = if slack > OFF_MARGIN { typical } else { typical.min(1.0 / self.unit) };
                if bound.distance[row] < slack * scale {
                    *alpha = if bound.sign > 0.0 { 0.0 } else { problem.caps[row] };
                    theta[row] = f64::INFINITY;
                }
            }
        }
        let can_move = theta.iter().any(|theta| theta.is_finite()) && self.system.factorise(theta);
        let found = self.corrected(alpha, can_move, tolerance);
        if problem.is_settled_by(&found) {
            return found;
        }
        refine(problem, Some(&found), tolerance).or_better(found, tolerance)
    }

    /// The current point, with its weights moved towards w = Σαyx by the last factorisation. Beside
    /// a large feature, the least departure from that leaves no bound at all.
    pub(super) fn nearly_feasible(&mut self) -> Point {
        let (problem, alpha) = (self.problem, self.alpha().to_vec());
        let plain = problem.evaluate(&self.plane, &alpha, &self.margins, 0.0);
        if plain.dual > 0.0 || plain.primal.is_infinite() {
            return plain;
        }
        self.corrected(alpha, true, 0.0)
    }

    /// The best point that moving the weights by the last factorisation gives, if they `can_move`.
    fn corrected(&mut self, mut alpha: Vec<f64>, can_move: bool, tolerance: f64) -> Point {
        let problem = self.problem;
        let dual_sum = |alpha: &[f64]| compensated_dual_sum(problem, alpha);
        let mut next = || {
            if can_move {
                let q = problem.stationarity(&self.plane, &dual_sum(&alpha));
                self.correct(&mut alpha, &q, CORRECTION_REDUCTION);
            }
            problem.evaluate_with(&self.plane, &alpha, &self.margins, tolerance, dual_sum)
        };
        let mut best = next();
        for _ in 1..MAX_CORRECTIONS {
            let error = best.primal - best.dual;
            if problem.is_settled_by(&best) || !can_move {
                break;
            }
            best = next().or_better(best, tolerance);
            if best.primal - best.dual > GAINING * error {
                break;
            }
        }
        best
    }

    /// Changes `alpha` as little as Θ allows, so that Σαy·(x, 1) grows by `q`.
    fn correct(&mut self, alpha: &mut [f64], q: &Hyperplane, reduction: f64) {
        let accuracy = Accuracy { importance: alpha, allowed: 0.0, reduction };
        let changes = self.system.solve(&vec![0.0; alpha.len()], q, accuracy).alpha;
        for ((alpha, change), &cap) in alpha.iter_mut().zip(changes).zip(self.problem.caps) {
            *alpha = clip(*alpha + change, cap);
        }
    }

    /// Where no plane separates, the α of the rows in the overlap grow without end while Σαyx does
    /// not. This drops the other rows, and moves those weights until the sum is zero.
    pub(super) fn witness(&mut self) -> Option<Point> {
        let problem = self.problem;
        let largest = vector::largest_magnitude(self.alpha());
        // Half-way, on a log scale, between the weights that grow and those that do not.
        let floor = largest * (problem.inner(&self.plane, &self.plane) / self.total()).sqrt();
        let kept = |&alpha: &f64| if alpha > floor { alpha / largest } else { 0.0 };
        let mut alpha = Vec::from_iter(self.alpha().iter().map(kept));
        let theta = alpha.iter().map(|alpha| WITNESS_THETA * self.unit / alpha).collect();
        if !self.system.factorise(theta) {
            return None;
        }
        let (mut last, (_, radius)) = (f64::INFINITY, problem.data.row_limits());
        for _ in 0..MAX_CORRECTIONS {
            let q = compensated_dual_sum(problem, &alpha).scaled(-1.0);
            self.correct(&mut alpha, &q, WITNESS_REDUCTION);
            let weights = alpha.iter().copied().enumerate().collect();
            let ceiling = certificate::ceiling(problem.data, &weights, Bias::Free, radius);
            if ceiling.hulls_meet {
                return Some(Point { alpha, outcome: Outcome::Overlap, ..problem.origin() });
            }
            if ceiling.margin_at_most >= GAINING * last {
                break;
            }
            last = ceiling.margin_at_most;
        }
        None
    }
}
