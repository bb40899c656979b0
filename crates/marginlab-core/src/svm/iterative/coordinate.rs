//! Dual coordinate descent with shrinking (Hsieh and others, 2008).
//!
//! Each step solves for one α at the cost of that row's own values. A free bias is the multiplier
//! of Σαy = 0, updated once a pass. It is unbeatable where the rows are nearly orthogonal and
//! hopeless where they are not, so it gives up once Newton's method would be cheaper.

use rand::seq::SliceRandom;

use super::curvature::Curvature;
use super::{Iterate, Outcome, Problem};
use crate::Hyperplane;
use crate::random::Stream;
use crate::simd::vectorized;
use crate::svm::Bias;
use crate::vector::clip;

/// Stepping a little past each minimum converges sooner, as in successive over-relaxation.
const OVERSHOOT: f64 = 1.2;

/// Whether to try it before Newton's method.
pub(super) fn is_promising(problem: &Problem) -> bool {
    let (data, features) = (problem.data, problem.data.features());
    // Under a low cap most weights reach it in a few steps, and stay there.
    let low_cap = problem.typical_cap * problem.size <= 20.0;
    let is_square = features >= 64 && data.rows() < 8 * features;
    !Curvature::fits(data)
        || is_square
        || (low_cap && features >= 24 && features * features >= 2 * data.rows())
}

pub(super) fn solve(problem: &Problem, start: Option<Iterate>, tolerance: f64) -> Iterate {
    vectorized(
        #[inline(always)]
        || Descent::new(problem, start).run(tolerance),
    )
}

struct Descent<'a> {
    problem: &'a Problem<'a>,
    plane: Hyperplane,
    alpha: Vec<f64>,
    /// Σαy
    imbalance: f64,
    /// How far the bias moves for each unit of imbalance.
    stiffness: f64,
    /// Each row's ‖x‖², found on its first visit.
    squared_norms: Vec<f64>,
    active: Vec<usize>,
    /// A row at a bound is set aside when it is further than this on its side of the margin.
    shrink_beyond: f64,
}

impl<'a> Descent<'a> {
    fn new(problem: &'a Problem<'a>, start: Option<Iterate>) -> Self {
        let data = problem.data;
        let Iterate { plane, alpha, .. } = start.unwrap_or_else(|| problem.origin());
        let pull = problem.pull(&alpha);
        let (bias, stiffness) = match problem.bias {
            // Stiff enough to outweigh the rows' own pull on it, and no more.
            Bias::Free => {
                (plane.bias, 15.0 * problem.size / data.rows().min(data.features()) as f64)
            }
            Bias::Lifted(lift) => (lift * lift * pull.bias, lift * lift),
        };
        Self {
            problem,
            imbalance: pull.bias,
            plane: Hyperplane::new(pull.weights, bias),
            alpha,
            stiffness,
            squared_norms: vec![f64::NAN; data.rows()],
            active: (0..data.rows()).collect(),
            shrink_beyond: f64::INFINITY,
        }
    }

    #[inline(always)]
    fn run(mut self, tolerance: f64) -> Iterate {
        let (problem, rows) = (self.problem, self.alpha.len());
        let budget = passes_worth_a_newton_solve(problem) * rows as f64;
        let mut rng = Stream::Solver.of(0);
        let (mut visits, mut next_review) = (0, 6 * rows);
        // The visits and the gap at the last regular review.
        let mut reviewed = (0, 1.0);
        let mut certify_below = 1.5 * tolerance;
        loop {
            self.active.shuffle(&mut rng);
            visits += self.active.len() + rows / 256 + 1;
            problem.watch.spend(2 * self.active.len() * problem.data.stored_values() / rows);
            let estimate = self.pass();
            let promising = estimate <= certify_below || problem.watch.is_stopped();
            if !promising && visits < next_review && !self.active.is_empty() {
                continue;
            }
            let mut margins = problem.margins(&self.plane);
            if self.active.is_empty()
                && !promising
                && visits < next_review
                && self.leap(&mut margins)
            {
                visits += rows;
                self.reactivate(&margins);
                continue;
            }
            let mut found = problem.certify(&self.plane, &self.alpha, &margins, tolerance);
            visits += rows;
            let mut hopeless = visits as f64 > 1.5 * budget || problem.watch.is_stopped();
            if visits >= next_review {
                // At the rate since the last review, how many visits would the rest take?
                let gap = found.gap.min(10.0 * estimate.max(tolerance));
                let rate = (reviewed.1 / gap).ln() / (visits - reviewed.0) as f64;
                let needed = (gap / tolerance).ln() / rate.max(0.0);
                // From close by, Newton's method has little left to do, provided it can factorise.
                let share =
                    if Curvature::fits(problem.data) { (0.2 + gap.sqrt()).min(1.0) } else { 1.0 };
                hopeless |= needed > share * budget && visits as f64 > 0.05 * budget;
                reviewed = (visits, gap);
                next_review = visits + visits.max(8 * rows) / 2;
            }
            if found.outcome != Outcome::Unfinished || hopeless {
                // The closer this is, the higher a penalty Newton's method can start with.
                found.penalty = Some(
                    (5.0 / problem.size).min(2.0 * problem.typical_cap)
                        / found.gap.max(1e-6).sqrt(),
                );
                return found;
            }
            if promising {
                certify_below = estimate * (0.9 * tolerance / found.gap).max(0.3);
            }
            self.reactivate(&margins);
        }
    }

