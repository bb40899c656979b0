//! Dense rows as whole [`Quad`]s, and passes over them at the speed of memory.
//!
//! Weights are padded with zeros to whole quads, and a row is read on into the next one to match.
//! So no loop has a ragged end, and the bits are still those of [`crate::Row::dot`].

use super::{Kernel, QUAD, Quad, WithKernel, with_best_kernel};
use crate::vector::add_scaled;

pub(crate) struct Padded<'a> {
    pub values: &'a [f64],
    pub features: usize,
    /// The length of padded weights.
    pub length: usize,
    /// 1 for each lane of the last quad that belongs to the row, otherwise 0.
    pub own_lanes: Quad,
    /// A copy of the last few values that can be read past its end, unless rows are whole quads.
    last_values: Vec<f64>,
}

impl<'a> Padded<'a> {
    pub fn new(values: &'a [f64], features: usize) -> Self {
        let length = features.max(1).next_multiple_of(QUAD);
        let own_lanes = std::array::from_fn(|lane| f64::from(length - QUAD + lane < features));
        let last = &values[values.len().saturating_sub(length)..];
        let last_values =
            if length == features { Vec::new() } else { [last, &[0.0; QUAD]].concat() };
        Self { values, features, length, own_lanes, last_values }
    }

    /// A row, and then other finite numbers.
    #[inline(always)]
    pub fn quads(&self, row: usize) -> &[Quad] {
        let (start, length) = (row * self.features, self.length / QUAD * QUAD);
        let values = match self.values.get(start..start + length) {
            Some(values) => values,
            None => self.last_row(start),
        };
        &values.as_chunks().0[..length / QUAD]
    }

    #[cold]
    fn last_row(&self, start: usize) -> &[f64] {
        &self.last_values[start - self.values.len().saturating_sub(self.length)..]
    }

    /// Four rows from anywhere.
    #[inline(always)]
    pub fn gather(&self, [a, b, c, d]: [usize; QUAD]) -> [&[Quad]; QUAD] {
        [self.quads(a), self.quads(b), self.quads(c), self.quads(d)]
    }

    /// The four rows from `first` on, if they can be read past.
    #[inline(always)]
    pub fn four(&self, first: usize) -> Option<[&[Quad]; QUAD]> {
        let (features, length) = (self.features, self.length / QUAD * QUAD);
        let values = self.values.get(first * features..)?.get(..3 * features + length)?;
        let quads = |lane: usize| values[lane * features..][..length].as_chunks().0;
        Some([quads(0), quads(1), quads(2), quads(3)])
    }

    /// Writes the dot products with padded `weights` of the first rows, or of the `chosen` ones.
    pub fn products(&self, chosen: Option<&[usize]>, weights: &[f64], results: &mut [f64]) {
        with_best_kernel(Pass {
            padded: self,
            chosen,
            weights: Some(weights.as_chunks().0),
            results,
        });
    }
}

/// Fills `results` with the `measure` of the places from `first` on, four at a time: one from each
/// quarter. Memory delivers four such streams half as fast again as one.
#[inline(always)]
pub(crate) fn in_streams(
    first: usize,
    results: &mut [f64],
    mut measure: impl FnMut([usize; QUAD]) -> Quad,
) {
    let quarter = results.len() / QUAD;
    let (a, rest) = results.split_at_mut(quarter);
    let (b, rest) = rest.split_at_mut(quarter);
    let (c, rest) = rest.split_at_mut(quarter);
    let (d, rest) = rest.split_at_mut(quarter);
    for step in 0..quarter {
        let place = first + step;
        [a[step], b[step], c[step], d[step]] =
            measure([place, place + quarter, place + 2 * quarter, place + 3 * quarter]);
    }
    if let Some(last) = rest.len().checked_sub(1) {
        let place = first + QUAD * quarter;
        let found = measure([place, place + last.min(1), place + last, place + last]);
        rest.copy_from_slice(&found[..rest.len()]);
    }
}

/// The dot product with `weights` of each of so many `rows`, or of the `chosen` ones.
pub(crate) fn products(
    rows: usize,
    values: &[f64],
    chosen: Option<&[usize]>,
    weights: &[f64],
) -> Vec<f64> {
    let padded = Padded::new(values, values.len() / rows);
    let mut weights = weights[..padded.features].to_vec();
    weights.resize(padded.length, 0.0);
    let mut results = vec![0.0; chosen.map_or(rows, <[_]>::len)];
    padded.products(chosen, &weights, &mut results);
    results
}

/// The squared norm of each of so many `rows`.
pub(crate) fn squared_norms(rows: usize, values: &[f64]) -> Vec<f64> {
    let (padded, mut results) = (&Padded::new(values, values.len() / rows), vec![0.0; rows]);
    with_best_kernel(Pass { padded, chosen: None, weights: None, results: &mut results });
    results
}

/// Adds four rows, each times its factor, reading and writing `target` only once.
#[inline(always)]
pub(crate) fn add_four(
    target: &mut [f64],
    [(a, p), (b, q), (c, r), (d, s)]: [(&[f64], f64); QUAD],
) {
    for ((((target, a), b), c), d) in target.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        *target += (p * a + q * b) + (r * c + s * d);
    }
}

/// Adds to `target` each of `rows`, which lie one after another, times its factor.
#[inline(always)]
pub(crate) fn add_combination(target: &mut [f64], rows: &[f64], factors: &[f64]) {
    let (length, (fours, rest)) = (target.len(), factors.as_chunks::<QUAD>());
    let row = |index: usize| &rows[index * length..][..length];
    for (first, &[p, q, r, s]) in (0..).step_by(QUAD).zip(fours) {
        add_four(
            target,
            [(row(first), p), (row(first + 1), q), (row(first + 2), r), (row(first + 3), s)],
        );
    }
    for (index, &factor) in (QUAD * fours.len()..).zip(rest) {
        add_scaled(target, factor, row(index));
    }
}

/// Each row's dot product with the weights, or else with itself.
struct Pass<'a> {
    padded: &'a Padded<'a>,
    chosen: Option<&'a [usize]>,
    weights: Option<&'a [Quad]>,
    results: &'a mut [f64],
}

impl WithKernel for Pass<'_> {
    type Output = ();

    fn run<K: Kernel>(self, kernel: K) {
        let Self { padded, chosen, weights, results } = self;
        kernel.apart(
            #[inline(always)]
            || {
                in_streams(
                    0,
                    results,
                    #[inline(always)]
                    |places @ [a, b, c, d]| {
                        let rows = padded.gather(
                            chosen.map_or(places, |rows| [rows[a], rows[b], rows[c], rows[d]]),
                        );
                        match weights {
                            Some(weights) => kernel.dots(rows, weights),
                            None => kernel.squares(rows, padded.own_lanes),
                        }
                    },
                );
            },
        );
    }
}
