//! Writing files: each is whole or absent, and in a results folder only our own are replaced.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// The version of every stored format: tables, experiment files and models.
pub const FORMAT: u64 = 1;

const TEMPORARY_PREFIX: &str = ".marginlab-partial-";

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

/// Whether the file holds its signature, near its start or its end.
fn is_ours(path: &Path) -> bool {
    const REACH: u64 = 1 << 16;
    let ends = || {
        let (mut file, mut ends) = (File::open(path)?, Vec::new());
        Read::by_ref(&mut file).take(REACH).read_to_end(&mut ends)?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(REACH)))?;
        file.read_to_end(&mut ends)?;
        io::Result::Ok(ends)
    };
    let signature = signature(&path.file_name().unwrap_or_default().to_string_lossy());
    path.is_file()
        && ends().is_ok_and(|ends| memchr::memmem::find(&ends, signature.as_bytes()).is_some())
}

/// A folder of results, which may hold users' own files too.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn create(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).with_context(|| cannot_write(path))?;
        Ok(Self(path.to_owned()))
    }

    /// Whether writing `name` would replace nothing of the user's.
    fn is_free(&self, name: &str) -> bool {
        let path = self.0.join(name);
        path.symlink_metadata().is_err() || is_ours(&path)
    }

    /// Refuses a name that a user's file has.
    pub fn claim(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        ensure!(
            self.is_free(name),
            "{} was not written by marginlab, which will not replace it\n  Move it, or choose \
             another --out.",
            path.display()
        );
        Ok(path)
    }

    /// `name`, or, if a user's file has it, the same with `.marginlab` before the extension.
    pub fn free_name(&self, name: &str) -> String {
        let other = name.replacen('.', ".marginlab.", 1);
        if self.is_free(name) { name.to_owned() } else { other }
    }

    /// The contents must hold the [`signature`] of `name`.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write(&self.claim(name)?, bytes)
    }

    /// Removes our own files that are not `current`, and what interrupted writes left behind.
    pub fn tidy(&self, current: impl Fn(&str) -> bool) -> Result<()> {
        for entry in fs::read_dir(&self.0)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(TEMPORARY_PREFIX) || (!current(&name) && is_ours(&entry.path())) {
                fs::remove_file(entry.path()).with_context(|| cannot_write(&entry.path()))?;
            }
        }
        Ok(())
    }

    /// The folder for what git is to ignore: the cache and the lock.
    pub fn cache(&self) -> PathBuf {
        self.0.join(".cache")
    }

    /// Creates the cache's folder, and makes git ignore it wherever it is.
    pub fn create_cache(&self) -> Result<PathBuf> {
        let cache = Self::create(&self.cache())?.0;
        let ignore = cache.join(".gitignore");
        if !ignore.exists() {
            write(&ignore, b"*\n")?;
        }
        Ok(cache)
    }

    /// Waits until no other process is writing here. The lock ends when the file is dropped.
    pub fn lock(&self) -> Result<File> {
        let path = self.create_cache()?.join("lock");
        let file = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .with_context(|| cannot_write(&path))?;
        file.lock().with_context(|| format!("cannot lock {}", path.display()))?;
        Ok(file)
    }
}
