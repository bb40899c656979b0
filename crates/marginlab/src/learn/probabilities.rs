//! The classes' probabilities, from planes whose scores are log odds.

use super::multiclass::highest;
use super::{Multiclass, Reduction};

/// Where the predicted class only ties for the highest probability, its own is raised by this share.
const TIE_BREAK: f64 = 16.0 * f64::EPSILON;

impl Reduction {
    /// Appends the logarithm of each class's probability, from a row's score in each problem.
    ///
    /// A class's odds against its opponents give it 1/(1 + Σ exp(−score)), and these are scaled to
    /// sum to 1. Of pairs, that is exact if their odds are consistent with one another.
    pub(super) fn log_probabilities(&self, scores: &[f64], all: &mut Vec<f64>) {
        let start = all.len();
        let predicted = if self.class_count() == 2 {
            all.extend([0.0; 2]);
            usize::from(scores[0] > 0.0)
        } else {
            self.class_scores(scores, all);
            highest(&all[start..]).0
        };
        let (logs, mut against) = (&mut all[start..], Vec::new());
        for (place, &class) in self.present().iter().enumerate() {
            against.clear();
            against.push(0.0);
            match self.multiclass() {
                Some(Multiclass::Rest) => against.push(-scores[place]),
                Some(Multiclass::Pairs) | None => {
                    let odds = |(other, pair): (_, usize)| {
                        if other < place { -scores[pair] } else { scores[pair] }
                    };
                    against.extend(self.matches(place).map(odds));
                }
            }
            logs[class as usize] = -log_sum_exp(&against);
        }
        let total = log_sum_exp(logs);
        logs.iter_mut().for_each(|log| *log -= total);
        put_first(logs, predicted);
    }
}

fn log_sum_exp(values: &[f64]) -> f64 {
    let (first, most) = highest(values);
    let others = values.iter().enumerate().filter(|&(place, _)| place != first);
    most + others.map(|(_, value)| (value - most).exp()).sum::<f64>().ln_1p()
}

/// A vote may choose a class that is not the likeliest. It then shares equally with those above it,
/// which gives the nearest distribution in which none is.
fn put_first(logs: &mut [f64], predicted: usize) {
    let outranks = |class: usize| {
        let (own, other) = (logs[predicted].exp(), logs[class].exp());
        other > own || (other == own && class < predicted)
    };
    if !(0..logs.len()).any(outranks) {
        return;
    }
    let mut rivals = Vec::from_iter((0..logs.len()).filter(|&class| class != predicted));
    rivals.sort_by(|&a, &b| logs[b].total_cmp(&logs[a]));
    let (mut sum, mut pooled) = (logs[predicted].exp(), vec![predicted]);
    for rival in rivals {
        if logs[rival].exp() < sum / pooled.len() as f64 {
            break;
        }
        sum += logs[rival].exp();
        pooled.push(rival);
    }
    pooled.iter().for_each(|&class| logs[class] = (sum / pooled.len() as f64).ln());
    logs[predicted] += TIE_BREAK;
}

#[cfg(test)]
mod tests {
    use marginlab_core::random::Stream;
    use rand::RngExt;

    use super::*;

    fn probabilities(reduction: &Reduction, scores: &[f64]) -> Vec<f64> {
        let mut logs = Vec::new();
        reduction.log_probabilities(scores, &mut logs);
        logs.into_iter().map(f64::exp).collect()
    }

    #[test]
    fn consistent_odds_give_back_their_distribution() {
        for truth in [&[0.3f64, 0.7][..], &[0.1, 0.6, 0.05, 0.25]] {
            let reduction = Reduction::of_all(truth.len(), Multiclass::Pairs);
            let odds = |own: super::super::Problem| {
                (truth[own.positive as usize] / truth[own.negative.unwrap() as usize]).ln()
            };
            let found = probabilities(&reduction, &Vec::from_iter(reduction.problems().map(odds)));
            assert!(found.iter().zip(truth).all(|(a, b)| (a - b).abs() < 1e-14), "{found:?}");
        }
    }

    #[test]
    fn any_scores_sum_to_one_and_put_the_predicted_class_first() {
        let mut rng = Stream::Train.of(1);
        for multiclass in [Multiclass::Pairs, Multiclass::Rest] {
            let reduction = Reduction::new(6, vec![0, 1, 3, 4, 5], multiclass);
            for scale in [0.0, 1e-18, 1.0, 50.0, 1e4].repeat(200) {
                let draw = |_| scale * f64::from(rng.random_range(-3..4));
                let (scores, mut of_classes) =
                    (Vec::from_iter(reduction.problems().map(draw)), Vec::new());
                reduction.class_scores(&scores, &mut of_classes);
                let found = probabilities(&reduction, &scores);
                assert!((found.iter().sum::<f64>() - 1.0).abs() < 1e-11 && found[2] == 0.0);
                assert_eq!(highest(&found).0, highest(&of_classes).0, "{scores:?}");
            }
        }
    }
}
