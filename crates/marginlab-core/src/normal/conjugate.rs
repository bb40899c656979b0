//! The normal equations by conjugate gradients, which never form the matrix.

use super::Ridge;
use crate::moments::Moments;
use crate::perceptron::Rows;
use crate::simd::{Kernel, WithKernel, vectorized, with_best_kernel};
use crate::vector::{add_scaled, dot};
use crate::watch::Watch;
use crate::{DatasetView, Hyperplane};

/// Speed only. The share of the sum's diagonal that [`Jacobi`] takes. All of it would scatter the
/// many eigenvalues that equal the ridge (Hsia, Chiang and Lin, 2018).
const DIAGONAL_SHARE: f64 = 0.01;
/// A ridge that holds the bias at zero.
const PINNED: f64 = 1e300;

/// The matrix for the row weights d.
#[derive(Clone, Copy)]
pub(crate) struct System<'a> {
    pub data: &'a DatasetView<'a>,
    pub weights: &'a [f64],
    /// For each feature. The bias has none.
    pub ridge: f64,
    /// Without one, the bias is 0 in every vector.
    pub intercept: bool,
    pub watch: &'a Watch<'a>,
}

/// Where conjugate gradients have got to.
pub(crate) struct Iterate {
    /// u
    pub solution: Vec<f64>,
    /// Each row's y·score under the plane u.
    pub margins: Vec<f64>,
    /// v less the matrix times u.
    pub residual: Vec<f64>,
    /// The residual's norm in the preconditioner's measure, as a share of the first.
    pub remaining: f64,
    pub steps: usize,
}

impl System<'_> {
    /// What a factorisation adds to the diagonal.
    pub fn diagonal(self) -> Ridge {
        Ridge { weights: self.ridge, bias: if self.intercept { 0.0 } else { PINNED } }
    }

    /// The work of one product with the matrix.
    pub fn work(self) -> f64 {
        2.0 * self.data.pass_work()
    }

    /// The matrix times u, less Σ d·`target`·y·z, in one pass. It writes each row's y·score under u.
    pub fn multiply(self, u: &[f64], target: f64, margins: &mut [f64]) -> Vec<f64> {
        let (features, data) = (self.data.features(), self.data);
        let sum = match data.sparse_rows() {
            None => with_best_kernel(DensePass { system: self, u, target, margins }),
            Some(rows) => {
                let mut sum = Hyperplane::new(Vec::with_capacity(features + 1), 0.0);
                sum.weights.resize(features, 0.0);
                for (index, margin) in margins.iter_mut().enumerate() {
                    let (row, y) = (rows.row(index), data.sign(index));
                    *margin = y * (row.quick_dot(u) + u[features]);
                    sum.add(row, y * self.weights[index] * (*margin - target));
                }
                sum
            }
        };
        self.watch.spend(self.work());
        let mut product = sum.weights;
        add_scaled(&mut product, self.ridge, &u[..features]);
        product.push(if self.intercept { sum.bias } else { 0.0 });
        product
    }

    /// Steps from u = 0 towards the solution for `v`, until that `is_enough`, a stop, or a breakdown.
    pub fn solve(
        self,
        v: Vec<f64>,
        precondition: &mut dyn FnMut(&mut [f64]),
        is_enough: &dyn Fn(&Iterate) -> bool,
    ) -> Iterate {
        let (size, rows) = (v.len(), self.data.rows());
        let (solution, margins) = (vec![0.0; size], vec![0.0; rows]);
        let mut iterate = Iterate { solution, margins, residual: v, remaining: 1.0, steps: 0 };
        let (mut direction, mut preconditioned) = (vec![0.0; size], vec![0.0; size]);
        let (mut margins, mut first, mut last) = (vec![0.0; rows], None, f64::INFINITY);
        loop {
            preconditioned.copy_from_slice(&iterate.residual);
            precondition(&mut preconditioned);
            preconditioned[size - 1] *= f64::from(self.intercept);
            let squared = dot(&preconditioned, &iterate.residual);
            iterate.remaining = (squared / *first.get_or_insert(squared)).sqrt();
            if self.watch.is_stopped() || (iterate.steps > 0 && is_enough(&iterate)) {
                return iterate;
            }
            let kept = squared / std::mem::replace(&mut last, squared);
            direction.iter_mut().zip(&preconditioned).for_each(|(p, z)| *p = z + kept * *p);
            let product = self.multiply(&direction, 0.0, &mut margins);
            let length = squared / dot(&direction, &product);
            if !(length > 0.0 && length.is_finite()) {
                return iterate;
            }
            add_scaled(&mut iterate.solution, length, &direction);
            add_scaled(&mut iterate.margins, length, &margins);
            add_scaled(&mut iterate.residual, -length, &product);
            iterate.steps += 1;
        }
    }
}

struct DensePass<'a> {
    system: System<'a>,
    u: &'a [f64],
    target: f64,
    margins: &'a mut [f64],
}

impl WithKernel for DensePass<'_> {
    type Output = Hyperplane;

    fn run<K: Kernel>(self, kernel: K) -> Hyperplane {
        let Self { system: System { data, weights, .. }, u, target, margins } = self;
        let rows = Rows::new(data, 1.0, 0.0);
        let (mut plane, mut sum) = (rows.zero(), rows.zero());
        plane.weights[..rows.features].copy_from_slice(&u[..rows.features]);
        plane.bias = u[rows.features];
        kernel.apart(
            #[inline(always)]
            || {
                rows.add_weighted(
                    kernel,
                    &plane,
                    &mut sum,
                    #[inline(always)]
                    |first, terms| {
                        let count = terms.len().min(rows.len() - first);
                        margins[first..][..count].copy_from_slice(&terms[..count]);
                        for (term, weight) in terms.iter_mut().zip(&weights[first..]) {
                            *term = weight * (*term - target);
                        }
                        terms[count..].fill(0.0);
                    },
                );
            },
        );
        rows.trimmed(sum)
    }
}

/// A preconditioner that takes the means out of the features, and then evens out their sizes.
pub(crate) struct Jacobi {
    means: Vec<f64>,
    inverse_diagonal: Vec<f64>,
    total_weight: f64,
}

impl Jacobi {
    /// With no ridge it leaves the sizes as they are, since only then do conjugate gradients find
    /// the solution with the least ‖w‖.
    pub fn new(system: System, moments: &Moments) -> Self {
        let total_weight: f64 = system.weights.iter().sum();
        let largest = moments.variances.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let inverse = |variance: &f64| match system.ridge {
            0.0 => 1.0 / (total_weight * largest),
            ridge => 1.0 / (ridge + DIAGONAL_SHARE * total_weight * variance),
        };
        let inverse_diagonal = moments.variances.iter().map(inverse).collect();
        Self { means: moments.means(), inverse_diagonal, total_weight }
    }

    /// Replaces v by an estimate of u.
    pub fn solve(&self, values: &mut [f64]) {
        let (bias, weights) = values.split_last_mut().expect("the bias is there");
        vectorized(
            #[inline(always)]
            || {
                let factors = self.means.iter().zip(&self.inverse_diagonal);
                for (value, (mean, inverse)) in weights.iter_mut().zip(factors) {
                    *value = (*value - mean * *bias) * inverse;
                }
            },
        );
        *bias = *bias / self.total_weight - dot(&self.means, weights);
    }
}
