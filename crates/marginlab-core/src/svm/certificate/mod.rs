//! What a plane and dual weights prove, whichever method found them.
//!
//! Every answer passes through here, on the caller's own rows. Each bound allows for its own
//! rounding, so it holds in exact arithmetic and on any CPU. The allowance is the textbook one: a sum
//! of n products, in any order, is off by under n·ε times the sum of their magnitudes (Higham,
//! *Accuracy and Stability of Numerical Algorithms*, §3.1). Where that would be too coarse, the sums
//! are [compensated](crate::compensated).

mod hulls;
mod margin;
mod soft;

pub(super) use hulls::{DualSum, ceiling};
pub(super) use margin::{AGREEMENT, MarginCertificate};
pub(super) use soft::SoftCertificate;

use crate::Matrix;

/// The few roundings that surround a sum: of a bias, a scale, or a factor of each term.
const FEW_ROUNDINGS: usize = 8;

/// The share of its terms' magnitudes by which a plain sum of so many may be off.
fn sum_rounding(terms: usize) -> f64 {
    (terms + FEW_ROUNDINGS) as f64 * f64::EPSILON
}

/// Bounds the rounding of any row's plain score.
#[derive(Clone, Copy)]
pub(super) struct ScoreRounding {
    share: f64,
    /// No row is longer.
    radius: f64,
}

impl ScoreRounding {
    pub fn new(rows: &Matrix) -> Self {
        let (longest, radius) = rows.row_limits();
        Self { share: sum_rounding(longest), radius }
    }

    /// For a plane with this ‖w‖ and this b.
    #[inline(always)]
    pub fn of(self, norm: f64, bias: f64) -> f64 {
        self.share * (self.radius * norm + bias.abs()) + f64::MIN_POSITIVE
    }
}
