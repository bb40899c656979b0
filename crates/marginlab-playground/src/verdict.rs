//! Whether the rows are separable, with the proof.

use marginlab_core::Dataset;
use marginlab_core::svm::{DualWeights, Separability, check};
use serde::Serialize;

use crate::planar::Line;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Verdict {
    /// `line` is the hard SVM's, in canonical form.
    Separable {
        line: Line,
        margin: f64,
        support: Vec<usize>,
    },
    /// Either class's rows in `witness`, averaged with their weights, give the point `meeting`.
    Overlapping {
        witness: Vec<(usize, f64)>,
        meeting: Vec<f64>,
    },
    Undecided,
    OneClass,
}

impl Verdict {
    pub fn new(data: &Dataset, separability: &Separability) -> Self {
        match separability {
            Separability::Separable { plane, margin, dual } => Self::Separable {
                line: plane.into(),
                margin: margin.lower,
                support: dual.support_vectors().collect(),
            },
            Separability::Overlapping { witness, .. } => {
                let [meeting, _] = check::hull_points(data, witness);
                Self::Overlapping { witness: shares(data, witness), meeting }
            }
            Separability::Undecided { .. } => Self::Undecided,
            Separability::OneClass { .. } => Self::OneClass,
        }
    }
}

/// The weights, scaled to a sum of 1 in each class.
fn shares(data: &Dataset, weights: &DualWeights) -> Vec<(usize, f64)> {
    let (entries, labels) = (weights.entries(), data.labels());
    let total = |label| -> f64 {
        entries.iter().filter(|&&(row, _)| labels[row] == label).map(|(_, weight)| weight).sum()
    };
    entries.iter().map(|&(row, weight)| (row, weight / total(labels[row]))).collect()
}
