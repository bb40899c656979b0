//! An experiment's jobs: one for each data set and algorithm setting, with its result once known.

use std::sync::OnceLock;

use anyhow::{Context, Result};
use foldhash::HashMap;
use marginlab_core::theory::Novikoff;
use xxhash_rust::xxh3::xxh3_128;

use super::cache::Cache;
use super::columns::{self, Run};
use super::trial::{Drawn, Trial};
use super::{Record, Shard};
use crate::experiment::{Cell, Experiment};
use crate::tables::Tables;

/// A cell with what its jobs share.
struct Block<'a> {
    cell: &'a Cell,
    base_seed: u64,
    fingerprint: u128,
    /// The settings that run on it.
    settings: Vec<usize>,
    first_job: usize,
    novikoff: OnceLock<Box<Novikoff>>,
}

/// One data set: the unit of work, since its jobs share the rows.
#[derive(Clone, Copy)]
pub(super) struct Task {
    block: u32,
    trial: u32,
}

#[derive(Clone, Copy)]
struct Job {
    number: usize,
    task: Task,
    setting: usize,
}

pub(super) struct Jobs<'a> {
    experiment: &'a Experiment,
    blocks: Vec<Block<'a>>,
    /// For each setting, a hash of it and of the program.
    fingerprints: Vec<u128>,
    draws_points: bool,
    records: Vec<OnceLock<Record>>,
}

impl<'a> Jobs<'a> {
    /// `context` is whatever else the results depend on.
    pub fn new(experiment: &'a Experiment, cells: &'a [Cell], context: &str) -> Self {
        let mut count = 0;
        let blocks = Vec::from_iter(cells.iter().map(|cell| {
            let settings = Vec::from_iter(
                (0..experiment.settings.len())
                    .filter(|&setting| experiment.settings[setting].runs_on(cell)),
            );
            let first_job = count;
            count += settings.len() * cell.trials as usize;
            let (base_seed, fingerprint) =
                (cell.base_seed(experiment.seed), cell.fingerprint(experiment.seed));
            Block { cell, base_seed, fingerprint, settings, first_job, novikoff: OnceLock::new() }
        }));
        let described = experiment.settings.iter().map(|setting| {
            format!("{context} {} {} {:?}", setting.learner.name(), setting.seed, setting.trace)
        });
        Self {
            experiment,
            blocks,
            fingerprints: described.map(|text| xxh3_128(text.as_bytes())).collect(),
            draws_points: experiment.draws_points(),
            records: (0..count).map(|_| OnceLock::new()).collect(),
        }
    }

    fn tasks_of(&self, block: usize) -> impl Iterator<Item = Task> + use<> {
        (0..self.blocks[block].cell.trials).map(move |trial| Task { block: block as u32, trial })
    }

    /// In the order of the table.
    fn all(&self) -> impl Iterator<Item = Job> {
        (0..self.blocks.len())
            .flat_map(|block| self.tasks_of(block))
            .flat_map(|task| self.jobs_of(task))
    }

    fn jobs_of(&self, task: Task) -> impl Iterator<Item = Job> {
        let block = &self.blocks[task.block as usize];
        let first = block.first_job + task.trial as usize * block.settings.len();
        (first..).zip(&block.settings).map(move |(number, &setting)| Job { number, task, setting })
    }

    fn missing(&self, task: Task) -> impl Iterator<Item = Job> {
        self.jobs_of(task).filter(|job| self.records[job.number].get().is_none())
    }

    /// The number of jobs in these tasks, and how many of them have no result yet.
    pub fn count(&self, tasks: &[Task]) -> (usize, usize) {
        let sum = |count: &dyn Fn(Task) -> usize| tasks.iter().map(|&task| count(task)).sum();
        (sum(&|task| self.jobs_of(task).count()), sum(&|task| self.missing(task).count()))
    }

