//! The bound on PLA's updates in E passes over any rows, separable or not.
//!
//! For lifted weights u, let a = K·‖u‖ with K = R·√(1 + 2θ), and H = E·Σ max(0, 1 − y·u·z). The
//! updates M obey M ≤ H + a·√M. The best u trades its norm against its hinge loss, and so is the
//! soft SVM through the lifted origin for some C.

use crate::svm::LiftedSoftSvm;
use crate::{DatasetView, Hyperplane, Monitor};

/// Part of the answer. The search ends within this factor of the least bound.
const NEARLY: f64 = 1.01;
/// Speed only. The relative duality gap of each solve, which is well inside [`NEARLY`].
const TOLERANCE: f64 = 1e-3;
/// A guard: the search for C takes a handful of solves.
const MAX_SOLVES: usize = 40;
/// Speed only. The first C, as a share of E/K², which the best C never exceeds.
const FIRST_SHARE: f64 = 0.4;
/// Speed only. C changes by at most this factor at a time.
const LONGEST_STEP: f64 = 30.0;

pub(super) struct NoisyBound<'a> {
    pub data: &'a DatasetView<'a>,
    pub lift: f64,
    /// K
    pub reach: f64,
    /// E
    pub passes: f64,
}

impl NoisyBound<'_> {
    /// The least bound over u, or `known` if that is less.
    pub fn least(&self, known: f64, monitor: &dyn Monitor) -> f64 {
        // u = 0 allows an update at every visit.
        let mut least = known.min(self.passes * self.data.rows() as f64);
        let greatest_c = self.passes / self.reach.powi(2);
        if !greatest_c.is_normal() {
            return least;
        }
        let mut path = LiftedSoftSvm::new(self.data, self.lift, monitor);
        let (mut c, mut floor) = (FIRST_SHARE * greatest_c, 0.0f64);
        let (mut too_low, mut too_high) = (None, None);
        for _ in 0..MAX_SOLVES {
            let (plane, dual, alpha_sum) = path.solve(c, TOLERANCE);
            least = least.min(self.of(&plane));
            // The dual weights, scaled by E/C, bound H from below by A − V·‖u‖. It follows that no
            // u gives less than both A and (K·A/V)², and these meet at the best C.
            let total = self.passes / c * alpha_sum;
            let length = self.passes / c * (2.0 * (alpha_sum - dual)).max(0.0).sqrt();
            let excess = length / (self.reach * total.sqrt());
            floor = floor.max(total / excess.powi(2).max(1.0));
            if least <= NEARLY * floor || path.is_stopped() || excess.is_nan() {
                break;
            }
            let step = excess.clamp(1.0 / LONGEST_STEP, LONGEST_STEP).ln();
            *(if step > 0.0 { &mut too_low } else { &mut too_high }) = Some((c.ln(), step));
            c = match (too_low, too_high) {
                (Some(low), Some(high)) => between(low, high).exp(),
                // Overshooting finds the other side sooner.
                _ => (c * (2.0 * step).exp()).min(greatest_c),
            };
        }
        least
    }

    /// The bound that `plane` gives, rounded up.
    fn of(&self, plane: &Hyperplane) -> f64 {
        let a = self.reach * self.norm(plane);
        let rounding = (self.data.rows() + self.data.features() + 16) as f64 * f64::EPSILON;
        let hinge = |margin: f64| (1.0 + rounding * a - margin).max(0.0);
        let loss = self.passes * plane.margins(self.data).into_iter().map(hinge).sum::<f64>();
        ((a + (a * a + 4.0 * loss).sqrt()) / 2.0).powi(2) * (1.0 + rounding)
    }

    fn norm(&self, plane: &Hyperplane) -> f64 {
        plane.norm().hypot(if plane.bias == 0.0 { 0.0 } else { plane.bias / self.lift })
    }
}

/// Where the line through two points of opposite sign crosses zero, but not too near either.
fn between((low, above): (f64, f64), (high, below): (f64, f64)) -> f64 {
    low + (high - low) * (above / (above - below)).clamp(0.1, 0.9)
}
