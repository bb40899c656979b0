//! The pocket: the weights with the fewest training errors so far.

use super::accelerate::batch::Batch;
use super::accelerate::incumbent::Incumbent;
use super::accelerate::running_scores::RunningScores;
use super::accelerate::screen::Screen;
use super::mean::Mean;
use super::rows::{Rows, copy};
use crate::Hyperplane;
use crate::simd::Kernel;

/// Speed only. Adding a stored value to a weight takes as long as copying this many weights.
const COPIES_PER_ADDITION: u64 = 8;

pub(super) struct Best {
    pocket: Incumbent,
    counter: Counter,
    /// The rows added since the pocket's weights were taken, while replaying them beats a copy.
    pending: Vec<usize>,
    replay_limit: usize,
}

/// How the errors of each update's weights are counted.
enum Counter {
    Batched(Batch),
    Running(RunningScores),
    OneByOne(Mean),
}

impl Best {
    pub fn new(rows: &Rows) -> Self {
        let data = rows.data;
        let counter = match Screen::suits(rows) {
            true => Counter::Batched(Batch::new(rows)),
            false => RunningScores::new(data)
                .map_or_else(|| Counter::OneByOne(Mean::new(rows)), Counter::Running),
        };
        let pocket = Incumbent::new(rows);
        let additions = (COPIES_PER_ADDITION * data.stored_values() as u64).max(1);
        let replay_limit = (data.rows() as u64 * data.features() as u64 / additions) as usize;
        Self { pocket, counter, pending: Vec::new(), replay_limit }
    }

    /// `plane` has just been updated on `row`.
    #[inline(always)]
    pub fn offer(&mut self, kernel: impl Kernel, rows: &Rows, plane: &Hyperplane, row: usize) {
        let pocket = &mut self.pocket;
        pocket.updates += 1;
        let errors = match &mut self.counter {
            Counter::Batched(batch) => return batch.push(kernel, rows, plane, pocket),
            Counter::Running(scores) => {
                scores.follow(rows.data, plane, row);
                scores.errors(kernel, rows, &pocket.costs, plane)
            }
            Counter::OneByOne(mean) => {
                mean.record(kernel, rows, row, pocket.updates);
                if pocket.is_ranking_due() {
                    pocket.rank(kernel, rows, &mean.so_far(plane.clone()));
                }
                pocket.count(kernel, rows, plane)
            }
        };
        if self.pending.len() <= self.replay_limit {
            self.pending.push(row);
        }
        if errors < pocket.errors {
            pocket.errors = errors;
            if self.pending.len() > self.replay_limit {
                copy(&mut pocket.plane, plane);
            } else {
                for &row in &self.pending {
                    rows.add(kernel, &mut pocket.plane, row, 1.0);
                }
            }
            self.pending.clear();
        }
    }

    /// The best of all weights offered.
    pub fn plane(&mut self, kernel: impl Kernel, rows: &Rows) -> &mut Hyperplane {
        if let Counter::Batched(batch) = &mut self.counter {
            batch.flush(kernel, rows, &mut self.pocket);
        }
        &mut self.pocket.plane
    }
}
