//! Changes of coordinates that leave the problem the same and make it easier.

use super::{Bias, DualWeights};
use crate::{DatasetView, Hyperplane, Row, vector};

/// The origin is taken from so many rows.
const SAMPLE: usize = 31;

/// The rows as a solver sees them.
pub(super) struct Frame<'a> {
    data: DatasetView<'a>,
    features: usize,
    /// The original number of each row, if those of weight zero were left out.
    counted: Option<Vec<usize>>,
    /// The original number of each feature, if unused ones were left out.
    used: Option<Vec<u32>>,
    origin: Option<Vec<f64>>,
}

impl<'a> Frame<'a> {
    /// Only a free bias can absorb a move of the origin, so only then are the rows centred.
    pub fn new(original: &'a DatasetView<'a>, bias: Bias) -> Self {
        let mut frame = Self::uncentred(original);
        if bias == Bias::Free
            && let Some(origin) = distant_centre(&frame.data)
        {
            frame.data = frame.data.with_matrix(frame.data.translated(&origin));
            frame.origin = Some(origin);
        }
        frame
    }

    pub fn uncentred(original: &'a DatasetView<'a>) -> Self {
        let (mut data, mut used, mut counted) = (original.view(), None, None);
        if original.weights().is_some_and(|weights| weights.contains(&0.0)) {
            let rows = Vec::from_iter((0..data.rows()).filter(|&row| data.weight(row) > 0.0));
            (data, counted) = (original.select(&rows), Some(rows));
        }
        if 2 * data.features() > data.stored_values()
            && let Some((compact, kept)) = data.without_unused_features()
        {
            (data, used) = (data.with_matrix(compact.into_owned()), Some(kept));
        }
        let dense_size = data.rows() * data.features();
        if data.is_sparse()
            && dense_size <= (2 * data.stored_values()).max(1 << 14)
            && let Ok(dense) = data.to_dense()
        {
            data = dense;
        }
        Self { data, features: original.features(), counted, used, origin: None }
    }

    pub fn data(&self) -> &DatasetView<'a> {
        &self.data
    }

    /// The dual weights of this frame's rows, by their original numbers.
    pub fn restore_dual(&self, alpha: Vec<f64>) -> DualWeights {
        match &self.counted {
            Some(rows) => rows.iter().copied().zip(alpha).collect(),
            None => alpha.into_iter().enumerate().collect(),
        }
    }

    /// A plane of this frame, in the original coordinates.
    pub fn restore(&self, mut plane: Hyperplane) -> Hyperplane {
        if let Some(origin) = &self.origin {
            plane.bias = -Row::Dense(origin).compensated_score(&plane.weights, -plane.bias);
        }
        if let Some(used) = &self.used {
            let compact = std::mem::replace(&mut plane.weights, vec![0.0; self.features]);
            for (&feature, weight) in used.iter().zip(compact) {
                plane.weights[feature as usize] = weight;
            }
        }
        plane
    }

    /// The rows with each feature divided by a power of two near its size, and those divisors.
    pub fn levelled(&self) -> (DatasetView<'_>, Vec<f64>) {
        let mut units = vec![f64::MIN_POSITIVE; self.data.features()];
        for (row, _) in self.data.iter() {
            row.update(&mut units, |unit, x| *unit = unit.max(x.abs()));
        }
        units.iter_mut().for_each(|unit| *unit = unit.log2().ceil().exp2());
        let matrix = self.data.matrix().view().map_unchecked(|_, feature, x| x / units[feature]);
        (self.data.with_matrix(matrix), units)
    }
}

/// A centre of the rows, if it is far enough from the origin to be worth a copy of them. It is a
/// median, since one outlier would ruin the mean.
fn distant_centre(data: &DatasetView) -> Option<Vec<f64>> {
    let count = SAMPLE.min(data.rows());
    let sample = Vec::from_iter((0..count).map(|place| data.row(place * data.rows() / count)));
    let (mut centre, mut spread) = (vec![0.0; data.features()], 0.0);
    let mut has_offset_feature = false;
    let mut measure = |feature: usize, column: &mut [f64]| {
        let median = *column.select_nth_unstable_by(count / 2, f64::total_cmp).1;
        let variance = column.iter().map(|x| (x - median).powi(2)).sum::<f64>() / count as f64;
        has_offset_feature |= median * median > 1e4 * variance && variance > 0.0;
        centre[feature] = median;
        spread += variance;
    };
    let mut column = vec![0.0; count];
    if data.is_sparse() {
        let mut entries = Vec::new();
        sample.iter().for_each(|row| row.for_each(|feature, x| entries.push((feature, x))));
        entries.sort_by_key(|entry| entry.0);
        for stored in entries.chunk_by(|a, b| a.0 == b.0) {
            column.fill(0.0);
            column.iter_mut().zip(stored).for_each(|(x, entry)| *x = entry.1);
            measure(stored[0].0, &mut column);
        }
    } else {
        for feature in 0..data.features() {
            column.iter_mut().zip(&sample).for_each(|(x, row)| *x = row.values()[feature]);
            measure(feature, &mut column);
        }
    }
    // Sparse rows would fill in, so they move only when they must.
    let worthwhile = if data.is_sparse() { 100.0 } else { 0.5 };
    (has_offset_feature || vector::dot(&centre, &centre) > worthwhile * spread).then_some(centre)
}
