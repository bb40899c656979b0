use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::experiment::Experiment;
use crate::sweep::{self, Mode};

/// More threads than this can only be a slip of the finger.
const MAX_THREADS: usize = 1024;

#[derive(clap::Args, Debug)]
pub(super) struct Sweep {
    /// Experiment files [default: experiments/*.toml]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where the results and the cache go
    #[arg(long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    /// How many jobs run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    mode: Mode,
}

impl Sweep {
    pub fn run(mut self, out: &mut (dyn Write + Send)) -> Result<()> {
        if self.files.is_empty() {
            let entries = std::fs::read_dir("experiments")
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            self.files = entries
                .filter(|path| {
                    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
                })
                .collect();
            self.files.sort();
            ensure!(
                !self.files.is_empty(),
                "there is no experiments/*.toml here\n  Name an experiment file, or write the \
                 standard ones with `marginlab init`."
            );
        }
        let experiments =
            self.files.iter().map(|path| Experiment::load(path)).collect::<Result<Vec<_>>>()?;
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        ensure!(threads <= MAX_THREADS, "--threads can be at most {MAX_THREADS}");
        // A reader that has gone away is no reason to leave the sweep unfinished.
        let tell = |line| drop(writeln!(out, "{line}").and_then(|()| out.flush()));
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?
            .install(|| sweep::sweep(&experiments, &self.out, self.mode, tell))
    }
}
