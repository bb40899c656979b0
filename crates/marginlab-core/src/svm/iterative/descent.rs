//! The state of dual coordinate descent, and one pass over the active rows.

use rand::seq::SliceRandom;

use super::{Iterate, Problem};
use crate::Hyperplane;
use crate::random::{Rng, Stream};
use crate::svm::Bias;
use crate::vector::{clip, sum_of};

/// Up to so many passes' worth of steps, the w that they built has no more rounding than matters
/// to any gap above [`TRUSTED_TOLERANCE`]. Otherwise a certificate sums it afresh.
const TRUSTED_PASSES: usize = 30;
const TRUSTED_TOLERANCE: f64 = 1e-7;
/// Up to this C·‖x‖², the rounding of a score does not show in the objective.
const ROUNDING_IS_FREE: f64 = 1e3;

// Only the speed depends on the rest.
/// Stepping a little past each minimum converges sooner, as in successive over-relaxation.
const OVERSHOOT: f64 = 1.2;
/// β starts at so many times ‖x‖²/rank, the mean eigenvalue of XᵀX/rows.
const FIRST_BIAS_PENALTY: f64 = 15.0;
/// It grows to at most this share of ‖x‖².
const MOST_BIAS_PENALTY: f64 = 0.3;
/// Under a low C, β starts where one weight's whole range moves the bias by this.
const BIAS_STEP: f64 = 0.01;
/// The gap that Σαy causes, as a share of |Σαy|/Σα.
const IMBALANCE_COST: f64 = 0.1;
/// A row at a bound is set aside beyond this share of the last pass's worst violation.
const SHRINK: f64 = 0.2;
/// The same after a jump of the bias, as a share of C·‖x‖².
const SHRINK_AFTER_JUMP: f64 = 0.1;
/// A row is fetched so many visits before its turn.
const PREFETCH: usize = 4;
/// Momentum begins once a pass leaves more than this share of the estimated gap.
const SLOW_PASS: f64 = 0.4;
/// A pass's change is part noise, so the flattest direction has about this share of its curvature.
const CURVATURE_SHARE: f64 = 0.45;
const MOST_MOMENTUM: f64 = 0.95;

pub(super) struct Descent<'a> {
    problem: &'a Problem<'a>,
    plane: Hyperplane,
    alpha: Vec<f64>,
    /// Σαy
    imbalance: f64,
    /// Σα
    total: f64,
    /// β
    bias_penalty: f64,
    /// Each row's ‖x‖², found on its first step.
    squared_norms: Vec<f64>,
    active: Vec<usize>,
    /// A row at a bound is set aside when it is further than this on its side of the margin.
    shrink_beyond: f64,
    rng: Rng,
    visits: usize,
    estimate: f64,
    momentum: Option<Momentum>,
}

/// Nesterov's extrapolation between passes, by (1 − √q)/(1 + √q) of the last change. Here q is the
/// dual's curvature along that change, as a share of the curvature that single steps assume.
struct Momentum {
    /// After the pass before the last.
    alpha: Vec<f64>,
    weights: Vec<f64>,
    /// The rows whose α has changed since then, among others.
    moved: Vec<usize>,
}

impl<'a> Descent<'a> {
    pub fn new(problem: &'a Problem<'a>, start: Option<&Iterate>) -> Self {
        let Problem { data, squared_norm, typical_cap, .. } = *problem;
        let (alpha, sum) = match start {
            Some(start) => (start.alpha.clone(), problem.dual_sum(&start.alpha)),
            None => (vec![0.0; data.rows()], Hyperplane::zero(data.features())),
        };
        let (bias, bias_penalty) = match problem.bias {
            // Enough to outweigh the rows' own effect on the bias, and no more.
            Bias::Free => (
                start.map_or(0.0, |start| start.plane.bias),
                (FIRST_BIAS_PENALTY * squared_norm / data.rows().min(data.features()) as f64)
                    .max((BIAS_STEP / typical_cap).min(MOST_BIAS_PENALTY * squared_norm)),
            ),
            Bias::Lifted(lift) => (lift * lift * sum.bias, lift * lift),
        };
        Self {
            problem,
            imbalance: sum.bias,
            total: sum_of([&alpha], |[alpha]| alpha),
            plane: Hyperplane::new(sum.weights, bias),
            alpha,
            bias_penalty,
            squared_norms: vec![f64::NAN; data.rows()],
            active: (0..data.rows()).collect(),
            shrink_beyond: f64::INFINITY,
            rng: Stream::Solver.of(0),
            visits: 0,
            estimate: f64::INFINITY,
            momentum: None,
        }
    }

    pub fn plane(&self) -> &Hyperplane {
        &self.plane
    }

