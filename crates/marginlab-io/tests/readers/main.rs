//! Files as people save them, read through the library.

mod columns;
mod formats;
mod labels;
mod large;
mod matching;
mod properties;
mod spellings;
mod typed;
mod writing;

use marginlab_io::input::{self, Examples, Matched, Options, Schema, Training};
use serde_json::json;

const CLEAN: &str = "size,price,y\n1.5,1200,-1\n4.25,300,1\n0.5,2500,-1\n5,1000,1\n";
const CLEAN_ROWS: [[f64; 2]; 4] = [[1.5, 1200.0], [4.25, 300.0], [0.5, 2500.0], [5.0, 1000.0]];

/// Options from flags, so that a test can do just what a message says.
fn options(flags: &str) -> Options {
    let mut options = json!({ "ignore": [], "text": [] });
    for pair in Vec::from_iter(flags.split_whitespace()).chunks(2) {
        let (key, value) = (pair[0][2..].replace('-', "_"), pair[1]);
        match &key[..] {
            "ignore" | "text" => options[key].as_array_mut().unwrap().push(value.into()),
            "header" | "ignore_case" => options[key] = (value == "yes").into(),
            "index_base" => options[key] = value.parse::<u32>().unwrap().into(),
            _ => options[key] = value.into(),
        }
    }
    serde_json::from_value(options).unwrap()
}

fn with_file<T>(
    bytes: impl AsRef<[u8]>,
    read: impl FnOnce(&std::path::Path) -> anyhow::Result<T>,
) -> Result<T, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data");
    std::fs::write(&path, bytes).unwrap();
    read(&path).map_err(|error| format!("{error:#}").replace(path.to_str().unwrap(), "FILE"))
}

fn train(bytes: impl AsRef<[u8]>, flags: &str) -> Result<Training, String> {
    with_file(bytes, |path| input::read_training(path, &options(flags)))
}

fn test(schema: &Schema, bytes: impl AsRef<[u8]>, flags: &str) -> Result<Matched, String> {
    with_file(bytes, |path| input::read_matching(path, schema, &options(flags), true))
}

fn predict(schema: &Schema, bytes: impl AsRef<[u8]>, flags: &str) -> Result<Matched, String> {
    with_file(bytes, |path| input::read_matching(path, schema, &options(flags), false))
}

fn rows(examples: &Examples) -> Vec<Vec<f64>> {
    let dense = examples.matrix.to_dense().unwrap();
    (0..dense.rows()).map(|row| dense.row(row).values().to_vec()).collect()
}

fn feature(examples: &Examples, feature: usize) -> Vec<f64> {
    rows(examples).iter().map(|row| row[feature]).collect()
}

/// The message of a refusal, which must name the file and hold all of `words`.
#[track_caller]
fn refusal<T: std::fmt::Debug>(result: Result<T, String>, words: &[&str]) -> String {
    let message = result.expect_err(&format!("expected {words:?}"));
    for word in words.iter().chain(&["FILE: "]) {
        assert!(message.contains(word), "no {word:?} in: {message}");
    }
    message
}

/// A file is refused with `words` and with `remedy`, and is read once that is followed.
#[track_caller]
fn remedied(bytes: impl AsRef<[u8]>, flags: &str, words: &[&str], remedy: &str) -> Training {
    refusal(train(&bytes, flags), &[words, &[remedy]].concat());
    train(&bytes, &format!("{flags} {remedy}")).unwrap()
}

/// The code in a folder.
fn code(path: &std::path::Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn each_stage_uses_only_those_before_it() {
    let stages = ["table", "formats", "infer", "encode"];
    for (place, stage) in stages.iter().enumerate() {
        let code =
            code(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src/input").join(stage));
        for later in &stages[place + 1..] {
            assert!(!code.contains(&format!("{later}::")), "{stage} uses {later}");
        }
    }
}
