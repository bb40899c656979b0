//! The Newton direction: the solution of (I + σ·Σ z·zᵀ)·Δ = −gradient, where z = (x, 1) runs over
//! the free rows, and a free bias has no entry in I.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::{Problem, missing_from};
use crate::simd::vectorized;
use crate::vector::{add_scaled, dot};
use crate::{Dataset, Hyperplane, Row};

/// Sparse rows with more features than this are never factorised.
const SPARSE_LIMIT: usize = 1500;
/// Dense rows enter the Gram matrix in batches of this many.
const BATCH: usize = 256;
const MAX_CONJUGATE_STEPS: usize = 500;

pub(super) enum Curvature {
    Factorised(Box<Gram>),
    MatrixFree,
}

impl Curvature {
    pub fn fits(data: &Dataset) -> bool {
        !data.is_sparse() || data.features() <= SPARSE_LIMIT.min(2 * data.rows()).max(100)
    }

    pub fn new(data: &Dataset) -> Self {
        if Self::fits(data) {
            Self::Factorised(Box::new(Gram::new(data.features() + 1)))
        } else {
            Self::MatrixFree
        }
    }

    #[inline(never)]
    pub fn direction(
        &mut self,
        problem: &Problem,
        free: &[usize],
        penalty: f64,
        gradient: &Hyperplane,
    ) -> Hyperplane {
        // The system is divided through by σ. With no free row, a free bias has no curvature at
        // all, and the line search decides how far it goes.
        let ridge = 1.0 / penalty;
        let bias_ridge = problem.bias.weight() * ridge
            + f64::from(free.is_empty() && problem.bias.weight() == 0.0);
        let mut weights =
            Vec::from_iter(gradient.weights.iter().chain([&gradient.bias]).map(|g| -g * ridge));
        match self {
            Self::Factorised(gram) => {
                gram.solve(problem.data, free, [ridge, bias_ridge], &mut weights)
            }
            Self::MatrixFree => vectorized(
                #[inline(always)]
                || conjugate_gradients(problem.data, free, [ridge, bias_ridge], &mut weights),
            ),
        }
        let bias = weights.pop().unwrap_or(0.0);
        Hyperplane { weights, bias }
    }
}

/// Σ z·zᵀ over the free rows, updated as they come and go.
pub(super) struct Gram {
    /// The lower triangle.
    sum: Mat<f64>,
    members: Vec<usize>,
    /// The largest trace since the sum was built. Subtracted rows leave rounding of this size.
    peak: f64,
    factor: Mat<f64>,
    batch: Vec<f64>,
    scratch: MemBuffer,
}

impl Gram {
    fn new(size: usize) -> Self {
        let scratch =
            llt::factor::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        Self {
            sum: Mat::zeros(size, size),
            members: Vec::new(),
            peak: 0.0,
            factor: Mat::zeros(size, size),
            batch: Vec::new(),
            scratch: MemBuffer::new(scratch),
        }
    }

    fn solve(
        &mut self,
        data: &Dataset,
        free: &[usize],
        [ridge, bias_ridge]: [f64; 2],
        values: &mut [f64],
    ) {
        self.update(data, free);
        let size = values.len();
        // Where the ridge is lost in rounding, a slightly heavier diagonal still gives a descent.
        for damping in [1e-15, 1e-13, 1e-11, 1e-8, 1e-4, 1.0] {
            self.factor.copy_from_triangular_lower(&self.sum);
            for j in 0..size {
                let ridge = if j + 1 < size { ridge } else { bias_ridge };
                self.factor[(j, j)] = self.sum[(j, j)].abs() * (1.0 + damping) + ridge;
            }
            let stack = MemStack::new(&mut self.scratch);
            let (regularisation, parameters) = Default::default();
            if llt::factor::cholesky_in_place(
                self.factor.as_mut(),
                regularisation,
                Par::Seq,
                stack,
                parameters,
            )
            .is_ok()
            {
                let column = MatMut::from_column_major_slice_mut(values, size, 1);
                return llt::solve::solve_in_place(self.factor.as_ref(), column, Par::Seq, stack);
            }
            if damping == 1e-13 {
                self.rebuild(data, free);
            }
        }
        values.fill(0.0);
    }

