//! What users stored with a release must open in every later one. The fixtures are never redone.

use std::fs;
use std::path::Path;

use crate::common::{Lab, assert_contains, numbers};

fn stored(format: u32) -> Lab {
    let lab = Lab::new();
    for entry in fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{format}")),
    )
    .unwrap()
    .map(Result::unwrap)
    {
        lab.write(
            &format!("stored/{}", entry.file_name().display()),
            fs::read(entry.path()).unwrap(),
        );
    }
    lab
}

#[test]
fn tables_and_experiments_of_format_1_open() {
    let lab = stored(1);
    assert_eq!(numbers(&lab.runs("stored"), "updates"), [5.0, 21.0]);
    lab.run("report stored");
    assert_contains(
        &lab.text("stored/README.md"),
        &["equals (4ᵐ − 1)/3", "`trace.parquet` (26 rows)", "`points.parquet` (3 rows)"],
    );
    assert_contains(&lab.run("sweep stored/experiment.toml").out, &["2 computed"]);
}

#[test]
fn models_of_format_1_open() {
    let lab = stored(1);
    lab.write("new.csv", "size,colour\n2,red\n?,blue\n");
    assert_eq!(
        lab.run("predict new.csv --model stored/columns.json").out,
        "prediction,score\nno,-2.0\nyes,3.0\n"
    );
    lab.write("new.libsvm", "0:2\n");
    assert_eq!(
        lab.run("predict new.libsvm --model stored/indices.json").out,
        "prediction,score\n+1,2.0\n"
    );
}

#[test]
fn models_of_format_2_predict_as_they_did() {
    let lab = stored(2);
    lab.write("new.csv", "a,b\n0.5,0.1\n-1,0.3\n0,-2\n");
    assert_eq!(
        lab.run("predict new.csv --model stored/classes.json").out,
        "prediction,score\neast,-0.25600000000002987\nnorth,-0.1035714285714287\nsouth,0.1666666666666668\n"
    );
}

#[test]
fn a_newer_format_is_refused_clearly() {
    // The table's footer has its key, then the value's tag and length, then the value.
    let changes: [(&str, &[u8], &str); 4] = [
        ("columns.json", b"\"format\": 1", "predict none.csv --model stored/columns.json"),
        ("provenance.json", b"\"format\": 1", "report stored"),
        ("experiment.toml", b"format = 1", "sweep stored/experiment.toml"),
        ("runs.parquet", b"marginlab.format\x18\x011", "report stored"),
    ];
    for (name, version, command) in changes {
        let (lab, name) = (stored(1), format!("stored/{name}"));
        let mut bytes = fs::read(lab.path(&name)).unwrap();
        let place = memchr::memmem::find(&bytes, version).unwrap();
        bytes[place + version.len() - 1] = b'9';
        lab.write(&name, bytes);
        lab.refuses(command, &[&name, "format 9", "newer"]);
    }
}
