//! What the soft SVM and logistic regression share: their keys, and the choice of C.

use anyhow::Result;
use marginlab_core::SoftSvm;
use marginlab_core::svm::{C_GRID, Curve, Metric};

use super::{INTERCEPT, TOLERANCE, lift};
use crate::keys::{Domain, Key, Settings, Typed, Value};
use crate::learn::tuning::Tuning;
use crate::learn::{Fitted, LearnerDeclaration, MANY_CLASSES, Status, Task};

pub(super) const C: Key<ChoiceOfC> = Key::new(
    "c",
    ChoiceOfC::Fixed(1.0),
    "The price of the rows' losses beside ½‖w‖²; cv chooses it by cross-validation",
)
.labelled("C");
pub(crate) const METRIC: Key<Metric> =
    Key::new("metric", Metric::Error, "What cross-validation chooses C by");

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ChoiceOfC {
    Fixed(f64),
    CrossValidated,
}

impl ChoiceOfC {
    /// Where nothing can be held out, cross-validation leaves C at its default.
    pub fn or_default(self) -> f64 {
        if let Self::Fixed(c) = self { c } else { SoftSvm::default().c() }
    }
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

pub(super) fn declaration(
    name: &str,
    title: &str,
    help: &str,
    colour: [u8; 3],
) -> LearnerDeclaration {
    LearnerDeclaration {
        title: title.to_owned(),
        help: help.to_owned(),
        keys: vec![C.into(), TOLERANCE.into(), METRIC.into(), INTERCEPT.into()],
        chooses: vec![C.into()],
        colour: Some(colour),
        takes_weights: true,
        counts_updates: false,
        ignores_origin: true,
        most_paired_classes: MANY_CLASSES,
        ..LearnerDeclaration::new(name)
    }
}

/// Fits a task with one value of C.
pub(super) type Solve<'a> = &'a (dyn Fn(&Task, f64) -> Result<Fitted> + Sync);

/// Fits with the task's C, or with the one that `choose` finds best.
pub(super) fn fit(
    task: &Task,
    choose: fn(&Task, Solve) -> Result<Option<Curve>>,
    solve: Solve,
) -> Result<Fitted> {
    let given = task.settings.get(&C);
    let curve = if given == ChoiceOfC::CrossValidated { choose(task, solve)? } else { None };
    let c = curve.map_or(given.or_default(), |curve| curve.best_c);
    let fitted = solve(task, c)?;
    Ok(Fitted {
        status: if curve.is_some_and(|curve| curve.stopped) {
            Status::Stopped
        } else {
            fitted.status
        },
        lift: lift(task.settings),
        c: Some(c),
        chosen: Vec::from_iter(curve.map(|_| (C.name().to_owned(), Value::Number(c)))),
        curve,
        ..fitted
    })
}

/// Tries each C of the grid on each fold. None if nothing can be held out.
pub(super) fn cross_validate(task: &Task, solve: Solve) -> Result<Option<Curve>> {
    let (settings, keys) = (task.settings, [C.into()]);
    let candidates =
        C_GRID.into_iter().map(|c| Settings::new(&keys, [(C.name(), Value::Number(c))]));
    let tuning = Tuning {
        keys: vec![C.name().to_owned()],
        candidates: candidates.collect::<Result<_, _>>()?,
        metric: settings.get(&METRIC),
    };
    let choice = tuning.choose(task, |fold| {
        let c = fold.settings.get(&C).or_default();
        solve(&Task::new(fold.data, settings, fold.seed, fold.monitor), c)
    })?;
    Ok(choice.best.map(|best| Curve {
        losses: std::array::from_fn(|place| choice.losses[place]),
        best_c: C_GRID[best],
        stopped: choice.is_stopped,
    }))
}
