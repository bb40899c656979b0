//! The `marginlab` command.

use std::process::ExitCode;

use clap::Parser;
use marginlab::commands::{Cli, failure, memory};

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> ExitCode {
    marginlab_io::panics::hush_expected_panics();
    Cli::parse().run().map_or_else(|error| failure::report(&error), |()| ExitCode::SUCCESS)
}
