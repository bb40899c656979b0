//! The basis: the rows that are held exactly on the margin, and the best plane that holds them
//! there. Every other row has its weight at a bound.
//!
//! Everything is measured from one row of the basis, the anchor. That removes the bias from the
//! equations and any common offset from the arithmetic. w comes from a QR factorisation of the
//! differences: summing α·y·x would cancel when the margin is tiny, and a Gram matrix would square
//! the condition number.

use super::qr::Qr;
use crate::simd::{QUAD, vectorized};
use crate::svm::Bias;
use crate::svm::problem::Problem;
use crate::vector::{add_scaled, clip, dot, sum_of};
use crate::{Hyperplane, Row};

/// Speed only. Lists start with room for so many rows of the basis.
const FIRST_ROOM: usize = 16;

pub(super) struct Basis<'a> {
    pub problem: &'a Problem<'a>,
    /// The anchor, then one row for each column of `qr`.
    pub rows: Vec<usize>,
    /// The dual weight of each of `rows`.
    pub alpha: Vec<f64>,
    /// For each row of the data: +1 if its weight is 0, −1 if it is at its cap, and 0 in the basis.
    /// That is the direction in which the weight can leave its bound.
    pub freedom: Vec<i8>,
    /// w. Like all vectors here, it is padded with zeros to whole quads.
    pub weights: Vec<f64>,
    /// w·anchor
    pub anchor_product: f64,
    /// How each weight of the basis is to change.
    pub direction: Vec<f64>,
    anchor: Vec<f64>,
    qr: Qr,
    /// Σ cap·y·(x − anchor, 1) over the rows at their caps.
    capped: Hyperplane,
    pub capped_rows: usize,
    /// Σ cap over them.
    capped_total: f64,
    /// Σ α·y, which is b/lift² when the bias is lifted.
    imbalance: f64,
    /// The last solution: the change of w, in Q, and that of Σ α·y.
    coordinates: Vec<f64>,
    imbalance_change: f64,
    column: Vec<f64>,
}

