//! Rates in which every class weighs the same, over splits that do not all test every class.
//!
//! A mean over folds of such a rate is wrong where the folds have different classes. Always saying
//! the largest of five classes has a balanced accuracy of 1/5, but of 1/2 in a fold that has two.

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::learn::Confusion;

/// How one class fared in one split. A rate that it lacks is NaN.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct ClassRates {
    rows: f64,
    error: f64,
    area: f64,
}

impl ClassRates {
    /// Of each class. Two classes share one of the `areas`.
    pub fn of(confusion: &Confusion, areas: &[Option<f64>]) -> Box<[Self]> {
        let rates = |(class, (counts, area)): (usize, (&Vec<usize>, &Option<f64>))| Self {
            rows: counts.iter().sum::<usize>() as f64,
            error: confusion.recall(class).map_or(f64::NAN, |recall| 1.0 - recall),
            area: area.unwrap_or(f64::NAN),
        };
        confusion.0.iter().zip(areas.iter().cycle()).enumerate().map(rates).collect()
    }
}

/// Mends the balanced errors and the AUCs of one learner's runs on some splits of a file.
pub(super) fn pool(mut runs: Vec<&mut Record>) {
    runs.retain(|run| run.class_rates.is_some());
    let splits = Vec::from_iter(runs.iter().filter_map(|run| run.class_rates.as_deref()));
    let errors = pooled(&splits, |rates| rates.error);
    let areas = pooled(&splits, |rates| rates.area);
    if errors.is_some() && runs.iter().all(|run| !run.weighted_test_error.is_nan()) {
        // A heavy class that is missing from a split is missing from its total weight too.
        let wrong: f64 = runs.iter().map(|run| run.weighted_test_error * run.test_weight).sum();
        let wanted = wrong / runs.iter().map(|run| run.test_weight).sum::<f64>();
        let values = with_mean(runs.iter().map(|run| run.weighted_test_error).collect(), wanted);
        runs.iter_mut().zip(values).for_each(|(run, value)| run.weighted_test_error = value);
    }
    for (run, error) in runs.iter_mut().zip(errors.unwrap_or_default()) {
        run.balanced_error = error;
    }
    for (run, area) in runs.iter_mut().zip(areas.unwrap_or_default()) {
        run.auc = area;
    }
}

/// A value for each split, whose mean is the rate of all their test rows together. None where every
/// split has the same classes, so that its own value stands.
fn pooled(splits: &[&[ClassRates]], rate: fn(&ClassRates) -> f64) -> Option<Vec<f64>> {
    let of_class = |class: usize| {
        let known = splits.iter().map(|split| &split[class]).filter(|own| !rate(own).is_nan());
        let (sum, rows) = known
            .fold((0.0, 0.0), |(sum, rows), own| (sum + own.rows * rate(own), rows + own.rows));
        (rows > 0.0).then(|| (class, sum / rows))
    };
    let classes = Vec::from_iter((0..splits.first()?.len()).filter_map(of_class));
    let lacks_one =
        |split: &&[ClassRates]| classes.iter().any(|&(class, _)| rate(&split[class]).is_nan());
    if classes.len() < 2 || !splits.iter().any(lacks_one) {
        return None;
    }
    // A class that a split lacks counts there with its rate over the others.
    let values = Vec::from_iter(splits.iter().map(|split| {
        let own = |&(class, overall): &(usize, f64)| {
            Some(rate(&split[class])).filter(|own| !own.is_nan()).unwrap_or(overall)
        };
        mean(classes.iter().map(own))
    }));
    // A class's rows are not spread evenly, which leaves a small difference.
    Some(with_mean(values, mean(classes.iter().map(|class| class.1))))
}

/// Rates scaled towards 0 or towards 1, so that they have the `wanted` mean and are still rates.
fn with_mean(rates: Vec<f64>, wanted: f64) -> Vec<f64> {
    let found = mean(rates.iter().copied());
    let end = f64::from(found < wanted);
    let factor = if found == end { 1.0 } else { (wanted - end) / (found - end) };
    rates.into_iter().map(|rate| end + factor * (rate - end)).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_over_the_folds_is_the_rate_of_all_their_rows() {
        // The rows and the errors of three classes, in each of three folds.
        let folds = [[(4, 1), (2, 2), (1, 0)], [(3, 0), (1, 0), (0, 0)], [(3, 2), (1, 0), (1, 1)]];
        let rates = |(rows, errors): (i32, i32)| {
            let rows = f64::from(rows);
            ClassRates { rows, error: f64::from(errors) / rows, area: f64::NAN }
        };
        let folds = folds.map(|fold| fold.map(rates));
        let values = pooled(&folds.each_ref().map(|fold| &fold[..]), |own| own.error).unwrap();
        assert!((mean(values.into_iter()) - (0.3 + 0.5 + 0.5) / 3.0).abs() < 1e-15);
    }
}
