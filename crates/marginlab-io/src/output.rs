//! Writing files: each is whole or absent, and in a results folder only our own are replaced.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// The version of every stored format: tables, experiment files and models.
pub const FORMAT: u64 = 1;

/// How the name of a file begins until it is complete.
pub const TEMPORARY_PREFIX: &str = ".marginlab-partial-";

/// Refuses a format that this version does not know.
pub fn check_format(found: u64) -> Result<()> {
    ensure!(
        found <= FORMAT,
        "it has format {found}, from a newer marginlab; this one reads up to format {FORMAT}\n  \
         Upgrade marginlab to open it."
    );
    Ok(())
}

/// A file that appears under its name only when it is complete. Creating one before the work
/// begins finds an unwritable path early.
pub struct Pending {
    path: PathBuf,
    /// None for a device or a pipe, which a rename would replace.
    temporary: Option<NamedTempFile>,
}

impl Pending {
    pub fn create(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "{} is a folder; name a file", path.display());
        let path = path.to_owned();
        if path.exists() && !path.is_file() {
            return Ok(Self { path, temporary: None });
        }
        // Opened like any other file, so that it gets the usual permissions.
        let temporary = tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .make_in(folder_of(&path), |path| File::create_new(path));
        Ok(Self { temporary: Some(temporary.with_context(|| cannot_write(&path))?), path })
    }

    pub fn finish(self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let fill = |file: &File| {
            let mut out = BufWriter::with_capacity(1 << 16, file);
            write(&mut out)?;
            anyhow::Ok(out.flush()?)
        };
        let written = match self.temporary {
            Some(file) => fill(file.as_file()).and_then(|()| {
                Ok(file.persist(&self.path).map(drop).map_err(|failure| failure.error)?)
            }),
            None => File::create(&self.path).map_err(Into::into).and_then(|file| fill(&file)),
        };
        written.with_context(|| cannot_write(&self.path))
    }
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Pending::create(path)?.finish(|out| Ok(out.write_all(bytes)?))
}

/// The words by which marginlab knows a file of its own. They name the file, so a copy that a user
/// keeps under another name is the user's.
pub fn signature(name: &str) -> String {
    format!("Written by marginlab as {name}, which it will replace.")
}
