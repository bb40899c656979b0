//! The perceptron family against its definitions, written out with nothing of the crate's.

use std::ops::ControlFlow;
use std::sync::Mutex;

use marginlab_core::synthetic::{Generator, Recipe};
use marginlab_core::{
    Averaged, Dataset, Error, Hyperplane, Label, Order, Pla, Pocket, Progress, Smooth, Solver,
    Status,
};

fn ball(rows: usize, dimension: usize, margin: f64, noise: f64) -> Dataset {
    let recipe = Recipe { noise, ..Recipe::new(Generator::Ball { rows, dimension, margin }) };
    recipe.sample(3).unwrap().train
}

/// y·(lift, x) of each row.
fn signed_rows(data: &Dataset, lift: f64) -> Vec<Vec<f64>> {
    let lifted = |row: usize| [&[lift], data.row(row).values()].concat();
    (0..data.rows()).map(|row| lifted(row).iter().map(|z| z * data.sign(row)).collect()).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

#[track_caller]
fn assert_near(plane: &Hyperplane, lifted: &[f64], lift: f64, tolerance: f64) {
    let found = [&[plane.bias / lift], &plane.weights[..]].concat();
    let size = dot(lifted, lifted).sqrt();
    let near = found.iter().zip(lifted).all(|(a, b)| (a - b).abs() <= tolerance * size);
    assert!(near, "{found:?} is not {lifted:?}");
}

#[test]
fn the_averaged_weights_are_the_mean_over_all_visits() {
    for (noise, lift, threshold) in [(0.0, 1.0, 0.0), (0.1, 1.0, 0.0), (0.1, 0.25, 0.5)] {
        let (data, passes) = (ball(300, 5, 0.1, noise), 12);
        let rows = signed_rows(&data, lift);
        let required = threshold * rows.iter().map(|z| dot(z, z)).fold(0.0, f64::max);
        let (mut w, mut mean, mut updates) = ([0.0; 6], [0.0; 6], 0);
        for z in rows.iter().cycle().take(passes * rows.len()) {
            if dot(&w, z) <= required {
                add(&mut w, 1.0, z);
                updates += 1;
            }
            add(&mut mean, 1.0 / (passes * rows.len()) as f64, &w);
        }
        let averaged =
            Averaged { order: Order::Cyclic, passes: passes as u64, seed: 0, threshold, lift };
        let (fit, last) = (averaged.fit(&data), averaged.pla().fit(&data));
        assert_eq!((fit.updates, last.updates, fit.rows_scored), (updates, updates, 3600));
        assert_near(&fit.plane, &mean, lift, 1e-12);
        assert_near(&last.plane, &w, lift, 1e-12);
        assert_eq!(last.status, if noise == 0.0 { Status::Converged } else { Status::Completed });
    }
}

/// The weights are those of scikit-learn's `SGDClassifier(loss="perceptron", penalty=None,
/// learning_rate="constant", eta0=1, average=True, shuffle=False, tol=None, max_iter=10)`.
#[test]
fn the_averaged_weights_are_scikit_learns() {
    let data = Dataset::from_rows((0..200).map(|row: i32| {
        let x = [row * 7 % 23 - 11, row * 11 % 17 - 8, row * 5 % 29 - 14];
        (x.map(|x| f64::from(x) / 8.0), Label::from((2 * x[0] - x[1] > 3) != (row % 13 == 0)))
    }));
    let fit = Averaged { order: Order::Cyclic, ..Averaged::default() }.fit(&data.unwrap());
    assert_near(&fit.plane, &[-0.9599999999999999, 3.9838125, -1.8173125, -0.1025625], 1.0, 1e-14);
}

#[test]
fn the_smooth_perceptron_takes_the_steps_of_its_paper() {
    for lift in [1.0, 0.3] {
        let slab = Generator::Slab { rows: 200, dimension: 6, margin: 0.01 };
        let data = Recipe::new(slab).sample(3).unwrap().train;
        let mut rows = signed_rows(&data, lift);
        let radius = rows.iter().map(|z| dot(z, z).sqrt()).fold(0.0, f64::max);
        rows.iter_mut().flatten().for_each(|z| *z /= radius);
        let softmax = |w: &[f64], mu: f64| {
            let terms = Vec::from_iter(rows.iter().map(|z| (-dot(z, w) / mu).exp()));
            Vec::from_iter(terms.iter().map(|term| term / terms.iter().sum::<f64>()))
        };
        let (mut w, mut mu, mut steps) = (vec![0.0; 7], 2.0, 0);
        rows.iter().for_each(|z| add(&mut w, 1.0 / 200.0, z));
        let mut q = softmax(&w, mu);
        while rows.iter().any(|z| dot(z, &w) <= 0.0) {
            let (t, p) = (2.0 / (steps as f64 + 3.0), softmax(&w, mu));
            w.iter_mut().for_each(|w| *w *= 1.0 - t);
            for (row, z) in rows.iter().enumerate() {
                add(&mut w, (1.0 - t) * t * q[row] + t * t * p[row], z);
            }
            mu *= 1.0 - t;
            q = q.iter().zip(softmax(&w, mu)).map(|(q, p)| (1.0 - t) * q + t * p).collect();
            steps += 1;
        }
        let fit = Smooth { lift, ..Smooth::default() }.fit(&data);
        assert!(steps > 20);
        assert_eq!(
            (fit.status, fit.updates, fit.rows_scored),
            (Status::Converged, steps, 200 * (steps + 1))
        );
        assert_near(&fit.plane, &w, lift, 1e-10);
    }
}

#[test]
fn the_worst_order_takes_the_least_score_and_the_earliest_among_equals() {
    let data = ball(150, 3, 0.05, 0.0).map_values(|_, _, x| (20.0 * x).round()).unwrap();
    let (rows, mut w) = (signed_rows(&data, 1.0), [0.0; 4]);
    let pla = Pla { order: Order::Worst, threshold: 1.0, max_updates: 2000, ..Pla::default() };
    let fit = pla.fit_observed(&data, |update| {
        assert_eq!(Some(update.row), (0..150).min_by_key(|&row| dot(&rows[row], &w) as i64));
        add(&mut w, 1.0, &rows[update.row]);
    });
    assert!(fit.updates > 50);
    assert_eq!(fit.rows_scored, 150 * (fit.updates + 1));
}

#[test]
fn without_a_lift_the_plane_goes_through_the_origin() {
    let data = ball(100, 4, 0.1, 0.0);
    let planes = [
        Pla { lift: 0.0, ..Pla::default() }.fit(&data).plane,
        Smooth { lift: 0.0, ..Smooth::default() }.fit(&data).plane,
    ];
    assert!(planes.iter().all(|plane| plane.bias == 0.0 && plane.errors(&data) == 0));
}

#[test]
fn pocket_counts_weighted_errors_and_ignores_rows_of_no_weight() {
    let data = ball(400, 3, 0.0, 0.2);
    let weights = Vec::from_iter((0..400).map(|row| [0.0, 1.0, 2.0, 50.0][row % 4]));
    let weighted = data.clone().with_weights(weights.clone()).unwrap();
    let pocket = Pocket { max_updates: 1500, ..Pocket::default() };
    let cost = |plane: &Hyperplane| -> f64 {
        let wrong = |&row: &usize| plane.predict(data.row(row)) != data.labels()[row];
        (0..400).filter(wrong).map(|row| weights[row]).sum()
    };
    let mut least = f64::INFINITY;
    let fit = pocket.fit_observed(&weighted, |update| {
        assert!(weights[update.row] > 0.0);
        least = least.min(cost(update.plane));
    });
    assert_eq!(cost(&fit.plane), least);
    let counted = Vec::from_iter((0..400).filter(|row| row % 4 > 0));
    assert_eq!([&fit; 2], [&pocket.fit(&weighted), &pocket.fit(&weighted.select(&counted))]);
}

#[test]
fn a_stopped_run_returns_what_it_had_at_that_update() {
    let data = ball(500, 8, 0.0, 0.1);
    let polls = Mutex::new(Vec::new());
    let stop = |progress: Progress| {
        polls.lock().unwrap().push(progress.updates.unwrap());
        ControlFlow::Break(())
    };
    let pla = Pla::default().solve(&data, &stop);
    assert_eq!(pla.plane, Pla { max_updates: pla.updates, ..Pla::default() }.fit(&data).plane);
    let pocket = Pocket::default().solve(&data, &stop);
    let capped = Pocket { max_updates: pocket.updates, ..Pocket::default() };
    assert_eq!(pocket.plane, capped.fit(&data).plane);
    let smooth = Smooth::default().solve(&data, &stop);
    let capped = Smooth { max_updates: smooth.updates, ..Smooth::default() };
    assert_eq!(smooth.plane, capped.fit(&data).plane);
    let (endless, mut kept) = (Averaged { passes: u64::MAX, ..Averaged::default() }, None);
    let averaged = endless.solve_observed(&data, &stop, &mut |update| kept = update.kept.cloned());
    assert_eq!(Some(&averaged.plane), kept.as_ref());

    let fits = [pla, pocket, smooth, averaged];
    assert!(fits.iter().all(|fit| fit.status == Status::Stopped));
    assert_eq!(*polls.lock().unwrap(), fits.map(|fit| fit.updates));
}

#[test]
fn parameters_are_refused_by_name() {
    let name = |checked: Result<(), Error>| match checked {
        Err(Error::Parameter { name, .. }) => name,
        other => panic!("{other:?}"),
    };
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(name(Pla { lift: bad, ..Pla::default() }.check()), "lift");
        assert_eq!(name(Smooth { lift: bad, ..Smooth::default() }.check()), "lift");
        assert_eq!(name(Pocket { threshold: bad, ..Pocket::default() }.check()), "threshold");
    }
    assert_eq!(name(Averaged { passes: 0, ..Averaged::default() }.check()), "passes");
    let unordered = Averaged { order: Order::Worst, ..Averaged::default() };
    assert_eq!(unordered.check(), Err(Error::OrderWithoutPasses));
}

