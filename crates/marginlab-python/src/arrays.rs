//! Rows as NumPy arrays: borrowed on the way in, and copied on the way out.

use std::io;

use anyhow::{Result, ensure};
use marginlab_core::{Label, Matrix};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

/// The package's `Rows`: all values in one array, with a pattern if they are sparse.
#[derive(FromPyObject)]
pub struct Rows<'py> {
    shape: (usize, usize),
    values: PyReadonlyArray1<'py, f64>,
    pattern: Option<(PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, u32>)>,
}

impl Rows<'_> {
    /// What checks the rows and borrows them as a matrix. That reads every value, so it is left to
    /// be called once the GIL is released.
    pub fn borrow<'a>(&'a self) -> PyResult<impl FnOnce() -> Result<Matrix<'a>> + Send + use<'a>> {
        let ((rows, features), values) = (self.shape, self.values.as_slice()?);
        let pattern = match &self.pattern {
            Some((starts, indices)) => Some((starts.as_slice()?, indices.as_slice()?)),
            None => None,
        };
        Ok(move || {
            Ok(match pattern {
                Some((starts, indices)) => Matrix::sparse(features, starts, indices, values)?,
                None => Matrix::dense(rows, features, values)?,
            })
        })
    }
}

/// Rows for Python to keep, and to change if it likes.
pub struct Copied {
    shape: (usize, usize),
    values: Vec<f64>,
    pattern: Option<(Vec<usize>, Vec<u32>)>,
}

impl Copied {
    pub fn of(matrix: &Matrix) -> Self {
        let rows = || (0..matrix.rows()).map(|index| matrix.row(index));
        let mut values = Vec::with_capacity(matrix.stored_values());
        rows().for_each(|row| values.extend_from_slice(row.values()));
        let pattern = matrix.is_sparse().then(|| {
            let (mut starts, mut indices) = (vec![0], Vec::with_capacity(values.len()));
            for row in rows() {
                row.for_each(|feature, _| indices.push(feature as u32));
                starts.push(indices.len());
            }
            (starts, indices)
        });
        Self { shape: (matrix.rows(), matrix.features()), values, pattern }
    }

    /// A NumPy array, or a SciPy matrix if the rows are sparse.
    pub fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let values = PyArray1::from_vec(py, self.values);
        let Some((starts, indices)) = self.pattern else {
            return Ok(values.reshape(self.shape)?.into_any());
        };
        let parts = (values, PyArray1::from_vec(py, indices), PyArray1::from_vec(py, starts));
        py.import("scipy.sparse")?.call_method1("csr_matrix", (parts, self.shape))
    }
}

/// Labels as −1 and +1.
pub fn signs(labels: &[Label]) -> Vec<i64> {
    labels.iter().map(|label| label.sign() as i64).collect()
}

/// Refuses work that needs room for more numbers than there is, since running out of memory in Rust
/// would abort the interpreter.
pub fn check_room(numbers: usize) -> Result<()> {
    let mut trial = Vec::<f64>::new();
    let has_room = trial.try_reserve_exact(numbers).is_ok();
    // Otherwise the optimiser may leave out an allocation that nothing uses.
    std::hint::black_box(trial);
    ensure!(
        has_room,
        io::Error::new(
            io::ErrorKind::OutOfMemory,
            format!("there is no room for {numbers} numbers")
        )
    );
    Ok(())
}
