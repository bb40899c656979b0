//! Quick ways to narrow the search for rows whose hulls meet.

use rand::RngExt;

use super::DualWeights;
use super::watch::Watch;
use crate::random::Stream;
use crate::{DatasetView, Label};

/// Speed only. Peeling ends with a pass that removes under one row in so many.
const SLOW_PEEL: usize = 50;

/// Equal weights on a row that repeats under both labels, if one does.
pub(super) fn twins(data: &DatasetView, watch: &Watch) -> Option<DualWeights> {
    // The product with a random vector serves as a hash.
    let mut rng = Stream::Solver.of(0);
    let direction = Vec::from_iter((0..data.features()).map(|_| rng.random::<f64>()));
    let mut hashed =
        Vec::from_iter(data.products(&direction).into_iter().map(f64::to_bits).zip(0..));
    hashed.sort_unstable();
    watch.spend(2 * data.pass_work());
    let labels = data.labels();
    hashed.chunk_by(|a, b| a.0 == b.0).find_map(|alike| {
        let first = |class| alike.iter().map(|&(_, row)| row).find(|&row| labels[row] == class);
        let (a, b) = (first(Label::Negative)?, first(Label::Positive)?);
        (data.row(a) == data.row(b)).then(|| DualWeights::from_iter([(a, 1.0), (b, 1.0)]))
    })
}

/// The rows that could be part of a witness.
///
/// There Σαyx = 0, so a feature in which y·x has one sign rules out every row that has it. With
/// those rows gone, more features have one sign. Of wide, sparse data little is left.
pub(super) fn candidates(data: &DatasetView, watch: &Watch) -> Vec<usize> {
    const BOTH_SIGNS: u8 = 0b11;
    let mut rows = Vec::from_iter(0..data.rows());
    loop {
        let mut signs = vec![0u8; data.features()];
        for &row in &rows {
            let y = data.sign(row);
            data.row(row).update(&mut signs, |signs, x| {
                *signs |= u8::from(y * x > 0.0) | u8::from(y * x < 0.0) << 1
            });
        }
        let before = rows.len();
        rows.retain(|&row| {
            let mut balanced = true;
            data.row(row)
                .for_each(|feature, x| balanced &= (signs[feature] == BOTH_SIGNS) | (x == 0.0));
            balanced
        });
        watch.spend(2 * before * data.row_work());
        if SLOW_PEEL * (before - rows.len()) <= before || watch.is_stopped() {
            return rows;
        }
    }
}
