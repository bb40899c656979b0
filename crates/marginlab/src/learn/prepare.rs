//! What is learned from the training rows before a learner sees them. In order: missing values are
//! filled with means, rounding is taken out of constant features, monomials are made, and features
//! are standardised.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use marginlab_core::{DatasetView, Error, LARGEST_VALUE, Label, Matrix, Monomials};
use marginlab_io::input::Examples;

use super::scales::{self, Scales};
use super::weights::class_totals;
use super::{LearnerDeclaration, Multiclass, Problem, Reduction, Weighting, row_weights};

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
    /// What each row counts for in means and scales.
    weights: Option<Cow<'a, [f64]>>,
    groups: Option<&'a [u32]>,
    /// The rows of each class.
    members: OnceLock<Vec<Vec<usize>>>,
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
        Self::for_weighting(source, class_count, preparation, None)
    }

    /// The same, with no regard for the rows of a class to which `weighting` gives no weight.
    pub fn for_weighting(
        source: &'a Examples<'a>,
        class_count: usize,
        preparation: Preparation,
        weighting: Option<&Weighting>,
    ) -> Result<Self> {
        let kept = weighting.filter(|weighting| weighting.drops_a_class()).map(|weighting| {
            Vec::from_iter(weighting.factors(&[]).iter().map(|&factor| f64::from(factor > 0.0)))
        });
        let weights = row_weights(source, kept.as_deref());
        ensure!(
            weights.as_ref().is_none_or(|weights| weights.iter().any(|&weight| weight > 0.0)),
            Error::NoWeight
        );
        let monomials = preparation.monomials(source.matrix.features())?;
        let mut filled = filled(source, || scales::means(source, weights.as_deref()))?;
        let mut constants = scales::constants(&filled, weights.as_deref(), &[]);
        constants.retain(|constant| !constant.exact);
        if preparation.standardize {
            // Only standardising would make much of it.
            constants.extend(scales::dust(&source.matrix, weights.as_deref()));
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
        let (groups, members) = (None, OnceLock::new());
        Ok(Self {
            source,
            class_count,
            weights,
            groups,
            members,
            preparation,
            filled,
            expanded,
            centred,
            uncentred,
        })
    }

    /// The same rows, with each one's group. A learner's own folds keep those whole.
    pub fn with_groups(self, groups: Option<&'a [u32]>) -> Self {
        Self { groups, ..self }
    }

    /// The rows as their source has them.
    pub fn source(&self) -> &'a Examples<'a> {
        self.source
    }

    /// Each row's group, if they have any.
    pub fn groups(&self) -> Option<&'a [u32]> {
        self.groups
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
        self.weights.as_ref().is_none_or(|weights| weights[row] > 0.0)
    }

    /// The number of classes.
    pub fn class_count(&self) -> usize {
        self.class_count
    }

    /// Each of the source's features' mean, which stands in for a missing value.
    pub fn means(&self) -> Vec<f64> {
        scales::means(self.source, self.weights.as_deref())
    }

    /// Other rows, as [`Self::features`] has the training rows.
    pub fn encode<'b>(&self, other: &'b Examples) -> Result<Matrix<'b>> {
        encoded(other, || self.means(), self.monomials())
    }

    /// What each class's rows are multiplied by under a `weighting`.
    pub fn class_weights(&self, weighting: Option<&Weighting>) -> Option<Vec<f64>> {
        let totals =
            || class_totals(self.classes(), self.source.weights.as_deref(), self.class_count);
        weighting.map(|weighting| weighting.factors(&totals()))
    }

    /// The problems among the classes that have any of these `weights`. Without a `choice`, it
    /// takes [what suits](Multiclass::auto) a learner that allows pairs for `most_classes`.
    pub fn reduction(
        &self,
        choice: Option<Multiclass>,
        most_classes: usize,
        weights: Option<&[f64]>,
    ) -> Reduction {
        if self.class_count == 2 {
            return Reduction::of_all(2, Multiclass::Pairs);
        }
        let totals = class_totals(self.classes(), weights, self.class_count);
        let (mut present, absent): (Vec<_>, Vec<_>) =
            (0..self.class_count as u32).partition(|&class| totals[class as usize] > 0.0);
        // A class that is alone is fitted against one without rows, and so is always predicted.
        present.extend(&absent[..2usize.saturating_sub(present.len())]);
        present.sort_unstable();
        let auto = Multiclass::auto(present.len(), self.features().features(), most_classes);
        Reduction::new(self.class_count, present, choice.unwrap_or(auto))
    }

    /// One two-class problem, on the rows as a learner sees them, without weights.
    pub fn data(&self, problem: Problem) -> Result<DatasetView<'_>> {
        self.problem(self.matrix()?, problem, None)
    }

    /// The rows as a learner sees them, unless it can do without their centring.
    pub fn matrix(&self) -> Result<&Matrix<'_>> {
        Ok(self.seen(true)?.matrix)
    }

    /// The rows as one learner sees them.
    pub fn matrix_for(&self, learner: &LearnerDeclaration) -> Result<&Matrix<'_>> {
        Ok(self.seen_by(learner)?.matrix)
    }

    /// The rows of a problem, rising, unless it has them all.
    pub fn rows_of(&self, problem: Problem) -> Option<Vec<usize>> {
        let negative = problem.negative.filter(|_| self.class_count > 2)?;
        let members = self.members.get_or_init(|| {
            let mut members = vec![Vec::new(); self.class_count];
            (0..).zip(self.classes()).for_each(|(row, &class)| members[class as usize].push(row));
            members
        });
        let mut rows =
            [negative, problem.positive].map(|class| &members[class as usize][..]).concat();
        // This sort merges the two runs.
        rows.sort();
        Some(rows)
    }

    /// A problem on its rows of `matrix`, with their `weights`. Those of a pair are copied.
    pub fn problem<'b>(
        &self,
        matrix: &'b Matrix,
        problem: Problem,
        weights: Option<&'b [f64]>,
    ) -> Result<DatasetView<'b>> {
        let rows = self.rows_of(problem);
        let matrix = rows.as_ref().map_or_else(|| matrix.view(), |rows| matrix.select(rows));
        let classes = chosen(self.classes(), rows.as_deref());
        let labels: Vec<Label> = classes.iter().map(|&class| problem.label(class)).collect();
        let data = DatasetView::new(matrix, labels)?;
        Ok(match weights {
            Some(weights) => data.with_weights(chosen(weights, rows.as_deref()))?,
            None => data,
        })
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
            let fitted = Scales::fit(features, self.weights.as_deref(), centre);
            fitted
                .map(|(scales, matrix)| (Arc::new(scales), matrix))
                .map_err(|error| error.to_string())
        });
        let (scales, matrix) = standardized.as_ref().map_err(|message| anyhow!("{message}"))?;
        Ok(Seen { matrix, scales: Some(scales) })
    }
}

/// The values of some `rows`, or else of all.
pub(super) fn chosen<'a, T: Copy>(values: &'a [T], rows: Option<&[usize]>) -> Cow<'a, [T]> {
    rows.map_or(Cow::Borrowed(values), |rows| rows.iter().map(|&row| values[row]).collect())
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

/// What a weight multiplies, such as `age` or `age^2*income`, from the `name` of each feature.
pub fn weight_name(
    index: usize,
    name: &dyn Fn(usize) -> String,
    monomials: Option<&Monomials>,
) -> String {
    let Some(monomials) = monomials else { return name(index) };
    let factors = monomials.factors(index);
    let powers = factors.chunk_by(usize::eq).map(|same| match same.len() {
        1 => name(same[0]),
        power => format!("{}^{power}", name(same[0])),
    });
    Vec::from_iter(powers).join("*")
}
