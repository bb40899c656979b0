use serde_json::{Value, json};

use crate::common::{Lab, assert_close, assert_contains, numbers};

const XOR: &str = "0,0,-1\n1,1,-1\n0,1,1\n1,0,1\n";

#[test]
fn fit_and_inspect_print_the_worked_example() {
    let lab = Lab::with("pair.txt", "9 -1\n11 1\n");
    let fit = lab.json("fit pair.txt --algorithm pla");
    assert_eq!(
        json!([fit["status"], fit["updates"], fit["train_errors"], fit["gap"], fit["test_errors"]]),
        json!(["converged", 202, 0, null, null])
    );
    let found = lab.json("inspect pair.txt");
    for (key, expected) in
        [("svm_margin", 1.0), ("svm_margin_upper", 1.0), ("rho", 0.099_503_7), ("bound", 12_322.0)]
    {
        assert_close(&found[key], expected, 1e-6);
    }
}

#[test]
fn inspect_measures_a_given_plane() {
    let lab = Lab::with("rows.csv", "1,2,1\n1,1,-1\n");
    let found = lab.json("inspect rows.csv --weights 2,4 --bias -8");
    assert_eq!(
        json!([found["functional_margin"], found["canonical_weights"], found["canonical_bias"]]),
        json!([2.0, [1.0, 2.0], -4.0])
    );
    assert_contains(
        &lab.run("inspect rows.csv --weights -2,-4 --bias 8").out,
        &["2 of 2", "no canonical form"],
    );
    lab.refuses("inspect rows.csv --weights 1", &["1 value", "2 features"]);
}

#[test]
fn a_capped_run_says_whether_the_data_is_separable() {
    let lab = Lab::with("pair.csv", "30,-1\n31,1\n");
    assert_contains(
        &lab.run("fit pair.csv --algorithm pla --max-updates 1000").out,
        &["capped", "is separable", "--max-updates"],
    );
    lab.write("xor.csv", XOR);
    assert_contains(
        &lab.run("fit xor.csv --algorithm pla").out,
        &["capped", "not separable", "soft-svm"],
    );
}

#[test]
fn overlapping_classes_are_an_honest_outcome_with_no_bound() {
    let lab = Lab::with("xor.csv", XOR);
    for (algorithm, status) in [
        ("pla", "capped"),
        ("pocket", "capped"),
        ("hard-svm", "not-separable"),
        ("soft-svm", "optimal"),
    ] {
        assert_eq!(
            lab.json(&format!("fit xor.csv --algorithm {algorithm} --c 1e9"))["status"],
            status
        );
    }
    let found = lab.json("inspect xor.csv");
    assert_eq!(
        json!([found["separable"], found["bound"], found["rho"]]),
        json!([false, null, null])
    );
    assert!(found["margin_at_most"].as_f64().unwrap() < 1e-15);
}

#[test]
fn standardising_reports_the_weights_in_the_files_own_units() {
    // The optimal line is x = 1000, whatever the scale.
    let fit = Lab::with("rows.csv", "900,7,0\n1100,7,1\n")
        .json("fit rows.csv --algorithm hard-svm --standardize");
    assert_close(&fit["weights"][0], 0.01, 1e-12);
    assert_close(&fit["bias"], -10.0, 1e-12);
    assert_close(&fit["margin"], 100.0, 1e-12);
    assert_eq!(fit["weights"][1], Value::from(0.0));
}

#[test]
fn compare_gives_all_four_algorithms_the_same_folds() {
    let lab = Lab::new();
    lab.run("generate --rows 103 --noise 0.1 --out rows.csv");
    assert_contains(
        &lab.run("compare rows.csv --standardize --out first").out,
        &["PLA", "Pocket", "5 not separable", "5 optimal"],
    );
    let runs = lab.runs("first");
    assert!(
        numbers(&runs, "radius").chunks(4).all(|fold| fold.iter().all(|&radius| radius == fold[0]))
    );
    assert_eq!(numbers(&runs, "test_rows").iter().sum::<f64>(), 4.0 * 103.0);
    assert_contains(&lab.text("first/README.md"), &["plane.png", "marginlab compare rows.csv"]);

    // What it stored is an experiment like any other.
    lab.run("sweep first/experiment.toml");
    let finite = |runs| {
        Vec::from_iter(numbers(runs, "test_error").into_iter().filter(|error| error.is_finite()))
    };
    assert_eq!(finite(&lab.runs("results/experiment")), finite(&runs));
}

#[test]
fn scales_and_means_come_from_the_training_fold_alone() {
    // Standardised on its own, each fold of two rows is ±1 whatever the others hold, so R = √2.
    let lab = Lab::with("rows.csv", "x,y\n1,0\n2,0\n30,1\n4000,1\n");
    lab.run("compare rows.csv --folds 2 --standardize --out scaled");
    assert!(
        numbers(&lab.runs("scaled"), "radius")
            .iter()
            .all(|radius| (radius - 2f64.sqrt()).abs() < 1e-12)
    );

    // Filled in from the training rows (mean 1), the test row is negative; from its own, positive.
    lab.write("train.csv", "x,y\n0,0\n0,0\n0,0\n4,1\n");
    lab.write("test.csv", "x,y\n?,0\n100,1\n");
    assert_eq!(
        lab.json("fit train.csv --test test.csv --missing mean --algorithm hard-svm")["test_errors"],
        0
    );
}
