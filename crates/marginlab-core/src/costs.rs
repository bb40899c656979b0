//! Weighted errors as whole numbers, so that a sum is exact and the same in any order.

use crate::DatasetView;

/// A sum of errors. Only comparisons of them mean anything.
pub(crate) type Cost = i128;

/// The bits of the heaviest row's cost, which leaves room to add 2³⁴ rows. A weight down to 2⁻³⁹
/// of the heaviest keeps all its digits, and a lighter one is rounded up.
const HEAVIEST_BITS: i32 = 92;

/// What an error on each row costs.
pub(crate) struct Costs(Option<Vec<Cost>>);

impl Costs {
    pub fn new(data: &DatasetView) -> Self {
        Self(data.weights().map(|weights| {
            let unit = binade(weights.iter().copied().fold(0.0, f64::max));
            let cost = |weight: &f64| (weight / unit * 2f64.powi(HEAVIEST_BITS - 1)).ceil() as Cost;
            weights.iter().map(cost).collect()
        }))
    }

    #[inline(always)]
    pub fn of(&self, row: usize) -> Cost {
        self.0.as_ref().map_or(1, |costs| costs[row])
    }

    #[inline(always)]
    pub fn total(&self, rows: impl Iterator<Item = usize>) -> Cost {
        match &self.0 {
            None => rows.count() as Cost,
            Some(costs) => rows.map(|row| costs[row]).sum(),
        }
    }

    #[inline(always)]
    pub fn are_equal(&self) -> bool {
        self.0.is_none()
    }
}

/// The rows of positive weight, unless that is all of them.
pub(crate) fn rows_that_count(data: &DatasetView) -> Option<Vec<usize>> {
    let weights = data.weights().filter(|weights| weights.contains(&0.0))?;
    Some((0..data.rows()).filter(|&row| weights[row] > 0.0).collect())
}

/// The greatest power of two up to `magnitude`, or the least normal one. Dividing by it is exact.
pub(crate) fn binade(magnitude: f64) -> f64 {
    f64::from_bits(magnitude.max(f64::MIN_POSITIVE).to_bits() & f64::INFINITY.to_bits())
}
