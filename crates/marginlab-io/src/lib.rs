//! Files in and out of marginlab: users' data files as rows of features, parquet, and writing that
//! loses nothing. Nothing here prints; what was assumed on the way is returned as notices.

mod column;
pub mod input;
pub mod output;
pub mod panics;
pub mod parquet;
pub mod text;

pub use column::{Column, Numeric};
