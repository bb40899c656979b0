//! What is learned from the training rows before a learner sees them. In order: missing values are
//! filled with means, rounding is taken out of constant features, monomials are made, and features
//! are standardised.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow};
use marginlab_core::{DatasetView, Error, LARGEST_VALUE, Label, Matrix, Monomials};
use marginlab_io::input::Examples;

use super::scales::{self, Scales};
use super::{LearnerDeclaration, Weighting};

/// What is asked for beside the filling of missing values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preparation {
    /// The features are all monomials up to this degree.
    pub degree: u32,
    /// Whether each feature gets mean 0 and standard deviation 1.
    pub standardize: bool,
}

impl Default for Preparation {
    fn default() -> Self {
        Self { degree: 1, standardize: false }
    }
}

impl Preparation {
    /// The monomials of so many features, unless they are the features themselves.
    pub fn monomials(self, features: usize) -> Result<Option<Monomials>, Error> {
        if self.degree == 1 {
            Ok(None)
        } else {
            Monomials::new(features, self.degree as usize).map(Some)
        }
    }
}

type Standardized = Result<(Arc<Scales>, Matrix<'static>), String>;

/// Training rows, as their source has them and as a learner sees them. Rows that need no change are
/// never copied.
pub struct Prepared<'a> {
    source: &'a Examples<'a>,
    class_count: usize,
    preparation: Preparation,
    filled: Matrix<'a>,
    expanded: Option<(Monomials, Matrix<'static>)>,
    centred: OnceLock<Standardized>,
    uncentred: OnceLock<Standardized>,
}

/// The rows that a learner is given, and the scales that made them.
#[derive(Clone, Copy)]
pub(super) struct Seen<'a> {
    pub matrix: &'a Matrix<'a>,
    pub scales: Option<&'a Arc<Scales>>,
}

impl<'a> Prepared<'a> {
    /// Prepares rows of `class_count` classes, of which some may have no row here.
    pub fn new(
        source: &'a Examples<'a>,
        class_count: usize,
        preparation: Preparation,
    ) -> Result<Self> {
        let monomials = preparation.monomials(source.matrix.features())?;
        let mut filled = filled(source, || scales::means(source))?;
        let mut constants = scales::constants(&filled, source.weights.as_deref(), &[]);
        constants.retain(|constant| !constant.exact);
        if preparation.standardize {
            // Only standardising would make much of it.
            constants.extend(scales::dust(&source.matrix, source.weights.as_deref()));
            constants.sort_by_key(|constant| constant.feature);
        }
        if !constants.is_empty() {
            filled = filled.map_values(|_, feature, x| {
                let place = constants.binary_search_by_key(&feature, |constant| constant.feature);
                place.map_or(x, |place| constants[place].value)
            })?;
        }
        let expand =
            |monomials: Monomials| expanded(&monomials, &filled).map(|matrix| (monomials, matrix));
        let expanded = monomials.map(expand).transpose()?;
        let (centred, uncentred) = (OnceLock::new(), OnceLock::new());
        Ok(Self { source, class_count, preparation, filled, expanded, centred, uncentred })
    }

    /// What was asked for.
    pub fn preparation(&self) -> Preparation {
        self.preparation
    }

