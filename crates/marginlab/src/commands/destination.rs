//! Files that a command is asked to write. Only marginlab's own are replaced unasked.

use std::path::Path;

use anyhow::{Result, ensure};
use marginlab_io::output::Pending;

/// A file to write, by the flag that names it.
pub(super) struct Destination<'a> {
    pub flag: &'static str,
    pub path: &'a Path,
    /// What a file of marginlab's there would be, as in "a file that is no …".
    pub kind: &'static str,
}

impl Destination<'_> {
    /// Refuses, before the work, a path that cannot be written or that holds something of the user's.
    pub fn check(
        &self,
        inputs: &[&Path],
        force: bool,
        is_ours: impl FnOnce(&Path) -> bool,
    ) -> Result<()> {
        let Self { flag, path, kind } = *self;
        ensure!(path.as_os_str() != "-", "{flag} needs the name of a file");
        let is_input = |target| {
            inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target))
        };
        ensure!(
            !path.canonicalize().is_ok_and(is_input),
            "{flag} {} would replace the data\n  Name another file.",
            path.display()
        );
        let holds_something = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        ensure!(
            force || !holds_something || is_ours(path),
            "{flag} {} would replace a file that is no {kind}\n  Name another file, or replace it with --force.",
            path.display()
        );
        Pending::create(path).map(drop)
    }
}
