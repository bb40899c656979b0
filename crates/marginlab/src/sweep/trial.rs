//! One data set, and the runs on it.

use std::borrow::Cow;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use marginlab_core::perceptron::Update;
use marginlab_core::theory::{self, Novikoff};
use marginlab_core::{Dataset, Hyperplane, Label, folds};

use super::{Details, Facts, Point, Record, Step};
use crate::experiment::{Cell, Holdout, Origin, Setting, Trace};
use crate::learn::Prepared;
use crate::learn::{Outcome, Price};
use marginlab_io::input::Examples;

/// `trace = "every"` records so many updates of a run, and then thins out.
const EVERY_UPDATE_UP_TO: u64 = 10_000;

/// The rows of one trial.
pub(super) struct Drawn<'a> {
    seed: u64,
    train: Cow<'a, Examples>,
    test: Option<Cow<'a, Examples>>,
    noisy_test_labels: Option<Vec<Label>>,
    planted: Option<Hyperplane>,
    standardize: bool,
}

impl<'a> Drawn<'a> {
    pub fn new(cell: &'a Cell, base_seed: u64, trial: u32) -> Result<Self> {
        let seed = Cell::seed(base_seed, trial);
        let file = match &cell.origin {
            Origin::File(file) => file,
            Origin::Synthetic(_, recipe) => {
                let sample = recipe.sample(seed)?;
                let (test, noisy_test_labels) = sample
                    .test
                    .map(|test| (Cow::Owned(test.clean.into()), test.noisy_labels))
                    .unzip();
                return Ok(Self {
                    seed,
                    train: Cow::Owned(sample.train.into()),
                    test,
                    noisy_test_labels,
                    planted: sample.planted,
                    standardize: false,
                });
            }
        };
        let (all, labels) = (&file.examples, file.examples.data.labels());
        let split = match file.holdout {
            Holdout::Fraction(share) => Some(folds::holdout(labels, share, seed)),
            // The trials share one set of folds.
            Holdout::Folds(count) => {
                folds::stratified(labels, count as usize, base_seed).nth(trial as usize)
            }
            Holdout::Nothing | Holdout::File(_) => None,
        };
        let (train, test) = match (split, &file.holdout) {
            (Some(split), _) => {
                (Cow::Owned(all.select(&split.train)), Some(Cow::Owned(all.select(&split.test))))
            }
            (None, Holdout::File(test)) => (Cow::Borrowed(all), Some(Cow::Borrowed(test))),
            (None, _) => (Cow::Borrowed(all), None),
        };
        Ok(Self {
            seed,
            train,
            test,
            noisy_test_labels: None,
            planted: None,
            standardize: file.standardize,
        })
    }
}

/// The rows of one trial, ready to learn from.
pub(super) struct Trial<'a> {
    drawn: &'a Drawn<'a>,
    prepared: Prepared<'a>,
    test: Option<Cow<'a, Dataset>>,
    novikoff: Cow<'a, Novikoff>,
    facts: Facts,
}

impl<'a> Trial<'a> {
    /// Trials that train on a whole file have one ρ, which they keep in `shared`.
    pub fn new(drawn: &'a Drawn, shared: &'a OnceLock<Box<Novikoff>>) -> Result<Self> {
        let prepared = Prepared::new(&drawn.train, drawn.standardize)?;
        let test = drawn.test.as_ref().map(|test| prepared.fill(test)).transpose()?;
        let data = prepared.data();
        let novikoff = match drawn.train {
            Cow::Borrowed(_) => {
                Cow::Borrowed(&**shared.get_or_init(|| Box::new(theory::novikoff(data))))
            }
            Cow::Owned(_) => Cow::Owned(theory::novikoff(data)),
        };
        let planted_rho =
            drawn.planted.as_ref().map(|plane| plane.functional_margin(data) / plane.lifted_norm());
        let facts = Facts {
            seed: drawn.seed,
            rows: data.rows() as u32,
            test_rows: test.as_ref().map_or(0, |test| test.rows() as u32),
            separable: novikoff.separability.is_separable(),
            radius: novikoff.radius,
            rho: or_nan(novikoff.rho().map(|rho| rho.lower)),
            bound: or_nan(novikoff.bound()),
            planted_bound: or_nan(planted_rho.and_then(|rho| theory::bound(novikoff.radius, rho))),
        };
        Ok(Self { drawn, prepared, test, novikoff, facts })
    }

