use anyhow::Result;
use marginlab_core::{LeastSquares, Solver};

use super::{INTERCEPT, lift};
use crate::keys::{Key, Refusal, Settings};
use crate::learn::{Fitted, Learner, LearnerDeclaration, MANY_CLASSES, Task};

/// Tol's olive.
const COLOUR: [u8; 3] = [153, 153, 51];

const RIDGE: Key<f64> = Key::new("ridge", 0.0, "The price of ‖w‖² in least squares");

pub(super) struct LeastSquaresLearner;

fn least_squares(settings: &Settings) -> Result<LeastSquares, Refusal> {
    Ok(LeastSquares::new(settings.get(&RIDGE))?.with_intercept(settings.get(&INTERCEPT)))
}

impl Learner for LeastSquaresLearner {
    fn declare(&self) -> LearnerDeclaration {
        LearnerDeclaration {
            title: "least squares".to_owned(),
            help: "The scores that are nearest to the labels ±1".to_owned(),
            keys: vec![RIDGE.into(), INTERCEPT.into()],
            colour: Some(COLOUR),
            takes_weights: true,
            takes_seed: false,
            counts_updates: false,
            has_dual: false,
            ignores_origin: true,
            most_paired_classes: MANY_CLASSES,
            ..LearnerDeclaration::new("least-squares")
        }
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        least_squares(settings).map(drop)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        let fit = least_squares(task.settings)?.solve(task.data, task.monitor);
        Ok(Fitted { objective: Some(fit.objective), lift: lift(task.settings), ..Fitted::of(&fit) })
    }
}
