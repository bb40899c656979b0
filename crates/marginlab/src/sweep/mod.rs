//! Runs experiments: jobs on rayon, a cache of finished ones, and shards.

mod cache;
mod columns;
pub(crate) mod folder;
mod jobs;
pub(crate) mod provenance;
pub(crate) mod publish;
mod record;
mod store;
mod trial;
mod workers;

use std::path::Path;
use std::str::FromStr;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub use record::{Details, Facts, Point, Record, Step};

use crate::experiment::{Cell, Experiment};
use crate::tables::Tables;
use cache::Cache;
use folder::Folder;
use jobs::Jobs;
use marginlab_io::text::{self, count, grouped};
use provenance::Provenance;
pub use {columns::fields, store::load};

/// One of several equal shares of the jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        parse()
            .filter(|shard| shard.index < shard.count)
            .ok_or("expected I/N with I from 0 to N − 1, such as 0/4")
    }
}

/// How to sweep.
#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct Mode {
    /// Check the files, and count the jobs and how many are cached; write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Compute every job again, whatever the cache holds
    #[arg(long)]
    pub fresh: bool,
    /// Compute only share I of N (I from 0) into the cache; a plain sweep then merges
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
}

/// Sweeps the experiments into `out`, on the current rayon pool. Calls `tell` with a line on each.
pub fn sweep(
    experiments: &[Experiment],
    out: &Path,
    mode: Mode,
    mut tell: impl FnMut(String),
) -> Result<()> {
    let mut grids = Vec::new();
    for (place, experiment) in experiments.iter().enumerate() {
        let name = &experiment.name;
        ensure!(
            !name.starts_with('.') && !name.is_empty(),
            "{}: an experiment's name cannot start with a dot\n  Rename the file.",
            experiment.path.display()
        );
        if let Some(twin) =
            experiments[..place].iter().find(|other| other.name.eq_ignore_ascii_case(name))
        {
            anyhow::bail!(
                "{} and {} would share the folder {name}\n  Rename one.",
                twin.path.display(),
                experiment.path.display()
            );
        }
        grids.push(experiment.cells(None)?);
        experiment.views(
            &Jobs::new(experiment, &grids[place], "").plan(),
            crate::report::Purpose::Plan,
        )?;
        publish::check_folder(&Folder(out.join(name)), experiment)?;
    }
    let root = Folder(out.to_owned());
    if !mode.dry_run {
        root.create_cache()?;
    }
    let build = cache::build()?;
    for (experiment, cells) in experiments.iter().zip(&grids) {
        let line = sweep_one(experiment, cells, &root, mode, build)
            .with_context(|| experiment.path.display().to_string())?;
        tell(format!("{}: {line}", text::one_line(&experiment.name)));
    }
    Ok(())
}

fn sweep_one(
    experiment: &Experiment,
    cells: &[Cell],
    root: &Folder,
    mode: Mode,
    build: u128,
) -> Result<String> {
    if experiment.timed && mode.shard.is_some() {
        return Ok("timed on one machine, so it is left to the merging sweep".to_owned());
    }
    let start = Instant::now();
    let provenance = Provenance::new(experiment, &root.0.join(&experiment.name));
    let machine = if experiment.timed { &provenance.cpu } else { "" };
    let jobs = Jobs::new(experiment, cells, &format!("{build} {machine}"));
    let cache = Cache::new(root.cache().join(&experiment.name), build);
    let earlier_logs = cache.logs();
    if !mode.fresh {
        jobs.recall(&cache);
    }
    let tasks = jobs.tasks(mode.shard);
    let (total, missing) = jobs.count(&tasks);
    let counts = format!(
        "{}, {} cached, {}",
        count(total, "job"),
        grouped(total - missing),
        grouped(missing)
    );
    if mode.dry_run {
        return Ok(format!("{counts} to compute"));
    }
    if missing > 0 {
        let ran = cache.start_log().and_then(|log| {
            workers::run(&experiment.name, &jobs, &tasks, Some(&log), experiment.timed)
        });
        ran.map_err(|error| {
            anyhow::anyhow!(
                "{error:#}\n  The runs that were finished are kept: sweep again to go on."
            )
        })?;
    }
    if mode.shard.is_some() {
        return Ok(format!(
            "{counts} computed in {:.1} s, into the cache",
            start.elapsed().as_secs_f64()
        ));
    }

    let tables = jobs.into_tables();
    let _lock = root.lock()?;
    let page = publish::publish(
        &Folder::create(&root.0.join(&experiment.name))?,
        experiment,
        tables,
        &provenance,
    )?;
    publish::index(root)?;
    earlier_logs
        .iter()
        .filter(|log| mode.fresh || !cache.is_current(log))
        .for_each(|log| Cache::discard(log));
    Ok(format!(
        "{counts} computed in {:.1} s; see {}",
        start.elapsed().as_secs_f64(),
        page.display()
    ))
}

/// Runs every job of an experiment, with no cache.
///
/// ```
/// use marginlab::experiment::Experiment;
/// use marginlab::tables::Name;
///
/// let text = "[data]\ngenerator = 'hadamard'\ndimension = 15\n[[algorithm]]\nkind = 'pla'";
/// let experiment = Experiment::parse("tight.toml".as_ref(), text.to_owned())?;
/// let tables = marginlab::sweep::compute(&experiment, &experiment.cells(None)?)?;
/// assert_eq!(tables[Name::Runs].column("updates").number(0), 16.0);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub fn compute(experiment: &Experiment, cells: &[Cell]) -> Result<Tables> {
    let jobs = Jobs::new(experiment, cells, "");
    workers::run(&experiment.name, &jobs, &jobs.tasks(None), None, experiment.timed)?;
    Ok(jobs.into_tables())
}
