//! The Newton system of the interior-point method. With Z the signed, lifted rows and Θ diagonal,
//!
//! ```text
//! Z·Δw + Θ·Δα = r        (the margins)
//!   Δw − Zᵀ·Δα = −q      (w = Σαyx and Σαy = 0)
//! ```
//!
//! Eliminating the features outside the block E adds R·Rᵀ to Θ. With only its diagonal, the rest
//! is the normal equations on E. That is exact where rows share no feature outside E, and otherwise
//! a constraint preconditioner for conjugate gradients (Keller, Gould and Wathen, 2000): the second
//! equation holds at every step, so features of any scale inside E do no harm.

use super::partition::{Partition, Partitions};
use crate::Hyperplane;
use crate::normal::Ridge;
use crate::simd::vectorized;
use crate::svm::problem::Problem;
use crate::vector::{self, add_scaled, dot, sum_of};
use crate::watch::ROW_WORK;

/// Where no larger block fits in memory, a solve is accepted after so many steps.
const MAX_CONJUGATE_STEPS: usize = 2000;
/// Speed only. An iteration solves twice with one factorisation.
const SOLVES_PER_FACTOR: f64 = 2.0;

pub(super) struct System<'a> {
    problem: &'a Problem<'a>,
    partitions: Partitions<'a>,
    partition: Partition<'a>,
    theta: Vec<f64>,
    /// The inverse of Θ plus the diagonal of R·Rᵀ.
    weights: Vec<f64>,
}

/// A solution of the system.
pub(super) struct Direction {
    pub plane: Hyperplane,
    pub alpha: Vec<f64>,
}

/// When conjugate gradients may stop: once Σ importance·|error in a margin| is within `allowed`.
#[derive(Clone, Copy)]
pub(super) struct Accuracy<'a> {
    pub importance: &'a [f64],
    pub allowed: f64,
    /// Or once that sum has shrunk by this factor.
    pub reduction: f64,
}

/// Unknowns for the rows and the block. Labels are taken out: `signed` is y·Δα.
struct Reduced {
    signed: Vec<f64>,
    /// The bias is last.
    block: Vec<f64>,
}

