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
use super::schema::fields;
use crate::experiment::{Experiment, Outline, Registry};
use crate::tables::{Adopted, Column, Field, Legend, Name, Storage, Table, Tables};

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
    let load_one = |name: Name| {
        let path = folder.join(name.file());
        let read = || {
            let bytes = std::fs::read(&path)?;
            let (table, file) = open(name, &bytes, || legend_beside(&path).unwrap_or_default())?;
            filled(table, file)
        };
        read().with_context(|| path.display().to_string())
    };
    let runs = load_one(Name::Runs)?;
    let [trace, points] = [Name::Trace, Name::Points].map(|name| {
        if folder.join(name.file()).exists() {
            return load_one(name);
        }
        // A formula may name the user's columns in a table that has no rows.
        let builtin = fields(Name::Runs);
        let own =
            runs.fields().filter(|field| builtin.iter().all(|known| known.name != field.name));
        Ok(Table::new(0, fields(name).into_iter().chain(own.cloned()), Arc::default()))
    });
    Ok(Tables::new([runs, trace?, points?]))
}

/// What an experiment's formulas and axes make of one stored table, for a program that has read
/// that file itself.
pub struct OwnColumns {
    /// The columns that get another name, in order: from which, and to which.
    pub renamed: Vec<(String, String)>,
    /// The values of each formula that the table has, with NaN for null.
    pub formulas: Vec<(String, Vec<f64>)>,
}

impl OwnColumns {
    /// Of the table with this `name`, whose file has these `bytes`.
    pub fn of(outline: &Outline, name: Name, bytes: &[u8]) -> Result<Self> {
        let ((table, file), own) = (open(name, bytes, Legend::default)?, outline.own_columns());
        let has_formulas = !(own.is_empty() && table.legend().columns.is_empty());
        let mut table = if has_formulas { filled(table, file)? } else { table };
        let Adopted { renamed, formulas } = table.adopt(name, &own);
        let names = formulas.into_iter().filter_map(|(name, outcome)| outcome.ok().map(|()| name));
        let values = |name: String| {
            let column = table.column(&name);
            (name, (0..table.rows()).map(|row| column.number(row)).collect())
        };
        Ok(Self { renamed, formulas: names.map(values).collect() })
    }
}

/// A table with no values yet, and the file that has them. One without a catalog gets the `usual` legend.
fn open(
    name: Name,
    bytes: &[u8],
    usual: impl Fn() -> Legend,
) -> Result<(Table, parquet::File<'_>)> {
    let file = parquet::File::open(bytes)
        .map_err(|error| anyhow::anyhow!("{error}\n  Run the sweep again."))?;
    let note = |wanted| file.notes.iter().find(|(key, _)| key == wanted).map(|(_, value)| value);
    if let Some(format) = note(FORMAT_KEY) {
        output::check_format(format.parse().context("its format is not a number")?, FORMAT)?;
    }
    let catalog = match note(CATALOG_KEY) {
        Some(json) => {
            serde_json::from_str(json).context("the description of its columns is damaged")?
        }
        None => Catalog { fields: Vec::new(), legend: usual() },
    };
    let table = Table::new(
        file.rows,
        fields(name).into_iter().chain(catalog.fields),
        Arc::new(catalog.legend),
    );
    Ok((table, file))
}

fn filled(mut table: Table, file: parquet::File) -> Result<Table> {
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
        .map(|storage| (storage, Column::nulls(storage.numeric(), table.rows(), 0)));
    let columns = Vec::from_iter(stored().filter_map(|field| {
        let own = table.columns().find(|(name, _)| *name == field.name).map(|(_, column)| column);
        let null =
            nulls.iter().find(|(storage, _)| *storage == field.storage).map(|(_, column)| column);
        Some((field.name.as_str(), own.or(null)?))
    }));
    Pending::create(&folder.claim(file)?)?
        .finish(|out| parquet::write_with_lists(table.rows(), &columns, lists, notes, out))
}
