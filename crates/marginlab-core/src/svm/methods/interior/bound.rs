//! A bound on the dual weights, and the variable that is complementary to it.

use crate::vector::least_of;

/// One bound on all the α, with the variable that is complementary to it.
pub(super) struct Bound {
    /// +1 for α ≥ 0, and −1 for α ≤ cap.
    pub sign: f64,
    /// α, or cap − α.
    pub distance: Vec<f64>,
    /// s, or ξ.
    pub slack: Vec<f64>,
}

impl Bound {
    /// Δs or Δξ, by which distance·slack reaches `targets`, to first order.
    pub fn slack_changes(&self, targets: &[f64], alpha_changes: &[f64]) -> Vec<f64> {
        let rows = self.distance.iter().zip(&self.slack).zip(targets).zip(alpha_changes);
        rows.map(|(((distance, slack), target), change)| {
            (target - slack * self.sign * change) / distance - slack
        })
        .collect()
    }

    /// The longest step that keeps both variables positive.
    pub fn longest_step(&self, alpha_changes: &[f64], slack_changes: &[f64]) -> f64 {
        let steepest = least_of([&self.distance, alpha_changes], |[distance, change]| {
            self.sign * change / distance
        })
        .min(least_of([&self.slack, slack_changes], |[slack, change]| change / slack));
        1.0 / (-steepest).max(0.0)
    }
}
