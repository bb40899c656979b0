//! The smooth perceptron, which updates on a softmax of all rows and with momentum.

use std::f64::consts::LOG2_E;

use super::rows::Rows;
use super::worst::note_worst;
use super::{Fit, Pla};
use crate::exponential::exp2;
use crate::simd::{Kernel, WithKernel, with_best_kernel};
use crate::solver::Pacer;
use crate::vector::{LANES, add_lanes};
use crate::{DatasetView, Error, Hyperplane, Monitor, Solver, Status, Unwatched, theory};

/// Part of the answer, in its last bits. A term of the softmax below 2 to the minus this counts as
/// zero. The greatest is at least 1, so a million of them would not change the sum.
const NEGLIGIBLE_BITS: f64 = 73.0;
/// Part of the answer, in its last bits. A softmax may measure scores from any level. It takes that
/// of the last step's worst row, which is known before the rows are scored, unless that lets a term
/// exceed 2 to this power.
pub(crate) const SPARE_BITS: f64 = 200.0;
/// μ at the start.
pub(super) const FIRST_SMOOTHING: f64 = 2.0;

/// Soheili and Peña's smooth perceptron (2012), which separates N rows in at most
/// 2·√(2·ln N)·R/ρ steps, where PLA may need R²/ρ² updates. Each step scores every row.
///
/// Let z be the signed, lifted rows over R, and p(w, μ) their mean under the softmax of −z·w/μ.
/// It starts from w = the mean row, μ = 2 and q = p(w, μ). While a mistake is left, step
/// k = 0, 1, … takes t = 2/(k + 3) and sets
///
/// ```text
/// w ← (1 − t)·(w + t·q) + t²·p(w, μ)
/// μ ← (1 − t)·μ
/// q ← (1 − t)·q + t·p(w, μ)
/// ```
///
/// ```
/// use marginlab_core::{Dataset, Label::*, Pla, Smooth};
///
/// let data = Dataset::from_rows([([30.0], Negative), ([31.0], Positive)])?;
/// let fit = Smooth::default().fit(&data);
/// assert!(fit.converged() && fit.updates < Pla::default().fit(&data).updates);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Smooth {
    /// The cap on steps. The default, 50,000, is sure to be enough wherever PLA's default is.
    pub max_updates: u64,
    /// As [`Pla::lift`].
    pub lift: f64,
}

impl Default for Smooth {
    fn default() -> Self {
        Self { max_updates: 50_000, lift: 1.0 }
    }
}

impl Smooth {
    /// Checks the parameters.
    ///
    /// # Errors
    /// If `lift` is negative or extreme.
    pub fn check(&self) -> Result<(), Error> {
        Pla { lift: self.lift, ..Pla::default() }.check()
    }

    /// Runs until no row is a mistake, or to the cap.
    pub fn fit(self, data: &DatasetView) -> Fit {
        self.solve(data, &Unwatched)
    }

    /// R, or any positive number if all lifted rows are zero.
    pub(super) fn radius(self, data: &DatasetView) -> f64 {
        let radius = theory::squared_radius(data, self.lift).sqrt();
        if radius > 0.0 { radius } else { 1.0 }
    }
}

impl Solver for Smooth {
    type Solution = Fit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> Fit {
        with_best_kernel(Steps { smooth: *self, data, monitor })
    }
}

pub(super) struct Steps<'a> {
    pub smooth: Smooth,
    pub data: &'a DatasetView<'a>,
    pub monitor: &'a dyn Monitor,
}

impl WithKernel for Steps<'_> {
    type Output = Fit;

    fn run<K: Kernel>(self, kernel: K) -> Fit {
        kernel.apart(
            #[inline(always)]
            || self.iterate(kernel),
        )
    }
}

impl Steps<'_> {
    #[inline(always)]
    fn iterate(self, kernel: impl Kernel) -> Fit {
        let Self { smooth, data, monitor } = self;
        let (rows, radius) = (&Rows::new(data, smooth.lift, 0.0), smooth.radius(data));
        let (mut pacer, count) = (Pacer::new(monitor, data), data.rows() as u64);
        let (mut w, mut q, mut sum) = (rows.zero(), rows.zero(), rows.zero());
        for row in 0..data.rows() {
            rows.add(kernel, &mut w, row, 1.0);
        }
        w = w.scaled(1.0 / (count as f64 * radius));
        // `share` is the last step's t, or 1 to start q at p.
        let (mut updates, mut smoothing, mut share) = (0, FIRST_SMOOTHING, 1.0);
        let mut worst_row = 0;
        let status = loop {
            let sharpness = LOG2_E / (smoothing * radius);
            let level = rows.margin(kernel, &w, worst_row);
            let (total, (row, worst)) = add_softmax(kernel, rows, &w, level, sharpness, &mut sum);
            worst_row = row;
            if worst > 0.0 {
                break Status::Converged;
            } else if updates == smooth.max_updates {
                break Status::Capped;
            } else if (level - worst) * sharpness > SPARE_BITS {
                sum = rows.zero();
                continue;
            } else if pacer.stops(count, Some(updates)) {
                break Status::Stopped;
            }
            let scale = 1.0 / (total * radius);
            let t = 2.0 / (updates as f64 + 3.0);
            let step = |w: &mut f64, q: &mut f64, sum: &mut f64| {
                let p = std::mem::take(sum) * scale;
                *q = (1.0 - share) * *q + share * p;
                *w = (1.0 - t) * (*w + t * *q) + t * t * p;
            };
            for ((w, q), sum) in w.weights.iter_mut().zip(&mut q.weights).zip(&mut sum.weights) {
                step(w, q, sum);
            }
            step(&mut w.bias, &mut q.bias, &mut sum.bias);
            (updates, smoothing, share) = (updates + 1, (1.0 - t) * smoothing, t);
        };
        Fit { plane: rows.trimmed(w), updates, rows_scored: (updates + 1) * count, status }
    }
}

/// Adds each row to `sum` with the weight 2^((`level` − y·score)·`sharpness`). Returns the total of
/// the weights, and the earliest row with the least y·score, with that score.
#[inline(always)]
pub(crate) fn add_softmax(
    kernel: impl Kernel,
    rows: &Rows,
    plane: &Hyperplane,
    level: f64,
    sharpness: f64,
    sum: &mut Hyperplane,
) -> (f64, (usize, f64)) {
    let (mut totals, mut worst) = ([0.0; LANES], (0, f64::INFINITY));
    rows.add_weighted(
        kernel,
        plane,
        sum,
        #[inline(always)]
        |first, terms| {
            let mut rivals = 0;
            for &four in terms.as_chunks().0 {
                rivals |= kernel.up_to(four, worst.1);
            }
            if rivals != 0 {
                note_worst(first, terms, &mut worst);
            }
            for term in terms.iter_mut() {
                *term = softmax_term((level - *term) * sharpness);
            }
            for terms in terms.as_chunks::<LANES>().0 {
                totals = std::array::from_fn(|lane| totals[lane] + terms[lane]);
            }
        },
    );
    (add_lanes(totals), worst)
}

/// 2ˣ, unless that is negligible beside 1.
#[inline(always)]
pub(super) fn softmax_term(x: f64) -> f64 {
    let power = exp2(x);
    if x >= -NEGLIGIBLE_BITS { power } else { 0.0 }
}
