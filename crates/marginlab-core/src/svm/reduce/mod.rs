//! Reductions: smaller or better-conditioned problems with the same answer. Each is handed the
//! method that is to solve its problem, and turns the result back.

pub(super) mod centring;
pub(super) mod overlap;
pub(super) mod row_space;
pub(super) mod scaling;
pub(super) mod working_set;
