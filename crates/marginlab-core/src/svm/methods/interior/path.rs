//! A point near the central path, and the step to the next.

use super::system::{Accuracy, Direction, System};
use crate::svm::problem::{Point, Problem, WARM_GAP};
use crate::vector::{add_scaled, dot, least_of, sum_of};
use crate::{DatasetView, Hyperplane};

// The certificate judges the result, so these affect only whether and how soon it is reached.
/// A step goes this share of the way to the nearest bound.
const TO_BOUNDARY: f64 = 0.995;
/// The first s, and the first ξ where α starts half-way to its cap.
const FIRST_SLACK: f64 = 2.0;
/// Rows that are likely to be separable start with α·‖x‖² at this.
const LOW_START: f64 = 10.0;
/// Others start half-way to their caps, or at this.
const HIGH_START: f64 = 1e15;
/// Without caps they start at this, and where no plane separates they grow quickly from there.
const TALL_HARD_START: f64 = 1e3;
/// By Cover's theorem, rows are likely to be separable up to so many for each feature.
const CAPACITY: usize = 2;
/// A low start was too low once [`OUTGROWN_ROWS`] weights have grown by this factor.
const OUTGROWN: f64 = 1e3;
const OUTGROWN_ROWS: usize = 30;
/// A start is moved inside the bounds as if its gap were at least this.
const LEAST_WARM_GAP: f64 = 1e-4;
/// Θ has a floor, so that I survives the rounding of I + ZᵀΘ⁻¹Z: this share of ‖x‖².
const THETA_FLOOR: f64 = 1e-12;
/// Or this share of 1/α if that is less, since the floor times Δα is an error in the margins.
const MARGIN_ERROR: f64 = 1e-10;
/// Conjugate gradients may leave this share of the complementarity in the margins.
const STEP_ERROR: f64 = 0.05;

/// One bound on all the α, with the variable that is complementary to it.
pub(super) struct Bound {
    /// +1 for α ≥ 0, and −1 for α ≤ cap.
    pub sign: f64,
    /// α, or cap − α.
    pub distance: Vec<f64>,
    /// s, or ξ.
    pub slack: Vec<f64>,
}

impl Bound {
    /// Δs or Δξ, by which distance·slack reaches `targets`, to first order.
    fn slack_changes(&self, targets: &[f64], alpha_changes: &[f64]) -> Vec<f64> {
        let rows = self.distance.iter().zip(&self.slack).zip(targets).zip(alpha_changes);
        rows.map(|(((distance, slack), target), change)| {
            (target - slack * self.sign * change) / distance - slack
        })
        .collect()
    }

    /// The longest step that keeps both variables positive.
    fn longest_step(&self, alpha_changes: &[f64], slack_changes: &[f64]) -> f64 {
        let steepest = least_of([&self.distance, alpha_changes], |[distance, change]| {
            self.sign * change / distance
        })
        .min(least_of([&self.slack, slack_changes], |[slack, change]| change / slack));
        1.0 / (-steepest).max(0.0)
    }
}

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
    low_start: Option<f64>,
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
    pub fn new(problem: &'a Problem<'a>, start: Option<&Point>) -> Self {
        let (data, unit) = (problem.data, typical_squared_norm(problem.data));
        let mut path = Self {
            problem,
            system: System::new(problem),
            plane: Hyperplane::zero(0),
            margins: Vec::new(),
            bounds: Vec::new(),
            unit,
            low_start: None,
        };
        if start.is_some_and(|start| path.start_near(start)) {
            return path;
        }
        let low = LOW_START / unit;
        if data.rows() <= CAPACITY * data.features() {
            path.start_at(low);
            let has_room = OUTGROWN * low < problem.typical_cap && !problem.is_hard();
            path.low_start = has_room.then_some(low);
        } else {
            path.start_at(if problem.is_hard() { TALL_HARD_START } else { HIGH_START } / unit);
        }
        path
    }

    /// Weights that are too low grow only a few at a time, while ones that are too high all fall
    /// at once. But high ones make conjugate gradients slow, so they are the second choice.
    pub fn restart_if_outgrown(&mut self) {
        let Some(low) = self.low_start else { return };
        if self.alpha().iter().filter(|&&alpha| alpha > OUTGROWN * low).count() > OUTGROWN_ROWS {
            self.low_start = None;
            self.start_at(HIGH_START / self.unit);
        }
    }

    /// w = 0, and each α as given, or half-way to its cap if that is less.
    fn start_at(&mut self, alpha: f64) {
        let Problem { data, caps, .. } = *self.problem;
        (self.plane, self.margins) = (Hyperplane::zero(data.features()), vec![0.0; data.rows()]);
        let alpha = Vec::from_iter(caps.iter().map(|cap| alpha.min(0.5 * cap)));
        let mean = alpha.iter().sum::<f64>() / alpha.len() as f64;
        self.centre(alpha, FIRST_SLACK * mean);
    }

    /// Moves a point inside the bounds, as far as its gap warrants. False if that is too large.
    fn start_near(&mut self, start: &Point) -> bool {
        let problem = self.problem;
        let margins = problem.margins(&start.plane);
        let start = problem.evaluate(&start.plane, &start.alpha, &margins, 0.0);
        let (gap, Point { plane, mut alpha, primal, .. }) = (start.gap(), start);
        if gap > WARM_GAP {
            return false;
        }
        (self.margins, self.plane) = (problem.margins(&plane), plane);
        let mean = sum_of([&alpha], |[alpha]| alpha) / alpha.len() as f64;
        let mu = gap.max(LEAST_WARM_GAP) * primal / alpha.len() as f64;
        for (row, alpha) in alpha.iter_mut().enumerate() {
            let (cap, surplus) = (problem.caps[row], self.margins[row] - 1.0);
            let distance = |slack: f64| (mu / slack.max((mu / mean).sqrt())).min(0.5 * cap);
            *alpha = alpha.max(distance(surplus)).min(cap - distance(-surplus));
        }
        self.centre(alpha, mu);
        true
    }

    /// Takes these weights, with slacks that make each product μ.
    fn centre(&mut self, alpha: Vec<f64>, mu: f64) {
        let bound = |sign: f64, distance: Vec<f64>| {
            let slack = distance.iter().map(|distance| mu / distance);
            Bound { sign, slack: slack.collect(), distance }
        };
        let room =
            Vec::from_iter(self.problem.caps.iter().zip(&alpha).map(|(cap, alpha)| cap - alpha));
        let mut bounds = vec![bound(1.0, alpha)];
        if !self.problem.is_hard() {
            bounds.push(bound(-1.0, room));
        }
        self.bounds = bounds;
    }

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

/// The squared norm of a row whose values all have the size that is typical of a feature. A few
/// raw features beside many small ones do not change it.
pub(super) fn typical_squared_norm(data: &DatasetView) -> f64 {
    let mut sums = vec![(0.0, 0.0); data.features()];
    for (row, _) in data.iter() {
        row.update(&mut sums, |(squares, count), x| {
            *squares += x * x;
            *count += f64::from(x != 0.0);
        });
    }
    let values: f64 = sums.iter().map(|(_, count)| count).sum();
    let mut means = Vec::from_iter(
        sums.iter().filter(|sum| sum.0 > 0.0).map(|(squares, count)| squares / count),
    );
    if means.is_empty() {
        return 1.0;
    }
    let middle = (means.len() - 1) / 2;
    *means.select_nth_unstable_by(middle, f64::total_cmp).1 * values / data.rows() as f64
}
