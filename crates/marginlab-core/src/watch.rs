//! Counts a solve's work, and polls its monitor at even steps of that count. No clock is read, so
//! the same solve always polls alike.
//!
//! A unit of work is about that of reading one value of a sparse row: a nanosecond or so. Work is
//! counted in `f64`, which cannot overflow.

use std::cell::{Cell, RefCell};

use crate::{Matrix, Monitor, Progress, Stage, Status};

/// The work between two polls.
const POLL_INTERVAL: f64 = 1e7;
/// A method proves a gap after so much work, so that the monitor hears of it.
pub(crate) const REPORT_INTERVAL: f64 = 4.0 * POLL_INTERVAL;
/// The work of turning to a row, beside that of reading its values.
pub(crate) const ROW_WORK: f64 = 4.0;
/// Matrix products do so many floating-point operations in a unit of work.
const FLOPS_PER_UNIT: f64 = 35.0;
/// Dense values are read several at a time.
const DENSE_VALUES_PER_UNIT: f64 = 4.0;

/// The work of so many floating-point operations in a matrix product.
pub(crate) fn flop_work(flops: f64) -> f64 {
    flops / FLOPS_PER_UNIT
}

impl Matrix<'_> {
    /// The work of one pass over the rows.
    pub(crate) fn pass_work(&self) -> f64 {
        let values_per_unit = if self.is_sparse() { 1.0 } else { DENSE_VALUES_PER_UNIT };
        ROW_WORK * self.rows() as f64 + self.stored_values() as f64 / values_per_unit
    }

    /// The same for one row.
    pub(crate) fn row_work(&self) -> f64 {
        self.pass_work() / self.rows() as f64
    }
}

/// What all the stages of one solve share: the monitor, the work done, and the best proven gap.
pub(crate) struct Watch<'a> {
    monitor: &'a dyn Monitor,
    work: Cell<f64>,
    next_poll: Cell<f64>,
    gap: Cell<f64>,
    margin_at_most: Cell<Option<f64>>,
    stages: RefCell<Vec<Stage>>,
    is_aside: Cell<bool>,
    stopped: Cell<bool>,
}

impl<'a> Watch<'a> {
    pub fn new(monitor: &'a dyn Monitor) -> Self {
        Self {
            monitor,
            work: Cell::new(0.0),
            next_poll: Cell::new(POLL_INTERVAL),
            gap: Cell::new(1.0),
            margin_at_most: Cell::new(None),
            stages: RefCell::default(),
            is_aside: Cell::new(false),
            stopped: Cell::new(false),
        }
    }

    /// Counts work that was done, and polls once for each interval that it completes.
    #[inline(always)]
    pub fn spend(&self, work: f64) {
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
                let (gap, stage) = (Some(self.gap.get()), self.stages.borrow().last().copied());
                let progress = Progress {
                    gap,
                    stage,
                    margin_at_most: self.margin_at_most.get(),
                    updates: None,
                };
                self.stopped.set(self.monitor.poll(progress).is_break());
            }
        }
    }

    /// The work so far.
    pub fn work(&self) -> f64 {
        self.work.get()
    }

    /// Notes that a stage begins. One that goes on with a further budget counts once.
    pub fn begin(&self, stage: Stage) {
        let mut stages = self.stages.borrow_mut();
        if !self.is_aside.get() && stages.last() != Some(&stage) {
            stages.push(stage);
        }
    }

    /// Notes a gap that was proved on all the rows.
    pub fn proved(&self, gap: f64) {
        if !self.is_aside.get() {
            self.gap.set(self.gap.get().min(gap));
        }
    }

    /// Notes what no margin exceeds, as long as that is all that is known.
    pub fn proved_ceiling(&self, margin_at_most: Option<f64>) {
        if !self.is_aside.get() {
            self.margin_at_most.set(margin_at_most);
        }
    }

    /// Runs a solve of another problem, whose gaps and stages say nothing of this one.
    #[inline(always)]
    pub fn aside<T>(&self, solve: impl FnOnce() -> T) -> T {
        let before = self.is_aside.replace(true);
        let found = solve();
        self.is_aside.set(before);
        found
    }

    /// Ends one problem: returns the stages that ran, and forgets them and the gap.
    pub fn finish(&self) -> Vec<Stage> {
        self.gap.set(1.0);
        self.stages.take()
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
