//! Which runs of different sweeps had the same rows.

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::Xxh3;

use super::relabel;
use crate::experiment::Registry;
use crate::tables::{
    Column, DATA_SET, Field, Name, Numeric, Quantity, Role, Storage, Table, Tables,
};

/// What a seed leaves open, with the value of each where a table has none.
const BESIDE_THE_SEED: [(&str, f64); 7] = [
    ("seed", 0.0),
    ("trial", 0.0),
    ("rows", 0.0),
    ("test_rows", 0.0),
    ("shift", 0.0),
    ("noise", 0.0),
    ("degree", 1.0),
];

/// Adds [`DATA_SET`] to each table, and renames the files and generators whose name hides a difference.
pub(super) fn identify(tables: &mut Tables) {
    let registry = Registry::default();
    for name in Name::ALL {
        let table = &mut tables[name];
        // Tables of format 1 have no degree.
        let degrees = (0..table.rows()).map(|row| table.column("degree").number(row).max(1.0));
        table.insert("degree", Column::Numbers(Numeric::Integer, degrees.collect()));
        let column = data_sets(table, &registry);
        table.define(Field {
            name: DATA_SET.to_owned(),
            label: "data set".to_owned(),
            storage: Storage::Integer,
            role: Role::Identity,
            quantity: Quantity::Plain,
            derivation: None,
        });
        table.insert(DATA_SET, column);
    }
    for column in ["file", "generator"] {
        let ambiguous = ambiguous(&tables[Name::Runs], column, &registry);
        relabel(tables, column, |name, experiment| {
            ambiguous.contains(name).then(|| format!("{name} ({experiment})"))
        });
    }
}

/// Tells what a row's data was drawn from. A built-in generator is known by its name, and anything
/// else by its checksum. Where a table has none, its rows are taken to be like no other sweep's.
fn origins<'a>(table: &'a Table, registry: &'a Registry) -> impl Fn(usize) -> [Option<&'a str>; 4] {
    let [checksum, generator, file, experiment, part] =
        ["data_checksum", "generator", "file", "experiment", "part"].map(|name| table.column(name));
    let builtin = HashSet::from_iter(registry.generators().map(|own| own.name.as_str()));
    move |row| match checksum
        .text(row)
        .or(generator.text(row).filter(|name| builtin.contains(name)))
    {
        Some(known) => [Some(known), None, None, None],
        None => [generator, file, experiment, part].map(|column| column.text(row)),
    }
}

fn data_sets(table: &Table, registry: &Registry) -> Column {
    let (origin, numbers) = (
        origins(table, registry),
        BESIDE_THE_SEED.map(|(name, usual)| (table.column(name), usual)),
    );
    let [checksum, radius] = ["data_checksum", "radius"].map(|name| table.column(name));
    let ids = (0..table.rows()).map(|row| {
        let mut hash = Xxh3::new();
        for text in origin(row) {
            hash.update(text.unwrap_or_default().as_bytes());
            hash.update(&[0]);
        }
        for (column, usual) in numbers {
            let number =
                Some(column.number(row) + 0.0).filter(|own| !own.is_nan()).unwrap_or(usual);
            hash.update(&number.to_le_bytes());
        }
        // A user's generator may draw from more than the stream that it is given.
        if checksum.text(row).is_some() {
            hash.update(&radius.identity(row).to_le_bytes());
        }
        (hash.digest() >> (u64::BITS - f64::MANTISSA_DIGITS)) as f64
    });
    Column::Numbers(Numeric::Integer, ids.collect())
}

/// The files or generators that, under one name and the same keys, gave two sweeps different rows.
fn ambiguous(runs: &Table, column: &str, registry: &Registry) -> HashSet<String> {
    let axes = if column == "file" { vec!["file", "part"] } else { runs.data_axes() };
    let axes = Vec::from_iter(axes.into_iter().map(|name| runs.column(name)));
    let (origin, names) = (origins(runs, registry), runs.column(column));
    let (mut first, mut ambiguous) = (HashMap::default(), HashSet::default());
    for row in 0..runs.rows() {
        let Some(name) = names.text(row) else { continue };
        let cell = Vec::from_iter(axes.iter().map(|axis| axis.identity(row)));
        if *first.entry(cell).or_insert_with(|| origin(row)) != origin(row) {
            ambiguous.insert(name.to_owned());
        }
    }
    ambiguous
}
