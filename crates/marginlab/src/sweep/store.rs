//! An experiment's tables on disk. Each footer describes its columns and learners, so that any
//! program can report on it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use marginlab_io::output::{self, FORMAT, Pending};
use marginlab_io::parquet;
use serde::{Deserialize, Serialize};

use super::KeptPlanes;
use super::folder::{EXPERIMENT, Folder};
use super::schema::{fields, numeric};
use crate::experiment::{Experiment, Outline, Registry};
use crate::tables::{Column, Field, Legend, Name, Storage, Table, Tables};

pub(super) const PLANES: &str = "planes.parquet";
/// The column of each plane's weights.
const WEIGHTS: &str = "coef";
const FORMAT_KEY: &str = "marginlab.format";
const NOTE_KEY: &str = "marginlab.note";
const CATALOG_KEY: &str = "marginlab.catalog";

/// What a table holds beside the built-in columns.
#[derive(Serialize, Deserialize)]
struct Catalog {
    fields: Vec<Field>,
    legend: Legend,
}

/// Reads the tables in an experiment's folder.
pub fn load(folder: &Path) -> Result<Tables> {
    let [runs, trace, points] = Name::ALL.map(|name| {
        let path = folder.join(name.file());
        if name != Name::Runs && !path.exists() {
            return Ok(Table::new(0, fields(name), Arc::default()));
        }
        load_one(name, &path).with_context(|| path.display().to_string())
    });
    Ok(Tables::new([runs?, trace?, points?]))
}

fn load_one(name: Name, path: &Path) -> Result<Table> {
    let bytes = std::fs::read(path)?;
    let file = parquet::File::open(&bytes)
        .map_err(|error| anyhow::anyhow!("{error}\n  Run the sweep again."))?;
    let note = |wanted| file.notes.iter().find(|(key, _)| key == wanted).map(|(_, value)| value);
    if let Some(format) = note(FORMAT_KEY) {
        output::check_format(format.parse().context("its format is not a number")?, FORMAT)?;
    }
    let catalog = match note(CATALOG_KEY) {
        Some(json) => {
            serde_json::from_str(json).context("the description of its columns is damaged")?
        }
        None => Catalog { fields: Vec::new(), legend: legend_beside(path).unwrap_or_default() },
    };
    let mut table = Table::new(
        file.rows,
        fields(name).into_iter().chain(catalog.fields),
        Arc::new(catalog.legend),
    );
    for (name, column) in file.read()? {
        let is_null = (0..table.rows()).all(|row| column.number(row).is_nan());
        let fits = table
            .field(&name)
            .is_none_or(|field| field.is_numeric() == matches!(column, Column::Numbers(..)));
        ensure!(fits || is_null, "its column {name} has the wrong type\n  Run the sweep again.");
        if !is_null {
            table.insert(&name, column);
        }
    }
    Ok(table)
}

/// A table without a catalog has only built-in learners, which the experiment beside it describes.
fn legend_beside(table: &Path) -> Result<Legend> {
    Ok(Experiment::new(Outline::load(&table.with_file_name(EXPERIMENT))?, &Registry::default())?
        .legend())
}

/// Writes the tables that have rows, and returns their files' names.
pub(super) fn save(
    tables: &Tables,
    planes: Option<&KeptPlanes>,
    folder: &Folder,
) -> Result<Vec<&'static str>> {
    let mut saved = Vec::new();
    if let Some(KeptPlanes { table, weights }) = planes {
        save_one(PLANES, table, &[], &[(WEIGHTS, weights)], folder)?;
        saved.push(PLANES);
    }
    for name in Name::ALL.into_iter().rev().filter(|&name| tables[name].rows() > 0) {
        save_one(name.file(), &tables[name], &fields(name), &[], folder)?;
        saved.push(name.file());
    }
    Ok(saved)
}

/// Its footer describes the columns that are not `builtin`.
fn save_one(
    file: &str,
    table: &Table,
    builtin: &[Field],
    lists: &[(&str, &[Vec<f64>])],
    folder: &Folder,
) -> Result<()> {
    let stored = || table.fields().filter(|field| field.derivation.is_none());
    let is_builtin = |field: &Field| {
        let traits = |own: &Field| (own.storage, own.role, own.quantity);
        builtin.iter().any(|own| {
            (&own.name, &own.label, traits(own)) == (&field.name, &field.label, traits(field))
        })
    };
    let catalog = Catalog {
        fields: stored().filter(|field| !is_builtin(field)).cloned().collect(),
        legend: table.legend().clone(),
    };
    let notes = [
        (FORMAT_KEY, FORMAT.to_string()),
        (CATALOG_KEY, serde_json::to_string(&catalog)?),
        // Last, so that it is near the end of the file however long the catalog is.
        (NOTE_KEY, output::signature(file)),
    ];
    let notes = notes.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();

    // A column without values is written too, with its type.
    let nulls = [Storage::Float, Storage::Integer, Storage::Boolean, Storage::Text]
        .map(|storage| (storage, Column::nulls(numeric(storage), table.rows(), 0)));
    let columns = Vec::from_iter(stored().filter_map(|field| {
        let own = table.columns().find(|(name, _)| *name == field.name).map(|(_, column)| column);
        let null =
            nulls.iter().find(|(storage, _)| *storage == field.storage).map(|(_, column)| column);
        Some((field.name.as_str(), own.or(null)?))
    }));
    Pending::create(&folder.claim(file)?)?
        .finish(|out| parquet::write_with_lists(table.rows(), &columns, lists, notes, out))
}
