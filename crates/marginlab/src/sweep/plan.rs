//! An experiment with its grid expanded and its views checked: all that can be refused before the work.

use std::path::{Path, PathBuf};

use anyhow::Result;
use marginlab_io::input::Training;

use super::builder::{Builder, KeptPlanes};
use super::columns::Run;
use super::folder::Folder;
use super::jobs::{self, Jobs};
use super::record::Record;
use super::wanted::Wanted;
use super::{Watcher, derived, publish, workers};
use crate::experiment::{Cell, Experiment};
use crate::report::{Purpose, Views};
use crate::tables::{Name, Tables};

/// An experiment that is ready to run.
///
/// ```
/// use marginlab::Registry;
/// use marginlab::experiment::Experiment;
/// use marginlab::sweep::{Plan, Silent};
/// use marginlab::tables::Name;
///
/// let text = "[data]\ngenerator = 'hadamard'\ndimension = 15\n[[algorithm]]\nkind = 'pla'";
/// let experiment = Experiment::parse("tight.toml".as_ref(), text.to_owned(), &Registry::default())?;
/// let tables = Plan::new(&experiment, None, &Silent)?.compute(&Silent)?.tables;
/// assert_eq!(tables[Name::Runs].column("updates").number(0), 16.0);
/// # Ok::<(), anyhow::Error>(())
/// ```
pub struct Plan<'a> {
    pub(super) experiment: &'a Experiment,
    pub(super) cells: Vec<Cell>,
    /// What it reports.
    pub views: Views,
    pub(crate) wanted: Wanted,
}

/// The tables of an experiment's runs.
pub struct Computed {
    /// The tables.
    pub tables: Tables,
    /// The planes, if the experiment keeps them.
    pub planes: Option<KeptPlanes>,
    /// How many runs failed, with the first one's message, if any did.
    pub failures: Option<String>,
}

impl<'a> Plan<'a> {
    /// Expands the grid and reads any data files, of which the first may be `preloaded`.
    pub fn new(
        experiment: &'a Experiment,
        preloaded: Option<Training>,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        let mut notices = Vec::new();
        let cells = experiment.cells(preloaded, &mut notices)?;
        let schema = jobs::schema(experiment, &cells);
        schema.check_measures()?;
        notices.extend(schema.renamed());
        notices.iter().for_each(|notice| watcher.notice(notice));
        let outline = &experiment.outline;
        let views = if outline.has_views() {
            outline.views(&planned(experiment, &cells), Purpose::Plan)?
        } else {
            Views::default()
        };
        let wanted = Wanted::new(experiment, |column| is_named(&views, column));
        Ok(Self { experiment, cells, views, wanted })
    }

    /// Runs every job on the current rayon pool, with no cache.
    pub fn compute(&self, watcher: &dyn Watcher) -> Result<Computed> {
        let (outline, jobs) =
            (&self.experiment.outline, Jobs::new(self.experiment, &self.cells, &self.wanted, ""));
        workers::run(&outline.name, &jobs, &jobs.tasks(None), &[], outline.timed, watcher)?;
        Ok(Computed {
            failures: super::failures(&jobs),
            planes: jobs.planes(),
            tables: jobs.into_tables(),
        })
    }

    /// Refuses a folder in which [`Self::publish`] would replace a user's file or other results.
    pub fn check_folder(&self, folder: &Path) -> Result<()> {
        publish::check_folder(&Folder(folder.to_owned()), self)
    }

    /// Writes the tables and their report into a folder of their own, as made by `command`. Returns
    /// the report's path.
    pub fn publish(
        &self,
        tables: Tables,
        folder: &Path,
        command: String,
        watcher: &dyn Watcher,
    ) -> Result<PathBuf> {
        let folder = Folder::create(folder)?;
        let _lock = folder.lock()?;
        publish::publish(&folder, self, tables, None, command, watcher)
    }
}

/// Whether a figure, a finding or the summary uses a column, itself or through a derived one.
fn is_named(views: &Views, column: &str) -> bool {
    let uses = |column: &str| {
        views.figures.iter().any(|figure| figure.uses(column))
            || views.findings.iter().any(|finding| finding.uses(column))
            || views.summary.iter().any(|summary| summary.uses(column))
    };
    let mut derived =
        Name::ALL.into_iter().flat_map(derived::of).map(|definition| definition.field);
    uses(column)
        || derived.any(|field| {
            field.derivation.is_some_and(|own| own.from.contains(&column)) && uses(&field.name)
        })
}

/// A row for each cell and setting, before any has run.
fn planned(experiment: &Experiment, cells: &[Cell]) -> Tables {
    let draws_points = experiment.outline.draws_points();
    let mut records = Vec::new();
    for ((cell_place, cell), settings) in (0..).zip(cells).zip(jobs::settings_of(experiment, cells))
    {
        records.extend(settings.iter().map(|&place| {
            let setting = &experiment.settings[place as usize];
            (
                cell,
                setting,
                (cell_place, place),
                Record::planned(
                    cell,
                    setting,
                    experiment.registry.measures(),
                    draws_points && jobs::is_drawable(cell),
                ),
            )
        }));
    }
    let runs = records.iter().map(|&(cell, setting, places, ref record)| Run {
        cell,
        setting,
        places,
        trial: 0,
        record,
        step: None,
        point: None,
        plane: None,
    });
    let mut builder = Builder::new(jobs::schema(experiment, cells), records.len());
    builder.add(&Vec::from_iter(runs));
    builder.finish()
}
