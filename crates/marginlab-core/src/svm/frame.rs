//! Changes of coordinates and of storage that leave the problem the same and make it easier.

use super::iterative::WIDE_FEATURES;
use super::{Bias, DualWeights};
use crate::{DatasetView, Hyperplane, Row, vector};

// Every answer is certified on the original rows, so these affect only how easily it is reached.
/// The origin and the storage are chosen from so many rows.
const SAMPLE: usize = 31;
/// Up to this many values, rows are dense whatever they hold.
const ALWAYS_DENSE: usize = 1 << 14;
/// Sparse rows are made dense if at least one value in so many is stored.
const DENSE_FROM: usize = 2;
/// Dense rows are made sparse if at most this share of their values is not zero.
const SPARSE_UP_TO: f64 = 0.25;
/// The same from [`WIDE_FEATURES`], where coordinate descent goes first and reads dense rows fast.
const WIDE_SPARSE_UP_TO: f64 = 0.1;
/// The same rows must also have so many features.
const SPARSE_FEATURES: usize = 64;
/// A feature is an offset one if its squared median is so many times its variance.
const OFFSET_FEATURE: f64 = 1e4;
/// Dense rows are centred if the centre's squared norm is so many times their variance.
const DISTANT_DENSE: f64 = 0.5;
/// The same from [`WIDE_FEATURES`], where coordinate descent centres a smaller copy of its own.
const DISTANT_WIDE: f64 = 10.0;
/// Sparse rows would fill in, so they move only when they must.
const DISTANT_SPARSE: f64 = 100.0;

/// The rows as a solver sees them.
pub(super) struct Frame<'a> {
    data: DatasetView<'a>,
    features: usize,
    /// The original number of each row, if those of weight zero were left out.
    counted: Option<Vec<usize>>,
    /// The original number of each feature, if unused ones were left out.
    used: Option<Vec<u32>>,
    /// In the original features.
    origin: Option<Vec<f64>>,
}

impl<'a> Frame<'a> {
    /// For the iterative solvers. Only a free bias can absorb a move of the origin, so only then
    /// are the rows centred.
    pub fn new(original: &'a DatasetView<'a>, bias: Bias) -> Self {
        let mut frame = Self::uncentred(original);
        let data = &frame.data;
        let may_be_sparse = !data.is_sparse()
            && data.stored_values() > ALWAYS_DENSE
            && data.features() >= SPARSE_FEATURES;
        if bias != Bias::Free && !may_be_sparse {
            return frame;
        }
        let sample = Sample::new(data);
        let sparse_up_to =
            if data.features() < WIDE_FEATURES { SPARSE_UP_TO } else { WIDE_SPARSE_UP_TO };
        let origin = (bias == Bias::Free && sample.is_distant).then_some(&sample.medians);
        if may_be_sparse && origin.is_none() && sample.nonzero_share <= sparse_up_to {
            frame.data = data.to_sparse();
            frame.drop_unused_features();
        } else if may_be_sparse && bias == Bias::Free && sample.off_median_share <= sparse_up_to {
            // Such as one-hot features that were centred.
            frame.data = data.with_matrix(data.translated(&sample.medians, true));
            frame.origin = Some(frame.in_original_features(sample.medians));
            frame.drop_unused_features();
        } else if let Some(origin) = origin {
            frame.data = data.with_matrix(data.translated(origin, data.is_sparse()));
            frame.origin = Some(frame.in_original_features(sample.medians));
        }
        frame
    }

    /// The rows where they are, without those of weight zero.
    pub fn uncentred(original: &'a DatasetView<'a>) -> Self {
        let features = original.features();
        let mut frame =
            Self { data: original.view(), features, counted: None, used: None, origin: None };
        if original.weights().is_some_and(|weights| weights.contains(&0.0)) {
            let rows =
                Vec::from_iter((0..original.rows()).filter(|&row| original.weight(row) > 0.0));
            (frame.data, frame.counted) = (original.select(&rows), Some(rows));
        }
        if 2 * features > frame.data.stored_values() {
            frame.drop_unused_features();
        }
        let data = &frame.data;
        if data.is_sparse()
            && data.rows() * data.features()
                <= (DENSE_FROM * data.stored_values()).max(ALWAYS_DENSE)
            && let Ok(dense) = data.to_dense()
        {
            frame.data = dense;
        }
        frame
    }