    /// Fits one setting. With `draw`, the training rows are kept for a figure.
    pub fn run(&self, setting: &Setting, draw: bool) -> Result<Record> {
        let (data, seed) = (self.prepared.data(), self.facts.seed.wrapping_add(setting.seed));
        let outcome = setting.learner.learn(data, seed, None);
        let updates = or_nan(outcome.updates.map(|updates| updates as f64));
        check_bound(updates, self.facts.bound)?;

        let plane = outcome.plane.clone().map(|plane| self.prepared.in_file_units(plane));
        let test_scores = plane
            .as_ref()
            .zip(self.test.as_deref())
            .map(|(plane, test)| (plane.scores(test), test.labels()));
        let noisy = test_scores.as_ref().zip(self.drawn.noisy_test_labels.as_deref());
        let details = (draw || setting.trace.is_some()).then(|| Details {
            // A second fit, so that `seconds` is the time of the fit alone.
            steps: setting
                .trace
                .map(|trace| self.trace(setting, seed, trace, outcome.updates))
                .unwrap_or_default(),
            points: if draw { self.points(&outcome) } else { Vec::new() },
            line: line(plane.as_ref()),
        });
        Ok(Record {
            sample: self.facts,
            status: outcome.status,
            updates,
            achieved_margin: or_nan(
                outcome.plane.as_ref().and_then(|plane| plane.geometric_margin(data)),
            ),
            support_vectors: or_nan(outcome.support_vectors().map(|count| count as f64)),
            gap: or_nan(outcome.gap),
            c_chosen: or_nan(
                outcome.c.filter(|_| setting.learner.settings.c == Some(Price::CrossValidated)),
            ),
            train_error: or_nan(
                outcome.plane.as_ref().map(|plane| error_rate(&plane.scores(data), data.labels())),
            ),
            test_error: or_nan(
                test_scores.as_ref().map(|(scores, labels)| error_rate(scores, labels)),
            ),
            noisy_test_error: or_nan(noisy.map(|((scores, _), labels)| error_rate(scores, labels))),
            seconds: outcome.seconds,
            details: details.map(Box::new),
        })
    }

    fn trace(&self, setting: &Setting, seed: u64, trace: Trace, last: Option<u64>) -> Vec<Step> {
        let (data, best) = (self.prepared.data(), self.novikoff.separability.plane());
        let (mut steps, mut tenth, mut due) = (Vec::new(), 0, 1);
        let mut observe =
            |update: Update| {
                let spaced = update.number == due;
                while due <= update.number {
                    tenth += 1;
                    due = 10f64.powf(f64::from(tenth) / 10.0).round() as u64;
                }
                if !(spaced
                    || Some(update.number) == last
                    || (trace == Trace::Every && update.number <= EVERY_UPDATE_UP_TO))
                {
                    return;
                }
                // The errors are those of the weights that would be returned.
                let answer = update.pocket.map_or(update.plane, |(pocket, _)| pocket);
                let in_file_units = |plane: &Hyperplane| self.prepared.in_file_units(plane.clone());
                steps.push(Step {
                    update: update.number,
                    row: update.row,
                    alignment: or_nan(
                        best.map(|best| best.lifted_dot(update.plane) / best.lifted_norm()),
                    ),
                    squared_norm: update.plane.lifted_dot(update.plane),
                    train_error: error_rate(&answer.scores(data), data.labels()),
                    test_error: or_nan(self.test.as_ref().map(|test| {
                        error_rate(&in_file_units(answer).scores(test), test.labels())
                    })),
                    line: line(Some(&in_file_units(update.plane))),
                });
            };
        setting.learner.learn(data, seed, Some(&mut observe));
        steps
    }

    fn points(&self, outcome: &Outcome) -> Vec<Point> {
        let mut points =
            Vec::from_iter(self.prepared.filled.iter().enumerate().map(|(index, (row, label))| {
                let mut x = [0.0; 2];
                row.add_to(&mut x, 1.0);
                Point { row: index, x, positive: label == Label::Positive, support: false }
            }));
        outcome
            .dual
            .iter()
            .flat_map(|dual| dual.support_vectors())
            .for_each(|row| points[row].support = true);
        points
    }
}

/// Novikoff's theorem leaves no room for this, so it can only be a fault of ours.
fn check_bound(updates: f64, bound: f64) -> Result<()> {
    ensure!(
        bound.is_nan() || updates.is_nan() || updates <= bound,
        "{updates} updates exceed the bound R²/ρ² = {bound}\n  This is a bug in marginlab. Please \
         report it with the experiment file."
    );
    Ok(())
}

fn or_nan(value: Option<f64>) -> f64 {
    value.unwrap_or(f64::NAN)
}

fn error_rate(scores: &[f64], labels: &[Label]) -> f64 {
    scores.iter().zip(labels).filter(|&(&score, &label)| Label::of(score) != label).count() as f64
        / labels.len() as f64
}

fn line(plane: Option<&Hyperplane>) -> [f64; 3] {
    match plane.map(|plane| (&plane.weights[..], plane.bias)) {
        Some((&[w1, w2], bias)) => [w1, w2, bias],
        _ => [f64::NAN; 3],
    }
}

#[cfg(test)]
mod tests {
    use super::check_bound;

    #[test]
    fn a_count_above_its_bound_stops_the_sweep() {
        assert!(check_bound(16.0, 16.0).is_ok() && check_bound(17.0, f64::NAN).is_ok());
        assert!(check_bound(17.0, 16.0).unwrap_err().to_string().contains("bug"));
    }
}
