//! The SVMs against their certificates, and against what the mathematics says must hold.

mod common;

use common::proofs::{assert_close, assert_optimal, assert_proved};
use common::{Rows, dataset, gaussian, mapped, scattered, seeded, spoiled};
use marginlab_core::svm::{Separability, check, hard_margin};
use marginlab_core::{Dataset, Label, Order, Pla, SoftSvm, theory};
use proptest::prelude::*;

fn margin(rows: &Rows) -> f64 {
    hard_margin(&dataset(rows)).margin().expect("separable").lower
}

proptest! {
    #![proptest_config(seeded(3000))]

    /// Repeated rows, rows of zeros, exact ties and a single class are all common here.
    #[test]
    fn a_few_rows_on_a_grid_always_get_a_verdict(
        points in prop::collection::vec((-2..=2, -2..=2, any::<bool>()), 1..7),
        features in 1..=2usize,
    ) {
        let row = |&(a, b, label): &(i32, i32, bool)| ([f64::from(a), f64::from(b)][..features].to_vec(), Label::from(label));
        let data = Dataset::from_rows(points.iter().map(row)).unwrap();
        let verdict = hard_margin(&data).is_separable();
        prop_assert!(verdict.is_some());
        let novikoff = theory::novikoff(&data);
        prop_assert_eq!((novikoff.separability.is_separable(), Some(novikoff.rho().is_some())), (verdict, verdict));
        prop_assert!(novikoff.rho().is_none_or(|rho| rho.gap() < 1e-6));
        prop_assert!([1e-3, 1.0, 1e3].iter().all(|&c| SoftSvm::new(c).unwrap().fit(&data).optimal));
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_answer_has_a_certificate(seed: u64, rows in 3..250usize, features in 1..30usize, noisy: bool) {
        for kind in 0..11 {
            let data = dataset(&spoiled(gaussian(rows, features, 0.05, if noisy { 0.15 } else { 0.0 }, seed), kind));
            assert_proved(&data);
            [1e-4, 1e-2, 1.0, 1e2, 1e4, 1e6].into_iter().for_each(|c| assert_optimal(&data, c));
        }
    }

    #[test]
    fn the_margin_ignores_order_copies_and_position_and_follows_scale(seed: u64, features in 1..12usize) {
        let rows = gaussian(60, features, 0.1, 0.0, seed).split_off(2);
        let expected = margin(&rows);
        assert_close(margin(&rows.iter().rev().cloned().collect()), expected, 1e-9);
        assert_close(margin(&spoiled(rows.clone(), 5)), expected, 1e-9);
        assert_close(margin(&mapped(&rows, |feature, x| x + 100.0 * feature as f64)), expected, 1e-9);
        for scale in [1e-100, 1e-7, 3.0, 1e100] {
            assert_close(margin(&mapped(&rows, |_, x| scale * x)), scale * expected, 1e-9);
        }
    }

    #[test]
    fn flipping_the_labels_flips_the_plane(seed: u64, features in 1..12usize) {
        let rows = gaussian(40, features, 0.1, 0.0, seed).split_off(2);
        let flipped = rows.iter().map(|(x, label)| (x.clone(), label.flipped())).collect();
        let [a, b] = [rows, flipped].map(|rows| hard_margin(&dataset(&rows)).plane().unwrap().clone());
        let sums = a.weights.iter().zip(&b.weights).map(|(a, b)| a + b).chain([a.bias + b.bias]);
        prop_assert!(sums.map(f64::abs).all(|sum| sum <= 1e-9 * a.lifted_norm()));
    }

    #[test]
    fn a_large_c_meets_the_hard_margin(seed: u64, features in 1..12usize) {
        let rows = gaussian(80, features, 0.05, 0.0, seed).split_off(2);
        assert_close(SoftSvm::new(1e6).unwrap().fit(&dataset(&rows)).objective, 0.5 / margin(&rows).powi(2), 1e-6);
    }

    #[test]
    fn updates_never_exceed_the_bound(seed: u64, features in 1..12usize, shift in 0.0..3.0) {
        let data = dataset(&mapped(&gaussian(50, features, 0.2, 0.0, seed), |_, x| x + shift));
        let novikoff = theory::novikoff(&data);
        let Separability::Separable { plane, margin, dual } = &novikoff.separability else { panic!("separable") };
        let checked = check::rho(&data, plane, dual);
        assert_close(checked.lower, margin.lower, 1e-9);
        assert_close(checked.upper, margin.lower, 1e-9);
        for order in [Order::Cyclic, Order::Shuffled, Order::Random] {
            let fit = Pla { order, seed, ..Pla::default() }.fit(&data);
            prop_assert!(fit.converged() && Some(fit.updates as f64) <= novikoff.bound());
        }
    }
}

#[test]
fn a_tiny_margin_is_told_from_hulls_that_touch() {
    for gap in [1e-3, 1e-6, 1e-9] {
        assert_close(margin(&gaussian(100, 4, gap, 0.0, 3)), gap, 1e-5);
    }
    assert!(!assert_proved(&dataset(&gaussian(100, 4, 0.0, 0.0, 3))));
    assert!(!assert_proved(&dataset(&gaussian(100, 4, -1e-6, 0.0, 3))));
}

#[test]
fn shifting_the_data_keeps_the_svm_margin_but_shrinks_rho() {
    let rows = gaussian(50, 3, 0.25, 0.0, 1);
    let far = mapped(&rows, |_, x| x + 1e6);
    assert_close(margin(&far), 0.25, 1e-8);
    let [near, far] =
        [rows, far].map(|rows| theory::novikoff(&dataset(&rows)).rho().unwrap().lower);
    assert!(far < 1e-4 * near);
}

#[test]
fn a_feature_too_small_to_square_still_decides_the_verdict() {
    let rows = [
        ([1.0, 1e-200], true),
        ([1.0, -1e-200], false),
        ([2.0, 3e-200], true),
        ([2.0, -2e-200], false),
    ];
    let data = Dataset::from_rows(rows.map(|(x, positive)| (x, Label::from(positive)))).unwrap();
    let found = hard_margin(&data);
    assert_eq!(found.plane().unwrap().errors(&data), 0);
    assert!(
        found
            .margin()
            .is_some_and(|margin| margin.lower <= 1.001e-200 && 0.999e-200 <= margin.upper)
    );
}

#[test]
fn tall_wide_and_square_data_is_solved_by_the_methods_for_it() {
    for (rows, features) in [(40_000, 6), (6_000, 110), (40, 3_000), (300, 300), (900, 130)] {
        for (noise, kind) in [(0.0, 0), (0.1, 0), (0.0, 4), (0.1, 4), (0.0, 10)] {
            let data = dataset(&spoiled(gaussian(rows, features, 0.05, noise, 2), kind));
            assert_eq!(assert_proved(&data), kind != 10 && (noise == 0.0 || rows <= features));
            [1e-4, 1.0, 1e6].into_iter().for_each(|c| assert_optimal(&data, c));
        }
    }
}

#[test]
fn sparse_data_is_solved_as_it_is() {
    for (rows, features, separable) in
        [(3_000, 200_000, true), (5_000, 200, false), (20, 100_000_000, true)]
    {
        let data = scattered(rows, features, 10, 4);
        assert_eq!(assert_proved(&data), separable);
        [1e-2, 1e4]
            .into_iter()
            .take(if rows < 100 { 1 } else { 2 })
            .for_each(|c| assert_optimal(&data, c));
    }
}

#[test]
fn one_contradiction_is_found_among_many_sparse_rows() {
    let data = scattered(3_000, 50_000, 10, 5);
    let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in (0..data.rows()).chain([7]) {
        data.row(row).for_each(|feature, x| {
            indices.push(feature as u32);
            values.push(x);
        });
        starts.push(values.len());
    }
    let labels = [data.labels(), &[data.labels()[7].flipped()]].concat();
    let data = Dataset::sparse(data.features(), starts, indices, values, labels).unwrap();
    assert!(!assert_proved(&data));
    assert_optimal(&data, 1e6);
}

#[test]
fn a_tolerance_that_f64_cannot_reach_is_reported_with_its_gap() {
    let data = dataset(&mapped(&gaussian(200, 5, 0.0, 0.2, 6), |_, x| 1e12 * x));
    let fit = SoftSvm::new(1e12).unwrap().fit(&data);
    assert!(!fit.optimal && fit.gap > 1e-6 && fit.gap <= 1.0 && fit.objective.is_finite());
}

#[test]
fn an_inexact_plane_is_no_worse_than_a_constant() {
    for seed in 0..10 {
        let data = dataset(&mapped(&gaussian(60, 3, 0.0, 0.2, seed), |_, x| 1e100 * x));
        // Under w = 0, each row of the smaller class has a hinge of 2.
        let constant = 2.0 * data.count(Label::Positive).min(data.count(Label::Negative)) as f64;
        let hinges = SoftSvm::new(1e30).unwrap().fit(&data).objective / 1e30;
        assert!(hinges <= constant * (1.0 + 1e-12), "{hinges} against {constant}");
    }
}

#[test]
fn cross_validation_chooses_as_cold_fits_do() {
    use marginlab_core::svm::{C_GRID, TUNING_FOLDS};
    let data = dataset(&mapped(&gaussian(300, 4, 0.02, 0.0, 8), |feature, x| {
        x * [1.0, 0.01, 0.1, 0.01][feature]
    }));
    let errors = |c: f64| -> usize {
        let fit = |rows: &[usize]| SoftSvm::new(c).unwrap().fit(&data.select(rows)).plane;
        marginlab_core::folds::stratified(data.labels(), TUNING_FOLDS, 3)
            .map(|fold| fit(&fold.train).errors(&data.select(&fold.test)))
            .sum()
    };
    let fewest = C_GRID.into_iter().map(errors).min().unwrap();
    assert!(errors(C_GRID[0]) > fewest);
    assert_eq!(errors(SoftSvm::default().tuned(&data, 3).c()), fewest);
}

#[test]
fn rounded_scores_do_not_flatter_the_objective() {
    // A power of two, so that the plane can be moved back to the origin exactly.
    const OFFSET: f64 = (1u64 << 30) as f64;
    for seed in 0..20 {
        let mut rows = gaussian(40, 3, 0.1, 0.0, seed);
        rows.iter_mut().for_each(|(x, _)| x[0] += OFFSET);
        let fit = SoftSvm::new(1e6).unwrap().fit(&dataset(&rows));
        rows.iter_mut().for_each(|(x, _)| x[0] -= OFFSET);
        let mut moved = fit.plane.clone();
        moved.bias += OFFSET * moved.weights[0];
        let (objective, _) = check::soft_margin(&dataset(&rows), 1e6, &moved, &fit.dual);
        assert!(objective <= fit.objective * (1.0 + 1e-9), "{objective} > {}", fit.objective);
    }
}
