//! `[columns]`, and axes of one's own.

use std::fs;

use statrs::distribution::{Beta, ContinuousCDF};

use crate::common::{Lab, assert_close, assert_contains, mean, numbers, repository, rows};

const PLA: &str = "trials = 12\n[data]\ngenerator = 'ball'\nrows = [20, 40]\ndimension = [2, 4]\n\
                   [[algorithm]]\nkind = 'pla'\n";

fn estimate(of: &str, rest: &str) -> String {
    format!("[[finding]]\nkind = 'estimate'\nof = '{of}'\n{rest}\n")
}

#[test]
fn a_formula_added_to_a_stored_sweep_is_a_value_a_filter_and_a_group() {
    let lab = Lab::with("e.toml", PLA);
    lab.run("sweep e.toml");
    let stored = fs::read(lab.path("results/e/runs.parquet")).unwrap();
    let added = [
        "[columns]\nslow = 'used > 0.1'\nused = { formula = 'updates / bound', label = 'used' }\n\
         ratio = 'rows / dimension'\ngap = '1 - lifted_margin / rho'\n",
        &estimate("used", "where = { ratio = 10 }"),
        &estimate("slow", ""),
        &estimate("gap", "by = 'ratio'"),
    ];
    lab.write("results/e/experiment.toml", lab.text("results/e/experiment.toml") + &added.concat());
    lab.run("report");
    assert_eq!(fs::read(lab.path("results/e/runs.parquet")).unwrap(), stored);

    let (runs, found) = (lab.runs("results/e"), lab.findings("results/e"));
    let [updates, bound, rows, dimension, margin, rho] =
        ["updates", "bound", "rows", "dimension", "lifted_margin", "rho"]
            .map(|name| numbers(&runs, name));
    let at =
        |ratio: f64| Vec::from_iter((0..48).filter(|&run| rows[run] / dimension[run] == ratio));
    let used = |run: usize| updates[run] / bound[run];
    assert_close(&found[0]["estimate"], mean(at(10.0).into_iter().map(used)), 1e-12);
    assert_eq!(found[0]["runs"], 24);

    let slow = (0..48).filter(|&run| used(run) > 0.1).count() as f64;
    assert!(0.0 < slow && slow < 48.0);
    assert_close(&found[1]["low"], Beta::new(slow, 49.0 - slow).unwrap().inverse_cdf(0.025), 1e-4);

    for (case, ratio) in found[2..].iter().zip([5.0, 10.0, 20.0]) {
        let gaps = at(ratio).into_iter().map(|run| 1.0 - margin[run] / rho[run]);
        assert_eq!(case["group"]["ratio"], ratio);
        assert_close(&case["estimate"], mean(gaps), 1e-12);
    }
    assert_contains(&lab.text("results/e/README.md"), &["pooled over training rows and dimension"]);
}

#[test]
fn a_mistaken_formula_is_refused_with_its_line() {
    let cases: [(&str, &[&str]); 9] = [
        ("a = 'update / '", &["ends too soon"]),
        ("a = '2 * updats'", &["no column \"updats\"", "Did you mean"]),
        ("a = 'algorithm + 1'", &["column of text"]),
        ("a = 'a + 1'", &["needs itself"]),
        ("b = 'a'\na = 'b'", &["need one another"]),
        ("a = 'update / support_vectors'", &["only in the trace"]),
        ("rows = '2'", &["cannot be defined anew"]),
        ("'a b' = '2'", &["no name"]),
        ("a = { formula = '1', lable = 'x' }", &["lable"]),
    ];
    for (columns, words) in cases {
        let lab = Lab::with("e.toml", format!("{PLA}[columns]\n{columns}\n"));
        let line = format!("line {}", 8 + columns.lines().count());
        lab.refuses("sweep e.toml", &[words, &[&line[..]]].concat());
        assert!(!lab.path("results").exists());
    }
    for (rest, cause) in [
        (estimate("a", ""), "no test rows"),
        (estimate("updates", "where = { b = 3 }"), "5, 10 and 20"),
    ] {
        let text =
            format!("{PLA}[columns]\na = '100 * test_error'\nb = 'rows / dimension'\n{rest}");
        Lab::with("e.toml", text).refuses("sweep e.toml", &["line 11", cause]);
    }
}

