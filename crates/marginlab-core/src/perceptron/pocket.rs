//! The perceptron that keeps its best weights.

use super::run::entry_points;
use super::{Order, Pla};
use crate::Error;

/// Gallant's Pocket: PLA's updates, keeping the weights that had the fewest training errors after
/// an update: the earliest among equals, or the last weights if PLA converges.
///
/// Where rows have weights, an error counts as its row's weight, and rows of weight 0 are left out.
/// The random order draws each mistake in proportion to its weight, as if the row were there so many
/// times. The other orders keep their path, and the weights only choose among its planes.
///
/// ```
/// use marginlab_core::{Dataset, Label::*, Pocket};
///
/// let rows = [([1.0], Negative), ([2.0], Positive), ([3.0], Negative), ([4.0], Positive)];
/// let data = Dataset::from_rows(rows)?;
/// let fit = Pocket { max_updates: 500, ..Pocket::default() }.fit(&data);
/// assert!(!fit.converged());
/// assert_eq!(fit.plane.errors(&data), 1);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pocket {
    /// How the next mistake is found. Random by default.
    pub order: Order,
    /// The budget of updates. Ten thousand by default.
    pub max_updates: u64,
    /// The seed of the shuffled and random orders.
    pub seed: u64,
    /// As [`Pla::passes`].
    pub passes: Option<u64>,
    /// As [`Pla::threshold`].
    pub threshold: f64,
    /// As [`Pla::lift`].
    pub lift: f64,
}

impl Default for Pocket {
    fn default() -> Self {
        let Pla { seed, passes, threshold, lift, .. } = Pla::default();
        Self { order: Order::Random, max_updates: 10_000, seed, passes, threshold, lift }
    }
}

impl Pocket {
    /// The PLA that makes the very same updates on rows without weights, and returns the last weights.
    pub fn pla(self) -> Pla {
        let Self { order, max_updates, seed, passes, threshold, lift } = self;
        Pla { order, max_updates, seed, passes, threshold, lift }
    }

    /// Checks the parameters.
    ///
    /// # Errors
    /// As [`Pla::check`].
    pub fn check(&self) -> Result<(), Error> {
        self.pla().check()
    }
}

entry_points!(Pocket, Pocket::pla, Best);
