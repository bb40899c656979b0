//! Worked examples, small enough to check by hand.

use marginlab::tables::{ERROR_RATE, Estimate, Limit, Verdict, verdicts};

use crate::invented::{Run, fit, mean, median};

/// Student's 97.5% point with four degrees of freedom.
const T4: f64 = 2.776_445;

#[track_caller]
fn assert_around(estimate: Estimate, value: f64, reach: f64) {
    let (low, high) = estimate.interval.unwrap();
    let errors = [estimate.value - value, low - (value - reach), high - (value + reach)];
    assert!(errors.iter().all(|error| error.abs() < 1e-5 * reach), "{estimate:?}");
}

fn samples(values: impl IntoIterator<Item = f64>) -> Vec<Run> {
    values.into_iter().enumerate().map(|(sample, value)| Run::generated(sample, value)).collect()
}

/// Their mean is 0, and s² is 0.00025.
const VALUES: [f64; 5] = [-0.02, -0.01, 0.0, 0.01, 0.02];

/// Student's, and the Cornish–Fisher term for the skewness of 3 that five values may hide.
fn reach_of_five() -> f64 {
    (0.00025f64 / 5.0).sqrt() * (T4 + 3.0 / 5f64.sqrt() * (2.0 * T4 * T4 + 1.0) / 6.0)
}

#[test]
fn independent_trials_have_the_manuals_intervals() {
    assert_around(mean(&samples(VALUES), "value"), 0.0, reach_of_five());
    assert_around(median(&samples((1..=20).map(f64::from)), "value"), 10.5, 4.5);
    let half = mean(&samples((0..10).map(|toss| f64::from(toss % 2))), "truth");
    assert_around(half, 0.5, 0.312_914);
}

#[test]
fn repeating_each_sample_along_an_axis_adds_nothing() {
    let again = |runs: &[Run]| {
        [0.1, 0.2, 0.3].map(|at| Vec::from_iter(runs.iter().map(|run| run.at(at)))).concat()
    };
    let runs = samples((1..=20).map(f64::from));
    assert_eq!(median(&again(&runs), "value").interval, median(&runs, "value").interval);
    assert_around(mean(&again(&samples(VALUES)), "value"), 0.0, reach_of_five());
}

#[test]
fn a_pooled_estimate_is_that_of_the_runs_however_they_share_samples() {
    let runs = [(0, 1.0), (0, 2.0), (0, 1000.0), (1, 3.0), (2, 4.0)];
    let runs = Vec::from_iter(runs.map(|(sample, value)| Run::generated(sample, value).at(value)));
    assert_eq!(median(&runs, "value").value, 3.0);
    assert_eq!(mean(&runs, "value").value, 202.0);
    assert_eq!((mean(&runs, "value").count, mean(&runs, "value").observations), (5, 3));
}

#[test]
fn splits_and_folds_have_nadeau_and_bengios_variance() {
    let reach = |overlap: f64, more: f64| T4 * (0.00025 * (0.2 + overlap) + more).sqrt();
    let splits = |centre: f64| {
        Vec::from_iter((0..5).map(|trial| Run::split(trial, 70, 30, centre + VALUES[trial])))
    };
    assert_around(mean(&splits(0.0), "updates"), 0.0, reach(30.0 / 70.0, 0.0));
    assert_around(mean(&splits(0.0), "value"), 0.0, reach(70.0 / 30.0, 0.0));
    // 101 rows make folds of two sizes.
    let fold = |fold: usize| {
        let test_rows = if fold == 0 { 21 } else { 20 };
        Run::split(fold, 101 - test_rows, test_rows, VALUES[fold]).in_fold(fold)
    };
    assert_around(mean(&Vec::from_iter((0..5).map(fold)), "updates"), 0.0, reach(0.25, 0.0));
    // A rate also has the binomial variance of the file's 100 rows.
    let low = mean(&splits(0.4), "test_error").interval.unwrap().0;
    assert!((low - (0.4 - reach(30.0 / 70.0, 0.4 * 0.6 / 100.0))).abs() < 1e-4, "{low}");
}

#[test]
fn no_errors_on_any_fold_is_no_certainty() {
    let runs = Vec::from_iter((0..5).map(|fold| Run::split(fold, 320, 80, 0.0).in_fold(fold)));
    let (low, high) = mean(&runs, "test_error").interval.unwrap();
    assert!(low == 0.0 && (high - (1.0 - 0.025f64.powf(1.0 / 400.0))).abs() < 1e-9);
}

#[test]
fn identical_runs_are_one_observation() {
    let pair = |trial| {
        [("a", 0.1), ("b", 0.3)]
            .map(|(name, error)| Run::split(trial, 70, 30, error).on_test_file().by(name))
    };
    let runs = Vec::from_iter((0..30).flat_map(pair));
    for difference in [mean(&runs, "test_error"), median(&runs, "test_error")] {
        assert_eq!((difference.count, difference.observations, difference.interval), (30, 1, None));
        assert_eq!(verdicts(&[difference], ERROR_RATE), [Verdict::Undecided]);
    }
    // The same difference on thirty different samples is evidence of the median, and not of the mean.
    let pair = |sample| {
        [("a", 1.0), ("b", 3.0)].map(|(name, value)| Run::generated(sample, value).by(name))
    };
    let runs = Vec::from_iter((0..30).flat_map(pair));
    let differences = [median(&runs, "value"), mean(&runs, "value")];
    assert_eq!(verdicts(&differences, ERROR_RATE), [Verdict::Lower, Verdict::Undecided]);
}

