//! Certified answers on ordinary sparse data, across the sizes at which the method changes.

mod common;

use common::proofs::{assert_close, assert_optimal, assert_proved};
use common::seeded;
use common::tables::Column::{self, Age, Category, Income, Standardised, Timestamp, Words};
use common::tables::table;
use marginlab_core::svm::{Separability, check, hard_margin, lifted_margin};
use marginlab_core::{Dataset, Label, SoftSvm, Unwatched};
use proptest::prelude::*;

const KINDS: usize = 9;

fn columns(kind: usize, levels: usize) -> Vec<Column> {
    let words = |length| Words { vocabulary: 2 * levels, length };
    match kind {
        0 => vec![Category(levels), Category(12), Income, Age],
        1 => vec![Category(levels), Timestamp, Income],
        2 => vec![Category(levels), Category(levels / 2)],
        3 => vec![Category(levels), Category(levels / 2), Timestamp, Age],
        4 => vec![Standardised(levels), Standardised(12), Age],
        5 => vec![words(15)],
        6 => vec![words(15), Income, Age],
        7 => vec![words(3), Timestamp],
        _ => vec![Category(levels), words(8), Income],
    }
}

/// A verdict, a bracket of 10⁻⁹ on the margin and on ρ, and an optimal soft margin for every C.
#[track_caller]
fn assert_certified(data: &Dataset) -> bool {
    let separable = assert_proved(data);
    let found = hard_margin(data);
    let rho = lifted_margin(data, 1.0, Some(&found), &Unwatched).separability;
    assert_eq!(rho.is_separable(), Some(separable));
    for margin in [found.margin(), rho.margin()].into_iter().flatten() {
        assert_close(margin.upper, margin.lower, 1e-9);
    }
    [1e-4, 1e-2, 1.0, 1e3, 1e6].into_iter().for_each(|c| assert_optimal(data, c));
    separable
}

proptest! {
    #![proptest_config(seeded(36))]

    #[test]
    fn no_size_is_a_cliff(seed: u64, kind in 0..KINDS, rows in 5.0..11.0f64, levels in 4.0..11.0f64, noisy: bool) {
        let (rows, levels) = (rows.exp2() as usize, levels.exp2() as usize);
        let data = table(rows, &columns(kind, levels), if noisy { 0.1 } else { 0.0 }, seed);
        prop_assert!(assert_certified(&data) || noisy);
    }
}

#[test]
fn a_timestamp_beside_many_levels_is_certified() {
    for noise in [0.0, 0.1] {
        let data = table(4000, &[Category(1000), Category(30), Timestamp, Income], noise, 1);
        assert_eq!(assert_certified(&data), noise == 0.0);
    }
}

#[test]
fn rows_off_the_margin_are_not_support_vectors() {
    let data = table(4000, &[Category(1000), Income, Age], 0.1, 2);
    let fit = SoftSvm::default().fit(&data);
    let margins = fit.plane.margins(&data);
    assert!(fit.dual.support_vectors().all(|row| margins[row] < 1.01));
}

#[test]
fn four_rows_that_contradict_are_found_among_many() {
    // a + b and c + d against a + c and b + d, on the four commonest words.
    let words = table(3000, &[Words { vocabulary: 30_000, length: 20 }], 0.0, 3);
    let (mut starts, mut indices, mut values) =
        (vec![0, 2, 4, 6, 8], vec![0, 1, 2, 3, 0, 2, 1, 3], vec![1.0; 8]);
    for (row, _) in words.iter() {
        row.for_each(|feature, x| {
            indices.push(feature as u32);
            values.push(x);
        });
        starts.push(values.len());
    }
    let labels = [&[true, true, false, false].map(Label::from), words.labels()].concat();
    let data = Dataset::sparse(words.features(), starts, indices, values, labels).unwrap();
    let Separability::Overlapping { witness, .. } = hard_margin(&data) else {
        panic!("no overlap")
    };
    assert!(check::margin_at_most(&data, &witness) < 1e-15);
    assert_eq!(Vec::from_iter(witness.support_vectors()), [0, 1, 2, 3]);
}

#[test]
fn storage_and_centring_change_no_answer() {
    let sparse = table(1500, &[Category(300), Category(10), Age], 0.1, 4);
    let dense = sparse.to_dense().unwrap();
    let centred =
        dense.clone().map_values(|_, feature, x| x - 0.003 * (1 + feature % 5) as f64).unwrap();
    let expected = SoftSvm::default().fit(&sparse).objective;
    for data in [dense, centred] {
        assert_optimal(&data, 1.0);
        assert_close(SoftSvm::default().fit(&data).objective, expected, 1e-6);
    }
}
