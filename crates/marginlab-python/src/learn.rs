//! Fitting, scoring and inspecting, by the command's own path.

use std::num::NonZero;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use marginlab::Registry;
use marginlab::keys::Value;
use marginlab::learn::{
    Algorithm, Fitted, Preparation, Prepared, Scores, Status, Trained, Weighting, Witness,
};
use marginlab_core::svm::TUNING_FOLDS;
use marginlab_core::{DatasetView, Hyperplane, Label, Matrix, Monitor};
use marginlab_io::input::Examples;
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Rows, check_room};
use crate::caller::{alone, on_pool};
use crate::values::{Keys, exception, given};

static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::default);

/// The package's `Labelled`: rows, with each one's class number and perhaps its weight.
#[derive(FromPyObject)]
pub struct Labelled<'py> {
    rows: Rows<'py>,
    numbers: PyReadonlyArray1<'py, u32>,
    class_count: usize,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl Labelled<'_> {
    /// Runs `work` on the prepared rows, without the GIL. It starts no more `threads` than the work
    /// has `tasks`, and none for a single task.
    fn solve<T: Send>(
        &self,
        preparation: Preparation,
        (tasks, threads): (usize, Option<usize>),
        work: impl FnOnce(&Prepared, &dyn Monitor) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (matrix, classes, class_count) =
            (self.rows.borrow()?, self.numbers.to_vec()?, self.class_count);
        let weights = self.weights.as_ref().map(|weights| weights.to_vec()).transpose()?;
        let work = move |monitor: &dyn Monitor| {
            let examples = checked(matrix()?, classes, weights)?;
            check_room(examples.matrix.features().saturating_mul(class_count))?;
            work(&Prepared::new(&examples, class_count, preparation)?, monitor)
        };
        let py = self.numbers.py();
        if tasks == 1 {
            return alone(py, work);
        }
        let threads = threads.unwrap_or_else(usual_threads).min(tasks);
        on_pool(py, Some(threads), |caller| work(&*caller.interruption))
    }

    fn problems(&self) -> usize {
        if self.class_count > 2 { self.class_count } else { 1 }
    }
}

/// As many as rayon would start. Asking it would start them.
fn usual_threads() -> usize {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
    asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get)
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

/// Fits a built-in learner.
#[pyfunction]
pub fn train<'py>(
    kind: &str,
    keys: Keys,
    data: Labelled<'py>,
    class_weight: Option<ClassWeight>,
    seed: u64,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyDict>> {
    let algorithm = BUILT_IN.algorithm(kind, given(&keys)).map_err(exception)?;
    let weighting = class_weight.map(ClassWeight::weighting).transpose().map_err(exception)?;
    let chooses_c = matches!(algorithm.settings.value("c"), Some(Value::Word(_)));
    let tasks = data.problems() * if chooses_c { TUNING_FOLDS } else { 1 };
    let trained = data.solve(Preparation::default(), (tasks, threads), |prepared, monitor| {
        algorithm.train(prepared, weighting.as_ref(), seed, monitor)
    })?;
    describe(data.numbers.py(), &algorithm, trained, data.numbers.as_slice()?)
}

fn describe<'py>(
    py: Python<'py>,
    algorithm: &Algorithm,
    trained: Trained,
    classes: &[u32],
) -> PyResult<Bound<'py, PyDict>> {
    let (found, status) = (PyDict::new(py), trained.status());
    let is_capped = status == Status::Capped && !algorithm.declaration.keeps_best;
    found.set_item("status", status.name())?;
    found.set_item("fell_short", is_capped || status == Status::Inexact)?;
    found.set_item("updates", trained.updates())?;
    found.set_item("rows_scored", trained.rows_scored())?;
    found.set_item("gap", trained.gap())?;
    let first_positive = u32::from(trained.fits.len() == 1);
    let fits = (first_positive..).zip(&trained.fits);
    let fits = fits.map(|(positive, fit)| describe_fit(py, fit, positive, classes));
    found.set_item("fits", fits.collect::<PyResult<Vec<_>>>()?)?;
    Ok(found)
}

/// The fit of the class `positive` against the rest.
fn describe_fit<'py>(
    py: Python<'py>,
    fit: &Fitted,
    positive: u32,
    classes: &[u32],
) -> PyResult<Bound<'py, PyDict>> {
    let (found, is_positive) = (PyDict::new(py), |row: usize| classes[row] == positive);
    let plane = fit.hyperplane().map(|plane| (plane.weights.to_pyarray(py), plane.bias));
    let dual = fit.dual.as_ref().map(|dual| {
        let signed = dual.entries().iter();
        let signed = signed.map(|&(row, alpha)| alpha * Label::from(is_positive(row)).sign());
        let rows = dual.support_vectors().map(|row| row as isize);
        (PyArray1::from_iter(py, rows), PyArray1::from_iter(py, signed))
    });
    let witness = fit.witness.as_ref().map(|dual| Witness::new(dual, is_positive));
    found.set_item("positive", positive)?;
    found.set_item("plane", plane)?;
    found.set_item("dual", dual)?;
    found.set_item("witness", witness.map(|witness| (witness.rows, witness.weights)))?;
    found.set_item("margin_at_most", fit.margin_at_most)?;
    found.set_item("objective", fit.objective)?;
    found.set_item("c", fit.c)?;
    Ok(found)
}

/// Scores the rows by each plane, and hands that to `finish`, all without the GIL.
fn scored<T: Send>(
    rows: &Rows,
    (weights, biases): (PyReadonlyArray2<f64>, Vec<f64>),
    finish: impl FnOnce(Scores) -> T + Send,
) -> PyResult<T> {
    let each = weights.as_array();
    let planes = each.rows().into_iter().zip(biases);
    let planes =
        Vec::from_iter(planes.map(|(weights, bias)| Hyperplane::new(weights.to_vec(), bias)));
    let matrix = rows.borrow()?;
    alone(weights.py(), |_| {
        let matrix = matrix()?;
        let scores = planes.iter().map(|plane| plane.try_scores(&matrix));
        Ok(finish(Scores(scores.collect::<Result<_, _>>()?)))
    })
}

/// Each plane's score of each row.
#[pyfunction]
pub fn scores<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    planes: (PyReadonlyArray2<'py, f64>, Vec<f64>),
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    Ok(PyArray2::from_vec2(py, &scored(&rows, planes, |scores| scores.0)?)?)
}

/// The number of each row's predicted class.
#[pyfunction]
pub fn predict<'py>(
    py: Python<'py>,
    rows: Rows<'py>,
    planes: (PyReadonlyArray2<'py, f64>, Vec<f64>),
) -> PyResult<Bound<'py, PyArray1<usize>>> {
    let classes = |scores: Scores| scores.predictions().map(|(class, _)| class).collect();
    Ok(PyArray1::from_vec(py, scored(&rows, planes, classes)?))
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
    let names = Vec::from_iter((0..data.class_count).map(|class| class.to_string()));
    let pairs = data.class_count * data.class_count.saturating_sub(1) / 2;
    data.solve(Preparation { degree, standardize }, (pairs, threads), |prepared, monitor| {
        let facts = marginlab::learn::inspect(prepared, names, plane.as_ref(), passes, monitor)?;
        Ok(serde_json::to_string(&facts)?)
    })
}
