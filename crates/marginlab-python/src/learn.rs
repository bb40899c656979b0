//! Fitting and inspecting, by the command's own path.

use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::{Result, ensure};
use marginlab::Registry;
use marginlab::keys::Value;
use marginlab::learn::{Algorithm, Hooks, Preparation, Prepared, Weighting, row_weights};
use marginlab_core::svm::TUNING_FOLDS;
use marginlab_core::{DatasetView, Hyperplane, Label, Matrix, Monitor};
use marginlab_io::input::Examples;
use numpy::prelude::*;
use numpy::{PyArray2, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Rows, check_room};
use crate::caller::{alone, on_pool, usual_threads};
use crate::fitted::{Outcome, outcome};
use crate::values::{Plain, exception};

/// Memory. Beside its plane, the result of one problem takes the room of about so many numbers.
const FIT_SIZE: usize = 64;
/// Memory. The solvers at work hold about so many planes.
const WORKING_PLANES: usize = 8;

static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::default);

/// The package's `Labelled`: rows, each one's class number, the count of classes, and perhaps weights.
#[derive(FromPyObject)]
pub struct Labelled<'py>(
    Rows<'py>,
    PyReadonlyArray1<'py, u32>,
    usize,
    Option<PyReadonlyArray1<'py, f64>>,
);

impl Labelled<'_> {
    /// The rows, checked without the GIL.
    fn examples(&self) -> PyResult<Examples<'_>> {
        let Self(rows, numbers, _, weights) = self;
        let (rows, classes) = (rows.unchecked()?, numbers.to_vec()?);
        let weights = weights.as_ref().map(|weights| weights.to_vec()).transpose()?;
        alone(numbers.py(), |_| checked(rows.check()?, classes, weights))
    }
}

/// Runs `work` without the GIL. It starts no more `threads` than the work has `tasks`, and none for
/// a single task.
fn solve<T: Send>(
    py: Python,
    (tasks, threads): (usize, Option<usize>),
    work: impl FnOnce(&dyn Monitor) -> Result<T> + Send,
) -> PyResult<T> {
    if tasks == 1 {
        return alone(py, work);
    }
    let threads = threads.unwrap_or_else(usual_threads).min(tasks);
    on_pool(py, Some(threads), |caller| work(&*caller.interruption))
}

fn checked(matrix: Matrix, classes: Vec<u32>, weights: Option<Vec<f64>>) -> Result<Examples> {
    let (rows, labels) = (matrix.rows(), classes.len());
    ensure!(rows == labels, "X has {rows} rows, and y has {labels} labels");
    if let Some(weights) = &weights {
        let found = weights.len();
        ensure!(found == rows, "X has {rows} rows, and sample_weight has {found} weights");
        // Before class weights can hide a bad one.
        DatasetView::new(matrix.view(), vec![Label::Positive; rows])?.with_weights(&weights[..])?;
    }
    Ok(Examples { matrix, classes, weights, gaps: Vec::new() })
}

/// A weight for each class, or the word `balanced`.
#[derive(FromPyObject)]
pub enum ClassWeight {
    Factors(Vec<f64>),
    Word(String),
}

impl ClassWeight {
    fn weighting(self) -> Result<Weighting> {
        match self {
            Self::Factors(factors) => Ok(Weighting::Factors(factors)),
            Self::Word(word) => {
                ensure!(
                    word == "balanced",
                    "class_weight must be \"balanced\" or a dict, not {word:?}"
                );
                Ok(Weighting::Balanced)
            }
        }
    }
}

/// scikit-learn's name for a key.
fn parameter(key: &str) -> &str {
    match key {
        "c" => "C",
        "tolerance" => "tol",
        "intercept" => "fit_intercept",
        same => same,
    }
}

