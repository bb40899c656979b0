//! The rows that are held exactly on the margin, and the least plane that holds them there.
//!
//! Everything is measured from one of them, the anchor. That removes the bias from the equations
//! and any common offset from the arithmetic. w comes from a QR factorisation of the differences:
//! summing α·y·x would cancel when the margin is tiny, and a Gram matrix would square the
//! condition number.

use super::qr::Qr;
use crate::simd::vectorized;
use crate::svm::Bias;
use crate::vector::{add_scaled, dot, sum_of};
use crate::{DatasetView, Hyperplane, Row};

/// The anchor is replaced once its weight is below this share of another row's.
const LIGHT_ANCHOR: f64 = 1e-4;

pub(super) struct Support<'a> {
    data: &'a DatasetView<'a>,
    bias: Bias,
    /// The anchor, then one row for each column of `qr`.
    pub rows: Vec<usize>,
    /// The dual weight of each of `rows`.
    pub alpha: Vec<f64>,
    anchor: Vec<f64>,
    qr: Qr,
    weights: Vec<f64>,
    /// w·anchor
    anchor_product: f64,
    /// Σ α·y, which is b/lift² when the bias is lifted.
    imbalance: f64,
}

/// What came of an attempt to add a row.
#[derive(PartialEq)]
pub(super) enum Entry {
    Added,
    /// It could take no weight, so its violation was rounding.
    Refused,
    /// The weights now pick the same point in both hulls.
    Witness,
}

/// The least change of plane that moves the support rows' scores by given amounts.
struct Solution {
    /// Of w, in Q.
    coordinates: Vec<f64>,
    imbalance: f64,
    alpha: Vec<f64>,
}

impl<'a> Support<'a> {
    pub fn new(data: &'a DatasetView<'a>, bias: Bias) -> Self {
        let mut support = Self {
            data,
            bias,
            rows: vec![0],
            alpha: vec![0.0],
            anchor: Vec::new(),
            qr: Qr::new(Vec::new()),
            weights: vec![0.0; data.features()],
            anchor_product: 0.0,
            imbalance: 0.0,
        };
        support.refactor();
        support.accept(support.solve_for_labels());
        support
    }

    pub fn plane(&self) -> Hyperplane {
        let anchored = -Row::Dense(&self.anchor).compensated_score(&self.weights, -self.sign(0));
        // A lifted bias may be far smaller than the rounding of that difference.
        let bias = match self.bias {
            Bias::Lifted(_) => self.lifted_bias(),
            Bias::Free => anchored,
        };
        Hyperplane::new(self.weights.clone(), bias)
    }

    /// ‖w‖², or ‖(b, w)‖² for a lifted bias. It rises with every step.
    pub fn objective(&self) -> f64 {
        dot(&self.weights, &self.weights) + self.imbalance * self.lifted_bias()
    }

    fn lifted_bias(&self) -> f64 {
        self.bias.dual_weight() * self.imbalance
    }

    #[inline(always)]
    fn sign(&self, place: usize) -> f64 {
        self.data.sign(self.rows[place])
    }

    /// w·(x − anchor)
    #[inline(always)]
    fn relative_score(&self, row: usize) -> f64 {
        match self.data.row(row) {
            Row::Dense(x) => sum_of([x, &self.anchor, &self.weights], |[x, a, w]| (x - a) * w),
            sparse => sparse.dot(&self.weights) - self.anchor_product,
        }
    }

    /// y·score of any row.
    #[inline(always)]
    pub fn margin(&self, row: usize) -> f64 {
        self.data.sign(row) * (self.relative_score(row) + self.sign(0))
    }

    /// The size of the terms that [`Self::margin`] sums.
    #[inline(always)]
    pub fn magnitude(&self, row: usize) -> f64 {
        match self.data.row(row) {
            Row::Dense(x) => {
                sum_of([x, &self.anchor, &self.weights], |[x, a, w]| ((x - a) * w).abs())
            }
            sparse => sparse.absolute_dot(&self.weights) + self.anchor_product.abs(),
        }
    }

    /// Takes in a violating row, dropping the rows whose weights fall to zero on the way.
    pub fn add(&mut self, row: usize) -> Entry {
        let mut weight = 0.0;
        while let Err(coefficients) = self.push(row) {
            // The row is a combination of the others, so weight can shift to it while w stays.
            let direction = self.dependency(row, coefficients);
            let Some((step, blocking)) = self.first_to_vanish(&direction, f64::INFINITY) else {
                self.alpha = direction;
                self.rows.push(row);
                self.alpha.push(1.0);
                return Entry::Witness;
            };
            weight += step;
            self.advance(step, &direction, blocking);
        }
        self.rows.push(row);
        self.alpha.push(weight);

        loop {
            let solution = self.solve_for_labels();
            let mut direction = solution.alpha.clone();
            add_scaled(&mut direction, -1.0, &self.alpha);
            match self.first_to_vanish(&direction, 1.0) {
                Some((step, blocking)) if self.rows.len() > 1 => {
                    self.advance(step, &direction, blocking)
                }
                _ => break self.accept(solution),
            }
        }
        // Rows with little weight may be far away, and differences from them would lose digits.
        if self.alpha.iter().any(|&alpha| LIGHT_ANCHOR * alpha > self.alpha[0]) {
            self.refactor();
            self.accept(self.solve_for_labels());
        }
        if self.rows.contains(&row) { Entry::Added } else { Entry::Refused }
    }

