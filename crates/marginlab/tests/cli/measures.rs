//! Angles, kept planes and tuned keys.

use serde_json::Value;

use crate::common::{Lab, numbers};

const DATA: &str = "[data]\ngenerator = 'ball'\nrows = 60\ntest_rows = 200\nshift = 0.4\n";

fn weights(fit: &Value) -> [f64; 2] {
    [0, 1].map(|feature| fit["weights"][feature].as_f64().unwrap())
}

#[test]
fn the_angle_to_the_svm_is_that_of_the_two_fits_and_is_taken_only_if_named() {
    let text = format!("{DATA}[[algorithm]]\nkind = 'pla'\n");
    let lab = Lab::with("plain.toml", &text);
    lab.write("named.toml", text + "[[finding]]\nkind = 'range'\nof = 'svm_angle'");
    lab.run("sweep plain.toml named.toml");
    assert!(lab.runs("results/plain").column("svm_angle").number(0).is_nan());

    let runs = lab.runs("results/named");
    let seed = runs.column("seed").number(0);
    lab.run(&format!("generate --generator ball --rows 60 --shift 0.4 --seed {seed} --out x.csv"));
    let fit = |kind| weights(&lab.json(&format!("fit x.csv --algorithm {kind}")));
    let ([a, b], [c, d]) = (fit("pla"), fit("hard-svm"));
    let angle = (a * d - b * c).atan2(a * c + b * d).abs();
    assert!(angle > 0.0 && (runs.column("svm_angle").number(0) - angle).abs() < 1e-7);
    assert!((runs.column("weight_norm").number(0) - a.hypot(b)).abs() < 1e-12);
}

#[test]
fn a_tuned_run_is_the_run_of_the_value_that_it_chose() {
    // With no lift there is no bias, which these shifted rows need.
    let block =
        |lift| format!("[[algorithm]]\nkind = 'pocket'\nmax_updates = 200\nlift = {lift}\n");
    let text = format!("trials = 4\n{DATA}{}{}", block("{ cv = [0, 1] }"), block("1"));
    let lab = Lab::with("e.toml", text);
    lab.run("sweep e.toml");
    let runs = lab.runs("results/e");
    // In each trial the tuned run comes first.
    let pairs =
        |column| Vec::from_iter(numbers(&runs, column).chunks(2).map(|two| (two[0], two[1])));
    assert!(pairs("lift_chosen").iter().all(|&(tuned, fixed)| tuned == 1.0 && fixed.is_nan()));
    assert!(pairs("lift").iter().all(|&(tuned, fixed)| tuned.is_nan() && fixed == 1.0));
    assert!(pairs("achieved_margin").iter().all(|(tuned, fixed)| tuned == fixed));

    lab.write("e.toml", format!("{DATA}{}", block("{ cv = [] }")));
    lab.refuses("sweep e.toml", &["line 9", "the values to choose from"]);
}
