//! The smooth perceptron, which updates on a softmax of all rows and with momentum.

use std::f64::consts::{LN_2, LOG2_E};

use super::Fit;
use super::least::Least;
use super::rule::Rule;
use crate::simd::{BLOCK, Kernel, ROUNDER, WithKernel, with_best_kernel};
use crate::solver::Pacer;
use crate::{DatasetView, Error, Hyperplane, Monitor, Solver, Status, Unwatched, theory};

/// Part of the answer, in its last bits. A term of the softmax below 2 to the minus this of the
/// greatest counts as zero: a million of them would not change their sum.
pub(super) const NEGLIGIBLE_BITS: f64 = 73.0;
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
    /// As [`Pla::lift`](super::Pla::lift).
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
        Rule::check(self.lift, 0.0)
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

    #[inline(always)]
    fn run<K: Kernel>(self, kernel: K) -> Fit {
        let Self { smooth, data, monitor } = self;
        let (rule, radius) = (Rule::new(data, smooth.lift, 0.0), smooth.radius(data));
        let (mut least, mut pacer) = (Least::new(data, rule), Pacer::new(monitor, data));
        let rows = data.rows() as u64;
        let mut w = Hyperplane::zero(data.features());
        let (mut q, mut softmax) = (w.clone(), Softmax::new(data, rule));
        for row in 0..data.rows() {
            rule.add(data, &mut w, row, 1.0);
        }
        w = w.scaled(1.0 / (rows as f64 * radius));
        // `share` is the last step's t, or 1 to start q at p.
        let (mut updates, mut smoothing, mut share) = (0, FIRST_SMOOTHING, 1.0);
        let status = loop {
            let (_, worst) = least.find(kernel, &w);
            if worst > 0.0 {
                break Status::Converged;
            } else if updates == smooth.max_updates {
                break Status::Capped;
            } else if pacer.stops(rows, Some(updates)) {
                break Status::Stopped;
            }
            let sharpness = LOG2_E / (smoothing * radius);
            let scale = 1.0 / (softmax.add_rows(kernel, &least, &w, worst, sharpness) * radius);
            let t = 2.0 / (updates as f64 + 3.0);
            let step = |w: &mut f64, q: &mut f64, sum: &mut f64| {
                let p = std::mem::take(sum) * scale;
                *q = (1.0 - share) * *q + share * p;
                *w = (1.0 - t) * (*w + t * *q) + t * t * p;
            };
            for ((w, q), sum) in
                w.weights.iter_mut().zip(&mut q.weights).zip(&mut softmax.sum.weights)
            {
                step(w, q, sum);
            }
            step(&mut w.bias, &mut q.bias, &mut softmax.sum.bias);
            (updates, smoothing, share) = (updates + 1, (1.0 - t) * smoothing, t);
        };
        Fit { plane: w, updates, rows_scored: (updates + 1) * rows, status }
    }
}

/// Sums rows under a softmax, a batch at a time: its exponentials are taken together, and its rows
/// are added while they are still in the cache from being scored.
struct Softmax<'a> {
    data: &'a DatasetView<'a>,
    rule: Rule,
    sum: Hyperplane,
    total: f64,
    rows: [usize; BLOCK],
    exponents: [f64; BLOCK],
}

impl<'a> Softmax<'a> {
    fn new(data: &'a DatasetView<'a>, rule: Rule) -> Self {
        let sum = Hyperplane::zero(data.features());
        Self { data, rule, sum, total: 0.0, rows: [0; BLOCK], exponents: [0.0; BLOCK] }
    }

    /// Adds each row to `sum` with the weight 2^((`worst` − y·score)·`sharpness`), and returns the
    /// total of the weights.
    #[inline(always)]
    fn add_rows(
        &mut self,
        kernel: impl Kernel,
        least: &Least,
        plane: &Hyperplane,
        worst: f64,
        sharpness: f64,
    ) -> f64 {
        let mut waiting = 0;
        least.for_each_within(
            kernel,
            plane,
            (NEGLIGIBLE_BITS + 1.0) / sharpness,
            #[inline(always)]
            |row, margin| {
                let exponent = (worst - margin) * sharpness;
                (self.rows[waiting], self.exponents[waiting]) = (row, exponent);
                waiting += usize::from(exponent >= -NEGLIGIBLE_BITS);
                if waiting == BLOCK {
                    self.add_batch(std::mem::take(&mut waiting));
                }
            },
        );
        self.add_batch(waiting);
        std::mem::take(&mut self.total)
    }

    #[inline(always)]
    fn add_batch(&mut self, length: usize) {
        let mut weights = self.exponents;
        for weight in &mut weights {
            *weight = exp2(*weight);
        }
        for (&row, weight) in self.rows[..length].iter().zip(weights) {
            self.rule.add(self.data, &mut self.sum, row, weight);
            self.total += weight;
        }
    }
}

/// 2ˣ for x within ±1000. Unlike the C library's it vectorises, and has the same bits everywhere.
#[inline(always)]
pub(super) fn exp2(x: f64) -> f64 {
    /// Taylor's coefficients, as many as `f64` needs within ±½.
    const SERIES: [f64; 14] = {
        let (mut series, mut k) = ([1.0; 14], 1);
        while k < series.len() {
            series[k] = series[k - 1] * LN_2 / k as f64;
            k += 1;
        }
        series
    };
    let shifted = x + ROUNDER;
    let rest = x - (shifted - ROUNDER);
    let power = SERIES.iter().rev().fold(0.0, |sum, coefficient| sum * rest + coefficient);
    f64::from_bits(power.to_bits().wrapping_add(shifted.to_bits() << (f64::MANTISSA_DIGITS - 1)))
}
