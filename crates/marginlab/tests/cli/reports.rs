use std::fs;

use crate::common::{Lab, assert_contains, numbers};
use crate::experiments::SMALL;

/// Sweeps the experiment, and returns its report.
fn report(text: &str) -> (Lab, String) {
    let lab = Lab::with("e.toml", text);
    lab.run("sweep e.toml");
    let report = lab.text("results/e/README.md");
    (lab, report)
}

#[test]
fn report_gives_the_same_bytes_from_the_stored_tables_alone() {
    let views = "[[figure]]\nkind = 'plane'\n[[figure]]\nkind = 'updates'\n[[figure]]\ntable = 'trace'\nx = 'update'\ny = 'test_error'\nformat = 'svg'";
    let (lab, _) = report(&format!(
        "{}{views}",
        SMALL
            .replace("title = \"Small\"", "")
            .replace("max_updates = 200", "max_updates = 6\ntrace = 'every'")
    ));
    let before = lab.snapshot("results");
    for (name, _) in before
        .iter()
        .filter(|(name, _)| ![".parquet", ".toml", ".json"].iter().any(|kept| name.ends_with(kept)))
    {
        fs::remove_file(lab.path(name)).unwrap();
    }
    fs::remove_file(lab.path("e.toml")).unwrap();
    fs::remove_dir_all(lab.path("results/.cache")).unwrap();
    lab.run("report");
    assert!(before.len() == 12 && lab.snapshot("results") == before);
}

#[test]
fn verdicts_follow_the_data() {
    let finding = "[[finding]]\nkind = 'paired-difference'\nof = 'test_error'\nbetween = ['pocket', 'soft-svm']";
    let text = |kind: &str| {
        let data = SMALL
            .replace("[0.0, 0.1]", &format!("0.2\nnoise_kind = '{kind}'"))
            .replace("[0.1, 0.2]", "0.1");
        format!(
            "{}{finding}",
            data.replace("trials = 3", "trials = 20").replace("rows = 80", "rows = 1000")
        )
    };
    assert_contains(&report(&text("far")).1, &["Pocket has a lower test error than soft SVM"]);
    assert_contains(
        &report(&text("boundary")).1,
        &["Pocket has a higher test error than soft SVM"],
    );
    // On clean data Pocket ends on PLA's own weights.
    let twins =
        SMALL.replace("[0.0, 0.1]", "0").replace("\"soft-svm\"\nc = 1", "'pla'\norder = 'random'");
    assert_contains(
        &report(&format!("{twins}{}", finding.replace("soft-svm", "pla"))).1,
        &["show no difference"],
    );
}

#[test]
fn a_finding_prints_the_tables_own_number_and_keeps_settings_apart() {
    let finding = "[[finding]]\nkind = 'range'\nof = 'updates'\n[[finding]]\nkind = 'estimate'\nof = 'updates'\nby = 'algorithm'";
    let text = "trials = 9\n[data]\ngenerator = 'slab'\nmargin = 0.01\ndimension = 9\n[[algorithm]]\nkind = 'pla'\nmax_updates = [10, 20]\n";
    let (lab, report) = report(&format!("{text}{finding}"));
    assert_eq!(numbers(&lab.runs("results/e"), "updates").iter().sum::<f64>(), 270.0);
    assert_contains(
        &report,
        &["from 10 to 20, with median 15", "10 (PLA (max\\_updates=10)) and 20", "18 capped runs"],
    );
}

#[test]
fn agreement_can_fail() {
    let text = "trials = 200\n[data]\ngenerator = 'random-labels'\nrows = [4, 6, 8]\n[[algorithm]]\nkind = 'hard-svm'\n[[finding]]\nkind = 'agreement'\nof = 'separable'\nagainst = 'cover'";
    assert_contains(&report(text).1, &["agrees with Cover's formula"]);
    assert_contains(
        &report(&text.replace("random-labels", "ball")).1,
        &["does not agree with Cover's formula"],
    );
}

#[test]
fn a_degenerate_table_still_gives_figures_that_say_what_they_left_out() {
    let data = "[data]\ngenerator = 'ball'\nrows = 60\nmargin = 0.5\nnoise = [0, 0.4]\n[[algorithm]]\nkind = ['hard-svm', 'soft-svm']\n";
    let mut figures = String::new();
    for kind in [
        "'lines'\nx = 'margin'\ny",
        "'scatter'\nfit = true\nx = 'noise'\ny",
        "'histogram'\nx",
        "'heatmap'\nx = 'c'\ny = 'rho'\nvalue",
    ] {
        for column in ["train_error", "bound", "updates"] {
            for extra in [
                "",
                "log_x = true\nlog_y = true\nlog_value = true",
                "where = { rows = 1 }",
                "between = ['hard-svm', 'soft-svm']",
            ] {
                figures +=
                    &format!("[[figure]]\nformat = 'svg'\nkind = {kind} = '{column}'\n{extra}\n");
            }
        }
    }
    let (lab, report) =
        report(&format!("{data}{figures}[[figure]]\nkind = 'plane'\nwhere = {{ rows = 1 }}"));
    assert_contains(
        &report,
        &[
            "values that are null",
            "a log axis cannot show",
            "No rows of the table match",
            "No two-dimensional run",
        ],
    );
    // The bound on a log axis, which is null where the noise is.
    assert_contains(&lab.text("results/e/figure-6.svg"), &["Left out: 2 values that are null"]);
    assert!(
        (1..=48).all(|number| !lab.text(&format!("results/e/figure-{number}.svg")).contains("NaN"))
    );
}

#[test]
fn users_words_stay_text() {
    let words = "<script>alert(1)</script> [a](javascript:b) ![c](http://d) | *e*";
    let text = SMALL.replace("Small", words).replace("c = 1", &format!("name = '{words}'"));
    let (lab, _) = report(&format!(
        "{text}[[figure]]\nx = 'noise'\ny = 'test_error'\nformat = 'svg'\ntitle = '{words}'\ncaption = '{words}'"
    ));
    for page in ["results/index.html", "results/e/figure-1.svg"].map(|name| lab.text(name)) {
        assert_contains(
            &page,
            &["&lt;script&gt;alert(1)&lt;/script&gt; [a](javascript:b) ![c](http://d) | *e*"],
        );
        assert!(
            ["<script", "href=\"javascript", "src=\"http", "<em>"]
                .iter()
                .all(|markup| !page.contains(markup))
        );
    }
}

#[test]
fn a_finding_names_a_default_that_varies_and_counts_what_it_leaves_out() {
    let data = "trials = 4\n[data]\ngenerator = 'ball'\nnoise = [0, 0.3]\n";
    let text = format!("{data}[[algorithm]]\nkind = ['hard-svm', 'soft-svm']\nc = [0.01, 1]");
    assert_contains(
        &report(&text).1,
        &["(soft SVM (c=0.01))", "(soft SVM (c=1))", "4 runs left out"],
    );
}
