//! The bias: how the objective treats it, and the best one for a given w.

use crate::{DatasetView, Label};

/// Sums of row weights that differ by less than this share differ only in their rounding.
const TIED_WEIGHT: f64 = 1e-13;

/// How the objective treats b.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bias {
    /// ½‖w‖²: the SVM.
    Free,
    /// ½‖w‖² + ½b²/lift²: a plane through the origin of the rows (lift, x), whose margin is ρ.
    Lifted(f64),
}

impl Bias {
    /// The coefficient of ½b² in the primal objective.
    #[inline(always)]
    pub fn primal_weight(self) -> f64 {
        match self {
            Self::Free => 0.0,
            Self::Lifted(lift) => 1.0 / (lift * lift),
        }
    }

    /// The coefficient of ½(Σαy)² in the dual objective. A free bias holds that sum at zero.
    #[inline(always)]
    pub fn dual_weight(self) -> f64 {
        match self {
            Self::Free => 0.0,
            Self::Lifted(lift) => lift * lift,
        }
    }
}

/// The middle of the biases that are best for the given products w·x.
///
/// Each hinge bends where b = y − w·x, and the slope of their sum rises there by the row's weight,
/// from minus the weight of the positive rows. So it is least where the bends add up to that.
pub(super) fn middle_bias(data: &DatasetView, products: &[f64]) -> f64 {
    let bends = products.iter().zip(data.labels()).map(|(product, label)| label.sign() - product);
    let Some(weights) = data.weights() else {
        let mut bends = Vec::from_iter(bends);
        let (before, &mut high, _) =
            bends.select_nth_unstable_by(data.count(Label::Positive), f64::total_cmp);
        return before.iter().copied().fold(f64::NEG_INFINITY, f64::max).midpoint(high);
    };
    let mut bends = Vec::from_iter(bends.zip(0..).filter(|&(_, row)| weights[row] > 0.0));
    bends.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    // The slope is the weight of the negative rows up to a bend, less that of the positive rows
    // after it. Neither sum cancels.
    let weight_in = |class, row: usize| f64::from(data.labels()[row] == class) * weights[row];
    let mut falling = vec![0.0; bends.len()];
    for place in (1..bends.len()).rev() {
        falling[place - 1] = falling[place] + weight_in(Label::Positive, bends[place].1);
    }
    let (mut rising, mut low) = (0.0, f64::INFINITY);
    for (&(bend, row), falling) in bends.iter().zip(falling) {
        rising += weight_in(Label::Negative, row);
        if rising >= falling * (1.0 - TIED_WEIGHT) {
            low = low.min(bend);
        }
        if rising > falling * (1.0 + TIED_WEIGHT) {
            return low.midpoint(bend);
        }
    }
    low
}
