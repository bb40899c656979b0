//! Several stored sweeps in one report.

use std::fs;

use crate::common::{Lab, assert_close, assert_contains, mean, numbers, repository};

const BALL: &str = "generator = 'ball'\nrows = 40\ntest_rows = 100";
const DIFFERENCE: &str =
    "[[finding]]\nkind = 'paired-difference'\nof = 'test_error'\nbetween = ['pla', 'hard-svm']\n";
const ESTIMATE: &str = "[[finding]]\nkind = 'estimate'\nof = 'test_error'\n";

fn sweep(data: &str, algorithm: &str) -> String {
    format!("trials = 8\n[data]\n{data}\n[[algorithm]]\n{algorithm}\n")
}

fn lab(a: String, b: String, views: &str) -> Lab {
    let lab = Lab::with("both.toml", format!("from = ['results/a', 'results/b']\n{views}"));
    lab.write("a.toml", a);
    lab.write("b.toml", b);
    lab
}

#[test]
fn two_sweeps_on_the_same_rows_give_the_pairs_of_one() {
    let own_axis =
        "part = 'own'\ngenerator = 'ball'\naxes = { n = 4 }\nrows = '10 * n'\ntest_rows = 100";
    let lab = lab(sweep(BALL, "kind = 'pla'"), sweep(own_axis, "kind = 'hard-svm'"), DIFFERENCE);
    lab.write("one.toml", sweep(BALL, "kind = ['pla', 'hard-svm']") + DIFFERENCE);
    lab.run("sweep both.toml a.toml b.toml one.toml");
    assert_eq!(lab.findings("results/both"), lab.findings("results/one"));

    let before = lab.snapshot("results/both");
    fs::remove_dir_all(lab.path("results/a")).unwrap();
    lab.run("report");
    assert_eq!(lab.snapshot("results/both"), before);
    lab.refuses("sweep both.toml", &["line 1", "holds no experiment's results"]);
}

#[test]
fn other_rows_are_not_paired() {
    for other in
        [format!("{BALL}\nshift = 1"), BALL.replace("100", "101"), BALL.replace("ball", "slab")]
    {
        let lab = lab(sweep(BALL, "kind = 'pla'"), sweep(&other, "kind = 'hard-svm'"), DIFFERENCE);
        lab.run("sweep a.toml b.toml");
        lab.refuses("sweep both.toml", &["never run on the same data"]);
    }
    let file = "file = 'rows.csv'\ntest_fraction = 0.3";
    let lab = lab(sweep(file, "kind = 'pla'"), sweep(file, "kind = 'hard-svm'"), DIFFERENCE);
    lab.run("generate --rows 60 --out rows.csv");
    lab.run("sweep a.toml b.toml both.toml");
    assert_eq!(lab.findings("results/both")[0]["runs"], 8);
    lab.write("rows.csv", lab.text("rows.csv").replacen("0.", "0.0", 1));
    lab.run("sweep b.toml");
    lab.refuses("sweep both.toml", &["never run on the same data"]);
}

#[test]
fn a_run_in_both_counts_once_and_settings_that_differ_stay_apart() {
    let mine =
        |keys| format!("kind = 'pla'\n[[algorithm]]\nkind = 'pocket'\nname = 'mine'\n{keys}");
    let columns = "[columns]\npercent = '100 * test_error'\n";
    let views = format!(
        "{}{ESTIMATE}by = 'experiment'\nwhere = {{ algorithm = 'pla' }}",
        ESTIMATE.replace("test_error", "percent")
    );
    let lab = lab(sweep(BALL, &mine("max_updates = 2")) + columns, sweep(BALL, &mine("")), &views);
    lab.run("sweep a.toml b.toml both.toml");
    let found = lab.findings("results/both");
    let names = found[..3].iter().map(|case| &case["group"]["setting"]);
    assert_eq!(Vec::from_iter(names), ["pla", "mine (a)", "mine (b)"]);
    assert!(found.len() == 5 && found.iter().all(|case| case["runs"] == 8), "{found:?}");
    let errors = numbers(&lab.runs("results/a"), "test_error");
    assert_close(&found[0]["estimate"], 100.0 * mean(errors.into_iter().step_by(2)), 1e-12);
}

#[test]
fn another_seed_adds_trials() {
    let pla = sweep(BALL, "kind = 'pla'");
    let lab = lab(pla.clone(), format!("seed = 5\n{pla}"), ESTIMATE);
    lab.run("sweep a.toml b.toml both.toml");
    assert_eq!(lab.findings("results/both")[0]["observations"], 16);
    assert_contains(&lab.text("results/both/README.md"), &["pooled over experiment"]);
}

#[test]
fn a_table_of_format_1_is_known_to_hold_the_runs_of_its_experiment() {
    let lab =
        Lab::with("both.toml", "from = ['old', 'results/new']\n[summary]\ncolumns = 'train_error'");
    for entry in
        fs::read_dir(repository().join("crates/marginlab/tests/fixtures/format-1")).unwrap()
    {
        let path = entry.unwrap().path();
        lab.write(
            &format!("old/{}", path.file_name().unwrap().display()),
            fs::read(&path).unwrap(),
        );
    }
    lab.write("new.toml", lab.text("old/experiment.toml"));
    lab.write("alone.toml", lab.text("both.toml").replace(", 'results/new'", ""));
    lab.run("sweep new.toml both.toml alone.toml");
    assert_eq!(lab.text("results/both/summary.csv"), lab.text("results/alone/summary.csv"));
    assert_eq!(lab.runs("results/both").rows(), 2 * lab.runs("old").rows());
}

#[test]
fn a_sweep_is_never_replaced_by_a_report_on_itself() {
    let lab = Lab::with("a.toml", sweep(BALL, "kind = 'pla'"));
    lab.run("sweep a.toml");
    lab.write("a.toml", "from = 'results/a'");
    lab.refuses("sweep a.toml", &["would be replaced"]);
    lab.write("b.toml", format!("from = 'results/a'\n{}", sweep(BALL, "kind = 'pla'")));
    lab.refuses("sweep b.toml", &["nothing is run"]);
}
