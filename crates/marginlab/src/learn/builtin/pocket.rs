use anyhow::Result;
use marginlab_core::{Pla, Pocket};

use super::perceptron;
use crate::keys::{Refusal, Settings};
use crate::learn::{Fitted, Geometry, Learner, LearnerDeclaration, MANY_CLASSES, Task};

/// Okabe and Ito's green.
const COLOUR: [u8; 3] = [0, 158, 115];

pub(super) struct PocketLearner;

fn pocket(settings: &Settings, seed: u64) -> Pocket {
    let Pla { order, max_updates, passes, threshold, lift, seed } = perceptron::pla(settings, seed);
    Pocket { order, max_updates, passes, threshold, lift, seed }
}

impl Learner for PocketLearner {
    fn declare(&self) -> LearnerDeclaration {
        let (help, keys) = (
            "PLA, keeping the weights with the fewest errors",
            perceptron::keys(Pocket::default().pla()),
        );
        LearnerDeclaration {
            takes_weights: true,
            keeps_best: true,
            most_paired_classes: MANY_CLASSES,
            ..perceptron::declaration("pocket", "Pocket", help, COLOUR, keys)
        }
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        perceptron::check_passes(settings)?;
        Ok(pocket(settings, 0).check()?)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        Ok(perceptron::fit(pocket(task.settings, task.seed), Some(Pocket::solve_observed), task))
    }

    fn update_bound(&self, settings: &Settings, sample: &Geometry) -> Option<f64> {
        perceptron::update_bound(settings, sample)
    }
}
