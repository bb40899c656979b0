//! `summary.tex` compiles, and fits an article's page. These need pdfLaTeX: run them with `--ignored`.

use std::fs;
use std::process::Command;

use crate::common::{Lab, finish, repository};

/// Compiles the tables in each of the article class's sizes, and expects nothing to stick out.
fn assert_typeset(lab: &Lab, experiments: &[String]) {
    let inputs = experiments
        .iter()
        .map(|name| format!("\\input{{results/{name}/summary.tex}}\\clearpage\n"));
    let inputs = String::from_iter(inputs);
    for size in [10, 11, 12] {
        let preamble = format!("\\documentclass[{size}pt]{{article}}\\usepackage{{booktabs}}");
        lab.write("paper.tex", format!("{preamble}\\begin{{document}}\n{inputs}\\end{{document}}"));
        let mut pdflatex = Command::new("pdflatex");
        pdflatex
            .args(["-halt-on-error", "-interaction=nonstopmode", "paper"])
            .current_dir(lab.path(""));
        finish(pdflatex, 0);
        let log = String::from_utf8_lossy(&fs::read(lab.path("paper.log")).unwrap()).into_owned();
        assert!(!log.contains("Overfull") && !log.contains("Missing character"), "{size}pt: {log}");
    }
}

#[test]
#[ignore = "needs pdflatex"]
fn the_standard_summaries_fit_a_page() {
    let (lab, mut names) = (Lab::new(), Vec::new());
    for folder in fs::read_dir(repository().join("results")).unwrap().map(Result::unwrap) {
        let name = folder.file_name().into_string().unwrap();
        if folder.path().join("runs.parquet").exists() {
            for file in ["runs.parquet", "experiment.toml", "provenance.json"] {
                lab.write(
                    &format!("results/{name}/{file}"),
                    fs::read(folder.path().join(file)).unwrap(),
                );
            }
            names.push(name);
        }
    }
    assert_eq!(names.len(), fs::read_dir(repository().join("experiments")).unwrap().count());
    lab.run("report");
    assert_typeset(&lab, &names);
}

#[test]
#[ignore = "needs pdflatex"]
fn so_do_any_characters_and_any_number_of_columns_and_rows() {
    let ranges = [' '..='~', '\u{a0}'..='ӿ', 'ᴬ'..='ᵪ', '\u{2000}'..='⌋', '字'..='存', '😀'..='😂'];
    let characters = Vec::from_iter(ranges.into_iter().flatten());
    let names = characters.chunks(12).map(String::from_iter);
    let names = names.chain(["τ≈κ".to_owned(), "W".repeat(150), "many words ".repeat(20)]);
    let blocks = names
        .map(|name| format!("[[algorithm]]\nkind = 'pla'\nname = {}\n", toml::Value::from(name)));
    let head = "trials = 3
        data = { generator = 'ball', rows = 20, test_rows = 20 }
        figure = { x = 'rows', y = 'rho', where = { setting = 'τ≈κ' } }
        summary.by = ['setting', 'generator', 'margin']
        summary.columns = ['updates', 'bound', 'rho', 'radius', 'test_error', 'auc', 'seconds', 'rows_scored']\n";
    let lab = Lab::with("e.toml", format!("{head}{}", String::from_iter(blocks)));
    lab.run("sweep e.toml");
    assert!(lab.text("results/e/summary.tex").contains(r"$\tau$$\approx$$\kappa$"));
    assert_typeset(&lab, &["e".to_owned()]);
}
