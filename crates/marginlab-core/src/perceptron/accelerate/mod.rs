//! Whatever only makes a perceptron faster. None of it changes an update: where rounding leaves the
//! sign of a score in doubt, the row is scored as the textbook loop scores it.

pub(super) mod batch;
pub(super) mod incumbent;
pub(super) mod running_scores;
pub(super) mod schedule;
pub(super) mod score_cache;
pub(super) mod screen;
pub(super) mod search_length;
pub(super) mod working_set;

/// Since no result shows whether one ran, each says so for the tests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Accelerator {
    Screen,
    WorkingSet,
    ScoreCache,
    LongStretches,
    Batch,
    Ranking,
    RunningScores,
}

#[cfg(test)]
thread_local! {
    /// The accelerators that have run on this thread, since a test last took them.
    pub(super) static USED: std::cell::RefCell<Vec<Accelerator>> = Default::default();
}

impl Accelerator {
    #[inline(always)]
    pub fn note_use(self) {
        #[cfg(test)]
        USED.with_borrow_mut(|used| used.extend((!used.contains(&self)).then_some(self)));
    }
}
