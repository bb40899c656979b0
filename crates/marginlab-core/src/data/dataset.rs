use std::borrow::Cow;
use std::ops::Deref;

use super::{LARGEST_VALUE, Label, Matrix, Row, expect_length};
use crate::simd::{self, vectorized};
use crate::{Error, Hyperplane};

/// A [`DatasetView`] that borrows nothing.
///
/// ```
/// use marginlab_core::{Dataset, Label::*};
///
/// let dense = Dataset::from_rows([([0.0, 2.0], Positive), ([1.0, 0.0], Negative)])?;
/// let sparse = Dataset::sparse(2, vec![0, 1, 2], vec![1, 0], vec![2.0, 1.0], vec![Positive, Negative])?;
/// assert_eq!(sparse.to_dense()?, dense);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
pub type Dataset = DatasetView<'static>;

/// A [`Matrix`] with a [`Label`] for each row, and perhaps a weight. Each of the three may be
/// borrowed, so that many labellings can share one matrix. It has all the matrix's methods.
///
/// ```
/// use marginlab_core::{DatasetView, Label::*, Matrix};
///
/// let matrix = Matrix::dense(3, 1, vec![1.0, 2.0, 3.0])?;
/// let first = DatasetView::new(matrix.view(), vec![Positive, Negative, Negative])?;
/// let last = DatasetView::new(matrix.view(), vec![Negative, Negative, Positive])?;
/// assert_eq!(first.row(2), last.row(2));
/// assert_eq!(last.with_weights(vec![1.0, 1.0, 2.0])?.weight(2), 2.0);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct DatasetView<'a> {
    matrix: Matrix<'a>,
    labels: Cow<'a, [Label]>,
    weights: Option<Cow<'a, [f64]>>,
}

impl<'a> Deref for DatasetView<'a> {
    type Target = Matrix<'a>;

    #[inline(always)]
    fn deref(&self) -> &Matrix<'a> {
        &self.matrix
    }
}

impl<'a> DatasetView<'a> {
    /// The rows with these labels.
    ///
    /// # Errors
    /// Unless there is one label for each row.
    pub fn new(matrix: Matrix<'a>, labels: impl Into<Cow<'a, [Label]>>) -> Result<Self, Error> {
        let labels = labels.into();
        expect_length(matrix.rows(), labels.len())?;
        Ok(Self { matrix, labels, weights: None })
    }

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

    /// Labelled rows, as for [`Matrix::dense`].
    ///
    /// # Errors
    /// As there.
    pub fn dense(features: usize, values: Vec<f64>, labels: Vec<Label>) -> Result<Self, Error> {
        Self::new(Matrix::dense(labels.len(), features, values)?, labels)
    }

    /// Labelled rows, as for [`Matrix::sparse`].
    ///
    /// # Errors
    /// As there, and unless there is one label for each row.
    pub fn sparse(
        features: usize,
        starts: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f64>,
        labels: Vec<Label>,
    ) -> Result<Self, Error> {
        Self::new(Matrix::sparse(features, starts, indices, values)?, labels)
    }

