//! Reading a data file, by the command's own path.

use std::path::PathBuf;

use marginlab::learn::{Preparation, Prepared, weight_name};
use marginlab_io::input::{self, Options};
use numpy::prelude::*;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Copied, check_room};
use crate::caller::on_pool;
use crate::values::exception;

/// Memory. A feature's name takes as much room as about so many numbers.
const NAME_SIZE: usize = 16;

/// The rows as a learner would see them, and all else that the file gave. `options` is JSON.
#[pyfunction]
pub fn read<'py>(
    py: Python<'py>,
    path: PathBuf,
    options: &str,
    degree: u32,
) -> PyResult<Bound<'py, PyDict>> {
    let options: Options = serde_json::from_str(options).map_err(exception)?;
    let (rows, names, training) = on_pool(py, None, |_| {
        let training = input::read_training(&path, &options)?;
        let (preparation, classes) = (
            Preparation { degree, standardize: options.standardize },
            training.schema.classes.names(),
        );
        let prepared = Prepared::new(&training.examples, classes.len(), preparation)?;
        let matrix = prepared.matrix()?;
        check_room(matrix.stored_values() + NAME_SIZE * matrix.features())?;
        let features = training.schema.features.names();
        let name =
            |index| weight_name(index, &|feature| features[feature].clone(), prepared.monomials());
        let (rows, names) = (Copied::of(matrix), Vec::from_iter((0..matrix.features()).map(name)));
        drop(prepared);
        Ok((rows, names, training))
    })?;
    let found = PyDict::new(py);
    found.set_item("X", rows.into_python(py)?)?;
    found.set_item("numbers", training.examples.classes.into_pyarray(py))?;
    found.set_item("classes", training.schema.classes.names())?;
    found.set_item("feature_names", names)?;
    found.set_item("sample_weight", training.examples.weights.map(|own| own.into_pyarray(py)))?;
    found.set_item("groups", training.groups.map(|own| own.into_pyarray(py)))?;
    found.set_item("notes", training.notices)?;
    Ok(found)
}

/// The names of the options, with their defaults, as JSON.
#[pyfunction]
pub fn reading_options() -> PyResult<String> {
    serde_json::to_string(&Options::default()).map_err(exception)
}
