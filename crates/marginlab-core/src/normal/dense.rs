//! The normal matrix as a dense triangle, factorised a panel at a time so that it can be stopped.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::{DAMPINGS, Ridge};
use crate::watch::{ROW_WORK, Watch, flop_work};
use crate::{Matrix, Row, vector};

/// Speed only. So many columns are eliminated together, and so many rows are multiplied out together.
const PANEL: usize = 256;

pub(crate) struct DenseCholesky {
    /// L, in the lower triangle.
    factor: Mat<f64>,
    scratch: MemBuffer,
}

impl DenseCholesky {
    pub fn new(features: usize) -> Self {
        let size = features + 1;
        let scratch =
            cholesky_in_place_scratch::<f64>(PANEL.min(size), Par::Seq, Default::default());
        Self { factor: Mat::zeros(size, size), scratch: MemBuffer::new(scratch) }
    }

    /// The work of one factorisation, without that of forming the matrix.
    pub fn work(features: usize) -> f64 {
        let size = features as f64;
        flop_work(size.powi(3) / 3.0) + size * size
    }

    /// Factorises for the row weights d. False if no damping helps.
    pub fn factorise_rows(
        &mut self,
        rows: &Matrix,
        weights: &[f64],
        ridge: Ridge,
        watch: &Watch,
    ) -> bool {
        let counted = Vec::from_iter((0..rows.rows()).filter(|&row| weights[row] > 0.0));
        self.factorise(ridge, watch, |sum| {
            (0..sum.ncols()).for_each(|column| sum.col_as_slice_mut(column)[column..].fill(0.0));
            add_outer_products(sum, rows, &counted, |row| weights[row].sqrt(), 1.0, watch);
        })
    }

    /// Factorises the ridge plus the sum whose lower triangle `form` writes. False if no damping
    /// helps.
    pub fn factorise(&mut self, ridge: Ridge, watch: &Watch, form: impl Fn(&mut Mat<f64>)) -> bool {
        let size = self.factor.nrows();
        DAMPINGS.into_iter().any(|damping| {
            form(&mut self.factor);
            for j in 0..size {
                self.factor[(j, j)] = ridge.entry(self.factor[(j, j)], j + 1 == size, damping);
            }
            self.eliminate(watch)
        })
    }

    /// False if a pivot was not positive.
    fn eliminate(&mut self, watch: &Watch) -> bool {
        let mut rest = self.factor.as_mut();
        while rest.nrows() > 0 && !watch.is_stopped() {
            let (size, width) = (rest.nrows(), PANEL.min(rest.nrows()));
            let (mut corner, _, mut panel, trailing) = rest.split_at_mut(width, width);
            let (stack, (shift, tuning)) = (MemStack::new(&mut self.scratch), Default::default());
            if cholesky_in_place(corner.rb_mut(), shift, Par::Seq, stack, tuning).is_err() {
                return false;
            }
            rest = trailing;
            if width < size {
                solve_lower_triangular_in_place(
                    corner.rb(),
                    panel.rb_mut().transpose_mut(),
                    Par::Seq,
                );
                add_square(rest.rb_mut(), panel.rb(), -1.0);
            }
            watch.spend(Self::work(size) - Self::work(size - width));
        }
        true
    }

    /// L, in the lower triangle.
    pub fn lower(&self) -> MatRef<'_, f64> {
        self.factor.as_ref()
    }

    /// The number of values in L.
    pub fn values(&self) -> usize {
        self.factor.nrows().pow(2) / 2
    }

    /// Replaces v by u.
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

/// Adds `sign`·z·zᵀ to the lower triangle of `sum` for each of `rows`, where z = scale·(x, 1).
pub(crate) fn add_outer_products(
    sum: &mut Mat<f64>,
    data: &Matrix,
    rows: &[usize],
    scale: impl Fn(usize) -> f64,
    sign: f64,
    watch: &Watch,
) {
    let size = sum.nrows();
    let mut batch =
        Vec::with_capacity(if data.is_sparse() { 0 } else { size * PANEL.min(rows.len()) });
    for rows in rows.chunks(PANEL).take_while(|_| !watch.is_stopped()) {
        batch.clear();
        for &row in rows {
            let scale = scale(row);
            match data.row(row) {
                Row::Dense(values) => {
                    batch.extend(values.iter().map(|x| scale * x));
                    batch.push(scale);
                }
                Row::Sparse { indices, values } => {
                    add_sparse(sum, indices, values, sign * scale * scale);
                    watch.spend(values.len() as f64 * (values.len() as f64 / 2.0 + ROW_WORK));
                }
            }
        }
        let columns = MatRef::from_column_major_slice(&batch, size, batch.len() / size);
        add_square(sum.as_mut(), columns, sign);
        watch.spend(flop_work(batch.len() as f64 * size as f64));
    }
}

/// The work of [`add_outer_products`] for one row of the mean length.
pub(crate) fn outer_product_work(data: &Matrix) -> f64 {
    let length = data.stored_values() as f64 / data.rows() as f64 + 1.0;
    match data.is_sparse() {
        true => length * (length / 2.0 + ROW_WORK),
        false => length + flop_work(length * length),
    }
}

/// Adds `sign`·Z·Zᵀ to a lower triangle.
pub(crate) fn add_square(sum: MatMut<f64>, z: MatRef<f64>, sign: f64) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    matmul(sum, lower, Accum::Add, z, full, z.transpose(), full, sign, Par::Seq);
}

fn add_sparse(sum: &mut Mat<f64>, indices: &[u32], values: &[f64], weight: f64) {
    let last = sum.nrows() - 1;
    for (place, (&feature, &value)) in indices.iter().zip(values).enumerate() {
        let column = sum.col_as_slice_mut(feature as usize);
        Row::Sparse { indices, values }.sparse_tail(place).add_to(column, weight * value);
        column[last] += weight * value;
    }
    sum[(last, last)] += weight;
}
