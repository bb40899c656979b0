//! The SVMs on sparse reference files, against an outside solver's answers. `MARGINLAB_REFERENCE`
//! names their folder, and `gzip` unpacks them.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use common::proofs::{assert_close, assert_optimal, assert_proved};
use marginlab_core::svm::hard_margin;
use marginlab_core::{Dataset, Label, SoftSvm};

fn read_libsvm(path: &Path) -> Dataset {
    let text = Command::new("gzip").arg("-dc").arg(path).output().unwrap().stdout;
    let (mut starts, mut indices, mut values, mut labels) = (vec![0], vec![], vec![], vec![]);
    for line in String::from_utf8(text).unwrap().lines() {
        labels.push(Label::from(line.starts_with('+')));
        for (index, value) in line.split(' ').filter_map(|entry| entry.split_once(':')) {
            indices.push(index.parse::<u32>().unwrap() - 1);
            values.push(value.parse().unwrap());
        }
        starts.push(values.len());
    }
    let features = *indices.iter().max().unwrap() as usize + 1;
    Dataset::sparse(features, starts, indices, values, labels).unwrap()
}

#[test]
#[ignore = "needs the reference files"]
fn sparse_files_get_the_reference_answers() {
    let folder = PathBuf::from(std::env::var("MARGINLAB_REFERENCE").unwrap()).join("cases/sparse");
    let answers = std::fs::read_to_string(folder.join("expected.json")).unwrap();
    // One flat object for each file.
    let files = Vec::from_iter(answers.split('}').filter(|entry| entry.contains('"')));
    assert!(!files.is_empty());
    for entry in files {
        let field =
            |key: &str| Some(entry.split_once(&format!("\"{key}\":"))?.1.split(',').next()?.trim());
        let number = |key: &str| field(key)?.parse::<f64>().ok();
        let data = read_libsvm(&folder.join(entry.split('"').nth(1).unwrap()));
        let separable = assert_proved(&data);
        assert!(
            field("separable").is_none_or(|expected| expected == separable.to_string()),
            "{entry}"
        );
        if let Some(least) = number("svm_margin_at_least") {
            let margin = hard_margin(&data).margin().unwrap();
            assert!(margin.upper >= least, "{entry}");
            assert_close(margin.lower, margin.upper, 1e-9);
        }
        if let Some(most) = number("objective_at_most") {
            assert!(SoftSvm::default().fit(&data).objective <= most * (1.0 + 1e-6), "{entry}");
        }
        [1e-4, 1.0, 1e6].into_iter().for_each(|c| assert_optimal(&data, c));
    }
}
