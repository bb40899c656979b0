//! The mean of the weights over time, at the price of one addition for each update.
//!
//! An update at time t is missing from the t − 1 weights before it, so the mean over T times is
//! w − Σ (t − 1)·y·z / T.

use super::Fit;
use super::rows::Rows;
use crate::simd::Kernel;
use crate::{Hyperplane, Status};

pub(super) struct Mean {
    missing: Hyperplane,
    /// The time of the latest update.
    time: u64,
}

impl Mean {
    pub fn new(rows: &Rows) -> Self {
        Self { missing: rows.zero(), time: 0 }
    }

    /// Records an update on `row`. Time counts from 1.
    #[inline(always)]
    pub fn record(&mut self, kernel: impl Kernel, rows: &Rows, row: usize, time: u64) {
        rows.add(kernel, &mut self.missing, row, (time - 1) as f64);
        self.time = time;
    }

    /// The mean up to the update that gave the `latest` weights.
    pub fn so_far(&self, latest: Hyperplane) -> Hyperplane {
        self.over(latest, self.time)
    }

    /// The averaged perceptron's result, given PLA's and the visits in all passes.
    #[inline(always)]
    pub fn finish(&self, kernel: impl Kernel, rows: &Rows, last: Fit, visits: u64) -> Fit {
        if last.status == Status::Stopped {
            return Fit { plane: self.so_far(last.plane), ..last };
        }
        let (mut converged, plane) = (last.converged(), self.over(last.plane, visits));
        let mut unchecked = 0..rows.len();
        while converged && let Some(row) = unchecked.next() {
            converged = !rows.is_mistake(kernel, &plane, row);
        }
        let status = if converged { Status::Converged } else { Status::Completed };
        Fit { plane, updates: last.updates, rows_scored: visits, status }
    }

    fn over(&self, mut latest: Hyperplane, times: u64) -> Hyperplane {
        let times = times.max(1) as f64;
        for (weight, missing) in latest.weights.iter_mut().zip(&self.missing.weights) {
            *weight -= missing / times;
        }
        latest.bias -= self.missing.bias / times;
        latest
    }
}
