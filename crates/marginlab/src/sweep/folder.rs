//! A folder of results, in which only marginlab's own files are replaced.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use marginlab_io::output::{TEMPORARY_PREFIX, cannot_write, signature, write};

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
