//! Polling the monitor at even steps of work, with no clock: the same solve always polls alike.

use std::cell::Cell;

use crate::{Matrix, Monitor, Progress, Status};

/// The work between two polls, in units of one value read from a row: about 10 ms.
const POLL_INTERVAL: usize = 10_000_000;
/// A solver proves a gap after so much work, so that the monitor hears of it.
pub(super) const REPORT_INTERVAL: usize = 4 * POLL_INTERVAL;

/// Speed only. Matrix products do so many floating-point operations in a unit of work.
pub(super) const FLOPS_PER_UNIT: usize = 35;
/// Speed only. The work of turning to a row, beside that of reading its values.
pub(super) const ROW_WORK: usize = 4;

/// Speed only. Dense values are read several at a time.
const DENSE_VALUES_PER_UNIT: usize = 4;

impl Matrix<'_> {
    /// The work of one pass over the rows.
    pub(super) fn pass_work(&self) -> usize {
        ROW_WORK * self.rows()
            + self.stored_values() / if self.is_sparse() { 1 } else { DENSE_VALUES_PER_UNIT }
    }

    /// The same for one row.
    pub(super) fn row_work(&self) -> usize {
        self.pass_work() / self.rows()
    }
}

/// What all the stages of one solve share: the monitor, the work done, and the best proven gap.
pub(super) struct Watch<'a> {
    monitor: &'a dyn Monitor,
    work: Cell<usize>,
    next_poll: Cell<usize>,
    gap: Cell<f64>,
    is_aside: Cell<bool>,
    stopped: Cell<bool>,
}

impl<'a> Watch<'a> {
    pub fn new(monitor: &'a dyn Monitor) -> Self {
        Self {
            monitor,
            work: Cell::new(0),
            next_poll: Cell::new(POLL_INTERVAL),
            gap: Cell::new(1.0),
            is_aside: Cell::new(false),
            stopped: Cell::new(false),
        }
    }

    /// Counts work that was done, and polls once for each interval that it completes.
    #[inline(always)]
    pub fn spend(&self, work: usize) {
        self.work.set(self.work.get() + work);
        if self.work.get() >= self.next_poll.get() {
            self.poll();
        }
    }

    #[cold]
    fn poll(&self) {
        while self.work.get() >= self.next_poll.get() {
            self.next_poll.set(self.next_poll.get() + POLL_INTERVAL);
            if !self.is_stopped() {
                let progress = Progress { gap: Some(self.gap.get()), ..Progress::default() };
                self.stopped.set(self.monitor.poll(progress).is_break());
            }
        }
    }

    /// The work so far.
    pub fn work(&self) -> usize {
        self.work.get()
    }

    /// Notes a gap that was proved on all the rows.
    pub fn proved(&self, gap: f64) {
        if !self.is_aside.get() {
            self.gap.set(self.gap.get().min(gap));
        }
    }

    /// Runs a solve on other rows, whose gaps prove nothing here.
    #[inline(always)]
    pub fn aside<T>(&self, solve: impl FnOnce() -> T) -> T {
        let before = self.is_aside.replace(true);
        let found = solve();
        self.is_aside.set(before);
        found
    }

    /// Forgets the gap, for another problem.
    pub fn restart(&self) {
        self.gap.set(1.0);
    }

    /// How a solve ended that did or did not reach its tolerance.
    pub fn status(&self, optimal: bool) -> Status {
        match (optimal, self.is_stopped()) {
            (true, _) => Status::Optimal,
            (false, true) => Status::Stopped,
            (false, false) => Status::Inexact,
        }
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stopped.get()
    }
}
