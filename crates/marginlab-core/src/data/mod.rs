//! Labelled rows, dense or sparse, checked once at construction.

mod row;
mod transform;

pub use row::Row;

use crate::simd::vectorized;
use crate::{Error, vector};

/// The most features in a data set.
pub const MAX_FEATURES: usize = 100_000_000;
/// The most stored values in a data set.
pub const MAX_VALUES: usize = 1_000_000_000;
/// The largest magnitude of a value. It leaves room for any score or objective within `f64`.
pub const LARGEST_VALUE: f64 = 1e120;
/// Some value must reach this, unless all are zero: a margin is no larger, and 1/margin² must fit.
pub(crate) const SMALLEST_SCALE: f64 = 1e-120;

/// The class of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i8)]
pub enum Label {
    /// y = −1
    Negative = -1,
    /// y = +1
    Positive = 1,
}

impl Label {
    /// The label that a score predicts: positive above zero, otherwise negative.
    #[inline(always)]
    pub fn of(score: f64) -> Self {
        Self::from(score > 0.0)
    }

    /// y, as −1 or +1.
    #[inline(always)]
    pub fn sign(self) -> f64 {
        f64::from(self as i8)
    }

    /// The other class.
    pub fn flipped(self) -> Self {
        Self::from(self == Self::Negative)
    }
}

impl From<bool> for Label {
    #[inline(always)]
    fn from(positive: bool) -> Self {
        if positive { Self::Positive } else { Self::Negative }
    }
}

/// At least one row of finite features, each with a [`Label`].
///
/// ```
/// use marginlab_core::{Dataset, Label::*};
///
/// let dense = Dataset::from_rows([([0.0, 2.0], Positive), ([1.0, 0.0], Negative)])?;
/// let sparse = Dataset::sparse(2, vec![0, 1, 2], vec![1, 0], vec![2.0, 1.0], vec![Positive, Negative])?;
/// assert_eq!(sparse.to_dense()?, dense);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    features: usize,
    values: Vec<f64>,
    pattern: Option<Pattern>,
    labels: Vec<Label>,
}

/// Where the values of sparse rows stand.
#[derive(Clone, Debug, PartialEq)]
struct Pattern {
    starts: Vec<usize>,
    indices: Vec<u32>,
}

impl Dataset {
    /// Dense rows, given one by one.
    ///
    /// # Errors
    /// As [`Self::dense`], and if the rows differ in length.
    pub fn from_rows<R: AsRef<[f64]>>(
        rows: impl IntoIterator<Item = (R, Label)>,
    ) -> Result<Self, Error> {
        let (mut width, mut values, mut labels) = (None, Vec::new(), Vec::new());
        for (row, label) in rows {
            let row = row.as_ref();
            expect_length(*width.get_or_insert(row.len()), row.len())?;
            values.extend_from_slice(row);
            labels.push(label);
        }
        Self::dense(width.unwrap_or(0), values, labels)
    }

    /// Dense rows, one after another in `values`.
    ///
    /// # Errors
    /// If there are no rows, the lengths disagree, a limit is passed, or a value is not finite or
    /// is too large to square safely.
    pub fn dense(features: usize, values: Vec<f64>, labels: Vec<Label>) -> Result<Self, Error> {
        expect_length(features.saturating_mul(labels.len()), values.len())?;
        Self::unchecked(features, values, labels).checked()
    }

    /// Sparse rows in compressed form: row `i` holds the entries `starts[i]..starts[i + 1]` of
    /// `indices` and `values`.
    ///
    /// # Errors
    /// As [`Self::dense`], and if a row's indices do not rise or reach `features`.
    pub fn sparse(
        features: usize,
        starts: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f64>,
        labels: Vec<Label>,
    ) -> Result<Self, Error> {
        expect_length(labels.len() + 1, starts.len())?;
        expect_length(indices.len(), values.len())?;
        expect_length(starts[labels.len()].saturating_sub(starts[0]), values.len())?;
        for (row, range) in starts.windows(2).enumerate() {
            let valid = indices.get(range[0]..range[1]).is_some_and(|indices| {
                indices.is_sorted_by(|a, b| a < b)
                    && indices.last().is_none_or(|&last| (last as usize) < features)
            });
            if !valid {
                return Err(Error::Indices { row, features });
            }
        }
        Self {
            pattern: Some(Pattern { starts, indices }),
            ..Self::unchecked(features, values, labels)
        }
        .checked()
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

    /// Dense rows that the crate has derived from checked ones.
    pub(crate) fn unchecked(features: usize, values: Vec<f64>, labels: Vec<Label>) -> Self {
        Self { features, values, pattern: None, labels }
    }

    fn checked(self) -> Result<Self, Error> {
        if self.labels.is_empty() {
            return Err(Error::NoRows);
        }
        Self::check_size(self.features, self.values.len())?;
        let largest = vectorized(
            #[inline(always)]
            || vector::largest_magnitude(&self.values),
        );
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
        self.labels.len()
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
        match &self.pattern {
            None => Row::Dense(&self.values[index * self.features..][..self.features]),
            Some(Pattern { starts, indices }) => {
                let range = starts[index]..starts[index + 1];
                Row::Sparse { indices: &indices[range.clone()], values: &self.values[range] }
            }
        }
    }

    /// Every row's label.
    #[inline(always)]
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// The label of row `index`, as −1 or +1.
    #[inline(always)]
    pub fn sign(&self, index: usize) -> f64 {
        self.labels[index].sign()
    }

    /// The rows with their labels, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Row<'_>, Label)> {
        (0..self.rows()).map(|index| (self.row(index), self.labels[index]))
    }

    /// The number of rows in a class.
    pub fn count(&self, class: Label) -> usize {
        self.labels.iter().filter(|&&label| label == class).count()
    }

    /// The class of all rows, if there is only one.
    pub fn only_class(&self) -> Option<Label> {
        Some(self.labels[0]).filter(|first| !self.labels.contains(&first.flipped()))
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
        self.each_row(
            #[inline(always)]
            |index| self.row(index).dot(weights),
        )
    }

    /// Each row's squared norm.
    pub(crate) fn squared_norms(&self) -> Vec<f64> {
        self.each_row(
            #[inline(always)]
            |index| self.row(index).squared_norm(),
        )
    }

    /// Σ αᵢ yᵢ xᵢ
    pub(crate) fn signed_sum(&self, alpha: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.features];
        vectorized(
            #[inline(always)]
            || {
                for (index, &alpha) in alpha.iter().enumerate() {
                    if alpha != 0.0 {
                        self.row(index).add_to(&mut sum, alpha * self.sign(index));
                    }
                }
            },
        );
        sum
    }
}

fn expect_length(expected: usize, found: usize) -> Result<(), Error> {
    (expected == found).then_some(()).ok_or(Error::Shape { expected, found })
}
