//! The hard margin by a dual active-set method (Goldfarb and Idnani).
//!
//! Solves min ½‖w‖² subject to y·score ≥ 1 by holding a few rows exactly on the margin, adding the
//! worst violator and dropping rows whose weights reach zero, until no row violates or the weights
//! prove that the hulls meet.

mod qr;
mod support;

use super::Bias;
use super::watch::Watch;
use crate::simd::vectorized;
use crate::{DatasetView, Hyperplane};
use support::{Entry, Support};

/// The search begins on about this many rows, and widens eightfold whenever they are satisfied.
const FIRST_SAMPLE: usize = 1000;

/// The last plane and dual weights. They prove what they prove: the caller checks.
/// The rows of `likely` are tried first.
pub(super) fn solve(
    data: &DatasetView,
    bias: Bias,
    likely: Vec<usize>,
    watch: &Watch,
) -> (Hyperplane, Vec<(usize, f64)>) {
    let mut search = Search {
        data,
        support: Support::new(data, bias),
        watch,
        pool: likely,
        leeway: 1.0,
        steps_left: 1000 + 100 * data.rows().min(data.features()),
    };
    let sample = FIRST_SAMPLE.max(8 * data.features());
    let mut stride = 8usize.pow((data.rows() / sample).max(1).ilog(8));
    if !search.pool.is_empty() {
        search.pool.retain(|row| !search.support.rows.contains(row));
        stride = usize::from(search.satisfy_pool());
    }
    while stride > 0 {
        search.support.refine();
        search.fill_pool(stride);
        if search.worst_violator().is_none() {
            stride /= 8;
        } else if !search.satisfy_pool() {
            break;
        }
    }
    let support = search.support;
    (support.plane(), support.rows.into_iter().zip(support.alpha).collect())
}

struct Search<'a> {
    data: &'a DatasetView<'a>,
    watch: &'a Watch<'a>,
    support: Support<'a>,
    /// The rows that were nearest to violating at the last scan, less the support rows.
    pool: Vec<usize>,
    /// How many times the usual rounding a violation must exceed. It grows when steps stop
    /// gaining, so that ties cannot cycle.
    leeway: f64,
    steps_left: usize,
}

impl Search<'_> {
    /// Scans every `stride`th row, and keeps those with the least margins.
    fn fill_pool(&mut self, stride: usize) {
        let size = self.support.rows.len() + 8 + 2 * (self.data.rows() / stride).isqrt();
        let (mut lowest, mut cut) = (Vec::with_capacity(2 * size), f64::INFINITY);
        let trim = |lowest: &mut Vec<(f64, usize)>| {
            let cut = lowest.select_nth_unstable_by(size, |a, b| a.0.total_cmp(&b.0)).1.0;
            lowest.truncate(size);
            cut
        };
        vectorized(
            #[inline(always)]
            || {
                for row in (0..self.data.rows()).step_by(stride) {
                    let margin = self.support.margin(row);
                    if margin < cut {
                        lowest.push((margin, row));
                        if lowest.len() == 2 * size {
                            cut = trim(&mut lowest);
                        }
                    }
                }
            },
        );
        if lowest.len() > size {
            trim(&mut lowest);
        }
        self.watch.spend(self.data.stored_values() / stride);
        let mut members = self.support.rows.clone();
        members.sort_unstable();
        self.pool.clear();
        self.pool.extend(
            lowest.iter().map(|pair| pair.1).filter(|row| members.binary_search(row).is_err()),
        );
    }

    /// Adds violators until the pool has none. False if the search is over.
    fn satisfy_pool(&mut self) -> bool {
        let mut stalls = 0;
        while let Some(place) = self.worst_violator() {
            let before = self.support.objective();
            let entry = self.support.add(self.pool.swap_remove(place));
            let after = self.support.objective();
            self.steps_left -= 1;
            self.watch
                .spend((self.pool.len() + 4 * self.support.rows.len()) * self.data.features() / 2);
            if entry == Entry::Witness
                || self.watch.is_stopped()
                || self.steps_left == 0
                || !after.is_finite()
            {
                return false;
            }
            if entry == Entry::Refused || after <= before * (1.0 + 4.0 * f64::EPSILON) {
                self.support.refine();
                stalls += 1;
                self.leeway *=
                    1.0 + 1.0 / (8 + self.support.rows.len()) as f64 * f64::from(stalls.min(8));
            }
        }
        true
    }

    /// Its place in the pool.
    fn worst_violator(&self) -> Option<usize> {
        vectorized(
            #[inline(always)]
            || {
                let (mut worst, mut least) = (None, 1.0 - 1e-13 * self.leeway);
                for (place, &row) in self.pool.iter().enumerate() {
                    let margin = self.support.margin(row);
                    if margin < least {
                        let rounding = 4.0 * f64::EPSILON * self.support.magnitude(row);
                        if 1.0 - margin > self.leeway * rounding {
                            (worst, least) = (Some(place), margin);
                        }
                    }
                }
                worst
            },
        )
    }
}
