//! The normal equations (I + Σ dᵢ·zᵢ·zᵢᵀ)·u = v, for z = (x, 1), by Cholesky's method.

use super::dense::DenseCholesky;
use super::sparse::SparseCholesky;
use crate::Matrix;
use crate::svm::iterative::Problem;

/// Memory. The most values in the factor for sparse rows: 512 MB.
pub(super) const MAX_FACTOR: usize = 1 << 26;
/// Each diagonal entry grows by the first of these shares that keeps the pivots positive. That
/// shortens a step in directions that rounding hides, and does not move the solution.
const DAMPINGS: [f64; 5] = [2e-15, 1e-13, 1e-11, 1e-8, 1e-4];

pub(super) enum Cholesky {
    Dense(DenseCholesky),
    Sparse(Box<SparseCholesky>),
}

/// What is added to the diagonal of Σ d·z·zᵀ.
#[derive(Clone, Copy)]
pub(super) struct Diagonal {
    /// The bias's entry in I.
    bias_ridge: f64,
    damping: f64,
}

impl Diagonal {
    pub fn entry(self, sum: f64, is_bias: bool) -> f64 {
        sum * (1.0 + self.damping) + if is_bias { self.bias_ridge } else { 1.0 }
    }
}

impl Cholesky {
    /// Factorises for the row weights d. False if no damping helps.
    pub fn factorise(&mut self, problem: &Problem, rows: &Matrix, weights: &[f64]) -> bool {
        DAMPINGS.into_iter().any(|damping| {
            let diagonal = Diagonal { bias_ridge: problem.bias.primal_weight(), damping };
            match self {
                Self::Dense(dense) => dense.factorise(rows, weights, diagonal, problem.watch),
                Self::Sparse(sparse) => sparse.factorise(rows, weights, diagonal, problem.watch),
            }
        })
    }

    /// The number of values in the factor.
    pub fn values(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.values(),
            Self::Sparse(sparse) => sparse.values(),
        }
    }

    /// Replaces v by u.
    #[inline(always)]
    pub fn solve(&mut self, values: &mut [f64]) {
        match self {
            Self::Dense(dense) => dense.solve(values),
            Self::Sparse(sparse) => sparse.solve(values),
        }
    }
}
