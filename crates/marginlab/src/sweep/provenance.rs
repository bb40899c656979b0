//! What made a folder of results.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::experiment::Experiment;
use marginlab_io::output::{self, FORMAT};

pub(super) const FILE: &str = "provenance.json";

/// The contents of `provenance.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    note: String,
    format: u64,
    /// The version of marginlab.
    pub version: String,
    /// The processor's name.
    pub cpu: String,
    /// The threads that ran jobs.
    pub threads: usize,
    /// The way from the results' folder to the file that they came from.
    pub source: PathBuf,
    /// The command that repeats them.
    pub command: String,
}

impl Provenance {
    /// Of a sweep of `experiment` into `folder`, here and now.
    pub fn new(experiment: &Experiment, folder: &Path) -> Self {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        Self {
            note: output::signature(FILE),
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            cpu: system
                .cpus()
                .first()
                .map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim())
                .to_owned(),
            threads: if experiment.timed { 1 } else { rayon::current_num_threads() },
            source: way(folder, &experiment.path),
            command: command_line([
                "marginlab",
                "sweep",
                &way(Path::new("."), &experiment.path).to_string_lossy(),
            ]),
        }
    }

    /// Reads a folder's.
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let read = || {
            let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&path)?)?;
            output::check_format(json["format"].as_u64().unwrap_or(FORMAT))?;
            anyhow::Ok(serde_json::from_value(json)?)
        };
        read().with_context(|| path.display().to_string())
    }
}

/// The relative path from a folder to a file. It stays right when both move together.
pub(crate) fn way(from: &Path, to: &Path) -> PathBuf {
    let [from, target] = [from, to].map(resolved);
    pathdiff::diff_paths(&target, from).unwrap_or(target)
}

/// The path without links or `..`, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = absolute.ancestors().find_map(|start| {
        Some(
            start
                .canonicalize()
                .ok()?
                .components()
                .chain(absolute.strip_prefix(start).ok()?.components())
                .collect(),
        )
    });
    real.unwrap_or(absolute)
}

/// The words, quoted so that a shell takes each as it is.
pub(crate) fn command_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words = Vec::from_iter(words.into_iter().map(marginlab_io::text::one_line));
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
