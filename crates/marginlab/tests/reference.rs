//! Outside data with known answers. `just test-reference DIR` runs these.

mod common;

use std::fs;

use common::{Lab, assert_close, assert_contains, numbers};
use serde_json::Value;

/// A path in the reference folder, quoted for a command or a TOML file.
fn path(name: &str) -> String {
    format!(
        "'{}/{name}'",
        std::env::var("MARGINLAB_REFERENCE").expect("MARGINLAB_REFERENCE names the folder")
    )
}

fn load(name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(path(name).trim_matches('\'')).unwrap()).unwrap()
}

/// Checks every figure that `expected` gives. `soft` has each C, objective and tolerance.
fn check(file: &str, expected: &Value, tolerances: [Option<f64>; 2], soft: Vec<(f64, f64, f64)>) {
    println!("{file}");
    let lab = Lab::new();
    let found = lab.json(&format!("inspect {file}"));
    for key in ["separable", "rows", "features", "positive", "negative"]
        .into_iter()
        .filter(|&key| !expected[key].is_null())
    {
        assert_eq!(found[key], expected[key], "{key}");
    }
    let [margin, rho] = tolerances;
    for (key, tolerance) in
        [("radius", Some(1e-9)), ("svm_margin", margin), ("rho", rho), ("bound", rho)]
    {
        if let Some((expected, tolerance)) = expected[key].as_f64().zip(tolerance) {
            assert_close(&found[key], expected, tolerance);
        }
    }
    let status = if expected["separable"] == true { "optimal" } else { "not-separable" };
    assert_eq!(lab.json(&format!("fit {file} --algorithm hard-svm"))["status"], status);
    if !expected["pla_updates"].is_null() {
        assert_eq!(
            lab.json(&format!("fit {file} --algorithm pla"))["updates"],
            expected["pla_updates"]
        );
    }
    for (c, objective, tolerance) in soft {
        let fit = lab.json(&format!("fit {file} --c {c}"));
        assert_eq!(fit["status"], "optimal");
        assert_close(&fit["objective"], objective, tolerance);
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn numerically_hard_cases() {
    for (name, case) in load("cases/numeric/expected.json")["cases"].as_object().unwrap() {
        let soft =
            case["soft"].as_array().unwrap().iter().map(|soft| {
                ["c", "objective", "rtol"].map(|key| soft[key].as_f64().unwrap()).into()
            });
        check(
            &path(&format!("cases/numeric/{name}")),
            case,
            [case["rtol"].as_f64(), case["rho_rtol"].as_f64()],
            soft.collect(),
        );
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn real_data_sets() {
    for set in load("data/reference.json")["datasets"].as_object().unwrap().values() {
        let flags = Vec::from_iter(
            set["arguments"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()),
        )
        .join(" ");
        let soft = set["soft"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(c, objective)| (c.parse().unwrap(), objective.as_f64().unwrap(), 1e-6));
        check(
            &format!("{} {flags}", path(&format!("data/{}", set["file"].as_str().unwrap()))),
            set,
            [Some(1e-9); 2],
            soft.collect(),
        );
    }
    let (lab, credit) = (Lab::new(), path("data/crx.data"));
    lab.refuses(&format!("fit {credit}"), &["--missing"]);
    assert_eq!(
        ["drop", "mean"]
            .map(|how| lab.json(&format!("fit {credit} --missing {how}"))["rows"].clone()),
        [653, 690]
    );
}

#[test]
#[ignore = "needs the reference folder"]
fn files_as_people_save_them() {
    let (lab, expected) = (Lab::new(), load("cases/files/expected.json"));
    let file = |name: &str| path(&format!("cases/files/{name}"));
    let weights =
        |name: &str| lab.json(&format!("fit {} --algorithm pla", file(name)))["weights"].clone();
    for name in expected["ok"].as_array().unwrap().iter().map(|name| name.as_str().unwrap()) {
        let mut clean = expected["clean"].clone();
        clean["separable"] = true.into();
        check(&file(name), &clean, [Some(1e-9), None], Vec::new());
        assert_eq!(weights(name), weights("clean.csv"));
    }
    for (name, bad) in expected["bad"].as_object().unwrap() {
        let error = common::finish(lab.command(&format!("fit {}", file(name))), 1).err;
        assert_contains(
            &error,
            &[name, &bad["line"].as_u64().map_or(String::new(), |line| format!("line {line}"))],
        );
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn homework_figures() {
    let pocket = format!(
        "file = {}\ntest_file = {}",
        path("data/hw1_18_train.dat"),
        path("data/hw1_18_test.dat")
    );
    let exercises = [
        (
            "hw1_15_shuffled_mean_updates",
            &format!("file = {}", path("data/hw1_15_train.dat")),
            "'pla'\norder = 'shuffled'",
            "updates",
        ),
        ("hw1_18_pocket_50_test_error", &pocket, "'pocket'\nmax_updates = 50", "test_error"),
        ("hw1_18_pocket_100_test_error", &pocket, "'pocket'\nmax_updates = 100", "test_error"),
        (
            "hw1_18_last_50_test_error",
            &pocket,
            "'pla'\norder = 'random'\nmax_updates = 50",
            "test_error",
        ),
    ];
    for (name, data, algorithm, column) in exercises {
        let lab = Lab::with(
            "homework.toml",
            format!("trials = 20000\n[data]\n{data}\n[[algorithm]]\nkind = {algorithm}"),
        );
        lab.run("sweep homework.toml");
        let mean = numbers(&lab.runs("results/homework"), column).iter().sum::<f64>() / 20_000.0;
        let expected = &load("data/exercises.json")["values"][name];
        let [value, error, deviation] = ["value", "standard_error", "standard_deviation"]
            .map(|key| expected[key].as_f64().unwrap());
        assert!(
            (mean - value).abs() < 4.0 * error.hypot(deviation / 20_000f64.sqrt()),
            "{name}: {mean} is not {value}"
        );
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn ordinary_sparse_data() {
    let lab = Lab::new();
    for (name, case) in load("cases/sparse/expected.json").as_object().unwrap() {
        let file = path(&format!("cases/sparse/{name}"));
        let found = lab.json(&format!("inspect {file}"));
        assert!(found["separable"].is_boolean(), "{name}");
        assert!(case["separable"].is_null() || found["separable"] == case["separable"], "{name}");
        if let Some(achieved) = case["svm_margin_at_least"].as_f64() {
            assert!(found["svm_margin_upper"].as_f64().unwrap() >= achieved, "{name}");
            assert_close(&found["svm_margin"], found["svm_margin_upper"].as_f64().unwrap(), 1e-9);
        }
        let fit = lab.json(&format!("fit {file}"));
        assert_eq!(fit["status"], "optimal", "{name}");
        let ceiling = case["objective_at_most"].as_f64().unwrap_or(f64::INFINITY);
        assert!(
            fit["objective"].as_f64().unwrap() * (1.0 - fit["gap"].as_f64().unwrap()) <= ceiling,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn rounding_is_no_feature() {
    let (lab, file) = (Lab::new(), |name: &str| path(&format!("cases/misread/{name}.csv")));
    let flags = "--missing mean --standardize";
    assert_eq!(
        lab.json(&format!("inspect {} {flags}", file("constant-false-separable")))["separable"],
        false
    );
    for name in ["near-constant", "constant-with-blanks"] {
        let fit = lab.json(&format!("fit {} {flags} --model model.json", file(name)));
        assert!(fit["weights"].as_array().unwrap().contains(&0.0.into()), "{name}");
    }
    let predicted =
        lab.run(&format!("predict {} --model model.json", file("constant-with-blanks-new"))).out;
    let scores = predicted
        .lines()
        .skip(1)
        .map(|line| line.split_once(',').unwrap().1.parse::<f64>().unwrap());
    assert_eq!(Vec::from_iter(scores.map(|score| format!("{score:.2}"))), ["-1.88", "2.29"]);
}

/// The counts are those of scikit-learn's `SVC(kernel="linear")`, each class against the rest.
#[test]
#[ignore = "needs the reference folder"]
fn rare_classes_and_several_classes() {
    let fit = |file: &str, flags: &str| Lab::new().json(&format!("fit {} {flags}", path(file)));
    assert_eq!(
        fit("cases/misread/rare-class.csv", "--class-weight balanced")["train_confusion"][1][1],
        9
    );
    assert_eq!(fit("data/iris.data", "--multiclass rest")["train_errors"], 6);
    let digits = fit("data/features.train", "--label first --multiclass rest");
    assert!(digits["status"] == "optimal" && digits["weights"].as_array().unwrap().len() == 10);
}
