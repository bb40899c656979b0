//! Figures, read back from their files.

#[path = "../common/mod.rs"]
mod common;
mod paper;
mod picture;
mod rows;
mod truth;
mod updates;
