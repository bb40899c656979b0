//! The perceptron that keeps its best weights.

use super::errors::ErrorCounter;
use super::rule::Rule;
use super::run::{Keeper, Observer, Run};
use super::{Fit, Order, Pla, Update};
use crate::costs::{self, Cost};
use crate::simd::{Kernel, WithKernel, with_best_kernel};
use crate::{DatasetView, Error, Hyperplane, Monitor, Solver, Unwatched};

/// Speed only. Adding a stored value to a weight takes as long as copying this many weights.
const COPIES_PER_ADDITION: usize = 8;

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
        let keeper = Best::new(data, Rule::new(data, self.lift, 0.0));
        Run { pla: self.pla(), data, keeper, monitor, observer }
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

struct Best<'a> {
    data: &'a DatasetView<'a>,
    rule: Rule,
    counter: ErrorCounter<'a>,
    plane: Hyperplane,
    errors: Cost,
    /// The rows added since `plane` was taken, while replaying them is cheaper than a copy.
    pending: Vec<usize>,
    replay_limit: usize,
}

impl<'a> Best<'a> {
    fn new(data: &'a DatasetView<'a>, rule: Rule) -> Self {
        let additions = (COPIES_PER_ADDITION * data.stored_values()).max(1);
        Self {
            data,
            rule,
            counter: ErrorCounter::new(data, rule),
            plane: Hyperplane::zero(data.features()),
            errors: Cost::MAX,
            pending: Vec::new(),
            replay_limit: data.rows() * data.features() / additions,
        }
    }
}

impl Keeper for Best<'_> {
    #[inline(always)]
    fn rows_scored(&self) -> u64 {
        self.data.rows() as u64
    }

    #[inline(always)]
    fn updated(&mut self, kernel: impl Kernel, plane: &Hyperplane, row: usize, _: u64) {
        if self.pending.len() <= self.replay_limit {
            self.pending.push(row);
        }
        let errors = self.counter.count_up_to(kernel, plane, row, self.errors);
        if errors >= self.errors {
            return;
        }
        self.errors = errors;
        if self.pending.len() <= self.replay_limit {
            for &row in &self.pending {
                self.rule.add(self.data, &mut self.plane, row, 1.0);
            }
        } else {
            self.plane.weights.copy_from_slice(&plane.weights);
            self.plane.bias = plane.bias;
        }
        self.pending.clear();
    }

    fn kept(&mut self, _: &Hyperplane) -> Option<&Hyperplane> {
        Some(&self.plane)
    }

    fn finish(self, last: Fit, _: impl FnOnce(&Hyperplane) -> bool) -> Fit {
        if last.converged() { last } else { Fit { plane: self.plane, ..last } }
    }
}
