//! Gradient descent after a given number of steps.

use marginlab_core::theory::Novikoff;
use marginlab_core::{Dataset, Descent, Hyperplane, Rule, Unwatched, svm};
use serde::{Deserialize, Serialize};

use crate::margins::Measured;
use crate::planar::Line;
use crate::verdict::Verdict;

/// Enough to see the plain rule creep, and few enough to repeat for each answer.
const MOST_STEPS: u64 = 100_000;
/// The chart's steps are a geometric series: each adds the one before, divided by this.
const SPACING: u64 = 8;

#[derive(Deserialize)]
#[serde(remote = "Rule", rename_all = "kebab-case")]
pub enum RuleName {
    Plain,
    Normalized,
    Momentum,
}

#[derive(Serialize)]
pub struct Run {
    verdict: Verdict,
    steps: u64,
    most_steps: u64,
    last: Measured,
    /// On separable rows, the line whose margin is ρ. It is where descent is heading.
    limit: Option<Line>,
    /// On those too: some steps up to the latest, each with its lifted margin over ρ.
    shares: Vec<(u64, f64)>,
}

pub fn run(data: &Dataset, rule: Rule, steps: u64) -> Run {
    let separability = svm::hard_margin(data);
    let novikoff = Novikoff::measure(data, 1.0, Some(&separability), &Unwatched);
    let (steps, rho) = (steps.min(MOST_STEPS), novikoff.rho());

    let (mut shares, mut due) = (Vec::new(), 1);
    let mut observer = |step: u64, plane: &Hyperplane| {
        if let Some(rho) = rho
            && (step == due || step == steps)
        {
            shares.push((step, plane.functional_margin(data) / plane.lifted_norm() / rho.lower));
            due += due.div_ceil(SPACING);
        }
    };
    let descent = Descent { rule, max_updates: steps, ..Descent::default() };
    let fit = descent.solve_observed(data, &Unwatched, &mut observer);
    Run {
        verdict: Verdict::new(data, &separability),
        steps,
        most_steps: MOST_STEPS,
        last: Measured::new(data, &fit.plane),
        limit: novikoff.separability.plane().map(Line::from),
        shares,
    }
}
