//! Real sweeps: `findings.json` against the stored table, and verdicts on files of pure noise.

use marginlab_core::random::Rng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::common::{Lab, assert_close, numbers};

fn findings(lab: &Lab, experiment: &str) -> Vec<Value> {
    lab.write("e.toml", experiment);
    lab.run("sweep e.toml --threads 1");
    serde_json::from_str(&lab.text("results/e/findings.json")).unwrap()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    mean(&[sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2]])
}

fn slope(x: &[f64], y: &[f64]) -> f64 {
    let covariance = |a: &[f64], b: &[f64]| mean(&combined(a, b, |a, b| a * b)) - mean(a) * mean(b);
    covariance(x, y) / covariance(x, x)
}

fn combined(a: &[f64], b: &[f64], combine: fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect()
}

#[test]
fn every_kind_of_finding_is_a_plain_function_of_the_table() {
    let lab = Lab::new();
    let found = findings(
        &lab,
        "trials = 9
        data = { generator = 'ball', rows = 50, margin = [0.2, 0.1], shift = [0, 1, 4] }
        algorithm = [{ kind = 'pla', name = 'a' }, { kind = 'pla', order = 'random', name = 'b' }]
        finding = [
            { kind = 'estimate', of = 'updates', where = { setting = 'a' } },
            { kind = 'estimate', of = 'updates', where = { setting = 'a' }, statistic = 'median' },
            { kind = 'range', of = 'updates', over = 'bound', where = { setting = 'a' } },
            { kind = 'slope', of = 'updates', against = 'rho', where = { setting = 'a' } },
            { kind = 'growth', of = 'updates', against = 'shift', where = { setting = 'a' } },
            { kind = 'paired-difference', of = 'updates', between = ['a', 'b'] },
            { kind = 'paired-difference', of = 'updates', between = ['a', 'b'], statistic = 'median' },
            { kind = 'agreement', of = 'updates', against = 'bound', where = { setting = 'a', margin = 0.2, shift = 0 } },
            { kind = 'estimate', of = 'updates', by = 'shift', where = { setting = 'a' }, statistic = 'median' },
        ]",
    );
    let table = lab.runs("results/e");
    let column = |name: &str, setting: &str, keep: &dyn Fn(f64, f64) -> bool| {
        let [margin, shift, values] = ["margin", "shift", name].map(|name| numbers(&table, name));
        let rows =
            (0..table.rows()).filter(|&row| table.column("setting").text(row) == Some(setting));
        Vec::from_iter(rows.filter(|&row| keep(margin[row], shift[row])).map(|row| values[row]))
    };
    let all = |name: &str| column(name, "a", &|_, _| true);
    let logs = |name: &str| Vec::from_iter(all(name).into_iter().map(f64::ln));
    let ratios = combined(&all("updates"), &all("bound"), |a, b| a / b);
    let differences =
        combined(&all("updates"), &column("updates", "b", &|_, _| true), |a, b| a - b);
    let in_one_cell =
        |name| mean(&column(name, "a", &|margin, shift| (margin, shift) == (0.2, 0.0)));
    let at_shift = |wanted: f64| median(&column("updates", "a", &|_, shift| shift == wanted));
    let expected = [
        mean(&all("updates")),
        median(&all("updates")),
        median(&ratios),
        slope(&logs("rho"), &logs("updates")),
        slope(&all("shift"), &logs("updates")).exp(),
        mean(&differences),
        median(&differences),
        in_one_cell("updates") - in_one_cell("bound"),
        at_shift(0.0),
        at_shift(1.0),
        at_shift(4.0),
    ];
    assert_eq!(found.len(), expected.len());
    for (finding, expected) in found.iter().zip(expected) {
        assert_close(&finding["estimate"], expected, 1e-9);
    }
    assert_close(&found[2]["high"], ratios.iter().copied().fold(0.0, f64::max), 0.0);
    assert_eq!((&found[1]["runs"], &found[1]["observations"]), (&54.into(), &18.into()));
    assert_eq!(
        [&found[3]["verdict"], &found[4]["verdict"], &found[7]["verdict"]],
        ["lower", "higher", "lower"]
    );
    assert_eq!(found[10]["group"], serde_json::json!({ "shift": 4.0 }));
}

/// 120 rows of three features. With a signal, a label is the first feature's sign; without, a coin's.
fn file(rng: &mut Rng, has_signal: bool) -> String {
    let row = |_| {
        let [a, b, c] = [(); 3].map(|()| rng.random_range(-1.0..1.0));
        let is_positive = if has_signal { a > 0.0 } else { rng.random() };
        format!("{a},{b},{c},{}\n", u8::from(is_positive))
    };
    format!("a,b,c,y\n{}", String::from_iter((0..120).map(row)))
}

/// On so many files, how often the SVM's interval of test error misses ½, and how often that of its
/// difference from a `rival` misses 0, with no allowance for looking at many.
fn misses(files: usize, has_signal: bool, holdout: &str, rival: &str) -> [usize; 2] {
    let (lab, mut rng) = (Lab::new(), Rng::seed_from_u64(2));
    let mut experiment = "figure = { kind = 'histogram', x = 'test_error', format = 'svg' }
        finding = [
            { kind = 'estimate', of = 'test_error', by = 'part', where = { setting = 'SVM' } },
            { kind = 'paired-difference', of = 'test_error', by = 'part', between = ['SVM', 'others'] },
        ]\n".to_owned();
    experiment += &format!("algorithm = [{{ kind = 'soft-svm', name = 'SVM' }}, {{ {rival} }}]\n");
    for number in 0..files {
        lab.write(&format!("{number}.csv"), file(&mut rng, has_signal));
        lab.write(&format!("{number}.test.csv"), file(&mut rng, has_signal));
        let holdout = holdout.replace("TEST", &format!("{number}.test.csv"));
        experiment += &format!("[[data]]\npart = '{number}'\nfile = '{number}.csv'\n{holdout}\n");
    }
    let found = findings(&lab, &experiment);
    assert_eq!(found.len(), 2 * files);
    [(0, 0.5), (1, 0.0)].map(|(finding, truth)| {
        let misses = |case: &&Value| {
            case["low"].as_f64().is_some_and(|low| truth < low)
                || case["high"].as_f64().is_some_and(|high| high < truth)
        };
        found[finding * files..][..files].iter().filter(misses).count()
    })
}

const HOLDOUTS: [&str; 4] = [
    "test_fraction = 0.3\ntrials = 100",
    "folds = 10",
    "folds = 5\ntrials = 10",
    "test_file = 'TEST'\ntrials = 50",
];

#[test]
fn files_of_pure_noise_seldom_have_a_winner() {
    for holdout in HOLDOUTS {
        // The first is erratic. The second always predicts the larger class.
        for rival in ["kind = 'pocket', max_updates = 30", "kind = 'soft-svm', c = 1e-6"] {
            let misses = misses(100, false, holdout, rival);
            println!("{holdout:?}, {rival}: {misses:?}");
            // A method that errs 5% of the time passes, within two standard errors.
            assert!(misses.iter().all(|&count| count <= 9), "{holdout}, {rival}: {misses:?}");
        }
    }
}

#[test]
fn files_with_a_signal_have_one() {
    for holdout in HOLDOUTS {
        let [_, found] =
            misses(20, true, holdout, "kind = 'pla', order = 'random', max_updates = 1");
        assert!(found >= 18, "{holdout}: {found}");
    }
}
