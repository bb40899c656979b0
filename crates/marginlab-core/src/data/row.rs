use crate::simd;
use crate::vector::{self, LANES};

/// One row's features, borrowed from a [`Matrix`](crate::Matrix).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row<'a> {
    /// Every feature, in order.
    Dense(&'a [f64]),
    /// The features that are stored; the others are zero.
    Sparse {
        /// Which features, rising.
        indices: &'a [u32],
        /// Their values.
        values: &'a [f64],
    },
}

impl<'a> Row<'a> {
    /// The stored values.
    #[inline(always)]
    pub fn values(self) -> &'a [f64] {
        match self {
            Self::Dense(values) | Self::Sparse { values, .. } => values,
        }
    }

    /// Calls `visit` with each stored feature and its value, in order.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Dense(values) => {
                for (feature, &value) in values.iter().enumerate() {
                    visit(feature, value);
                }
            }
            Self::Sparse { indices, values } => {
                for (&feature, &value) in indices.iter().zip(values) {
                    visit(feature as usize, value);
                }
            }
        }
    }

    /// The dot product with `weights`: the same bits for a row stored either way, on any CPU.
    ///
    /// # Panics
    /// If there is no weight for one of the row's features.
    #[inline(always)]
    pub fn dot(self, weights: &[f64]) -> f64 {
        match self {
            Self::Dense(values) => vector::dot(values, weights),
            Self::Sparse { indices, values } => {
                let mut lanes = [0.0; LANES];
                for (&feature, value) in indices.iter().zip(values) {
                    lanes[feature as usize % LANES] += value * weights[feature as usize];
                }
                vector::add_lanes(lanes)
            }
        }
    }

    /// The dot product in whatever order is fastest, for solvers whose answers are checked later.
    #[inline(always)]
    pub(crate) fn quick_dot(self, weights: &[f64]) -> f64 {
        let Self::Sparse { indices, values } = self else { return self.dot(weights) };
        let ((index_chunks, index_rest), (value_chunks, value_rest)) =
            (indices.as_chunks::<4>(), values.as_chunks::<4>());
        let mut sums = [0.0; 4];
        for (indices, values) in index_chunks.iter().zip(value_chunks) {
            for lane in 0..4 {
                sums[lane] += values[lane] * weights[indices[lane] as usize];
            }
        }
        for (&feature, value) in index_rest.iter().zip(value_rest) {
            sums[0] += value * weights[feature as usize];
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    /// `target += factor · row`
    #[inline(always)]
    pub fn add_to(self, target: &mut [f64], factor: f64) {
        match self {
            Self::Dense(values) => vector::add_scaled(target, factor, values),
            sparse => sparse.for_each(|feature, value| target[feature] += factor * value),
        }
    }

    /// The row with its zeros written out.
    #[inline(always)]
    pub fn to_vec(self, features: usize) -> Vec<f64> {
        let mut dense = vec![0.0; features];
        self.add_to(&mut dense, 1.0);
        dense
    }

    #[inline(always)]
    pub(crate) fn squared_norm(self) -> f64 {
        vector::dot(self.values(), self.values())
    }

    /// Calls `change` with each stored value and that feature's entry of `target`.
    #[inline(always)]
    pub(crate) fn update<T>(self, target: &mut [T], change: impl Fn(&mut T, f64)) {
        match self {
            Self::Dense(values) => {
                for (entry, &value) in target.iter_mut().zip(values) {
                    change(entry, value);
                }
            }
            sparse => sparse.for_each(|feature, value| change(&mut target[feature], value)),
        }
    }

    /// The value of a feature.
    pub(crate) fn get(self, feature: u32) -> f64 {
        match self {
            Self::Dense(values) => values[feature as usize],
            Self::Sparse { indices, values } => {
                indices.binary_search(&feature).map_or(0.0, |place| values[place])
            }
        }
    }

    /// A sparse row from its `place`th stored value on.
    #[inline(always)]
    pub(crate) fn sparse_tail(self, place: usize) -> Self {
        match self {
            Self::Dense(_) => unreachable!("a dense row's values are numbered by their places"),
            Self::Sparse { indices, values } => {
                Self::Sparse { indices: &indices[place..], values: &values[place..] }
            }
        }
    }

    /// Asks for the row's first values to be brought into the cache.
    #[inline(always)]
    pub(crate) fn prefetch(self) {
        simd::prefetch(self.values());
        if let Self::Sparse { indices, .. } = self {
            simd::prefetch(indices);
        }
    }

    /// Σ|wⱼxⱼ|, which bounds the rounding error of [`Self::dot`].
    #[inline(always)]
    pub(crate) fn absolute_dot(self, weights: &[f64]) -> f64 {
        match self {
            Self::Dense(values) => vector::sum_of([values, weights], |[x, w]| (x * w).abs()),
            sparse => {
                let mut sum = 0.0;
                sparse.for_each(|feature, value| sum += (value * weights[feature]).abs());
                sum
            }
        }
    }
}

impl<'a> From<&'a [f64]> for Row<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self::Dense(values)
    }
}

impl<'a, const N: usize> From<&'a [f64; N]> for Row<'a> {
    fn from(values: &'a [f64; N]) -> Self {
        Self::Dense(values)
    }
}
