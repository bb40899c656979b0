//! Rows as NumPy arrays: borrowed on the way in, and copied on the way out.

use std::io;

use anyhow::{Result, ensure};
use marginlab_core::{Label, Matrix};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArray};
use pyo3::prelude::*;

/// The package's `Rows`.
pub enum Rows<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(SparseRows<'py>),
}

#[derive(FromPyObject)]
pub struct SparseRows<'py> {
    shape: (usize, usize),
    values: PyReadonlyArray1<'py, f64>,
    starts: PyReadonlyArray1<'py, usize>,
    indices: PyReadonlyArray1<'py, u32>,
}

impl<'py> FromPyObject<'_, 'py> for Rows<'py> {
    type Error = PyErr;

    fn extract(rows: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match rows.is_instance_of::<PyUntypedArray>() {
            true => Self::Dense(rows.extract()?),
            false => Self::Sparse(rows.extract()?),
        })
    }
}

impl Rows<'_> {
    /// The rows, for use once the GIL is released.
    pub fn unchecked(&self) -> PyResult<Unchecked<'_>> {
        Ok(match self {
            Self::Dense(values) => {
                let (rows, features) = (values.shape()[0], values.shape()[1]);
                Unchecked { rows, features, values: values.as_slice()?, pattern: None }
            }
            &Self::Sparse(SparseRows {
                shape: (rows, features),
                ref values,
                ref starts,
                ref indices,
            }) => {
                let pattern = Some((starts.as_slice()?, indices.as_slice()?));
                Unchecked { rows, features, values: values.as_slice()?, pattern }
            }
        })
    }
}

/// Borrowed rows, none of whose values has been read.
#[derive(Clone, Copy)]
pub struct Unchecked<'a> {
    pub rows: usize,
    features: usize,
    values: &'a [f64],
    pattern: Option<(&'a [usize], &'a [u32])>,
}

impl<'a> Unchecked<'a> {
    /// Speed only. So many values stay in the cache between their check and their use.
    const VALUES_IN_PIECE: usize = 1 << 14;
    /// Speed only. So many rows share the cost of fetching the planes.
    const ROWS_TOGETHER: usize = 32;

    /// Reads every value.
    pub fn check(self) -> Result<Matrix<'a>> {
        Ok(match self.pattern {
            Some((starts, indices)) => Matrix::sparse(self.features, starts, indices, self.values)?,
            None => Matrix::dense(self.rows, self.features, self.values)?,
        })
    }

    /// The rows, a few at a time if they are dense.
    pub fn pieces(self) -> Vec<Self> {
        if self.pattern.is_some() || self.values.is_empty() {
            return vec![self];
        }
        let length = Self::VALUES_IN_PIECE.next_multiple_of(Self::ROWS_TOGETHER * self.features);
        let piece = |values: &'a [f64]| Self { rows: values.len() / self.features, values, ..self };
        self.values.chunks(length).map(piece).collect()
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

/// An empty vector with room for so many values, or the error that becomes a `MemoryError`. Running
/// out of memory in Rust would abort the interpreter.
pub fn room_for<T>(values: usize) -> Result<Vec<T>> {
    let mut room = Vec::new();
    let lack = || {
        io::Error::new(io::ErrorKind::OutOfMemory, format!("there is no room for {values} numbers"))
    };
    ensure!(room.try_reserve_exact(values).is_ok(), lack());
    Ok(room)
}

/// Refuses work that needs room for more numbers than there is.
pub fn check_room(numbers: usize) -> Result<()> {
    // Otherwise the optimiser may leave out an allocation that nothing uses.
    std::hint::black_box(room_for::<f64>(numbers)?);
    Ok(())
}
