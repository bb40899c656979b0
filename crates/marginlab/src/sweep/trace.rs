//! A run's updates, one by one.

use anyhow::Result;
use marginlab_core::perceptron::Update;
use marginlab_core::{Hyperplane, Matrix};

use super::record::{Step, or_nan};
use super::trial::Trial;
use crate::experiment::{Setting, Trace};
use crate::learn::{Scores, Trained, Weighting};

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
    weighting: Option<&Weighting>,
) -> Result<Vec<Step>> {
    let Some(trace) = setting.trace else { return Ok(Vec::new()) };
    let data = trial.prepared.data_for(&setting.algorithm.declaration, weighting)?;
    // The proof's quantities are those of the usual lift.
    let is_usual = trained.fits[0].lift == 1.0;
    let novikoff = if is_usual { trial.geometries[0].novikoff(1.0) } else { None };
    let best = novikoff.as_ref().and_then(|novikoff| novikoff.separability.plane());
    let error_rate = |plane: &Hyperplane, rows: &Matrix, classes| {
        Scores(vec![plane.scores(rows)]).confusion(classes).error_rate()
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
            line: trial.line(&trained.restore(update.plane.clone())),
        });
    };
    setting.algorithm.fit(&data, seed, trial.monitor, Some(&mut observe))?;
    Ok(steps)
}
