//! Which stages each kind of problem gets, and that they are enough.

mod common;

use std::ops::ControlFlow;
use std::sync::Mutex;

use common::proofs::{assert_optimal, assert_proved};
use common::tables::Column::{Category, Income};
use common::tables::table;
use common::{Rows, dataset, gaussian, mapped, scattered, spoiled};
use marginlab_core::Stage::{self, *};
use marginlab_core::random::Stream;
use marginlab_core::svm::{HardSvm, hard_margin};
use marginlab_core::{Dataset, Label, Monomials, Progress, SoftSvm, Solver, Status};
use rand::RngExt;
use rand_distr::{Cauchy, StandardNormal};

#[track_caller]
fn soft_stages(data: &Dataset, c: f64) -> Vec<Stage> {
    assert_optimal(data, c);
    SoftSvm::new(c).unwrap().fit(data).stages
}

#[track_caller]
fn hard_stages(data: &Dataset, is_separable: bool) -> Vec<Stage> {
    assert_eq!(assert_proved(data), is_separable);
    HardSvm::default().fit(data).stages
}

/// What the monitor is told, about every 10 ms of work.
fn polls(solver: &impl Solver, data: &Dataset) -> Vec<Progress> {
    let log = Mutex::new(Vec::new());
    solver.solve(data, &|progress| {
        log.lock().unwrap().push(progress);
        ControlFlow::Continue(())
    });
    log.into_inner().unwrap()
}

#[test]
fn dense_shapes_get_the_method_that_suits_them() {
    let noisy = |rows, features| dataset(&gaussian(rows, features, 0.05, 0.1, 1));
    assert_eq!(soft_stages(&noisy(40, 5), 1.0), [ActiveSet]);
    assert_eq!(soft_stages(&noisy(400, 10), 1.0), [Newton]);
    assert_eq!(soft_stages(&noisy(20_000, 10), 1.0), [WorkingSet]);
    assert_eq!(soft_stages(&noisy(400, 900), 1.0), [CoordinateDescent]);
    assert_eq!(hard_stages(&noisy(20_000, 10), false), [ActiveSet]);
    assert_eq!(hard_stages(&noisy(20_000, 70), false), [WorkingSet]);
    // Features of falling size make the rows far from orthogonal.
    let wide =
        dataset(&mapped(&gaussian(300, 900, 0.0, 0.3, 1), |feature, x| x / (1 + feature) as f64));
    assert_eq!(soft_stages(&wide, 1e4), [CoordinateDescent, RowSpace]);
}

#[test]
fn a_small_problem_tries_the_active_set_method_first() {
    assert_eq!(soft_stages(&dataset(&gaussian(200, 100, 30.0, 0.0, 1)), 1.0), [ActiveSet]);
    assert_eq!(soft_stages(&dataset(&gaussian(200, 8, 0.05, 0.2, 1)), 1.0), [ActiveSet, Newton]);
}

#[test]
fn sparse_shapes_get_the_method_that_suits_them() {
    let words = scattered(2000, 50_000, 10, 1);
    assert_eq!(soft_stages(&words, 1.0), [CoordinateDescent]);
    assert_eq!(hard_stages(&words, true), [Duplicates, Peeling, CoordinateDescent]);
    let raw = table(3000, &[Category(800), Income], 0.1, 1);
    assert_eq!(soft_stages(&raw, 1.0), [CoordinateDescent, InteriorPoint]);
    assert_eq!(hard_stages(&table(3000, &[Category(800)], 0.1, 1), false), [Duplicates]);
}

#[test]
fn weights_that_rounding_spoils_are_refined() {
    let values = [-1, -9, -9, -1, 6, 7, 4, -1, -5, -4, 7, 9, 8, -2, 3, 5].map(f64::from);
    let labels = [Label::Positive, Label::Negative].repeat(4);
    let fit = SoftSvm::new(1e26).unwrap().fit(&Dataset::dense(2, values.to_vec(), labels).unwrap());
    assert_eq!((fit.status, fit.stages), (Status::Optimal, vec![ActiveSet, Refinement]));
}

#[test]
fn a_feature_too_small_to_square_is_scaled() {
    let rows = mapped(&gaussian(30, 2, 0.1, 0.0, 1), |feature, x| x * [1.0, 1e-200][feature]);
    let fit = HardSvm::default().fit(&dataset(&rows));
    assert_eq!(fit.separability.plane().unwrap().errors(&dataset(&rows)), 0);
    assert!(fit.stages.contains(&ScaledActiveSet), "{:?}", fit.stages);
}

#[test]
fn nearly_dependent_powers_get_their_verdict_from_whitening() {
    let unit = [1e-3, 0.1, 1.0, 0.02, 40.0, 0.3];
    let rows = mapped(&gaussian(900, 6, 0.0, 0.3, 1), |feature, x| {
        unit[feature] * (x + 300.0 / (1 + 20 * feature) as f64)
    });
    let monomials = Monomials::new(6, 3).unwrap();
    let cubic = Dataset::from_rows(rows.iter().map(|(x, label)| (monomials.expand_row(x), *label)))
        .unwrap();
    assert_eq!(hard_stages(&cubic, false).last(), Some(&Whitening));
}

#[test]
fn heavy_tails_take_about_the_work_of_light_ones() {
    let mut rng = Stream::Train.of(1);
    let [light, heavy] = [false, true].map(|is_heavy| {
        let mut row = |_| {
            let cauchy = Cauchy::new(0.0, 1.0).unwrap();
            let mut value =
                |_| if is_heavy { rng.sample(cauchy) } else { rng.sample(StandardNormal) };
            let x: Vec<f64> = (0..20).map(&mut value).collect();
            let label = Label::from((x.iter().sum::<f64>() > 0.0) != rng.random_bool(0.1));
            (x, label)
        };
        let data = dataset(&Rows::from_iter((0..150_000).map(&mut row)));
        assert_eq!(soft_stages(&data, 1.0), [WorkingSet]);
        polls(&SoftSvm::default(), &data).len()
    });
    assert!(heavy <= 3 * (light + 1), "{heavy} polls against {light}");
}

#[test]
fn a_slow_verdict_names_its_stage_and_its_ceiling() {
    let data = table(2400, &[Category(300); 4], 0.5, 1);
    let last = *polls(&HardSvm::default(), &data).last().unwrap();
    assert_eq!(last.stage, Some(InteriorPoint));
    let verdict = hard_margin(&data);
    let widest = verdict.margin().map_or(0.0, |margin| margin.lower);
    assert!(
        last.margin_at_most.is_some_and(|ceiling| widest <= ceiling && ceiling < 0.1),
        "{last:?}"
    );
}

#[test]
fn one_class_needs_no_stage() {
    let data = dataset(&spoiled(vec![(vec![1.0], Label::Positive)], 0));
    let fit = SoftSvm::default().fit(&data);
    assert_eq!((fit.status, fit.stages), (Status::Optimal, Vec::new()));
}
