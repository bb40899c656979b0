//! Assertions that check an answer's proof with plain loops.

use marginlab_core::svm::{Separability, check, hard_margin};
use marginlab_core::{Dataset, SoftSvm, theory};

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found} is not {expected}");
}

/// Checks the verdict's proof, allowing for the checker's own rounding. Returns the verdict.
#[track_caller]
pub fn assert_proved(data: &Dataset) -> bool {
    let rounding = 1e-13 * theory::radius(data);
    match hard_margin(data) {
        Separability::Separable { plane, margin, dual } => {
            let checked = check::hard_margin(data, &plane, &dual);
            assert!(
                checked.lower > 0.0
                    && margin.upper - margin.lower <= 1e-9 * margin.lower + rounding,
                "{margin:?}"
            );
            for (claimed, checked) in [(margin.lower, checked.lower), (margin.upper, checked.upper)]
            {
                assert!(
                    (claimed - checked).abs() <= 1e-12 * claimed + rounding,
                    "{margin:?} {checked:?}"
                );
            }
            true
        }
        Separability::Overlapping { margin_at_most, witness } => {
            assert!(
                margin_at_most <= rounding && check::margin_at_most(data, &witness) <= rounding
            );
            false
        }
        other => panic!("no verdict: {other:?}"),
    }
}

#[track_caller]
pub fn assert_optimal(data: &Dataset, c: f64) {
    let fit = SoftSvm::new(c).unwrap().fit(data);
    assert!(fit.optimal && fit.gap <= 1e-6, "gap {} at C = {c}", fit.gap);
    let (primal, dual) = check::soft_margin(data, c, &fit.plane, &fit.dual);
    assert!(dual.is_finite(), "the weights are not feasible");
    // The checker sums in another order, and the price of a hinge magnifies the difference.
    let price = c * (0..data.rows()).map(|row| data.weight(row)).fold(0.0, f64::max);
    let [size, mass] = [theory::radius(data), fit.dual.entries().iter().map(|entry| entry.1).sum()];
    let scores = 1e-15
        * (1.0 + fit.plane.bias.abs() + fit.plane.norm() * size)
        * price
        * data.features() as f64;
    assert!(
        (primal - fit.objective).abs() <= 1e-12 * primal + scores,
        "{primal} {}",
        fit.objective
    );
    assert!(
        fit.objective - dual <= 1.01e-6 * fit.objective + (1e-13 * size * mass).powi(2),
        "{} {dual} at C = {c}",
        fit.objective
    );
}