    /// The source's rows, with their missing values filled in.
    pub fn filled(&self) -> &Matrix<'a> {
        &self.filled
    }

    /// The monomials of those, in the source's units.
    pub fn features(&self) -> &Matrix<'a> {
        self.expanded.as_ref().map_or(&self.filled, |(_, matrix)| matrix)
    }

    /// Which monomials they are, above degree 1.
    pub fn monomials(&self) -> Option<&Monomials> {
        self.expanded.as_ref().map(|(monomials, _)| monomials)
    }

    /// Each row's class.
    pub fn classes(&self) -> &[u32] {
        &self.source.classes
    }

    /// Whether a row has any weight.
    pub(super) fn counts(&self, row: usize) -> bool {
        self.source.weights.as_ref().is_none_or(|weights| weights[row] > 0.0)
    }

    /// The number of classes.
    pub fn class_count(&self) -> usize {
        self.class_count
    }

    /// Each of the source's features' mean, which stands in for a missing value.
    pub fn means(&self) -> Vec<f64> {
        scales::means(self.source)
    }

    /// Other rows, as [`Self::features`] has the training rows.
    pub fn encode<'b>(&self, other: &'b Examples) -> Result<Matrix<'b>> {
        encoded(other, || self.means(), self.monomials())
    }

    /// The number of two-class problems: one for two classes, and otherwise one for each class.
    pub fn problems(&self) -> usize {
        if self.class_count > 2 { self.class_count } else { 1 }
    }

    /// One two-class problem, on the rows as a learner sees them, without weights.
    pub fn data(&self, problem: usize) -> Result<DatasetView<'_>> {
        self.problem(self.seen(true)?.matrix, problem, None)
    }

    /// The rows as one learner sees them.
    pub fn matrix_for(&self, learner: &LearnerDeclaration) -> Result<&Matrix<'_>> {
        Ok(self.seen_by(learner)?.matrix)
    }

    /// The first two-class problem on those, with weights.
    pub fn data_for(
        &self,
        learner: &LearnerDeclaration,
        weighting: Option<&Weighting>,
    ) -> Result<DatasetView<'_>> {
        let data = self.problem(self.matrix_for(learner)?, 0, None)?;
        Ok(match self.weights(weighting) {
            Some(weights) => data.with_weights(weights)?,
            None => data,
        })
    }

    pub(super) fn problem<'b>(
        &self,
        matrix: &'b Matrix,
        problem: usize,
        weights: Option<&'b [f64]>,
    ) -> Result<DatasetView<'b>> {
        let positive = if self.problems() == 1 { 1 } else { problem as u32 };
        let labels = self.classes().iter().map(|&class| Label::from(class == positive));
        let data = DatasetView::new(matrix.view(), Vec::from_iter(labels))?;
        Ok(match weights {
            Some(weights) => data.with_weights(weights)?,
            None => data,
        })
    }

    pub(super) fn weights(&self, weighting: Option<&Weighting>) -> Option<Cow<'_, [f64]>> {
        let own = self.source.weights.as_deref();
        match weighting {
            Some(weighting) => Some(weighting.apply(self.classes(), self.class_count, own).into()),
            None => own.map(Cow::Borrowed),
        }
    }

    pub(super) fn seen_by(&self, learner: &LearnerDeclaration) -> Result<Seen<'_>> {
        self.seen(!learner.ignores_origin)
    }

    /// Sparse rows are centred only where the origin `matters`.
    pub(super) fn seen(&self, origin_matters: bool) -> Result<Seen<'_>> {
        let features = self.features();
        if !self.preparation.standardize {
            return Ok(Seen { matrix: features, scales: None });
        }
        let centre = Scales::can_centre(features) && (origin_matters || !features.is_sparse());
        let standardized = if centre { &self.centred } else { &self.uncentred }.get_or_init(|| {
            let fitted = Scales::fit(features, self.source.weights.as_deref(), centre);
            fitted
                .map(|(scales, matrix)| (Arc::new(scales), matrix))
                .map_err(|error| error.to_string())
        });
        let (scales, matrix) = standardized.as_ref().map_err(|message| anyhow!("{message}"))?;
        Ok(Seen { matrix, scales: Some(scales) })
    }
}

/// The rows with `means` in place of their missing values, as monomials.
pub(super) fn encoded<'a>(
    rows: &'a Examples,
    means: impl FnOnce() -> Vec<f64>,
    monomials: Option<&Monomials>,
) -> Result<Matrix<'a>> {
    let filled = filled(rows, means)?;
    Ok(match monomials {
        Some(monomials) => expanded(monomials, &filled)?,
        None => filled,
    })
}

fn expanded(monomials: &Monomials, rows: &Matrix) -> Result<Matrix<'static>> {
    monomials.expand(rows).map_err(|error| match error {
        Error::Value { row, .. } => anyhow!(
            "the monomials of data row {} pass the limit of {LARGEST_VALUE:e}\n  Lower the degree, or rescale the features.",
            row + 1
        ),
        other => other.into(),
    })
}

/// `means` is called only if a value is missing.
fn filled<'a>(rows: &'a Examples, means: impl FnOnce() -> Vec<f64>) -> Result<Matrix<'a>> {
    if rows.gaps.is_empty() {
        return Ok(rows.matrix.view());
    }
    let (means, mut gaps) = (means(), rows.gaps.iter().peekable());
    let fill =
        |row, feature, value| gaps.next_if_eq(&&(row, feature)).map_or(value, |_| means[feature]);
    Ok(rows.matrix.view().map_values(fill)?)
}
