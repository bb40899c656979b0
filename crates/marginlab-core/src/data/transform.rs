//! New data sets made from old ones.

use super::{Dataset, Label, Pattern, Row};
use crate::Error;

impl Dataset {
    /// A copy of the given rows, in the given order.
    ///
    /// # Panics
    /// If `rows` is empty or names a row that does not exist.
    pub fn select(&self, rows: &[usize]) -> Self {
        assert!(!rows.is_empty(), "a data set has at least one row");
        let stored: usize = rows.iter().map(|&row| self.row(row).values().len()).sum();
        // Solvers add a summary row for each class.
        let mut subset = Self::empty(self.features, self.is_sparse(), stored + 2 * self.features);
        for &row in rows {
            subset.push(self.row(row), self.labels[row]);
        }
        subset
    }

    /// The same rows with their zeros written out.
    ///
    /// # Errors
    /// If that passes the limit on stored values.
    pub fn to_dense(&self) -> Result<Self, Error> {
        let size = self.rows().saturating_mul(self.features);
        Self::check_size(self.features, size)?;
        let mut values = vec![0.0; size];
        for (index, (row, _)) in self.iter().enumerate() {
            row.add_to(&mut values[index * self.features..], 1.0);
        }
        Ok(Self::unchecked(self.features, values, self.labels.clone()))
    }

    /// The same rows with their zeros left out.
    pub fn to_sparse(&self) -> Self {
        let mut sparse = Self::empty(self.features, true, 0);
        self.iter().for_each(|(row, label)| sparse.push(row, label));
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
        for row in 0..self.rows() {
            if let Some(Pattern { starts, indices }) = &self.pattern {
                let range = starts[row]..starts[row + 1];
                for (value, &feature) in self.values[range.clone()].iter_mut().zip(&indices[range])
                {
                    *value = change(row, feature as usize, *value);
                }
            } else {
                let values = &mut self.values[row * self.features..][..self.features];
                for (feature, value) in values.iter_mut().enumerate() {
                    *value = change(row, feature, *value);
                }
            }
        }
        self
    }

    /// The rows less `origin`. Sparse rows gain an entry wherever `origin` is not zero.
    pub(crate) fn translated(&self, origin: &[f64]) -> Self {
        let mut moved = Self::empty(self.features, self.is_sparse(), self.values.len());
        let offsets: Vec<_> = (0u32..).zip(origin).filter(|(_, x)| **x != 0.0).collect();
        let (mut entries, mut indices, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for (row, label) in self.iter() {
            values.clear();
            if let Row::Dense(row) = row {
                values.extend(row.iter().zip(origin).map(|(x, origin)| x - origin));
                moved.push(Row::Dense(&values), label);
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
            moved.push(Row::Sparse { indices, values }, label);
        }
        moved
    }

    /// Sparse rows without the features that no row has, and the features that are left.
    pub(crate) fn without_unused_features(&self) -> Option<(Self, Vec<u32>)> {
        let mut pattern = self.pattern.clone()?;
        let mut renumbered = vec![0u32; self.features];
        let mut used = Vec::new();
        for &feature in &pattern.indices {
            if std::mem::replace(&mut renumbered[feature as usize], 1) == 0 {
                used.push(feature);
            }
        }
        used.sort_unstable();
        for (new, &old) in (0..).zip(&used) {
            renumbered[old as usize] = new;
        }
        for feature in &mut pattern.indices {
            *feature = renumbered[*feature as usize];
        }
        let compact = Self {
            pattern: Some(pattern),
            ..Self::unchecked(used.len(), self.values.clone(), self.labels.clone())
        };
        Some((compact, used))
    }

    /// The values of dense rows, one row after another.
    pub(crate) fn dense_values(&self) -> Option<&[f64]> {
        self.pattern.is_none().then_some(&self.values)
    }

    fn empty(features: usize, sparse: bool, capacity: usize) -> Self {
        let pattern =
            sparse.then(|| Pattern { starts: vec![0], indices: Vec::with_capacity(capacity) });
        Self { pattern, ..Self::unchecked(features, Vec::with_capacity(capacity), Vec::new()) }
    }

    /// Adds a row, which must be dense if the data set is.
    pub(crate) fn push(&mut self, row: Row, label: Label) {
        self.labels.push(label);
        let Some(pattern) = &mut self.pattern else {
            return self.values.extend_from_slice(row.values());
        };
        if let Row::Sparse { indices, values } = row {
            pattern.indices.extend_from_slice(indices);
            self.values.extend_from_slice(values);
        } else {
            for (feature, &value) in (0..).zip(row.values()).filter(|(_, value)| **value != 0.0) {
                pattern.indices.push(feature);
                self.values.push(value);
            }
        }
        pattern.starts.push(self.values.len());
    }
}
