//! The normal matrix as a dense triangle, factorised a panel at a time so that it can be stopped.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, Par};

use super::normal::Diagonal;
use crate::svm::iterative::gram::add_outer_products;
use crate::svm::watch::{FLOPS_PER_UNIT, Watch};
use crate::{Matrix, vector};

/// Speed only. Columns that are eliminated together.
const PANEL: usize = 192;

pub(super) struct DenseCholesky {
    /// L, in the lower triangle.
    factor: Mat<f64>,
}

impl DenseCholesky {
    pub fn new(features: usize) -> Self {
        Self { factor: Mat::zeros(features + 1, features + 1) }
    }

    /// The work of one factorisation, without that of forming the matrix.
    pub fn work(features: usize) -> f64 {
        (features as f64).powi(3) / (3 * FLOPS_PER_UNIT) as f64
    }

    /// False if a pivot was not positive.
    pub fn factorise(
        &mut self,
        rows: &Matrix,
        weights: &[f64],
        diagonal: Diagonal,
        watch: &Watch,
    ) -> bool {
        let size = self.factor.nrows();
        (0..size).for_each(|column| self.factor.col_as_slice_mut(column)[column..].fill(0.0));
        let counted = Vec::from_iter((0..rows.rows()).filter(|&row| weights[row] > 0.0));
        let scale = |row: usize| weights[row].sqrt();
        add_outer_products(&mut self.factor, rows, &counted, scale, 1.0, watch);
        for j in 0..size {
            self.factor[(j, j)] = diagonal.entry(self.factor[(j, j)], j + 1 == size);
        }
        let scratch =
            llt::factor::cholesky_in_place_scratch::<f64>(PANEL, Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let mut rest = self.factor.as_mut();
        while rest.nrows() > 0 && !watch.is_stopped() {
            let width = PANEL.min(rest.nrows());
            let (mut corner, _, mut panel, trailing) = rest.split_at_mut(width, width);
            let (stack, (regularisation, parameters)) =
                (MemStack::new(&mut scratch), Default::default());
            if llt::factor::cholesky_in_place(
                corner.rb_mut(),
                regularisation,
                Par::Seq,
                stack,
                parameters,
            )
            .is_err()
            {
                return false;
            }
            solve_lower_triangular_in_place(corner.rb(), panel.rb_mut().transpose_mut(), Par::Seq);
            rest = trailing;
            let (lower, full, panel) =
                (BlockStructure::TriangularLower, BlockStructure::Rectangular, panel.rb());
            matmul(
                rest.rb_mut(),
                lower,
                Accum::Add,
                panel,
                full,
                panel.transpose(),
                full,
                -1.0,
                Par::Seq,
            );
            watch.spend(
                width * (width + rest.nrows()) * rest.nrows().max(width / 3) / FLOPS_PER_UNIT,
            );
        }
        true
    }

    /// The number of values in L.
    pub fn values(&self) -> usize {
        self.factor.nrows().pow(2) / 2
    }

    #[inline(always)]
    pub fn solve(&self, values: &mut [f64]) {
        for j in 0..values.len() {
            let column = &self.factor.col_as_slice(j)[j..];
            values[j] /= column[0];
            let solved = values[j];
            vector::add_scaled(&mut values[j + 1..], -solved, &column[1..]);
        }
        for j in (0..values.len()).rev() {
            let column = &self.factor.col_as_slice(j)[j..];
            values[j] = (values[j] - vector::dot(&column[1..], &values[j + 1..])) / column[0];
        }
    }
}
