//! Parquet files, as plain columns. All use of polars is here.

mod read;
mod values;
mod write;

pub use read::File;
pub(crate) use read::Stored;
pub(crate) use values::Decoded;
pub use write::{write, write_with_lists};
