//! The state of dual coordinate descent, and one pass over the active rows.

use super::scorer::Scorer;
use super::shrinking::Shrinking;
use crate::random::{Rng, Stream};
use crate::simd::{self, vectorized};
use crate::svm::Bias;
use crate::svm::point::Point;
use crate::svm::problem::Problem;
use crate::vector::{clip, greater};

// Only the speed depends on these.
/// Before momentum begins, stepping a little past each minimum converges sooner.
const OVERSHOOT: f64 = 1.2;
/// β starts at so many times ‖x‖²/rank, the mean eigenvalue of XᵀX/rows.
const FIRST_BIAS_PENALTY: f64 = 8.0;
/// It grows to at most this share of ‖x‖².
const MOST_BIAS_PENALTY: f64 = 0.3;
/// Under a low C, β starts where one weight's whole range moves the bias by this.
const BIAS_STEP: f64 = 0.01;
/// The gap that Σαy causes, as a share of |Σαy|/Σα.
const IMBALANCE_COST: f64 = 0.1;
/// A row at a bound is set aside beyond this share of the last pass's worst violation.
const SHRINK: f64 = 0.1;
/// All rows are set aside if the first pass takes Σα to this share of its limit.
const ALL_CAPPED: f64 = 0.999;
/// After so many passes, the last rows that were set aside are looked at again: this share of the
/// active ones, twice as many at every second time, and so on.
const RECALL_PASSES: usize = 8;
const RECALLED_SHARE: f64 = 0.33;
/// A pass's change is part noise, and more so the flatter the dual is. The flattest direction has
/// about this share of this power of its curvature.
const CURVATURE_SHARE: f64 = 0.9;
const CURVATURE_POWER: f64 = 1.25;
const MOST_MOMENTUM: f64 = 0.99;

/// What a visit needs to know of a row, in one cache line.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Coordinate {
    pub alpha: f64,
    cap: f64,
    /// NaN until the row's first step.
    pub squared_norm: f64,
    /// α before the last extrapolation.
    previous: f64,
}

impl Coordinate {
    /// Whether α is at a bound, and the row further than `slack` on that side of the margin.
    #[inline(always)]
    pub fn is_settled(self, margin: f64, slack: f64) -> bool {
        ((self.alpha == 0.0) & (margin - 1.0 > slack))
            | ((self.alpha == self.cap) & (1.0 - margin > slack))
    }
}

/// What follows from α, beside w.
#[derive(Clone, Copy)]
pub(super) struct Sums {
    /// b, for rows measured from the scorer's centre.
    pub bias: f64,
    /// β
    pub bias_penalty: f64,
    /// Σαy
    pub imbalance: f64,
    /// Σα
    pub total: f64,
}

impl Sums {
    /// Takes in a change of one α, and returns Δα·y.
    #[inline(always)]
    fn add(&mut self, change: f64, sign: f64) -> f64 {
        let step = sign * change;
        self.bias += self.bias_penalty * step;
        self.imbalance += step;
        self.total += change;
        step
    }
}

pub(super) struct Descent<'a, S> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) scorer: S,
    pub(super) coordinates: Vec<Coordinate>,
    pub(super) sums: Sums,
    pub(super) active: Shrinking,
    /// A row at a bound is set aside when it is further than this on its side of the margin.
    pub(super) slack: f64,
    /// The least that a pass may set it to.
    pub(super) least_slack: f64,
    /// Of the relative gap, from the last pass.
    pub(super) estimate: f64,
    pub(super) has_momentum: bool,
    rng: Rng,
    passes: usize,
    pub(super) visits: f64,
}

