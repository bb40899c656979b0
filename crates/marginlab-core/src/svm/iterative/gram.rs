//! The Newton direction: the solution of (I + σ·Σ z·zᵀ)·Δ = −gradient, where z = scale·(x, 1) runs
//! over the free rows, and a free bias has no entry in I. The sum is a dense matrix, updated as
//! rows come and go.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::{Problem, missing_from};
use crate::svm::Bias;
use crate::svm::watch::{FLOPS_PER_UNIT, ROW_WORK, Watch};
use crate::{Hyperplane, Matrix, Row};

// No answer depends on these: any direction of descent will do.
/// Rows are multiplied out in batches of this many.
const BATCH: usize = 256;
/// A row is scaled down if its squared norm is so many times the typical one.
const OUTLYING: f64 = 1e4;
/// A Cholesky pivot that has cancelled to this share of its diagonal entry is mostly rounding.
const LOST_PIVOT: f64 = 1e-13;
/// For a hard margin, the diagonal grows by the first of these shares that gives a factor.
const DAMPINGS: [f64; 3] = [1e-15, 1e-12, 1e-9];
/// The same for the QR factorisation, which has twice the range.
const QR_DAMPING: f64 = 1e-24;
/// The sum is rebuilt once its trace is below this share of its peak.
const CANCELLED_TRACE: f64 = 0.01;

pub(super) struct Gram<'a> {
    problem: &'a Problem<'a>,
    /// For each row, a power of two that it is multiplied by. It is below 1 only for a row so far
    /// out that its square would drown all the others.
    pub scales: Vec<f64>,
    /// The lower triangle.
    sum: Mat<f64>,
    members: Vec<usize>,
    /// The largest trace since the sum was built. Subtracted rows leave rounding of this size.
    peak: f64,
    /// The features that some member has, and the bias. In the others the system is I.
    used: Vec<usize>,
    /// L, where L·Lᵀ is the system's matrix over σ in those, at the top left.
    factor: Mat<f64>,
    /// That σ.
    penalty: f64,
    scratch: MemBuffer,
}

