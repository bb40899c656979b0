//! The `marginlab` command.

use marginlab::Registry;
use marginlab::commands::memory::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    marginlab::main(Registry::default())
}
