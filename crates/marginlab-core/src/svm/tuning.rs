//! The choice of C by cross-validation.

use super::driver::{self, Earlier};
use super::presolve::Presolved;
use super::problem::{CLEAR_OF_CAP, Problem};
use super::reduce::centring::Centred;
use super::{Bias, Metric, SoftSvm};
use crate::folds::{self, Split};
use crate::watch::Watch;
use crate::{DatasetView, Monitor, Unwatched};

/// The values of C that cross-validation chooses from.
pub const C_GRID: [f64; 8] = [1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3, 1e4];
/// The number of folds, unless a class has fewer rows.
pub const TUNING_FOLDS: usize = 5;
/// The gap that a fold is solved to. Its plane only has to rank the values of C.
const FOLD_TOLERANCE: f64 = 1e-4;
/// Losses that differ by less than this share differ only in their rounding.
const TIED_LOSS: f64 = 1e-12;

/// Cross-validation of C over stratified folds, which can be solved in any order, on any threads.
///
/// ```
/// use marginlab_core::svm::{CrossValidation, Metric};
/// use marginlab_core::{Dataset, Label, Unwatched};
///
/// let data = Dataset::from_rows((0..40).map(|x| ([f64::from(x) / 100.0], Label::from(x >= 30))))?;
/// let tuning = CrossValidation::new(&data, Metric::BalancedError, 0).unwrap();
/// let curve = tuning.curve((0..tuning.folds()).map(|fold| tuning.fold(fold, &Unwatched)).collect());
/// // At the least C, the rare class is never predicted.
/// assert!((curve.losses[0] - 0.5).abs() < 1e-12 && curve.best_c >= 10.0);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
pub struct CrossValidation<'a> {
    /// Presolved and centred once, for all folds and every C.
    data: DatasetView<'a>,
    metric: Metric,
    splits: Vec<Split>,
}

/// One fold's losses.
#[derive(Clone, Debug, PartialEq)]
pub struct FoldResult {
    /// For each C of the grid, as far as it got.
    losses: Vec<Losses>,
    /// The total weight of the held-out rows.
    weight: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Losses {
    metric: f64,
    /// What decides between equals in the metric.
    tie_break: f64,
}

/// What cross-validation found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Curve {
    /// The held-out loss of each C in [`C_GRID`]: the mean over the folds, each counting by the
    /// weight of its rows. After a stop, NaN for a C that some fold began but did not reach.
    pub losses: [f64; C_GRID.len()],
    /// The C with the least loss, and the smallest among equals. AUC ignores the bias, so its ties
    /// go first to the least balanced error. It is 1 if there are no losses.
    pub best_c: f64,
    /// Whether some fold was not finished.
    pub stopped: bool,
}

impl<'a> CrossValidation<'a> {
    /// Draws the folds. There are none where a class has under two rows of positive weight.
    pub fn new(data: &'a DatasetView<'a>, metric: Metric, seed: u64) -> Option<Self> {
        Self::grouped(data, None, metric, seed)
    }

    /// The same, keeping the rows of each of the `groups` in one fold. There are no folds where a
    /// class has rows in under two groups.
    pub fn grouped(
        data: &'a DatasetView<'a>,
        groups: Option<&[u32]>,
        metric: Metric,
        seed: u64,
    ) -> Option<Self> {
        let splits = folds::for_tuning(data, groups, TUNING_FOLDS, seed);
        (!splits.is_empty()).then(|| {
            let data = Presolved::new(data).data;
            let data = Centred::new(&data, Bias::Free).map_or(data, |centred| centred.data);
            Self { data, metric, splits }
        })
    }

    /// The number of folds.
    pub fn folds(&self) -> usize {
        self.splits.len()
    }

