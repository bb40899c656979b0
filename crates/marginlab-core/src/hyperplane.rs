use crate::{Dataset, Label, Row, vector};

/// The plane w·x + b = 0, as a classifier.
///
/// Methods that take rows panic if a row has a feature that the plane has no weight for.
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

    /// w·x + b
    #[inline(always)]
    pub fn score<'a>(&self, row: impl Into<Row<'a>>) -> f64 {
        row.into().dot(&self.weights) + self.bias
    }

    /// Positive where the score is above zero, otherwise negative.
    #[inline(always)]
    pub fn predict<'a>(&self, row: impl Into<Row<'a>>) -> Label {
        Label::of(self.score(row))
    }

    /// The score of every row.
    pub fn scores(&self, data: &Dataset) -> Vec<f64> {
        let mut scores = data.products(&self.weights);
        scores.iter_mut().for_each(|score| *score += self.bias);
        scores
    }

    /// y·score of every row: its functional margin.
    pub fn margins(&self, data: &Dataset) -> Vec<f64> {
        let mut margins = data.products(&self.weights);
        for (margin, label) in margins.iter_mut().zip(data.labels()) {
            *margin = label.sign() * (*margin + self.bias);
        }
        margins
    }

    /// The number of rows whose label is not the predicted one.
    pub fn errors(&self, data: &Dataset) -> usize {
        let predictions = self.scores(data).into_iter().map(Label::of);
        predictions.zip(data.labels()).filter(|(a, b)| a != *b).count()
    }

    /// The least y·score over the rows. It is positive if and only if the plane separates them.
    pub fn functional_margin(&self, data: &Dataset) -> f64 {
        self.margins(data).into_iter().fold(f64::INFINITY, f64::min)
    }

    /// The functional margin over ‖w‖: a signed distance. There is none where w = 0.
    pub fn geometric_margin(&self, data: &Dataset) -> Option<f64> {
        Some(self.functional_margin(data) / self.norm()).filter(|margin| margin.is_finite())
    }

    /// The same plane, scaled to a functional margin of 1. Only a separating plane has one.
    pub fn canonical(&self, data: &Dataset) -> Option<Self> {
        let margin = self.functional_margin(data);
        let weights: Vec<f64> = self.weights.iter().map(|weight| weight / margin).collect();
        Some(Self::new(weights, self.bias / margin)).filter(|p| margin > 0.0 && p.is_finite())
    }

    /// ‖w‖
    pub fn norm(&self) -> f64 {
        vector::norm(&self.weights)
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

    pub(crate) fn is_finite(&self) -> bool {
        self.bias.is_finite() && vector::largest_magnitude(&self.weights).is_finite()
    }
}
