//! Several classes: pairs, the rest, and classes that are absent or rare.

use marginlab::core::random::Stream;
use marginlab::rand::RngExt;
use marginlab::rand::seq::SliceRandom;
use serde_json::{Value, json};

use crate::common::{Lab, assert_close, assert_contains, numbers};

/// Class k of five has its first feature in [2k, 2k + 1], and its second is noise.
fn bands() -> Vec<String> {
    let mut rng = Stream::Train.of(1);
    let row = |row: u32| {
        let class = row % 5;
        format!("{},{},c{class}\n", f64::from(2 * class) + rng.random::<f64>(), rng.random::<f64>())
    };
    (0..300).map(row).collect()
}

fn file(rows: &[String]) -> String {
    "a,b,y\n".to_owned() + &rows.concat()
}

/// The classes that a fit on `train` predicts for bands.csv.
fn predicted(lab: &Lab, train: &str) -> Vec<String> {
    lab.run(&format!("fit {train} --model model.json"));
    let printed = lab.run("predict bands.csv --model model.json").out;
    printed.lines().skip(1).map(|line| line.split(',').next().unwrap().to_owned()).collect()
}

#[test]
fn every_learner_parts_classes_that_lie_between_others() {
    let lab = Lab::with("bands.csv", file(&bands()));
    assert_eq!(lab.json("inspect bands.csv")["separable"], true);
    for algorithm in ["soft-svm", "hard-svm", "pla", "pocket", "fewest-errors"] {
        let fit = lab.json(&format!("fit bands.csv --algorithm {algorithm}"));
        assert_eq!(
            json!([fit["multiclass"], fit["train_errors"], fit["separable"]]),
            json!(["pairs", 0, true]),
            "{algorithm}"
        );
    }
    let against_the_rest = lab.json("fit bands.csv --algorithm hard-svm --multiclass rest");
    assert_eq!(
        json!([against_the_rest["status"], against_the_rest["separable"]]),
        json!(["not-separable", null])
    );
}

#[test]
fn a_pair_has_the_plane_and_the_support_rows_of_its_two_classes_alone() {
    let lab = Lab::with("bands.csv", file(&bands()));
    let (all, alone) =
        (lab.json("fit bands.csv"), lab.json("fit bands.csv --negative c1 --positive c3"));
    for key in ["weights", "bias", "support_rows", "dual_weights"] {
        assert_eq!(all[key][5], alone[key], "{key}");
    }
    assert_contains(
        &lab.run("fit bands.csv --plot rows.svg").out,
        &["10 pairs", "\"c3\" over \"c1\""],
    );
}

#[test]
fn the_order_of_the_rows_changes_no_prediction() {
    let mut rows = bands();
    // Class 2 becomes the heaviest of those whose planes vanish against the rest.
    rows.retain(|row| row.ends_with("c2\n") || !row.contains(",0.1"));
    let lab = Lab::with("bands.csv", file(&rows));
    for seed in 0..3 {
        rows.shuffle(&mut Stream::Folds.of(seed));
        lab.write("shuffled.csv", file(&rows));
        for flags in ["", "--multiclass rest", "--multiclass rest --class-weight balanced"] {
            let [first, second] =
                ["bands", "shuffled"].map(|name| predicted(&lab, &format!("{name}.csv {flags}")));
            assert_eq!(first, second, "{flags}");
        }
    }
    let fit = lab.json("fit bands.csv --multiclass rest");
    assert_eq!(json!([fit["weights"][2], fit["bias"][2]]), json!([[0.0, 0.0], -1.0]));
}

#[test]
fn a_class_of_no_weight_is_as_if_its_rows_were_deleted() {
    let mut rows = bands();
    let lab = Lab::with("bands.csv", file(&rows));
    rows.retain(|row| !row.ends_with("c1\n"));
    lab.write("without.csv", file(&rows));
    for flags in ["", "--multiclass rest", "--standardize --c 0.05", "--algorithm pocket"] {
        let [weighted, deleted] =
            [format!("bands.csv --class-weight c1=0 {flags}"), format!("without.csv {flags}")];
        assert_eq!(predicted(&lab, &weighted), predicted(&lab, &deleted), "{flags}");
        let [weighted, deleted] = [weighted, deleted].map(|line| lab.json(&format!("fit {line}")));
        assert_eq!(weighted["absent_classes"], json!(["c1"]));
        assert_close(&weighted["bias"][0], deleted["bias"][0].as_f64().unwrap(), 1e-9);
    }
}

#[test]
fn auto_takes_the_rest_where_pairs_would_be_too_many_or_too_wide() {
    let rows = |classes: usize, last: usize| {
        String::from_iter(
            (0..3 * classes)
                .map(|row| format!("{} {}:1 {last}:1\n", row % classes, 1 + row % classes)),
        )
    };
    for (classes, features, algorithm, expected) in [
        (21, 100, "soft-svm", "pairs"),
        (21, 100, "pla", "rest"),
        (21, 50_000, "soft-svm", "rest"),
        (501, 600, "soft-svm", "rest"),
    ] {
        let lab = Lab::with("rows.libsvm", rows(classes, features));
        assert_eq!(
            lab.json(&format!("fit rows.libsvm --algorithm {algorithm}"))["multiclass"],
            expected
        );
    }
}

#[test]
fn multiclass_is_an_axis_and_a_sweep_says_which_was_used() {
    let lab = Lab::with("bands.csv", file(&bands()));
    lab.write("e.toml", "[data]\nfile = 'bands.csv'\n[[algorithm]]\nkind = 'soft-svm'\nmulticlass = ['auto', 'rest']");
    lab.run("sweep e.toml");
    let runs = lab.runs("results/e");
    assert_eq!(
        [0, 1].map(|row| runs.column("multiclass_chosen").text(row)),
        [Some("pairs"), Some("rest")]
    );
    let errors = numbers(&runs, "train_error");
    assert!(errors[0] == 0.0 && errors[1] > 0.2 && numbers(&runs, "separable") == [1.0; 2]);
}

#[test]
fn classes_rarer_than_the_folds_get_the_baselines_rates_from_a_constant() {
    let rows = [60, 20, 2, 2, 2]
        .iter()
        .zip('a'..)
        .map(|(&size, class)| format!("1,{class}\n").repeat(size));
    let lab = Lab::with("rows.csv", "x,y\n".to_owned() + &String::from_iter(rows));
    lab.run("compare rows.csv --c 1 --out compared");
    let runs = lab.runs("compared");
    let is_svm = |&row: &usize| runs.column("algorithm").text(row) == Some("soft-svm");
    for (column, expected) in [("balanced_error", 0.8), ("auc", 0.5)] {
        let values = (0..runs.rows()).filter(is_svm).map(|row| runs.column(column).number(row));
        assert_close(&Value::from(values.sum::<f64>() / 5.0), expected, 1e-12);
    }
}
