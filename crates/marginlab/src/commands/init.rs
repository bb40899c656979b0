use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use marginlab_io::output;

/// The crate's `experiments` is a link to the repository's, so each file exists once.
macro_rules! standard {
    ($($name:literal),* $(,)?) => {
        [$((concat!($name, ".toml"), include_str!(concat!("../../experiments/", $name, ".toml")))),*]
    };
}

const EXPERIMENTS: [(&str, &str); 8] = standard![
    "capacity",
    "convergence-bound",
    "max-margin",
    "noise-kinds",
    "pocket-budget",
    "pocket-vs-svm",
    "proof-trace",
    "worst-case"
];

pub(super) fn run(dir: &Path, out: &mut dyn Write) -> Result<()> {
    let folder = dir.join("experiments");
    std::fs::create_dir_all(&folder).with_context(|| output::cannot_write(&folder))?;
    for (name, text) in EXPERIMENTS {
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() {
            writeln!(out, "kept  {}", path.display())?;
        } else {
            output::write(&path, text.as_bytes())?;
            writeln!(out, "wrote {}", path.display())?;
        }
    }
    Ok(())
}
