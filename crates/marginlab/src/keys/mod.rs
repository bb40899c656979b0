//! Typed keys and their values, as experiment files and flags give them.

mod values;

pub(crate) use values::{Checked, Count, Fault, List, Word, combinations, fault};
