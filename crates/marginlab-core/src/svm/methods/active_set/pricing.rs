//! Pricing: the choice of the row that enters the basis. Steps look only at a pool of the rows that
//! came nearest to violating at the last scan.

use super::basis::Basis;
use crate::simd::Padded;
use crate::svm::certificate::ScoreRounding;
use crate::svm::problem::Problem;
use crate::vector::norm;

/// A row violates the margin only by more than this, and by more than [`SCORE_ROUNDING`] of its
/// score's terms. The bracket can be no tighter.
const LEAST_VIOLATION: f64 = 1e-13;
const SCORE_ROUNDING: f64 = 4.0 * f64::EPSILON;
/// Each further stall loosens those thresholds faster, up to so many.
const MOST_STALLS: usize = 8;
/// Speed only. A scan scores so many rows at a time.
const BATCH: usize = 4096;
/// Speed only. Up to this work for a pass, choosing a pool would cost more than it saves.
const CHEAP_PASS: f64 = 600.0;

pub(super) struct Pool<'a> {
    rows: Vec<usize>,
    /// Of `rows`: how far each is on the wrong side of the margin for its weight.
    violations: Vec<f64>,
    dense: Option<Padded<'a>>,
    rounding: ScoreRounding,
    /// How many times the usual rounding a violation must exceed. It grows when steps stop
    /// gaining, so that ties cannot cycle.
    looseness: f64,
    stalls: usize,
}

impl<'a> Pool<'a> {
    pub fn new(problem: &'a Problem<'a>, rows: Vec<usize>) -> Self {
        let data = problem.data;
        Self {
            rows,
            violations: Vec::new(),
            dense: data.dense_values().map(|values| Padded::new(values, data.features())),
            rounding: ScoreRounding::new(data),
            looseness: 1.0,
            stalls: 0,
        }
    }

    /// Notes a step that gained nothing.
    pub fn loosen(&mut self, basis: &Basis) {
        self.stalls = MOST_STALLS.min(self.stalls + 1);
        self.looseness *= 1.0 + self.stalls as f64 / (MOST_STALLS + basis.rows.len()) as f64;
    }

    /// Scans every `stride`th row, and keeps those that violate most.
    #[inline(always)]
    pub fn refill(&mut self, basis: &Basis, stride: usize) {
        let data = basis.problem.data;
        let mut scanned = (0..data.rows()).step_by(stride);
        let size = basis.rows.len() + 3 * scanned.len().isqrt();
        self.stalls = 0;
        self.rows.clear();
        if data.pass_work() <= CHEAP_PASS || size >= scanned.len() {
            return self.rows.extend(scanned);
        }
        let (mut worst, mut cut) = (Vec::with_capacity(4 * size), f64::NEG_INFINITY);
        while scanned.len() > 0 {
            self.rows.extend(scanned.by_ref().take(BATCH));
            self.measure(basis);
            for (row, &violation) in self.rows.drain(..).zip(&self.violations) {
                if violation > cut && basis.freedom[row] != 0 {
                    worst.push((violation, row));
                }
            }
            if worst.len() > size {
                cut = worst.select_nth_unstable_by(size, |a, b| b.0.total_cmp(&a.0)).1.0;
                worst.truncate(size);
            }
        }
        // Rows that leave the basis often come back.
        self.rows.extend(worst.iter().map(|&(_, row)| row).chain(basis.rows.iter().copied()));
    }

    /// With its violation.
    #[inline(always)]
    pub fn worst_violator(&mut self, basis: &Basis) -> Option<(usize, f64)> {
        self.measure(basis);
        let (mut worst, mut most) = (None, LEAST_VIOLATION * self.looseness);
        for (&row, &violation) in self.rows.iter().zip(&self.violations) {
            if violation > most {
                (worst, most) = (Some(row), violation);
            }
        }
        worst.map(|row| (row, most))
    }

    /// Sets `violations`. Plain products serve, except where their rounding leaves the sign in doubt.
    #[inline(always)]
    fn measure(&mut self, basis: &Basis) {
        let (Problem { data, watch, .. }, weights) = (basis.problem, &basis.weights[..]);
        self.violations.resize(self.rows.len(), 0.0);
        match &self.dense {
            Some(dense) => dense.products(Some(&self.rows), weights, &mut self.violations),
            None => self.violations = data.quick_products_of(&self.rows, weights),
        }
        watch.spend(self.rows.len() as f64 * data.row_work());
        let doubt = 2.0 * self.looseness * self.rounding.of(norm(weights), 1.0);
        let (labels, freedom, anchor_sign) = (data.labels(), &basis.freedom[..], basis.sign(0));
        for (entry, &row) in self.violations.iter_mut().zip(&self.rows) {
            let (sign, freedom) = (labels[row].sign(), f64::from(freedom[row]));
            let shortfall = 1.0 - sign * (*entry - basis.anchor_product + anchor_sign);
            *entry = freedom * shortfall;
            if (shortfall.abs() <= doubt) & (freedom != 0.0) {
                let (score, terms) = (basis.relative_score(row), basis.relative_terms(row));
                let violation = freedom * (1.0 - sign * (score + anchor_sign));
                let is_rounding = violation.abs() <= self.looseness * SCORE_ROUNDING * terms;
                *entry = if is_rounding { 0.0 } else { violation };
            }
        }
    }
}
