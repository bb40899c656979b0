//! Small cases whose answers can be worked out on paper.

use marginlab_core::Label::{Negative, Positive};
use marginlab_core::svm::{Separability, hard_margin};
use marginlab_core::synthetic::{Generator, Recipe};
use marginlab_core::{Dataset, Error, Hyperplane, Label, Pla, Pocket, SoftSvm, Status, theory};

fn pair(negative: f64, positive: f64) -> Dataset {
    Dataset::from_rows([([negative], Negative), ([positive], Positive)]).unwrap()
}

fn plane_data<const N: usize>(rows: [([f64; 2], Label); N]) -> Dataset {
    Dataset::from_rows(rows).unwrap()
}

#[track_caller]
fn assert_plane(found: &Hyperplane, weights: &[f64], bias: f64) {
    let pairs = found.weights.iter().zip(weights).chain([(&found.bias, &bias)]);
    assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() <= 1e-9 * (1.0 + b.abs())), "{found:?}");
}

#[test]
fn margins_and_the_canonical_form() {
    let plane = Hyperplane::new([1.0, 1.0], -3.0);
    assert_eq!(
        plane.geometric_margin(&plane_data([([2.0, 3.0], Positive)])),
        Some(2.0 / 2f64.sqrt())
    );
    assert_eq!(
        plane.geometric_margin(&plane_data([([1.0, 1.0], Negative)])),
        Some(1.0 / 2f64.sqrt())
    );
    assert_eq!(plane.predict(&[1.0, 2.0]), Negative);
    let data = plane_data([([1.0, 2.0], Positive), ([1.0, 1.0], Negative)]);
    assert_eq!(
        Hyperplane::new([2.0, 4.0], -8.0).canonical(&data),
        Some(Hyperplane::new([1.0, 2.0], -4.0))
    );
    assert_eq!(plane.canonical(&data), None);
}

#[test]
fn rho_is_not_the_svm_margin() {
    let data = pair(9.0, 11.0);
    let novikoff = theory::novikoff(&data);
    assert!((hard_margin(&data).margin().unwrap().lower - 1.0).abs() < 1e-14);
    assert!((novikoff.rho().unwrap().lower - 0.099_503_7).abs() < 1e-7);
    assert_eq!(
        (novikoff.bound().unwrap().round(), Pla::default().fit(&data).updates),
        (12_322.0, 202)
    );
}

#[test]
fn pla_stops_only_when_no_row_is_a_mistake() {
    for (data, updates, bias) in [(pair(1.0, 2.0), 13, -3.0), (pair(10.0, 11.0), 445, -21.0)] {
        let fit = Pla::default().fit(&data);
        assert_eq!(
            (fit.updates, fit.status, fit.plane),
            (updates, Status::Converged, Hyperplane::new([2.0], bias))
        );
    }
    let stop = |max_updates| Pla { max_updates, ..Pla::default() }.fit(&pair(30.0, 31.0)).status;
    assert_eq!([stop(3724), stop(3725)], [Status::Capped, Status::Converged]);
}

#[test]
fn three_points_in_the_plane() {
    let data = plane_data([([1.5, 2.5], Positive), ([2.5, 1.5], Positive), ([2.5, 2.5], Negative)]);
    assert_plane(hard_margin(&data).plane().unwrap(), &[-2.0, -2.0], 9.0);
    assert_eq!(Pla::default().fit(&data).updates, 216);
}

#[test]
fn the_bias_is_free_and_unscaled_features_are_no_obstacle() {
    assert_plane(&SoftSvm::default().fit(&pair(999.0, 1001.0)).plane, &[1.0], -1000.0);
    assert_plane(&SoftSvm::default().fit(&pair(100.0, 102.0)).plane, &[1.0], -101.0);
    let data = plane_data([
        ([1e7, 0.0], Negative),
        ([2e7, 0.0], Negative),
        ([1e7, 1.0], Positive),
        ([2e7, 1.0], Positive),
    ]);
    assert_plane(&SoftSvm::new(10.0).unwrap().fit(&data).plane, &[0.0, 2.0], -1.0);
}

