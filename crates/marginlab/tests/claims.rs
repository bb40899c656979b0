//! The standard experiments' answers do not rest on a seed, a budget's last update or a true bias.
//! These take minutes: run them with `--ignored`.

mod common;

use std::fs;

use common::{Lab, repository};
use serde_json::Value;

/// Sweeps every standard experiment after `change`, and expects every claim to hold.
fn assert_claims_hold(seed: u64, change: fn(&mut toml::Table)) {
    let (lab, mut failures) = (Lab::new(), Vec::new());
    for entry in fs::read_dir(repository().join("experiments")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut experiment = fs::read_to_string(&path).unwrap().parse().unwrap();
        change(&mut experiment);
        lab.write(&format!("{name}.toml"), experiment.to_string());
        let warnings = lab.run(&format!("sweep {name}.toml --seed {seed}")).err;
        let findings = lab.text(&format!("results/{name}/findings.json"));
        let findings: Vec<Value> = serde_json::from_str(&findings).unwrap();
        assert!(findings[0]["claim"].is_string(), "{name} does not open with a claim");
        if findings.iter().any(|case| case["holds"] == false) {
            failures.push(format!("{name}: {warnings}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.concat());
}

/// The experiment's one `[key]`, or each `[[key]]`.
fn blocks<'a>(experiment: &'a mut toml::Table, key: &str) -> Vec<&'a mut toml::Table> {
    match &mut experiment[key] {
        toml::Value::Array(blocks) => {
            blocks.iter_mut().filter_map(toml::Value::as_table_mut).collect()
        }
        block => block.as_table_mut().into_iter().collect(),
    }
}

/// A list is left alone: there the experiment varies the thing itself, and its claims name the values.
fn nudge(experiment: &mut toml::Table) {
    for data in blocks(experiment, "data") {
        if let Some(toml::Value::Float(shift)) = data.get_mut("shift") {
            *shift += 0.1;
        }
    }
    for algorithm in blocks(experiment, "algorithm") {
        if let Some(toml::Value::Integer(budget)) = algorithm.get_mut("max_updates") {
            *budget += 1;
        }
    }
}

#[test]
#[ignore = "sweeps every standard experiment"]
fn claims_hold_under_another_seed() {
    assert_claims_hold(101, |_| {});
}

#[test]
#[ignore = "sweeps every standard experiment"]
fn claims_hold_under_a_third_seed_with_shifted_rows_and_one_more_update() {
    assert_claims_hold(102, nudge);
}
