//! The perceptron learning algorithm (PLA) and Pocket.
//!
//! Both make exactly the updates of the plain loops in [`textbook`], only sooner.

mod errors;
mod mistakes;
mod pocket;
mod running;
mod screen;
#[cfg(test)]
mod tests;
pub mod textbook;

use rand::seq::SliceRandom;

use crate::random::Rng;
use crate::simd::{Kernel, WithKernel, with_best_kernel};
use crate::{DatasetView, Hyperplane};
use mistakes::Mistakes;
use pocket::Keeper;

/// The order in which rows are searched for the next mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// As stored, going on after the last mistake.
    Cyclic,
    /// Cyclic, over one seeded permutation.
    Shuffled,
    /// Uniform among the current mistakes: rows are drawn until one is a mistake, and after as
    /// many misses as there are rows, one is picked from a list of all mistakes.
    Random,
}

impl Order {
    /// The rows in the order of one cycle, unless that is the stored order.
    fn permutation(self, rows: usize, rng: &mut Rng) -> Option<Vec<usize>> {
        (self == Self::Shuffled).then(|| {
            let mut permutation: Vec<usize> = (0..rows).collect();
            permutation.shuffle(rng);
            permutation
        })
    }
}

/// Why a run stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// No row is a mistake.
    Converged,
    /// The updates were used up with a mistake left.
    Capped,
}

/// The outcome of PLA or Pocket.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The weights that the algorithm returns.
    pub plane: Hyperplane,
    /// How many updates it made.
    pub updates: u64,
    /// Why it stopped.
    pub stop: Stop,
}

impl Fit {
    /// Whether the plane separates the training rows.
    pub fn converged(&self) -> bool {
        self.stop == Stop::Converged
    }
}

/// One update, as an observer sees it.
#[derive(Clone, Copy, Debug)]
pub struct Update<'a> {
    /// The count of updates, this one included.
    pub number: u64,
    /// The row that was a mistake.
    pub row: usize,
    /// The weights after the update.
    pub plane: &'a Hyperplane,
    /// For Pocket, the best weights so far and their number of training errors.
    pub pocket: Option<(&'a Hyperplane, usize)>,
}

/// The perceptron learning algorithm: from zero weights, find a row where y·score > 0 does not
/// hold, add y·(1, x), and repeat until there is none.
///
/// ```
/// use marginlab_core::{Dataset, Hyperplane, Label::*, Pla};
///
/// let data = Dataset::from_rows([([1.0], Negative), ([2.0], Positive)])?;
/// let mut rows = Vec::new();
/// let fit = Pla::default().fit_observed(&data, |update| rows.push(update.row));
/// assert_eq!((fit.updates, fit.plane), (13, Hyperplane::new([2.0], -3.0)));
/// assert_eq!(rows[..3], [0, 1, 0]);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pla {
    /// How the next mistake is found. Cyclic by default.
    pub order: Order,
    /// The cap on updates. Ten million by default.
    pub max_updates: u64,
    /// The seed of the shuffled and random orders.
    pub seed: u64,
}

impl Default for Pla {
    fn default() -> Self {
        Self { order: Order::Cyclic, max_updates: 10_000_000, seed: 0 }
    }
}

impl Pla {
    /// Runs until no row is a mistake, or to the cap.
    pub fn fit(self, data: &DatasetView) -> Fit {
        Run::new(self, data, false, None).start()
    }

    /// As [`Self::fit`], calling `observer` after each update.
    pub fn fit_observed(self, data: &DatasetView, mut observer: impl FnMut(Update)) -> Fit {
        Run::new(self, data, false, Some(&mut observer)).start()
    }
}

/// PLA's updates, keeping the weights that had the fewest training errors after an update: the
/// earliest among equals, or the last weights if PLA converges.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pocket {
    /// How the next mistake is found. Random by default.
    pub order: Order,
    /// The budget of updates. Ten thousand by default.
    pub max_updates: u64,
    /// The seed of the shuffled and random orders.
    pub seed: u64,
}

impl Default for Pocket {
    fn default() -> Self {
        Self { order: Order::Random, max_updates: 10_000, seed: 0 }
    }
}

impl Pocket {
    /// The PLA that makes the very same updates, and returns the last weights.
    pub fn pla(self) -> Pla {
        Pla { order: self.order, max_updates: self.max_updates, seed: self.seed }
    }

    /// Runs until no row is a mistake, or to the end of the budget.
    pub fn fit(self, data: &DatasetView) -> Fit {
        Run::new(self.pla(), data, true, None).start()
    }

    /// As [`Self::fit`], calling `observer` after each update.
    pub fn fit_observed(self, data: &DatasetView, mut observer: impl FnMut(Update)) -> Fit {
        Run::new(self.pla(), data, true, Some(&mut observer)).start()
    }
}

type Observer<'a> = &'a mut dyn FnMut(Update);

/// The loop that both algorithms share.
struct Run<'a> {
    pla: Pla,
    data: &'a DatasetView<'a>,
    pocket: Option<Keeper<'a>>,
    observer: Option<Observer<'a>>,
}

impl<'a> Run<'a> {
    fn new(
        pla: Pla,
        data: &'a DatasetView<'a>,
        pocket: bool,
        observer: Option<Observer<'a>>,
    ) -> Self {
        Self { pla, data, pocket: pocket.then(|| Keeper::new(data)), observer }
    }

    fn start(self) -> Fit {
        with_best_kernel(self)
    }
}

impl WithKernel for Run<'_> {
    type Output = Fit;

    #[inline(always)]
    fn run<K: Kernel>(mut self, kernel: K) -> Fit {
        let data = self.data;
        let mut mistakes = Mistakes::new(data, self.pla);
        let mut fit =
            Fit { plane: Hyperplane::zero(data.features()), updates: 0, stop: Stop::Converged };
        while let Some(row) = mistakes.next(kernel, &fit.plane) {
            if fit.updates == self.pla.max_updates {
                fit.stop = Stop::Capped;
                fit.plane = self.pocket.map_or(fit.plane, Keeper::into_best);
                break;
            }
            fit.plane.add(data.row(row), data.sign(row));
            fit.updates += 1;
            if let Some(pocket) = &mut self.pocket {
                pocket.offer(kernel, &fit.plane, row);
            }
            if let Some(observer) = &mut self.observer {
                observer(Update {
                    number: fit.updates,
                    row,
                    plane: &fit.plane,
                    pocket: self.pocket.as_ref().map(Keeper::best),
                });
            }
        }
        fit
    }
}

#[inline(always)]
fn is_mistake(data: &DatasetView, plane: &Hyperplane, row: usize) -> bool {
    data.sign(row) * (data.row(row).dot(&plane.weights) + plane.bias) <= 0.0
}

/// Not the same as a mistake: a negative row with a score of zero is predicted correctly.
#[inline(always)]
fn is_error(data: &DatasetView, plane: &Hyperplane, row: usize) -> bool {
    plane.predict(data.row(row)) != data.labels()[row]
}
