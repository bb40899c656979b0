use anyhow::Result;
use marginlab_core::{FewestErrors, Solver};

use crate::keys::Refusal;
use crate::learn::{Fitted, Learner, LearnerDeclaration, MANY_CLASSES, Task};

/// Tol's indigo.
const COLOUR: [u8; 3] = [51, 34, 136];

pub(super) struct FewestErrorsLearner;

impl Learner for FewestErrorsLearner {
    fn declare(&self) -> LearnerDeclaration {
        LearnerDeclaration {
            title: "fewest errors".to_owned(),
            help: "The plane with the fewest training errors, exactly, on one or two features"
                .to_owned(),
            colour: Some(COLOUR),
            takes_weights: true,
            takes_seed: false,
            counts_updates: false,
            has_dual: false,
            most_paired_classes: MANY_CLASSES,
            ..LearnerDeclaration::new("fewest-errors")
        }
    }

    fn check_features(&self, features: usize) -> Result<(), Refusal> {
        Ok(FewestErrors::check(features)?)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        self.check_features(task.data.features())?;
        Ok(Fitted::of(&FewestErrors.solve(task.data, task.monitor)))
    }
}
