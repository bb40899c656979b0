use crate::data::expect_length;
use crate::{DatasetView, Error, Label, Matrix, Row, vector};

const WRONG_LENGTH: &str = "a row needs one feature for each weight of the plane";

/// The plane w·x + b = 0, as a classifier.
///
/// Rows must have one feature for each weight. [`Self::try_score`] and [`Self::try_scores`] refuse
/// others with an error, and the other methods panic on them.
///
/// ```
/// use marginlab_core::{Dataset, Hyperplane, Label::*};
///
/// let plane = Hyperplane::new([1.0, 1.0], -3.0);
/// assert_eq!(plane.score(&[2.0, 3.0]), 2.0);
/// assert_eq!(plane.predict(&[1.0, 1.0]), Negative);
///
/// let data = Dataset::from_rows([([2.0, 3.0], Positive), ([1.0, 1.0], Negative)])?;
/// assert_eq!(plane.functional_margin(&data), 1.0);
/// assert_eq!(plane.geometric_margin(&data), Some(1.0 / 2f64.sqrt()));
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Hyperplane {
    /// w, one weight for each feature.
    pub weights: Vec<f64>,
    /// b, the negative of a threshold.
    pub bias: f64,
}

/// A [`Hyperplane`] whose weights are borrowed, for [`Matrix::scores_by`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HyperplaneView<'a> {
    /// w
    pub weights: &'a [f64],
    /// b
    pub bias: f64,
}

impl HyperplaneView<'_> {
    /// w·x + b, for a row of the right length.
    #[inline(always)]
    pub(crate) fn score(self, row: Row) -> f64 {
        row.dot(self.weights) + self.bias
    }

    /// ‖w‖
    pub fn norm(self) -> f64 {
        vector::norm(self.weights)
    }

    /// As [`Hyperplane::try_scores`].
    ///
    /// # Errors
    /// As there.
    pub fn try_scores(self, rows: &Matrix) -> Result<Vec<f64>, Error> {
        expect_length(self.weights.len(), rows.features())?;
        let mut scores = rows.products(self.weights);
        scores.iter_mut().for_each(|score| *score += self.bias);
        Ok(scores)
    }
}

impl Hyperplane {
    /// The plane with these weights and this bias.
    pub fn new(weights: impl Into<Vec<f64>>, bias: f64) -> Self {
        let weights = weights.into();
        Self { weights, bias }
    }

    /// All zeros: where the perceptron starts.
    pub fn zero(features: usize) -> Self {
        Self::new(vec![0.0; features], 0.0)
    }

    /// The same plane, borrowed.
    #[inline(always)]
    pub fn view(&self) -> HyperplaneView<'_> {
        HyperplaneView { weights: &self.weights, bias: self.bias }
    }

    /// w·x + b
    #[inline(always)]
    pub fn score<'a>(&self, row: impl Into<Row<'a>>) -> f64 {
        self.try_score(row).expect(WRONG_LENGTH)
    }

    /// w·x + b, for a row of unknown length.
    ///
    /// # Errors
    /// If a dense row has another length than w, or a sparse one has a feature past its end.
    #[inline(always)]
    pub fn try_score<'a>(&self, row: impl Into<Row<'a>>) -> Result<f64, Error> {
        let (row, expected) = (row.into(), self.weights.len());
        let found = match row {
            Row::Dense(values) => values.len(),
            Row::Sparse { indices, .. } => {
                indices.last().map_or(expected, |&last| expected.max(last as usize + 1))
            }
        };
        expect_length(expected, found)?;
        Ok(self.view().score(row))
    }

    /// Positive where the score is above zero, otherwise negative.
    #[inline(always)]
    pub fn predict<'a>(&self, row: impl Into<Row<'a>>) -> Label {
        Label::of(self.score(row))
    }

    /// The score of every row.
    pub fn scores(&self, rows: &Matrix) -> Vec<f64> {
        self.try_scores(rows).expect(WRONG_LENGTH)
    }

    /// The score of every row, for rows of unknown length.
    ///
    /// # Errors
    /// Unless the rows have one feature for each weight.
    pub fn try_scores(&self, rows: &Matrix) -> Result<Vec<f64>, Error> {
        self.view().try_scores(rows)
    }

    /// y·score of every row: its functional margin.
    pub fn margins(&self, data: &DatasetView) -> Vec<f64> {
        let mut margins = self.scores(data);
        for (margin, label) in margins.iter_mut().zip(data.labels()) {
            *margin *= label.sign();
        }
        margins
    }

    /// The number of rows whose label is not the predicted one.
    pub fn errors(&self, data: &DatasetView) -> usize {
        let predictions = self.scores(data).into_iter().map(Label::of);
        predictions.zip(data.labels()).filter(|(a, b)| a != *b).count()
    }

    /// The least y·score over the rows. It is positive if and only if the plane separates them.
    pub fn functional_margin(&self, data: &DatasetView) -> f64 {
        self.margins(data).into_iter().fold(f64::INFINITY, f64::min)
    }

    /// The functional margin over ‖w‖: a signed distance. There is none where w = 0.
    pub fn geometric_margin(&self, data: &DatasetView) -> Option<f64> {
        Some(self.functional_margin(data) / self.norm()).filter(|margin| margin.is_finite())
    }

    /// The same plane, scaled to a functional margin of 1. Only a separating plane has one.
    pub fn canonical(&self, data: &DatasetView) -> Option<Self> {
        let margin = self.functional_margin(data);
        let weights: Vec<f64> = self.weights.iter().map(|weight| weight / margin).collect();
        Some(Self::new(weights, self.bias / margin)).filter(|p| margin > 0.0 && p.is_finite())
    }

    /// ‖w‖
    pub fn norm(&self) -> f64 {
        self.view().norm()
    }

    /// ‖(b, w)‖: the norm among lifted rows (1, x).
    pub fn lifted_norm(&self) -> f64 {
        self.norm().hypot(self.bias)
    }

    /// (b, w)·(b′, w′): the dot product among lifted rows.
    pub fn lifted_dot(&self, other: &Self) -> f64 {
        vector::dot(&self.weights, &other.weights) + self.bias * other.bias
    }

    /// The same plane with w and b multiplied by `factor`.
    pub fn scaled(mut self, factor: f64) -> Self {
        vector::scale(&mut self.weights, factor);
        self.bias *= factor;
        self
    }

    /// Adds `factor` times the lifted row (1, x).
    #[inline(always)]
    pub(crate) fn add(&mut self, row: Row, factor: f64) {
        row.add_to(&mut self.weights, factor);
        self.bias += factor;
    }

    /// Adds `factor` times another plane.
    #[inline(always)]
    pub(crate) fn add_scaled(&mut self, factor: f64, other: &Self) {
        vector::add_scaled(&mut self.weights, factor, &other.weights);
        self.bias += factor * other.bias;
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.bias.is_finite() && vector::largest_magnitude(&self.weights).is_finite()
    }
}
