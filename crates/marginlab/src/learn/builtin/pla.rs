use anyhow::Result;
use marginlab_core::Pla;

use super::perceptron::{self, pla};
use crate::keys::{Refusal, Settings};
use crate::learn::{Fitted, Geometry, Learner, LearnerDeclaration, Task};

/// Okabe and Ito's vermilion.
const COLOUR: [u8; 3] = [213, 94, 0];

pub(super) struct PlaLearner;

impl Learner for PlaLearner {
    fn declare(&self) -> LearnerDeclaration {
        let help = "The perceptron learning algorithm";
        perceptron::declaration("pla", "PLA", help, COLOUR, perceptron::keys(Pla::default()))
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        perceptron::check_passes(settings)?;
        Ok(pla(settings, 0).check()?)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        Ok(perceptron::fit(pla(task.settings, task.seed), Some(Pla::solve_observed), task))
    }

    fn update_bound(&self, settings: &Settings, sample: &Geometry) -> Option<f64> {
        perceptron::update_bound(settings, sample)
    }
}
