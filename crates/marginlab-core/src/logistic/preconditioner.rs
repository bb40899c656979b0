//! What speeds up the conjugate gradients of one Newton step after another. No answer depends on it.
//!
//! It starts with the diagonal. Whenever the steps have cost as much as a factorisation would, it
//! factorises the Hessian of a sample of the rows. If that does not help, the next sample is larger.
//! Sparse rows are first analysed, by the same rule, in case their Hessian has a sparse factor.

use rand::RngExt;

use crate::DatasetView;
use crate::moments::Moments;
use crate::normal::{
    Cholesky, DenseCholesky, Iterate, Jacobi, MAX_FACTOR, ORDERING_WORK, SparseCholesky, System,
    outer_product_work,
};
use crate::random::{Rng, Stream};

/// The first sample has at least so many rows for each unknown.
const ROWS_PER_UNKNOWN: f64 = 5.0;
const SAMPLE_GROWTH: f64 = 4.0;
/// A sample of this size leaves out only rows with next to no curvature.
const EVERY_ROW: f64 = 1e40;
/// Up to this much work, the whole Hessian is factorised at every step.
const SMALL_WORK: f64 = 1e5;
/// The fewest and the most steps of conjugate gradients that a direction is allowed.
const FEWEST_STEPS: f64 = 4.0;
const MOST_STEPS: f64 = 1000.0;

pub(super) struct Preconditioner {
    cholesky: Option<Cholesky>,
    is_factorised: bool,
    /// The work of looking for a sparse factor, or infinity once that is settled.
    analysis: f64,
    moments: Option<Moments>,
    sample: f64,
    /// The work of conjugate gradients since the last factorisation.
    spent: f64,
    rng: Rng,
}

impl Preconditioner {
    pub fn new(data: &DatasetView) -> Self {
        let for_one_pass = data.pass_work() / outer_product_work(data);
        let sample = match factorisation_work(data, EVERY_ROW) <= SMALL_WORK {
            true => EVERY_ROW,
            false => for_one_pass.max(ROWS_PER_UNKNOWN * (data.features() + 1) as f64),
        };
        let analysis = match data.is_sparse() {
            true => ORDERING_WORK * data.rows() as f64 * outer_product_work(data),
            false => f64::INFINITY,
        };
        Self {
            cholesky: None,
            is_factorised: false,
            analysis,
            moments: None,
            sample,
            spent: 0.0,
            rng: Stream::Solver.of(0),
        }
    }

    /// As [`System::solve`].
    pub fn solve(
        &mut self,
        system: System,
        v: Vec<f64>,
        is_enough: &dyn Fn(&Iterate) -> bool,
    ) -> Iterate {
        if self.analysis <= self.spent + system.work() {
            self.analyse(system);
        }
        let price = match &self.cholesky {
            Some(Cholesky::Sparse(sparse)) => {
                sparse.work + system.data.rows() as f64 * outer_product_work(system.data)
            }
            _ => factorisation_work(system.data, self.sample),
        };
        let is_fresh = price <= SMALL_WORK.max(self.spent + system.work());
        if is_fresh {
            self.factorise(system);
        }
        let most = ((price.min(self.analysis) - self.spent) / system.work())
            .clamp(FEWEST_STEPS, MOST_STEPS) as usize;
        let ends = |own: &Iterate| own.steps >= most || is_enough(own);
        let found = match self.cholesky.as_mut().filter(|_| self.is_factorised) {
            Some(cholesky) => system.solve(v, &mut |values| cholesky.solve(values), &ends),
            None => {
                let moments =
                    self.moments.get_or_insert_with(|| Moments::new(system.data, system.intercept));
                let jacobi = Jacobi::new(system, moments);
                system.solve(v, &mut |values| jacobi.solve(values), &ends)
            }
        };
        self.spent += found.steps as f64 * system.work();
        if is_fresh && !is_enough(&found) {
            let has_all = self.sample >= system.data.rows() as f64;
            self.sample = if has_all { EVERY_ROW } else { SAMPLE_GROWTH * self.sample };
        }
        found
    }

    fn analyse(&mut self, System { data, watch, .. }: System) {
        self.analysis = f64::INFINITY;
        let sparse = SparseCholesky::analyse(data, watch);
        if let Some(sparse) = sparse.filter(|own| own.work < factorisation_work(data, 0.0)) {
            // Its pattern is that of all the rows, so a sample would save nothing.
            (self.cholesky, self.sample) = (Some(Cholesky::Sparse(Box::new(sparse))), EVERY_ROW);
            self.is_factorised = false;
        }
    }

    /// A row is drawn with a chance in proportion to its curvature, and stands in for those that
    /// are not.
    fn factorise(&mut self, system: System) {
        let least = system.weights.iter().sum::<f64>() / self.sample;
        let mut credit = least * self.rng.random::<f64>();
        let weights = Vec::from_iter(system.weights.iter().map(|&weight| {
            if weight >= least {
                return weight;
            }
            credit += weight;
            let drawn = if credit >= least { least } else { 0.0 };
            credit -= drawn;
            drawn
        }));
        let dense = || Cholesky::Dense(DenseCholesky::new(system.data.features()));
        let cholesky = self.cholesky.get_or_insert_with(dense);
        self.is_factorised =
            cholesky.factorise(system.data, &weights, system.diagonal(), system.watch);
        self.spent = 0.0;
    }
}

/// Infinite if the factor would not fit.
fn factorisation_work(data: &DatasetView, sample: f64) -> f64 {
    if (data.features() as f64).powi(2) > MAX_FACTOR as f64 {
        return f64::INFINITY;
    }
    sample.min(data.rows() as f64) * outer_product_work(data) + DenseCholesky::work(data.features())
}
