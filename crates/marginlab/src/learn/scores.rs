//! Scores, the classes that they predict, and how good those are.

use marginlab_core::Label;
use marginlab_core::svm::Metric;
use serde::Serialize;

/// Every row's score in each two-class problem: one for two classes, else one for each class.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores(pub Vec<Vec<f64>>);

impl Scores {
    /// Each row's predicted class, with its score. The highest score wins, and the first among equals.
    pub fn predictions(&self) -> impl Iterator<Item = (usize, f64)> {
        (0..self.0[0].len()).map(|row| match &self.0[..] {
            [only] => (usize::from(Label::of(only[row]) == Label::Positive), only[row]),
            all => {
                let scores = all.iter().map(|scores| scores[row]).enumerate();
                scores.fold(
                    (0, f64::NEG_INFINITY),
                    |best, next| if next.1 > best.1 { next } else { best },
                )
            }
        })
    }

    /// How the rows of each of these true classes were predicted.
    pub fn confusion(&self, classes: &[u32]) -> Confusion {
        if let [scores] = &self.0[..] {
            // Sums, unlike a table's cells, can be counted many rows at a time.
            let (mut positive, mut predicted, mut both) = (0, 0, 0);
            for (&score, &class) in scores.iter().zip(classes) {
                let is_predicted = usize::from(Label::of(score) == Label::Positive);
                positive += class as usize;
                predicted += is_predicted;
                both += class as usize & is_predicted;
            }
            let neither = scores.len().min(classes.len()) + both - positive - predicted;
            return Confusion(vec![vec![neither, predicted - both], vec![positive - both, both]]);
        }
        let class_count = self.0.len();
        let mut counts = vec![vec![0; class_count]; class_count];
        for ((predicted, _), &class) in self.predictions().zip(classes) {
            counts[class as usize][predicted] += 1;
        }
        Confusion(counts)
    }

    /// The area under the ROC curve. Of several classes, the mean over those that have rows, each
    /// against the rest. None where all rows are of one class.
    pub fn auc(&self, classes: &[u32]) -> Option<f64> {
        let first_positive = u32::from(self.0.len() == 1);
        let areas = (first_positive..).zip(&self.0).map(|(positive, scores)| {
            let labels =
                Vec::from_iter(classes.iter().map(|&class| Label::from(class == positive)));
            1.0 - Metric::Auc.loss(scores, &labels, None)
        });
        mean(&Vec::from_iter(areas.filter(|area| !area.is_nan())))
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
