//! The documentation says what the program does.

use std::fs;

use marginlab::tables::Name;

use crate::common::{Lab, assert_contains, repository};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Each line that the tutorial shows, up to any …, begins a line of the real output.
#[test]
fn the_tutorials_commands_print_what_it_shows() {
    let lab = Lab::new();
    for name in ["examples/applicants.csv", "examples/new-applicants.csv"] {
        lab.write(name, page(name));
    }
    let tutorial = page("docs/tutorial.md");
    let sessions = Vec::from_iter(
        blocks(&tutorial, "console").flat_map(|block| block.split("$ marginlab ").skip(1)),
    );
    assert!(sessions.len() >= 5);
    for (command, shown) in sessions.iter().map(|session| session.split_once('\n').unwrap()) {
        let output = lab.run(command);
        for line in shown.lines().map(|line| line.split('…').next().unwrap().trim_end()) {
            assert!(
                output.err.lines().chain(output.out.lines()).any(|real| real.starts_with(line)),
                "{line:?} is not in:\n{}",
                output.out
            );
        }
    }
}

#[test]
fn the_references_example_runs() {
    let reference = page("docs/experiments.md");
    let lab = Lab::with("example.toml", blocks(&reference, "toml").next().unwrap());
    assert_contains(&lab.run("sweep example.toml").out, &["computed"]);
}

#[test]
fn every_column_is_documented() {
    let reference = page("docs/tables.md");
    for field in Name::ALL.into_iter().flat_map(marginlab::sweep::fields) {
        assert_contains(&reference, &[&format!("`{}`", field.name)]);
    }
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let lab = Lab::new();
    let completions = lab.run("completions bash").out;
    for command in [
        "sweep",
        "report",
        "init",
        "generate",
        "fit",
        "inspect",
        "predict",
        "compare",
        "completions",
    ] {
        assert_contains(
            lab.run(&format!("{command} --help")).out.split_once("Example:").unwrap().1,
            &[&format!("marginlab {command}")],
        );
        assert_contains(&completions, &[command]);
    }
}
