use std::io::Read;
use std::process::Stdio;

use marginlab::learn::Model;
use marginlab_core::Hyperplane;
use serde_json::json;

use crate::common::{Lab, assert_contains};

#[test]
fn the_sign_does_not_follow_the_order_of_the_rows() {
    for rows in ["-1,0\n1,1\n", "1,1\n-1,0\n"] {
        let lab = Lab::with("rows.csv", rows);
        let fit = lab.json("fit rows.csv --algorithm hard-svm --model model.json");
        assert_eq!(json!([fit["weights"], fit["bias"]]), json!([[1.0], 0.0]));
        lab.write("new.csv", "2\n-3\n");
        assert_eq!(
            lab.run("predict new.csv --model model.json").out,
            "prediction,score\n1,2.0\n0,-3.0\n"
        );
    }
}

#[test]
fn the_training_file_settles_what_an_index_means() {
    let lab = Lab::with("zero.libsvm", "+1 0:1 1:2\n-1 0:1 1:-2\n");
    lab.run("fit zero.libsvm --algorithm hard-svm --model zero.json");
    lab.write("new.libsvm", "-1 1:-2\n");
    assert_eq!(lab.run("predict new.libsvm --model zero.json").out, "prediction,score\n-1,-1.0\n");

    lab.write("three.libsvm", "+1 1:1 3:1\n-1 2:1\n");
    lab.run("fit three.libsvm --algorithm pla --model three.json");
    lab.write("other.libsvm", "1:1\n1:1 9:50\n");
    let predicted = lab.run("predict other.libsvm --model three.json");
    assert_eq!(predicted.out, "prediction,score\n+1,1.0\n+1,1.0\n");
    assert_contains(&predicted.err, &["9", "weight zero"]);
}

#[test]
fn columns_are_matched_by_name_and_a_missing_one_is_refused() {
    let lab = Lab::with("train.csv", "x,city,y\n1,Köln,no\n2,Rome,yes\n3,Köln,no\n");
    lab.run("fit train.csv --model model.json");
    let expected = lab.run("predict train.csv --model model.json").out;
    lab.write("shuffled.csv", "CITY;note;X\nKo\u{308}ln;a;1\nrome;b;2\nKöln;c;3\n");
    assert_eq!(lab.run("predict shuffled.csv --model model.json").out, expected);
    lab.write("new.csv", "x,city\n1,Oslo\n?,Rome\n");
    lab.refuses("predict new.csv --model model.json", &["line 3", "--missing"]);
    let dropped = lab.run("predict new.csv --model model.json --missing drop");
    assert!(
        dropped.out.lines().count() == 3
            && dropped.out.ends_with("\n,\n")
            && dropped.err.contains("weight zero")
    );
    lab.write("narrow.csv", "x,y\n1,no\n");
    lab.refuses("predict narrow.csv --model model.json", &["no column \"city\""]);
    lab.refuses("fit train.csv --model train.csv", &["would replace the data"]);
}

#[test]
fn a_saved_model_has_the_bits_of_the_fit() {
    let lab = Lab::new();
    lab.run("generate --rows 300 --dimension 11 --noise 0.1 --shift 3 --out rows.csv");
    let fit = lab.json("fit rows.csv --standardize --model model.json");
    let plane = Hyperplane::new(
        serde_json::from_value::<Vec<f64>>(fit["weights"].clone()).unwrap(),
        fit["bias"].as_f64().unwrap(),
    );
    assert_eq!(
        Model::load(&lab.path("model.json")).unwrap().planes().next().unwrap(),
        plane.view()
    );
    let data = marginlab_io::input::read_training(&lab.path("rows.csv"), &Default::default())
        .unwrap()
        .examples
        .matrix;
    let printed = lab.run("predict rows.csv --model model.json").out;
    let scores = Vec::from_iter(
        printed.lines().skip(1).map(|line| line.split_once(',').unwrap().1.parse::<f64>().unwrap()),
    );
    assert_eq!(scores, plane.scores(&data));
}

#[test]
fn a_label_that_a_spreadsheet_would_run_stays_text() {
    let lab = Lab::with("rows.csv", "x,y\n1,\"=SUM(A1,A2)\"\n2,@home\n");
    lab.run("fit rows.csv --algorithm hard-svm --model model.json");
    assert_eq!(
        lab.run("predict rows.csv --model model.json").out,
        "prediction,score\n\"'=SUM(A1,A2)\",-1.0\n'@home,1.0\n"
    );
}

#[test]
fn predict_ends_quietly_when_its_reader_does() {
    let lab = Lab::new();
    lab.run("generate --rows 100000 --out rows.csv");
    lab.run("fit rows.csv --model model.json");
    let mut child = lab
        .command("predict rows.csv --model model.json")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn every_row_of_a_small_file_gets_its_prediction() {
    let lab = Lab::with("train.csv", "colour,x,y\nred,1,no\nblue,2,yes\nred,3,no\n");
    lab.run("fit train.csv --missing mean --model model.json");
    let files = [
        ("colour,x\nred,\nblue,2\nred,3\n", 3),
        ("colour,x\ngreen,NA\nblue,2\n", 2),
        ("colour,x\nNA,NA\nblue,2\n", 2),
        ("colour,x\nred,NA\n", 1),
        ("red,\nblue,2\n", 2),
        ("red,NA\n", 1),
    ];
    for (file, rows) in files {
        lab.write("new.csv", file);
        assert_eq!(
            lab.run("predict new.csv --model model.json").out.lines().count(),
            rows + 1,
            "{file}"
        );
    }
    lab.write("notes.txt", "mine");
    lab.refuses("fit train.csv --model notes.txt", &["no model"]);
}

#[test]
fn the_training_file_settles_a_decimal_mark_that_a_small_file_leaves_open() {
    let lab = Lab::with("train.tsv", "x\ty\n0,5\t0\n2.500\t1\n");
    lab.run("fit train.tsv --algorithm hard-svm --model model.json");
    lab.write("new.tsv", "x\n2.400\n");
    assert!(
        lab.run("predict new.tsv --model model.json").out.starts_with("prediction,score\n1,0.9")
    );
}