impl<'a> System<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let mut partitions = Partitions::new(problem.data, problem.watch);
        let partition = partitions.first();
        Self { problem, partitions, partition, theta: Vec::new(), weights: Vec::new() }
    }

    /// Prepares to solve with this Θ. Where it is infinite, Δα is zero. False if that failed.
    pub fn factorise(&mut self, theta: Vec<f64>) -> bool {
        let Partition { block, cholesky, outside_block, .. } = &mut self.partition;
        self.weights = theta
            .iter()
            .zip(outside_block)
            .map(|(theta, outside)| 1.0 / (theta + *outside))
            .collect();
        self.theta = theta;
        let Problem { bias, watch, .. } = *self.problem;
        let ridge = Ridge { weights: 1.0, bias: bias.primal_weight() };
        cholesky.factorise(block, &self.weights, ridge, watch) && !watch.is_stopped()
    }

    pub fn solve(&mut self, r: &[f64], q: &Hyperplane, accuracy: Accuracy) -> Direction {
        let data = self.problem.data;
        let (mut q_outside, mut q_block) = (q.weights.clone(), Vec::new());
        let mut signed_r = Vec::from_iter(r.iter().zip(data.labels()).map(|(r, y)| r * y.sign()));
        if let Some(features) = &self.partition.block_features {
            q_block.extend(features.iter().map(|&j| std::mem::take(&mut q_outside[j as usize])));
            add_scaled(&mut signed_r, 1.0, &data.quick_products(&q_outside));
        } else {
            q_block = q_outside;
        }
        q_block.push(q.bias);
        let solved = vectorized(
            #[inline(always)]
            || self.conjugate_gradients(&signed_r, &q_block, accuracy),
        );
        let Some(Reduced { signed, mut block }) = solved else { return self.solve(r, q, accuracy) };

        let alpha =
            Vec::from_iter(signed.iter().zip(data.labels()).map(|(change, y)| change * y.sign()));
        let bias = block.pop().unwrap_or_default();
        let Some(features) = &self.partition.block_features else {
            return Direction { plane: Hyperplane::new(block, bias), alpha };
        };
        let mut weights = self.problem.dual_sum(&alpha).weights;
        add_scaled(&mut weights, -1.0, &q.weights);
        features.iter().zip(block).for_each(|(&j, change)| weights[j as usize] = change);
        Direction { plane: Hyperplane::new(weights, bias), alpha }
    }

    /// None if it has moved on to a larger block.
    #[inline(always)]
    fn conjugate_gradients(&mut self, r: &[f64], q: &[f64], accuracy: Accuracy) -> Option<Reduced> {
        let watch = self.problem.watch;
        let mut solution = self.precondition(r, q);
        if self.partition.rest.is_none() {
            return Some(solution);
        }
        let (zeros, started) = (vec![0.0; q.len()], watch.work());
        let mut residual = self.off_diagonal(&solution.signed);
        vector::scale(&mut residual, -1.0);
        let mut search = Reduced { signed: vec![0.0; r.len()], block: zeros.clone() };
        // The preconditioner times `search`.
        let mut preconditioned_search = vec![0.0; r.len()];
        let (mut previous, mut allowed) = (f64::INFINITY, None);
        for step in 0.. {
            let change = self.precondition(&residual, &zeros);
            let error = sum_of(
                [&change.signed, &self.weights, accuracy.importance],
                |[z, d, importance]| {
                    if d > 0.0 { importance * z.abs() / d } else { 0.0 }
                },
            );
            let allowed = *allowed.get_or_insert(accuracy.allowed.max(accuracy.reduction * error));
            let squared_residual = dot(&residual, &change.signed);
            if error <= allowed
                || step == MAX_CONJUGATE_STEPS
                || squared_residual <= 0.0
                || watch.is_stopped()
            {
                // The part of the residual that the block can explain is not left in the margins.
                add_scaled(&mut solution.block, 1.0, &change.block);
                break;
            }
            if self.has_moved_on(SOLVES_PER_FACTOR * (watch.work() - started)) {
                return None;
            }
            let carry = squared_residual / std::mem::replace(&mut previous, squared_residual);
            for (old, new) in [
                (&mut search.signed, &change.signed),
                (&mut search.block, &change.block),
                (&mut preconditioned_search, &residual),
            ] {
                old.iter_mut().zip(new).for_each(|(old, new)| *old = new + carry * *old);
            }
            let mut image = self.off_diagonal(&search.signed);
            add_scaled(&mut image, 1.0, &preconditioned_search);
            let length = squared_residual / dot(&search.signed, &image);
            if !(length > 0.0 && length.is_finite()) {
                break;
            }
            add_scaled(&mut solution.signed, length, &search.signed);
            add_scaled(&mut solution.block, length, &search.block);
            add_scaled(&mut residual, -length, &image);
        }
        Some(solution)
    }

    /// Takes the next partition, if conjugate gradients have cost more `work` than it would.
    fn has_moved_on(&mut self, work: f64) -> bool {
        let Some(next) = self.partitions.next(work) else { return false };
        self.partition = next;
        let theta = std::mem::take(&mut self.theta);
        self.factorise(theta);
        true
    }

    /// Solves as if R·Rᵀ were diagonal.
    #[inline(always)]
    fn precondition(&mut self, r: &[f64], q: &[f64]) -> Reduced {
        let Partition { block: rows, cholesky, .. } = &mut self.partition;
        let (mut block, mut total) = (Vec::from_iter(q.iter().map(|q| -q)), 0.0);
        for (row, (r, &weight)) in r.iter().zip(&self.weights).enumerate() {
            if weight > 0.0 {
                rows.row(row).add_to(&mut block, weight * r);
                total += weight * r;
            }
        }
        block[rows.features()] += total;
        cholesky.solve(&mut block);
        let (bias, mut signed) = (block[rows.features()], vec![0.0; r.len()]);
        for (row, ((signed, r), &weight)) in signed.iter_mut().zip(r).zip(&self.weights).enumerate()
        {
            if weight > 0.0 {
                *signed = weight * (r - rows.row(row).quick_dot(&block) - bias);
            }
        }
        self.problem.watch.spend(2.0 * rows.pass_work() + cholesky.values() as f64);
        Reduced { signed, block }
    }

    /// R·Rᵀ without its diagonal, times `signed`.
    #[inline(always)]
    fn off_diagonal(&self, signed: &[f64]) -> Vec<f64> {
        let mut image = vec![0.0; signed.len()];
        let Some(rest) = &self.partition.rest else { return image };
        let mut sum = vec![0.0; rest.rows.features()];
        let counted = || (0..signed.len()).filter(|&row| self.weights[row] > 0.0);
        for row in counted() {
            rest.rows.row(row).add_to(&mut sum, signed[row]);
        }
        for row in counted() {
            image[row] = rest.rows.row(row).quick_dot(&sum) - rest.squared_norms[row] * signed[row];
        }
        self.problem.watch.spend(2.0 * rest.rows.pass_work() + ROW_WORK * signed.len() as f64);
        image
    }
}
