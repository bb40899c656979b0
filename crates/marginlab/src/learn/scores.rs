//! Scores, the classes that they predict, and how good those are.

use marginlab_core::Label;
use marginlab_core::svm::Metric;
use serde::Serialize;

use super::Reduction;
use super::multiclass::highest;

/// Every row's scores: one for two classes, which is above 0 for the second, or else one for each class.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    width: usize,
    values: Vec<f64>,
}

impl Scores {
    /// From the rows' scores in each of the reduction's problems, row after row.
    pub(super) fn new(reduction: &Reduction, of_problems: Vec<f64>) -> Self {
        let width = if reduction.class_count() == 2 { 1 } else { reduction.class_count() };
        if reduction.scores_classes_directly() {
            return Self { width, values: of_problems };
        }
        let rows = of_problems.chunks_exact(reduction.problem_count());
        let mut values = Vec::with_capacity(rows.len() * width);
        rows.for_each(|scores| reduction.class_scores(scores, &mut values));
        Self { width, values }
    }

    /// Adds more rows.
    pub(super) fn append(&mut self, more: Self) {
        if self.values.is_empty() { *self = more } else { self.values.extend(more.values) }
    }

    /// The scores, row after row.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// The highest score wins, and the first among equals.
    pub fn into_predictions(self) -> Predictions {
        if self.width == 1 {
            let classes = self.values.iter().map(|&score| u32::from(score > 0.0)).collect();
            return Predictions { classes, scores: self.values };
        }
        let winners = self.values.chunks_exact(self.width).map(highest);
        let (classes, scores) = winners.map(|(class, score)| (class as u32, score)).unzip();
        Predictions { classes, scores }
    }

    /// For each class, the area under its ROC curve against the rest; of two, for the second only.
    /// None where the class has none of these rows, or all.
    pub fn areas(&self, classes: &[u32]) -> Vec<Option<f64>> {
        let area = |(column, positive): (usize, u32)| {
            let scores = Vec::from_iter(self.values[column..].iter().step_by(self.width).copied());
            let labels =
                Vec::from_iter(classes.iter().map(|&class| Label::from(class == positive)));
            Some(1.0 - Metric::Auc.loss(&scores, &labels, None)).filter(|area| !area.is_nan())
        };
        (0..self.width).zip(u32::from(self.width == 1)..).map(area).collect()
    }
}

/// Every row's predicted class.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Predictions {
    /// The classes' numbers.
    pub classes: Vec<u32>,
    /// The score of two classes' plane, or else the winner's.
    pub scores: Vec<f64>,
}

impl Predictions {
    /// Adds more rows.
    pub fn append(&mut self, more: Self) {
        if self.classes.is_empty() {
            *self = more;
        } else {
            self.classes.extend(more.classes);
            self.scores.extend(more.scores);
        }
    }

    /// How the rows of each of `class_count` true `classes` were predicted.
    pub fn confusion(&self, classes: &[u32], class_count: usize) -> Confusion {
        let rows = self.classes.iter().zip(classes);
        if class_count == 2 {
            // Sums, unlike a table's cells, can be counted many rows at a time.
            let (all, mut positive, mut predicted, mut both) = (rows.len(), 0, 0, 0);
            for (&guess, &class) in rows {
                positive += class as usize;
                predicted += guess as usize;
                both += (class & guess) as usize;
            }
            let neither = all + both - positive - predicted;
            return Confusion(vec![vec![neither, predicted - both], vec![positive - both, both]]);
        }
        let mut counts = vec![vec![0; class_count]; class_count];
        rows.for_each(|(&guess, &class)| counts[class as usize][guess as usize] += 1);
        Confusion(counts)
    }

    /// The share of the total weight that is on wrongly predicted rows. None if there is no weight.
    pub fn weighted_error(&self, classes: &[u32], weights: &[f64]) -> Option<f64> {
        let rows = self.classes.iter().zip(classes).zip(weights);
        let wrong: f64 =
            rows.map(|((guess, class), weight)| f64::from(guess != class) * weight).sum();
        Some(wrong / weights.iter().sum::<f64>()).filter(|share| !share.is_nan())
    }
}

/// Counts of rows: a list for each true class, with an entry for each predicted one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Confusion(pub Vec<Vec<usize>>);

impl Confusion {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.iter().flatten().sum()
    }

    /// The number of rows that were predicted wrongly.
    pub fn errors(&self) -> usize {
        self.rows() - (0..self.0.len()).map(|class| self.0[class][class]).sum::<usize>()
    }

    /// The share of rows that were predicted wrongly.
    pub fn error_rate(&self) -> f64 {
        self.errors() as f64 / self.rows() as f64
    }

    /// The share of a class's rows that were found, if it has any.
    pub fn recall(&self, class: usize) -> Option<f64> {
        share(self.0[class][class], self.0[class].iter().sum())
    }

    /// The share of the predictions of a class that were right, if there were any.
    pub fn precision(&self, class: usize) -> Option<f64> {
        share(self.0[class][class], self.predicted(class))
    }

    /// 1 less the mean recall of the classes that have rows. None where only one has.
    pub fn balanced_error(&self) -> Option<f64> {
        let recalls = self.recalls();
        if recalls.len() > 1 { Some(1.0 - mean(&recalls)?) } else { None }
    }

    /// The class that is predicted for every row, although the rows are of several.
    pub fn only_prediction(&self) -> Option<usize> {
        let (rows, several) = (self.rows(), self.recalls().len() > 1);
        (0..self.0.len()).find(|&class| several && self.predicted(class) == rows)
    }

    fn recalls(&self) -> Vec<f64> {
        (0..self.0.len()).filter_map(|class| self.recall(class)).collect()
    }

    fn predicted(&self, class: usize) -> usize {
        self.0.iter().map(|counts| counts[class]).sum()
    }
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}
