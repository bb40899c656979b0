//! Each method on its own, against the plain loops of [`check`] and the active-set method.

use rand::RngExt;

use super::methods::{active_set, coordinate, interior, newton};
use super::point::{Outcome, Point};
use super::problem::Problem;
use super::reduce::{row_space, working_set};
use super::{Bias, check, driver};
use crate::random::Stream;
use crate::watch::Watch;
use crate::{Dataset, Label, Unwatched};

const TOLERANCE: f64 = 1e-7;

type Method = fn(&Problem, f64) -> Point;

const ACTIVE_SET: Method = |problem, tolerance| active_set::solve(problem, None, tolerance);

/// Rows with a share `density` of values, labelled by a plane, with a share `noise` flipped.
fn sample(rows: usize, features: usize, density: f64, noise: f64) -> Dataset {
    let mut rng = Stream::Train.of(5);
    let mut row = |_| {
        let mut value =
            |_| if rng.random_bool(density) { rng.random_range(-1.0..1.0) } else { 0.0 };
        let x = Vec::from_iter((0..features).map(&mut value));
        let label = Label::from((x.iter().sum::<f64>() > 0.1) != rng.random_bool(noise));
        (x, label)
    };
    let data = Dataset::from_rows((0..rows).map(&mut row)).unwrap();
    if density < 1.0 { data.to_sparse() } else { data }
}

fn solved(method: Method, data: &Dataset, c: f64, bias: Bias) -> Point {
    let (caps, watch) = (vec![c; data.rows()], Watch::new(&Unwatched));
    method(&Problem::new(data, &caps, bias, &watch), TOLERANCE)
}

#[track_caller]
fn assert_solves_soft_margin(method: Method, data: &Dataset, c: f64) {
    let found = solved(method, data, c, Bias::Free);
    assert_eq!(found.outcome, Outcome::Solved, "gap {} at C = {c}", found.gap());
    let dual = found.alpha.into_iter().enumerate().collect();
    let (primal, dual) = check::soft_margin(data, c, &found.plane, &dual);
    assert!(primal - dual <= 1.001 * TOLERANCE * primal, "{primal} {dual} at C = {c}");
}

#[track_caller]
fn assert_solves_hard_margin(method: Method, data: &Dataset) {
    for bias in [Bias::Free, Bias::Lifted(1.0), Bias::Lifted(0.3)] {
        let found = solved(method, data, f64::INFINITY, bias);
        let plane = solved(ACTIVE_SET, data, f64::INFINITY, bias).plane;
        let optimum = 0.5 * (plane.norm().powi(2) + bias.primal_weight() * plane.bias.powi(2));
        assert_eq!(found.outcome, Outcome::Solved, "gap {} for {bias:?}", found.gap());
        assert!(found.plane.functional_margin(data) >= 1.0 - 1e-12);
        for value in [found.primal, found.dual] {
            assert!((value - optimum).abs() <= 1.001 * TOLERANCE * optimum, "{value} {optimum}");
        }
    }
}

#[test]
fn coordinate_descent_solves_nearly_orthogonal_rows() {
    let method: Method = |problem, tolerance| coordinate::solve(problem, None, tolerance);
    let data = sample(300, 2000, 0.01, 0.1);
    [1e-3, 1.0, 1e3].into_iter().for_each(|c| assert_solves_soft_margin(method, &data, c));
    assert_solves_hard_margin(method, &data);
}

#[test]
fn coordinate_descent_passes_the_precision_of_its_16_bits() {
    let method: Method = |problem, tolerance| coordinate::solve(problem, None, tolerance);
    for density in [1.0, 0.3] {
        let data = sample(250, 700, density, 0.1);
        [1e-4, 1e-2, 1e3].into_iter().for_each(|c| assert_solves_soft_margin(method, &data, c));
        assert_solves_hard_margin(method, &data);
        // Units far outside the range of `f32`.
        for unit in [1e-60, 1e60] {
            let scaled = data.clone().map_values(|_, _, x| unit * x).unwrap();
            assert_solves_soft_margin(method, &scaled, 1e-2 / (unit * unit));
        }
    }
}