    /// Fits every C with one fold held out, each from the last one's solution.
    ///
    /// # Panics
    /// Unless `index` is below [`Self::folds`].
    pub fn fold(&self, index: usize, monitor: &dyn Monitor) -> FoldResult {
        let (data, split) = (&self.data, &self.splits[index]);
        let (train, test) = (data.select(&split.train), data.select(&split.test));
        let watch = Watch::new(monitor);
        let mut losses = Vec::new();
        let mut last: Option<Earlier> = None;
        for c in C_GRID {
            let found = match last {
                // No weight is at its cap, so a higher cap changes nothing.
                Some(found) if is_uncapped(&train, &found.point.alpha, found.c) => {
                    Earlier { c, ..found }
                }
                _ => {
                    let caps = super::caps(&train, c);
                    let problem = Problem::new(&train, &caps, Bias::Free, &watch);
                    driver::solve_next(&problem, c, last, FOLD_TOLERANCE)
                }
            };
            if watch.is_stopped() {
                break;
            }
            let scores = found.point.plane.scores(&test);
            let loss = |metric: Metric| metric.loss(&scores, test.labels(), test.weights());
            let tie_break = match self.metric {
                Metric::Auc => loss(Metric::BalancedError),
                Metric::Error | Metric::BalancedError => 0.0,
            };
            losses.push(Losses { metric: loss(self.metric), tie_break });
            last = Some(found);
        }
        FoldResult { losses, weight: (0..test.rows()).map(|row| test.weight(row)).sum() }
    }

    /// Puts the folds' results together.
    pub fn curve(&self, mut folds: Vec<FoldResult>) -> Curve {
        let finished = folds.iter().filter(|fold| fold.losses.len() == C_GRID.len()).count();
        folds.retain(|fold| !fold.losses.is_empty());
        let weight: f64 = folds.iter().map(|fold| fold.weight).sum();
        let mean = |part: fn(&Losses) -> f64| -> [f64; C_GRID.len()] {
            std::array::from_fn(|place| {
                let loss = |fold: &FoldResult| fold.losses.get(place).map_or(f64::NAN, part);
                folds.iter().map(|fold| fold.weight * loss(fold)).sum::<f64>() / weight
            })
        };
        let losses = mean(|losses| losses.metric);
        let mut places = Vec::from_iter(0..C_GRID.len());
        for values in [losses, mean(|losses| losses.tie_break)] {
            let least = places.iter().map(|&place| values[place]).fold(f64::INFINITY, f64::min);
            places.retain(|&place| values[place] <= least * (1.0 + TIED_LOSS));
        }
        Curve {
            losses,
            best_c: places.first().map_or(SoftSvm::default().c(), |&place| C_GRID[place]),
            stopped: finished < self.folds(),
        }
    }
}

impl SoftSvm {
    /// This SVM with the C from [`C_GRID`] that makes the fewest errors on held-out rows, over
    /// stratified folds: the smallest among equals. If a class has a single row, nothing can be
    /// held out, and C stays as it is.
    ///
    /// ```
    /// use marginlab_core::{Dataset, Label, SoftSvm};
    ///
    /// let data = Dataset::from_rows((0..40).map(|x| ([f64::from(x) / 100.0], Label::from(x >= 30))))?;
    /// // A rare class on a small scale needs a large C.
    /// assert!(SoftSvm::default().tuned(&data, 0).c() >= 10.0);
    /// # Ok::<(), marginlab_core::Error>(())
    /// ```
    pub fn tuned(mut self, data: &DatasetView, seed: u64) -> Self {
        if let Some(tuning) = CrossValidation::new(data, Metric::Error, seed) {
            let folds = (0..tuning.folds()).map(|fold| tuning.fold(fold, &Unwatched));
            self.c = tuning.curve(folds.collect()).best_c;
        }
        self
    }
}

fn is_uncapped(data: &DatasetView, alpha: &[f64], c: f64) -> bool {
    alpha.iter().enumerate().all(|(row, &alpha)| alpha < CLEAR_OF_CAP * c * data.weight(row))
}
