//! Classifying rows by the planes of all the two-class problems.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use marginlab_core::{Hyperplane, HyperplaneView, Matrix, Monitor, Progress};

use super::{Multiclass, Predictions, Reduction, Scores, voting};

/// Speed only. About so many scores are held at a time, and computed between two polls.
const BATCH_SCORES: usize = 1 << 19;
/// Speed only. A score of a row with so many values counts as one more.
const LONG_ROW: usize = 1 << 10;
/// Speed only. Fewer rows at a time would spend it on fetching the planes.
const LEAST_BATCH: usize = 16;

static TWO_CLASSES: LazyLock<Reduction> = LazyLock::new(|| Reduction::of_all(2, Multiclass::Pairs));

/// A plane for each problem of a [`Reduction`]: a whole classifier, borrowed.
///
/// ```
/// use marginlab::core::{Hyperplane, Matrix, Unwatched};
/// use marginlab::learn::{Multiclass, Planes, Reduction};
///
/// // Three classes on a line, parted at 1 and 3.
/// let pairs = [-1.0, -2.0, -3.0].map(|bias| Hyperplane::new([1.0], bias));
/// let reduction = Reduction::of_all(3, Multiclass::Pairs);
/// let planes = Planes::new(&reduction, pairs.iter().map(Hyperplane::view).collect())?;
/// let rows = Matrix::dense(3, 1, vec![0.0, 2.5, 4.0])?;
/// assert_eq!(planes.predictions(&rows, &Unwatched)?.classes, [0, 1, 2]);
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Planes<'a> {
    reduction: &'a Reduction,
    each: Vec<HyperplaneView<'a>>,
}

impl<'a> Planes<'a> {
    /// The planes of the reduction's problems, in their order.
    pub fn new(reduction: &'a Reduction, each: Vec<HyperplaneView<'a>>) -> Result<Self> {
        let (found, problems) = (each.len(), reduction.problem_count());
        ensure!(found == problems, "there are {found} planes, and the classes need {problems}");
        Ok(Self { reduction, each })
    }

    /// The one plane of two classes.
    pub fn single(plane: &'a Hyperplane) -> Self {
        Self { reduction: &TWO_CLASSES, each: vec![plane.view()] }
    }

    /// Which problems they solve.
    pub fn reduction(&self) -> &'a Reduction {
        self.reduction
    }

    /// The planes.
    pub fn each(&self) -> &[HyperplaneView<'a>] {
        &self.each
    }

    /// The one plane, if there are just two classes.
    pub fn only(&self) -> Option<HyperplaneView<'a>> {
        (self.reduction.class_count() == 2).then(|| self.each[0])
    }

    /// Every row's scores. It is an error if `monitor` says to stop.
    pub fn scores(&self, rows: &Matrix, monitor: &dyn Monitor) -> Result<Scores> {
        let mut all = Scores::new(self.reduction, Vec::new());
        self.each_scores(rows, monitor, |scores| all.append(scores))?;
        Ok(all)
    }

    /// The same, given to `take` a few rows at a time.
    pub fn each_scores(
        &self,
        rows: &Matrix,
        monitor: &dyn Monitor,
        mut take: impl FnMut(Scores),
    ) -> Result<()> {
        self.each_batch(rows, monitor, |batch| take(Scores::new(self.reduction, batch)))
    }

    /// Every row's class: what [`Self::scores`] would give, without holding them all.
    pub fn predictions(&self, rows: &Matrix, monitor: &dyn Monitor) -> Result<Predictions> {
        let mut predictions = Predictions::default();
        if self.reduction.multiclass() == Some(Multiclass::Pairs) {
            for chosen in batches(rows, self.reduction.present().len()) {
                go_on(monitor)?;
                predictions.append(voting::winners(self, rows, &chosen)?);
            }
        } else {
            self.each_scores(rows, monitor, |scores| {
                predictions.append(scores.into_predictions())
            })?;
        }
        Ok(predictions)
    }

    /// For planes whose scores are log odds: the logarithm of each class's probability, row after
    /// row. A row's probabilities sum to 1, and the first of the highest is its predicted class's.
    pub fn log_probabilities(&self, rows: &Matrix, monitor: &dyn Monitor) -> Result<Vec<f64>> {
        let mut all = Vec::new();
        self.each_batch(rows, monitor, |batch| {
            for scores in batch.chunks_exact(self.each.len()) {
                self.reduction.log_probabilities(scores, &mut all);
            }
        })?;
        Ok(all)
    }

    /// Gives `take` the scores of a few rows at a time by every plane, row after row.
    pub fn each_batch(
        &self,
        rows: &Matrix,
        monitor: &dyn Monitor,
        mut take: impl FnMut(Vec<f64>),
    ) -> Result<()> {
        if let [only] = self.each[..] {
            go_on(monitor)?;
            take(only.try_scores(rows)?);
            return Ok(());
        }
        for chosen in batches(rows, self.each.len()) {
            go_on(monitor)?;
            take(rows.scores_by(&chosen, &self.each)?);
        }
        Ok(())
    }
}

/// The rows' numbers, in batches for work that takes so many `scores` of each.
fn batches(rows: &Matrix, scores: usize) -> impl Iterator<Item = Vec<usize>> + use<> {
    let (count, length) = (rows.rows(), rows.stored_values() / rows.rows());
    let batch = (BATCH_SCORES / scores / (1 + length / LONG_ROW)).max(LEAST_BATCH);
    (0..count).step_by(batch).map(move |first| (first..count.min(first + batch)).collect())
}

fn go_on(monitor: &dyn Monitor) -> Result<()> {
    ensure!(monitor.poll(Progress::default()).is_continue(), "it was interrupted");
    Ok(())
}
