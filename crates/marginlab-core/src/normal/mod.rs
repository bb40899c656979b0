//! The normal equations of a weighted least-squares problem with a ridge, which every second-order
//! method solves at each step:
//!
//! ```text
//! (diag(ridge) + Σ dᵢ·zᵢ·zᵢᵀ)·u = v,   where zᵢ = (xᵢ, 1)
//! ```
//!
//! The last unknown is the bias. [`Cholesky`] forms the matrix from the rows and factorises it. A
//! method whose weights d change in only a few rows at a time can instead keep the sum up to date
//! with [`add_outer_products`], and hand it to a [`DenseCholesky`]. A [`System`] solves them by
//! conjugate gradients.

mod conjugate;
mod dense;
mod sparse;

pub(crate) use conjugate::{Iterate, Jacobi, System};
pub(crate) use dense::{DenseCholesky, add_outer_products, add_square, outer_product_work};
pub(crate) use sparse::{ORDERING_WORK, SparseCholesky};

use crate::Matrix;
use crate::watch::Watch;

/// Memory. The most values in the factor for sparse rows: 512 MB.
pub(crate) const MAX_FACTOR: usize = 1 << 26;
/// Each diagonal entry grows by the first of these shares that keeps the pivots positive. That
/// shortens a Newton step in directions that rounding hides, and does not move the optimum.
const DAMPINGS: [f64; 5] = [2e-15, 1e-13, 1e-11, 1e-8, 1e-4];

/// What is added to the diagonal of Σ d·z·zᵀ.
#[derive(Clone, Copy)]
pub(crate) struct Ridge {
    /// For each feature.
    pub weights: f64,
    /// For the bias: 0 if it is free.
    pub bias: f64,
}

impl Ridge {
    /// A diagonal entry of the matrix, from that of the sum.
    pub fn entry(self, sum: f64, is_bias: bool, damping: f64) -> f64 {
        sum * (1.0 + damping) + if is_bias { self.bias } else { self.weights }
    }
}

/// A factorisation that is reused for one set of row weights after another.
pub(crate) enum Cholesky {
    Dense(DenseCholesky),
    Sparse(Box<SparseCholesky>),
}

impl Cholesky {
    /// Factorises for the row weights d. False if no damping helps.
    pub fn factorise(
        &mut self,
        rows: &Matrix,
        weights: &[f64],
        ridge: Ridge,
        watch: &Watch,
    ) -> bool {
        match self {
            Self::Dense(dense) => dense.factorise_rows(rows, weights, ridge, watch),
            Self::Sparse(sparse) => DAMPINGS
                .into_iter()
                .any(|damping| sparse.factorise(rows, weights, ridge, damping, watch)),
        }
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
