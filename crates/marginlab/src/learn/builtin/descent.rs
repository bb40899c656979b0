use anyhow::Result;
use marginlab_core::{Descent, Rule, Solver};

use super::perceptron::{self, LIFT, MAX_UPDATES};
use crate::keys::{Key, Refusal, Settings};
use crate::learn::{Fitted, Learner, LearnerDeclaration, Step, Task};

/// Tol's wine.
const COLOUR: [u8; 3] = [136, 34, 85];

crate::choices!(Rule { Plain = "plain", Normalized = "normalized", Momentum = "momentum" });

const RULE: Key<Rule> = Key::new(
    "rule",
    Rule::Plain,
    "How descent steps: by the gradient of the logistic loss, by that of the exponential loss \
     divided by the loss, or by the latter with momentum",
);
const STEP: Key<f64> =
    Key::new("step", 1.0, "The length of descent's steps, as a multiple of the safe one");

pub(super) struct DescentLearner;

fn descent(settings: &Settings) -> Descent {
    Descent {
        rule: settings.get(&RULE),
        step: settings.get(&STEP),
        max_updates: settings.get(&MAX_UPDATES),
        lift: settings.get(&LIFT),
    }
}

impl Learner for DescentLearner {
    fn declare(&self) -> LearnerDeclaration {
        let usual = Descent::default();
        let keys = vec![
            RULE.or(usual.rule).into(),
            STEP.or(usual.step).into(),
            MAX_UPDATES.or(usual.max_updates).into(),
            LIFT.or(usual.lift).into(),
        ];
        let help = "Gradient descent with no penalty, which turns towards the widest margin";
        LearnerDeclaration {
            takes_seed: false,
            ..perceptron::declaration("descent", "gradient descent", help, COLOUR, keys)
        }
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        Ok(descent(settings).check()?)
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        let descent @ Descent { lift, .. } = descent(task.settings);
        let fit = match task.tracer {
            None => descent.solve(task.data, task.monitor),
            Some(tracer) => {
                descent.solve_observed(task.data, task.monitor, &mut |number, plane| {
                    tracer.offer(Step { lift, ..Step::new(number, plane) });
                })
            }
        };
        let (updates, rows_scored) = (Some(fit.updates), Some(fit.rows_scored));
        Ok(Fitted { updates, rows_scored, lift, ..Fitted::of(&fit) })
    }
}
