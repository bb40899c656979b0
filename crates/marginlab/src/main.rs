//! The `marginlab` command.

use std::process::ExitCode;

use clap::Parser;
use marginlab::commands::Cli;
use marginlab::{failure, memory};

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> ExitCode {
    failure::hush_expected_panics();
    Cli::parse().run().map_or_else(|error| failure::report(&error), |()| ExitCode::SUCCESS)
}
