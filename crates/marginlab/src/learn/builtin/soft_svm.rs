use anyhow::Result;
use marginlab_core::svm::{C_GRID, CrossValidation, Curve, Metric, SoftFit};
use marginlab_core::{DatasetView, Hyperplane, Label, SoftSvm, Solver};
use rayon::prelude::*;

use super::TOLERANCE;
use crate::keys::{Domain, Key, Refusal, Settings, Typed, Value};
use crate::learn::{Fitted, Learner, LearnerDeclaration, MANY_CLASSES, Status, Task};

/// Tol's purple.
const COLOUR: [u8; 3] = [170, 68, 153];

/// Sums of weights that differ by less than this share differ only in their rounding.
const TIED_WEIGHT: f64 = 1e-9;

const C: Key<ChoiceOfC> = Key::new(
    "c",
    ChoiceOfC::Fixed(1.0),
    "The soft SVM's penalty on margin violations; cv chooses it by cross-validation",
)
.labelled("C");
pub(crate) const METRIC: Key<Metric> =
    Key::new("metric", Metric::Error, "What cross-validation chooses C by");

#[derive(Clone, Copy, PartialEq)]
enum ChoiceOfC {
    Fixed(f64),
    CrossValidated,
}

impl Typed for ChoiceOfC {
    fn domain() -> Domain {
        Domain::NumberOr("cv")
    }

    fn to_value(self) -> Option<Value> {
        Some(match self {
            Self::Fixed(c) => Value::Number(c),
            Self::CrossValidated => Value::Word("cv".to_owned()),
        })
    }

    fn from_value(value: &Value) -> Option<Self> {
        Some(value.number().map_or(Self::CrossValidated, Self::Fixed))
    }
}

pub(super) struct SoftSvmLearner;

/// Where nothing can be held out, cross-validation leaves C at its default.
fn svm(settings: &Settings) -> Result<SoftSvm, Refusal> {
    let svm = match settings.get(&C) {
        ChoiceOfC::Fixed(c) => SoftSvm::new(c)?,
        ChoiceOfC::CrossValidated => SoftSvm::default(),
    };
    Ok(svm.with_tolerance(settings.get(&TOLERANCE))?)
}

/// The folds are shared out over the current rayon pool.
fn cross_validate(task: &Task) -> Option<Curve> {
    let validation =
        CrossValidation::grouped(task.data, task.groups, task.settings.get(&METRIC), task.seed)?;
    let monitor = task.monitor;
    let folds = (0..validation.folds()).into_par_iter().map(|fold| validation.fold(fold, monitor));
    Some(validation.curve(folds.collect()))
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
        LearnerDeclaration {
            title: "soft SVM".to_owned(),
            help: "The SVM that pays C for each margin violation".to_owned(),
            keys: vec![C.into(), TOLERANCE.into(), METRIC.into()],
            chooses: vec![C.into()],
            colour: Some(COLOUR),
            takes_weights: true,
            counts_updates: false,
            ignores_origin: true,
            most_paired_classes: MANY_CLASSES,
            ..LearnerDeclaration::new("soft-svm")
        }
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        svm(settings).map(drop)
    }

    /// Each C starts from the solution of the one before.
    fn tunes_itself(&self, key: &str, values: &[Value]) -> Option<Value> {
        let is_its_grid = key == C.name() && values.iter().map(Value::number).eq(C_GRID.map(Some));
        ChoiceOfC::CrossValidated.to_value().filter(|_| is_its_grid)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        let mut svm = svm(task.settings)?;
        let curve = match task.settings.get(&C) {
            ChoiceOfC::Fixed(_) => None,
            ChoiceOfC::CrossValidated => cross_validate(&task),
        };
        if let Some(curve) = &curve {
            svm = svm.with_c(curve.best_c)?;
        }
        let mut fit = svm.solve(task.data, task.monitor);
        if task.is_one_of_several {
            prefer_constant(&mut fit, task.data, svm.tolerance());
        }
        let mut fitted = Fitted::of(&fit);
        if curve.as_ref().is_some_and(|curve| curve.stopped) {
            fitted.status = Status::Stopped;
        }
        Ok(Fitted {
            objective: Some(fit.objective),
            c: Some(fit.c),
            dual: Some(fit.dual),
            chosen: Vec::from_iter(curve.map(|_| (C.name().to_owned(), Value::Number(fit.c)))),
            curve,
            ..fitted
        })
    }
}
