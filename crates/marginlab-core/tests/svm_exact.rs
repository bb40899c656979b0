//! `optimal` against rational arithmetic, in which nothing is rounded.

mod common;

use common::{dataset, gaussian, mapped, spoiled};
use marginlab_core::random::Stream;
use marginlab_core::svm::{DualWeights, HardSvm, Separability};
use marginlab_core::{Dataset, Hyperplane, Label, SoftSvm, Status};
use num_rational::BigRational as Exact;
use rand::RngExt;

fn exact(value: f64) -> Exact {
    Exact::from_float(value).expect("a finite number")
}

fn squared_norm(values: impl IntoIterator<Item = Exact>) -> Exact {
    values.into_iter().map(|value| &value * &value).sum()
}

fn margins(data: &Dataset, plane: &Hyperplane) -> Vec<Exact> {
    let margin = |row: usize| {
        let mut score = exact(plane.bias);
        data.row(row).for_each(|feature, x| score += exact(x) * exact(plane.weights[feature]));
        exact(data.sign(row)) * score
    };
    (0..data.rows()).map(margin).collect()
}

/// The squared distance between the classes' means under the weights, and the lesser class's total.
fn hulls(
    data: &Dataset,
    dual: &DualWeights,
    cap: impl Fn(usize, Exact) -> Exact,
) -> (Exact, Exact) {
    let [(negative, first), (positive, second)] = [Label::Negative, Label::Positive].map(|class| {
        let (mut sum, mut mass) = (vec![exact(0.0); data.features()], exact(0.0));
        for &(row, alpha) in dual.entries().iter().filter(|(row, _)| data.labels()[*row] == class) {
            let remainder =
                dual.remainders().iter().find(|part| part.0 == row).map_or(0.0, |part| part.1);
            let alpha = cap(row, exact(alpha) + exact(remainder));
            data.row(row).for_each(|feature, x| sum[feature] += &alpha * exact(x));
            mass += alpha;
        }
        (Vec::from_iter(sum.into_iter().map(|x| x / &mass)), mass)
    });
    (squared_norm(positive.into_iter().zip(negative).map(|(p, n)| p - n)), first.min(second))
}

/// Checks that the gap is no less than the exact one, and returns whether the fit is optimal.
#[track_caller]
fn assert_soft_gap_holds(data: &Dataset, c: f64) -> bool {
    let fit = SoftSvm::new(c).unwrap().fit(data);
    let price = |row: usize| exact(c) * exact(data.weight(row));
    let hinge = |(row, margin)| price(row) * Ord::max(exact(1.0) - margin, exact(0.0));
    let primal = squared_norm(fit.plane.weights.iter().map(|&w| exact(w))) / exact(2.0)
        + margins(data, &fit.plane).into_iter().enumerate().map(hinge).sum::<Exact>();
    // Scaling the heavier class down to the other's total makes the weights exactly feasible.
    let dual = if fit.dual.entries().is_empty() {
        exact(0.0)
    } else {
        let (distance, mass) = hulls(data, &fit.dual, |row, alpha| alpha.min(price(row)));
        exact(2.0) * &mass - &mass * &mass * distance / exact(2.0)
    };
    assert!(
        primal * (exact(1.0) - exact(fit.gap)) <= dual,
        "a gap of {} at C = {c} on {data:?}",
        fit.gap
    );
    assert_eq!(fit.optimal, fit.gap <= 1e-6);
    fit.optimal
}

/// Checks that an optimal plane is within the tolerance, and returns whether it was called so.
#[track_caller]
fn assert_hard_gap_holds(data: &Dataset, tolerance: f64) -> bool {
    let fit = HardSvm::default().with_tolerance(tolerance).unwrap().fit(data);
    let Separability::Separable { plane, dual, .. } = &fit.separability else { return false };
    let least = margins(data, plane).into_iter().min().unwrap();
    assert!(least > exact(0.0));
    let lower = &least * &least / squared_norm(plane.weights.iter().map(|&w| exact(w)));
    let upper = hulls(data, dual, |_, alpha| alpha).0 / exact(4.0);
    let is_optimal = fit.status == Status::Optimal;
    assert!(!is_optimal || lower >= upper * (exact(1.0) - exact(tolerance)), "{data:?}");
    is_optimal
}

#[test]
fn a_huge_c_does_not_hide_a_rounded_hinge() {
    let rows =
        [([-5.0, 7.0], false), ([-7.0, -9.0], false), ([6.0, 5.0], true), ([5.0, -9.0], true)];
    let data = Dataset::from_rows(rows.map(|(x, positive)| (x, Label::from(positive)))).unwrap();
    assert!(assert_soft_gap_holds(&data, 1e15));
}

#[test]
fn small_whole_numbers_are_optimal_under_a_huge_c() {
    let mut rng = Stream::Train.of(1);
    for _ in 0..400 {
        let (rows, features) = (rng.random_range(3..9), rng.random_range(1..4));
        let mut row = |row: usize| {
            let x = Vec::from_iter((0..features).map(|_| f64::from(rng.random_range(-9..=9))));
            (x, Label::from(row.is_multiple_of(2)))
        };
        let data = Dataset::from_rows((0..rows).map(&mut row)).unwrap();
        assert!(assert_soft_gap_holds(&data, 10f64.powi(rng.random_range(10..=15))), "{data:?}");
        assert_soft_gap_holds(&data, 1e30);
        assert_hard_gap_holds(&data, 1e-14);
    }
}

#[test]
fn every_method_and_kind_of_data_keeps_its_gap() {
    // The active-set method, Newton's method, and coordinate descent.
    for (rows, features) in [(20, 3), (300, 4), (70, 65)] {
        for kind in 0..11 {
            let noise = if kind % 2 == 0 { 0.0 } else { 0.15 };
            let data = dataset(&spoiled(gaussian(rows, features, 0.05, noise, kind as u64), kind));
            let weights = Vec::from_iter((0..data.rows()).map(|row| 0.1 * (1 + row % 7) as f64));
            assert_hard_gap_holds(&data, 1e-6);
            assert!(assert_soft_gap_holds(&data, 1e6), "kind {kind}");
            assert!(
                assert_soft_gap_holds(&data.with_weights(weights).unwrap(), 0.3),
                "kind {kind}"
            );
        }
    }
}

#[test]
fn far_from_the_origin_the_gap_grows_but_stays_true() {
    let mut optimal = [0; 2];
    for power in 0..16 {
        let rows = mapped(&gaussian(30, 3, 0.1, 0.0, power), |_, x| x + 10f64.powi(power as i32));
        optimal[0] += usize::from(assert_soft_gap_holds(&dataset(&rows), 1e4));
        optimal[1] += usize::from(assert_hard_gap_holds(&dataset(&rows), 1e-6));
    }
    assert!(optimal.iter().all(|count| (8..16).contains(count)), "{optimal:?}");
}