/// Virtual copying, against real copies.
#[test]
fn weighted_pocket_updates_on_each_row_as_often_as_on_its_copies() {
    let data = ball(12, 2, 0.0, 0.3);
    let copies = |row: usize| [1, 1, 2, 40][row % 4];
    let weights = Vec::from_iter((0..12).map(|row| copies(row) as f64));
    let weighted = data.clone().with_weights(weights).unwrap();
    let original = Vec::from_iter((0..12).flat_map(|row| std::iter::repeat_n(row, copies(row))));
    let shares = |data: &Dataset, original: &dyn Fn(usize) -> usize| {
        let mut counts = [0.0; 12];
        for seed in 0..2000 {
            let pocket = Pocket { max_updates: 30, seed, ..Pocket::default() };
            pocket.fit_observed(data, |update| counts[original(update.row)] += 1.0);
        }
        counts.map(|count| count / counts.iter().sum::<f64>())
    };
    let expected = shares(&data.select(&original), &|row| original[row]);
    let distance = |found: [f64; 12]| (0..12).map(|row| (found[row] - expected[row]).abs()).sum();
    let [with, without]: [f64; 2] =
        [&weighted, &data].map(|data| distance(shares(data, &|row| row)));
    assert!(with < 0.02 && without > 0.1, "{with} and {without}");
}

#[test]
fn equal_weights_leave_pocket_as_it_is_without_them() {
    let data = ball(100, 3, 0.0, 0.2);
    let weighted = data.clone().with_weights(vec![0.3; 100]).unwrap();
    assert_eq!(Pocket::default().fit(&weighted), Pocket::default().fit(&data));
}
