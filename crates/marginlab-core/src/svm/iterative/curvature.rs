//! The Newton direction: the solution of (I + σ·Σ z·zᵀ)·Δ = −gradient, where z = scale·(x, 1) runs
//! over the free rows, and a free bias has no entry in I.

use super::Problem;
use super::gram::Gram;
use crate::simd::vectorized;
use crate::svm::watch::Watch;
use crate::vector::{add_scaled, dot, sum_of};
use crate::{DatasetView, Hyperplane};

/// Sparse rows with more features than this are never factorised.
const SPARSE_LIMIT: usize = 1500;
const MAX_CONJUGATE_STEPS: usize = 500;

pub(super) struct Curvature {
    /// For each row, a power of two that it is multiplied by. It is below 1 only for a row so far
    /// out that its square would drown all the others.
    pub scales: Vec<f64>,
    /// None where conjugate gradients take its place.
    gram: Option<Gram>,
}

/// The system, divided through by σ.
pub(super) struct System<'a> {
    pub data: &'a DatasetView<'a>,
    pub scales: &'a [f64],
    pub free: &'a [usize],
    pub is_hard: bool,
    pub watch: &'a Watch<'a>,
    ridge: f64,
    bias_ridge: f64,
}

impl System<'_> {
    /// The diagonal entry of I/σ for a feature, or, past the last, for the bias.
    pub fn ridge(&self, feature: usize) -> f64 {
        if feature < self.data.features() { self.ridge } else { self.bias_ridge }
    }
}

impl Curvature {
    /// Whether a dense matrix of features × features is affordable.
    pub fn fits(data: &DatasetView) -> bool {
        !data.is_sparse() || data.features() <= SPARSE_LIMIT.min(2 * data.rows()).max(100)
    }

    pub fn new(problem: &Problem) -> Self {
        let mut scales = problem.data.squared_norms();
        for (scale, cap) in scales.iter_mut().zip(problem.caps) {
            // Under a low enough cap, even a far row has little say.
            let excess = *scale / problem.size.max(1.0 / cap);
            *scale = if excess > 1e4 { (-0.5 * excess.log2()).ceil().exp2() } else { 1.0 };
        }
        Self {
            scales,
            gram: Self::fits(problem.data).then(|| Gram::new(problem.data.features() + 1)),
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
        let (ridge, lifted) = (1.0 / penalty, problem.bias.primal_weight());
        // With no free row, a free bias has no curvature at all, and the line search decides how
        // far it goes.
        let bias_ridge = lifted * ridge + f64::from(free.is_empty() && lifted == 0.0);
        let system = System {
            data: problem.data,
            scales: &self.scales,
            free,
            is_hard: problem.is_hard(),
            watch: problem.watch,
            ridge,
            bias_ridge,
        };
        let mut weights =
            Vec::from_iter(gradient.weights.iter().chain([&gradient.bias]).map(|g| -g * ridge));
        match &mut self.gram {
            Some(gram) => gram.solve(&system, &mut weights),
            None => vectorized(
                #[inline(always)]
                || conjugate_gradients(&system, &mut weights),
            ),
        }
        let bias = weights.pop().unwrap_or(0.0);
        Hyperplane { weights, bias }
    }
}

/// The inverse of the system's diagonal, more or less.
fn preconditioner(system: &System) -> Vec<f64> {
    let last = system.data.features();
    let mut diagonal = vec![0.0; last + 1];
    for &row in system.free {
        let weight = system.scales[row].powi(2);
        system.data.row(row).update(&mut diagonal, |sum, x| *sum += weight * x * x);
        diagonal[last] += weight;
    }
    // With fewer free rows than features, most eigenvalues equal the ridge, and rescaling would
    // scatter them. Then only the heaviest features are scaled, down to a row's own size.
    let is_wide = diagonal.iter().filter(|&&sum| sum > 0.0).count() > system.free.len();
    let floor = if is_wide { diagonal.iter().sum::<f64>() / system.free.len() as f64 } else { 0.0 };
    diagonal.into_iter().map(|entry| 1.0 / (entry.max(floor) + system.ridge)).collect()
}

/// Replaces `values` by an approximate solution.
#[inline(always)]
fn conjugate_gradients(system: &System, values: &mut [f64]) {
    let (last, inverse) = (system.data.features(), preconditioner(system));
    let mut residual = values.to_vec();
    values.fill(0.0);
    let (mut search, mut image) = (vec![0.0; last + 1], vec![0.0; last + 1]);
    let (mut goal, mut previous, mut gained) = (None, f64::INFINITY, 0.0);
    for step in 0..MAX_CONJUGATE_STEPS {
        let size = sum_of([&residual, &inverse], |[r, inverse]| r * r * inverse);
        let carry = size / std::mem::replace(&mut previous, size);
        for (((search, image), r), inverse) in
            search.iter_mut().zip(&mut image).zip(&residual).zip(&inverse)
        {
            *search = r * inverse + carry * *search;
            *image = system.ridge * *search;
        }
        image[last] = system.bias_ridge * search[last];
        for &index in system.free {
            let row = system.data.row(index);
            let product = (row.quick_dot(&search) + search[last]) * system.scales[index].powi(2);
            row.add_to(&mut image, product);
            image[last] += product;
        }
        let length = size / dot(&search, &image);
        system.watch.spend(
            2 * system.free.len() * system.data.stored_values() / system.data.rows() + 2 * last,
        );
        if !(length > 0.0 && length.is_finite()) || system.watch.is_stopped() {
            return;
        }
        add_scaled(values, length, &search);
        add_scaled(&mut residual, -length, &image);
        gained += length * size;
        let levelled_off = size <= *goal.get_or_insert(1e-3 * size)
            && length * size * (step as f64) < 0.01 * gained;
        // The residual's square over the ridge bounds what more there is to gain.
        if levelled_off || dot(&residual, &residual) / system.ridge < 0.01 * gained {
            return;
        }
    }
}