    fn update(&mut self, data: &Dataset, free: &[usize]) {
        let (joined, left) = (missing_from(&self.members, free), missing_from(free, &self.members));
        if joined.len() + left.len() >= free.len() {
            return self.rebuild(data, free);
        }
        self.accumulate(data, &joined, 1.0);
        self.peak = self.peak.max(self.trace());
        self.accumulate(data, &left, -1.0);
        free.clone_into(&mut self.members);
        if self.trace() < 0.01 * self.peak {
            self.rebuild(data, free);
        }
    }

    fn rebuild(&mut self, data: &Dataset, free: &[usize]) {
        self.sum.fill(0.0);
        self.accumulate(data, free, 1.0);
        self.peak = self.trace();
        free.clone_into(&mut self.members);
    }

    fn trace(&self) -> f64 {
        (0..self.sum.nrows() - 1).map(|j| self.sum[(j, j)]).sum()
    }

    fn accumulate(&mut self, data: &Dataset, rows: &[usize], sign: f64) {
        let size = self.sum.nrows();
        for rows in rows.chunks(BATCH) {
            self.batch.clear();
            for &row in rows {
                match data.row(row) {
                    Row::Dense(values) => {
                        self.batch.extend_from_slice(values);
                        self.batch.push(1.0);
                    }
                    Row::Sparse { indices, values } => self.add_sparse(indices, values, sign),
                }
            }
            let z = MatRef::from_column_major_slice(&self.batch, size, self.batch.len() / size);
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

    fn add_sparse(&mut self, indices: &[u32], values: &[f64], sign: f64) {
        let last = self.sum.nrows() - 1;
        for (place, (&feature, &value)) in indices.iter().zip(values).enumerate() {
            let column = self.sum.col_as_slice_mut(feature as usize);
            let below = Row::Sparse { indices: &indices[place..], values: &values[place..] };
            below.add_to(column, sign * value);
            column[last] += sign * value;
        }
        self.sum[(last, last)] += sign;
    }
}

/// Replaces `values` by an approximate solution, with the diagonal as preconditioner.
#[inline(always)]
fn conjugate_gradients(
    data: &Dataset,
    free: &[usize],
    [ridge, bias_ridge]: [f64; 2],
    values: &mut [f64],
) {
    let last = data.features();
    let mut diagonal = vec![0.0; last + 1];
    for &row in free {
        data.row(row).update(&mut diagonal, |sum, x| *sum += x * x);
    }
    diagonal[last] = free.len() as f64;
    // With fewer free rows than features, most eigenvalues equal the ridge, and rescaling would
    // scatter them. Then only the heaviest features are scaled, down to the mean.
    let used = diagonal.iter().filter(|&&sum| sum > 0.0).count();
    let floor = if used > free.len() {
        diagonal.iter().sum::<f64>() / free.len().max(1) as f64
    } else {
        0.0
    };
    diagonal.iter_mut().for_each(|entry| *entry = 1.0 / (entry.max(floor) + ridge));

    let mut residual = values.to_vec();
    values.fill(0.0);
    let (mut search, mut image) = (vec![0.0; last + 1], vec![0.0; last + 1]);
    let (mut goal, mut previous, mut gained) = (None, f64::INFINITY, 0.0);
    for step in 0..MAX_CONJUGATE_STEPS {
        let size = crate::vector::sum_of([&residual, &diagonal], |[r, scale]| r * r * scale);
        let carry = size / previous;
        previous = size;
        for (((search, image), r), scale) in
            search.iter_mut().zip(&mut image).zip(&residual).zip(&diagonal)
        {
            *search = r * scale + carry * *search;
            *image = ridge * *search;
        }
        image[last] = bias_ridge * search[last];
        for &row in free {
            let row = data.row(row);
            let product = row.quick_dot(&search) + search[last];
            row.add_to(&mut image, product);
            image[last] += product;
        }
        let length = size / dot(&search, &image);
        if !(length > 0.0 && length.is_finite()) {
            return;
        }
        add_scaled(values, length, &search);
        add_scaled(&mut residual, -length, &image);
        gained += length * size;
        // The residual's square over the ridge bounds what more there is to gain.
        let left = dot(&residual, &residual) / ridge;
        if size <= *goal.get_or_insert(0.001 * size)
            && length * size * (step as f64) < 0.01 * gained
            || left < 0.01 * gained
        {
            return;
        }
    }
}