    /// The number of rows that have not been set aside.
    pub fn active(&self) -> usize {
        self.active.len()
    }

    /// Takes back the rows that should not have been set aside.
    pub fn reactivate(&mut self, margins: &[f64]) {
        self.active =
            (0..margins.len()).filter(|&row| !self.is_settled(row, margins[row])).collect();
    }

    #[inline(always)]
    fn is_settled(&self, row: usize, margin: f64) -> bool {
        let alpha = self.alpha[row];
        (alpha == 0.0 && margin - 1.0 > self.shrink_beyond)
            || (alpha == self.problem.caps[row] && 1.0 - margin > self.shrink_beyond)
    }

    /// Visits the active rows once, in random order. Returns an estimate of the relative gap.
    #[inline(always)]
    pub fn pass(&mut self) -> f64 {
        let Problem { data, caps, watch, .. } = *self.problem;
        self.extrapolate();
        self.active.shuffle(&mut self.rng);
        self.visits += self.active.len();
        let (mut kept, mut worst, mut complementarity) = (0, 0.0f64, 0.0);
        let visit_work = 2 * data.row_work();
        let overshoot = if self.momentum.is_some() { 1.0 } else { OVERSHOOT };
        for place in 0..self.active.len() {
            let index = self.active[place];
            if let Some(&soon) = self.active.get(place + PREFETCH) {
                data.row(soon).prefetch();
            }
            watch.spend(visit_work);
            let (row, cap, old) = (data.row(index), caps[index], self.alpha[index]);
            let violation = 1.0 - self.problem.margin(&self.plane, index);
            if self.is_settled(index, 1.0 - violation) {
                continue;
            }
            self.active[kept] = index;
            kept += 1;
            if (violation > 0.0 && old < cap) || (violation < 0.0 && old > 0.0) {
                if self.squared_norms[index].is_nan() {
                    self.squared_norms[index] = row.squared_norm();
                }
                let curvature = self.squared_norms[index] + self.bias_penalty;
                let step = self.set(index, clip(old + overshoot * violation / curvature, cap));
                row.add_to(&mut self.plane.weights, step);
                worst = worst.max(violation.abs());
                complementarity += violation * if violation > 0.0 { cap - old } else { -old };
            }
        }
        self.active.truncate(kept);
        self.shrink_beyond = SHRINK * worst;
        let mut estimate = (complementarity / self.total).min(2.0 * worst);
        if self.problem.bias == Bias::Free {
            estimate += self.update_multiplier(estimate);
        }
        if self.momentum.is_none() && estimate > SLOW_PASS * self.estimate {
            self.start_momentum();
        }
        self.estimate = estimate;
        estimate
    }

    /// Changes one α and all that follows from it but w. Returns Δα·y.
    #[inline(always)]
    fn set(&mut self, row: usize, alpha: f64) -> f64 {
        let change = alpha - std::mem::replace(&mut self.alpha[row], alpha);
        let step = self.problem.data.sign(row) * change;
        self.plane.bias += self.bias_penalty * step;
        self.imbalance += step;
        self.total += change;
        step
    }

    /// Returns the part of the gap that is due to Σαy.
    fn update_multiplier(&mut self, other_gap: f64) -> f64 {
        self.plane.bias += self.bias_penalty * self.imbalance;
        self.shrink_beyond += 2.0 * self.bias_penalty * self.imbalance.abs();
        let gap = IMBALANCE_COST * self.imbalance.abs() / self.total;
        if gap > other_gap {
            // The multiplier lags behind the weights.
            self.bias_penalty =
                (2.0 * self.bias_penalty).min(MOST_BIAS_PENALTY * self.problem.squared_norm);
        }
        gap
    }

    fn start_momentum(&mut self) {
        self.momentum = Some(Momentum {
            alpha: self.alpha.clone(),
            weights: self.plane.weights.clone(),
            moved: Vec::new(),
        });
    }

