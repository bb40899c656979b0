//! The usual labels, which are two numbers and need no sorting.

use numpy::prelude::*;
use numpy::{Element, PyArray1, PyUntypedArray};
use pyo3::prelude::*;

/// The distinct labels in sorted order, and each row's place among them.
type Classes<'py> = (Bound<'py, PyAny>, Bound<'py, PyArray1<u32>>);

/// The classes, if the labels are two finite numbers in a contiguous array of a common type.
#[pyfunction]
pub fn two_classes<'py>(labels: &Bound<'py, PyAny>) -> Option<Classes<'py>> {
    let dtype = labels.cast_exact::<PyUntypedArray>().ok()?.dtype();
    match (dtype.kind(), dtype.itemsize()) {
        (b'f', 8) => of_type(labels, f64::is_finite),
        (b'f', 4) => of_type(labels, f32::is_finite),
        (b'i', 8) => of_type(labels, |_: i64| true),
        (b'i', 4) => of_type(labels, |_: i32| true),
        (b'i', 1) => of_type(labels, |_: i8| true),
        (b'u', 1) => of_type(labels, |_: u8| true),
        (b'b', 1) => of_type(labels, |_: bool| true),
        _ => None,
    }
}

fn of_type<'py, T: Element + Copy + PartialOrd>(
    labels: &Bound<'py, PyAny>,
    is_finite: impl Fn(T) -> bool,
) -> Option<Classes<'py>> {
    let (py, labels) = (labels.py(), labels.cast::<PyArray1<T>>().ok()?.try_readonly().ok()?);
    let labels = labels.as_slice().ok()?;
    let first = *labels.first()?;
    let other = *labels.iter().find(|&&label| label != first)?;
    let (low, high) = if first < other { (first, other) } else { (other, first) };
    let mut are_two = is_finite(low) && is_finite(high);
    let numbers = Vec::from_iter(labels.iter().map(|&label| {
        are_two &= (label == low) | (label == high);
        u32::from(label == high)
    }));
    are_two.then(|| ([low, high].to_pyarray(py).into_any(), numbers.into_pyarray(py)))
}
