//! One suite for every registered learner and generator, and what becomes of a user's own.

use std::ops::ControlFlow;

use anyhow::{Result, bail};
use marginlab::core::{Dataset, Hyperplane, Label, Matrix, Progress, Unwatched};
use marginlab::experiment::Experiment;
use marginlab::generators::{Request, Sample};
use marginlab::io::input::Examples;
use marginlab::keys::{Key, Settings, Value};
use marginlab::learn::{
    Algorithm, Geometry, Known, Preparation, Prepared, Status, Step, Trace, Tracer, Trained, Units,
};
use marginlab::sweep::{self, Mode, Silent, Swept};
use marginlab::tables::{Name, Table};
use marginlab::{
    Fitted, Generator, GeneratorDeclaration, Host, Learner, LearnerDeclaration, Measure, Registry,
    Task,
};

fn algorithms() -> Vec<Algorithm> {
    let registry = Registry::default();
    registry.learners().map(|learner| registry.algorithm(&learner.name, []).unwrap()).collect()
}

fn ball(margin: f64, noise: f64) -> Dataset {
    let keys = [
        ("rows", Value::Whole(120)),
        ("margin", Value::Number(margin)),
        ("noise", Value::Number(noise)),
    ];
    Registry::default().distribution("ball", keys).unwrap().sample(3).unwrap().train
}

fn examples(
    matrix: Matrix<'static>,
    classes: Vec<u32>,
    weights: Option<Vec<f64>>,
) -> Examples<'static> {
    Examples { matrix, classes, weights, gaps: Vec::new() }
}

fn train(algorithm: &Algorithm, examples: &Examples, classes: usize) -> Result<Trained> {
    algorithm.train(&Prepared::new(examples, classes, Preparation::default())?, None, 5, &Unwatched)
}

fn plane(algorithm: &Algorithm, data: &Dataset) -> Hyperplane {
    algorithm
        .fit(Task::new(data, &algorithm.settings, 5, &Unwatched))
        .unwrap()
        .hyperplane()
        .unwrap()
        .clone()
}

#[test]
fn every_learner_separates_a_wide_margin_within_its_bound() {
    let data = ball(0.4, 0.0);
    for algorithm in algorithms() {
        let (learner, known) = (&algorithm.declaration, Known::default());
        let fitted = algorithm.fit(Task::new(&data, &algorithm.settings, 5, &Unwatched)).unwrap();
        assert_eq!(fitted.hyperplane().unwrap().errors(&data), 0, "{}", learner.name);
        // Descent has no end of its own, and so no bound on its steps.
        let ends = learner.name != "descent";
        let has_ended = matches!(fitted.status, Status::Converged | Status::Optimal);
        assert_eq!(has_ended, ends, "{}", learner.name);
        assert_eq!(
            [fitted.updates.is_some(), fitted.dual.is_some()],
            [learner.counts_updates, learner.has_dual]
        );
        let bound = algorithm
            .update_bound(&Geometry::new(data.view(), &known, true, &Unwatched), &[])
            .unwrap();
        assert_eq!(bound.is_some(), learner.counts_updates && ends, "{}", learner.name);
        assert!(!ends || fitted.updates.map(|updates| updates as f64) <= bound, "{}", learner.name);
    }
}

#[test]
fn every_learner_repeats_itself_and_agrees_on_sparse_rows() {
    let data = ball(0.05, 0.0);
    for algorithm in algorithms() {
        let dense = plane(&algorithm, &data);
        assert_eq!(plane(&algorithm, &data), dense);
        let apart =
            dense.scores(&data).into_iter().zip(plane(&algorithm, &data.to_sparse()).scores(&data));
        assert!({ apart }.all(|(a, b)| (a - b).abs() < 1e-6), "{}", algorithm.name());
    }
}

#[test]
fn every_learner_predicts_the_only_class() {
    for class in [Label::Negative, Label::Positive] {
        let data = Dataset::from_rows([([1.0, 2.0], class), ([3.0, -1.0], class)]).unwrap();
        for algorithm in algorithms() {
            assert_eq!(plane(&algorithm, &data).errors(&data), 0, "{}", algorithm.name());
        }
    }
}

#[test]
fn every_learner_that_traces_shows_each_update() {
    let data = ball(0.05, 0.0);
    for algorithm in algorithms() {
        let seen = std::cell::Cell::new(0);
        let record = |_: Step| seen.set(seen.get() + 1);
        let (tracer, task) = (
            Tracer::new(Trace::Every, &record),
            Task::new(&data, &algorithm.settings, 5, &Unwatched),
        );
        let updates = algorithm
            .fit(Task { tracer: algorithm.declaration.traces.then_some(&tracer), ..task })
            .unwrap()
            .updates;
        assert_eq!(
            seen.get(),
            if algorithm.declaration.traces { updates.unwrap() } else { 0 },
            "{}",
            algorithm.name()
        );
    }
}