#[test]
fn a_bias_that_is_not_unique_is_the_middle_one() {
    // Both weights are at C, so w = 0.2, and any b from −1.2 to 0.4 is optimal.
    assert_plane(&SoftSvm::new(0.1).unwrap().fit(&pair(1.0, 3.0)).plane, &[0.2], -0.4);
}

#[test]
fn every_algorithm_ends_on_xor_and_says_why() {
    let data = plane_data([
        ([0.0, 0.0], Negative),
        ([1.0, 1.0], Negative),
        ([0.0, 1.0], Positive),
        ([1.0, 0.0], Positive),
    ]);
    assert_eq!(
        [Pla::default().fit(&data).status, Pocket::default().fit(&data).status],
        [Status::Capped; 2]
    );
    assert!(
        matches!(hard_margin(&data), Separability::Overlapping { margin_at_most, .. } if margin_at_most < 1e-15)
    );
    assert_eq!(theory::novikoff(&data).bound(), None);
    let fit = SoftSvm::new(1e9).unwrap().fit(&data);
    assert!(fit.optimal && (fit.objective / 4e9 - 1.0).abs() < 1e-6);
}

#[test]
fn hadamard_rows_meet_the_bound_and_triangular_ones_take_exponential_time() {
    for seed in 0..20 {
        let data = Recipe::new(Generator::Hadamard { dimension: 15 }).sample(seed).unwrap().train;
        assert_eq!(Pla::default().fit(&data).updates, 16);
        assert!((16.0..16.0 + 1e-12).contains(&theory::novikoff(&data).bound().unwrap()));
    }
    for m in 2..=8 {
        let data = Recipe::new(Generator::Triangular { dimension: m - 1 }).sample(0).unwrap().train;
        assert_eq!(Pla::default().fit(&data).updates, (4u64.pow(m as u32) - 1) / 3);
    }
}

#[test]
fn one_class_is_separable_with_no_widest_margin() {
    let data = plane_data([([1.0, 2.0], Negative), ([-3.0, 0.5], Negative)]);
    let found = hard_margin(&data);
    assert_eq!(
        (found.is_separable(), found.margin(), found.plane().unwrap().errors(&data)),
        (Some(true), None, 0)
    );
    assert_eq!(SoftSvm::default().tuned(&data, 0).fit(&data).plane.errors(&data), 0);
    assert!(theory::novikoff(&data).rho().unwrap().lower >= 1.0);
}

#[test]
fn bad_rows_are_refused_at_construction() {
    let one = |x: f64| Dataset::from_rows([([0.0, x], Positive)]).unwrap_err();
    assert_eq!(Dataset::dense(2, Vec::new(), Vec::new()), Err(Error::NoRows));
    for value in [f64::NAN, f64::NEG_INFINITY, 1e200] {
        assert!(matches!(one(value), Error::Value { row: 0, feature: 1, .. }));
    }
    assert_eq!(one(1e-200), Error::TooSmall(1e-200));
    assert!(Dataset::from_rows([(vec![1.0], Positive), (vec![1.0, 2.0], Negative)]).is_err());
    for indices in [vec![1, 1], vec![2, 1], vec![0, 3]] {
        assert_eq!(
            Dataset::sparse(3, vec![0, 2], indices, vec![1.0; 2], vec![Positive]),
            Err(Error::Indices { row: 0, features: 3 })
        );
    }
}

#[test]
fn one_class_around_the_origin_has_the_lift_as_its_rho() {
    let data = Dataset::from_rows([([0.4], Negative), ([-0.8], Negative)]).unwrap();
    assert!((theory::novikoff(&data).rho().unwrap().lower - 1.0).abs() < 1e-12);
}
