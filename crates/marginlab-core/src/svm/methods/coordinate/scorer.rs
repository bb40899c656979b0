//! The rows and w, as coordinate descent sees them.

use crate::data::SparseRows;
use crate::vector::{dot, sum_of};
use crate::{Hyperplane, Matrix};

/// Holds w, and scores rows against it. Rows may be measured from a centre.
pub(super) trait Scorer {
    /// Whether the products are those of the rows themselves.
    const IS_EXACT: bool;
    /// About the share of its length by which a row that is added to w is off.
    const ROUNDING: f64;

    /// w·x. The row `soon` is brought into the cache meanwhile.
    fn product(&self, row: usize, soon: usize) -> f64;

    /// w += factor·x
    fn add(&mut self, row: usize, factor: f64);

    /// ‖x‖²
    fn squared_norm(&self, row: usize) -> f64;

    /// The work of a product.
    fn row_work(&self) -> f64;

    /// w
    fn weights(&self) -> Vec<f64>;

    /// w·centre, for any w.
    fn centre_product(&self, weights: &[f64]) -> f64;

    /// Sets w to Σαy·x, given Σαy·(x, 1) of the rows themselves.
    fn restart(&mut self, sum: &Hyperplane);

    /// Takes the true product of each row, so that only later changes of w are scored roughly.
    fn correct(&mut self, products: impl Iterator<Item = f64>);

    /// ‖Δw‖² since the last extrapolation.
    fn squared_change(&self) -> f64;

    /// w += factor·Δw
    fn extrapolate(&mut self, factor: f64);
}

/// Sparse rows as they are.
pub(super) struct Exact<'a> {
    rows: SparseRows<'a>,
    row_work: f64,
    weights: Vec<f64>,
    /// Before the last extrapolation. It is empty until the first.
    previous: Vec<f64>,
}

impl<'a> Exact<'a> {
    /// None for dense rows.
    pub fn new(rows: &'a Matrix) -> Option<Self> {
        let (row_work, weights) = (rows.row_work(), vec![0.0; rows.features()]);
        Some(Self { rows: rows.sparse_rows()?, row_work, weights, previous: Vec::new() })
    }
}

impl Scorer for Exact<'_> {
    const IS_EXACT: bool = true;
    const ROUNDING: f64 = 1e-13;

    #[inline(always)]
    fn product(&self, row: usize, soon: usize) -> f64 {
        self.rows.prefetch(soon);
        self.rows.row(row).quick_dot(&self.weights)
    }

    #[inline(always)]
    fn add(&mut self, row: usize, factor: f64) {
        self.rows.row(row).add_to(&mut self.weights, factor);
    }

    #[inline(always)]
    fn squared_norm(&self, row: usize) -> f64 {
        let values = self.rows.row(row).values();
        dot(values, values)
    }

    fn row_work(&self) -> f64 {
        self.row_work
    }

    fn weights(&self) -> Vec<f64> {
        self.weights.clone()
    }

    fn centre_product(&self, _: &[f64]) -> f64 {
        0.0
    }

    fn restart(&mut self, sum: &Hyperplane) {
        self.weights.clone_from(&sum.weights);
    }

    fn correct(&mut self, _: impl Iterator<Item = f64>) {}

    #[inline(always)]
    fn squared_change(&self) -> f64 {
        sum_of([&self.previous, &self.weights], |[old, new]| (new - old).powi(2))
    }

    #[inline(always)]
    fn extrapolate(&mut self, factor: f64) {
        self.previous.resize(self.weights.len(), 0.0);
        for (weight, old) in self.weights.iter_mut().zip(&mut self.previous) {
            *weight += factor * (*weight - std::mem::replace(old, *weight));
        }
    }
}