#[test]
fn a_formula_keeps_the_caps_the_gaps_and_the_costs_of_its_inputs() {
    let columns = "[columns]\nup = 'log(updates)'\ndown = '1 / updates'\nsure = 'updates > 10'\n\
                   soon = 'updates < 1000'\nfar = 'abs(updates - 70)'\nwide = '2 * rho'\n\
                   unused = 'svm_margin'\n";
    let noisy = "trials = 8\n[data]\ngenerator = 'random-labels'\nrows = 60\n\
                 [[algorithm]]\nkind = 'pla'\nmax_updates = 50\n";
    let findings = ["up", "down", "sure", "soon", "far", "wide"].map(|of| estimate(of, ""));
    let lab = Lab::with("e.toml", [noisy, columns, &findings.concat()].concat());
    lab.write("clean.toml", [PLA, columns].concat());
    lab.run("sweep e.toml clean.toml");
    let found = lab.findings("results/e");
    let limits = Vec::from_iter(found[..5].iter().map(|case| case["limit"].as_str().unwrap()));
    assert_eq!(limits, ["at-least", "at-most", "measured", "at-most", "unknown"]);
    assert_eq!(found[5]["reason"], "the rows are not separable");
    assert!(numbers(&lab.runs("results/clean"), "svm_margin").iter().all(|&margin| margin > 0.0));
}

#[test]
fn a_formula_of_a_test_rate_allows_for_the_luck_of_the_file() {
    let text = "trials = 200\n[columns]\npercent = '100 * test_error'\ngood = 'test_error < 0.5'\n\
                [data]\nfile = 'train.csv'\ntest_file = 'test.csv'\n\
                [[algorithm]]\nkind = ['pocket', 'averaged']\norder = 'shuffled'\npasses = 3\n";
    let difference = |of| {
        format!(
            "[[finding]]\nkind = 'paired-difference'\nof = '{of}'\nbetween = ['pocket', 'averaged']\n"
        )
    };
    let findings = ["test_error", "percent", "good"]
        .map(|of| estimate(of, "where = { algorithm = 'pocket' }"));
    let lab = Lab::with(
        "e.toml",
        [text, &findings.concat(), &difference("test_error"), &difference("percent")].concat(),
    );
    lab.run("generate --generator gaussians --separation 0.5 --rows 100 --test-rows 30 --out train.csv --test-out test.csv");
    lab.run("sweep e.toml");
    let widths = Vec::from_iter(
        lab.findings("results/e")
            .iter()
            .map(|case| case["high"].as_f64().unwrap() - case["low"].as_f64().unwrap()),
    );
    assert!((85.0..115.0).contains(&(widths[1] / widths[0])), "{widths:?}");
    assert!(widths[2] > 0.8, "{widths:?}");
    assert!((widths[4] / widths[3] - 100.0).abs() < 1.0, "{widths:?}");
}

#[test]
fn a_key_that_is_a_formula_gives_the_rows_of_its_value() {
    let data = |keys: &str| {
        format!(
            "trials = 5\n[data]\ngenerator = 'ball'\ndimension = 10\n{keys}\n[[algorithm]]\nkind = 'pla'\n"
        )
    };
    let own =
        "axes = { c = [1.46, 1.5, 3] }\nrows = 'c * dimension'\nmargin = 'rows * 0.1 / 15 * 3'";
    let findings = [estimate("updates", ""), estimate("updates", "by = 'c'")].concat();
    let lab = Lab::with("own.toml", data(own) + &findings);
    lab.write("plain.toml", data("rows = 15\nmargin = 0.3"));
    lab.run("sweep own.toml plain.toml");
    let [own, plain] = ["results/own", "results/plain"].map(|folder| lab.runs(folder));
    for name in ["seed", "rho", "updates"] {
        assert_eq!(numbers(&own, name)[..10], numbers(&plain, name).repeat(2), "{name}");
    }
    assert_eq!(rows(&own).len(), 15);

    // Two values of the axis have the same rows, which count once unless they are laid out apart.
    let found = lab.findings("results/own");
    assert_close(&found[0]["estimate"], mean(numbers(&own, "updates").into_iter().skip(5)), 1e-12);
    assert_eq!(Vec::from_iter(found.iter().map(|case| &case["runs"])), [10, 5, 5, 5]);
    assert_contains(&lab.text("results/own/README.md"), &["(pooled over c)"]);
}

