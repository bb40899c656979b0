use std::borrow::Cow;

use super::{LARGEST_VALUE, MAX_FEATURES, MAX_VALUES, Row, SMALLEST_SCALE, expect_length};
use crate::simd::{self, vectorized};
use crate::{Error, vector};

/// Speed only. Where the mean sparse row is longer than this, so many cache lines of a row's indices
/// are fetched ahead.
const SHORT_ROW: usize = 12;
const LONG_ROW_LINES: usize = 4;

/// At least one row of finite features, dense or sparse, borrowed or owned.
///
/// ```
/// use marginlab_core::{Hyperplane, Matrix};
///
/// let values = [1.0, 0.0, 0.0, 2.0];
/// let borrowed = Matrix::dense(2, 2, &values[..])?;
/// assert_eq!(Hyperplane::new([1.0, 1.0], -1.5).scores(&borrowed), [-0.5, 0.5]);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Matrix<'a> {
    pub(super) rows: usize,
    pub(super) features: usize,
    pub(super) values: Cow<'a, [f64]>,
    pub(super) pattern: Option<Pattern<'a>>,
    /// No value has a greater magnitude.
    pub(super) largest: f64,
}

impl PartialEq for Matrix<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.rows, self.features, &self.values, &self.pattern)
            == (other.rows, other.features, &other.values, &other.pattern)
    }
}

/// Where the values of sparse rows stand.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pattern<'a> {
    pub starts: Cow<'a, [usize]>,
    pub indices: Cow<'a, [u32]>,
}

/// Rows that are known to be sparse, for loops that are too short to ask each time.
#[derive(Clone, Copy)]
pub(crate) struct SparseRows<'a> {
    starts: &'a [usize],
    indices: &'a [u32],
    values: &'a [f64],
}

impl<'a> SparseRows<'a> {
    #[inline(always)]
    pub fn row(self, index: usize) -> Row<'a> {
        let range = self.starts[index]..self.starts[index + 1];
        Row::Sparse { indices: &self.indices[range.clone()], values: &self.values[range] }
    }

    /// Asks for a row's first values to be brought into the cache. Their number is fixed, since a
    /// branch on it would be mispredicted.
    #[inline(always)]
    pub fn prefetch(self, index: usize) {
        let start = self.starts[index];
        let (values, indices) = (&self.values[start..], &self.indices[start..]);
        if self.values.len() > SHORT_ROW * self.starts.len() {
            simd::prefetch_lines(values, 2 * LONG_ROW_LINES);
            simd::prefetch_lines(indices, LONG_ROW_LINES);
        } else {
            simd::prefetch_lines(values, 1);
            simd::prefetch_lines(indices, 1);
        }
    }
}

impl<'a> Matrix<'a> {
    /// Dense rows, one after another in `values`.
    ///
    /// # Errors
    /// If there are no rows, the lengths disagree, a limit is passed, or a value is not finite or
    /// is too large to square safely.
    pub fn dense(
        rows: usize,
        features: usize,
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Result<Self, Error> {
        let values = values.into();
        expect_length(features.saturating_mul(rows), values.len())?;
        Self::unchecked(rows, features, values, None).checked()
    }

    /// Sparse rows in compressed form: row `i` holds the entries `starts[i]..starts[i + 1]` of
    /// `indices` and `values`.
    ///
    /// # Errors
    /// As [`Self::dense`], and if a row's indices do not rise or reach `features`.
    pub fn sparse(
        features: usize,
        starts: impl Into<Cow<'a, [usize]>>,
        indices: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Result<Self, Error> {
        let (starts, indices, values) = (starts.into(), indices.into(), values.into());
        let rows = starts.len().checked_sub(1).ok_or(Error::NoRows)?;
        expect_length(indices.len(), values.len())?;
        expect_length(starts[rows].saturating_sub(starts[0]), values.len())?;
        for (row, range) in starts.windows(2).enumerate() {
            let valid = indices.get(range[0]..range[1]).is_some_and(|indices| {
                indices.is_sorted_by(|a, b| a < b)
                    && indices.last().is_none_or(|&last| (last as usize) < features)
            });
            if !valid {
                return Err(Error::Indices { row, features });
            }
        }
        Self::unchecked(rows, features, values, Some(Pattern { starts, indices })).checked()
    }

    /// Refuses a size past the limits, so that callers can ask before they allocate.
    ///
    /// # Errors
    /// Past [`MAX_FEATURES`] or [`MAX_VALUES`].
    pub fn check_size(features: usize, values: usize) -> Result<(), Error> {
        if features > MAX_FEATURES {
            Err(Error::TooManyFeatures(features))
        } else if values > MAX_VALUES {
            Err(Error::TooManyValues(values))
        } else {
            Ok(())
        }
    }

    pub(super) fn unchecked(
        rows: usize,
        features: usize,
        values: Cow<'a, [f64]>,
        pattern: Option<Pattern<'a>>,
    ) -> Self {
        let largest = vectorized(
            #[inline(always)]
            || vector::largest_magnitude(&values),
        );
        Self { rows, features, values, pattern, largest }
    }

    pub(super) fn checked(self) -> Result<Self, Error> {
        if self.rows == 0 {
            return Err(Error::NoRows);
        }
        Self::check_size(self.features, self.values.len())?;
        let largest = self.largest;
        if 0.0 < largest && largest < SMALLEST_SCALE {
            return Err(Error::TooSmall(largest));
        }
        let mut fault = None;
        if largest.is_nan() || largest > LARGEST_VALUE {
            for row in 0..self.rows() {
                self.row(row).for_each(|feature, value| {
                    if value.is_nan() || value.abs() > LARGEST_VALUE {
                        fault.get_or_insert(Error::Value { row, feature, value });
                    }
                });
            }
        }
        fault.map_or(Ok(self), Err)
    }

    /// The number of rows.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of features, without the lifted coordinate.
    #[inline(always)]
    pub fn features(&self) -> usize {
        self.features
    }

    /// The number of values in memory.
    pub fn stored_values(&self) -> usize {
        self.values.len()
    }

    /// Whether zeros are left out of storage.
    #[inline(always)]
    pub fn is_sparse(&self) -> bool {
        self.pattern.is_some()
    }

    /// The features of row `index`.
    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        match self.sparse_rows() {
            None => Row::Dense(&self.values[index * self.features..][..self.features]),
            Some(rows) => rows.row(index),
        }
    }

    #[inline(always)]
    pub(crate) fn sparse_rows(&self) -> Option<SparseRows<'_>> {
        let Pattern { starts, indices } = self.pattern.as_ref()?;
        Some(SparseRows { starts, indices, values: &self.values })
    }

