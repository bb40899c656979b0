//! One round of the augmented Lagrangian: Newton's method on a piecewise quadratic.
//!
//! Let α(w, b) = clip(α⁰ + σ·(1 − y·score), 0, cap). The round is solved where w = Σ α·y·x and
//! Σ α·y = 0. Only the free rows, those with α strictly between its bounds, give curvature.

use super::Problem;
use super::curvature::Curvature;
use crate::Hyperplane;
use crate::vector::{add_scaled, clip, least_of, sum_of};

/// What one round hands to the next.
#[derive(Clone)]
pub(super) struct Point {
    pub plane: Hyperplane,
    pub alpha: Vec<f64>,
    /// Σ α·y·(1, x)
    pub pull: Hyperplane,
}

impl Point {
    #[inline(always)]
    fn gradient(&self, problem: &Problem) -> Hyperplane {
        let mut gradient = self.plane.clone();
        add_scaled(&mut gradient.weights, -1.0, &self.pull.weights);
        gradient.bias = problem.bias.primal_weight() * self.plane.bias - self.pull.bias;
        gradient
    }

    /// The part of the duality gap that is due to the round not being solved exactly.
    #[inline(always)]
    pub fn unsolved(&self, problem: &Problem) -> f64 {
        let gradient = self.gradient(problem);
        0.5 * problem.squared_dual_norm(&gradient) + 2.0 * gradient.bias.abs()
    }
}

/// The vectors hold one entry for each of `rows`. The other rows' weights stay as they are. A row
/// that is scaled down has its weight and its cap scaled up to match.
pub(super) struct Round<'a> {
    problem: &'a Problem<'a>,
    point: &'a mut Point,
    penalty: f64,
    rows: &'a [usize],
    /// Each row's scale times its y.
    signed_scales: Vec<f64>,
    caps: Vec<f64>,
    /// α⁰
    centre: Vec<f64>,
    alpha: Vec<f64>,
    /// α⁰ + σ·(1 − y·score). It moves with each step and is never recomputed, because σ would
    /// magnify the rounding of the scores.
    unclipped: Vec<f64>,
    /// How fast y·score changes along the current direction.
    slopes: Vec<f64>,
    free: Vec<usize>,
}

impl<'a> Round<'a> {
    #[inline(always)]
    pub fn new(
        problem: &'a Problem,
        point: &'a mut Point,
        margins: &[f64],
        rows: &'a [usize],
        curvature: &Curvature,
        penalty: f64,
    ) -> Self {
        let scaled = || rows.iter().map(|&row| (row, curvature.scales[row]));
        let alpha = Vec::from_iter(scaled().map(|(row, scale)| point.alpha[row] / scale));
        let unclipped = scaled()
            .zip(&alpha)
            .map(|((row, scale), alpha)| alpha + penalty * scale * (1.0 - margins[row]));
        Self {
            unclipped: unclipped.collect(),
            signed_scales: scaled().map(|(row, scale)| scale * problem.data.sign(row)).collect(),
            caps: scaled().map(|(row, scale)| problem.caps[row] / scale).collect(),
            centre: alpha.clone(),
            alpha,
            slopes: vec![0.0; rows.len()],
            free: Vec::new(),
            problem,
            point,
            penalty,
            rows,
        }
    }

    /// Solves as exactly as the remaining gap warrants. Returns the numbers of steps and free rows.
    #[inline(always)]
    pub fn solve(
        mut self,
        curvature: &mut Curvature,
        tolerance: f64,
        max_steps: usize,
        predict: bool,
    ) -> (usize, usize) {
        let elsewhere = sum_of([&self.point.alpha], |[alpha]| alpha) - self.total();
        let prediction = predict.then(
            #[inline(always)]
            || self.predict(curvature),
        );
        self.follow();
        if let Some(direction) = prediction {
            self.step(&direction);
        }
        let (mut steps, mut refinements) = (0, 0);
        while steps < max_steps && refinements < 4 && !self.problem.watch.is_stopped() {
            steps += 1;
            let gradient = self.point.gradient(self.problem);
            let direction = curvature.direction(self.problem, &self.free, self.penalty, &gradient);
            let Some(Step { length, decrement, same_piece }) = self.step(&direction) else {
                break;
            };
            let total = elsewhere.max(0.0) + self.total();
            if !(0.5..2.0).contains(&length) && decrement > 1e-14 * total {
                continue;
            }
            let exact = (same_piece && (length - 1.0).abs() < 0.01) || decrement <= 1e-14 * total;
            let moved =
                sum_of([&self.alpha, &self.centre], |[a, b]| (a - b) * (a - b)) / self.penalty;
            let slackness = self.slackness(total);
            if exact || decrement <= (0.3 * moved).min(0.5 * slackness) {
                // Near the end, what is left of this round may be most of the gap.
                let goal = 0.25 * tolerance * total;
                if slackness > 4.0 * goal || self.point.unsolved(self.problem) <= goal {
                    break;
                }
                refinements += usize::from(exact);
            }
        }
        for (&row, &alpha) in self.rows.iter().zip(&self.alpha) {
            self.point.alpha[row] = alpha * curvature.scales[row];
        }
        (steps, self.free.len())
    }

