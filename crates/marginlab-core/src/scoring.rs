//! The scores of many rows by many planes.
//!
//! This is a matrix product, in which every entry is summed as [`Row::dot`] sums it. So a score has
//! the same bits alone or in any batch.

use crate::data::expect_length;
use crate::simd::{self, Kernel, Padded, QUAD, Quad, WithKernel, vectorized, with_best_kernel};
use crate::vector::{LANES, add_lanes};
use crate::{Error, HyperplaneView, Matrix, Row};

/// Speed only. Dense rows of so many values in all stay in the cache while the planes pass by.
const BLOCK_VALUES: usize = 1 << 15;
/// Speed only. Sparse rows are scored by so many planes at once.
const TILE: usize = 8;
/// Speed only. From so many sparse rows, it pays to gather the weights of their features first.
const GATHER_FROM: usize = 16;
/// Speed only. Vectors load fastest from a multiple of so many bytes.
const CACHE_LINE: usize = 64;

impl Matrix<'_> {
    /// The score of each of the `chosen` rows by each of the `planes`, row after row.
    ///
    /// ```
    /// use marginlab_core::{Hyperplane, Matrix};
    ///
    /// let rows = Matrix::dense(3, 1, vec![1.0, 2.0, 3.0])?;
    /// let planes = [Hyperplane::new([1.0], 0.5), Hyperplane::new([-1.0], 0.0)];
    /// let scores = rows.scores_by(&[2, 0], &planes.each_ref().map(Hyperplane::view))?;
    /// assert_eq!(scores, [3.5, -3.0, 1.5, -1.0]);
    /// # Ok::<(), marginlab_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless each plane has one weight for each feature.
    ///
    /// # Panics
    /// If a chosen row does not exist.
    pub fn scores_by(
        &self,
        chosen: &[usize],
        planes: &[HyperplaneView],
    ) -> Result<Vec<f64>, Error> {
        planes.iter().try_for_each(|plane| expect_length(plane.weights.len(), self.features()))?;
        Ok(match (self.dense_values(), planes) {
            (_, []) => Vec::new(),
            (Some(values), [only]) => {
                let mut scores = simd::products(self.rows(), values, Some(chosen), only.weights);
                scores.iter_mut().for_each(|score| *score += only.bias);
                scores
            }
            (Some(values), _) => {
                let rows = Padded::new(values, self.features());
                with_best_kernel(DenseProduct { rows, chosen, planes })
            }
            (None, _) if planes.len() > 1 && chosen.len() >= GATHER_FROM => {
                self.sparse_product(chosen, planes)
            }
            (None, _) => {
                let of_row = |row| planes.iter().map(move |plane| plane.score(self.row(row)));
                chosen.iter().copied().flat_map(of_row).collect()
            }
        })
    }

    /// Each stored value meets the weights of a tile of planes, which are gathered side by side.
    fn sparse_product(&self, chosen: &[usize], planes: &[HyperplaneView]) -> Vec<f64> {
        // A feature's place among those that the rows use, from 1.
        let mut places = vec![0u32; self.features()];
        let (mut used, mut place_of_value) = (Vec::new(), Vec::new());
        for &row in chosen {
            self.row(row).for_each(|feature, _| {
                if places[feature] == 0 {
                    used.push(feature);
                    places[feature] = used.len() as u32;
                }
                place_of_value.push(places[feature] - 1);
            });
        }
        let mut scores = vec![0.0; chosen.len() * planes.len()];
        let mut weights = vec![[0.0; TILE]; used.len()];
        for (first, tile) in (0..).step_by(TILE).zip(planes.chunks(TILE)) {
            let mut biases = [0.0; TILE];
            for (slot, plane) in tile.iter().enumerate() {
                biases[slot] = plane.bias;
                for (weights, &feature) in weights.iter_mut().zip(&used) {
                    weights[slot] = plane.weights[feature];
                }
            }
            vectorized(
                #[inline(always)]
                || {
                    let mut places = &place_of_value[..];
                    for (&row, scores) in chosen.iter().zip(scores.chunks_exact_mut(planes.len())) {
                        let row = self.row(row);
                        let (own, later) = places.split_at(row.values().len());
                        store(&mut scores[first..], tile_products(row, own, &weights), biases);
                        places = later;
                    }
                },
            );
        }
        scores
    }
}

