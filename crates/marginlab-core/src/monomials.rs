//! Polynomial features, under which a plane is a curved boundary.

use crate::error::require;
use crate::{Error, MAX_FEATURES, Matrix, Row};

/// Past this degree, a power of any value outside ½ to 2 leaves the range of `f64`.
const MAX_DEGREE: usize = 1000;

/// All products of one to `degree` features. They come by rising degree, and within a degree in
/// dictionary order: x₀, x₁, x₀², x₀x₁, x₁², and so on. There is no constant, since planes have a bias.
///
/// ```
/// use marginlab_core::Monomials;
///
/// let quadratic = Monomials::new(2, 2)?;
/// assert_eq!(quadratic.expand_row(&[2.0, 3.0]), [2.0, 3.0, 4.0, 6.0, 9.0]);
/// assert_eq!(quadratic.factors(3), [0, 1]);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Monomials {
    features: usize,
    degree: usize,
}

impl Monomials {
    /// The monomials of so many features, up to this degree.
    ///
    /// # Errors
    /// If `degree` is 0 or above 1,000, or there would be more than [`MAX_FEATURES`].
    pub fn new(features: usize, degree: usize) -> Result<Self, Error> {
        if degree > 0 && up_to(degree, features) > MAX_FEATURES {
            return Err(Error::TooManyMonomials { features, degree });
        }
        require((1..=MAX_DEGREE).contains(&degree), "degree", degree as f64, "from 1 to 1000")?;
        Ok(Self { features, degree })
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        up_to(self.degree, self.features)
    }

    /// The monomials of every row. Sparse rows stay sparse.
    ///
    /// # Errors
    /// If the rows have another number of features, the result would pass the limit on stored
    /// values, or a product is too large.
    pub fn expand(&self, rows: &Matrix) -> Result<Matrix<'static>, Error> {
        if rows.features() != self.features {
            return Err(Error::Shape { expected: self.features, found: rows.features() });
        }
        let each = || (0..rows.rows()).map(|index| rows.row(index));
        let lengths = each().map(|row| up_to(self.degree, row.values().len()));
        let stored = lengths.fold(0, usize::saturating_add);
        Matrix::check_size(self.count(), stored)?;
        let (mut values, mut indices) = (Vec::with_capacity(stored), Vec::new());
        if !rows.is_sparse() {
            each().for_each(|row| self.push_values(row.values(), &mut values));
            return Matrix::dense(rows.rows(), self.count(), values);
        }
        indices.reserve_exact(stored);
        let mut starts = vec![0];
        for row in each() {
            self.push_values(row.values(), &mut values);
            if let Row::Sparse { indices: features, .. } = row {
                self.push_indices(features, &mut indices);
            }
            starts.push(values.len());
        }
        Matrix::sparse(self.count(), starts, indices, values)
    }

    /// The monomials of one dense row.
    ///
    /// # Panics
    /// If it has another number of features.
    pub fn expand_row(&self, row: &[f64]) -> Vec<f64> {
        assert_eq!(row.len(), self.features, "a row needs one value for each feature");
        let mut values = Vec::with_capacity(self.count());
        self.push_values(row, &mut values);
        values
    }

    /// The features whose product is the monomial at `index`, rising, each as often as its power.
    ///
    /// # Panics
    /// If there is no such monomial.
    pub fn factors(&self, index: usize) -> Vec<usize> {
        let degree = (1..=self.degree).find(|&degree| index < up_to(degree, self.features));
        let degree = degree.expect("the index is below the count of monomials");
        let mut later = up_to(degree, self.features) - 1 - index;
        let factors = (1..=degree).rev().map(|left| {
            // The first factor is the earliest that no more than `later` monomials start after.
            let (mut low, mut high) = (0, self.features - 1);
            while low < high {
                let middle = low.midpoint(high);
                if self.starting_after(middle, left) <= later {
                    high = middle;
                } else {
                    low = middle + 1;
                }
            }
            later -= self.starting_after(low, left);
            low
        });
        factors.collect()
    }

    /// The number of monomials of exactly `degree` in the features after `feature`.
    fn starting_after(&self, feature: usize, degree: usize) -> usize {
        exactly(degree, self.features - 1 - feature)
    }

    fn push_values(&self, row: &[f64], values: &mut Vec<f64>) {
        self.push(row, values, |_, factor, rest| rest.iter_mut().for_each(|rest| *rest *= factor));
    }

    fn push_indices(&self, features: &[u32], indices: &mut Vec<u32>) {
        self.push(features, indices, |degree, feature, rest| {
            // Counting back from the end of a degree, a first factor skips those that start later.
            let later = self.starting_after(feature as usize, degree);
            let shift = (exactly(degree, self.features) - later) as u32;
            rest.iter_mut().for_each(|index| *index += shift);
        });
    }

    /// Appends `row`, and then each degree: every entry, times those monomials of the degree below
    /// that have no earlier factor, which are the last ones.
    fn push<T: Copy>(&self, row: &[T], all: &mut Vec<T>, multiply: impl Fn(usize, T, &mut [T])) {
        all.extend_from_slice(row);
        for degree in 2..=self.degree {
            let end = all.len();
            for (place, &factor) in row.iter().enumerate() {
                let start = all.len();
                all.extend_from_within(end - exactly(degree - 1, row.len() - place)..end);
                multiply(degree, factor, &mut all[start..]);
            }
        }
    }
}

/// The number of monomials of one to `degree` factors. It saturates.
fn up_to(degree: usize, features: usize) -> usize {
    multisets(degree, features) - 1
}

/// The number of monomials of exactly `degree` factors.
fn exactly(degree: usize, features: usize) -> usize {
    features.checked_sub(1).map_or(0, |others| multisets(degree, others))
}

/// C(a + b, a), or `usize::MAX` if that is near overflow.
fn multisets(a: usize, b: usize) -> usize {
    let step = |count: usize, k: usize| Some(count.checked_mul(a.max(b).checked_add(k)?)? / k);
    (1..=a.min(b)).try_fold(1, step).unwrap_or(usize::MAX)
}
