//! Times the reading of a file for the comparison with peers, with the command's allocator.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use marginlab_io::input::{self, Options};
use serde_json::json;

#[global_allocator]
static ALLOCATOR: marginlab::commands::memory::Allocator = marginlab::commands::memory::Allocator;

/// Prints, as JSON, the seconds of one reading and what it found, for each line on standard input.
fn main() -> Result<()> {
    let file = PathBuf::from(std::env::args_os().nth(1).context("usage: measure FILE")?);
    for line in std::io::stdin().lines() {
        line?;
        let start = Instant::now();
        let matrix = input::read_training(&file, &Options::default())?.examples.matrix;
        let seconds = start.elapsed().as_secs_f64();
        let values = (0..matrix.rows()).flat_map(|row| matrix.row(row).values());
        let sum: f64 = values.map(|value| value.abs()).sum();
        println!("{}", json!({ "seconds": seconds, "rows": matrix.rows(), "sum": sum }));
    }
    Ok(())
}
