//! Statistics of features: their means, which of them are constant, and their scales.

use anyhow::Result;
use marginlab_core::{Hyperplane, Matrix, Row};
use marginlab_io::input::Examples;

/// Centring writes out sparse rows' zeros, so past this many cells they are only scaled.
const LARGEST_CENTRED: usize = 1 << 24;
/// Values this close, relative to their size, differ only by the rounding of a few operations.
const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// The same for values that were computed as `f32`.
const SINGLE_ROUNDING: f64 = 4.0 * f32::EPSILON as f64;
/// An `f32` takes more characters than this as an `f64`, unless it is a short binary fraction.
const WIDENED_LENGTH: usize = 16;
/// Whole numbers up to this are exact, so they never differ by rounding.
const LARGEST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// The largest remainder that counts as dust, both outright and beside the table's largest value.
const LARGEST_DUST: f64 = 1.0 / (1u64 << 24) as f64;
/// A remainder is some units in the last place of what cancelled, so it has few binary digits.
const DUST_DIGITS: u32 = 12;
/// A spreadsheet keeps 15 decimal digits, which moves a value by less than this share.
const SPREADSHEET_ROUNDING: f64 = 1e-14;

/// The rows that have any weight, with their numbers and weights.
fn weighted<'a>(
    matrix: &'a Matrix,
    weights: Option<&'a [f64]>,
) -> impl Iterator<Item = (usize, Row<'a>, f64)> {
    let rows = (0..matrix.rows())
        .map(move |row| (row, matrix.row(row), weights.map_or(1.0, |weights| weights[row])));
    rows.filter(|&(.., weight)| weight > 0.0)
}

/// Each feature's mean over the rows that have it.
pub(super) fn means(examples: &Examples, weights: Option<&[f64]>) -> Vec<f64> {
    let Examples { matrix, gaps, .. } = examples;
    let (mut means, mut total) = (vec![0.0; matrix.features()], 0.0);
    for (_, row, weight) in weighted(matrix, weights) {
        row.add_to(&mut means, weight);
        total += weight;
    }
    let mut present = vec![total; means.len()];
    for &(row, feature) in gaps {
        present[feature] -= weights.map_or(1.0, |weights| weights[row]);
    }
    let mean = |(sum, present): (&f64, f64)| if present > 0.0 { sum / present } else { 0.0 };
    let mut means = Vec::from_iter(means.iter().zip(present).map(mean));
    // A sum's rounding grows with the rows, and must not set a filled value apart from the others.
    for constant in constants(matrix, weights, gaps) {
        means[constant.feature] = constant.value;
    }
    means
}

/// A feature that is the same in every row to within rounding.
pub(super) struct Constant {
    pub feature: usize,
    pub value: f64,
    /// Whether it is the same to the last bit.
    pub exact: bool,
}

/// The constant features that are not zero, rising. The `gaps` are passed over.
pub(super) fn constants(
    matrix: &Matrix,
    weights: Option<&[f64]>,
    gaps: &[(usize, usize)],
) -> Vec<Constant> {
    let mut rows = weighted(matrix, weights).peekable();
    let mut candidates = Vec::new();
    if let Some((_, first, _)) = rows.peek() {
        first.for_each(|feature, _| {
            candidates.push(Constant { feature, value: f64::NAN, exact: true })
        });
    }
    for (index, row, _) in rows {
        candidates.retain_mut(|constant| {
            let value = match row {
                Row::Dense(values) => values[constant.feature],
                Row::Sparse { indices, values } => indices
                    .binary_search(&(constant.feature as u32))
                    .map_or(0.0, |place| values[place]),
            };
            if value == constant.value || gaps.binary_search(&(index, constant.feature)).is_ok() {
                return true;
            }
            if constant.value.is_nan() {
                constant.value = value;
            }
            let apart = (value - constant.value).abs();
            constant.exact &= apart == 0.0;
            value != 0.0 && (apart == 0.0 || differ_by_rounding(value, constant.value))
        });
        if candidates.is_empty() {
            break;
        }
    }
    candidates.retain(|constant| !constant.value.is_nan());
    candidates
}

/// The features that are zero but for what subtractions have left, as 0.1 + 0.2 − 0.3 leaves 2⁻⁵⁴.
/// Size alone cannot tell those from a feature in tiny units, but no measured value, and no decimal
/// that small, has so few binary digits.
pub(super) fn dust(matrix: &Matrix, weights: Option<&[f64]>) -> Vec<Constant> {
    let is_short = |size: f64| {
        let dropped = f64::MANTISSA_DIGITS - DUST_DIGITS;
        let nearest = f64::from_bits((size.to_bits() + (1 << (dropped - 1))) >> dropped << dropped);
        (size - nearest).abs() <= SPREADSHEET_ROUNDING * size
    };
    // Each feature's largest size, or infinity once it has a value that is no dust.
    let (mut sizes, mut largest) = (vec![0.0f64; matrix.features()], 0.0f64);
    for (_, row, _) in weighted(matrix, weights) {
        row.for_each(|feature, value| {
            let size = value.abs();
            let is_dust = size <= LARGEST_DUST && is_short(size);
            sizes[feature] = if is_dust { sizes[feature].max(size) } else { f64::INFINITY };
            largest = largest.max(size);
        });
    }
    let features = sizes.into_iter().enumerate();
    let dusty = features.filter(|&(_, size)| 0.0 < size && size <= LARGEST_DUST * largest);
    dusty.map(|(feature, _)| Constant { feature, value: 0.0, exact: false }).collect()
}