#[test]
fn rates_that_are_all_alike_leave_room_for_a_share_of_others() {
    let zeros = |count| mean(&samples(vec![0.0; count]), "test_error").supported().unwrap();
    // Clopper and Pearson's end for no successes, from SciPy's beta.ppf.
    assert!(zeros(10).0 == 0.0 && (zeros(10).1 - 0.308_497).abs() < 1e-6);
    assert!((zeros(1000).1 - 0.003_682).abs() < 1e-6);
    assert_eq!(mean(&samples([0.0; 1000]), "updates").supported(), Some((0.0, f64::INFINITY)));
    assert_eq!(mean(&samples([0.0; 1000]), "value").supported(), None);
    // A lead of a half is overturned if a third of all samples go wholly the other way.
    let verdict = |count| {
        let pair = |sample| {
            [("a", 0.5), ("b", 0.0)].map(|(name, error)| Run::generated(sample, error).by(name))
        };
        verdicts(&[mean(&Vec::from_iter((0..count).flat_map(pair)), "test_error")], ERROR_RATE)[0]
    };
    assert_eq!([verdict(9), verdict(10)], [Verdict::Undecided, Verdict::Higher]);
}

#[test]
fn a_rate_on_a_file_is_known_no_better_than_its_groups_and_its_rarest_class_allow() {
    type Change = fn(Run) -> Run;
    let upper_end = |of: &str, change: Change| {
        // All folds but one have no errors.
        let fold = |fold| {
            change(Run::split(fold, 900, 100, if fold == 0 { 1e-9 } else { 0.0 }).in_fold(fold))
        };
        mean(&Vec::from_iter((0..10).map(fold)), of).interval.unwrap().1
    };
    let cases: [(&str, Change, f64); 6] = [
        ("test_error", |run| run, 1000.0),
        ("test_error", |run| Run { groups: 20.0, ..run }, 20.0),
        ("test_error", |run| Run { groups: 8.0, ..run.on_test_file() }, 8.0),
        ("balanced_error", |run| Run { rarest: 3.0, ..run }, 30.0),
        ("balanced_error", |run| Run { rarest: 3.0, groups: 500.0, ..run }, 15.0),
        // A class of four rows is in only four of the folds.
        (
            "balanced_error",
            |run| Run { rarest: if run.fold < 4.0 { 1.0 } else { 40.0 }, ..run },
            4.0,
        ),
    ];
    for (of, change, units) in cases {
        let (found, exact) = (upper_end(of, change), 1.0 - 0.025f64.powf(1.0 / units));
        assert!((found / exact - 1.0).abs() < 1e-4, "{units} units: {found} is not {exact}");
    }
}

#[test]
fn a_median_is_a_measurement_only_while_the_capped_runs_lie_above_it() {
    let runs =
        |cap| Vec::from_iter(samples((1..=21).map(f64::from)).iter().map(|run| run.capped_at(cap)));
    let summary =
        |estimate: Estimate| (estimate.value, estimate.limit, estimate.interval.unwrap().1);
    assert_eq!(summary(median(&runs(18.0), "updates")), (11.0, Limit::Measured, 16.0));
    assert_eq!(summary(median(&runs(12.0), "updates")), (11.0, Limit::Measured, f64::INFINITY));
    assert_eq!(summary(median(&runs(8.0), "updates")), (8.0, Limit::AtLeast, f64::INFINITY));
    assert_eq!(mean(&runs(20.0), "updates").limit, Limit::AtLeast);
    // For anything but effort, the cap is only the budget.
    assert_eq!(mean(&runs(8.0), "value").limit, Limit::Measured);
}

#[test]
fn a_cap_decides_a_difference_only_against_the_capped_side() {
    let verdict = |first_cap: f64, second_cap: f64| {
        let pair = |sample: usize| {
            let run = Run::generated(sample, 100.0 + sample as f64);
            [
                run.capped_at(first_cap),
                Run { value: run.value / 2.0, ..run }.capped_at(second_cap).by("b"),
            ]
        };
        verdicts(&[mean(&Vec::from_iter((0..20).flat_map(pair)), "updates")], ERROR_RATE)[0]
    };
    assert_eq!(verdict(90.0, 1e9), Verdict::Higher);
    assert_eq!(
        [verdict(10.0, 1e9), verdict(1e9, 10.0), verdict(20.0, 10.0)],
        [Verdict::Undecided; 3]
    );
}

#[test]
fn rounding_is_no_slope() {
    let run = |sample: usize, margin: f64| {
        Run::generated(sample, (1.0 + sample as f64) * (1.0 + 1e-14 * margin)).at(margin)
    };
    let runs = Vec::from_iter(
        (0..20).flat_map(|sample| [1.0, 2.0, 4.0].map(|margin| run(sample, margin))),
    );
    let slope = fit(&runs, "value").line.unwrap().slope;
    assert_eq!((slope.value, verdicts(&[slope], ERROR_RATE)[0]), (0.0, Verdict::Undecided));
}

#[test]
fn a_slope_does_not_depend_on_the_cap() {
    let runs = |cap: f64| {
        let cells = [0.4f64, 0.2, 0.1, 0.05]
            .into_iter()
            .flat_map(|margin| (1..=5).map(move |luck| (margin, luck)));
        let run = |(sample, (margin, luck)): (usize, (f64, i32))| {
            Run::generated(sample, f64::from(luck) / margin.powi(2)).at(margin).capped_at(cap)
        };
        Vec::from_iter(cells.enumerate().map(run))
    };
    for (cap, capped, beside) in [(1e9, 0, 0), (1000.0, 3, 2), (250.0, 8, 2)] {
        let found = fit(&runs(cap), "updates");
        assert!((found.line.unwrap().slope.value + 2.0).abs() < 1e-12);
        assert_eq!((found.tally.capped, found.beside), (capped, beside));
    }
    assert!(fit(&runs(60.0), "updates").line.is_none());
}