    fn drop_unused_features(&mut self) {
        if let Some(kept) = self.data.drop_unused_features() {
            self.used = Some(match &self.used {
                Some(used) => kept.iter().map(|&feature| used[feature as usize]).collect(),
                None => kept,
            });
        }
    }

    fn in_original_features(&self, values: Vec<f64>) -> Vec<f64> {
        let Some(used) = &self.used else { return values };
        let mut all = vec![0.0; self.features];
        used.iter().zip(values).for_each(|(&feature, value)| all[feature as usize] = value);
        all
    }

    pub fn data(&self) -> &DatasetView<'a> {
        &self.data
    }

    /// Whether the list of each row's w·x is the same here as in the original.
    pub fn keeps_products(&self) -> bool {
        self.origin.is_none() && self.counted.is_none()
    }

    /// The dual weights of this frame's rows, by their original numbers.
    pub fn restore_dual(&self, alpha: Vec<f64>) -> DualWeights {
        match &self.counted {
            Some(rows) => rows.iter().copied().zip(alpha).collect(),
            None => alpha.into_iter().enumerate().collect(),
        }
    }

    /// A plane of this frame, in the original coordinates.
    pub fn restore(&self, plane: Hyperplane) -> Hyperplane {
        let weights = self.in_original_features(plane.weights);
        let moved =
            |origin: &Vec<f64>| -Row::Dense(origin).compensated_score(&weights, -plane.bias);
        let bias = self.origin.as_ref().map_or(plane.bias, moved);
        Hyperplane { weights, bias }
    }

    /// A plane of the original coordinates, in this frame.
    pub fn enter(&self, plane: &Hyperplane) -> Hyperplane {
        let moved =
            |origin: &Vec<f64>| Row::Dense(origin).compensated_score(&plane.weights, plane.bias);
        let weights = match &self.used {
            Some(used) => used.iter().map(|&feature| plane.weights[feature as usize]).collect(),
            None => plane.weights.clone(),
        };
        Hyperplane { weights, bias: self.origin.as_ref().map_or(plane.bias, moved) }
    }

    /// The rows with each feature divided by a power of two near its size, and those divisors.
    pub fn equilibrated(&self) -> (DatasetView<'_>, Vec<f64>) {
        let mut units = vec![f64::MIN_POSITIVE; self.data.features()];
        for (row, _) in self.data.iter() {
            row.update(&mut units, |unit, x| *unit = unit.max(x.abs()));
        }
        units.iter_mut().for_each(|unit| *unit = unit.log2().ceil().exp2());
        let matrix = self.data.matrix().view().map_unchecked(|_, feature, x| x / units[feature]);
        (self.data.with_matrix(matrix), units)
    }
}

/// What a few evenly spaced rows say of all.
struct Sample {
    /// The centre. One outlier would ruin the mean.
    medians: Vec<f64>,
    /// Whether it is far enough from the origin to be worth a copy of the rows.
    is_distant: bool,
    /// Of dense rows' values.
    nonzero_share: f64,
    off_median_share: f64,
}

impl Sample {
    fn new(data: &DatasetView) -> Self {
        let count = SAMPLE.min(data.rows());
        let sample = Vec::from_iter((0..count).map(|place| data.row(place * data.rows() / count)));
        let (mut medians, mut total_variance) = (vec![0.0; data.features()], 0.0);
        let (mut has_offset_feature, mut nonzero, mut off_median) = (false, 0, 0);
        let mut squared_distance = 0.0;
        let mut measure = |feature: usize, column: &mut [f64]| {
            let median = *column.select_nth_unstable_by(count / 2, f64::total_cmp).1;
            let variance = vector::sum_of([column], |[x]| (x - median).powi(2)) / count as f64;
            has_offset_feature |= median * median > OFFSET_FEATURE * variance && variance > 0.0;
            nonzero += column.iter().filter(|&&x| x != 0.0).count();
            off_median += column.iter().filter(|&&x| x != median).count();
            medians[feature] = median;
            squared_distance += median * median;
            total_variance += variance;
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
        let distant = match (data.is_sparse(), data.features() >= WIDE_FEATURES) {
            (true, _) => DISTANT_SPARSE,
            (false, true) => DISTANT_WIDE,
            (false, false) => DISTANT_DENSE,
        };
        let share = |values: usize| values as f64 / (count * data.features()) as f64;
        Self {
            medians,
            is_distant: has_offset_feature || squared_distance > distant * total_variance,
            nonzero_share: share(nonzero),
            off_median_share: share(off_median),
        }
    }
}
