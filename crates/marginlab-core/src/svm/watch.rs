//! Polling the monitor at even steps of work, with no clock: the same solve always polls alike.

use std::cell::Cell;

use crate::{Monitor, Progress, Status};

/// The work between two polls, in units of one value read from a row: about 10 ms.
const POLL_INTERVAL: usize = 10_000_000;

/// What all the stages of one solve share: the monitor, the work done, and the best proven gap.
pub(super) struct Watch<'a> {
    monitor: &'a dyn Monitor,
    work: Cell<usize>,
    gap: Cell<f64>,
    stopped: Cell<bool>,
}

impl<'a> Watch<'a> {
    pub fn new(monitor: &'a dyn Monitor) -> Self {
        Self { monitor, work: Cell::new(0), gap: Cell::new(1.0), stopped: Cell::new(false) }
    }

    /// Counts work that was done, and polls once for each interval that it completes.
    #[inline]
    pub fn spend(&self, work: usize) {
        let before = self.work.replace(self.work.get() + work);
        for _ in before / POLL_INTERVAL..self.work.get() / POLL_INTERVAL {
            if !self.is_stopped() {
                let progress = Progress { gap: Some(self.gap.get()), ..Progress::default() };
                self.stopped.set(self.monitor.poll(progress).is_break());
            }
        }
    }

    /// Notes a gap that was proved on all the rows.
    pub fn proved(&self, gap: f64) {
        self.gap.set(self.gap.get().min(gap));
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
