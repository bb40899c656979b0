//! The fewest errors against brute force in whole numbers.

use std::ops::ControlFlow;

use marginlab_core::random::Stream;
use marginlab_core::synthetic::{Generator, Recipe};
use marginlab_core::{
    Dataset, Error, FewestErrors, Hyperplane, Label, Pocket, Progress, Solver, Status, svm,
};
use rand::RngExt;

/// A point, whether it is positive, and its weight.
type Point = ([i64; 2], bool, i64);

/// Every line through two points, with the points on it split at the first of them, in all ways.
fn brute_force(points: &[Point]) -> i64 {
    let total: i64 = points.iter().map(|point| point.2).sum();
    let errors = |positive: &dyn Fn([i64; 2]) -> bool| {
        let errors: i64 = points.iter().filter(|p| positive(p.0) != p.1).map(|p| p.2).sum();
        errors.min(total - errors)
    };
    let mut fewest = errors(&|_| true);
    for (&(a, ..), &(b, ..)) in points.iter().flat_map(|a| points.iter().map(move |b| (a, b))) {
        let [dx, dy] = [b[0] - a[0], b[1] - a[1]];
        let across = |p: [i64; 2]| dx * (p[1] - a[1]) - dy * (p[0] - a[0]);
        let along = |p: [i64; 2]| dx * (p[0] - a[0]) + dy * (p[1] - a[1]);
        for (side, nudge) in [(1, 0), (1, 1), (-1, 0), (-1, 1)] {
            fewest = fewest.min(errors(&|p| (across(p), side * along(p) + nudge) > (0, 0)));
        }
    }
    fewest
}

fn random_points(seed: u64) -> Vec<Point> {
    let mut rng = Stream::Train.of(seed);
    let (rows, span) = (rng.random_range(1..70), [1, 2, 4, 9, 1000][seed as usize % 5]);
    let (noise, weighted, shape) =
        (rng.random_range(0.0..0.5), rng.random(), rng.random_range(0..6));
    Vec::from_iter((0..rows).map(|row| {
        let [x, y] = [(); 2].map(|()| rng.random_range(-span..=span));
        let y = [3 * x + 1, 5].get(shape).copied().unwrap_or(y);
        let weight =
            if weighted && row > 0 { [0, 1, 2, 7, 1_000_000][rng.random_range(0..5)] } else { 1 };
        ([x, y], (x + 2 * y > 0) != rng.random_bool(noise), weight)
    }))
}

fn dataset<const N: usize>(points: &[Point], place: impl Fn([f64; 2]) -> [f64; N]) -> Dataset {
    let rows = points.iter().map(|p| (place(p.0.map(|x| x as f64)), Label::from(p.1)));
    let data = Dataset::from_rows(rows).unwrap();
    match points.iter().all(|point| point.2 == 1) {
        true => data,
        false => data.with_weights(Vec::from_iter(points.iter().map(|p| p.2 as f64))).unwrap(),
    }
}

fn errors(plane: &Hyperplane, data: &Dataset) -> i64 {
    let wrong = |&row: &usize| plane.predict(data.row(row)) != data.labels()[row];
    (0..data.rows()).filter(wrong).map(|row| data.weight(row) as i64).sum()
}

#[test]
fn it_matches_brute_force_with_ties_repeats_and_weights_at_any_scale() {
    let places: [fn([f64; 2]) -> [f64; 2]; 5] = [
        |point| point,
        |[x, y]| [(x + 53.0) / 10.0, (y - 7.0) / 100.0],
        |[x, y]| [x + 1.7e9, y * 1e6],
        |[x, y]| [x * 2f64.powi(300), y * 2f64.powi(-300)],
        |[x, y]| [1000.0 * x + 999.0 * y, 1001.0 * x + 1000.0 * y],
    ];
    for seed in 0..600 {
        let points = random_points(seed);
        let fewest = brute_force(&points);
        for (place, data) in places.map(|place| dataset(&points, place)).iter().enumerate() {
            let fit = FewestErrors.fit(data).unwrap();
            let found = (errors(&fit.plane, data), fit.status);
            assert_eq!(found, (fewest, Status::Optimal), "seed {seed}, placement {place}");
        }
        let sparse = dataset(&points, |point| point).to_sparse();
        assert_eq!(errors(&FewestErrors.fit(&sparse).unwrap().plane, &sparse), fewest);
    }
}

#[test]
fn on_one_feature_it_parts_even_neighbouring_numbers() {
    for seed in 0..200 {
        let points = Vec::from_iter(random_points(seed).iter().map(|p| ([p.0[0], 0], p.1, p.2)));
        let data = dataset(&points, |[x, _]| [1.5 + x * f64::EPSILON]);
        assert_eq!(errors(&FewestErrors.fit(&data).unwrap().plane, &data), brute_force(&points));
    }
}

#[test]
fn rounding_that_breaks_up_collinear_rows_costs_no_errors() {
    for seed in 0..300 {
        let points = random_points(seed);
        let data = dataset(&points, |[x, y]| [(x - 0.3) / 7.0, (y + 0.1) / 3.0]);
        let found = errors(&FewestErrors.fit(&data).unwrap().plane, &data);
        assert!(found <= brute_force(&points), "seed {seed}");
    }
}

#[test]
fn on_separable_rows_it_is_the_widest_margin() {
    let data = Recipe::new(Generator::Square { rows: 300 }).sample(2).unwrap().train;
    assert_eq!(Some(&FewestErrors.fit(&data).unwrap().plane), svm::hard_margin(&data).plane());
}

#[test]
fn on_many_rows_it_beats_pocket_and_can_be_stopped() {
    let gaussians =
        Generator::Gaussians { rows: 2000, dimension: 2, separation: 2.0, positive_share: 0.5 };
    let data = Recipe::new(gaussians).sample(1).unwrap().train;
    let fewest = FewestErrors.fit(&data).unwrap().plane.errors(&data);
    assert!(fewest <= Pocket::default().fit(&data).plane.errors(&data));
    let stopped = FewestErrors.solve(&data, &|_: Progress| ControlFlow::Break(()));
    assert_eq!(stopped.status, Status::Stopped);
    assert!((fewest..1000).contains(&stopped.plane.errors(&data)));
}

#[test]
fn more_than_two_features_are_refused() {
    let data = Dataset::from_rows([([1.0, 2.0, 3.0], Label::Positive)]).unwrap();
    assert_eq!(FewestErrors.fit(&data), Err(Error::NotPlanar(3)));
}

/// With this many rows, pivots are ruled out by wide sectors before narrow ones.
#[test]
fn on_many_rows_it_matches_the_best_line_through_two() {
    let ball = Generator::Ball { rows: 600, dimension: 2, margin: 0.0 };
    let data = Recipe { noise: 0.2, ..Recipe::new(ball) }.sample(3).unwrap().train;
    let rows =
        Vec::from_iter(data.iter().map(|(row, y)| (row.values()[0], row.values()[1], y.sign())));
    let mut fewest = usize::MAX;
    for (first, a) in rows.iter().enumerate() {
        for b in &rows[..first] {
            // No three are collinear, so a slight turn puts these two on their right sides.
            let margins =
                rows.iter().map(|c| c.2 * ((b.0 - a.0) * (c.1 - a.1) - (b.1 - a.1) * (c.0 - a.0)));
            let wrong = margins.filter(|&margin| margin < 0.0).count();
            fewest = fewest.min(wrong).min(rows.len() - 2 - wrong);
        }
    }
    assert_eq!(FewestErrors.fit(&data).unwrap().plane.errors(&data), fewest);
}