#[test]
fn every_learner_heeds_weights_or_refuses_them() {
    // At x = 1 the classes conflict, so the heavier side wins there.
    let matrix = Matrix::dense(4, 1, vec![0.0, 1.0, 1.0, 2.0]).unwrap();
    for algorithm in algorithms() {
        for (weights, winner) in [
            (vec![50.0, 50.0, 1.0, 50.0], Label::Negative),
            (vec![50.0, 1.0, 50.0, 50.0], Label::Positive),
        ] {
            match train(&algorithm, &examples(matrix.clone(), vec![0, 0, 1, 1], Some(weights)), 2) {
                Ok(trained) => assert_eq!(
                    trained.fits[0].hyperplane().unwrap().predict(&[1.0]),
                    winner,
                    "{}",
                    algorithm.name()
                ),
                Err(error) => assert!(
                    !algorithm.declaration.takes_weights
                        && error.to_string().contains("cannot use weights")
                ),
            }
        }
    }
}

#[test]
fn every_learner_tells_three_classes_apart_on_any_number_of_threads() {
    let corners = [[4.0, 0.0], [-2.0, 3.5], [-2.0, -3.5]];
    let values = (0..30).flat_map(|row| corners[row % 3].map(|x| x + 0.03 * row as f64));
    let rows = examples(
        Matrix::dense(30, 2, Vec::from_iter(values)).unwrap(),
        (0..30).map(|row| row % 3).collect(),
        None,
    );
    for algorithm in algorithms() {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| train(&algorithm, &rows, 3)).unwrap()
        });
        assert_eq!(one.planes(Units::Source), three.planes(Units::Source));
        assert_eq!(
            one.predictions(&rows.matrix, Units::Source).unwrap().unwrap().classes,
            rows.classes,
            "{}",
            algorithm.name()
        );
    }
}

#[test]
fn a_stopped_perceptron_returns_its_last_weights() {
    let pla = Registry::default().algorithm("pla", []).unwrap();
    let fitted = pla
        .fit(Task::new(&ball(0.1, 0.2), &pla.settings, 0, &|_: Progress| ControlFlow::Break(())))
        .unwrap();
    assert!(
        fitted.status == Status::Stopped
            && fitted.hyperplane().is_some()
            && fitted.updates < Some(10_000_000)
    );
}

#[test]
fn every_generator_draws_the_shape_that_it_states_and_repeats_itself() {
    let registry = Registry::default();
    for generator in registry.generators() {
        let distribution = registry.distribution(&generator.name, []).unwrap();
        let (sample, shape) = (distribution.sample(1).unwrap(), distribution.shape.unwrap());
        assert_eq!((sample.train.rows(), sample.train.features()), (shape.rows, shape.features));
        assert_eq!(distribution.sample(1).unwrap(), sample);
    }
}

const FAULT: Key<u64> = Key::new("fault", 0, "What goes wrong");
/// The same name as the column of duality gaps.
const GAP: Key<f64> = Key::new("gap", 1.0, "The distance between the classes");