/// Whether two values differ by no more than the rounding of the precision that they were computed in.
fn differ_by_rounding(a: f64, b: f64) -> bool {
    let is_exact = |value: f64| value.fract() == 0.0 && value.abs() <= LARGEST_EXACT;
    let is_single = |value: f64| f64::from(value as f32) == value;
    // Nobody writes 0.3 as 0.30000001192092896, unless it has been an f32.
    let is_widened = |value: f64| format!("{:e}", value.abs()).len() > WIDENED_LENGTH;
    let apart = (a - b).abs() / a.abs();
    let were_singles = || is_single(a) && is_single(b) && (is_widened(a) || is_widened(b));
    !(is_exact(a) && is_exact(b))
        && (apart <= ROUNDING || (apart <= SINGLE_ROUNDING && were_singles()))
}

/// What standardising takes from each feature, and divides it by.
#[derive(Debug)]
pub(super) struct Scales {
    /// None where the rows stay sparse.
    centres: Option<Vec<f64>>,
    /// Infinite for a constant feature, which so becomes zero and gets no weight.
    deviations: Vec<f64>,
}

impl Scales {
    /// Whether these rows can be centred.
    pub fn can_centre(matrix: &Matrix) -> bool {
        !matrix.is_sparse() || matrix.rows().saturating_mul(matrix.features()) <= LARGEST_CENTRED
    }

    /// The scales of these rows, and the rows standardised.
    pub fn fit(
        matrix: &Matrix,
        weights: Option<&[f64]>,
        centre: bool,
    ) -> Result<(Self, Matrix<'static>)> {
        let matrix = if centre && matrix.is_sparse() { matrix.to_dense()? } else { matrix.view() };
        let rows = || weighted(&matrix, weights);
        let total: f64 = rows().map(|(.., weight)| weight).sum();
        // Measured from the first row, a large offset costs the mean no digits.
        let origin = match matrix.row(0) {
            Row::Dense(first) => first.to_vec(),
            Row::Sparse { .. } => vec![0.0; matrix.features()],
        };
        let mut means = vec![0.0; matrix.features()];
        for (_, row, weight) in rows() {
            row.for_each(|feature, x| means[feature] += weight * (x - origin[feature]));
        }
        means.iter_mut().zip(origin).for_each(|(mean, origin)| *mean = *mean / total + origin);

        let (mut squares, mut stored) = (vec![0.0; means.len()], vec![0.0; means.len()]);
        for (_, row, weight) in rows() {
            row.for_each(|feature, x| {
                squares[feature] += weight * (x - means[feature]).powi(2);
                stored[feature] += weight;
            });
        }
        let mut deviations = Vec::from_iter((0..means.len()).map(|feature| {
            let of_zeros = (total - stored[feature]).max(0.0) * means[feature].powi(2);
            let deviation = ((squares[feature] + of_zeros) / total).sqrt();
            if deviation > 0.0 { deviation } else { f64::INFINITY }
        }));
        for constant in constants(&matrix, weights, &[]) {
            deviations[constant.feature] = f64::INFINITY;
        }
        let scales = Self { centres: centre.then_some(means), deviations };
        let standardized = scales.standardize(matrix.into_owned())?;
        Ok((scales, standardized))
    }

    /// Other rows, standardised alike.
    pub fn apply(&self, matrix: &Matrix) -> Result<Matrix<'static>> {
        self.standardize(if self.centres.is_some() {
            matrix.to_dense()?
        } else {
            matrix.view().into_owned()
        })
    }

    fn standardize(&self, matrix: Matrix<'static>) -> Result<Matrix<'static>> {
        Ok(matrix
            .map_values(|_, feature, x| (x - self.centre(feature)) / self.deviations[feature])?)
    }

    /// A plane among standardised rows, in the rows' own units.
    pub fn restore(&self, mut plane: Hyperplane) -> Hyperplane {
        for (feature, weight) in plane.weights.iter_mut().enumerate() {
            // Adding zero leaves no negative zero.
            *weight = *weight / self.deviations[feature] + 0.0;
            plane.bias -= *weight * self.centre(feature);
        }
        plane
    }

    fn centre(&self, feature: usize) -> f64 {
        self.centres.as_ref().map_or(0.0, |centres| centres[feature])
    }
}