#[test]
fn a_row_that_16_bits_cannot_hold_is_solved_all_the_same() {
    let method: Method =
        |problem, tolerance| driver::solve_next(problem, 1.0, None, tolerance).point;
    for (outlier, size) in [(0, 1e6), (0, 1e45), (7, 1e45)] {
        let stretch = |row, _, x| if row == outlier { size * x } else { x };
        assert_solves_soft_margin(
            method,
            &sample(400, 210, 1.0, 0.1).map_values(stretch).unwrap(),
            0.01,
        );
    }
}

#[test]
fn the_active_set_method_solves_with_rows_at_their_caps() {
    for (rows, features, density) in [(120, 1, 1.0), (150, 6, 1.0), (150, 6, 0.3), (40, 90, 1.0)] {
        let noisy = sample(rows, features, density, 0.15);
        // Whole numbers put many rows on the margin at once.
        let tied = noisy.clone().map_values(|_, _, x| (2.0 * x).round()).unwrap();
        for c in [1e-3, 0.1, 1.0, 1e4] {
            assert_solves_soft_margin(ACTIVE_SET, &noisy, c);
            assert_solves_soft_margin(ACTIVE_SET, &tied, c);
        }
    }
}

#[test]
fn newtons_method_solves_dense_and_sparse_rows() {
    let method: Method = |problem, tolerance| newton::solve(problem, None, tolerance);
    for density in [1.0, 0.3] {
        let noisy = sample(300, 20, density, 0.1);
        [1e-3, 1.0, 1e5].into_iter().for_each(|c| assert_solves_soft_margin(method, &noisy, c));
        assert_solves_hard_margin(method, &sample(300, 20, density, 0.0));
    }
}

#[test]
fn a_working_set_solves_tall_data() {
    let method: Method =
        |problem, tolerance| working_set::solve(problem, None, tolerance, newton::solve);
    let noisy = sample(8000, 4, 1.0, 0.1);
    assert!(working_set::pays(&noisy));
    [1e-3, 1.0, 1e5].into_iter().for_each(|c| assert_solves_soft_margin(method, &noisy, c));
    assert_solves_hard_margin(method, &sample(8000, 4, 1.0, 0.0));
}

#[test]
fn the_row_space_solves_wide_data() {
    let method: Method =
        |problem, tolerance| row_space::solve(problem, None, tolerance, newton::solve);
    let data = sample(30, 400, 1.0, 0.1);
    [1e-3, 1.0, 1e5].into_iter().for_each(|c| assert_solves_soft_margin(method, &data, c));
    assert_solves_hard_margin(method, &data);
}

#[test]
fn the_row_space_keeps_a_heavy_feature_apart() {
    let method: Method =
        |problem, tolerance| row_space::solve(problem, None, tolerance, newton::solve);
    for rows in [0..1, 0..30] {
        let stretch =
            |row, feature, x| if feature == 3 && rows.contains(&row) { 1e12 * x } else { x };
        let data = sample(30, 400, 1.0, 0.1).map_values(stretch).unwrap();
        let found = solved(method, &data, 1.0, Bias::Free);
        let (primal, _) = check::soft_margin(&data, 1.0, &found.plane, &Default::default());
        assert!(primal - found.dual <= 1.001 * TOLERANCE * primal, "{primal} {}", found.dual);
    }
}

#[test]
fn the_interior_point_method_solves_with_each_factorisation() {
    let method: Method = |problem, tolerance| interior::solve(problem, None, tolerance);
    // Dense; sparse with little fill; and with too many shared features to factorise at first.
    for (rows, features, density) in [(300, 20, 1.0), (500, 400, 0.005), (400, 900, 0.04)] {
        let noisy = sample(rows, features, density, 0.1);
        [1e-3, 1.0, 1e5].into_iter().for_each(|c| assert_solves_soft_margin(method, &noisy, c));
        assert_solves_hard_margin(method, &sample(rows, features, density, 0.0));
    }
}

#[test]
fn the_interior_point_method_finds_a_witness() {
    let data = sample(300, 20, 0.3, 0.2);
    let found = solved(
        |problem, tolerance| interior::solve(problem, None, tolerance),
        &data,
        f64::INFINITY,
        Bias::Free,
    );
    assert_eq!(found.outcome, Outcome::Overlap);
    assert!(check::margin_at_most(&data, &found.alpha.into_iter().enumerate().collect()) < 1e-15);
}