    /// Goes on in the direction of the last pass.
    #[inline(always)]
    fn extrapolate(&mut self) {
        let Problem { data, caps, watch, .. } = *self.problem;
        let Some(mut momentum) = self.momentum.take() else { return };
        if self.active.len() * data.row_work() < data.features() {
            // A sweep over w would cost more than the pass.
            return;
        }
        watch.spend(data.features());
        let curvature =
            sum_of([&self.plane.weights, &momentum.weights], |[new, old]| (new - old).powi(2));
        let diagonal = |&row: &usize| {
            self.squared_norms[row].max(0.0) * (self.alpha[row] - momentum.alpha[row]).powi(2)
        };
        let q = CURVATURE_SHARE * curvature / momentum.moved.iter().map(diagonal).sum::<f64>();
        let factor =
            if q < 1.0 { ((1.0 - q.sqrt()) / (1.0 + q.sqrt())).min(MOST_MOMENTUM) } else { 0.0 };
        for (weight, old) in self.plane.weights.iter_mut().zip(&mut momentum.weights) {
            *weight += factor * (*weight - std::mem::replace(old, *weight));
        }
        for &row in &momentum.moved {
            let alpha = self.alpha[row];
            let unclipped =
                alpha + factor * (alpha - std::mem::replace(&mut momentum.alpha[row], alpha));
            let clipped = clip(unclipped, caps[row]);
            self.set(row, clipped);
            if clipped != unclipped {
                data.row(row)
                    .add_to(&mut self.plane.weights, data.sign(row) * (clipped - unclipped));
            }
        }
        let mut is_active = vec![false; self.alpha.len()];
        self.active.iter().for_each(|&row| is_active[row] = true);
        momentum.moved.retain(|&row| !is_active[row] && self.alpha[row] != momentum.alpha[row]);
        momentum.moved.extend(&self.active);
        self.momentum = Some(momentum);
    }

    /// With every weight at a bound, only the bias can mend Σαy = 0, and its small steps would
    /// take many passes. This moves it at once to where enough rows reach the margin.
    pub fn jump_bias(&mut self, margins: &mut [f64]) -> bool {
        let Problem { data, typical_cap, bias, squared_norm, .. } = *self.problem;
        let towards = self.imbalance.signum();
        let can_give = |&row: &usize| (data.sign(row) == towards) == (self.alpha[row] > 0.0);
        let distance = |row: usize| towards * data.sign(row) * (1.0 - margins[row]);
        let mut distances = Vec::from_iter((0..margins.len()).filter(can_give).map(distance));
        let needed = (self.imbalance.abs() / typical_cap) as usize;
        if bias != Bias::Free || needed == 0 || needed >= distances.len() {
            return false;
        }
        let shift = towards * *distances.select_nth_unstable_by(needed, f64::total_cmp).1;
        self.plane.bias += shift;
        margins.iter_mut().enumerate().for_each(|(row, margin)| *margin += data.sign(row) * shift);
        self.bias_penalty = self.bias_penalty.max(squared_norm / needed as f64);
        self.shrink_beyond = SHRINK_AFTER_JUMP * typical_cap * squared_norm;
        true
    }

    /// Judges the plane, given its margins, and the weights.
    pub fn certify(&self, margins: &[f64], tolerance: f64) -> Iterate {
        let problem = self.problem;
        let (alpha, sum) = self.balanced();
        let is_trusted =
            self.visits <= TRUSTED_PASSES * alpha.len() && tolerance >= TRUSTED_TOLERANCE;
        problem.certify_with(&self.plane, &alpha, margins, tolerance, |balanced| {
            if is_trusted && balanced == alpha { sum } else { problem.dual_sum(balanced) }
        })
    }

    /// α and Σαy·(x, 1), with Σαy spread over the free rows if the bias requires that. On the
    /// margin, a change of α costs the dual objective least.
    fn balanced(&self) -> (Vec<f64>, Hyperplane) {
        let Problem { data, caps, bias, .. } = *self.problem;
        let mut alpha = self.alpha.clone();
        let imbalance = alpha.iter().zip(data.labels()).map(|(alpha, y)| alpha * y.sign()).sum();
        let mut sum = Hyperplane::new(self.plane.weights.clone(), imbalance);
        let room = |row: usize| self.alpha[row].min(caps[row] - self.alpha[row]);
        let share = imbalance / self.active.iter().map(|&row| room(row)).sum::<f64>();
        if bias == Bias::Free && share.abs() <= 1.0 {
            for &row in self.active.iter().filter(|&&row| room(row) > 0.0) {
                alpha[row] = clip(alpha[row] - data.sign(row) * share * room(row), caps[row]);
                sum.add(data.row(row), data.sign(row) * (alpha[row] - self.alpha[row]));
            }
        }
        (alpha, sum)
    }

    /// Each row's w·x for the plane that was `found`, unless their rounding would matter.
    pub fn products(&self, found: &Iterate, mut margins: Vec<f64>) -> Option<Vec<f64>> {
        let Problem { data, typical_cap, squared_norm, .. } = *self.problem;
        if typical_cap * squared_norm > ROUNDING_IS_FREE || found.plane != self.plane {
            return None;
        }
        for (margin, label) in margins.iter_mut().zip(data.labels()) {
            *margin = label.sign() * *margin - self.plane.bias;
        }
        Some(margins)
    }
}