impl<'a> Gram<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let mut scales = problem.data.squared_norms();
        for (scale, cap) in scales.iter_mut().zip(problem.caps) {
            // Under a low enough cap, even a far row has little say.
            let excess = *scale / problem.squared_norm.max(1.0 / cap);
            *scale = if excess > OUTLYING { (-0.5 * excess.log2()).ceil().exp2() } else { 1.0 };
        }
        let order = problem.data.features() + 1;
        let scratch =
            llt::factor::cholesky_in_place_scratch::<f64>(order, Par::Seq, Default::default());
        let (sum, factor) = (Mat::zeros(order, order), Mat::zeros(order, order));
        Self {
            problem,
            scales,
            sum,
            members: Vec::new(),
            peak: 0.0,
            used: Vec::new(),
            factor,
            penalty: 0.0,
            scratch: MemBuffer::new(scratch),
        }
    }

    /// The work of one factorisation.
    pub fn work(features: usize) -> usize {
        features.saturating_pow(3) / (3 * FLOPS_PER_UNIT) + features * features
    }

    #[inline(never)]
    pub fn direction(&mut self, free: &[usize], penalty: f64, gradient: &Hyperplane) -> Hyperplane {
        if self.penalty != penalty || self.members != free {
            self.update(free);
            self.factorise(penalty);
        }
        let mut weights =
            Vec::from_iter(gradient.weights.iter().chain([&gradient.bias]).map(|g| -g));
        let mut solved = Vec::from_iter(self.used.iter().map(|&j| weights[j] * (1.0 / penalty)));
        let size = solved.len();
        llt::solve::solve_in_place(
            self.factor.submatrix(0, 0, size, size),
            MatMut::from_column_major_slice_mut(&mut solved, size, 1),
            Par::Seq,
            MemStack::new(&mut self.scratch),
        );
        self.used.iter().zip(solved).for_each(|(&j, change)| weights[j] = change);
        let bias = weights.pop().unwrap_or(0.0);
        Hyperplane { weights, bias }
    }

    fn factorise(&mut self, penalty: f64) {
        let (problem, order) = (self.problem, self.sum.nrows());
        let mut ridges = vec![1.0 / penalty; order];
        ridges[order - 1] *= problem.bias.primal_weight();
        if self.members.is_empty() && problem.bias == Bias::Free {
            // Then the bias has no curvature at all, and the line search decides how far it goes.
            ridges[order - 1] = 1.0;
        }
        // A hard margin that needs more range goes on to the exact solver, so there a heavier
        // diagonal is enough.
        let dampings: &[f64] = if problem.is_hard() { &DAMPINGS } else { &[0.0] };
        let factorise =
            |gram: &mut Self| dampings.iter().any(|&damping| gram.factorise_sum(&ridges, damping));
        let mut is_factorised = factorise(self);
        if !is_factorised && self.peak > self.trace() {
            // Rows that have gone leave their rounding in features that no other row has.
            self.rebuild();
            is_factorised = factorise(self);
        }
        if !is_factorised {
            self.factorise_rows(&ridges);
        }
        self.penalty = penalty;
    }

    /// Cholesky's method. False if the ridge was lost in the rounding of the sum.
    fn factorise_sum(&mut self, ridges: &[f64], damping: f64) -> bool {
        let (Self { sum, used, factor, .. }, bias) = (&mut *self, ridges.len() - 1);
        used.clear();
        used.extend((0..=bias).filter(|&j| j == bias || sum[(j, j)] != 0.0));
        for (place, &j) in used.iter().enumerate() {
            let (source, column) =
                (sum.col_as_slice(j), &mut factor.col_as_slice_mut(place)[place..used.len()]);
            if column.len() == source[j..].len() {
                column.copy_from_slice(&source[j..]);
            } else {
                column.iter_mut().zip(&used[place..]).for_each(|(entry, &i)| *entry = source[i]);
            }
            column[0] += ridges[j] + damping * source[j];
        }
        let size = used.len();
        self.problem.watch.spend(Self::work(size));
        let (stack, (regularisation, parameters)) =
            (MemStack::new(&mut self.scratch), Default::default());
        let factor = self.factor.submatrix_mut(0, 0, size, size);
        let is_factorised =
            llt::factor::cholesky_in_place(factor, regularisation, Par::Seq, stack, parameters)
                .is_ok();
        let keeps_pivot = |(place, &j): (usize, &usize)| {
            self.factor[(place, place)].powi(2) > LOST_PIVOT * self.sum[(j, j)]
        };
        is_factorised && (damping > 0.0 || self.used.iter().enumerate().all(keeps_pivot))
    }

    /// The same factor from a QR factorisation of the rows under the ridge's square root. It is
    /// slower, but never squares them.
    fn factorise_rows(&mut self, ridges: &[f64]) {
        let order = self.sum.nrows();
        self.used = (0..order).collect();
        self.factor.fill(0.0);
        for (j, ridge) in ridges.iter().enumerate() {
            self.factor[(j, j)] = (ridge + QR_DAMPING * self.sum[(j, j)].abs()).sqrt();
        }
        let watch = self.problem.watch;
        for rows in self.members.chunks(BATCH.max(order)).take_while(|_| !watch.is_stopped()) {
            let mut stacked = Mat::zeros(order + rows.len(), order);
            stacked.subrows_mut(0, order).copy_from(self.factor.transpose());
            for (place, &row) in (order..).zip(rows) {
                let scale = self.scales[row];
                self.problem
                    .data
                    .row(row)
                    .for_each(|feature, x| stacked[(place, feature)] = scale * x);
                stacked[(place, order - 1)] = scale;
            }
            self.factor.copy_from(stacked.qr().thin_R().transpose());
            watch.spend(2 * stacked.nrows() * order * order / FLOPS_PER_UNIT);
        }
    }

    fn update(&mut self, free: &[usize]) {
        let (joined, left) = (missing_from(&self.members, free), missing_from(free, &self.members));
        free.clone_into(&mut self.members);
        if joined.len() + left.len() < free.len() {
            self.accumulate(&joined, 1.0);
            self.peak = self.peak.max(self.trace());
            self.accumulate(&left, -1.0);
            if self.trace() >= CANCELLED_TRACE * self.peak {
                return;
            }
        }
        self.rebuild();
    }

    fn rebuild(&mut self) {
        self.sum.fill(0.0);
        self.accumulate(&self.members.clone(), 1.0);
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

/// Adds `sign`·z·zᵀ to the lower triangle of `sum` for each of `rows`, where z = scale·(x, 1).
pub(super) fn add_outer_products(
    sum: &mut Mat<f64>,
    data: &Matrix,
    rows: &[usize],
    scale: impl Fn(usize) -> f64,
    sign: f64,
    watch: &Watch,
) {
    let order = sum.nrows();
    let mut batch =
        Vec::with_capacity(if data.is_sparse() { 0 } else { order * BATCH.min(rows.len()) });
    for rows in rows.chunks(BATCH).take_while(|_| !watch.is_stopped()) {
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
                    watch.spend(values.len() * (values.len() / 2 + ROW_WORK));
                }
            }
        }
        let z = MatRef::from_column_major_slice(&batch, order, batch.len() / order);
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        matmul(sum.as_mut(), lower, Accum::Add, z, full, z.transpose(), full, sign, Par::Seq);
        watch.spend(z.ncols() * order * order / FLOPS_PER_UNIT);
    }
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
