//! The pocket: the best weights so far.

use super::errors::ErrorCounter;
use crate::simd::Kernel;
use crate::{DatasetView, Hyperplane};

pub(super) struct Keeper<'a> {
    data: &'a DatasetView<'a>,
    counter: ErrorCounter<'a>,
    best: Hyperplane,
    fewest: usize,
    /// The rows added since `best` was taken, while replaying them is cheaper than a copy.
    pending: Vec<usize>,
    replay_limit: usize,
}

impl<'a> Keeper<'a> {
    pub fn new(data: &'a DatasetView<'a>) -> Self {
        Self {
            data,
            counter: ErrorCounter::new(data),
            best: Hyperplane::zero(data.features()),
            fewest: usize::MAX,
            pending: Vec::new(),
            replay_limit: data.rows() * data.features() / (8 * data.stored_values()).max(1),
        }
    }

    /// Keeps `plane`, which has just been updated on `row`, if it beats the pocket.
    #[inline(always)]
    pub fn offer(&mut self, kernel: impl Kernel, plane: &Hyperplane, row: usize) {
        if self.pending.len() <= self.replay_limit {
            self.pending.push(row);
        }
        let errors = self.counter.count_up_to(kernel, plane, row, self.fewest);
        if errors >= self.fewest {
            return;
        }
        self.fewest = errors;
        if self.pending.len() <= self.replay_limit {
            for &row in &self.pending {
                self.best.add(self.data.row(row), self.data.sign(row));
            }
        } else {
            self.best.weights.copy_from_slice(&plane.weights);
            self.best.bias = plane.bias;
        }
        self.pending.clear();
    }

    pub fn best(&self) -> (&Hyperplane, usize) {
        (&self.best, self.fewest)
    }

    pub fn into_best(self) -> Hyperplane {
        self.best
    }
}