impl<'a, S: Scorer> Descent<'a, S> {
    pub fn new(problem: &'a Problem<'a>, scorer: S, start: Option<&Point>) -> Self {
        let Problem { data, caps, squared_norm, typical_cap, .. } = *problem;
        let bias_penalty = match problem.bias {
            // Enough to outweigh the rows' own effect on the bias, and no more.
            Bias::Free => (FIRST_BIAS_PENALTY * squared_norm
                / data.rows().min(data.features()) as f64)
                .max(BIAS_STEP / typical_cap)
                .min(MOST_BIAS_PENALTY * squared_norm),
            Bias::Lifted(lift) => lift * lift,
        };
        let at_zero = |&cap| Coordinate { alpha: 0.0, cap, squared_norm: f64::NAN, previous: 0.0 };
        let mut descent = Self {
            problem,
            scorer,
            coordinates: caps.iter().map(at_zero).collect(),
            sums: Sums { bias: 0.0, bias_penalty, imbalance: 0.0, total: 0.0 },
            active: Shrinking::new(data.rows()),
            slack: f64::INFINITY,
            least_slack: 0.0,
            estimate: f64::INFINITY,
            has_momentum: false,
            rng: Stream::Solver.of(0),
            passes: 0,
            visits: 0.0,
        };
        if let Some(start) = start {
            descent.resume(start);
        }
        descent
    }

    /// Goes to the multiple of these weights, up to 1, with the best dual objective.
    fn resume(&mut self, start: &Point) {
        let (problem, total) = (self.problem, start.alpha.iter().sum::<f64>());
        let sum = problem.dual_sum(&start.alpha);
        let share = (total / problem.squared_dual_norm(&sum)).min(1.0);
        for (coordinate, alpha) in self.coordinates.iter_mut().zip(&start.alpha) {
            coordinate.alpha = share * alpha;
        }
        (self.sums.imbalance, self.sums.total) = (share * sum.bias, share * total);
        self.sums.bias = match problem.bias {
            Bias::Free => start.plane.bias + self.scorer.centre_product(&start.plane.weights),
            Bias::Lifted(_) => self.sums.bias_penalty * self.sums.imbalance,
        };
        self.scorer.restart(&sum.scaled(share));
    }

    /// Whether every row has been set aside.
    pub fn is_idle(&self) -> bool {
        self.active.rows().is_empty()
    }

    /// The work so far, in visits to a row.
    pub fn visits(&self) -> f64 {
        self.visits + self.passes as f64
    }

    #[inline(always)]
    pub(super) fn count_visits(&mut self, visits: usize) {
        self.visits += visits as f64;
        self.problem.watch.spend(visits as f64 * self.scorer.row_work());
    }

    /// Visits the active rows once. Returns an estimate of the relative gap.
    #[inline(always)]
    pub fn pass(&mut self) -> f64 {
        self.extrapolate();
        self.passes += 1;
        self.count_visits(self.active.rows().len());
        let (worst, complementarity) = self.step_on_each();
        let all_caps = self.problem.typical_cap * self.coordinates.len() as f64;
        if self.passes == 1 && self.sums.total >= ALL_CAPPED * all_caps {
            // A second pass would only confirm that, which a full pass does faster.
            self.active.set_all_aside();
        }
        self.slack = (SHRINK * worst).max(self.least_slack);
        let mut estimate = (complementarity / self.sums.total).min(2.0 * worst);
        if self.problem.bias == Bias::Free {
            estimate += self.update_multiplier(estimate);
        }
        if !self.has_momentum && self.passes > 1 && self.affords_momentum() {
            self.has_momentum = true;
            self.scorer.extrapolate(0.0);
            self.coordinates
                .iter_mut()
                .for_each(|coordinate| coordinate.previous = coordinate.alpha);
        }
        self.estimate = estimate;
        estimate
    }

    /// Returns the worst violation, and the rows' part of the gap. It is a function of its own so
    /// that its loop has the registers to itself.
    #[inline(never)]
    fn step_on_each(&mut self) -> (f64, f64) {
        let Self { problem, scorer, coordinates, active, rng, .. } = self;
        let (labels, coordinates, slack) =
            (problem.data.labels(), &mut coordinates[..], self.slack);
        let (overshoot, sums_before) = (if self.has_momentum { 1.0 } else { OVERSHOOT }, self.sums);
        let (sums, worst, complementarity) = vectorized(
            #[inline(always)]
            move || {
                let (mut sums, mut worst, mut complementarity) = (sums_before, 0.0, 0.0);
                active.pass(
                    rng,
                    #[inline(always)]
                    |row, soon| {
                        simd::prefetch_lines(&coordinates[soon..], 1);
                        let (coordinate, sign) = (&mut coordinates[row], labels[row].sign());
                        let Coordinate { alpha, cap, .. } = *coordinate;
                        let margin = sign * (scorer.product(row, soon) + sums.bias);
                        let (violation, is_settled) =
                            (1.0 - margin, coordinate.is_settled(margin, slack));
                        // It is positive only if α has room to move the way that the margin calls for.
                        let gap = greater(violation * (cap - alpha), -violation * alpha);
                        if gap > 0.0 {
                            if coordinate.squared_norm.is_nan() {
                                coordinate.squared_norm = scorer.squared_norm(row);
                            }
                            let rate = overshoot / (coordinate.squared_norm + sums.bias_penalty);
                            coordinate.alpha = clip(alpha + rate * violation, cap);
                            scorer.add(row, sums.add(coordinate.alpha - alpha, sign));
                            worst = greater(violation.abs(), worst);
                            complementarity += gap;
                        }
                        is_settled
                    },
                );
                (sums, worst, complementarity)
            },
        );
        self.sums = sums;
        (worst, complementarity)
    }

