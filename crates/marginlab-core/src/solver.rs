//! The one way to call an algorithm, and the one way in which it ends.

use std::fmt;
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
    /// It took all its steps, or made all its passes over the rows with a mistake left.
    Completed,
    /// The optimum was reached, to within the tolerance.
    Optimal,
    /// It was not, and no method is left to try. Each ended where rounding halted its progress, or
    /// at its limit on steps.
    Inexact,
    /// The classes' convex hulls were proved to meet.
    NotSeparable,
    /// The monitor said to stop.
    Stopped,
}

/// A stage of an SVM's solve. A result lists those that ran, in order.
///
/// ```
/// use marginlab_core::{Dataset, Label::*, SoftSvm, Stage};
///
/// let data = Dataset::from_rows([([1.0], Negative), ([3.0], Positive)])?;
/// assert_eq!(SoftSvm::default().fit(&data).stages, [Stage::ActiveSet]);
/// assert_eq!(Stage::ActiveSet.to_string(), "the active-set method");
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// The search for a row that repeats under both labels.
    Duplicates,
    /// A solve of only those rows that could be part of an overlap.
    Peeling,
    /// The dual active-set method.
    ActiveSet,
    /// The same with each feature scaled to unit size, which can find a verdict but no margin.
    ScaledActiveSet,
    /// Dual coordinate descent.
    CoordinateDescent,
    /// An augmented Lagrangian with semismooth Newton steps.
    Newton,
    /// The same on only the rows near the margin.
    WorkingSet,
    /// The same in the span of the rows.
    RowSpace,
    /// The same on features that were made uncorrelated, which can find a verdict but no margin.
    Whitening,
    /// The interior-point method.
    InteriorPoint,
    /// Iterative refinement of the dual weights, in twice the precision.
    Refinement,
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Duplicates => "the search for duplicate rows",
            Self::Peeling => "the search for a small overlap",
            Self::ActiveSet => "the active-set method",
            Self::ScaledActiveSet => "the active-set method on scaled features",
            Self::CoordinateDescent => "coordinate descent",
            Self::Newton => "Newton's method",
            Self::WorkingSet => "Newton's method on a working set",
            Self::RowSpace => "Newton's method in the span of the rows",
            Self::Whitening => "Newton's method on whitened features",
            Self::InteriorPoint => "the interior-point method",
            Self::Refinement => "iterative refinement",
        })
    }
}

/// How far a solve has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// A perceptron's updates so far.
    pub updates: Option<u64>,
    /// An SVM's relative duality gap so far.
    pub gap: Option<f64>,
    /// What no margin exceeds, while a hard margin has no separating plane yet.
    pub margin_at_most: Option<f64>,
    /// The stage that an SVM is in.
    pub stage: Option<Stage>,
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
