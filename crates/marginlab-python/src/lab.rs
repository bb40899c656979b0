//! Samples, sweeps and the command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use marginlab::Host;
use marginlab::experiment::{ALGORITHM_KEYS, Experiment, Outline};
use marginlab::generators::Request;
use marginlab::sweep::{Mode, OwnColumns, Watcher};
use marginlab::tables::Name;
use marginlab_core::Dataset;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrays::{Copied, check_room, signs};
use crate::caller::{Caller, on_pool};
use crate::own::{self, Additions};
use crate::values::{Keys, given};

type Drawn<'py> = (Bound<'py, PyAny>, Bound<'py, PyArray1<i64>>);
type Plane<'py> = (Bound<'py, PyArray1<f64>>, f64);

/// The keys of an `[[algorithm]]` block that no learner can have.
#[pyfunction]
pub fn reserved_keys() -> Vec<&'static str> {
    ALGORITHM_KEYS.to_vec()
}

/// A sample's training rows and labels, any test rows and labels, and any true plane.
#[pyfunction]
pub fn generate<'py>(
    py: Python<'py>,
    name: &str,
    keys: Keys,
    seed: u64,
    additions: Option<Additions>,
) -> PyResult<(Drawn<'py>, Option<Drawn<'py>>, Option<Plane<'py>>)> {
    let (train, test, truth) = on_pool(py, Some(1), |caller| {
        let distribution = own::registry(additions, caller)?.distribution(name, given(&keys))?;
        if let Some(shape) = distribution.shape {
            let rows = shape.rows + Request::of(&distribution.settings).test_rows;
            // The sample, and Python's copy of it.
            check_room(2 * rows * shape.features)?;
        }
        let sample = distribution.sample(seed)?;
        let copied = |set: Dataset| (Copied::of(&set), signs(set.labels()));
        Ok((copied(sample.train), sample.test.map(|test| copied(test.clean)), sample.planted))
    })?;
    let arrays = |(rows, labels): (Copied, _)| {
        PyResult::Ok((rows.into_python(py)?, PyArray1::from_vec(py, labels)))
    };
    let truth = truth.map(|plane| (PyArray1::from_vec(py, plane.weights), plane.bias));
    Ok((arrays(train)?, test.map(arrays).transpose()?, truth))
}

/// The package's `Program`, which is a [`Host`].
#[derive(FromPyObject)]
pub struct Program {
    invocation: Vec<String>,
    file: Option<PathBuf>,
    version: String,
    call: Option<String>,
}

impl From<Program> for Host {
    fn from(Program { invocation, file, version, call }: Program) -> Self {
        Self { invocation, file, version, call }
    }
}

/// The package's `Order`: what to sweep, and how.
#[derive(FromPyObject)]
pub struct Order {
    path: PathBuf,
    /// With a text, the path only names it.
    text: Option<String>,
    out: PathBuf,
    seed: Option<i64>,
    trials: Option<u32>,
    fresh: bool,
    threads: Option<usize>,
}

/// Passes on what a sweep tells to the package's `Display`.
struct Relay<'a> {
    caller: &'a Caller,
    display: Arc<Py<PyAny>>,
}

impl Watcher for Relay<'_> {
    fn progress(&self, experiment: &str, done: u64, total: u64) {
        let (display, state) = (self.display.clone(), (experiment.to_owned(), done, total));
        self.caller.post(move |py| display.call_method1(py, "progress", state).map(drop));
    }

    fn notice(&self, message: &str) {
        let (display, message) = (self.display.clone(), message.to_owned());
        self.caller.post(move |py| display.call_method1(py, "notice", (message,)).map(drop));
    }

    fn is_interrupted(&self) -> bool {
        self.caller.interruption.has_come()
    }
}

/// Sweeps one experiment. Returns its report's path, that report as HTML, a line on what was done,
/// and what is to be said of failed runs.
#[pyfunction]
pub fn sweep(
    py: Python,
    order: Order,
    additions: Option<Additions>,
    program: Program,
    display: Py<PyAny>,
) -> PyResult<(PathBuf, String, String, Option<String>)> {
    on_pool(py, order.threads, |caller| {
        let registry = own::registry(additions, caller)?;
        let experiment = match order.text {
            Some(text) => Experiment::parse(&order.path, text, &registry)?,
            None => marginlab::sweep::open(&order.path, &registry)?,
        };
        let experiments = [experiment.overridden(order.seed, order.trials)?];
        let mode = Mode { fresh: order.fresh, ..Mode::default() };
        let relay = Relay { caller, display: Arc::new(display) };
        let swept =
            marginlab::sweep::sweep(&experiments, &order.out, mode, &program.into(), &relay)?;
        let swept = swept.into_iter().next().context("nothing was swept")?;
        let html = marginlab::sweep::html(&order.out.join(&swept.name))?;
        Ok((swept.page.context("no report was written")?, html, swept.summary, swept.failures))
    })
}

/// Draws an experiment's folder again, with the `changes` to its report in TOML. Returns that
/// report as HTML.
#[pyfunction]
pub fn report(py: Python, folder: PathBuf, changes: &str, display: Py<PyAny>) -> PyResult<String> {
    on_pool(py, None, |caller| {
        marginlab::sweep::revise(&folder, changes, &Relay { caller, display: Arc::new(display) })?;
        marginlab::sweep::html(&folder)
    })
}

type Columns<'py> = (Vec<(String, String)>, Vec<(String, Bound<'py, PyArray1<f64>>)>);

/// What the `experiment` with this text makes of the stored runs or trace: the columns that get
/// another name, and the values of its formulas.
#[pyfunction]
pub fn own_columns<'py>(
    py: Python<'py>,
    experiment: String,
    is_trace: bool,
    table: &[u8],
) -> PyResult<Columns<'py>> {
    let OwnColumns { renamed, formulas } = on_pool(py, None, |_| {
        let outline = Outline::parse("experiment.toml".as_ref(), experiment)?;
        OwnColumns::of(&outline, if is_trace { Name::Trace } else { Name::Runs }, table)
    })?;
    let arrays = formulas.into_iter().map(|(name, values)| (name, PyArray1::from_vec(py, values)));
    Ok((renamed, arrays.collect()))
}

/// Runs a command line as the whole purpose of this process, and returns its exit status.
#[pyfunction]
pub fn run(
    py: Python,
    words: Vec<OsString>,
    additions: Option<Additions>,
    program: Program,
) -> PyResult<u8> {
    marginlab::commands::handle_signals_and_panics();
    on_pool(py, None, |caller| {
        Ok(marginlab::run(&own::registry(additions, caller)?, &program.into(), words))
    })
}
