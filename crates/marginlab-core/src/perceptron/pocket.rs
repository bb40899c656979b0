//! The perceptron that keeps its best weights.

use super::run::{Keep, Observer, Run};
use super::{Fit, Order, Pla, Update};
use crate::simd::{WithKernel, with_best_kernel};
use crate::{DatasetView, Error, Monitor, Solver, Unwatched, costs};

/// Gallant's Pocket: PLA's updates, keeping the weights that had the fewest training errors after
/// an update: the earliest among equals, or the last weights if PLA converges.
///
/// Where rows have weights, an error counts as its row's weight, and rows of weight 0 are left out.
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
    /// The PLA that makes the very same updates, and returns the last weights.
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

    /// Runs until no row is a mistake, or to the end of its updates or passes.
    pub fn fit(self, data: &DatasetView) -> Fit {
        self.solve(data, &Unwatched)
    }

    /// As [`Self::fit`], calling `observer` after each update.
    pub fn fit_observed(self, data: &DatasetView, mut observer: impl FnMut(Update)) -> Fit {
        self.solve_observed(data, &Unwatched, &mut observer)
    }

    /// As [`Solver::solve`], calling `observer` after each update.
    pub fn solve_observed(
        &self,
        data: &DatasetView,
        monitor: &dyn Monitor,
        observer: &mut dyn FnMut(Update),
    ) -> Fit {
        match costs::rows_that_count(data) {
            None => with_best_kernel(self.job(data, monitor, Some(observer))),
            Some(rows) => self.solve_observed(&data.select(&rows), monitor, &mut |update| {
                observer(Update { row: rows[update.row], ..update });
            }),
        }
    }

    pub(super) fn job<'a>(
        self,
        data: &'a DatasetView<'a>,
        monitor: &'a dyn Monitor,
        observer: Observer,
    ) -> impl WithKernel<Output = Fit> {
        Run { pla: self.pla(), keep: Keep::Best, data, monitor, observer }
    }
}

impl Solver for Pocket {
    type Solution = Fit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> Fit {
        match costs::rows_that_count(data) {
            None => with_best_kernel(self.job(data, monitor, None)),
            Some(rows) => self.solve(&data.select(&rows), monitor),
        }
    }
}
