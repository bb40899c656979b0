//! What is learned from the training rows before a learner sees them: means for the missing
//! values, and scales.

use std::borrow::Cow;

use anyhow::Result;
use marginlab_core::{Dataset, Hyperplane, Row};

use marginlab_io::input::Examples;

/// Centring writes out a sparse data set's zeros, so past this many cells it is only scaled.
const LARGEST_CENTRED: usize = 1 << 24;

/// Training rows, as the file has them and as the learner sees them.
pub struct Prepared<'a> {
    source: &'a Examples,
    /// In the file's units, with missing values filled in.
    pub filled: Cow<'a, Dataset>,
    standardized: Option<(Dataset, Vec<Scale>)>,
}

#[derive(Clone, Copy)]
struct Scale {
    centre: f64,
    deviation: f64,
}

impl<'a> Prepared<'a> {
    pub fn new(source: &'a Examples, standardize: bool) -> Result<Self> {
        let filled = source.filled(|| source.means())?;
        let standardized = standardize.then(|| standardized(&filled)).transpose()?;
        Ok(Self { source, filled, standardized })
    }

    /// The rows to learn from.
    pub fn data(&self) -> &Dataset {
        self.standardized.as_ref().map_or(&self.filled, |(data, _)| data)
    }

    /// Other rows, with their missing values filled in from the training rows.
    pub fn fill<'b>(&self, other: &'b Examples) -> Result<Cow<'b, Dataset>> {
        other.filled(|| self.source.means())
    }

    /// A plane that was learned on [`Self::data`], in the file's units.
    pub fn in_file_units(&self, mut plane: Hyperplane) -> Hyperplane {
        for (weight, scale) in
            plane.weights.iter_mut().zip(self.standardized.iter().flat_map(|(_, scales)| scales))
        {
            *weight /= scale.deviation;
            plane.bias -= *weight * scale.centre;
        }
        plane
    }
}

fn standardized(data: &Dataset) -> Result<(Dataset, Vec<Scale>)> {
    let centred =
        !data.is_sparse() || data.rows().saturating_mul(data.features()) <= LARGEST_CENTRED;
    let data = if centred && data.is_sparse() { data.to_dense()? } else { data.clone() };
    let rows = data.rows() as f64;
    // Measured from the first row, a constant feature has a deviation of exactly zero.
    let origin = match data.row(0) {
        Row::Dense(first) => first.to_vec(),
        Row::Sparse { .. } => vec![0.0; data.features()],
    };
    let mut means = vec![0.0; data.features()];
    data.iter()
        .for_each(|(row, _)| row.for_each(|feature, x| means[feature] += x - origin[feature]));
    means.iter_mut().zip(origin).for_each(|(mean, origin)| *mean = *mean / rows + origin);

    let (mut squares, mut stored) = (vec![0.0; means.len()], vec![0.0; means.len()]);
    for (row, _) in data.iter() {
        row.for_each(|feature, x| {
            squares[feature] += (x - means[feature]).powi(2);
            stored[feature] += 1.0;
        });
    }
    let scales = Vec::from_iter((0..means.len()).map(|feature| {
        let deviation =
            ((squares[feature] + (rows - stored[feature]) * means[feature].powi(2)) / rows).sqrt();
        Scale {
            centre: if centred { means[feature] } else { 0.0 },
            deviation: if deviation > 0.0 { deviation } else { 1.0 },
        }
    }));
    Ok((
        data.map_values(|_, feature, x| (x - scales[feature].centre) / scales[feature].deviation)?,
        scales,
    ))
}
