//! An experiment's tables, on disk and in memory.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Deserialize;

use super::schema::{self, Run};
use super::{Column, Table};
use crate::output::{self, FORMAT, Folder, Pending};
use crate::parquet;

const FORMAT_KEY: &str = "marginlab.format";

/// Which table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Name {
    /// One row for each data set and algorithm setting.
    #[default]
    Runs,
    /// One row for each recorded update.
    Trace,
    /// One row for each training row of a two-dimensional run that is drawn.
    Points,
}

impl Name {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Runs, Self::Trace, Self::Points];

    /// Its file in an experiment's folder.
    pub fn file(self) -> &'static str {
        ["runs.parquet", "trace.parquet", "points.parquet"][self as usize]
    }
}

/// An experiment's tables. One that was not recorded has its columns and no rows.
#[derive(Clone, Debug)]
pub struct Tables([Table; 3]);

impl std::ops::Index<Name> for Tables {
    type Output = Table;

    fn index(&self, name: Name) -> &Table {
        &self.0[name as usize]
    }
}

impl Tables {
    /// The tables of finished runs.
    pub fn gather(runs: &[Run]) -> Self {
        let detailed = || runs.iter().filter_map(|run| Some((run, run.record.details.as_deref()?)));
        let steps = detailed().flat_map(|(run, details)| {
            details.steps.iter().map(|step| Run { step: Some(step), ..*run })
        });
        let points = detailed().flat_map(|(run, details)| {
            details.points.iter().map(|point| Run { point: Some(point), ..*run })
        });
        Self([
            gather(Name::Runs, runs),
            gather(Name::Trace, &Vec::from_iter(steps)),
            gather(Name::Points, &Vec::from_iter(points)),
        ])
    }

    /// Reads the tables in an experiment's folder.
    pub fn load(folder: &Path) -> Result<Self> {
        let [runs, trace, points] = Name::ALL.map(|name| {
            let path = folder.join(name.file());
            if name != Name::Runs && !path.exists() {
                return Ok(gather(name, &[]));
            }
            load(name, &path).with_context(|| path.display().to_string())
        });
        Ok(Self([runs?, trace?, points?]))
    }

    /// Writes the tables that have rows, and returns their files' names.
    pub(crate) fn save(&self, folder: &Folder) -> Result<Vec<&'static str>> {
        let names = Name::ALL.into_iter().rev().filter(|&name| self[name].rows() > 0);
        let save = |name: Name| {
            let notes = [
                (FORMAT_KEY, FORMAT.to_string()),
                ("marginlab.note", output::signature(name.file())),
            ];
            let notes = notes.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
            Pending::create(&folder.claim(name.file())?)?
                .finish(|out| parquet::write(&self[name], notes, out))?;
            Ok(name.file())
        };
        names.map(save).collect()
    }

    /// Adds those of the `wanted` columns that are computed from others.
    pub fn derive(&mut self, wanted: impl Fn(&str) -> bool) {
        for (table, name) in self.0.iter_mut().zip(Name::ALL) {
            for field in schema::fields(name).filter(|field| wanted(field.name)) {
                if let Some(column) = field.derive(table) {
                    table.insert(field.name, column);
                }
            }
        }
    }
}

fn gather(name: Name, runs: &[Run]) -> Table {
    let fields = Vec::from_iter(schema::fields(name));
    let columns: Vec<_> =
        fields.par_iter().filter_map(|field| Some((field.name, field.gather(runs)?))).collect();
    let mut table = Table::new(runs.len());
    columns.into_iter().for_each(|(name, column)| table.insert(name, column));
    table
}

fn load(name: Name, path: &Path) -> Result<Table> {
    let bytes = std::fs::read(path)?;
    let file = parquet::File::open(&bytes)?;
    for (_, format) in file.notes.iter().filter(|(key, _)| key == FORMAT_KEY) {
        output::check_format(format.parse().context("its format is not a number")?)?;
    }
    let table = file.read()?;
    for field in schema::fields(name).filter(|field| field.is_stored()) {
        let column =
            table.columns().find(|(name, _)| *name == field.name).map(|(_, column)| column);
        let fits = column
            .is_some_and(|column| matches!(column, Column::Numbers(..)) || !field.is_numeric());
        ensure!(
            fits,
            "its column {} is missing or has the wrong type\n  Run the sweep again.",
            field.name
        );
    }
    Ok(table)
}