    /// The same rows, each counting as often as its weight says.
    ///
    /// # Errors
    /// Unless each row has a finite weight of at least 0, and one weight is above 0.
    pub fn with_weights(self, weights: impl Into<Cow<'a, [f64]>>) -> Result<Self, Error> {
        let weights = weights.into();
        expect_length(self.rows(), weights.len())?;
        if let Some(row) = weights.iter().position(|weight| !(0.0..=LARGEST_VALUE).contains(weight))
        {
            return Err(Error::Weight { row, weight: weights[row] });
        }
        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::NoWeight);
        }
        Ok(Self { weights: Some(weights), ..self })
    }

    /// Dense rows that the crate has derived from checked ones.
    pub(crate) fn unchecked(features: usize, values: Vec<f64>, labels: Vec<Label>) -> Self {
        let matrix = Matrix::unchecked(labels.len(), features, values.into(), None);
        Self { matrix, labels: labels.into(), weights: None }
    }

    /// The rows alone.
    pub fn matrix(&self) -> &Matrix<'a> {
        &self.matrix
    }

    /// The same, by value.
    pub fn into_matrix(self) -> Matrix<'a> {
        self.matrix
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

    /// Every row's weight, if they were given.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The weight of row `index`: 1 unless weights were given.
    #[inline(always)]
    pub fn weight(&self, index: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[index])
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
        let first = self.labels[0];
        if self.labels.contains(&first.flipped()) { None } else { Some(first) }
    }

    /// The same rows, labels and weights, borrowed.
    pub fn view(&self) -> DatasetView<'_> {
        DatasetView {
            matrix: self.matrix.view(),
            labels: Cow::Borrowed(&self.labels),
            weights: self.weights().map(Cow::Borrowed),
        }
    }

    /// The same rows and labels, borrowed, each counting once.
    pub(crate) fn without_weights(&self) -> DatasetView<'_> {
        DatasetView { weights: None, ..self.view() }
    }

    /// A copy of the given rows, in the given order.
    ///
    /// # Panics
    /// If `rows` is empty or names a row that does not exist.
    pub fn select(&self, rows: &[usize]) -> Dataset {
        Dataset {
            matrix: self.matrix.select(rows),
            labels: rows.iter().map(|&row| self.labels[row]).collect(),
            weights: self.weights().map(|weights| rows.iter().map(|&row| weights[row]).collect()),
        }
    }

    /// The same rows with their zeros written out.
    ///
    /// # Errors
    /// If that passes the limit on stored values.
    pub fn to_dense(&self) -> Result<Dataset, Error> {
        Ok(self.with_matrix(self.matrix.to_dense()?))
    }

    /// The same rows with their zeros left out.
    pub fn to_sparse(&self) -> Dataset {
        self.with_matrix(self.matrix.to_sparse())
    }

    /// As [`Matrix::map_values`].
    ///
    /// # Errors
    /// As there.
    pub fn map_values(self, change: impl FnMut(usize, usize, f64) -> f64) -> Result<Self, Error> {
        Ok(Self { matrix: self.matrix.map_values(change)?, ..self })
    }

    /// These labels and weights, on as many other rows.
    pub(crate) fn with_matrix<'b>(&self, matrix: Matrix<'b>) -> DatasetView<'b> {
        debug_assert_eq!(matrix.rows(), self.rows());
        let weights = self.weights().map(|weights| weights.to_vec().into());
        DatasetView { matrix, labels: self.labels.to_vec().into(), weights }
    }

    /// The rows, and then their mirror images (−x, −y), each with half the row's weight.
    pub(crate) fn mirrored(&self) -> Dataset {
        let (count, twice) = (self.rows(), (0..self.rows()).chain(0..self.rows()));
        let matrix = self.matrix.select(&Vec::from_iter(twice.clone()));
        let labels = self.labels.iter().copied();
        Dataset {
            matrix: matrix.map_unchecked(|row, _, x| if row < count { x } else { -x }),
            labels: labels.clone().chain(labels.map(Label::flipped)).collect(),
            weights: Some(twice.map(|row| self.weight(row) / 2.0).collect()),
        }
    }

    /// Leaves out the features that no sparse row has, and returns those that are left.
    pub(crate) fn drop_unused_features(&mut self) -> Option<Vec<u32>> {
        self.matrix.drop_unused_features()
    }

    /// Adds a row of weight 1, which must be dense if the others are.
    pub(crate) fn push(&mut self, row: Row, label: Label) {
        self.matrix.push(row);
        self.labels.to_mut().push(label);
        if let Some(weights) = &mut self.weights {
            weights.to_mut().push(1.0);
        }
    }

    /// Σ α·y·(x, 1), for these rows and their α.
    pub(crate) fn signed_sum(&self, weights: impl Iterator<Item = (usize, f64)>) -> Hyperplane {
        vectorized(
            #[inline(always)]
            || {
                let mut sum = Hyperplane::zero(self.features());
                // Dense rows wait until there are four, which memory delivers faster together.
                let (mut waiting, mut count) = ([(&[][..], 0.0); 4], 0);
                for (row, alpha) in weights.filter(|&(_, alpha)| alpha != 0.0) {
                    let factor = alpha * self.sign(row);
                    sum.bias += factor;
                    match self.row(row) {
                        Row::Dense(values) => {
                            (waiting[count], count) = ((values, factor), count + 1)
                        }
                        sparse => sparse.add_to(&mut sum.weights, factor),
                    }
                    if count == waiting.len() {
                        simd::add_four(&mut sum.weights, waiting);
                        count = 0;
                    }
                }
                for &(values, factor) in &waiting[..count] {
                    Row::Dense(values).add_to(&mut sum.weights, factor);
                }
                sum
            },
        )
    }
}
