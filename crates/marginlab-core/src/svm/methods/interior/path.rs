//! A point near the central path, and the step to the next.

use super::bound::Bound;
use super::system::{Accuracy, Direction, System};
use crate::Hyperplane;
use crate::svm::problem::Problem;
use crate::vector::{add_scaled, dot, sum_of};

// The certificate judges the result, so these affect only whether and how soon it is reached.
/// A step goes this share of the way to the nearest bound.
const TO_BOUNDARY: f64 = 0.995;
/// Θ has a floor, so that I survives the rounding of I + ZᵀΘ⁻¹Z: this share of ‖x‖².
const THETA_FLOOR: f64 = 1e-12;
/// Or this share of 1/α if that is less, since the floor times Δα is an error in the margins.
const MARGIN_ERROR: f64 = 1e-10;
/// Conjugate gradients may leave this share of the complementarity in the margins.
const STEP_ERROR: f64 = 0.05;

pub(super) struct Path<'a> {
    pub problem: &'a Problem<'a>,
    pub system: System<'a>,
    pub plane: Hyperplane,
    pub margins: Vec<f64>,
    /// The lower bound, and the upper one unless the margin is hard.
    pub bounds: Vec<Bound>,
    /// ‖x‖² if every feature had the typical scale.
    pub unit: f64,
    /// The α that it started from, if a higher start is in reserve.
    pub low_start: Option<f64>,
}

/// A direction in all the variables.
struct Step {
    direction: Direction,
    /// For each bound.
    slack_changes: Vec<Vec<f64>>,
    /// To the nearest bound.
    longest: f64,
}

impl<'a> Path<'a> {
    /// Σα
    pub fn total(&self) -> f64 {
        sum_of([self.alpha()], |[alpha]| alpha)
    }

    pub fn alpha(&self) -> &[f64] {
        &self.bounds[0].distance
    }

    /// Σ α·s + (cap − α)·ξ: the duality gap, once the equations hold.
    pub fn complementarity(&self) -> f64 {
        self.bounds.iter().map(|bound| dot(&bound.distance, &bound.slack)).sum()
    }

    /// Θ = `factor`·(s/α + ξ/(cap − α))
    pub fn theta(&self, factor: f64) -> Vec<f64> {
        let mean = self.total() / self.margins.len() as f64;
        let mut theta =
            vec![(THETA_FLOOR * self.unit).min(MARGIN_ERROR / mean); self.margins.len()];
        for bound in &self.bounds {
            for ((theta, slack), distance) in
                theta.iter_mut().zip(&bound.slack).zip(&bound.distance)
            {
                *theta += factor * slack / distance;
            }
        }
        theta
    }

    /// One iteration. False if it could not move.
    pub fn step(&mut self) -> bool {
        let (problem, theta) = (self.problem, self.theta(1.0));
        if !self.system.factorise(theta.clone()) {
            return false;
        }
        let complementarity = self.complementarity();
        let allowed = STEP_ERROR * complementarity;
        let q = problem.stationarity(&self.plane, &problem.dual_sum(self.alpha()));
        let mut targets = vec![vec![0.0; theta.len()]; self.bounds.len()];
        // The predictor only guides the corrector, so it needs about half as many digits.
        let looser = (self.total() / complementarity).sqrt().max(1.0);
        let predictor = self.newton_step(&targets, &q, &theta, None, looser * allowed);

        // Mehrotra's rule: μ falls by the cube of the factor that the predictor would gain.
        let length = predictor.longest.min(1.0);
        let sides = || self.bounds.iter().zip(&predictor.slack_changes);
        let predicted: f64 = sides()
            .map(|(bound, changes)| {
                let columns =
                    [&bound.distance[..], &predictor.direction.alpha, &bound.slack, changes];
                sum_of(columns, |[a, da, s, ds]| (a + length * bound.sign * da) * (s + length * ds))
            })
            .sum();
        let centring = (predicted / complementarity).powi(3).min(1.0);
        let mu = centring * complementarity / (self.bounds.len() * theta.len()) as f64;
        for (targets, (bound, changes)) in targets.iter_mut().zip(sides()) {
            let rows = predictor.direction.alpha.iter().zip(changes);
            *targets = rows.map(|(da, ds)| mu - bound.sign * da * ds).collect();
        }
        let step = self.newton_step(&targets, &q, &theta, Some(&predictor.direction), allowed);
        self.advance(&step)
    }

    /// The Newton step towards distance·slack = `targets`. It improves on `guess`, if there is one.
    fn newton_step(
        &mut self,
        targets: &[Vec<f64>],
        q: &Hyperplane,
        theta: &[f64],
        guess: Option<&Direction>,
        allowed: f64,
    ) -> Step {
        let problem = self.problem;
        let mut r = Vec::from_iter(self.margins.iter().map(|margin| 1.0 - margin));
        for (bound, targets) in self.bounds.iter().zip(targets) {
            for ((r, target), distance) in r.iter_mut().zip(targets).zip(&bound.distance) {
                *r += bound.sign * target / distance;
            }
        }
        let accuracy = Accuracy { importance: &self.bounds[0].distance, allowed, reduction: 0.0 };
        let direction = if let Some(guess) = guess {
            let margin_changes = problem.margins(&guess.plane);
            for (((r, margin), theta), alpha) in
                r.iter_mut().zip(margin_changes).zip(theta).zip(&guess.alpha)
            {
                *r -= margin + theta * alpha;
            }
            let mut left = problem.stationarity(&guess.plane, &problem.dual_sum(&guess.alpha));
            left.add_scaled(1.0, q);
            let mut direction = self.system.solve(&r, &left, accuracy);
            direction.plane.add_scaled(1.0, &guess.plane);
            add_scaled(&mut direction.alpha, 1.0, &guess.alpha);
            direction
        } else {
            self.system.solve(&r, q, accuracy)
        };
        let (mut slack_changes, mut longest) = (Vec::new(), f64::INFINITY);
        for (bound, targets) in self.bounds.iter().zip(targets) {
            let changes = bound.slack_changes(targets, &direction.alpha);
            longest = longest.min(bound.longest_step(&direction.alpha, &changes));
            slack_changes.push(changes);
        }
        Step { direction, slack_changes, longest }
    }

    fn advance(&mut self, step: &Step) -> bool {
        let (problem, Step { direction, slack_changes, longest }) = (self.problem, step);
        let length = (TO_BOUNDARY * longest).min(1.0);
        let is_finite = direction.plane.is_finite()
            && sum_of([&direction.alpha], |[change]| change).is_finite();
        if !is_finite || length <= 0.0 || problem.watch.is_stopped() {
            return false;
        }
        self.plane.add_scaled(length, &direction.plane);
        for (bound, changes) in self.bounds.iter_mut().zip(slack_changes) {
            add_scaled(&mut bound.distance, length * bound.sign, &direction.alpha);
            add_scaled(&mut bound.slack, length, changes);
        }
        self.margins = problem.margins(&self.plane);
        true
    }
}