/// Scores a row by its first feature, in three updates by its own account.
struct Moody(&'static str);

impl Learner for Moody {
    fn declare(&self) -> LearnerDeclaration {
        LearnerDeclaration {
            keys: vec![FAULT.into()],
            version: self.0.to_owned(),
            ..LearnerDeclaration::new("moody")
        }
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        match task.settings.get(&FAULT) {
            1 => bail!("not today"),
            2 => panic!("never"),
            3 => Ok(Fitted::plane(Hyperplane::zero(7))),
            4 => Ok(Fitted::scorer(|_| Ok(vec![1.0]))),
            _ => Ok(Fitted {
                updates: Some(3),
                ..Fitted::scorer(|rows| {
                    Ok((0..rows.rows()).map(|row| rows.row(row).values()[0]).collect())
                })
            }),
        }
    }

    fn update_bound(&self, settings: &Settings, _: &Geometry) -> Option<f64> {
        Some(if settings.get(&FAULT) == 5 { 2.0 } else { 3.0 })
    }
}

/// All negative rows first, at −gap/2, and then the positive ones.
struct Sides;

impl Generator for Sides {
    fn declare(&self) -> GeneratorDeclaration {
        GeneratorDeclaration::new("sides").with(GAP)
    }

    fn sample(&self, settings: &Settings, seed: u64) -> Result<Sample> {
        let gap = settings.get(&GAP);
        assert!(gap > 0.0, "the gap must be positive");
        Request::of(settings).sample(seed, |rows, _| {
            let labels = (0..rows).map(|row| Label::from(2 * row >= rows));
            Ok(Dataset::from_rows(labels.map(|label| ([label.sign() * gap / 2.0], label)))?)
        })
    }
}

fn sweep(
    out: &std::path::Path,
    version: &'static str,
    gaps: &str,
    faults: &str,
) -> Result<(Swept, Table)> {
    let text = format!(
        "trials = 2\n[data]\ngenerator = 'sides'\nrows = 20\ntest_rows = 20\ngap = {gaps}\n\
         [[algorithm]]\nkind = ['moody', 'hard-svm']\nfault = {faults}\n\
         [[figure]]\nx = 'data_gap'\ny = 'test_error'\nseries = 'fault'"
    );
    let registry = Registry::default().with_learner(Moody(version))?.with_generator(Sides)?;
    let experiment = Experiment::parse("own.toml".as_ref(), text, &registry)?;
    let swept =
        sweep::sweep(&[experiment], out, Mode::default(), &Host::default(), &Silent)?.remove(0);
    Ok((swept, sweep::load(&out.join("own"))?[Name::Runs].clone()))
}

fn numbers(runs: &Table, column: &str) -> Vec<f64> {
    (0..runs.rows())
        .map(|row| runs.column(column).number(row))
        .filter(|value| !value.is_nan())
        .collect()
}

#[test]
fn a_users_learner_and_generator_get_columns_a_cache_and_a_report_that_any_program_redraws() {
    let out = tempfile::tempdir().unwrap();
    let (swept, runs) = sweep(out.path(), "1", "[1, 4]", "0").unwrap();
    assert!(swept.failures.is_none());
    assert_eq!(numbers(&runs, "test_error"), [0.0; 8]);
    assert_eq!(numbers(&runs, "data_gap"), [1.0, 1.0, 1.0, 1.0, 4.0, 4.0, 4.0, 4.0]);
    assert_eq!(numbers(&runs, "achieved_margin"), [0.5, 0.5, 2.0, 2.0]);
    assert_eq!(numbers(&runs, "update_bound"), [3.0; 4]);

    let page = std::fs::read(swept.page.as_ref().unwrap()).unwrap();
    std::fs::remove_file(swept.page.as_ref().unwrap()).unwrap();
    sweep::redraw(out.path(), &Silent).unwrap();
    assert_eq!(std::fs::read(swept.page.unwrap()).unwrap(), page);

    assert!(sweep(out.path(), "1", "[1, 4]", "0").unwrap().0.summary.contains("8 cached"));
    assert!(sweep(out.path(), "2", "[1, 4]", "0").unwrap().0.summary.contains("4 cached"));
}

#[test]
fn a_failure_is_a_run_with_a_message_and_the_others_are_kept() {
    let out = tempfile::tempdir().unwrap();
    let (swept, runs) = sweep(out.path(), "1", "[1, -1]", "[0, 1, 2, 3, 4]").unwrap();
    assert!(swept.failures.unwrap().starts_with("20 runs failed"));
    let messages =
        Vec::from_iter([0, 1, 2, 3, 4, 5, 12].map(|row| runs.column("message").text(row)));
    let expected = [
        None,
        Some("not today"),
        Some("it panicked: never"),
        Some("its plane has 7 weights for 1 features"),
        Some("it gave 1 scores for 20 rows"),
        None,
        Some("the generator failed: it panicked: the gap must be positive"),
    ];
    assert_eq!(messages, expected);
    assert_eq!(
        (runs.column("status").text(1), numbers(&runs, "test_error")),
        (Some("failed"), vec![0.0; 4])
    );
}

#[test]
fn a_count_above_the_learners_own_bound_stops_the_sweep() {
    let error = sweep(tempfile::tempdir().unwrap().path(), "1", "1", "5").err().unwrap();
    assert!(format!("{error:#}").contains("3 updates exceed the bound of 2 that moody declares"));
}

#[test]
fn a_learner_takes_the_place_of_one_with_its_name() {
    let twice = Registry::default().with_learner(Moody("1")).unwrap().with_learner(Moody("2"));
    let registry = twice.unwrap();
    let moody = registry.learners().filter(|learner| learner.name == "moody");
    assert_eq!(moody.map(|learner| learner.version.as_str()).collect::<Vec<_>>(), ["2"]);
}

/// Its first weight counts its steps.
struct Counter;

impl Learner for Counter {
    fn declare(&self) -> LearnerDeclaration {
        LearnerDeclaration { traces: true, ..LearnerDeclaration::new("counter") }
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        let plane = |number| Hyperplane::new(vec![number as f64, 0.0], 0.0);
        (1..=9).for_each(|number| task.step(number, &plane(number)));
        Ok(Fitted { updates: Some(9), ..Fitted::plane(plane(9)) })
    }
}

#[test]
fn a_users_measure_is_taken_of_each_step_and_a_failure_costs_only_its_value() {
    let square = Measure::new("square", |run| match run.plane().unwrap().weights[0] {
        2.0 => bail!("not two"),
        weight => Ok(Some(weight * weight)),
    });
    let registry = Registry::default().with_learner(Counter).unwrap().with_measure(square).unwrap();
    let text = "[data]\ngenerator = 'ball'\n[[algorithm]]\nkind = 'counter'\ntrace = 'log'";
    let experiment = Experiment::parse("own.toml".as_ref(), text.to_owned(), &registry).unwrap();
    let plan = sweep::Plan::new(&experiment, None, &Silent).unwrap();
    let tables = plan.compute(&Silent).unwrap().tables;
    assert_eq!(numbers(&tables[Name::Trace], "square"), [1.0, 9.0, 16.0, 25.0, 36.0, 64.0, 81.0]);
    let runs = &tables[Name::Runs];
    assert_eq!(numbers(runs, "square"), [81.0]);
    assert_eq!(runs.column("message").text(0), Some("the measure square failed: not two"));
}
