//! The soft-margin SVM.

use super::frame::Frame;
use super::iterative::{self, Problem, relative_gap};
use super::{Bias, DualWeights, hard};
use crate::error::require;
use crate::vector::sum_of;
use crate::{DatasetView, Error, Hyperplane, Label};

/// min ½‖w‖² + C·Σ max(0, 1 − y·(w·x + b)), with a free bias, solved to a relative duality gap.
///
/// ```
/// use marginlab_core::{Dataset, Label::*, SoftSvm};
///
/// let data = Dataset::from_rows([([999.0], Negative), ([1001.0], Positive)])?;
/// let fit = SoftSvm::new(1.0)?.fit(&data);
/// assert!(fit.optimal);
/// assert!((fit.plane.weights[0] - 1.0).abs() < 1e-9 && (fit.plane.bias + 1000.0).abs() < 1e-6);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SoftSvm {
    pub(super) c: f64,
    tolerance: f64,
}

/// A soft-margin plane, with the proof of how good it is.
#[derive(Clone, Debug, PartialEq)]
pub struct SoftFit {
    /// The plane. Where several biases are equally good, it has the middle one.
    pub plane: Hyperplane,
    /// The C that it was fitted with.
    pub c: f64,
    /// The objective of `plane` on the training rows.
    pub objective: f64,
    /// The optimum is at least `objective`·(1 − `gap`).
    pub gap: f64,
    /// Whether `gap` is within the tolerance.
    pub optimal: bool,
    /// The weights that prove `gap`.
    pub dual: DualWeights,
}

impl Default for SoftSvm {
    /// C = 1, to a gap of 10⁻⁶.
    fn default() -> Self {
        Self { c: 1.0, tolerance: 1e-6 }
    }
}

impl SoftSvm {
    /// The SVM with this price on margin violations.
    ///
    /// # Errors
    /// Unless 10⁻³⁰ ≤ `c` ≤ 10³⁰.
    pub fn new(c: f64) -> Result<Self, Error> {
        let c = require((1e-30..=1e30).contains(&c), "c", c, "from 1e-30 to 1e30")?;
        Ok(Self { c, ..Self::default() })
    }

    /// The same SVM, solved to this relative duality gap.
    ///
    /// # Errors
    /// Unless 0 < `tolerance` < 1.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self, Error> {
        let valid = 0.0 < tolerance && tolerance < 1.0;
        Ok(Self {
            tolerance: require(valid, "tolerance", tolerance, "above 0 and below 1")?,
            ..self
        })
    }

    /// C
    pub fn c(self) -> f64 {
        self.c
    }

    /// The relative duality gap to reach.
    pub fn tolerance(self) -> f64 {
        self.tolerance
    }

    /// Finds the plane. If all rows share a label, it predicts that label.
    pub fn fit(self, data: &DatasetView) -> SoftFit {
        if let Some(class) = data.only_class() {
            let (plane, dual) = (hard::constant(data, class), DualWeights::default());
            return SoftFit { plane, c: self.c, objective: 0.0, gap: 0.0, optimal: true, dual };
        }
        let frame = Frame::new(data, true);
        let caps = vec![self.c; data.rows()];
        // The rest of the tolerance is for the rounding of the way back from the frame.
        let found = iterative::solve(
            &Problem::new(frame.data(), &caps, Bias::Free),
            None,
            0.8 * self.tolerance,
        );
        let solved = frame.restore(found.plane);

        let (mut plane, mut objective) = self.with_middle_bias(data, solved.weights.clone());
        // Where C is huge, the rounding of a score is costly if it falls inside the margin.
        // Stretching the plane by a hair lands the support rows on the safe side.
        let mut hair = f64::EPSILON * (1.0 + solved.bias.abs());
        while relative_gap(objective, found.dual) > self.tolerance && hair < 1e-3 {
            let stretched = self.with_middle_bias(data, solved.clone().scaled(1.0 + hair).weights);
            if stretched.1 < objective {
                (plane, objective) = stretched;
            }
            hair *= 4.0;
        }
        let gap = relative_gap(objective, found.dual);
        let dual = found.alpha.into_iter().enumerate().collect();
        SoftFit { plane, c: self.c, objective, gap, optimal: gap <= self.tolerance, dual }
    }

    /// The best plane with these weights, and its objective.
    fn with_middle_bias(self, data: &DatasetView, weights: Vec<f64>) -> (Hyperplane, f64) {
        // Each hinge bends where b = y − w·x, and the slope of their sum rises by one there, from
        // minus the number of positive rows. So it is flat just after that many bends.
        let mut products = data.products(&weights);
        let rows = || products.iter().zip(data.labels());
        let mut bends = Vec::from_iter(rows().map(|(product, label)| label.sign() - product));
        let (before, &mut high, _) =
            bends.select_nth_unstable_by(data.count(Label::Positive), f64::total_cmp);
        let low = before.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let plane = Hyperplane::new(weights, low.midpoint(high));

        for (product, label) in products.iter_mut().zip(data.labels()) {
            *product = label.sign() * (*product + plane.bias);
        }
        let hinges = sum_of([&products], |[margin]| (1.0 - margin).max(0.0));
        let objective = 0.5 * plane.norm().powi(2) + self.c * hinges;
        (plane, objective)
    }
}
