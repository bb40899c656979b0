//! The one way to call an algorithm, and the one way in which it ends.

use std::ops::ControlFlow;

use crate::{DatasetView, Hyperplane};

/// An algorithm with its parameters. Each also has a method `fit`, which solves [`Unwatched`].
///
/// ```
/// use std::ops::ControlFlow;
///
/// use marginlab_core::{Dataset, Label::*, Pla, Progress, Solution, Solver, Status};
///
/// // No plane separates these, so PLA would go on to its cap.
/// let data = Dataset::from_rows([([1.0], Negative), ([2.0], Positive), ([3.0], Negative)])?;
/// let fit = Pla::default().solve(&data, &|_: Progress| ControlFlow::Break(()));
/// assert_eq!(fit.status(), Status::Stopped);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
pub trait Solver {
    /// What it finds.
    type Solution: Solution;

    /// Fits `data`. If `monitor` says to stop, it returns the best that it has by then.
    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> Self::Solution;
}

/// What every algorithm's result tells.
pub trait Solution {
    /// How the solve ended.
    fn status(&self) -> Status;

    /// The classifier, unless none was found.
    fn plane(&self) -> Option<&Hyperplane>;

    /// The relative duality gap that was proved, where the algorithm has one.
    fn gap(&self) -> Option<f64> {
        None
    }
}

/// How a solve ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// A perceptron found no more mistakes.
    Converged,
    /// A perceptron used up its updates, with a mistake left.
    Capped,
    /// It made all the passes over the rows that it was asked for, with a mistake left.
    Completed,
    /// The optimum was reached, to within the tolerance.
    Optimal,
    /// It was not, and `f64` allows no further progress.
    Inexact,
    /// The classes' convex hulls were proved to meet.
    NotSeparable,
    /// The monitor said to stop.
    Stopped,
}

/// How far a solve has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// A perceptron's updates so far.
    pub updates: Option<u64>,
    /// An SVM's relative duality gap so far.
    pub gap: Option<f64>,
}

/// Watches a solve, and may stop it. Long solves poll it many times a second, and short ones
/// perhaps never. Any closure from [`Progress`] to [`ControlFlow`] is one.
pub trait Monitor: Sync {
    /// Breaks if the solve is to stop. Once it has, it should go on breaking.
    fn poll(&self, progress: Progress) -> ControlFlow<()>;
}

impl<F: Fn(Progress) -> ControlFlow<()> + Sync> Monitor for F {
    fn poll(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// The monitor that never stops anything.
#[derive(Clone, Copy, Debug)]
pub struct Unwatched;

impl Monitor for Unwatched {
    fn poll(&self, _: Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// Polls a monitor by the count of rows scored, so that no clock is read and a run repeats exactly.
pub(crate) struct Pacer<'a> {
    monitor: &'a dyn Monitor,
    rows_between_polls: u64,
    rows_since_poll: u64,
}

impl<'a> Pacer<'a> {
    /// Speed only. Scoring this many values takes a few milliseconds at most.
    const VALUES_BETWEEN_POLLS: usize = 1 << 23;

    pub fn new(monitor: &'a dyn Monitor, data: &DatasetView) -> Self {
        let rows_between_polls = (Self::VALUES_BETWEEN_POLLS / row_cost(data)) as u64;
        Self { monitor, rows_between_polls, rows_since_poll: 0 }
    }

    /// Whether to stop, now that so many more rows have been scored.
    #[inline(always)]
    pub fn stops(&mut self, rows: u64, updates: Option<u64>) -> bool {
        self.rows_since_poll += rows;
        if self.rows_since_poll < self.rows_between_polls {
            return false;
        }
        self.rows_since_poll = 0;
        self.monitor.poll(Progress { updates, ..Progress::default() }).is_break()
    }
}

/// Speed only. Beside its values, scoring a row costs as much as this many more.
const ROW_OVERHEAD: usize = 16;

/// The cost of scoring a row, in values.
pub(crate) fn row_cost(data: &DatasetView) -> usize {
    data.stored_values() / data.rows() + ROW_OVERHEAD
}