    /// Now and then, looks again at the last rows that were set aside, which were the nearest to
    /// the margin. One that came back late would undo many passes.
    #[inline(always)]
    pub fn recall(&mut self) {
        if !self.passes.is_multiple_of(RECALL_PASSES) {
            return;
        }
        let share =
            RECALLED_SHARE * (1usize << (self.passes / RECALL_PASSES).trailing_zeros()) as f64;
        let count = share * (self.active.rows().len() + self.coordinates.len().isqrt()) as f64;
        let count = self.active.aside().min(count as usize);
        let Self { problem, scorer, coordinates, active, sums, slack, .. } = self;
        active.recall(
            count,
            #[inline(always)]
            |row, soon| {
                let margin = problem.data.sign(row) * (scorer.product(row, soon) + sums.bias);
                coordinates[row].is_settled(margin, *slack)
            },
        );
        self.count_visits(count);
    }

    /// Returns the part of the gap that is due to Σαy.
    fn update_multiplier(&mut self, other_gap: f64) -> f64 {
        let Sums { bias, bias_penalty, imbalance, total } = &mut self.sums;
        *bias += *bias_penalty * *imbalance;
        self.slack += 2.0 * *bias_penalty * imbalance.abs();
        let gap = IMBALANCE_COST * imbalance.abs() / *total;
        if gap > other_gap {
            // The multiplier lags behind the weights.
            *bias_penalty =
                (2.0 * *bias_penalty).min(MOST_BIAS_PENALTY * self.problem.squared_norm);
        }
        gap
    }

    /// Whether a sweep over w costs less than a pass.
    fn affords_momentum(&self) -> bool {
        let data = self.problem.data;
        self.active.rows().len() as f64 * data.row_work() >= data.features() as f64
    }

    /// Nesterov's extrapolation between passes, by (1 − √q)/(1 + √q) of the last change. Here q is
    /// the dual's curvature along that change, as a share of the curvature that single steps assume.
    #[inline(always)]
    fn extrapolate(&mut self) {
        self.has_momentum &= self.affords_momentum();
        if !self.has_momentum {
            return;
        }
        let Problem { data, watch, .. } = *self.problem;
        watch.spend(data.features() as f64);
        let assumed = self.active.visited().iter().map(|&row| {
            let Coordinate { alpha, previous, squared_norm, .. } = self.coordinates[row];
            greater(squared_norm, 0.0) * (alpha - previous).powi(2)
        });
        let q = CURVATURE_SHARE
            * (self.scorer.squared_change() / assumed.sum::<f64>()).powf(CURVATURE_POWER);
        let factor =
            if q < 1.0 { ((1.0 - q.sqrt()) / (1.0 + q.sqrt())).min(MOST_MOMENTUM) } else { 0.0 };
        self.scorer.extrapolate(factor);
        let mut sums = self.sums;
        for &row in self.active.visited() {
            let (coordinate, sign) = (&mut self.coordinates[row], data.sign(row));
            let alpha = coordinate.alpha;
            let unclipped = alpha + factor * (alpha - coordinate.previous);
            (coordinate.alpha, coordinate.previous) = (clip(unclipped, coordinate.cap), alpha);
            sums.add(coordinate.alpha - alpha, sign);
            if coordinate.alpha != unclipped {
                self.scorer.add(row, sign * (coordinate.alpha - unclipped));
            }
        }
        self.sums = sums;
    }
}
