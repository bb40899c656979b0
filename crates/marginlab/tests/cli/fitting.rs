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
fn compare_gives_all_algorithms_the_same_folds() {
    let lab = Lab::new();
    lab.run("generate --rows 103 --noise 0.1 --out rows.csv");
    assert_contains(
        &lab.run("compare rows.csv --standardize --out first").out,
        &["PLA", "Pocket", "logistic regression", "5 not separable", "5 optimal"],
    );
    let runs = lab.runs("first");
    assert!(
        numbers(&runs, "radius").chunks(6).all(|fold| fold.iter().all(|&radius| radius == fold[0]))
    );
    assert_eq!(numbers(&runs, "test_rows").iter().sum::<f64>(), 6.0 * 103.0);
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

#[test]
fn a_column_that_is_constant_to_within_rounding_is_constant() {
    // The classes differ only in whether c is blank, and three times 0.1 over 3 is not 0.1.
    let lab = Lab::with("blanks.csv", "x,c,y\n1,0.1,0\n2,0.1,0\n3,0.1,0\n2,,1\n");
    lab.write("near.csv", "x,c,y\n1,0.3,0\n3,0.3,0\n2,0.30000000000000004,1\n");
    for (file, flags) in
        [("blanks", "--standardize"), ("blanks", ""), ("near", "--standardize"), ("near", "")]
    {
        assert_eq!(
            lab.json(&format!("inspect {file}.csv --missing mean {flags}"))["separable"],
            false
        );
    }
    assert_eq!(lab.json("fit near.csv --standardize --algorithm pocket")["weights"][1], 0.0);

    // 0.3 and its neighbour as f32
    lab.write(
        "single.csv",
        "x,c,y\n1,0.30000001192092896,0\n3,0.30000001192092896,0\n2,0.30000004172325134,1\n",
    );
    assert_eq!(lab.json("inspect single.csv --standardize")["separable"], false);

    // Whole numbers are exact, however large.
    lab.write("stamps.csv", "t,y\n1000000000000000,0\n1000000000000001,1\n");
    assert_eq!(lab.json("inspect stamps.csv --standardize")["separable"], true);
}

#[test]
fn what_a_subtraction_leaves_is_no_feature_but_tiny_units_are() {
    let lab = Lab::with("unused.csv", "");
    let separable = |other: &str, [x, y, z]: [&str; 3]| {
        lab.write("rows.csv", format!("x,c,y\n{x},0,0\n{z},0,0\n{y},{other},1\n{x},,0\n"));
        lab.json("inspect rows.csv --standardize --missing mean")["separable"] == true
    };
    let ordinary = ["1", "2", "3"];
    // 0.1 + 0.2 − 0.3, in full and as a spreadsheet saves it, and what longer and larger sums leave
    for dust in [
        "5.551115123125783e-17",
        "5.55111512312578E-17",
        "-1.4432899320127035e-15",
        "2.9103830456733704e-11",
    ] {
        assert!(!separable(dust, ordinary), "{dust}");
    }
    for measured in ["5e-17", "1.602176634e-19", "0.0009765625"] {
        assert!(separable(measured, ordinary), "{measured}");
    }
    assert!(separable("5.551115123125783e-17", ["1e-16", "2e-16", "3e-16"]));
    assert!(separable("1", ["1e18", "2e18", "3e18"]));

    lab.write("rows.csv", "x,c,y\n1,0,0\n3,0,0\n2.1,5.551115123125783e-17,1\n");
    let weights =
        &lab.json("fit rows.csv --standardize --degree 2 --algorithm soft-svm")["weights"];
    assert_eq!([1, 3, 4].map(|place| weights[place].as_f64()), [Some(0.0); 3]);
}

#[test]
fn the_proof_names_rows_as_the_file_counts_them() {
    // The "b" at 1.5 is a quarter of the way from the "a" at 1 to the one at 3.
    let lab = Lab::with("rows.csv", "x,y\n?,b\n1,a\n\n1.5,b\n3,a\n");
    let witness = &lab.json("inspect rows.csv --missing drop")["witness"];
    assert_eq!(witness["rows"], json!([1, 2, 3]));
    for (place, weight) in [0.75, 1.0, 0.25].into_iter().enumerate() {
        assert_close(&witness["weights"][place], weight, 1e-12);
    }
    assert_contains(&lab.run("inspect rows.csv --missing drop").out, &["line 5", "lines 3 and 6"]);

    // w = 1 = α·11 − α·9
    lab.write("pair.csv", "x,y\n?,0\n5,0\n9,0\n11,1\n");
    let fit = lab.json("fit pair.csv --missing drop --algorithm hard-svm");
    assert_eq!(fit["support_rows"], json!([2, 3]));
    assert_close(&fit["dual_weights"][0], 0.5, 1e-12);
}

#[test]
fn a_degree_bends_the_boundary_and_the_model_keeps_it() {
    let lab = Lab::with("xor.csv", XOR);
    assert_contains(
        &lab.run("fit xor.csv --algorithm hard-svm --degree 2 --model model.json --plot xor.pdf")
            .out,
        &["optimal", "column 1*column 2"],
    );
    let predicted = lab.run("predict xor.csv --model model.json").out;
    assert_eq!(
        Vec::from_iter(predicted.lines().skip(1).map(|line| line.split(',').next().unwrap())),
        ["-1", "-1", "1", "1"]
    );
    lab.refuses("fit xor.csv --algorithm fewest-errors --degree 2", &["two features"]);
    assert_eq!(lab.json("fit xor.csv --algorithm fewest-errors")["train_errors"], 1);
}

#[test]
fn some_passes_have_a_bound_on_any_rows() {
    let lab = Lab::new();
    lab.run("generate --rows 300 --noise 0.1 --out rows.csv");
    let fit = lab.json("fit rows.csv --algorithm pla --passes 3");
    let bound = lab.json("inspect rows.csv --passes 3")["update_bound"].as_f64().unwrap();
    assert!(
        fit["status"] == "completed" && (fit["updates"].as_f64().unwrap()..900.0).contains(&bound),
        "{bound}"
    );
    lab.refuses("fit rows.csv --algorithm pocket --passes 3", &["cyclic and shuffled"]);
}

#[test]
fn a_time_limit_gives_the_best_so_far_and_says_so() {
    let lab = Lab::with("xor.csv", XOR);
    let fit = lab.json("fit xor.csv --algorithm pocket --max-updates 1e15 --time-limit 0.05");
    assert_eq!(json!([fit["status"], fit["train_errors"]]), json!(["stopped", 1]));
    lab.run("generate --generator random-labels --rows 1500 --dimension 700 --out hard.parquet");
    let found = lab.json("inspect hard.parquet --time-limit 0");
    assert_eq!(json!([found["separable"], found["stopped"]]), json!([null, true]));
    let tuned = lab.json("fit hard.parquet --c cv --time-limit 0");
    assert_eq!(json!([tuned["status"], tuned["cv_curve"]["loss"][7]]), json!(["stopped", null]));
    let fit = lab.json("fit hard.parquet --time-limit 0");
    assert!(
        fit["status"] == "stopped"
            && fit["gap"].as_f64().unwrap() > 1e-6
            && fit["weights"].is_array()
    );
}

#[test]
fn where_rounding_prevents_a_proof_the_user_is_told() {
    // No plane with f64 weights passes between neighbouring numbers so far from the origin.
    let lab = Lab::with("rows.csv", "0,0\n1e15,0\n1000000000000000.125,1\n2e15,1\n");
    let found = lab.json("inspect rows.csv");
    assert_eq!(
        json!([found["separable"], found["margin_at_most"], found["witness"]]),
        json!([null, 0.0625, null])
    );
    assert_contains(
        &lab.run("inspect rows.csv").out,
        &["could not be decided", "No margin exceeds 0.0625"],
    );
    assert_contains(
        &lab.run("fit rows.csv --algorithm hard-svm").out,
        &["is inexact", "no separating plane"],
    );
    let fit = lab.json("fit rows.csv --c 1e30");
    assert!(fit["status"] == "inexact" && fit["gap"].as_f64().unwrap() > 1e-6, "{fit}");
}
