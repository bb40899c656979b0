//! The Newton direction: the solution of (I + σ·Σ z·zᵀ)·Δ = −gradient, where z = scale·(x, 1) runs
//! over the free rows, and a free bias has no entry in I. The sum is a dense matrix, updated as
//! rows come and go.

use faer::Mat;

use crate::Hyperplane;
use crate::costs::binade;
use crate::normal::{DenseCholesky, Ridge, add_outer_products};
use crate::simd::vectorized;
use crate::svm::Bias;
use crate::svm::problem::Problem;

// No answer depends on these: any direction of descent will do.
/// The sum is rebuilt once its trace is below this share of its peak, or rounding has taken this
/// share of the ridge.
const CANCELLED: f64 = 0.01;

pub(super) struct Hessian<'a> {
    problem: &'a Problem<'a>,
    /// For each row, a power of two that it is multiplied by. A long row's score moves further
    /// with the plane, so its penalty, σ·scale², is divided by about its relative length.
    pub scales: Vec<f64>,
    /// The lower triangle of Σ z·zᵀ.
    sum: Mat<f64>,
    /// The rows in the sum, rising.
    members: Vec<usize>,
    /// The largest trace since the sum was built. Subtracted rows leave rounding of this size.
    peak: f64,
    /// Of the system's matrix over σ.
    cholesky: DenseCholesky,
    /// That σ.
    penalty: f64,
}

impl<'a> Hessian<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let mut scales = problem.data.squared_norms();
        for (scale, cap) in scales.iter_mut().zip(problem.caps) {
            // Under a low enough cap, even a far row has little say.
            let excess = *scale / problem.squared_norm.max(1.0 / cap);
            *scale = 1.0 / binade(excess.max(1.0).sqrt().sqrt());
        }
        let features = problem.data.features();
        let (sum, cholesky) =
            (Mat::zeros(features + 1, features + 1), DenseCholesky::new(features));
        Self { problem, scales, sum, members: Vec::new(), peak: 0.0, cholesky, penalty: 0.0 }
    }

    #[inline(never)]
    pub fn direction(&mut self, free: &[usize], penalty: f64, gradient: &Hyperplane) -> Hyperplane {
        if self.penalty != penalty || self.members != free {
            self.update(free);
            self.factorise(penalty);
        }
        let entries = gradient.weights.iter().chain([&gradient.bias]);
        let mut weights = Vec::from_iter(entries.map(|entry| -entry / penalty));
        vectorized(
            #[inline(always)]
            || self.cholesky.solve(&mut weights),
        );
        let bias = weights.pop().unwrap_or(0.0);
        Hyperplane { weights, bias }
    }

    /// If that fails, the direction is not one of descent, and the line search refuses it.
    fn factorise(&mut self, penalty: f64) {
        let Self { problem, sum, members, cholesky, .. } = self;
        // With no free row a free bias has no curvature, and the line search decides how far it goes.
        let is_flat = members.is_empty() && problem.bias == Bias::Free;
        let bias = if is_flat { 1.0 } else { problem.bias.primal_weight() / penalty };
        cholesky.factorise(Ridge { weights: 1.0 / penalty, bias }, problem.watch, |matrix| {
            for j in 0..sum.ncols() {
                matrix.col_as_slice_mut(j)[j..].copy_from_slice(&sum.col_as_slice(j)[j..]);
            }
        });
        self.penalty = penalty;
    }

    fn update(&mut self, free: &[usize]) {
        let (joined, left) = (missing_from(&self.members, free), missing_from(free, &self.members));
        free.clone_into(&mut self.members);
        if joined.len() + left.len() < free.len() {
            self.accumulate(&joined, 1.0);
            self.peak = self.peak.max(self.trace());
            self.accumulate(&left, -1.0);
            // Rows that have gone also leave their rounding in features that no other row has.
            let is_sound =
                (0..self.sum.nrows()).all(|j| self.sum[(j, j)] * self.penalty > -CANCELLED);
            if is_sound && self.trace() >= CANCELLED * self.peak {
                return;
            }
        }
        self.sum.fill(0.0);
        self.accumulate(free, 1.0);
        self.peak = self.trace();
    }

    fn trace(&self) -> f64 {
        (0..self.sum.nrows() - 1).map(|j| self.sum[(j, j)]).sum()
    }

    fn accumulate(&mut self, rows: &[usize], sign: f64) {
        let (Problem { data, watch, .. }, scale) = (self.problem, |row: usize| self.scales[row]);
        add_outer_products(&mut self.sum, data, rows, scale, sign, watch);
    }
}

/// The entries of `rows` that `set` lacks. Both are rising.
pub(super) fn missing_from(set: &[usize], rows: &[usize]) -> Vec<usize> {
    let mut set = set.iter().peekable();
    let absent = |row: &&usize| {
        while set.next_if(|member| member < row).is_some() {}
        set.peek() != Some(row)
    };
    rows.iter().filter(absent).copied().collect()
}
