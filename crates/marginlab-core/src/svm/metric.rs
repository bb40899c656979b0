//! How badly scores fit labels.

use crate::Label;

/// A measure of a classifier on labelled rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Metric {
    /// The share of the rows that it gets wrong.
    #[default]
    Error,
    /// The mean of that share in the two classes.
    BalancedError,
    /// The area under the ROC curve: the chance that a positive row outscores a negative one.
    Auc,
}

impl Metric {
    /// The measure, as a loss from 0 to 1: for [`Self::Auc`] that is 1 − AUC, with ties counting
    /// half. A row counts as often as its weight says. Only [`Self::Error`] needs no more than one
    /// class; the others are then NaN.
    ///
    /// ```
    /// use marginlab_core::{Label::*, svm::Metric};
    ///
    /// let (scores, labels) = ([-2.0, -1.0, -1.0, -0.5], [Negative, Negative, Positive, Negative]);
    /// assert_eq!(Metric::Error.loss(&scores, &labels, None), 0.25);
    /// assert_eq!(Metric::BalancedError.loss(&scores, &labels, None), 0.5);
    /// assert_eq!(Metric::Auc.loss(&scores, &labels, Some(&[5.0, 2.0, 1.0, 1.0])), 0.25);
    /// ```
    ///
    /// # Panics
    /// Unless there are as many labels, and weights, as scores.
    pub fn loss(self, scores: &[f64], labels: &[Label], weights: Option<&[f64]>) -> f64 {
        assert!(
            labels.len() == scores.len() && weights.is_none_or(|w| w.len() == scores.len()),
            "each score needs one label, and one weight if there are any"
        );
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let (mut totals, mut errors) = ([0.0; 2], [0.0; 2]);
        for (row, (&score, &label)) in scores.iter().zip(labels).enumerate() {
            totals[label.index()] += weight(row);
            errors[label.index()] += f64::from(Label::of(score) != label) * weight(row);
        }
        match self {
            Self::Error => (errors[0] + errors[1]) / (totals[0] + totals[1]),
            Self::BalancedError => (errors[0] / totals[0]).midpoint(errors[1] / totals[1]),
            Self::Auc => misranked_pairs(scores, labels, weight) / (totals[0] * totals[1]),
        }
    }
}

/// The weight of the pairs in which the negative row outscores the positive, and half that of ties.
fn misranked_pairs(scores: &[f64], labels: &[Label], weight: impl Fn(usize) -> f64) -> f64 {
    // Only rows from the least positive to the greatest negative are in such a pair.
    let (mut least, mut greatest) = (f64::INFINITY, f64::NEG_INFINITY);
    for (&score, &label) in scores.iter().zip(labels) {
        let away = -label.sign() * f64::INFINITY;
        (least, greatest) = (least.min(score.max(away)), greatest.max(score.min(away)));
    }
    let (mut ranked, mut count) = (vec![(0.0, 0); scores.len()], 0);
    for (row, &score) in scores.iter().enumerate() {
        ranked[count] = (score, row);
        count += usize::from((least <= score) & (score <= greatest));
    }
    ranked.truncate(count);
    ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut pairs, mut positive_below) = (0.0, 0.0);
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let mut totals = [0.0; 2];
        tied.iter().for_each(|&(_, row)| totals[labels[row].index()] += weight(row));
        let [negative, positive] = totals;
        pairs += negative * (positive_below + 0.5 * positive);
        positive_below += positive;
    }
    pairs
}
