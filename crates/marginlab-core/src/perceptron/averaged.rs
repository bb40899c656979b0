//! The perceptron that keeps the mean of its weights.

use super::run::entry_points;
use super::{Order, Pla};
use crate::Error;

/// Freund and Schapire's averaged perceptron: PLA's updates for whole passes, returning the mean
/// of the weights after each visit to a row.
///
/// It has converged if neither the last weights nor the mean make a mistake.
///
/// ```
/// use marginlab_core::{Averaged, Dataset, Hyperplane, Label::*, Order};
///
/// // (b, w) is (−1, −1) after the first visit, and (0, 1) after the second.
/// let data = Dataset::from_rows([([1.0], Negative), ([2.0], Positive)])?;
/// let fit = Averaged { order: Order::Cyclic, passes: 1, ..Averaged::default() }.fit(&data);
/// assert_eq!(fit.plane, Hyperplane::new([0.0], -0.5));
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Averaged {
    /// Shuffled, the default, or cyclic. [`Self::check`] refuses the others, which have no passes,
    /// and a fit takes them as shuffled.
    pub order: Order,
    /// The number of passes over the rows. Ten by default.
    pub passes: u64,
    /// The seed of the shuffled order.
    pub seed: u64,
    /// As [`Pla::threshold`].
    pub threshold: f64,
    /// As [`Pla::lift`].
    pub lift: f64,
}

impl Default for Averaged {
    fn default() -> Self {
        let Pla { seed, threshold, lift, .. } = Pla::default();
        Self { order: Order::Shuffled, passes: 10, seed, threshold, lift }
    }
}

impl Averaged {
    /// The PLA that makes the very same updates, and returns the last weights.
    pub fn pla(self) -> Pla {
        let Self { order, passes, seed, threshold, lift } = self;
        let order = if order.has_passes() { order } else { Order::Shuffled };
        Pla { order, max_updates: u64::MAX, seed, passes: Some(passes), threshold, lift }
    }

    /// Checks the parameters.
    ///
    /// # Errors
    /// As [`Pla::check`], and for an order without passes.
    pub fn check(&self) -> Result<(), Error> {
        if self.order.has_passes() { self.pla().check() } else { Err(Error::OrderWithoutPasses) }
    }
}

entry_points!(Averaged, Averaged::pla, Mean);
