//! Rates in which every class weighs the same, over splits that do not all test every class.
//!
//! A mean over folds of such a rate is wrong where the folds have different classes. Always saying
//! the largest of five classes has a balanced accuracy of 1/5, but of 1/2 in a fold that has two.

use serde::{Deserialize, Serialize};

use super::record::Record;
use super::wanted::Wanted;
use crate::learn::row_weights;
use crate::measures::Run;
use crate::tables::Quantity;

/// What one run made of its split's test rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SplitRates {
    classes: Vec<ClassRates>,
    /// The test rows' total weight, if they have weights.
    weight: Option<f64>,
}

/// How one class fared in one split. A rate that it lacks is NaN.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct ClassRates {
    rows: f64,
    error: f64,
    area: f64,
}

impl SplitRates {
    /// Unless the run found no classifier.
    pub fn of(run: &Run) -> Option<Self> {
        let (confusion, areas) = (&run.on_test_rows()?.confusion, run.areas()?);
        let rates = |(class, counts): (usize, &Vec<usize>)| ClassRates {
            rows: counts.iter().sum::<usize>() as f64,
            error: confusion.recall(class).map_or(f64::NAN, |recall| 1.0 - recall),
            // Two classes share one area.
            area: areas[class % areas.len()].unwrap_or(f64::NAN),
        };
        let weights = row_weights(run.trial.test?, run.trained.class_weights.as_deref());
        let classes = confusion.0.iter().enumerate().map(rates).collect();
        Some(Self { classes, weight: weights.map(|weights| weights.iter().sum()) })
    }
}

/// Mends the class rates of one learner's runs on some splits of a file.
pub(super) fn pool(mut runs: Vec<&mut Record>, wanted: &Wanted) {
    // A user's measure of the same name is none of these.
    let place = |name| {
        wanted.place(|measure| measure.name == name && measure.quantity == Quantity::ClassRate)
    };
    runs.retain(|run| run.split.is_some());
    let splits = || runs.iter().filter_map(|run| run.split.as_deref());
    let classes = Vec::from_iter(splits().map(|split| &split.classes[..]));
    let (errors, areas) =
        (pooled(&classes, |rates| rates.error), pooled(&classes, |rates| rates.area));
    // A heavy class that is missing from a split is missing from its total weight too.
    let weighted = place("weighted_test_error").filter(|_| errors.is_some()).and_then(|place| {
        let weights: Vec<f64> = splits().map(|split| split.weight).collect::<Option<_>>()?;
        let rates = Vec::from_iter(runs.iter().map(|run| run.values[place]));
        let wrong: f64 = rates.iter().zip(&weights).map(|(rate, weight)| rate * weight).sum();
        (!wrong.is_nan()).then(|| with_mean(rates, wrong / weights.iter().sum::<f64>()))
    });
    for (name, values) in
        [("balanced_error", errors), ("auc", areas), ("weighted_test_error", weighted)]
    {
        if let Some((place, values)) = place(name).zip(values) {
            runs.iter_mut().zip(values).for_each(|(run, value)| run.values[place] = value);
        }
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
