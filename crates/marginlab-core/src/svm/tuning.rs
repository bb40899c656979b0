//! The choice of C by cross-validation.

use super::frame::Frame;
use super::iterative::{self, Iterate, Problem};
use super::{Bias, SoftSvm};
use crate::{DatasetView, Label, folds, vector};

/// The values of C that cross-validation chooses from.
pub const C_GRID: [f64; 8] = [1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3, 1e4];
/// The number of folds, unless a class has fewer rows.
pub const TUNING_FOLDS: usize = 5;
/// A fold's plane only has to rank the values of C.
const FOLD_TOLERANCE: f64 = 1e-4;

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
        let rarer = data.count(Label::Positive).min(data.count(Label::Negative));
        if rarer < 2 {
            return self;
        }
        let frame = Frame::new(data, true);
        let mut errors = [0; C_GRID.len()];
        for split in folds::stratified(data.labels(), TUNING_FOLDS.min(rarer), seed) {
            let (train, test) =
                (frame.data().select(&split.train), frame.data().select(&split.test));
            let mut last: Option<(f64, Iterate)> = None;
            for (errors, c) in errors.iter_mut().zip(C_GRID) {
                let found = match last {
                    // No weight is at its cap, so a higher cap changes nothing.
                    Some((old, found)) if vector::largest_magnitude(&found.alpha) < 0.99 * old => {
                        found
                    }
                    _ => {
                        let caps = vec![c; train.rows()];
                        let start = last.map(|(old, found)| rescaled(found, c / old));
                        iterative::solve(
                            &Problem::new(&train, &caps, Bias::Free),
                            start,
                            FOLD_TOLERANCE,
                        )
                    }
                };
                *errors += found.plane.errors(&test);
                last = Some((c, found));
            }
        }
        let fewest = errors.into_iter().zip(C_GRID).min_by_key(|&(errors, _)| errors);
        self.c = fewest.map_or(self.c, |(_, c)| c);
        self
    }
}

/// A start for caps that are `ratio` times as high.
fn rescaled(mut found: Iterate, ratio: f64) -> Iterate {
    vector::scale(&mut found.alpha, ratio);
    found.penalty = found.penalty.map(|penalty| 0.3 * penalty * ratio);
    found
}