    /// Σα over the round's rows.
    #[inline(always)]
    fn total(&self) -> f64 {
        sum_of([&self.alpha, &self.signed_scales], |[alpha, scale]| alpha * scale.abs())
    }

    /// A new penalty throws most free rows against their bounds. This direction supposes that
    /// they all stay free, as they will once the plane has caught up.
    #[inline(always)]
    fn predict(&mut self, curvature: &mut Curvature) -> Hyperplane {
        let data = self.problem.data;
        let mut gradient = self.point.gradient(self.problem);
        for (place, &row) in self.rows.iter().enumerate() {
            let alpha = self.alpha[place];
            if 0.0 < alpha && alpha < self.caps[place] {
                gradient.add(
                    data.row(row),
                    (alpha - self.unclipped[place]) * self.signed_scales[place],
                );
                self.free.push(row);
            }
        }
        curvature.direction(self.problem, &self.free, self.penalty, &gradient)
    }

    /// Moves to the minimum along `direction`, if it descends.
    #[inline(always)]
    fn step(&mut self, direction: &Hyperplane) -> Option<Step> {
        let decrement = -self.point.gradient(self.problem).lifted_dot(direction);
        if !(decrement > 0.0 && decrement.is_finite()) {
            return None;
        }
        for ((slope, &row), scale) in self.slopes.iter_mut().zip(self.rows).zip(&self.signed_scales)
        {
            *slope = scale.abs() * self.problem.margin(direction, row);
        }
        let data = self.problem.data;
        self.problem.watch.spend(self.rows.len() * (10 + data.stored_values() / data.rows()));
        let length = Some(self.line_search(direction, decrement)).filter(|&length| length > 0.0)?;
        add_scaled(&mut self.point.plane.weights, length, &direction.weights);
        self.point.plane.bias += length * direction.bias;
        add_scaled(&mut self.unclipped, -length * self.penalty, &self.slopes);
        Some(Step { length, decrement, same_piece: self.follow() })
    }

    /// The step length at which the slope along `direction` is zero. That slope is piecewise linear
    /// and rising, and starts at −`decrement`.
    #[inline(always)]
    fn line_search(&self, direction: &Hyperplane, decrement: f64) -> f64 {
        let columns = [&self.slopes[..], &self.unclipped, &self.alpha, &self.caps];
        let bend = self.problem.inner(direction, direction);
        let (mut low, mut high, mut length) = (0.0, f64::INFINITY, 1.0);
        for trial in 0..100 {
            let shift = length * self.penalty;
            let rows = sum_of(columns, |[s, u, alpha, cap]| (alpha - clip(u - shift * s, cap)) * s);
            let slope = length * bend + rows - decrement;
            if slope.abs() <= 1e-9 * decrement {
                return length;
            }
            *(if slope < 0.0 { &mut low } else { &mut high }) = length;
            let stiffness = sum_of(columns, |[s, u, _, cap]| {
                let moved = u - shift * s;
                if (moved > 0.0) & (moved < cap) { s * s } else { 0.0 }
            });
            let tangent = length - slope / (bend + self.penalty * stiffness);
            if (tangent - length).abs() <= 0.05 * length && slope.abs() <= 0.1 * decrement {
                return tangent;
            }
            length = if low < tangent && tangent < high && trial % 4 != 3 {
                tangent
            } else if high.is_infinite() {
                4.0 * length
            } else if low == 0.0 {
                high / 16.0
            } else {
                (low * high).sqrt()
            };
        }
        low
    }

    /// Brings α, its pull and the free rows up to date. True if the free rows are the same.
    #[inline(always)]
    fn follow(&mut self) -> bool {
        let data = self.problem.data;
        let mut same = true;
        self.free.clear();
        let entries = self.alpha.iter_mut().zip(&self.unclipped).zip(&self.caps);
        for (place, ((alpha, &unclipped), &cap)) in entries.enumerate() {
            let new = clip(unclipped, cap);
            let is_free = (0.0 < new) & (new < cap);
            if (new != *alpha) | is_free {
                same &= is_free & (0.0 < *alpha) & (*alpha < cap);
                let row = self.rows[place];
                self.point.pull.add(data.row(row), (new - *alpha) * self.signed_scales[place]);
                *alpha = new;
                if is_free {
                    self.free.push(row);
                }
            }
        }
        same
    }

    /// The part of the duality gap that is due to rows whose weights do not suit their margins.
    #[inline(always)]
    fn slackness(&self, total: f64) -> f64 {
        let columns = [&self.unclipped[..], &self.centre, &self.alpha, &self.caps];
        let plain = sum_of(columns, |[u, centre, alpha, cap]| {
            (u - centre) * if u > centre { cap - alpha } else { -alpha }
        });
        // Stretching the plane mends the worst violation at a price that no cap affects.
        let worst = -least_of(columns, |[_, centre, alpha, _]| -(alpha - centre).abs());
        plain.min(2.0 * worst * total) / self.penalty
    }
}

struct Step {
    length: f64,
    /// Minus the slope at the start.
    decrement: f64,
    /// No row became free or ceased to be.
    same_piece: bool,
}
