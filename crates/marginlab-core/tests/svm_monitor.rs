//! Watching and stopping a solve, and ρ under any lift.

mod common;

use std::ops::ControlFlow;
use std::sync::Mutex;

use common::proofs::assert_close;
use common::tables::Column::{Category, Income, Words};
use common::tables::table;
use common::{dataset, gaussian, mapped, seeded};
use marginlab_core::svm::{
    CrossValidation, HardSvm, Metric, Separability, check, hard_margin, lifted_margin,
};
use marginlab_core::synthetic::{Generator, Recipe};
use marginlab_core::{Dataset, Label, Monitor, Progress, Row, SoftSvm, Solver, Status, Unwatched};
use proptest::prelude::*;

/// Keeps the gaps that it is told, and stops at the last poll that it allows.
struct Log {
    gaps: Mutex<Vec<f64>>,
    allowed: usize,
}

impl Log {
    fn stopping_at(allowed: usize) -> Self {
        Self { gaps: Mutex::default(), allowed }
    }

    fn gaps(self) -> Vec<f64> {
        self.gaps.into_inner().unwrap()
    }
}

impl Monitor for Log {
    fn poll(&self, progress: Progress) -> ControlFlow<()> {
        let mut gaps = self.gaps.lock().unwrap();
        gaps.push(progress.gap.unwrap());
        if gaps.len() < self.allowed { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

/// Separable data that takes several polls: by Newton's method, and by the interior-point method.
fn slow() -> [Dataset; 3] {
    [
        dataset(&gaussian(1500, 350, 0.01, 0.0, 1)),
        table(30_000, &[Category(4000), Category(40), Income], 0.0, 1),
        table(3000, &[Words { vocabulary: 1500, length: 20 }, Income], 0.0, 1),
    ]
}

#[test]
fn a_stopped_soft_margin_proves_its_gap() {
    let svm = SoftSvm::new(100.0).unwrap();
    for data in slow() {
        let whole = Log::stopping_at(usize::MAX);
        assert_eq!(svm.solve(&data, &whole).status, Status::Optimal);
        let gaps = whole.gaps();
        assert!(gaps.len() >= 3 && gaps.is_sorted_by(|a, b| a >= b), "{gaps:?}");
        for polls in [1, gaps.len() / 2] {
            let log = Log::stopping_at(polls);
            let fit = svm.solve(&data, &log);
            assert_eq!(
                (fit.status, fit.optimal, &log.gaps()[..]),
                (Status::Stopped, false, &gaps[..polls])
            );
            let (primal, dual) = check::soft_margin(&data, svm.c(), &fit.plane, &fit.dual);
            assert_close(fit.objective, primal, 1e-9);
            assert!(primal * (1.0 - fit.gap) <= dual.max(0.0) + 1e-9 * primal);
        }
    }
}

#[test]
fn a_stopped_hard_margin_brackets_the_margin() {
    for data in slow() {
        let whole = Log::stopping_at(usize::MAX);
        let margin = HardSvm::default().solve(&data, &whole).separability.margin().unwrap().lower;
        let polls = whole.gaps().len();
        for polls in [1, polls / 2] {
            let fit = HardSvm::default().solve(&data, &Log::stopping_at(polls));
            assert_eq!(fit.status, Status::Stopped);
            match fit.separability {
                Separability::Separable { margin: found, .. } => {
                    assert!(found.lower <= margin && margin <= found.upper)
                }
                Separability::Undecided { margin_at_most, .. } => assert!(margin <= margin_at_most),
                other => panic!("{other:?}"),
            }
        }
    }
}

#[test]
fn a_short_solve_is_never_polled() {
    let (data, log) = (dataset(&gaussian(200, 8, 0.05, 0.0, 1)), Log::stopping_at(1));
    assert_eq!(SoftSvm::default().solve(&data, &log).status, Status::Optimal);
    assert_eq!(HardSvm::default().solve(&data, &log).status, Status::Optimal);
    assert!(log.gaps().is_empty());
}

#[test]
fn stopped_folds_give_the_start_of_the_curve() {
    let data = table(10_000, &[Category(1000), Income], 0.1, 1);
    let tuning = CrossValidation::new(&data, Metric::Error, 0).unwrap();
    let curve = tuning.curve(vec![tuning.fold(0, &Log::stopping_at(4))]);
    assert!(curve.stopped && curve.losses[0].is_finite() && curve.losses[7].is_nan(), "{curve:?}");
    assert_eq!(tuning.curve(Vec::new()).best_c, 1.0);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_lift_is_a_change_of_scale(seed: u64, features in prop::sample::select(vec![2, 9, 120]), lift in 0.01..100.0f64) {
        let rows = mapped(&gaussian(150, features, 0.2, 0.0, seed), |_, x| x + 0.5);
        let data = dataset(&rows);
        let scaled = lifted_margin(&dataset(&mapped(&rows, |_, x| x / lift)), 1.0, None, &Unwatched);
        for known in [None, Some(&hard_margin(&data))] {
            let rho = lifted_margin(&data, lift, known, &Unwatched).separability.margin().unwrap();
            assert_close(rho.lower, lift * scaled.separability.margin().unwrap().lower, 1e-9);
            assert_close(rho.upper, rho.lower, 1e-9);
        }
    }

    #[test]
    fn no_lift_is_the_svm_on_mirrored_rows(seed: u64, features in prop::sample::select(vec![2, 9, 120]), shift in 0.0..0.2) {
        let rows = mapped(&gaussian(150, features, 0.2, 0.0, seed), |_, x| x + shift);
        let mirrored = mapped(&rows, |_, x| -x).into_iter().map(|(x, label)| (x, label.flipped()));
        let expected = hard_margin(&dataset(&rows.iter().cloned().chain(mirrored).collect()));
        let found = lifted_margin(&dataset(&rows), 0.0, None, &Unwatched).separability;
        prop_assert_eq!(found.is_separable(), expected.is_separable());
        if let (Some(found), Some(plane), Some(expected)) = (found.margin(), found.plane(), expected.margin()) {
            assert_close(found.lower, expected.lower, 1e-9);
            assert_close(found.upper, expected.lower, 1e-9);
            prop_assert_eq!(plane.bias, 0.0);
        }
    }
}

/// With w = 0 and b = −1, each positive row pays 2·C, and every negative one is on the margin.
#[test]
fn a_class_between_the_others_takes_few_passes() {
    let sample =
        Recipe::new(Generator::RandomLabels { rows: 100_000, dimension: 40 }).sample(1).unwrap();
    let middle = |(row, _): (Row, Label)| Label::from(row.values()[0].abs() < 0.04);
    let labels = Vec::from_iter(sample.train.iter().map(middle));
    let data = Dataset::new(sample.train.into_matrix(), labels).unwrap();
    let log = Log::stopping_at(8);
    let fit = SoftSvm::default().solve(&data, &log);
    assert_eq!(fit.status, Status::Optimal);
    assert_close(fit.objective, 2.0 * data.count(Label::Positive) as f64, 1e-6);
}
