//! Presolve: changes that leave every value as it is. Rows of weight zero and unused features are
//! left out, and the storage is chosen to suit the values.

use super::DualWeights;
use super::point::Point;
use crate::{DatasetView, Hyperplane, Row, costs};

// Only the speed depends on these.
/// The storage and the centre are chosen from so many rows.
pub(super) const SAMPLE: usize = 27;
/// Under so many rows or features count as few.
pub(super) const FEW: usize = 64;
/// From so many features, dense rows count as wide.
pub(super) const WIDE: usize = 200;
/// Up to this many values, rows are dense whatever they hold.
const ALWAYS_DENSE: usize = 1 << 14;
/// Sparse rows are made dense if they store this share of their values.
const DENSE_FROM: f64 = 0.5;
/// Dense rows with at least so many features are made sparse if at most this share of their values
/// is not zero. Coordinate descent, which takes the wide ones, reads dense rows fast.
const SPARSE_UP_TO: [(usize, f64); 2] = [(WIDE, 0.1), (FEW, 0.25)];

/// The rows as the methods see them.
pub(crate) struct Presolved<'a> {
    pub data: DatasetView<'a>,
    features: usize,
    /// The original number of each row, if those of weight zero were left out.
    counted: Option<Vec<usize>>,
    /// The original number of each feature, if unused ones were left out.
    used: Option<Vec<u32>>,
}

impl<'a> Presolved<'a> {
    pub fn new(original: &'a DatasetView<'a>) -> Self {
        let (features, counted) = (original.features(), costs::rows_that_count(original));
        let mut data =
            counted.as_ref().map_or_else(|| original.view(), |rows| original.select(rows));
        let is_made_sparse = is_sparse_about(&data, |_| &[]);
        if is_made_sparse {
            data = data.to_sparse();
        }
        let has_unused = is_made_sparse || 2 * features > data.stored_values();
        let used = if has_unused { data.drop_unused_features() } else { None };
        let dense_size = data.rows() as f64 * data.features() as f64;
        if data.is_sparse()
            && dense_size <= (data.stored_values() as f64 / DENSE_FROM).max(ALWAYS_DENSE as f64)
            && let Ok(dense) = data.to_dense()
        {
            data = dense;
        }
        Self { data, features, counted, used }
    }

    /// A plane of these rows, in the original features.
    pub fn restore_plane(&self, plane: &Hyperplane) -> Hyperplane {
        let Some(used) = &self.used else { return plane.clone() };
        let mut weights = vec![0.0; self.features];
        used.iter().zip(&plane.weights).for_each(|(&feature, &w)| weights[feature as usize] = w);
        Hyperplane { weights, bias: plane.bias }
    }

    /// A point's dual weights, by the original numbers of their rows.
    pub(super) fn restore_dual(&self, point: &Point) -> DualWeights {
        let mut dual = point.dual_weights();
        if let Some(rows) = &self.counted {
            dual.entries
                .iter_mut()
                .chain(&mut dual.remainders)
                .for_each(|(row, _)| *row = rows[*row]);
        }
        dual
    }

    /// A point's margins, if they are at hand for all the original rows.
    pub(super) fn restore_margins(&self, point: &mut Point) -> Option<Vec<f64>> {
        point.margins.take().filter(|_| self.counted.is_none())
    }

    /// A plane of the original features, in these.
    pub fn reduce_plane(&self, plane: &Hyperplane) -> Hyperplane {
        let Some(used) = &self.used else { return plane.clone() };
        let weights = used.iter().map(|&feature| plane.weights[feature as usize]);
        Hyperplane::new(Vec::from_iter(weights), plane.bias)
    }
}

/// Evenly spaced rows, with repeats if there are few.
pub(super) fn sample<'a>(data: &'a DatasetView) -> [Row<'a>; SAMPLE] {
    // Neighbours in the sample are far apart in the data, which may be sorted.
    std::array::from_fn(|place| data.row(spaced(data, place % 3 * 9 + place / 3)))
}

fn spaced(data: &DatasetView, place: usize) -> usize {
    (place as u64 * data.rows() as u64 / SAMPLE as u64) as usize
}

/// Whether dense rows are better stored as their differences from a `reference`, which is given the
/// row's number. An empty one stands for the origin.
pub(super) fn is_sparse_about<'a>(
    data: &DatasetView,
    reference: impl Fn(usize) -> &'a [f64],
) -> bool {
    let limit = SPARSE_UP_TO.iter().find(|&&(features, _)| data.features() >= features);
    let Some((_, share)) =
        limit.filter(|_| !data.is_sparse() && data.stored_values() > ALWAYS_DENSE)
    else {
        return false;
    };
    let mut allowed = share * SAMPLE as f64 * data.features() as f64;
    (0..SAMPLE).map(|place| spaced(data, place)).all(|row| {
        let values = data.row(row).values().iter();
        allowed -= match reference(row) {
            [] => values.filter(|&&x| x != 0.0).count(),
            other => values.zip(other).filter(|(x, other)| x != other).count(),
        } as f64;
        allowed >= 0.0
    })
}
