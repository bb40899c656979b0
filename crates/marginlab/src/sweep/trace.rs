//! A run's updates, one by one.

use anyhow::Result;
use marginlab_core::perceptron::Update;
use marginlab_core::{Hyperplane, Matrix, Unwatched};

use super::record::{Step, or_nan};
use super::trial::Trial;
use crate::experiment::{Setting, Trace};
use crate::learn::{Planes, Problem, Trained, row_weights};

/// `trace = "every"` records so many updates of a run, and then thins out.
const EVERY_UPDATE_UP_TO: u64 = 10_000;
/// Otherwise so many are recorded for each factor of ten.
const PER_DECADE: f64 = 10.0;

/// Fits the setting again, and records the updates that its `trace` asks for.
pub(super) fn steps(
    trial: &Trial,
    setting: &Setting,
    trained: &Trained,
    seed: u64,
) -> Result<Vec<Step>> {
    let Some(trace) = setting.trace else { return Ok(Vec::new()) };
    let weights = row_weights(trial.prepared.source(), trained.class_weights.as_deref());
    let rows = trial.prepared.matrix_for(&setting.algorithm.declaration)?;
    let data = trial.prepared.problem(rows, Problem::TWO_CLASSES, weights.as_deref())?;
    // The proof's quantities are those of the usual lift.
    let is_usual = trained.fits[0].lift == 1.0;
    let novikoff = if is_usual {
        trial.geometry(Problem::TWO_CLASSES, |own| own.novikoff(1.0))?
    } else {
        None
    };
    let best = novikoff.as_ref().and_then(|novikoff| novikoff.separability.plane());
    let error_rate = |plane: &Hyperplane, rows: &Matrix, classes| {
        let predicted = Planes::single(plane).predictions(rows, &Unwatched);
        predicted.map_or(f64::NAN, |predicted| predicted.confusion(classes, 2).error_rate())
    };

    let (mut steps, mut marks, mut due) = (Vec::new(), 0.0, 1);
    let mut observe = |update: Update| {
        let is_spaced = update.number == due;
        while due <= update.number {
            marks += 1.0;
            due = 10f64.powf(marks / PER_DECADE).round() as u64;
        }
        let is_early = trace == Trace::Every && update.number <= EVERY_UPDATE_UP_TO;
        if !(is_spaced || is_early || Some(update.number) == trained.updates()) {
            return;
        }
        // The errors are those of the weights that would be returned.
        let answer = update.kept.unwrap_or(update.plane);
        let test = trial.test.as_ref();
        steps.push(Step {
            update: update.number,
            row: update.row,
            alignment: or_nan(best.map(|best| best.lifted_dot(update.plane) / best.lifted_norm())),
            squared_norm: if is_usual { update.plane.lifted_dot(update.plane) } else { f64::NAN },
            train_error: error_rate(answer, &data, trial.prepared.classes()),
            test_error: or_nan(test.map(|(rows, classes)| {
                error_rate(&trained.restore(answer.clone()), rows, classes)
            })),
            line: trial.line(trained.restore(update.plane.clone()).view()),
        });
    };
    setting.algorithm.fit(&data, seed, trial.monitor, Some(&mut observe))?;
    Ok(steps)
}
