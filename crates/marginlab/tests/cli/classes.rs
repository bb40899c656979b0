//! Weights, rare classes and several classes.

use serde_json::{Value, json};

use crate::common::{Lab, assert_close, assert_contains, numbers};

/// 200 rows on a line, of which every fourth of the last 40 is "yes".
fn rare() -> Lab {
    let row = |x: usize| {
        format!(
            "{},{}\n",
            x as f64 / 100.0,
            if x >= 160 && x.is_multiple_of(4) { "yes" } else { "no" }
        )
    };
    Lab::with("rare.csv", "x,y\n".to_owned() + &String::from_iter((0..200).map(row)))
}

/// Three separate corners, and a fourth class inside the first.
fn corners(classes: usize) -> Lab {
    let centres =
        [("east", 4.0, 0.0), ("north", -2.0, 4.0), ("south", -2.0, -4.0), ("inner", 4.0, 0.0)];
    let row = |row: usize| {
        let (name, x, y) = centres[row % classes];
        let (angle, reach) = ((row / classes) as f64, if name == "inner" { 0.1 } else { 1.0 });
        format!("{},{},{name}\n", x + reach * angle.cos(), y + reach * angle.sin())
    };
    Lab::with(
        "corners.csv",
        "a,b,kind\n".to_owned() + &String::from_iter((0..15 * classes).map(row)),
    )
}

#[test]
fn a_model_that_predicts_one_class_is_called_that_and_the_remedy_works() {
    let lab = rare();
    assert_contains(
        &lab.run("fit rare.csv").out,
        &["predicts one class", "--class-weight balanced", "none, since", "recall"],
    );
    let fit = lab.json("fit rare.csv");
    assert_eq!(
        json!([fit["margin"], fit["classes"], fit["train_confusion"]]),
        json!([null, ["no", "yes"], [[190, 0], [10, 0]]])
    );
    assert_eq!(
        lab.json("fit rare.csv --class-weight balanced")["train_confusion"][1],
        json!([0, 10])
    );
    assert_contains(
        &lab.run("compare rare.csv --c 1").out,
        &["balanced accuracy", "has accuracy 0.95", "Soft SVM predicts one class in 5 of 5"],
    );
    assert_contains(
        &lab.run("compare rare.csv --class-weight balanced --metric auc").err,
        &["cannot use weights", "pla"],
    );
}

#[test]
fn balanced_weights_are_the_rows_over_twice_the_class() {
    let lab = rare();
    let given = lab
        .json(&format!("fit rare.csv --class-weight yes=10 --class-weight NO={}", 200.0 / 380.0));
    assert_close(
        &lab.json("fit rare.csv --class-weight balanced")["objective"],
        given["objective"].as_f64().unwrap(),
        1e-6,
    );
    lab.refuses("fit rare.csv --class-weight maybe=2", &["maybe", "no class"]);
    lab.refuses("fit rare.csv --class-weight yes=-1", &["at least 0"]);
    lab.refuses("fit rare.csv --class-weight balanced --algorithm pla", &["cannot use weights"]);
}

#[test]
fn a_whole_number_weight_equals_repeating_the_row() {
    let rows = [
        ("1,5", 3, 0),
        ("2,?", 1, 0),
        ("4,1", 2, 0),
        ("3,2", 4, 1),
        ("6,9", 1, 1),
        ("900,0", 0, 1),
    ];
    let lab = Lab::with(
        "weighted.csv",
        "a,b,w,y\n".to_owned() + &String::from_iter(rows.map(|(x, w, y)| format!("{x},{w},{y}\n"))),
    );
    lab.write(
        "repeated.csv",
        "a,b,y\n".to_owned()
            + &String::from_iter(rows.map(|(x, w, y)| format!("{x},{y}\n").repeat(w))),
    );
    for flags in ["", "--standardize", "--standardize --class-weight balanced"] {
        let [weighted, repeated] = ["weighted.csv --weight w", "repeated.csv"]
            .map(|file| lab.json(&format!("fit {file} --missing mean --tolerance 1e-12 {flags}")));
        for path in ["/objective", "/weights/0", "/weights/1", "/bias"] {
            assert_close(
                weighted.pointer(path).unwrap(),
                repeated.pointer(path).unwrap().as_f64().unwrap(),
                1e-5,
            );
        }
    }
}

#[test]
fn cross_validation_shows_its_curve_and_the_end_of_its_grid() {
    let lab = rare();
    assert_contains(
        &lab.run("fit rare.csv --c cv").out,
        &["cross-validated error", "chosen", "low end of the grid"],
    );
    let fit = lab.json("fit rare.csv --c cv --metric auc --class-weight balanced");
    let losses = Vec::from_iter(
        fit["cv_curve"]["loss"].as_array().unwrap().iter().filter_map(Value::as_f64),
    );
    assert!(losses.len() == 8 && losses.iter().all(|&loss| loss < 0.15), "{losses:?}");
}

