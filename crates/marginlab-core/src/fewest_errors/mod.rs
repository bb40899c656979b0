//! The plane with the fewest training errors, on one or two features.
//!
//! Along one direction, the best bias comes from sorting the rows. On two features, [`turning`]
//! finds the directions that are worth trying.

mod turning;

use crate::costs::{self, Cost, Costs};
use crate::perceptron::Fit;
use crate::solver::Pacer;
use crate::{DatasetView, Error, Hyperplane, Label, Monitor, Solver, Status, Unwatched, svm};
use turning::Points;

/// A plane with the least possible number of training errors, exactly: the optimum that
/// [`Pocket`](crate::Pocket) approximates. It takes time N²·log N on N distinct rows of two
/// features, and N·log N on one.
///
/// Where rows have weights, an error counts as its row's weight. The plane is the one with the
/// widest margin on the rows that it gets right. The fit makes no updates, and counts no scores.
///
/// A feature whose values all have up to 15 decimal digits is taken as those decimals, so that
/// rows that are collinear as typed stay so. The status is [`Status::Inexact`] if fewer errors are
/// possible only by passing between rows that `f64` scores cannot tell apart.
///
/// ```
/// use marginlab_core::{Dataset, FewestErrors, Label::*};
///
/// let xor = [([0.0, 0.0], Negative), ([1.0, 1.0], Negative), ([0.0, 1.0], Positive), ([1.0, 0.0], Positive)];
/// let data = Dataset::from_rows(xor)?;
/// assert_eq!(FewestErrors.fit(&data)?.plane.errors(&data), 1);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FewestErrors;

impl FewestErrors {
    /// Checks the number of features.
    ///
    /// # Errors
    /// If there are more than two.
    pub fn check(features: usize) -> Result<(), Error> {
        if features <= 2 { Ok(()) } else { Err(Error::NotPlanar(features)) }
    }

    /// Finds the plane.
    ///
    /// # Errors
    /// As [`Self::check`].
    pub fn fit(self, data: &DatasetView) -> Result<Fit, Error> {
        Self::check(data.features())?;
        Ok(self.solve(data, &Unwatched))
    }
}

impl Solver for FewestErrors {
    type Solution = Fit;

    /// # Panics
    /// On data that [`FewestErrors::check`] refuses.
    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> Fit {
        assert_eq!(Self::check(data.features()), Ok(()));
        if let Some(rows) = costs::rows_that_count(data) {
            return self.solve(&data.select(&rows), monitor);
        }
        let mut best = Best::constant(data);
        for axis in 0..data.features() {
            best.try_normal((0..data.features()).map(|j| f64::from(j == axis)).collect());
        }
        let status = if data.features() == 2 { best.turn(monitor) } else { Status::Optimal };
        best.widen();
        Fit { plane: best.plane, updates: 0, rows_scored: 0, status }
    }
}

/// The best plane so far, with its errors as `f64` scores count them.
struct Best<'a> {
    data: &'a DatasetView<'a>,
    costs: Costs,
    plane: Hyperplane,
    errors: Cost,
}

impl<'a> Best<'a> {
    /// The better of the two planes that predict one class everywhere.
    fn constant(data: &'a DatasetView<'a>) -> Self {
        let plane = Hyperplane::zero(data.features());
        let mut best = Self { data, costs: Costs::new(data), plane, errors: Cost::MAX };
        for class in [Label::Negative, Label::Positive] {
            let plane = Hyperplane::new(vec![0.0; data.features()], class.sign());
            let errors = best.errors_of(&plane);
            if errors < best.errors {
                (best.plane, best.errors) = (plane, errors);
            }
        }
        best
    }

    fn is_right(&self, plane: &Hyperplane, row: usize) -> bool {
        plane.predict(self.data.row(row)) == self.data.labels()[row]
    }

    fn errors_of(&self, plane: &Hyperplane) -> Cost {
        self.costs.total((0..self.data.rows()).filter(|&row| !self.is_right(plane, row)))
    }

    /// Tries every bias, with these weights and with their negatives.
    fn try_normal(&mut self, weights: Vec<f64>) {
        let (data, labels) = (self.data, self.data.labels());
        let mut ranked = Vec::from_iter(data.products(&weights).into_iter().zip(0..));
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let negatives = (0..data.rows()).filter(|&row| labels[row] == Label::Negative);
        let all_positive = self.costs.total(negatives);
        for side in [1.0, -1.0] {
            let mut errors = all_positive;
            for pair in ranked.windows(2) {
                let (row, below, above) = (pair[0].1, side * pair[0].0, side * pair[1].0);
                errors += Cost::from(labels[row] as i8) * self.costs.of(row);
                if below < above && errors < self.errors {
                    // A score of zero is negative, so the cut may be at `below` but not at `above`.
                    let middle = below.midpoint(above);
                    let cut = if middle < above { middle } else { below };
                    self.plane = Hyperplane::new(weights.clone(), -side * cut).scaled(side);
                    self.errors = errors;
                }
            }
            ranked.reverse();
        }
    }

    /// Turns a line about each row, and tries the directions that promise fewer errors.
    fn turn(&mut self, monitor: &dyn Monitor) -> Status {
        let mut points = Points::new(self.data, &self.costs);
        let mut pacer = Pacer::new(monitor, self.data);
        let mut fewest = self.errors;
        for pivot in 0..points.len() {
            if self.errors == 0 {
                break;
            } else if pacer.stops(points.len() as u64, None) {
                return Status::Stopped;
            }
            for line in points.best_lines(pivot, self.errors).into_iter().flatten() {
                fewest = fewest.min(line.errors);
                if line.errors < self.errors {
                    self.try_normal(line.normal.to_vec());
                }
            }
        }
        if self.errors <= fewest { Status::Optimal } else { Status::Inexact }
    }

    /// Moves the plane as far as it can be from the rows that it gets right.
    fn widen(&mut self) {
        let right = (0..self.data.rows()).filter(|&row| self.is_right(&self.plane, row));
        let widest = svm::hard_margin(&self.data.select(&Vec::from_iter(right)));
        if let Some(plane) = widest.plane().filter(|plane| self.errors_of(plane) <= self.errors) {
            self.plane = plane.clone();
        }
    }
}
