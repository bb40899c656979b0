use anyhow::Result;
use marginlab_core::{Smooth, theory};

use super::perceptron::{self, LIFT, MAX_UPDATES, TEXTBOOK};
use crate::keys::{Refusal, Settings};
use crate::learn::{Fitted, Geometry, Learner, LearnerDeclaration, Task};

/// Okabe and Ito's sky blue.
const COLOUR: [u8; 3] = [86, 180, 233];

pub(super) struct SmoothLearner;

fn smooth(settings: &Settings) -> Smooth {
    Smooth { max_updates: settings.get(&MAX_UPDATES), lift: settings.get(&LIFT) }
}

impl Learner for SmoothLearner {
    fn declare(&self) -> LearnerDeclaration {
        let usual = Smooth::default();
        let keys = vec![
            MAX_UPDATES.or(usual.max_updates).into(),
            LIFT.or(usual.lift).into(),
            TEXTBOOK.into(),
        ];
        let help = "Soheili and Peña's smooth perceptron, whose steps grow only like 1/ρ";
        LearnerDeclaration {
            takes_seed: false,
            traces: false,
            ..perceptron::declaration("smooth", "smooth perceptron", help, COLOUR, keys)
        }
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        Ok(smooth(settings).check()?)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        Ok(perceptron::fit(smooth(task.settings), None, task))
    }

    fn update_bound(&self, settings: &Settings, sample: &Geometry) -> Option<f64> {
        theory::smooth_bound(sample.data().rows(), &*sample.novikoff(settings.get(&LIFT))?)
    }
}
