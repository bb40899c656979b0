//! The Newton system as a dense matrix: Σ z·zᵀ over the free rows, updated as they come and go.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::curvature::System;
use super::missing_from;
use crate::Row;

/// Rows are multiplied out in batches of this many.
const BATCH: usize = 256;
/// A Cholesky pivot that has cancelled to this share of its diagonal entry is mostly rounding.
const LOST_PIVOT: f64 = 1e-13;

pub(super) struct Gram {
    /// The lower triangle.
    sum: Mat<f64>,
    members: Vec<usize>,
    /// The largest trace since the sum was built. Subtracted rows leave rounding of this size.
    peak: f64,
    /// L, where L·Lᵀ is the system's matrix.
    factor: Mat<f64>,
    batch: Vec<f64>,
    scratch: MemBuffer,
}

impl Gram {
    pub fn new(size: usize) -> Self {
        let scratch =
            llt::factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let (sum, factor) = (Mat::zeros(size, size), Mat::zeros(size, size));
        Self {
            sum,
            members: Vec::new(),
            peak: 0.0,
            factor,
            batch: Vec::new(),
            scratch: MemBuffer::new(scratch),
        }
    }

    /// Replaces `values` by the solution.
    pub fn solve(&mut self, system: &System, values: &mut [f64]) {
        self.update(system);
        // A hard margin that needs more range goes on to the exact solver, so there a heavier
        // diagonal, which still gives a descent, is enough.
        let dampings: &[f64] = if system.is_hard { &[1e-15, 1e-12, 1e-9] } else { &[0.0] };
        if !dampings.iter().any(|&damping| self.factorise_sum(system, damping)) {
            self.factorise_rows(system);
        }
        let size = values.len();
        let column = MatMut::from_column_major_slice_mut(values, size, 1);
        llt::solve::solve_in_place(
            self.factor.as_ref(),
            column,
            Par::Seq,
            MemStack::new(&mut self.scratch),
        );
    }

    /// Cholesky's method. False if the ridge was lost in the rounding of the sum.
    fn factorise_sum(&mut self, system: &System, damping: f64) -> bool {
        let size = self.sum.nrows();
        system.watch.spend(size.pow(3) / 60);
        self.factor.copy_from_triangular_lower(&self.sum);
        (0..size).for_each(|j| self.factor[(j, j)] += system.ridge(j) + damping * self.sum[(j, j)]);
        let (stack, (regularisation, parameters)) =
            (MemStack::new(&mut self.scratch), Default::default());
        llt::factor::cholesky_in_place(
            self.factor.as_mut(),
            regularisation,
            Par::Seq,
            stack,
            parameters,
        )
        .is_ok()
            && (damping > 0.0
                || (0..size).all(|j| self.factor[(j, j)].powi(2) > LOST_PIVOT * self.sum[(j, j)]))
    }

    /// The same factor from a QR factorisation of the rows under the ridge's square root. It is
    /// slower, but never squares them, and so has twice the range.
    fn factorise_rows(&mut self, system: &System) {
        let size = self.sum.nrows();
        self.factor.fill(0.0);
        for j in 0..size {
            // Past even that range, a slightly heavier diagonal still gives a descent.
            self.factor[(j, j)] = (system.ridge(j) + 1e-24 * self.sum[(j, j)].abs()).sqrt();
        }
        for rows in system.free.chunks(BATCH.max(size)) {
            let mut stacked = Mat::zeros(size + rows.len(), size);
            stacked.subrows_mut(0, size).copy_from(self.factor.transpose());
            for (place, &row) in (size..).zip(rows) {
                system
                    .data
                    .row(row)
                    .for_each(|feature, x| stacked[(place, feature)] = system.scales[row] * x);
                stacked[(place, size - 1)] = system.scales[row];
            }
            self.factor.copy_from(stacked.qr().thin_R().transpose());
        }
    }

    fn update(&mut self, system: &System) {
        let joined = missing_from(&self.members, system.free);
        let left = missing_from(system.free, &self.members);
        system.free.clone_into(&mut self.members);
        if joined.len() + left.len() < system.free.len() {
            self.accumulate(system, &joined, 1.0);
            self.peak = self.peak.max(self.trace());
            self.accumulate(system, &left, -1.0);
            if self.trace() >= 0.01 * self.peak {
                return;
            }
        }
        self.sum.fill(0.0);
        self.accumulate(system, system.free, 1.0);
        self.peak = self.trace();
    }

    fn trace(&self) -> f64 {
        (0..self.sum.nrows() - 1).map(|j| self.sum[(j, j)]).sum()
    }

    fn accumulate(&mut self, system: &System, rows: &[usize], sign: f64) {
        let size = self.sum.nrows();
        for rows in rows.chunks(BATCH) {
            self.batch.clear();
            for &row in rows {
                let scale = system.scales[row];
                match system.data.row(row) {
                    Row::Dense(values) => {
                        self.batch.extend(values.iter().map(|x| scale * x));
                        self.batch.push(scale);
                    }
                    Row::Sparse { indices, values } => {
                        self.add_sparse(indices, values, sign * scale * scale)
                    }
                }
            }
            let z = MatRef::from_column_major_slice(&self.batch, size, self.batch.len() / size);
            system.watch.spend(z.ncols() * size * size / 20);
            let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            matmul(
                self.sum.as_mut(),
                lower,
                Accum::Add,
                z,
                full,
                z.transpose(),
                full,
                sign,
                Par::Seq,
            );
        }
    }

    fn add_sparse(&mut self, indices: &[u32], values: &[f64], weight: f64) {
        let last = self.sum.nrows() - 1;
        for (place, (&feature, &value)) in indices.iter().zip(values).enumerate() {
            let column = self.sum.col_as_slice_mut(feature as usize);
            let below = Row::Sparse { indices: &indices[place..], values: &values[place..] };
            below.add_to(column, weight * value);
            column[last] += weight * value;
        }
        self.sum[(last, last)] += weight;
    }
}
