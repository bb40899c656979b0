//! Curves and slopes along a trace, whose runs end at different updates.

use marginlab::tables::Name;

use crate::common::{Lab, assert_close, assert_contains, mean, numbers};

const TRACED: &str = "trials = 10\n[data]\ngenerator = 'ball'\nrows = 200\ntest_rows = 500\n\
                      dimension = 5\nmargin = 0.03\n[[algorithm]]\nkind = 'pla'\ntrace = 'log'\n\
                      [[algorithm]]\nkind = 'hard-svm'\n";

/// For each trial, its values of two columns at each recorded update.
fn trials(lab: &Lab, columns: [&str; 2]) -> Vec<Vec<(f64, f64)>> {
    let tables = marginlab::sweep::load(&lab.path("results/e")).unwrap();
    let [trial, x, y] =
        ["trial", columns[0], columns[1]].map(|name| numbers(&tables[Name::Trace], name));
    let own = |number| {
        (0..x.len()).filter(|&row| trial[row] == number).map(|row| (x[row], y[row])).collect()
    };
    (0..10).map(f64::from).map(own).collect()
}

fn value_at(trial: &[(f64, f64)], moment: f64) -> f64 {
    trial.iter().rfind(|(x, _)| *x <= moment).unwrap().1
}

#[test]
fn every_point_along_a_trace_rests_on_all_the_trials() {
    for clock in ["update", "seconds"] {
        let finding = format!(
            "[[finding]]\nkind = 'estimate'\ntable = 'trace'\nof = 'test_error'\nby = '{clock}'\n"
        );
        let lab = Lab::with("e.toml", [TRACED, &finding].concat());
        lab.run("sweep e.toml");
        let (trials, found) = (trials(&lab, [clock, "test_error"]), lab.findings("results/e"));
        let ends = Vec::from_iter(trials.iter().map(|trial| trial.last().unwrap().0));
        let moments =
            Vec::from_iter(found.iter().map(|case| case["group"][clock].as_f64().unwrap()));
        assert!(found.len() > 15 && ends.iter().any(|&end| end < moments[moments.len() - 2]));
        assert_eq!(moments.last().copied(), ends.into_iter().reduce(f64::max));
        for (case, moment) in found.iter().zip(moments) {
            assert_eq!(case["observations"], 10);
            assert_close(
                &case["estimate"],
                mean(trials.iter().map(|own| value_at(own, moment))),
                1e-12,
            );
        }
    }
}

#[test]
fn the_slope_of_a_trace_is_the_mean_of_its_trials_own() {
    for clock in ["update", "seconds"] {
        let finding = format!(
            "[[finding]]\nkind = 'slope'\ntable = 'trace'\nof = 'squared_norm'\nagainst = '{clock}'\n"
        );
        let lab = Lab::with(
            "e.toml",
            [&TRACED.replace("trace =", "max_updates = 60\ntrace ="), &finding[..]].concat(),
        );
        lab.run("sweep e.toml");
        let slopes = trials(&lab, [clock, "squared_norm"]).into_iter().map(|trial| {
            let centre = mean(trial.iter().map(|(x, _)| x.ln()));
            mean(trial.iter().map(|(x, y)| (x.ln() - centre) * y.ln()))
                / mean(trial.iter().map(|(x, _)| (x.ln() - centre).powi(2)))
        });
        let found = &lab.findings("results/e")[0];
        assert_close(&found["estimate"], mean(slopes), 1e-9);
        assert!(found["observations"] == 10 && found["capped"] == 0, "{found}");
    }
}

#[test]
fn a_learner_with_no_trace_is_a_level_and_a_rival() {
    let views = "[columns]\ntheory = '0.3 / log(update)'\n\
                 [[figure]]\ntable = 'trace'\nx = 'update'\ny = 'test_error'\nreference = 'theory'\nformat = 'svg'\n\
                 [[finding]]\nkind = 'paired-difference'\ntable = 'trace'\nof = 'test_error'\n\
                 between = ['pla', 'hard-svm']\nwhere = { update = 100 }\n";
    let lab = Lab::with("e.toml", [TRACED, views].concat());
    lab.run("sweep e.toml");
    let report = lab.text("results/e/README.md");
    assert_contains(&report, &["levels for hard SVM", "keeps its last value"]);
    assert!(!report.contains("Left out") && !report.contains("its own line"), "{report}");
    assert_contains(&lab.text("results/e/figure-1.svg"), &["hard SVM", "theory"]);

    let of_svm = mean(numbers(&lab.runs("results/e"), "test_error").into_iter().skip(1).step_by(2));
    let of_pla =
        mean(trials(&lab, ["update", "test_error"]).iter().map(|own| value_at(own, 100.0)));
    assert_close(&lab.findings("results/e")[0]["estimate"], of_pla - of_svm, 1e-9);
}
