use crate::data::{LARGEST_VALUE, MAX_FEATURES, MAX_VALUES, SMALLEST_SCALE};

/// Why a data set or a parameter was refused. Rows and features count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    #[error("there are no rows")]
    NoRows,
    #[error("expected {expected} values, found {found}")]
    Shape { expected: usize, found: usize },
    #[error("{0} features are more than the limit of {MAX_FEATURES}")]
    TooManyFeatures(usize),
    #[error("{0} values are more than the limit of {MAX_VALUES} in one data set")]
    TooManyValues(usize),
    #[error("the indices of sparse row {row} must rise and stay below {features}")]
    Indices { row: usize, features: usize },
    #[error(
        "row {row}, feature {feature}: {value:e} is not a finite number within ±{LARGEST_VALUE:e}"
    )]
    Value { row: usize, feature: usize, value: f64 },
    #[error(
        "the largest value is {0:e}; below {SMALLEST_SCALE:e} squares underflow, so rescale the \
         data"
    )]
    TooSmall(f64),
    #[error("row {row}: a weight must be a finite number of at least 0, not {weight:?}")]
    Weight { row: usize, weight: f64 },
    #[error("every row has weight zero")]
    NoWeight,
    #[error(
        "degree {degree} on {features} features gives more than the limit of {MAX_FEATURES} \
         monomials, so lower the degree"
    )]
    TooManyMonomials { features: usize, degree: usize },
    #[error(
        "the fewest errors can be found on one or two features, not {0}: the problem is NP-hard, \
         and each further feature multiplies the time by the number of rows; pocket approximates it"
    )]
    NotPlanar(usize),
    #[error("order must be cyclic or shuffled, since the others make no passes to average over")]
    OrderWithoutPasses,
    #[error("{name} must be {allowed}, not {value:?}")]
    Parameter { name: &'static str, value: f64, allowed: &'static str },
}

/// Passes a parameter that is `valid`, and otherwise says what is `allowed`.
pub(crate) fn require(
    valid: bool,
    name: &'static str,
    value: f64,
    allowed: &'static str,
) -> Result<f64, Error> {
    let refusal = Error::Parameter { name, value, allowed };
    valid.then_some(value).ok_or(refusal)
}