    fn reactivate(&mut self, margins: &[f64]) {
        self.active =
            (0..margins.len()).filter(|&row| !self.is_settled(row, margins[row])).collect();
    }

    /// With every weight at a bound, only the bias can mend Σαy = 0, and its small steps would
    /// take many passes. This moves it at once to where enough rows reach the margin.
    fn leap(&mut self, margins: &mut [f64]) -> bool {
        let Problem { data, typical_cap, bias, .. } = *self.problem;
        let towards = self.imbalance.signum();
        let can_give = |&row: &usize| (data.sign(row) == towards) == (self.alpha[row] > 0.0);
        let mut distances = Vec::from_iter(
            (0..margins.len())
                .filter(can_give)
                .map(|row| towards * data.sign(row) * (1.0 - margins[row])),
        );
        let needed = (self.imbalance.abs() / typical_cap) as usize;
        if bias != Bias::Free || needed == 0 || needed >= distances.len() {
            return false;
        }
        let shift = towards * *distances.select_nth_unstable_by(needed, f64::total_cmp).1;
        self.plane.bias += shift;
        margins.iter_mut().enumerate().for_each(|(row, margin)| *margin += data.sign(row) * shift);
        self.stiffness = self.stiffness.max(self.problem.size / needed as f64);
        self.shrink_beyond = 0.1 * typical_cap * self.problem.size;
        true
    }

    #[inline(always)]
    fn is_settled(&self, row: usize, margin: f64) -> bool {
        let alpha = self.alpha[row];
        (alpha == 0.0 && margin - 1.0 > self.shrink_beyond)
            || (alpha == self.problem.caps[row] && 1.0 - margin > self.shrink_beyond)
    }

    /// Visits the active rows once. Returns a guess at the relative gap.
    #[inline(always)]
    fn pass(&mut self) -> f64 {
        let Problem { data, caps, .. } = *self.problem;
        let (mut kept, mut worst, mut slackness) = (0, 0.0f64, 0.0);
        for place in 0..self.active.len() {
            let index = self.active[place];
            if let Some(&soon) = self.active.get(place + 4) {
                data.row(soon).prefetch();
            }
            let (row, sign, cap, old) =
                (data.row(index), data.sign(index), caps[index], self.alpha[index]);
            let shortfall = 1.0 - self.problem.margin(&self.plane, index);
            if self.is_settled(index, 1.0 - shortfall) {
                continue;
            }
            self.active[kept] = index;
            kept += 1;
            if (shortfall > 0.0 && old < cap) || (shortfall < 0.0 && old > 0.0) {
                if self.squared_norms[index].is_nan() {
                    self.squared_norms[index] = row.squared_norm();
                }
                let new = clip(
                    old + OVERSHOOT * shortfall / (self.squared_norms[index] + self.stiffness),
                    cap,
                );
                let step = sign * (new - old);
                row.add_to(&mut self.plane.weights, step);
                self.plane.bias += self.stiffness * step;
                self.imbalance += step;
                self.alpha[index] = new;
                worst = worst.max(shortfall.abs());
                slackness += shortfall * if shortfall > 0.0 { cap - old } else { -old };
            }
        }
        self.active.truncate(kept);
        self.shrink_beyond = 0.5 * worst;
        let total = crate::vector::sum_of([&self.alpha], |[alpha]| alpha);
        let mut estimate = (slackness / total).min(2.0 * worst);
        if self.problem.bias == Bias::Free {
            self.plane.bias += self.stiffness * self.imbalance;
            self.shrink_beyond += 2.0 * self.stiffness * self.imbalance.abs();
            let lopsided = 0.1 * self.imbalance.abs() / total;
            if lopsided > estimate {
                // The multiplier lags behind the weights.
                self.stiffness = (2.0 * self.stiffness).min(0.3 * self.problem.size);
            }
            estimate += lopsided;
        }
        estimate
    }
}

/// Roughly what Newton's method would cost, in passes over the rows.
fn passes_worth_a_newton_solve(problem: &Problem) -> f64 {
    let data = problem.data;
    if !Curvature::fits(data) {
        return 1000.0;
    }
    let rank = data.rows().min(data.features()) as f64;
    let values = data.stored_values() as f64;
    // Matrix products do about ten times as much in the time as a pass does.
    let products = if data.is_sparse() { 0.0 } else { values * rank } + 6.0 * rank.powi(3);
    30.0 + products / (10.0 * values)
}
