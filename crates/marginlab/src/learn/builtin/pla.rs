use anyhow::Result;
use marginlab_core::perceptron::textbook;
use marginlab_core::{Pla, Solver};

use super::perceptron::{self, TEXTBOOK, pla};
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
        let pla = pla(task.settings, task.seed);
        let fit = match task.observer {
            Some(observer) => pla.solve_observed(task.data, task.monitor, observer),
            None if task.settings.get(&TEXTBOOK) => textbook::pla(pla, task.data),
            None => pla.solve(task.data, task.monitor),
        };
        Ok(perceptron::fitted(&fit, task.settings))
    }

    fn update_bound(&self, settings: &Settings, sample: &Geometry) -> Option<f64> {
        perceptron::update_bound(settings, sample)
    }
}
