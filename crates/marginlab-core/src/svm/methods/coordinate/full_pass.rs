//! What coordinate descent does when it looks at all the rows: it takes back those that matter
//! again, corrects the scorer, and judges how far it has come.

use super::descent::Descent;
use super::scorer::Scorer;
use super::shrinking::PREFETCH;
use crate::svm::Bias;
use crate::svm::point::{Point, relative_gap};
use crate::svm::problem::{Problem, band_width};
use crate::vector::clip;
use crate::{DatasetView, Hyperplane};

// Only the speed depends on these.
/// Below this estimated gap, the active rows are few enough to be scored exactly.
const EXACT_FROM: f64 = 1e-3;
/// So many rows are near the margin for each active one, and for the root of all rows.
const NEAR_PER_ACTIVE: usize = 3;
/// w is set to Σαyx again once its drift from that is this share of the gap.
const DRIFT_SHARE: f64 = 0.1;

impl<S: Scorer> Descent<'_, S> {
    /// Every row's y·score. Near the end, those of the active rows are exact for any scorer.
    #[inline(always)]
    pub fn margins(&mut self) -> Vec<f64> {
        let (problem, rows) = (self.problem, self.coordinates.len());
        if S::IS_EXACT {
            self.visits += rows as f64;
            return problem.margins(&self.plane());
        }
        let mut margins = vec![0.0; rows];
        for (row, margin) in margins.iter_mut().enumerate() {
            let product = self.scorer.product(row, (row + PREFETCH).min(rows - 1));
            *margin = problem.data.sign(row) * (product + self.sums.bias);
        }
        self.count_visits(rows);
        if self.estimate < EXACT_FROM {
            let plane = self.plane();
            for &row in self.active.rows() {
                margins[row] = problem.margin(&plane, row);
            }
            problem.watch.spend(self.active.rows().len() as f64 * problem.data.row_work());
        }
        self.scorer.correct(products(problem.data, &margins, self.sums.bias));
        margins
    }

    /// Takes back the rows that should not have been set aside.
    #[inline(always)]
    pub fn reactivate(&mut self, margins: &[f64]) {
        let near = NEAR_PER_ACTIVE * (self.active.rows().len() + margins.len().isqrt());
        let far = band_width(margins, near).max(self.slack);
        self.active.recall_all(
            |row| self.coordinates[row].is_settled(margins[row], far),
            |row| self.coordinates[row].is_settled(margins[row], self.slack),
        );
    }

    /// With every weight at a bound, only the bias can mend Σαy = 0, and its small steps would
    /// take many passes. This moves it at once to where enough rows reach the margin.
    pub fn jump_bias(&mut self, margins: &mut [f64]) -> bool {
        let Problem { data, typical_cap, bias, squared_norm, .. } = *self.problem;
        let towards = self.sums.imbalance.signum();
        let can_give =
            |&row: &usize| (data.sign(row) == towards) == (self.coordinates[row].alpha > 0.0);
        let distance = |row: usize| towards * data.sign(row) * (1.0 - margins[row]);
        let mut distances = Vec::from_iter((0..margins.len()).filter(can_give).map(distance));
        let needed = (self.sums.imbalance.abs() / typical_cap) as usize;
        if bias != Bias::Free || needed == 0 || needed >= distances.len() {
            return false;
        }
        let shift = towards * *distances.select_nth_unstable_by(needed, f64::total_cmp).1;
        self.sums.bias += shift;
        margins.iter_mut().enumerate().for_each(|(row, margin)| *margin += data.sign(row) * shift);
        self.sums.bias_penalty = self.sums.bias_penalty.max(squared_norm / needed as f64);
        // The few rows near the margin stay active from now on, to spare further reviews.
        self.least_slack = band_width(margins, NEAR_PER_ACTIVE * (needed + margins.len().isqrt()));
        self.slack = self.least_slack;
        true
    }

    /// The gap that a certificate would find if these margins and w were exact, and Σαy = 0.
    #[inline(always)]
    pub fn estimated_gap(&self, margins: &[f64]) -> f64 {
        let (plane, alpha) = (self.plane(), self.alpha());
        let (primal, _) = self.problem.primal(&plane, &alpha, margins);
        relative_gap(primal, self.problem.lagrangian(&plane, &alpha, margins))
    }

    /// Judges the plane and the weights from the rows themselves, and makes the margins exact.
    #[inline(always)]
    pub fn evaluate(&mut self, margins: &mut Vec<f64>, tolerance: f64) -> Point {
        let (problem, data) = (self.problem, self.problem.data);
        let (plane, mut alpha) = (self.plane(), self.alpha());
        let (shift, is_balanced) = self.balance(&mut alpha);
        if !S::IS_EXACT {
            *margins = problem.margins(&plane);
        }
        let total = self.sums.total;
        if is_balanced
            && S::ROUNDING.powi(2) * self.squared_steps() <= DRIFT_SHARE * tolerance * total
        {
            // The dual objective is the Lagrangian less ½‖w − Σαyx‖², so this spares a pass.
            let dual = problem.lagrangian(&plane, &alpha, margins)
                - 0.5 * problem.squared_dual_norm(&shift);
            let mut found = Point { dual, ..Point::guess(plane, alpha) };
            problem.evaluate_plane(&mut found, margins.clone(), tolerance);
            self.scorer.correct(products(data, margins, self.sums.bias));
            return found;
        }
        let sum = problem.dual_sum(&alpha);
        let found = problem.evaluate_with(&plane, &alpha, margins, tolerance, |balanced| {
            if balanced == alpha { sum.clone() } else { problem.dual_sum(balanced) }
        });
        self.scorer.correct(products(data, margins, self.sums.bias));
        let drift = 0.5 * problem.stationarity(&plane, &sum).norm().powi(2);
        if drift > DRIFT_SHARE * (found.primal - found.dual) {
            let mut unshifted = sum;
            unshifted.add_scaled(-1.0, &shift);
            self.scorer.restart(&unshifted);
            self.has_momentum = false;
        }
        found
    }

    /// Spreads Σαy over the free rows if the bias requires that, or failing them over all active
    /// ones: on the margin, a change of α costs the dual objective least. Returns Σ Δα·y·(x, 1),
    /// and whether they had room for it.
    fn balance(&self, alpha: &mut [f64]) -> (Hyperplane, bool) {
        let Problem { data, caps, bias, .. } = *self.problem;
        let imbalance: f64 =
            alpha.iter().zip(data.labels()).map(|(alpha, y)| alpha * y.sign()).sum();
        let mut shift = Hyperplane::zero(data.features());
        if bias != Bias::Free || imbalance == 0.0 {
            return (shift, true);
        }
        for at_bounds_too in [false, true] {
            let room = |&row: &usize| match (at_bounds_too, data.sign(row) == imbalance.signum()) {
                (false, _) => alpha[row].min(caps[row] - alpha[row]),
                (true, true) => alpha[row],
                // A row that is no support vector must not become one.
                (true, false) if alpha[row] == 0.0 => 0.0,
                (true, false) => (caps[row] - alpha[row]).min(imbalance.abs()),
            };
            let rooms = Vec::from_iter(self.active.rows().iter().map(room));
            let share = imbalance / rooms.iter().sum::<f64>();
            if share.abs() <= 1.0 {
                for (&row, room) in
                    self.active.rows().iter().zip(rooms).filter(|&(_, room)| room > 0.0)
                {
                    let (old, sign) = (alpha[row], data.sign(row));
                    alpha[row] = clip(old - sign * share * room, caps[row]);
                    shift.add(data.row(row), sign * (alpha[row] - old));
                }
                return (shift, true);
            }
        }
        (shift, false)
    }

    /// Σ α²·‖x‖²
    fn squared_steps(&self) -> f64 {
        let typical = self.problem.squared_norm;
        // `max` passes over the NaN of a row that has not been measured.
        self.coordinates
            .iter()
            .map(|row| row.alpha * row.alpha * row.squared_norm.max(typical))
            .sum()
    }

    /// In the rows' own coordinates.
    fn plane(&self) -> Hyperplane {
        let weights = self.scorer.weights();
        Hyperplane { bias: self.sums.bias - self.scorer.centre_product(&weights), weights }
    }

    fn alpha(&self) -> Vec<f64> {
        self.coordinates.iter().map(|coordinate| coordinate.alpha).collect()
    }
}

/// Each row's w·x, from its margin.
fn products<'a>(
    data: &'a DatasetView,
    margins: &'a [f64],
    bias: f64,
) -> impl Iterator<Item = f64> + 'a {
    margins.iter().zip(data.labels()).map(move |(margin, y)| y.sign() * margin - bias)
}
