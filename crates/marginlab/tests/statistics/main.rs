//! Estimates against plain recomputations, and intervals and verdicts against simulations.

#[path = "../common/mod.rs"]
mod common;
mod error_rates;
mod invented;
mod recomputed;
mod sweeps;