    /// The tasks, the likely long ones first. Dealing them out in that order balances the shards.
    pub fn tasks(&self, shard: Option<Shard>) -> Vec<Task> {
        let cost = |block: &usize| {
            let cell = self.blocks[*block].cell;
            let (rows, dimension) = cell.shape();
            (rows * (dimension + 8)) as f64
                / cell.margin().map_or(1.0, |margin| margin.max(1e-6).sqrt())
        };
        let mut order = Vec::from_iter(0..self.blocks.len());
        order.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
        let Shard { index, count } = shard.unwrap_or(Shard { index: 0, count: 1 });
        order
            .into_iter()
            .flat_map(|block| self.tasks_of(block))
            .skip(index)
            .step_by(count)
            .collect()
    }

    fn draws(&self, task: Task) -> bool {
        self.draws_points && task.trial == 0 && self.blocks[task.block as usize].cell.shape().1 == 2
    }

    /// A hash of everything that a job's result depends on.
    fn key(&self, job: Job) -> u128 {
        let trial = u128::from(job.task.trial) << 1 | u128::from(self.draws(job.task));
        let parts = [
            self.blocks[job.task.block as usize].fingerprint,
            self.fingerprints[job.setting],
            trial,
        ];
        xxh3_128(parts.map(u128::to_le_bytes).as_flattened())
    }

    /// Takes the results that the cache has.
    pub fn recall(&self, cache: &Cache) {
        let logs = Vec::from_iter(cache.logs().into_iter().filter(|log| cache.is_current(log)));
        if logs.is_empty() {
            return;
        }
        let (mut numbers, mut twins) =
            (HashMap::with_capacity_and_hasher(self.records.len(), Default::default()), Vec::new());
        for job in self.all() {
            // Two parts may ask for the very same run.
            twins.extend(
                numbers.insert(self.key(job), job.number).map(|earlier| (earlier, job.number)),
            );
        }
        for log in logs {
            Cache::replay(&log, |key, record| {
                if let Some(&number) = numbers.get(&key) {
                    self.records[number].get_or_init(|| record);
                }
            });
        }
        for (earlier, later) in twins.into_iter().rev() {
            if let Some(record) = self.records[later].get() {
                self.records[earlier].get_or_init(|| record.clone());
            }
        }
    }

    /// Computes a task's missing jobs, and hands each to `finished` with its key.
    pub fn run(
        &self,
        task: Task,
        mut finished: impl FnMut(u128, &Record) -> Result<()>,
    ) -> Result<()> {
        if self.missing(task).next().is_none() {
            return Ok(());
        }
        let block = &self.blocks[task.block as usize];
        let drawn = Drawn::new(block.cell, block.base_seed, task.trial)?;
        let trial = Trial::new(&drawn, &block.novikoff)?;
        for job in self.missing(task) {
            let setting = &self.experiment.settings[job.setting];
            let which = || {
                format!(
                    "{}, trial {} with seed {}",
                    setting.name,
                    task.trial,
                    Cell::seed(block.base_seed, task.trial)
                )
            };
            let record = trial.run(setting, self.draws(task)).with_context(which)?;
            finished(self.key(job), self.records[job.number].get_or_init(|| record))?;
        }
        Ok(())
    }

    /// A row for each cell and setting, before any has run.
    pub fn plan(&self) -> Tables {
        let jobs = Vec::from_iter(self.all().filter(|job| job.task.trial == 0));
        let records = Vec::from_iter(jobs.iter().map(|job| {
            Record::planned(
                self.blocks[job.task.block as usize].cell,
                &self.experiment.settings[job.setting],
                self.draws(job.task),
            )
        }));
        let runs = jobs.iter().zip(&records).map(|(job, record)| Run {
            experiment: &self.experiment.name,
            cell: self.blocks[job.task.block as usize].cell,
            setting: &self.experiment.settings[job.setting],
            trial: 0,
            record,
            step: None,
            point: None,
        });
        columns::tables(&Vec::from_iter(runs), &self.experiment.legend())
    }

    /// The tables of the jobs that have results.
    pub fn into_tables(self) -> Tables {
        let runs = self.all().filter_map(|job| {
            Some(Run {
                experiment: &self.experiment.name,
                cell: self.blocks[job.task.block as usize].cell,
                setting: &self.experiment.settings[job.setting],
                trial: job.task.trial,
                record: self.records[job.number].get()?,
                step: None,
                point: None,
            })
        });
        columns::tables(&Vec::from_iter(runs), &self.experiment.legend())
    }
}