/// The built-in learner `kind`, with the parameters of `estimator` for its keys.
fn algorithm(kind: &str, estimator: &Bound<PyAny>) -> PyResult<Algorithm> {
    let mut given = Vec::new();
    for key in &BUILT_IN.learner(kind).map_err(exception)?.keys {
        let name = parameter(&key.name);
        let value = estimator.getattr(name)?;
        // The one key that may be left unset.
        if name == "passes" && value.is_none() {
            continue;
        }
        let refusal = |_| PyValueError::new_err(format!("{name} cannot be {value:?}"));
        given.push((key.name.as_str(), value.extract::<Plain>().map_err(refusal)?.into()));
    }
    BUILT_IN.algorithm(kind, given).map_err(|refusal| {
        let (first_word, rest) = refusal.message.split_once(' ').unwrap_or((&refusal.message, ""));
        PyValueError::new_err(format!("{} {rest}", parameter(first_word)))
    })
}

/// Fits the built-in learner `kind`, with the parameters of `estimator`.
#[pyfunction]
pub fn train<'py>(
    kind: &str,
    estimator: &Bound<'py, PyAny>,
    data: Labelled<'py>,
    class_weight: Option<ClassWeight>,
    groups: Option<PyReadonlyArray1<u32>>,
    seed: u64,
    threads: Option<usize>,
) -> PyResult<Outcome<'py>> {
    let (algorithm, class_count) = (algorithm(kind, estimator)?, data.2);
    let weighting = class_weight.map(ClassWeight::weighting).transpose().map_err(exception)?;
    let chooses_c = matches!(algorithm.settings.value("c"), Some(Value::Word(_)));
    let groups = groups.map(|groups| groups.to_vec()).transpose()?;
    let (py, examples) = (estimator.py(), data.examples()?);
    let (rows, features) = (examples.matrix.rows(), examples.matrix.features());
    let (prepared, planes) = alone(py, |_| {
        let found = groups.as_ref().map_or(rows, Vec::len);
        ensure!(found == rows, "X has {rows} rows, and groups has {found}");
        let prepared = Prepared::for_weighting(
            &examples,
            class_count,
            Preparation::default(),
            weighting.as_ref(),
        )?;
        let weights = row_weights(&examples, prepared.class_weights(weighting.as_ref()).as_deref());
        let planes = algorithm.reduction(&prepared, weights.as_deref()).problem_count();
        check_room(
            planes.saturating_mul(features + FIT_SIZE).saturating_add(WORKING_PLANES * features),
        )?;
        Ok((prepared.with_groups(groups.as_deref()), planes))
    })?;
    let coef = PyArray2::<f64>::zeros(py, (planes, features), false);
    let mut guard = coef.readwrite();
    let weights = Mutex::new(guard.as_slice_mut()?);
    let store = |plane: usize, own: &mut Vec<f64>| {
        let mut all = weights.lock().unwrap_or_else(PoisonError::into_inner);
        all[plane * features..][..features].copy_from_slice(&std::mem::take(own));
    };
    let tasks = planes * if chooses_c { TUNING_FOLDS } else { 1 };
    let trained = solve(py, (tasks, threads), |monitor| {
        let hooks = Hooks { steps: None, planes: Some(&store) };
        algorithm.train_with(&prepared, weighting.as_ref(), seed, monitor, hooks)
    })?;
    outcome(&coef, &algorithm.declaration, &prepared, &trained, BUILT_IN.measures())
}

/// What `inspect --json` prints, with each class's number for its label.
#[pyfunction]
pub fn inspect(
    data: Labelled,
    plane: Option<(Vec<f64>, f64)>,
    passes: Option<u64>,
    degree: u32,
    standardize: bool,
    threads: Option<usize>,
) -> PyResult<String> {
    let plane = plane.map(|(weights, bias)| Hyperplane::new(weights, bias));
    let Labelled(_, _, class_count, _) = data;
    let names = Vec::from_iter((0..class_count).map(|class| class.to_string()));
    let (pairs, examples) = (class_count * class_count.saturating_sub(1) / 2, data.examples()?);
    solve(data.1.py(), (pairs, threads), |monitor| {
        check_room(pairs.saturating_mul(FIT_SIZE) + WORKING_PLANES * examples.matrix.features())?;
        let prepared = Prepared::new(&examples, class_count, Preparation { degree, standardize })?;
        let facts = marginlab::learn::inspect(&prepared, names, plane.as_ref(), passes, monitor)?;
        Ok(serde_json::to_string(&facts)?)
    })
}