#[test]
fn each_class_is_fitted_against_the_rest_and_the_highest_score_wins() {
    let lab = corners(3);
    let fit = lab.json("fit corners.csv --multiclass rest --model model.json --test corners.csv");
    assert_eq!(
        json!([fit["classes"], fit["test_confusion"]]),
        json!([["east", "north", "south"], [[15, 0, 0], [0, 15, 0], [0, 0, 15]]])
    );
    let alone = lab.json("fit corners.csv --positive north");
    assert_eq!(
        json!([fit["weights"][1], fit["bias"][1]]),
        json!([alone["weights"], alone["bias"]])
    );
    assert_contains(
        &lab.run("fit corners.csv --positive north").out,
        &["The rest is made of \"east\" (15 rows) and \"south\""],
    );
    lab.write("new.csv", "a,b\n-3,-9\n9,0\n");
    let predicted = lab.run("predict new.csv --model model.json").out;
    assert_eq!(
        Vec::from_iter(predicted.lines().map(|line| line.split(',').next().unwrap())),
        ["prediction", "south", "east"]
    );

    lab.run("compare corners.csv --out compared");
    assert!(numbers(&lab.runs("compared"), "auc").iter().all(|&auc| auc == 1.0));
}

#[test]
fn inspect_gives_each_pair_of_classes() {
    let lab = corners(4);
    let pairs = lab.json("inspect corners.csv --plot pairs.svg")["pairs"].clone();
    assert_eq!(pairs.as_array().unwrap().len(), 6);
    assert_eq!(
        pairs[0],
        json!({ "classes": ["east", "inner"], "separable": false, "svm_margin": null })
    );
    let alone = lab.json("inspect corners.csv --negative north --positive south");
    assert_close(&pairs[5]["svm_margin"], alone["svm_margin"].as_f64().unwrap(), 1e-9);
    assert_contains(
        &lab.run("fit corners.csv --algorithm hard-svm").out,
        &["no plane parts \"east\" from \"inner\""],
    );
    assert_contains(&lab.text("pairs.svg"), &["inner"]);
}

#[test]
fn class_weights_are_an_axis_of_an_algorithm() {
    let lab = rare();
    let experiment = "[data]\nfile = 'rare.csv'\nfolds = 2\n[[algorithm]]\nkind = 'soft-svm'\nclass_weight = ['none', 'balanced', { yes = 19 }]";
    lab.write("e.toml", experiment);
    lab.run("sweep e.toml");
    assert_eq!(
        numbers(&lab.runs("results/e"), "predicts_one_class"),
        [1.0, 0.0, 0.0, 1.0, 0.0, 0.0]
    );
    assert_contains(&lab.text("results/e/README.md"), &["soft SVM (class\\_weight=none)"]);
    lab.write("e.toml", experiment.replace("soft-svm", "pla"));
    lab.refuses("sweep e.toml", &["line 4", "pla cannot use weights"]);
}

#[test]
fn a_row_of_weight_zero_has_no_part_in_a_margin() {
    let lab = Lab::with("rows.csv", "x,w,y\n9,0,0\n1,1,0\n3,2,1\n");
    assert_close(&lab.json("inspect rows.csv --weight w")["svm_margin"], 1.0, 1e-12);
    assert_close(&lab.json("fit rows.csv --weight w --c 100")["margin"], 1.0, 1e-6);
}

#[test]
fn the_weighted_error_is_the_share_of_the_weight_on_wrong_rows() {
    // The plane gives up the light row at x = 3.
    let lab = Lab::with("rows.csv", "x,w,y\n1,4,no\n2,4,no\n3,1,yes\n4,4,no\n8,3,yes\n");
    lab.write("test.csv", "x,w,y\n1,1,yes\n9,3,yes\n0,2,no\n");
    let line =
        "fit rows.csv --algorithm fewest-errors --weight w --class-weight yes=2 --test test.csv";
    assert_close(&lab.json(line)["weighted_train_error"], 2.0 / 20.0, 1e-12);
    assert_close(&lab.json(line)["weighted_test_error"], 2.0 / 10.0, 1e-12);
    assert_contains(&lab.run(line).out, &["weighted training error", "weighted test error"]);
    lab.write("test.csv", "x,w,y\n1,,yes\n9,3,yes\n0,2,no\n");
    assert_eq!(lab.json(line)["weighted_test_error"], Value::Null);
    assert_contains(&lab.run(line).err, &["line 2", "no weighted test error"]);
    assert_eq!(lab.json("fit rows.csv --ignore w")["weighted_train_error"], Value::Null);
    assert_contains(
        &rare().run("compare rare.csv --class-weight yes=5").out,
        &["weighted test error"],
    );
}
