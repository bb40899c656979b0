use anyhow::Result;
use marginlab_core::Solver;
use marginlab_core::svm::{DualWeights, HardSvm, Separability};

use super::{INTERCEPT, TOLERANCE, lift};
use crate::keys::{Refusal, Settings};
use crate::learn::{Fitted, Learner, LearnerDeclaration, MANY_CLASSES, Task};

/// Okabe and Ito's blue.
const COLOUR: [u8; 3] = [0, 114, 178];

pub(super) struct HardSvmLearner;

fn svm(settings: &Settings) -> Result<HardSvm, Refusal> {
    Ok(HardSvm::default().with_tolerance(settings.get(&TOLERANCE))?)
}

impl Learner for HardSvmLearner {
    fn declare(&self) -> LearnerDeclaration {
        LearnerDeclaration {
            title: "hard SVM".to_owned(),
            help: "The widest margin, where the classes are separable".to_owned(),
            keys: vec![TOLERANCE.into(), INTERCEPT.into()],
            colour: Some(COLOUR),
            takes_seed: false,
            counts_updates: false,
            ignores_origin: true,
            most_paired_classes: MANY_CLASSES,
            ..LearnerDeclaration::new("hard-svm")
        }
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        svm(settings).map(drop)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        let fit = match task.settings.get(&INTERCEPT) {
            true => svm(task.settings)?.solve(task.data, task.monitor),
            false => svm(task.settings)?.solve_through_origin(task.data, task.monitor),
        };
        let fitted = Fitted {
            margin_at_most: fit.separability.margin_at_most(),
            lift: lift(task.settings),
            ..Fitted::of(&fit)
        };
        Ok(match fit.separability {
            Separability::Separable { margin, dual, .. } => {
                Fitted { objective: Some(0.5 / margin.lower.powi(2)), dual: Some(dual), ..fitted }
            }
            Separability::OneClass { .. } => Fitted {
                objective: Some(0.0),
                gap: Some(0.0),
                dual: Some(DualWeights::default()),
                ..fitted
            },
            Separability::Overlapping { witness, .. } => {
                Fitted { gap: None, witness: Some(witness), ..fitted }
            }
            Separability::Undecided { .. } => Fitted { gap: Some(1.0), ..fitted },
        })
    }
}