impl<'a> Basis<'a> {
    /// With the first row alone.
    #[inline(always)]
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let features = problem.data.features();
        let (length, room) = (features.max(1).next_multiple_of(QUAD), FIRST_ROOM);
        let mut basis = Self {
            problem,
            rows: Vec::with_capacity(room),
            alpha: Vec::with_capacity(room),
            freedom: vec![1; problem.data.rows()],
            weights: vec![0.0; length],
            anchor_product: 0.0,
            direction: Vec::with_capacity(room),
            anchor: vec![0.0; length],
            qr: Qr::new(features, length, room.min(features).min(problem.data.rows())),
            capped: Hyperplane::zero(0),
            capped_rows: 0,
            capped_total: 0.0,
            imbalance: 0.0,
            coordinates: Vec::with_capacity(room),
            imbalance_change: 0.0,
            column: vec![0.0; length],
        };
        basis.append(0, 0.0);
        basis.solve_for_margins();
        basis.accept();
        basis
    }

    pub fn plane(&self) -> Hyperplane {
        let bias = match self.problem.bias {
            // It may be far smaller than the rounding of the anchor's score.
            Bias::Lifted(_) => self.lifted_bias(),
            Bias::Free => -self.anchor_score(-self.sign(0)),
        };
        Hyperplane::new(&self.weights[..self.problem.data.features()], bias)
    }

    /// The dual objective, from w and b. It rises with every step.
    #[inline(always)]
    pub fn objective(&self) -> f64 {
        let squared_norm = dot(&self.weights, &self.weights) + self.imbalance * self.lifted_bias();
        let scores = dot(&self.capped.weights, &self.weights) + self.capped.bias * self.sign(0);
        0.5 * squared_norm + (self.capped_total - scores)
    }

    #[inline(always)]
    fn lifted_bias(&self) -> f64 {
        self.problem.bias.dual_weight() * self.imbalance
    }

    fn anchor_score(&self, bias: f64) -> f64 {
        Row::Dense(&self.anchor).compensated_score(&self.weights, bias).value()
    }

    /// y of the row at this place in the basis.
    #[inline(always)]
    pub fn sign(&self, place: usize) -> f64 {
        self.problem.data.sign(self.rows[place])
    }

    /// w·(x − anchor)
    #[inline(always)]
    pub fn relative_score(&self, row: usize) -> f64 {
        match self.problem.data.row(row) {
            Row::Dense(x) => sum_of([x, &self.anchor, &self.weights], |[x, a, w]| (x - a) * w),
            sparse => sparse.dot(&self.weights) - self.anchor_product,
        }
    }

    /// The size of the terms of that sum.
    #[inline(always)]
    pub fn relative_terms(&self, row: usize) -> f64 {
        match self.problem.data.row(row) {
            Row::Dense(x) => {
                sum_of([x, &self.anchor, &self.weights], |[x, a, w]| ((x - a) * w).abs())
            }
            sparse => sparse.absolute_dot(&self.weights) + self.anchor_product.abs(),
        }
    }

    /// Sets `column` to x − anchor.
    #[inline(always)]
    fn load(&mut self, row: usize) {
        self.column.iter_mut().zip(&self.anchor).for_each(|(entry, a)| *entry = -a);
        self.problem.data.row(row).add_to(&mut self.column, 1.0);
    }

    /// Takes a row in, unless it is an affine combination of the basis.
    #[inline(always)]
    pub fn append(&mut self, row: usize, alpha: f64) -> bool {
        if self.rows.is_empty() {
            if self.capped_rows > 0 {
                self.load(row);
                add_scaled(&mut self.capped.weights, -self.capped.bias, &self.column);
            }
            self.anchor.fill(0.0);
            self.problem.data.row(row).add_to(&mut self.anchor, 1.0);
            self.qr.restart(if self.problem.bias == Bias::Free { &[] } else { &self.anchor });
        } else {
            self.load(row);
            if !self.qr.push(&mut self.column, &mut self.coordinates) {
                return false;
            }
        }
        self.rows.push(row);
        self.alpha.push(alpha);
        self.freedom[row] = 0;
        true
    }

    /// Takes the row at this place out, with its weight at the cap or else at 0.
    #[inline(always)]
    pub fn remove(&mut self, place: usize, is_capped: bool) {
        let row = self.rows.remove(place);
        self.alpha.remove(place);
        self.set_capped(row, is_capped);
        if place == 0 { self.refactorise() } else { self.qr.remove(place - 1) }
    }

    /// Puts the weight of a row that is not in the basis at its cap, or at 0.
    #[inline(always)]
    pub fn set_capped(&mut self, row: usize, is_capped: bool) {
        let was_capped =
            std::mem::replace(&mut self.freedom[row], if is_capped { -1 } else { 1 }) < 0;
        if is_capped == was_capped {
            return;
        }
        let change = if is_capped { self.problem.caps[row] } else { -self.problem.caps[row] };
        self.capped_rows = if is_capped { self.capped_rows + 1 } else { self.capped_rows - 1 };
        if self.capped_rows == 0 {
            // Which also drops the rounding that the sums have gathered.
            (self.capped, self.capped_total) = (Hyperplane::zero(0), 0.0);
            return;
        }
        self.load(row);
        self.capped.weights.resize(self.column.len(), 0.0);
        self.capped.add(Row::Dense(&self.column), change * self.problem.data.sign(row));
        self.capped_total += change;
    }

    /// How far the weight at this place is from its nearer bound.
    #[inline(always)]
    pub fn room(&self, place: usize) -> f64 {
        self.alpha[place].min(self.problem.caps[self.rows[place]] - self.alpha[place])
    }

    /// Starts again from the row with the most room, which is the least likely to leave.
    pub fn refactorise(&mut self) {
        let member = |place: usize| (self.room(place), self.rows[place], self.alpha[place]);
        let mut members = Vec::from_iter((0..self.rows.len()).map(member));
        members.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.rows.clear();
        self.alpha.clear();
        vectorized(
            #[inline(always)]
            || {
                for (_, row, alpha) in members {
                    if !self.append(row, alpha) {
                        self.freedom[row] = 1;
                    }
                }
            },
        );
    }

    /// For a row that could not be appended: sets `direction` to the change of the weights that
    /// keeps Σαy and Σαyx as they are, while its own changes by `change`.
    #[inline(always)]
    pub fn solve_for_dependency(&mut self, row: usize, change: f64) {
        let signed_change = change * self.problem.data.sign(row);
        self.direction.clone_from(&self.coordinates);
        self.direction.iter_mut().for_each(|entry| *entry *= -signed_change);
        self.direction_from_coordinates(-signed_change);
        if self.problem.is_hard() && self.direction.iter().all(|&change| change >= 0.0) {
            // This will be a witness, so it is worth a step of iterative refinement.
            let (rough, mut sum) = (self.direction.clone(), vec![0.0; self.column.len()]);
            let members = self.rows.clone().into_iter().zip(rough.iter().copied());
            for (member, change) in members.chain([(row, change)]) {
                self.load(member);
                add_scaled(&mut sum, -change * self.problem.data.sign(member), &self.column);
            }
            self.qr.coordinates(&sum, &mut self.direction);
            self.direction_from_coordinates(0.0);
            add_scaled(&mut self.direction, 1.0, &rough);
        }
    }

    /// Turns `direction` from Σ α·y·(x − anchor), in Q, into the α of the basis with this Σ α·y.
    #[inline(always)]
    fn direction_from_coordinates(&mut self, imbalance: f64) {
        self.qr.solve(&mut self.direction);
        self.direction.insert(0, imbalance - self.direction.iter().sum::<f64>());
        for (alpha, &row) in self.direction.iter_mut().zip(&self.rows) {
            *alpha *= self.problem.data.sign(row);
        }
    }

    /// Finds the plane that puts the basis on the margin, and sets `direction` to the change of the
    /// weights that gives it.
    #[inline(always)]
    pub fn solve_for_margins(&mut self) {
        let (data, anchor_sign) = (self.problem.data, self.sign(0));
        self.coordinates.clear();
        self.coordinates.extend(self.rows[1..].iter().map(|&row| data.sign(row) - anchor_sign));
        self.qr.solve_transposed(&mut self.coordinates);
        if self.capped_rows > 0 {
            self.qr.coordinates(&self.capped.weights, &mut self.direction);
            add_scaled(&mut self.coordinates, -1.0, &self.direction);
        }
        self.solve(anchor_sign - dot(&self.capped.weights, &self.anchor), self.capped.bias);
        add_scaled(&mut self.direction, -1.0, &self.alpha);
    }

    /// Moves to the plane that [`Self::solve_for_margins`] found.
    #[inline(always)]
    pub fn accept(&mut self) {
        self.weights.fill(0.0);
        self.weights[..self.capped.weights.len()].copy_from_slice(&self.capped.weights);
        self.imbalance = 0.0;
        self.apply();
    }

    /// One step of iterative refinement against the rows themselves.
    #[inline(always)]
    pub fn refine(&mut self) {
        self.coordinates.clear();
        for place in 1..self.rows.len() {
            let score = self.relative_score(self.rows[place]);
            self.coordinates.push(self.sign(place) - self.sign(0) - score);
        }
        self.qr.solve_transposed(&mut self.coordinates);
        let is_free = self.problem.bias == Bias::Free;
        self.solve(
            if is_free { 0.0 } else { self.sign(0) - self.anchor_score(self.lifted_bias()) },
            0.0,
        );
        self.apply();
    }

    /// Completes the least change of plane that has these `coordinates` in Q and raises the anchor's
    /// score by `rise`. Its weights go to `direction`, beside others with Σ α·y = `other_imbalance`.
    #[inline(always)]
    fn solve(&mut self, rise: f64, other_imbalance: f64) {
        let anchor = &self.qr.projected;
        // A free bias meets the anchor's score at no cost. A lifted one shares the work with the
        // part of w that the differences leave open.
        self.imbalance_change = match self.problem.bias {
            Bias::Free => 0.0,
            Bias::Lifted(lift) => {
                (rise - dot(&self.coordinates, &anchor.coordinates))
                    / (lift * lift + dot(&anchor.residual, &anchor.residual))
            }
        };
        self.direction.clone_from(&self.coordinates);
        add_scaled(&mut self.direction, -self.imbalance_change, &anchor.coordinates);
        self.direction_from_coordinates(self.imbalance_change - other_imbalance);
    }

    #[inline(always)]
    fn apply(&mut self) {
        self.qr.add_combination(&mut self.weights, &self.coordinates);
        add_scaled(&mut self.weights, self.imbalance_change, &self.qr.projected.residual);
        self.imbalance += self.imbalance_change;
        self.anchor_product = dot(&self.weights, &self.anchor);
        self.advance(1.0);
    }

    /// Moves the weights so far along `direction`.
    #[inline(always)]
    pub fn advance(&mut self, step: f64) {
        for ((alpha, change), &row) in self.alpha.iter_mut().zip(&self.direction).zip(&self.rows) {
            *alpha = clip(*alpha + step * change, self.problem.caps[row]);
        }
    }
}
