use anyhow::Result;
use marginlab_core::Averaged;

use super::perceptron::{self, LIFT, ORDER, PASSES, TEXTBOOK, THRESHOLD};
use crate::keys::{Refusal, Settings};
use crate::learn::{Fitted, Geometry, Learner, LearnerDeclaration, MANY_CLASSES, Task};

/// Okabe and Ito's orange.
const COLOUR: [u8; 3] = [230, 159, 0];

pub(super) struct AveragedLearner;

fn averaged(settings: &Settings, seed: u64) -> Averaged {
    Averaged {
        order: settings.get(&ORDER),
        passes: settings.get(&PASSES).unwrap_or(Averaged::default().passes),
        threshold: settings.get(&THRESHOLD),
        lift: settings.get(&LIFT),
        seed,
    }
}

impl Learner for AveragedLearner {
    fn declare(&self) -> LearnerDeclaration {
        let usual = Averaged::default();
        let keys = vec![
            ORDER.or(usual.order).into(),
            PASSES.or(Some(usual.passes)).into(),
            THRESHOLD.or(usual.threshold).into(),
            LIFT.or(usual.lift).into(),
            TEXTBOOK.into(),
        ];
        let help = "PLA for some passes, returning the mean of its weights";
        LearnerDeclaration {
            most_paired_classes: MANY_CLASSES,
            ..perceptron::declaration("averaged", "averaged perceptron", help, COLOUR, keys)
        }
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        perceptron::check_passes(settings)?;
        Ok(averaged(settings, 0).check()?)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        Ok(perceptron::fit(
            averaged(task.settings, task.seed),
            Some(Averaged::solve_observed),
            task,
        ))
    }

    fn update_bound(&self, settings: &Settings, sample: &Geometry) -> Option<f64> {
        perceptron::update_bound(settings, sample)
    }
}
