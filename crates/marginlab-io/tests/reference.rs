//! Outside files with known readings. `MARGINLAB_REFERENCE` names their folder.

use std::path::PathBuf;

use marginlab_io::input::{Matched, Options, Training, read_matching, read_training};
use serde_json::{Value, json};

fn path(name: &str) -> PathBuf {
    let folder =
        std::env::var("MARGINLAB_REFERENCE").expect("MARGINLAB_REFERENCE names the folder");
    PathBuf::from(folder).join(name)
}

fn options(json: &Value) -> Options {
    serde_json::from_value(json.clone()).unwrap()
}

fn train(name: &str, json: &Value) -> Result<Training, String> {
    read_training(&path(name), &options(json)).map_err(|error| format!("{error:#}"))
}

fn matched(training: &str, name: &str, json: &Value, labelled: bool) -> Result<Matched, String> {
    let schema = train(training, json)?.schema;
    read_matching(&path(name), &schema, &options(json), labelled)
        .map_err(|error| format!("{error:#}"))
}

#[test]
#[ignore = "needs the reference folder"]
fn one_table_saved_in_many_ways() {
    let expected: Value =
        serde_json::from_slice(&std::fs::read(path("cases/files/expected.json")).unwrap()).unwrap();
    let read = |name: &str| train(&format!("cases/files/{name}"), &json!({}));
    let clean = read("clean.csv").unwrap().examples;
    for name in expected["ok"].as_array().unwrap() {
        assert_eq!(read(name.as_str().unwrap()).unwrap().examples, clean, "{name}");
    }
    for (name, bad) in expected["bad"].as_object().unwrap() {
        let message = read(name).unwrap_err();
        assert!(
            bad["line"].is_null() || message.contains(&format!("line {}", bad["line"])),
            "{message}"
        );
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn files_that_are_easily_misread() {
    let file = |name: &str| format!("cases/misread/{name}");
    let read = [
        ("numeric-header.csv", json!({"positive": "Case", "header": true}), 24, 30),
        ("error-labels.xlsx", json!({"positive": "yes", "missing": "drop"}), 4, 1),
        ("pandas-concat-header.csv", json!({"label": "first", "header": true}), 30, 3),
        ("plain-numbers.xlsx", json!({"decimal": "comma"}), 4, 2),
        ("numeric-categories.parquet", json!({}), 8, 4),
        ("merged-cells.xlsx", json!({}), 6, 2),
        ("region-na.csv", json!({"text": ["region"]}), 60, 4),
        ("period-column.parquet", json!({"ignore": ["c"]}), 8, 1),
        ("starts-with-par1.csv", json!({}), 2, 2),
        ("inch-mark.csv", json!({}), 4, 5),
        ("compressed.svm.bz2", json!({}), 4, 3),
    ];
    for (name, json, rows, features) in read {
        let matrix = train(&file(name), &json).unwrap().examples.matrix;
        assert_eq!((matrix.rows(), matrix.features()), (rows, features), "{name}");
    }
    let tagged = train(&file("ignored-tags.csv"), &json!({"ignore": ["tags"]})).unwrap();
    assert_eq!(tagged.examples.matrix.row(0).values(), [1.234]);
    let halves = train(&file("fractional-labels.xlsx"), &json!({})).unwrap();
    assert_eq!(halves.schema.classes.names(), ["0.5", "1.5"]);

    let refused = [
        ("numeric-header.csv", json!({"positive": "Case"}), "--header yes"),
        ("error-labels.xlsx", json!({"positive": "yes"}), "label is missing"),
        ("multi-label.svm", json!({"positive": "1"}), "multi-label"),
        ("pandas-concat-header.csv", json!({"label": "first"}), "--header yes"),
        ("weka-header.arff", json!({}), "ARFF"),
        ("text-among-numbers.xlsx", json!({}), "--decimal"),
        ("formulas-never-computed.xlsx", json!({}), "never computed"),
    ];
    for (name, json, words) in refused {
        assert!(train(&file(name), &json).unwrap_err().contains(words), "{name}");
    }
    let census = json!({"missing": "drop", "positive": ">50K"});
    let census = matched(&file("census-dot.data"), &file("census-dot.test"), &census, true);
    let classes = census.unwrap().examples.classes;
    assert_eq!((classes.len(), classes.iter().sum::<u32>()), (39, 7));
    let others = [
        ("no-header.csv", "no-header-blank-cell.csv", json!({}), false, "missing"),
        ("three-features.csv", "three-features-zero-based.svm", json!({}), false, "--index-base"),
    ];
    for (training, name, json, labelled, words) in others {
        let message = matched(&file(training), &file(name), &json, labelled).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
#[ignore = "needs the reference folder"]
fn several_classes() {
    let iris = train("data/iris.data", &json!({})).unwrap();
    assert_eq!(iris.schema.classes.names(), ["Iris-setosa", "Iris-versicolor", "Iris-virginica"]);
    let digits =
        matched("data/features.train", "data/features.test", &json!({"label": "first"}), true);
    let classes = digits.unwrap().examples.classes;
    assert_eq!((classes.len(), classes.iter().max()), (2007, Some(&9)));
    assert!(train("data/features.train", &json!({})).unwrap_err().contains("measurement"));
}

#[test]
#[ignore = "needs the reference folder"]
fn files_that_are_easily_altered() {
    let read = |name: &str, json| train(&format!("cases/altered/{name}"), &json);
    let sizes = [
        ("genotypes.csv", json!({"text": ["gene"]}), [30, 3, 2]),
        ("letter-classes.csv", json!({"text": ["label"]}), [40, 1, 4]),
        ("long-ids.csv", json!({"text": ["shop"]}), [20, 2, 2]),
        ("first-row-unique.csv", json!({"header": false}), [41, 6, 2]),
        ("float16.parquet", json!({}), [60, 2, 2]),
        ("similar-classes.csv", json!({}), [730, 1, 3]),
        ("apostrophes.csv", json!({}), [60, 5, 2]),
        ("padded.csv.gz", json!({}), [60, 1, 2]),
        ("unused-decimal.parquet", json!({"ignore": ["big"]}), [60, 1, 2]),
        ("embeddings.parquet", json!({}), [60, 3, 2]),
    ];
    for (name, json, size) in sizes {
        let Training { examples, schema, .. } = read(name, json).unwrap();
        let found =
            [examples.matrix.rows(), examples.matrix.features(), schema.classes.names().len()];
        assert_eq!(found, size, "{name}");
    }
    let debts = read("thousands-points.tsv", json!({"decimal": "comma"})).unwrap().examples.matrix;
    assert_eq!([debts.row(5).values(), debts.row(6).values()], [[700.0], [9000.0]]);
    for (name, words) in [
        ("genotypes.csv", "--text gene"),
        ("long-ids.csv", "--text shop"),
        ("thousands-points.tsv", "--decimal comma"),
        ("first-row-unique.csv", "--header no"),
        ("bad-checksum.parquet", "damaged"),
        ("unused-decimal.parquet", "\"big\" holds decimals"),
    ] {
        assert!(read(name, json!({})).unwrap_err().contains(words), "{name}");
    }
}
