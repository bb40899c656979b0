//! New matrices made from old ones.

use super::matrix::Pattern;
use super::{Matrix, Row};
use crate::simd::vectorized;
use crate::{Error, vector};

impl Matrix<'_> {
    /// A copy of the given rows, in the given order.
    ///
    /// # Panics
    /// If `rows` is empty or names a row that does not exist.
    pub fn select(&self, rows: &[usize]) -> Matrix<'static> {
        assert!(!rows.is_empty(), "a matrix has at least one row");
        let stored: usize = rows.iter().map(|&row| self.row(row).values().len()).sum();
        // Solvers add a summary row for each class.
        let mut subset = self.empty(self.is_sparse(), stored + 2 * self.features);
        for &row in rows {
            subset.append(self.row(row));
        }
        subset
    }

    /// The same rows with their zeros written out.
    ///
    /// # Errors
    /// If that passes the limit on stored values.
    pub fn to_dense(&self) -> Result<Matrix<'static>, Error> {
        let size = self.rows().saturating_mul(self.features);
        Self::check_size(self.features, size)?;
        let mut values = vec![0.0; size];
        for index in 0..self.rows {
            self.row(index).add_to(&mut values[index * self.features..], 1.0);
        }
        Ok(Matrix {
            rows: self.rows,
            features: self.features,
            values: values.into(),
            pattern: None,
            largest: self.largest,
        })
    }

    /// The same rows with their zeros left out.
    pub fn to_sparse(&self) -> Matrix<'static> {
        let mut sparse = self.empty(true, self.values.len() / 4);
        vectorized(
            #[inline(always)]
            || {
                for index in 0..self.rows {
                    sparse.append(self.row(index));
                }
            },
        );
        sparse
    }

    /// Replaces each stored value by `change(row, feature, value)`, in order.
    ///
    /// # Errors
    /// If a new value is one that construction refuses.
    pub fn map_values(self, change: impl FnMut(usize, usize, f64) -> f64) -> Result<Self, Error> {
        self.map_unchecked(change).checked()
    }

    pub(crate) fn map_unchecked(
        mut self,
        mut change: impl FnMut(usize, usize, f64) -> f64,
    ) -> Self {
        let values = self.values.to_mut();
        for row in 0..self.rows {
            if let Some(Pattern { starts, indices }) = &self.pattern {
                let range = starts[row]..starts[row + 1];
                for (value, &feature) in values[range.clone()].iter_mut().zip(&indices[range]) {
                    *value = change(row, feature as usize, *value);
                }
            } else {
                let values = &mut values[row * self.features..][..self.features];
                for (feature, value) in values.iter_mut().enumerate() {
                    *value = change(row, feature, *value);
                }
            }
        }
        Self::unchecked(self.rows, self.features, self.values, self.pattern)
    }

    /// The rows less `origin`, stored sparsely if asked. Sparse rows stay so, and gain an entry wherever `origin` is not zero.
    pub(crate) fn translated(&self, origin: &[f64], sparse: bool) -> Matrix<'static> {
        let capacity = if sparse == self.is_sparse() { self.values.len() } else { 0 };
        let mut moved = self.empty(sparse || self.is_sparse(), capacity);
        moved.largest += vector::largest_magnitude(origin);
        let offsets: Vec<_> = (0u32..).zip(origin).filter(|(_, x)| **x != 0.0).collect();
        let (mut entries, mut indices, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for row in (0..self.rows).map(|index| self.row(index)) {
            values.clear();
            if let Row::Dense(row) = row {
                values.extend(row.iter().zip(origin).map(|(x, origin)| x - origin));
                moved.append(Row::Dense(&values));
                continue;
            }
            indices.clear();
            entries.clear();
            entries.extend(offsets.iter().map(|&(feature, x)| (feature, -x)));
            row.for_each(|feature, x| entries.push((feature as u32, x)));
            entries.sort_by_key(|entry| entry.0);
            for feature in entries.chunk_by(|a, b| a.0 == b.0) {
                indices.push(feature[0].0);
                values.push(feature.iter().map(|entry| entry.1).sum());
            }
            let (indices, values) = (&indices[..], &values[..]);
            moved.append(Row::Sparse { indices, values });
        }
        moved
    }

    /// Leaves out the features that no sparse row has, and returns those that are left.
    pub(super) fn drop_unused_features(&mut self) -> Option<Vec<u32>> {
        let pattern = self.pattern.as_mut()?;
        let mut renumbered = vec![0u32; self.features];
        let mut used = Vec::new();
        for &feature in pattern.indices.iter() {
            if std::mem::replace(&mut renumbered[feature as usize], 1) == 0 {
                used.push(feature);
            }
        }
        used.sort_unstable();
        for (new, &old) in (0..).zip(&used) {
            renumbered[old as usize] = new;
        }
        for feature in pattern.indices.to_mut() {
            *feature = renumbered[*feature as usize];
        }
        self.features = used.len();
        Some(used)
    }

    /// Sparse rows of just these features, which must rise.
    pub(crate) fn select_features(&self, features: &[u32]) -> Matrix<'static> {
        let mut renumbered = vec![u32::MAX; self.features];
        (0..).zip(features).for_each(|(new, &old)| renumbered[old as usize] = new);
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..self.rows {
            self.row(row).for_each(|feature, x| {
                if renumbered[feature] != u32::MAX {
                    indices.push(renumbered[feature]);
                    values.push(x);
                }
            });
            starts.push(values.len());
        }
        let pattern = Some(Pattern { starts: starts.into(), indices: indices.into() });
        Matrix {
            rows: self.rows,
            features: features.len(),
            values: values.into(),
            pattern,
            largest: self.largest,
        }
    }

    /// The values of dense rows, one row after another.
    pub(crate) fn dense_values(&self) -> Option<&[f64]> {
        self.pattern.is_none().then_some(&self.values[..])
    }

    /// Room for rows like these.
    fn empty(&self, sparse: bool, capacity: usize) -> Matrix<'static> {
        let pattern = sparse.then(|| Pattern {
            starts: vec![0].into(),
            indices: Vec::with_capacity(capacity).into(),
        });
        let values = Vec::with_capacity(capacity).into();
        Matrix { rows: 0, features: self.features, values, pattern, largest: self.largest }
    }

    /// Adds a row, which must be dense if the others are.
    pub(crate) fn push(&mut self, row: Row) {
        self.largest = self.largest.max(vector::largest_magnitude(row.values()));
        self.append(row);
    }

    /// The same for a row whose values are within `largest`.
    #[inline(always)]
    fn append(&mut self, row: Row) {
        self.rows += 1;
        let Some(pattern) = &mut self.pattern else {
            return self.values.to_mut().extend_from_slice(row.values());
        };
        if let Row::Sparse { indices, values } = row {
            pattern.indices.to_mut().extend_from_slice(indices);
            self.values.to_mut().extend_from_slice(values);
        } else {
            let (indices, values) = (pattern.indices.to_mut(), self.values.to_mut());
            for (chunk, first) in
                row.values().chunks(u64::BITS as usize).zip((0..).step_by(u64::BITS as usize))
            {
                // A mask first, since a branch on each value would often be mispredicted.
                let mut stored = chunk
                    .iter()
                    .enumerate()
                    .fold(0, |mask, (place, &x)| mask | u64::from(x != 0.0) << place);
                while stored != 0 {
                    indices.push(first + stored.trailing_zeros());
                    values.push(chunk[stored.trailing_zeros() as usize]);
                    stored &= stored - 1;
                }
            }
        }
        pattern.starts.to_mut().push(self.values.len());
    }
}
