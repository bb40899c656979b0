use anyhow::Result;
use marginlab_core::svm::{C_GRID, CrossValidation, Curve, SoftFit};
use marginlab_core::{DatasetView, Hyperplane, Label, SoftSvm, Solver};
use rayon::prelude::*;

use super::penalty::{self, C, ChoiceOfC, METRIC, Solve};
use super::{INTERCEPT, TOLERANCE};
use crate::keys::{Refusal, Settings, Typed, Value};
use crate::learn::{Fitted, Learner, LearnerDeclaration, Task};

/// Tol's purple.
const COLOUR: [u8; 3] = [170, 68, 153];

/// Sums of weights that differ by less than this share differ only in their rounding.
const TIED_WEIGHT: f64 = 1e-9;

pub(super) struct SoftSvmLearner;

fn svm(settings: &Settings, c: f64) -> Result<SoftSvm, Refusal> {
    Ok(SoftSvm::new(c)?.with_tolerance(settings.get(&TOLERANCE))?)
}

/// With a free bias, each C starts from the solution of the one before. The folds are shared out
/// over the current rayon pool.
fn cross_validate(task: &Task, solve: Solve) -> Result<Option<Curve>> {
    if !task.settings.get(&INTERCEPT) {
        return penalty::cross_validate(task, solve);
    }
    let (metric, monitor) = (task.settings.get(&METRIC), task.monitor);
    Ok(CrossValidation::grouped(task.data, task.groups, metric, task.seed).map(|validation| {
        let folds = (0..validation.folds()).into_par_iter();
        validation.curve(folds.map(|fold| validation.fold(fold, monitor)).collect())
    }))
}

/// Where the dual proves that always saying the heavier class is optimal too, w is only what the
/// solver had left of its error. Beside other planes, that must not decide, so it becomes exactly 0.
fn prefer_constant(fit: &mut SoftFit, data: &DatasetView, tolerance: f64) {
    let weight_of = |class: Label| -> f64 {
        (0..data.rows())
            .filter(|&row| data.labels()[row] == class)
            .map(|row| data.weight(row))
            .sum()
    };
    let [negative, positive] = [Label::Negative, Label::Positive].map(weight_of);
    let objective = 2.0 * fit.c * negative.min(positive);
    let gap = (1.0 - fit.objective * (1.0 - fit.gap) / objective).max(0.0);
    // Between classes of equal weight, even the smallest w decides rightly.
    let is_tied = (positive - negative).abs() <= TIED_WEIGHT * (positive + negative);
    if gap <= tolerance && objective > 0.0 && !is_tied {
        fit.plane = Hyperplane {
            bias: (positive - negative).signum(),
            ..Hyperplane::zero(data.features())
        };
        (fit.objective, fit.gap) = (objective, gap);
    }
}

impl Learner for SoftSvmLearner {
    fn declare(&self) -> LearnerDeclaration {
        let help = "The SVM that pays C for each margin violation";
        penalty::declaration("soft-svm", "soft SVM", help, COLOUR)
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        svm(settings, settings.get(&C).or_default()).map(drop)
    }

    fn tunes_itself(&self, key: &str, values: &[Value]) -> Option<Value> {
        let is_its_grid = key == C.name() && values.iter().map(Value::number).eq(C_GRID.map(Some));
        ChoiceOfC::CrossValidated.to_value().filter(|_| is_its_grid)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        penalty::fit(&task, cross_validate, &|task, c| {
            let (svm, intercept) = (svm(task.settings, c)?, task.settings.get(&INTERCEPT));
            let mut fit = match intercept {
                true => svm.solve(task.data, task.monitor),
                false => svm.solve_through_origin(task.data, task.monitor),
            };
            if task.is_one_of_several && intercept {
                prefer_constant(&mut fit, task.data, svm.tolerance());
            }
            let fitted = Fitted::of(&fit);
            Ok(Fitted { objective: Some(fit.objective), dual: Some(fit.dual), ..fitted })
        })
    }
}