    /// One step of iterative refinement against the rows themselves.
    pub fn refine(&mut self) {
        let residual =
            |place: usize| self.sign(place) - self.sign(0) - self.relative_score(self.rows[place]);
        let anchor = Row::Dense(&self.anchor).compensated_score(&self.weights, self.lifted_bias());
        let fix = self.solve((1..self.rows.len()).map(residual).collect(), self.sign(0) - anchor);
        self.apply(&fix);
        for (alpha, change) in self.alpha.iter_mut().zip(fix.alpha) {
            *alpha = (*alpha + change).max(0.0);
        }
    }

    fn push(&mut self, row: usize) -> Result<(), Vec<f64>> {
        vectorized(
            #[inline(always)]
            || {
                let mut difference = Vec::from_iter(self.anchor.iter().map(|a| -a));
                self.data.row(row).add_to(&mut difference, 1.0);
                self.qr.push(difference)
            },
        )
    }

    /// How the weights must move, for each unit given to `row`, to keep Σαy and Σαyx as they are.
    fn dependency(&self, row: usize, mut coefficients: Vec<f64>) -> Vec<f64> {
        let difference = |row: usize| {
            let mut difference = self.data.row(row).to_vec(self.anchor.len());
            add_scaled(&mut difference, -1.0, &self.anchor);
            difference
        };
        let sign = self.data.sign(row);
        let direction = |coefficients: &[f64]| {
            let anchor = 1.0 - coefficients.iter().sum::<f64>();
            let all = [anchor].into_iter().chain(coefficients.iter().copied());
            Vec::from_iter(all.enumerate().map(|(place, c)| -sign * c * self.sign(place)))
        };
        let rough = direction(&coefficients);
        if rough.iter().any(|&change| change < 0.0) {
            return rough;
        }
        // This will be the witness, so it is worth refining.
        let mut residual = difference(row);
        for (&member, &coefficient) in self.rows[1..].iter().zip(&coefficients) {
            add_scaled(&mut residual, -coefficient, &difference(member));
        }
        add_scaled(&mut coefficients, 1.0, &self.qr.solve(self.qr.coordinates(&residual)));
        direction(&coefficients)
    }

    /// The step along `direction`, if below `limit`, at which a weight reaches zero, and whose.
    fn first_to_vanish(&self, direction: &[f64], limit: f64) -> Option<(f64, usize)> {
        let falling = (0..direction.len()).filter(|&place| direction[place] < 0.0);
        let steps = falling.map(|place| (self.alpha[place] / -direction[place], place));
        steps.filter(|&(step, _)| step < limit).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn advance(&mut self, step: f64, direction: &[f64], leaving: usize) {
        for (alpha, change) in self.alpha.iter_mut().zip(direction) {
            *alpha = (*alpha + step * change).max(0.0);
        }
        if self.rows.len() == 1 {
            return;
        }
        self.rows.remove(leaving);
        self.alpha.remove(leaving);
        if leaving == 0 {
            self.refactor();
        } else {
            vectorized(
                #[inline(always)]
                || self.qr.remove(leaving - 1),
            );
        }
    }

    /// Starts again from the row with the most weight, which is the least likely to leave.
    fn refactor(&mut self) {
        let mut members = Vec::from_iter(self.rows.drain(..).zip(self.alpha.drain(..)));
        members.sort_by(|a, b| b.1.total_cmp(&a.1));
        self.anchor = self.data.row(members[0].0).to_vec(self.data.features());
        self.qr = Qr::new(if self.bias == Bias::Free { Vec::new() } else { self.anchor.clone() });
        for (row, alpha) in members {
            if self.rows.is_empty() || self.push(row).is_ok() {
                self.rows.push(row);
                self.alpha.push(alpha);
            }
        }
    }

    fn solve_for_labels(&self) -> Solution {
        let relative_scores = (1..self.rows.len()).map(|place| self.sign(place) - self.sign(0));
        self.solve(relative_scores.collect(), self.sign(0))
    }

    /// The least plane with w·(x − anchor) = `relative_scores` and the anchor's score at `anchor_score`.
    fn solve(&self, relative_scores: Vec<f64>, anchor_score: f64) -> Solution {
        vectorized(
            #[inline(always)]
            || {
                let coordinates = self.qr.solve_transposed(relative_scores);
                let anchor = &self.qr.projected;
                // A free bias meets the anchor's score at no cost. A lifted one shares the work
                // with the part of w that the differences leave open.
                let shortfall = anchor_score - dot(&coordinates, &anchor.coordinates);
                let imbalance = match self.bias {
                    Bias::Free => 0.0,
                    Bias::Lifted(lift) => {
                        shortfall / (lift * lift + dot(&anchor.residual, &anchor.residual))
                    }
                };
                let mut signed = coordinates.clone();
                add_scaled(&mut signed, -imbalance, &anchor.coordinates);
                let mut alpha = self.qr.solve(signed);
                alpha.insert(0, imbalance - alpha.iter().sum::<f64>());
                for (place, alpha) in alpha.iter_mut().enumerate() {
                    *alpha *= self.sign(place);
                }
                Solution { coordinates, imbalance, alpha }
            },
        )
    }

    fn accept(&mut self, solution: Solution) {
        self.weights.fill(0.0);
        self.imbalance = 0.0;
        self.apply(&solution);
        self.alpha = solution.alpha.into_iter().map(|alpha| alpha.max(0.0)).collect();
    }

    fn apply(&mut self, change: &Solution) {
        vectorized(
            #[inline(always)]
            || {
                self.qr.add_combination(&mut self.weights, &change.coordinates);
                add_scaled(&mut self.weights, change.imbalance, &self.qr.projected.residual);
                self.imbalance += change.imbalance;
                self.anchor_product = dot(&self.weights, &self.anchor);
            },
        );
    }
}
