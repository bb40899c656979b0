//! A trained classifier as a JSON file.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use marginlab_core::{HyperplaneView, Matrix, Unwatched};
use marginlab_io::input::{Examples, Features, Missing, Schema, display_name, source};
use marginlab_io::output::check_format;
use serde::{Deserialize, Serialize};

use super::prepare::encoded;
use super::{
    Algorithm, Multiclass, Planes, Predictions, Preparation, Prepared, Reduction, Status, Trained,
    Units,
};

/// Format 2 adds classes against the rest, degrees, and further algorithms and statuses. Format 3
/// adds pairs, absent classes, head starts, columns of lists and categories as typed. A model is
/// written in the lowest that can hold it.
const FORMAT: u64 = 3;
const ALGORITHMS_OF_FORMAT_1: [&str; 4] = ["pla", "pocket", "hard-svm", "soft-svm"];

/// One value for two classes, and otherwise one for each two-class problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PerPlane<T> {
    /// Of the positive class against the negative.
    One(T),
    /// Of each problem.
    Each(Vec<T>),
}

impl<T> PerPlane<T> {
    /// The values, as a list in either case.
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Each(values) => values,
        }
    }
}

impl<T> FromIterator<T> for PerPlane<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        <[T; 1]>::try_from(Vec::from_iter(values)).map_or_else(Self::Each, |[only]| Self::One(only))
    }
}

/// Everything that `predict` needs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model<'a> {
    /// The version of this layout.
    pub format: u64,
    /// What made it.
    pub algorithm: String,
    /// How that ended.
    pub status: Status,
    /// The columns, their encodings and the labels' spellings.
    pub schema: Schema,
    /// What the training did about missing values.
    pub missing: Option<Missing>,
    /// Each feature's mean in training. Empty for LIBSVM data, where nothing can be missing.
    pub means: Vec<f64>,
    /// The weights are those of the monomials up to this degree. None stands for 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub degree: Option<u32>,
    /// How several classes were fitted. None stands for `rest`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub multiclass: Option<Multiclass>,
    /// The numbers of the classes that had no weight, and so have no planes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<u32>,
    /// What is added to each plane's score against the rest, if anything is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub head_starts: Vec<f64>,
    /// Whether the scores are log odds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gives_probabilities: bool,
    /// w, in the file's own units.
    pub weights: PerPlane<Cow<'a, [f64]>>,
    /// b
    pub bias: PerPlane<f64>,
}

impl<'a> Model<'a> {
    /// The model of a training on a file, if that found planes.
    pub fn new(
        algorithm: &Algorithm,
        trained: &'a Trained,
        prepared: &Prepared,
        schema: &Schema,
        missing: Option<Missing>,
    ) -> Option<Self> {
        let (planes, status) = (trained.planes(Units::Source)?, trained.status());
        let (planes, reduction) = (planes.each(), planes.reduction());
        let absent = Vec::from_iter(reduction.absent());
        let fits_format_2 = reduction.multiclass() != Some(Multiclass::Pairs)
            && absent.is_empty()
            && reduction.head_starts().is_empty()
            && !schema.needs_format_3();
        let gives_probabilities = algorithm.declaration.gives_probabilities;
        let algorithm = algorithm.declaration.name.clone();
        let degree = Some(prepared.preparation().degree).filter(|&degree| degree > 1);
        let fits_format_1 = fits_format_2
            && planes.len() == 1
            && degree.is_none()
            && ALGORITHMS_OF_FORMAT_1.contains(&algorithm.as_str())
            && !matches!(status, Status::Completed | Status::Stopped);
        Some(Self {
            format: if fits_format_1 {
                1
            } else if fits_format_2 {
                2
            } else {
                FORMAT
            },
            algorithm,
            status,
            schema: schema.clone(),
            missing,
            means: match schema.features {
                Features::Columns { .. } => prepared.means(),
                Features::Indices { .. } => Vec::new(),
            },
            degree,
            multiclass: reduction.multiclass(),
            absent,
            head_starts: reduction.head_starts().to_vec(),
            gives_probabilities,
            weights: planes.iter().map(|plane| plane.weights.into()).collect(),
            bias: planes.iter().map(|plane| plane.bias).collect(),
        })
    }

    /// Reads and checks a model file.
    pub fn load(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let read = || {
            let invalid = "it is not a model that `marginlab fit --model` wrote, or is damaged";
            let text = source::read_text(path)?;
            check_format(
                serde_json::from_str::<Versioned>(&text).context(invalid)?.format,
                FORMAT,
            )?;
            let model: Self = serde_json::from_str(&text).context(invalid)?;
            ensure!(
                model.is_consistent(),
                "its weights do not match its columns, so it is damaged"
            );
            Ok(model)
        };
        read().with_context(|| display_name(path))
    }

    fn is_consistent(&self) -> bool {
        let count = self.schema.features.count();
        let layout_holds = match &self.schema.features {
            Features::Columns { columns, label, width, .. } => {
                let apart = columns.iter().all(|source| {
                    source.place.position < *width && source.place.position != label.position
                });
                apart && label.position < *width && self.means.len() == count && count > 0
            }
            Features::Indices { first, .. } => *first <= 1,
        };
        let Ok(monomials) = self.preparation().monomials(count) else { return false };
        let length = monomials.map_or(count, |monomials| monomials.count());
        let reduction = self.reduction();
        let planes = reduction.problem_count();
        layout_holds
            && reduction.present().len() >= 2
            && Matrix::check_size(count, 0).is_ok()
            && [self.weights.as_slice().len(), self.bias.as_slice().len()] == [planes; 2]
            && self.weights.as_slice().iter().all(|weights| weights.len() == length)
    }

    fn preparation(&self) -> Preparation {
        Preparation { degree: self.degree.unwrap_or(1), standardize: false }
    }

    /// Writes it so that every number reads back to the same bits.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        Ok(writeln!(out)?)
    }

    fn reduction(&self) -> Reduction {
        let count = self.schema.classes.names().len();
        let present = (0..count as u32).filter(|class| !self.absent.contains(class)).collect();
        Reduction::new(count, present, self.multiclass.unwrap_or(Multiclass::Rest))
            .with_head_starts(self.head_starts.clone())
    }

    /// The plane of each two-class problem.
    pub fn planes(&self) -> impl Iterator<Item = HyperplaneView<'_>> {
        let parts = self.weights.as_slice().iter().zip(self.bias.as_slice());
        parts.map(|(weights, &bias)| HyperplaneView { weights, bias })
    }

    /// The classes of rows that were read by its schema.
    pub fn predictions(&self, rows: &Examples) -> Result<Predictions> {
        self.apply(rows, |planes, matrix| planes.predictions(matrix, &Unwatched))
    }

    /// Their [log probabilities](Planes::log_probabilities), if it gives any.
    pub fn log_probabilities(&self, rows: &Examples) -> Result<Option<Vec<f64>>> {
        let logs =
            || self.apply(rows, |planes, matrix| planes.log_probabilities(matrix, &Unwatched));
        self.gives_probabilities.then(logs).transpose()
    }

    fn apply<T>(
        &self,
        rows: &Examples,
        work: impl FnOnce(&Planes, &Matrix) -> Result<T>,
    ) -> Result<T> {
        let features = self.schema.features.count();
        let means = || if self.means.is_empty() { vec![0.0; features] } else { self.means.clone() };
        let matrix = encoded(rows, means, self.preparation().monomials(features)?.as_ref())?;
        work(&Planes::new(&self.reduction(), self.planes().collect())?, &matrix)
    }
}