#[test]
fn a_file_takes_axes_and_has_the_intervals_of_a_list() {
    let data = |keys: &str| {
        format!(
            "trials = 6\n[data]\nfile = 'rows.csv'\ntest_fraction = 0.3\n{keys}\n[[algorithm]]\nkind = 'soft-svm'\n"
        ) + &estimate("test_error", "by = 'rows'")
    };
    let lab = Lab::with("own.toml", data("axes = { alpha = [5, 20] }\nrows = 'alpha * dimension'"));
    lab.write("plain.toml", data("rows = [15, 60]"));
    lab.run("generate --generator gaussians --rows 100 --dimension 3 --out rows.csv");
    lab.run("sweep own.toml plain.toml");
    assert_eq!(lab.findings("results/own"), lab.findings("results/plain"));
}

#[test]
fn a_mistaken_axis_or_key_is_refused_with_its_line() {
    let cases: [(&str, &[&str]); 8] = [
        ("rows = '2 * dimension'\ndimension = 'rows'", &["rows → dimension → rows"]),
        ("rows = 'alhpa'\naxes = { alpha = [1] }", &["Did you mean alpha?"]),
        ("rows = 'log(a)'\naxes = { a = [9, 0] }", &["no finite value", "a = 0"]),
        ("rows = '-a'\naxes = { a = 9 }", &["no count"]),
        ("margin = 'a / 2'\naxes = { a = [1, 4] }", &["margin", "a = 4"]),
        ("axes = { a = [1, 1.0] }", &["different"]),
        ("axes = { margin = [0.1] }", &["key of [data] already"]),
        ("trials = '10^9 * dimension'", &["limit"]),
    ];
    for (keys, words) in cases {
        let text = format!("[data]\ngenerator = 'ball'\n{keys}\n[[algorithm]]\nkind = 'pla'\n");
        Lab::with("e.toml", text).refuses("sweep e.toml", &[words, &["line 3"]].concat());
    }
}

#[test]
fn a_slope_can_be_taken_of_a_difference_of_either_sign() {
    let slope = |between| {
        format!(
            "[[finding]]\nkind = 'slope'\nof = 'achieved_margin'\nagainst = 'dimension'\nbetween = {between}\n"
        )
    };
    let text = "trials = 6\n[data]\ngenerator = 'random-labels'\nrows = 10\ndimension = [20, 80, 320]\n\
                [[algorithm]]\nkind = ['hard-svm', 'pla']\n";
    let lab = Lab::with(
        "e.toml",
        [text, &slope("['hard-svm', 'pla']"), &slope("['pla', 'hard-svm']")].concat(),
    );
    lab.run("sweep e.toml");
    let margins = numbers(&lab.runs("results/e"), "achieved_margin");
    let logs = Vec::from_iter(margins.chunks(2).map(|pair| (pair[0] - pair[1]).ln()));
    // Through three evenly spaced x, a least-squares line has the slope of the outer two.
    let expected =
        (mean(logs[12..].iter().copied()) - mean(logs[..6].iter().copied())) / 16f64.ln();
    for case in lab.findings("results/e") {
        assert_close(&case["estimate"], expected, 1e-9);
    }
}

#[test]
fn the_example_on_support_vectors_confirms_its_claims() {
    let lab =
        Lab::with("e.toml", fs::read(repository().join("examples/support-vectors.toml")).unwrap());
    lab.run("sweep e.toml");
    let found = lab.findings("results/e");
    assert_eq!(Vec::from_iter(found.iter().map(|case| &case["holds"])), [true; 36]);
    assert!(lab.path("results/e/all-support.pdf").exists());
}
