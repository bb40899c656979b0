//! The perceptron that keeps its last weights.

use std::ops::RangeInclusive;

use super::Order;
use super::run::entry_points;
use crate::Error;
use crate::error::require;

/// These keep lift² and θ·R², and any sum of them, well within `f64`.
const LIFTS: RangeInclusive<f64> = 1e-60..=1e60;
const THRESHOLDS: RangeInclusive<f64> = 0.0..=1e12;

/// The perceptron learning algorithm: from zero weights, find a row where y·score > θ·R² does not
/// hold, add y·(lift, x) to the lifted weights, and repeat until there is none.
///
/// ```
/// use marginlab_core::{Dataset, Hyperplane, Label::*, Pla};
///
/// let data = Dataset::from_rows([([1.0], Negative), ([2.0], Positive)])?;
/// let mut rows = Vec::new();
/// let fit = Pla::default().fit_observed(&data, |update| rows.push(update.row));
/// assert_eq!((fit.updates, fit.plane), (13, Hyperplane::new([2.0], -3.0)));
/// assert_eq!(rows[..3], [0, 1, 0]);
///
/// let online = Pla { passes: Some(1), ..Pla::default() }.fit(&data);
/// assert_eq!((online.updates, online.converged()), (2, false));
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pla {
    /// How the next mistake is found. Cyclic by default.
    pub order: Order,
    /// The cap on updates. Ten million by default.
    pub max_updates: u64,
    /// The seed of the shuffled and random orders.
    pub seed: u64,
    /// The most passes over the rows, for an order that [has them](Order::has_passes).
    pub passes: Option<u64>,
    /// θ, 0 by default. A row is a mistake unless y·score > θ·R².
    pub threshold: f64,
    /// 1 by default. An update moves the bias by its square, so with 0 there is no bias.
    pub lift: f64,
}

impl Default for Pla {
    fn default() -> Self {
        Self {
            order: Order::Cyclic,
            max_updates: 10_000_000,
            seed: 0,
            passes: None,
            threshold: 0.0,
            lift: 1.0,
        }
    }
}

impl Pla {
    /// Checks the parameters.
    ///
    /// # Errors
    /// If `passes` is 0, or `threshold` or `lift` is negative or extreme.
    pub fn check(&self) -> Result<(), Error> {
        require(self.passes != Some(0), "passes", 0.0, "at least 1")?;
        let Self { lift, threshold, .. } = *self;
        require(lift == 0.0 || LIFTS.contains(&lift), "lift", lift, "0, or from 1e-60 to 1e60")?;
        require(THRESHOLDS.contains(&threshold), "threshold", threshold, "from 0 to 1e12")?;
        Ok(())
    }

    /// How many visits to rows its passes allow.
    pub(super) fn last_visit(self, rows: usize) -> u64 {
        match self.passes {
            Some(passes) if self.order.has_passes() => passes.saturating_mul(rows as u64),
            Some(_) | None => u64::MAX,
        }
    }
}

entry_points!(Pla, std::convert::identity, Last);