    /// The same rows, borrowed.
    pub fn view(&self) -> Matrix<'_> {
        let pattern = self.pattern.as_ref().map(|pattern| Pattern {
            starts: Cow::Borrowed(&pattern.starts),
            indices: Cow::Borrowed(&pattern.indices),
        });
        Matrix {
            rows: self.rows,
            features: self.features,
            values: Cow::Borrowed(&self.values),
            pattern,
            largest: self.largest,
        }
    }

    /// The same rows, copied if they were borrowed.
    pub fn into_owned(self) -> Matrix<'static> {
        let pattern = self.pattern.map(|pattern| Pattern {
            starts: pattern.starts.into_owned().into(),
            indices: pattern.indices.into_owned().into(),
        });
        Matrix {
            rows: self.rows,
            features: self.features,
            values: self.values.into_owned().into(),
            pattern,
            largest: self.largest,
        }
    }

    /// The most values that a row stores, and a bound on any row's norm.
    pub(crate) fn row_limits(&self) -> (usize, f64) {
        let lengths =
            |pattern: &Pattern| pattern.starts.windows(2).map(|row| row[1] - row[0]).max();
        let longest = self.pattern.as_ref().and_then(lengths).unwrap_or(self.features);
        (longest, self.largest * (longest as f64).sqrt())
    }

    /// `measure` of each row's number, with the wide instructions.
    pub(crate) fn each_row(&self, measure: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut results = vec![0.0; self.rows()];
        vectorized(
            #[inline(always)]
            || {
                for (index, result) in results.iter_mut().enumerate() {
                    *result = measure(index);
                }
            },
        );
        results
    }

    /// Each row's dot product with `weights`.
    pub(crate) fn products(&self, weights: &[f64]) -> Vec<f64> {
        if !self.is_sparse() {
            return simd::products(self.rows, &self.values, None, weights);
        }
        self.each_row(
            #[inline(always)]
            |index| self.row(index).dot(weights),
        )
    }

    /// The same, summed in whatever order is fastest.
    pub(crate) fn quick_products(&self, weights: &[f64]) -> Vec<f64> {
        if !self.is_sparse() {
            return self.products(weights);
        }
        self.each_row(
            #[inline(always)]
            |index| self.row(index).quick_dot(weights),
        )
    }

    /// The same for the `chosen` rows.
    #[inline(always)]
    pub(crate) fn quick_products_of(&self, chosen: &[usize], weights: &[f64]) -> Vec<f64> {
        match self.sparse_rows() {
            None => simd::products(self.rows, &self.values, Some(chosen), weights),
            Some(rows) => {
                let mut products = vec![0.0; chosen.len()];
                for (product, &row) in products.iter_mut().zip(chosen) {
                    *product = rows.row(row).quick_dot(weights);
                }
                products
            }
        }
    }

    /// Each row's squared norm.
    pub(crate) fn squared_norms(&self) -> Vec<f64> {
        if !self.is_sparse() {
            return simd::squared_norms(self.rows, &self.values);
        }
        self.each_row(
            #[inline(always)]
            |index| self.row(index).squared_norm(),
        )
    }
}
