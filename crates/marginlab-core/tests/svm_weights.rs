//! Row weights, metrics and cross-validation.

mod common;

use common::proofs::{assert_close, assert_optimal};
use common::tables::Column::{Age, Category, Income, Words};
use common::tables::table;
use common::{dataset, gaussian, seeded};
use marginlab_core::random::Stream;
use marginlab_core::svm::{C_GRID, CrossValidation, Metric, TUNING_FOLDS};
use marginlab_core::{Dataset, Label, SoftSvm, Unwatched, folds};
use proptest::prelude::*;
use rand::RngExt;

fn weighted(data: &Dataset, weights: impl Iterator<Item = f64>) -> Dataset {
    data.clone().with_weights(Vec::from_iter(weights.take(data.rows()))).unwrap()
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn weights_of_any_range_are_certified_on_every_shape(seed: u64) {
        let dense = [(60, 3), (6000, 5), (30, 400), (300, 150)].map(|(rows, features)| dataset(&gaussian(rows, features, 0.05, 0.1, seed)));
        let sparse = [table(1500, &[Category(500), Income, Age], 0.1, seed), table(800, &[Words { vocabulary: 3000, length: 15 }], 0.1, seed)];
        let mut rng = Stream::Train.of(seed);
        for data in dense.iter().chain(&sparse) {
            let spread = std::iter::repeat_with(|| f64::from(rng.random_bool(0.9)) * 1e6f64.powf(rng.random()) / 1e3);
            let by_class = data.labels().iter().map(|&label| if label == Label::Positive { 1e6 } else { 1.0 });
            let one_heavy = (0..).map(|row| if row == 7 { 1e6 } else { 1.0 });
            for data in [weighted(data, spread), weighted(data, by_class), weighted(data, one_heavy)] {
                [1e-4, 1.0, 1e4].into_iter().for_each(|c| assert_optimal(&data, c));
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn a_whole_weight_equals_repeating_the_row(seed: u64, features in 1..6usize, c in -4.0..2.0f64) {
        let data = dataset(&gaussian(24, features, 0.05, 0.2, seed));
        let copies = |row: usize| (row + 1) % 4;
        let repeated = Vec::from_iter((0..data.rows()).flat_map(|row| vec![row; copies(row)]));
        let svm = SoftSvm::new(10f64.powf(c)).unwrap().with_tolerance(1e-11).unwrap();
        let found = svm.fit(&weighted(&data, (0..).map(|row| copies(row) as f64)));
        let expected = svm.fit(&data.select(&repeated));
        assert_close(found.objective, expected.objective, 1e-10);
        prop_assert!((found.plane.bias - expected.plane.bias).abs() < 1e-4);
        prop_assert!(found.dual.support_vectors().all(|row| copies(row) > 0));
    }

    #[test]
    fn auc_counts_every_pair(rows in prop::collection::vec((-3..3i8, any::<bool>(), 0..4u8), 30)) {
        let scores = Vec::from_iter(rows.iter().map(|row| f64::from(row.0)));
        let labels = Vec::from_iter(rows.iter().map(|row| Label::from(row.1)));
        let weights = Vec::from_iter(rows.iter().map(|row| f64::from(row.2)));
        let (mut wrong, mut all) = (0.0, 0.0);
        for positive in rows.iter().filter(|row| row.1) {
            for negative in rows.iter().filter(|row| !row.1) {
                let weight = f64::from(positive.2 * negative.2);
                wrong += weight * (f64::from(negative.0 > positive.0) + 0.5 * f64::from(negative.0 == positive.0));
                all += weight;
            }
        }
        assert_close(Metric::Auc.loss(&scores, &labels, Some(&weights)), wrong / all, 1e-15);
    }
}

#[test]
fn small_problems_are_solved_to_rounding() {
    for seed in 0..20 {
        let mut rng = Stream::Train.of(seed);
        let row = |row: usize| (rng.random::<[f64; 30]>(), Label::from(row.is_multiple_of(3)));
        let data = Dataset::from_rows((0..15).map(row)).unwrap();
        let copies = |row: usize| (row + seed as usize) % 5;
        let repeated = Vec::from_iter((0..15).flat_map(|row| vec![row; copies(row)]));
        let [found, expected] =
            [weighted(&data, (0..).map(|row| copies(row) as f64)), data.select(&repeated)]
                .map(|rows| SoftSvm::default().fit(&rows).plane.scores(&data));
        found.into_iter().zip(expected).for_each(|(a, b)| assert!((a - b).abs() < 1e-8, "{a} {b}"));
    }
}

#[test]
fn a_weighted_bias_that_is_not_unique_is_the_middle_one() {
    // Every row is inside the margin, so w = C·Σ weight·y·x and b is free from −1 to 1 − 3w.
    let rows = [([0.0], Label::Negative), ([2.0], Label::Positive), ([3.0], Label::Positive)];
    let data = Dataset::from_rows(rows).unwrap().with_weights(vec![0.3, 0.1, 0.2]).unwrap();
    let plane = SoftSvm::new(0.1).unwrap().fit(&data).plane;
    assert_close(plane.weights[0], 0.08, 1e-9);
    assert_close(plane.bias, -0.12, 1e-9);
}

#[test]
fn a_class_of_no_weight_is_absent() {
    let data = dataset(&gaussian(20, 2, 0.1, 0.0, 1));
    let data =
        weighted(&data, data.labels().iter().map(|&label| f64::from(label == Label::Positive)));
    let fit = SoftSvm::default().fit(&data);
    assert!(fit.optimal && fit.objective == 0.0 && fit.plane.bias > 0.0);
    assert!(CrossValidation::new(&data, Metric::Error, 0).is_none());
    assert!(Metric::Auc.loss(&fit.plane.scores(&data), data.labels(), data.weights()).is_nan());
}

#[test]
fn a_tie_in_auc_goes_to_a_plane_that_predicts_both_classes() {
    let row = |row: i32| {
        (
            [if row < 10 { 2.0 + 0.1 * f64::from(row) } else { -0.02 * f64::from(row) }],
            Label::from(row < 10),
        )
    };
    let data = Dataset::from_rows((0..50).map(row)).unwrap();
    let tuning = CrossValidation::new(&data, Metric::Auc, 0).unwrap();
    let curve =
        tuning.curve((0..tuning.folds()).map(|fold| tuning.fold(fold, &Unwatched)).collect());
    let errors = |c: f64| SoftSvm::new(c).unwrap().fit(&data).plane.errors(&data);
    assert_eq!((curve.losses[0], errors(C_GRID[0]), errors(curve.best_c)), (0.0, 10, 0));
}

#[test]
fn the_curve_is_that_of_cold_fits() {
    let data = weighted(&dataset(&gaussian(200, 4, 0.02, 0.1, 8)), [1.0, 3.0].into_iter().cycle());
    let tuning = CrossValidation::new(&data, Metric::Auc, 3).unwrap();
    let curve =
        tuning.curve((0..tuning.folds()).rev().map(|fold| tuning.fold(fold, &Unwatched)).collect());
    assert!(!curve.stopped);
    for (c, found) in C_GRID.into_iter().zip(curve.losses) {
        let loss = |fold: folds::Split| {
            let (plane, test) = (
                SoftSvm::new(c).unwrap().fit(&data.select(&fold.train)).plane,
                data.select(&fold.test),
            );
            let weight: f64 = test.weights().unwrap().iter().sum();
            weight * Metric::Auc.loss(&plane.scores(&test), test.labels(), test.weights())
        };
        let expected =
            folds::stratified(data.labels(), TUNING_FOLDS, 3).map(loss).sum::<f64>() / 400.0;
        // The folds are solved roughly, which may swap a few pairs.
        assert_close(found, expected, 0.02);
    }
}
