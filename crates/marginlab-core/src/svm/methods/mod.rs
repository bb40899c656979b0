//! The four methods. Each takes a problem, perhaps a point to start from, and a tolerance, and
//! returns its best point. None knows of another.

pub(super) mod active_set;
pub(super) mod coordinate;
pub(super) mod interior;
pub(super) mod newton;