/// A sparse row's dot products with a tile of planes. Its values' `weights` stand at `places`.
#[inline(always)]
fn tile_products(row: Row, places: &[u32], weights: &[[f64; TILE]]) -> [f64; TILE] {
    let Row::Sparse { indices, values } = row else { unreachable!("the matrix is sparse") };
    let mut lanes = [[0.0; TILE]; LANES];
    for ((&feature, value), &place) in indices.iter().zip(values).zip(places) {
        let (sums, weights) = (&mut lanes[feature as usize % LANES], weights[place as usize]);
        *sums = std::array::from_fn(|plane| sums[plane] + value * weights[plane]);
    }
    std::array::from_fn(|plane| add_lanes(std::array::from_fn(|lane| lanes[lane][plane])))
}

/// Writes as many of the scores as there is room for.
#[inline(always)]
fn store<const N: usize>(target: &mut [f64], products: [f64; N], biases: [f64; N]) {
    let scores: [f64; N] = std::array::from_fn(|plane| products[plane] + biases[plane]);
    match target.first_chunk_mut() {
        Some(target) => *target = scores,
        None => target.iter_mut().zip(scores).for_each(|(target, score)| *target = score),
    }
}

struct DenseProduct<'a> {
    rows: Padded<'a>,
    chosen: &'a [usize],
    planes: &'a [HyperplaneView<'a>],
}

impl WithKernel for DenseProduct<'_> {
    type Output = Vec<f64>;

    fn run<K: Kernel>(self, kernel: K) -> Vec<f64> {
        let Self { ref rows, chosen, planes } = self;
        let (length, block) = (rows.length, BLOCK_VALUES.div_ceil(rows.length).max(QUAD));
        let mut scores = vec![0.0; chosen.len() * planes.len()];
        let mut room = vec![0.0f64; QUAD * length + CACHE_LINE];
        let skipped = room.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        let padded = &mut room[skipped..][..QUAD * length];
        for (chosen, scores) in chosen.chunks(block).zip(scores.chunks_mut(block * planes.len())) {
            for (first, four) in (0..).step_by(QUAD).zip(planes.chunks(QUAD)) {
                let mut biases = [0.0; QUAD];
                for (slot, plane) in four.iter().enumerate() {
                    padded[slot * length..][..rows.features].copy_from_slice(plane.weights);
                    biases[slot] = plane.bias;
                }
                let weights: [&[Quad]; QUAD] =
                    std::array::from_fn(|slot| padded[slot * length..][..length].as_chunks().0);
                kernel.apart(
                    #[inline(always)]
                    || {
                        for (&row, scores) in chosen.iter().zip(scores.chunks_mut(planes.len())) {
                            let products = kernel.dots(weights, rows.quads(row));
                            store(&mut scores[first..], products, biases);
                        }
                    },
                );
            }
        }
        scores
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use crate::random::Stream;
    use crate::{Hyperplane, Matrix};

    #[test]
    fn a_score_has_the_same_bits_in_any_batch() {
        let mut rng = Stream::Train.of(1);
        for (rows, features, count) in
            [(1, 1, 2), (5, 3, 1), (40, 13, 3), (90, 700, 11), (17, 8, 8)]
        {
            let mut value = || if rng.random() { rng.random_range(-1.0..1.0) } else { 0.0 };
            let mut values = |length| Vec::from_iter((0..length).map(|_| value()));
            let dense = Matrix::dense(rows, features, values(rows * features)).unwrap();
            let planes =
                Vec::from_iter((0..count).map(|k| Hyperplane::new(values(features), f64::from(k))));
            let chosen = Vec::from_iter((0..rows).rev());
            let alone =
                |&row: &usize| Vec::from_iter(planes.iter().map(|p| p.score(dense.row(row))));
            let expected = Vec::from_iter(chosen.iter().flat_map(alone));
            let views = Vec::from_iter(planes.iter().map(Hyperplane::view));
            for matrix in [&dense, &dense.to_sparse()] {
                assert_eq!(matrix.scores_by(&chosen, &views).unwrap(), expected);
            }
        }
    }
}
