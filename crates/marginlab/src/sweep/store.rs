//! An experiment's tables on disk.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use marginlab_io::output::{self, FORMAT, Pending};
use marginlab_io::parquet;

use super::columns::fields;
use super::folder::Folder;
use crate::tables::{Legend, Name, Table, Tables};

const FORMAT_KEY: &str = "marginlab.format";

/// Reads the tables in an experiment's folder.
pub fn load(folder: &Path, legend: &Arc<Legend>) -> Result<Tables> {
    let [runs, trace, points] = Name::ALL.map(|name| {
        let path = folder.join(name.file());
        if name != Name::Runs && !path.exists() {
            return Ok(Table::new(0, fields(name), legend.clone()));
        }
        load_one(name, &path, legend).with_context(|| path.display().to_string())
    });
    Ok(Tables::new([runs?, trace?, points?]))
}

fn load_one(name: Name, path: &Path, legend: &Arc<Legend>) -> Result<Table> {
    let bytes = std::fs::read(path)?;
    let file = parquet::File::open(&bytes)?;
    for (_, format) in file.notes.iter().filter(|(key, _)| key == FORMAT_KEY) {
        output::check_format(format.parse().context("its format is not a number")?)?;
    }
    let mut table = Table::new(file.rows, fields(name), legend.clone());
    file.read()?.into_iter().for_each(|(name, column)| table.insert(&name, column));
    Ok(table)
}

/// Writes the tables that have rows, and returns their files' names.
pub(super) fn save(tables: &Tables, folder: &Folder) -> Result<Vec<&'static str>> {
    let names = Name::ALL.into_iter().rev().filter(|&name| tables[name].rows() > 0);
    let save = |name: Name| {
        let notes =
            [(FORMAT_KEY, FORMAT.to_string()), ("marginlab.note", output::signature(name.file()))];
        let notes = notes.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        let (rows, columns) = (tables[name].rows(), Vec::from_iter(tables[name].columns()));
        Pending::create(&folder.claim(name.file())?)?
            .finish(|out| parquet::write(rows, &columns, notes, out))?;
        Ok(name.file())
    };
    names.map(save).collect()
}
