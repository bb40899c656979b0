//! What counts as a mistake, and what an update adds.

use crate::error::require;
use crate::{DatasetView, Error, Hyperplane, theory};

/// These keep lift² and θ·R², and any sum of them, well within `f64`.
const LIFTS: std::ops::RangeInclusive<f64> = 1e-60..=1e60;
const LARGEST_THRESHOLD: f64 = 1e12;

#[derive(Clone, Copy)]
pub(super) struct Rule {
    /// Rows are lifted to (`lift`, x).
    pub lift: f64,
    /// θ·R², which y·score must exceed.
    pub required: f64,
}

impl Rule {
    pub fn new(data: &DatasetView, lift: f64, threshold: f64) -> Self {
        let required =
            if threshold == 0.0 { 0.0 } else { threshold * theory::squared_radius(data, lift) };
        Self { lift, required }
    }

    pub fn check(lift: f64, threshold: f64) -> Result<(), Error> {
        require(lift == 0.0 || LIFTS.contains(&lift), "lift", lift, "0, or from 1e-60 to 1e60")?;
        let valid = (0.0..=LARGEST_THRESHOLD).contains(&threshold);
        require(valid, "threshold", threshold, "from 0 to 1e12")?;
        Ok(())
    }

    pub fn without_threshold(self) -> Self {
        Self { required: 0.0, ..self }
    }

    #[inline(always)]
    pub fn is_mistake(self, data: &DatasetView, plane: &Hyperplane, row: usize) -> bool {
        margin(data, plane, row) <= self.required
    }

    /// Adds `times`·y·(lift, x) to the lifted weights (b/lift, w).
    #[inline(always)]
    pub fn add(self, data: &DatasetView, plane: &mut Hyperplane, row: usize, times: f64) {
        let factor = times * data.sign(row);
        data.row(row).add_to(&mut plane.weights, factor);
        plane.bias += factor * (self.lift * self.lift);
    }
}

/// y·score
#[inline(always)]
pub(super) fn margin(data: &DatasetView, plane: &Hyperplane, row: usize) -> f64 {
    data.sign(row) * (data.row(row).dot(&plane.weights) + plane.bias)
}

/// Not the same as a mistake: a negative row with a score of zero is predicted correctly.
#[inline(always)]
pub(super) fn is_error(data: &DatasetView, plane: &Hyperplane, row: usize) -> bool {
    plane.predict(data.row(row)) != data.labels()[row]
}
