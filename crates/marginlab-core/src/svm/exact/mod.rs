//! The hard margin by a dual active-set method (Goldfarb and Idnani).
//!
//! Solves min ½‖w‖² subject to y·score ≥ 1 by holding a few rows exactly on the margin, adding the
//! worst violator and dropping rows whose weights reach zero, until no row violates or the weights
//! prove that the hulls meet.

mod qr;
mod support;

use super::watch::Watch;
use super::{Bias, DualWeights};
use crate::simd::vectorized;
use crate::{DatasetView, Hyperplane};
use support::{Entry, Support};

/// A row violates the margin only if it is inside by more than this, and by more than
/// [`SCORE_ROUNDING`] of its score's terms. The bracket can be no tighter.
const LEAST_VIOLATION: f64 = 1e-13;
const SCORE_ROUNDING: f64 = 4.0 * f64::EPSILON;
/// A step that raises the objective by less than this share has stalled.
const LEAST_GAIN: f64 = 4.0 * f64::EPSILON;
/// The search gives up after so many steps for each row or feature, and so many besides.
const STEPS_PER_RANK: usize = 100;
const STEPS_BESIDES: usize = 1000;

// Only the speed depends on the rest.
/// The search begins on at least so many rows, and on [`WIDENING`] for each feature.
const FIRST_SAMPLE: usize = 1000;
/// It widens by this factor whenever they are satisfied.
const WIDENING: usize = 8;
/// The pool holds twice the root of the rows scanned, and so many more.
const LEAST_POOL: usize = 8;
/// Each further stall loosens the threshold faster, up to so many.
const MOST_STALLS: u32 = 8;

/// The last plane and dual weights. They prove what they prove: the caller checks.
/// The rows of `likely` are tried first.
pub(super) fn solve(
    data: &DatasetView,
    bias: Bias,
    likely: Vec<usize>,
    watch: &Watch,
) -> (Hyperplane, DualWeights) {
    let mut search = Search {
        data,
        support: Support::new(data, bias),
        watch,
        pool: likely,
        threshold_factor: 1.0,
        steps_left: STEPS_BESIDES + STEPS_PER_RANK * data.rows().min(data.features()),
    };
    let sample = FIRST_SAMPLE.max(WIDENING * data.features());
    let mut stride = WIDENING.pow((data.rows() / sample).max(1).ilog(WIDENING));
    if !search.pool.is_empty() {
        search.pool.retain(|row| !search.support.rows.contains(row));
        stride = usize::from(search.satisfy_pool());
    }
    while stride > 0 {
        search.support.refine();
        search.fill_pool(stride);
        if search.worst_violator().is_none() {
            stride /= WIDENING;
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
    threshold_factor: f64,
    steps_left: usize,
}

impl Search<'_> {
    /// Scans every `stride`th row, and keeps those with the least margins.
    fn fill_pool(&mut self, stride: usize) {
        let capacity =
            self.support.rows.len() + LEAST_POOL + 2 * (self.data.rows() / stride).isqrt();
        let (mut lowest, mut cut) = (Vec::with_capacity(2 * capacity), f64::INFINITY);
        let trim = |lowest: &mut Vec<(f64, usize)>| {
            let cut = lowest.select_nth_unstable_by(capacity, |a, b| a.0.total_cmp(&b.0)).1.0;
            lowest.truncate(capacity);
            cut
        };
        vectorized(
            #[inline(always)]
            || {
                for row in (0..self.data.rows()).step_by(stride) {
                    let margin = self.support.margin(row);
                    if margin < cut {
                        lowest.push((margin, row));
                        if lowest.len() == 2 * capacity {
                            cut = trim(&mut lowest);
                        }
                    }
                }
            },
        );
        if lowest.len() > capacity {
            trim(&mut lowest);
        }
        self.watch.spend(self.data.pass_work() / stride);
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
            // Scanning the pool, and a few sweeps over the basis.
            let basis = self.support.rows.len() * self.data.features();
            self.watch.spend(self.pool.len() * self.data.row_work() + basis);
            if entry == Entry::Witness
                || self.watch.is_stopped()
                || self.steps_left == 0
                || !after.is_finite()
            {
                return false;
            }
            if entry == Entry::Refused || after <= before * (1.0 + LEAST_GAIN) {
                self.support.refine();
                stalls += 1;
                self.threshold_factor *= 1.0
                    + 1.0 / (MOST_STALLS as usize + self.support.rows.len()) as f64
                        * f64::from(stalls.min(MOST_STALLS));
            }
        }
        true
    }

    /// Its place in the pool.
    fn worst_violator(&self) -> Option<usize> {
        vectorized(
            #[inline(always)]
            || {
                let (mut worst, mut least) = (None, 1.0 - LEAST_VIOLATION * self.threshold_factor);
                for (place, &row) in self.pool.iter().enumerate() {
                    let margin = self.support.margin(row);
                    if margin < least {
                        let rounding = SCORE_ROUNDING * self.support.magnitude(row);
                        if 1.0 - margin > self.threshold_factor * rounding {
                            (worst, least) = (Some(place), margin);
                        }
                    }
                }
                worst
            },
        )
    }
}
