//! Descent, logistic regression, least squares, planes through the origin, and the teacher.

use std::f64::consts::PI;

use crate::common::{Lab, assert_close, assert_contains, numbers};

#[test]
fn predict_gives_probabilities_whose_log_loss_fit_reports() {
    let lab = Lab::with("rows.csv", "x,y\n0,a\n1,a\n2,b\n1.5,a\n1,b\n3,b\n4,c\n2.5,c\n5,c\n");
    for multiclass in ["pairs", "rest"] {
        let fit = lab.json(&format!(
            "fit rows.csv --algorithm logistic-regression --test rows.csv --model model.json --multiclass {multiclass}"
        ));
        let out = lab.run("predict rows.csv --model model.json").out;
        let (header, lines) = out.split_once('\n').unwrap();
        assert_eq!(header, "prediction,score,probability_a,probability_b,probability_c");
        let mut loss = 0.0;
        for (line, class) in lines.lines().zip([0, 0, 1, 0, 1, 1, 2, 2, 2]) {
            let chances: Vec<f64> =
                line.split(',').skip(2).map(|own| own.parse().unwrap()).collect();
            let predicted = usize::from(line.as_bytes()[0] - b'a');
            assert!(chances.iter().all(|&chance| chance <= chances[predicted]));
            assert!((chances.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            loss -= chances[class].ln() / 9.0;
        }
        assert_close(&fit["test_log_loss"], loss, 1e-12);
    }
}

#[test]
fn no_intercept_holds_the_plane_at_the_origin() {
    let lab = Lab::with("rows.csv", "x,y\n-2,0\n4,1\n");
    // The logistic w solves w = 2·σ(−2w) + 4·σ(−4w).
    for (algorithm, weight) in [
        ("hard-svm", 0.5),
        ("soft-svm", 0.5),
        ("least-squares", 0.3),
        ("logistic-regression", 0.67064),
    ] {
        let fit = lab.json(&format!("fit rows.csv --algorithm {algorithm} --no-intercept"));
        assert_close(&fit["weights"][0], weight, 2e-3);
        assert_eq!(fit["bias"], 0.0);
    }
    lab.write("apart.csv", "x,y\n1,0\n2,1\n");
    let line = "fit apart.csv --algorithm hard-svm --no-intercept";
    assert_contains(&lab.run(line).out, &["no plane through the origin"]);
    assert!(lab.json(line)["separable"].is_null());
}

#[test]
fn cv_chooses_the_c_that_tuning_over_the_grid_does() {
    let text = "trials = 3\nkeep_planes = true\n[data]\ngenerator = 'gaussians'\nrows = 60\ntest_rows = 50\n\
                positive_share = 0.2\n[[algorithm]]\nkind = ['logistic-regression', 'soft-svm']\n\
                intercept = [true, false]\nc = ['cv', { cv = [1e-3, 1e-2, 0.1, 1, 10, 100, 1e3, 1e4] }]";
    let lab = Lab::with("own.toml", text);
    lab.run("sweep own.toml");
    let runs = lab.runs("results/own");
    for four in numbers(&runs, "c_chosen").chunks(4) {
        assert_eq!(four[..2], four[2..]);
    }
    assert_eq!(numbers(&runs, "log_loss").iter().filter(|loss| loss.is_finite()).count(), 12);
}

#[test]
fn a_model_of_another_learner_has_no_probabilities() {
    let lab = Lab::with("rows.csv", "x,y\n0,a\n1,b\n");
    let fit = lab.json("fit rows.csv --algorithm least-squares --test rows.csv --model model.json");
    assert!(fit["test_log_loss"].is_null());
    assert!(lab.run("predict rows.csv --model model.json").out.starts_with("prediction,score\n"));
}

/// The expected values come from adaptive quadrature, and the last from Cover's capacity.
#[test]
fn formulas_know_the_limits_of_high_dimensions() {
    let cases = [
        ("gardner_margin(0.5)", 1.0343),
        ("gardner_margin(1.5)", 0.1861),
        ("teacher_error(1)", 0.2657),
        ("teacher_error(5)", 0.0938),
        ("teacher_margin(1)", 0.7865),
        ("teacher_margin(5)", 0.1967),
        ("candes_sur(1)", 0.4389),
        ("candes_sur(sqrt(5))", 0.3256),
        ("candes_sur(5)", 0.1851),
        ("candes_sur(0) + gardner_margin(2)", 0.5),
    ];
    // A key's formula shows its value in the stored table.
    let block = |(formula, _): &(&str, f64)| {
        format!(
            "[[data]]\npart = '{formula}'\ngenerator = 'square'\nrows = 4\nshift = '{formula}'\n"
        )
    };
    let lab = Lab::with(
        "own.toml",
        String::from_iter(cases.iter().map(block)) + "[[algorithm]]\nkind = 'least-squares'",
    );
    lab.run("sweep own.toml");
    let found = numbers(&lab.runs("results/own"), "shift");
    assert_eq!(found.len(), cases.len());
    for (found, (formula, expected)) in found.into_iter().zip(cases) {
        assert!((found - expected).abs() < 1e-4, "{formula} is {found}");
    }
}

#[test]
fn a_teachers_test_error_is_its_angle_and_its_signal_is_the_logistic_slope() {
    let text = "[[data]]\npart = 'sign'\ngenerator = 'teacher'\nrows = 20\ndimension = 5\ntest_rows = 100000\n\
                [[data]]\npart = 'logistic'\ngenerator = 'teacher'\nrows = 100000\ndimension = 5\nsignal = 2\n\
                [[algorithm]]\nkind = 'logistic-regression'\nintercept = false";
    let lab = Lab::with("own.toml", text);
    lab.run("sweep own.toml");
    let runs = lab.runs("results/own");
    let [errors, angles, norms] =
        ["test_error", "true_angle", "weight_norm"].map(|own| numbers(&runs, own));
    assert!((errors[0] - angles[0] / PI).abs() < 0.005);
    assert!((norms[1] - 2.0).abs() < 0.05 && angles[1] < 0.02);
    lab.refuses("generate --generator teacher --signal -1 --out rows.csv", &["signal must be"]);
}
