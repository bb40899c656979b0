//! The direction in which rows vary most, by power iteration. Sparse rows stay sparse.

use marginlab_core::{Matrix, Row};

/// Of a matrix with more values than this, evenly spaced rows stand for all.
const MOST_VALUES: usize = 2_000_000;
const MOST_STEPS: usize = 100;
/// The iteration ends when the cosine between two steps is this close to 1.
const TOLERANCE: f64 = 1e-9;
/// The golden ratio's fractional part, whose multiples are spread evenly and follow no pattern.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// The `number`th of a sequence that is spread evenly from 0 to 1.
pub(super) fn scattered(number: usize) -> f64 {
    ((number + 1) as f64 * GOLDEN).fract()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    Row::Dense(a).dot(b)
}

/// The vector at length 1, unless it is zero.
pub(super) fn unit(mut vector: Vec<f64>) -> Option<Vec<f64>> {
    // First by the largest entry, so that no square overflows, and so that its sign is known.
    let largest = vector.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs()))?.abs();
    if !largest.is_normal() {
        return None;
    }
    vector.iter_mut().for_each(|entry| *entry /= largest);
    let length = dot(&vector, &vector).sqrt();
    vector.iter_mut().for_each(|entry| *entry /= length);
    Some(vector)
}

/// The first principal component of the rows at right angles to the unit vector `normal`, with
/// its largest entry positive. Where the rows do not vary, any such direction.
pub(super) fn principal(rows: &Matrix, normal: Option<&[f64]>) -> Vec<f64> {
    let step = rows.stored_values().div_ceil(MOST_VALUES).max(1);
    // Not every `step`th row, which in a file with a period would all be alike.
    let chosen = (0..rows.rows().div_ceil(step)).map(|number| {
        (number * step + (scattered(number) * step as f64) as usize).min(rows.rows() - 1)
    });
    let sample = Vec::from_iter(chosen.map(|index| rows.row(index)));
    let across = |mut vector: Vec<f64>| {
        if let Some(normal) = normal {
            let along = dot(&vector, normal);
            Row::Dense(normal).add_to(&mut vector, -along);
        }
        unit(vector)
    };
    // Twice, since once leaves rounding that matters where the rows vary only along the normal.
    let across = |vector| across(vector).and_then(across);
    let start = across((0..rows.features()).map(scattered).collect());
    let mut direction = start.unwrap_or_else(|| vec![0.0; rows.features()]);
    for _ in 0..MOST_STEPS {
        // The covariance times v is Σ sᵢxᵢ, where sᵢ = xᵢ·v less its mean.
        let products = Vec::from_iter(sample.iter().map(|row| row.dot(&direction)));
        let mean = products.iter().sum::<f64>() / products.len() as f64;
        let Some(centred) = unit(products.iter().map(|product| product - mean).collect()) else {
            break;
        };
        let mut image = vec![0.0; rows.features()];
        sample.iter().zip(centred).for_each(|(row, factor)| row.add_to(&mut image, factor));
        let Some(next) = across(image) else { break };
        let cosine = dot(&next, &direction);
        direction = next;
        if cosine > 1.0 - TOLERANCE {
            break;
        }
    }
    if heaviest(&direction).is_some_and(|(_, entry)| entry < 0.0) {
        direction.iter_mut().for_each(|entry| *entry = -*entry);
    }
    direction
}

/// The entry that is farthest from zero, and its place.
pub(super) fn heaviest(vector: &[f64]) -> Option<(usize, f64)> {
    vector.iter().copied().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_direction_ignores_the_mean_and_stays_within_the_plane() {
        // Around (0, 0, 500), the rows spread 5 along (0.6, 0.8, 0) and 1 along (0.8, −0.6, 0).
        let values = [3.0, 4.0, 500.0, -3.0, -4.0, 500.0, 0.8, -0.6, 500.0, -0.8, 0.6, 500.0];
        let dense = Matrix::dense(4, 3, &values[..]).unwrap();
        let sparse = Matrix::sparse(3, vec![0, 3, 6, 9, 12], [0, 1, 2].repeat(4), &values[..]);
        for rows in [dense, sparse.unwrap()] {
            let first = principal(&rows, None);
            assert!(dot(&first, &[0.6, 0.8, 0.0]) > 1.0 - 1e-8);
            assert!(dot(&principal(&rows, Some(&first)), &[0.8, -0.6, 0.0]) > 1.0 - 1e-8);
        }
    }
}
