//! Rows as a file gave them.

use marginlab_core::Matrix;

/// Rows with their classes and weights, and where their values are missing. Those are filled in
/// only once it is known which rows are for training.
#[derive(Clone, Debug, PartialEq)]
pub struct Examples<'a> {
    /// The rows, with a stored zero for each missing value.
    pub matrix: Matrix<'a>,
    /// Each row's place in [`Classes::names`](super::Classes::names): of two, 0 is the negative
    /// class and 1 the positive. Rows without labels have 0.
    pub classes: Vec<u32>,
    /// Each row's weight, if a column gave them.
    pub weights: Option<Vec<f64>>,
    /// The row and the feature of each missing value, in order.
    pub gaps: Vec<(usize, usize)>,
}

impl Examples<'_> {
    /// A copy of the given rows, in the given order.
    ///
    /// # Panics
    /// If `rows` is empty or names a row that does not exist.
    pub fn select(&self, rows: &[usize]) -> Examples<'static> {
        let gaps = rows.iter().enumerate().flat_map(|(new, &old)| {
            let from_here = &self.gaps[self.gaps.partition_point(|gap| gap.0 < old)..];
            from_here.iter().take_while(move |gap| gap.0 == old).map(move |gap| (new, gap.1))
        });
        let weights = self.weights.as_ref();
        Examples {
            matrix: self.matrix.select(rows),
            classes: rows.iter().map(|&row| self.classes[row]).collect(),
            weights: weights.map(|weights| rows.iter().map(|&row| weights[row]).collect()),
            gaps: gaps.collect(),
        }
    }
}
