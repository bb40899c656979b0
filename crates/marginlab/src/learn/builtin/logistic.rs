use anyhow::Result;
use marginlab_core::{Logistic, Solver};

use super::penalty::{self, C};
use super::{INTERCEPT, TOLERANCE};
use crate::keys::{Refusal, Settings};
use crate::learn::{Fitted, Learner, LearnerDeclaration, Task};

/// Tol's rose.
const COLOUR: [u8; 3] = [204, 102, 119];

pub(super) struct LogisticLearner;

fn logistic(settings: &Settings, c: f64) -> Result<Logistic, Refusal> {
    let logistic = Logistic::new(c)?.with_tolerance(settings.get(&TOLERANCE))?;
    Ok(logistic.with_intercept(settings.get(&INTERCEPT)))
}

impl Learner for LogisticLearner {
    fn declare(&self) -> LearnerDeclaration {
        let help = "The plane whose scores are log odds, which gives probabilities";
        LearnerDeclaration {
            has_dual: false,
            has_gap: true,
            gives_probabilities: true,
            ..penalty::declaration("logistic-regression", "logistic regression", help, COLOUR)
        }
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        logistic(settings, settings.get(&C).or_default()).map(drop)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        penalty::fit(&task, penalty::cross_validate, &|task, c| {
            let fit = logistic(task.settings, c)?.solve(task.data, task.monitor);
            Ok(Fitted { objective: Some(fit.objective), ..Fitted::of(&fit) })
        })
    }
}
