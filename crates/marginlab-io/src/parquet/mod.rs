//! Parquet files, as plain columns. All use of polars is here.

mod read;
mod write;

pub use read::File;
pub(crate) use read::Stored;
pub use write::write;
