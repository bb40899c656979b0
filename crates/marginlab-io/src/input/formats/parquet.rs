//! Users' parquet files. Only the columns in use are decoded.

use anyhow::{Context, Result, ensure};
use foldhash::HashSet;
use rayon::prelude::*;
use serde_json::Value;

use super::layout::Layout;
use super::sample::{Record, SAMPLE};
use super::source;
use super::text::Position;
use crate::input::table::cells::{self, Cell, Cells, Keep, Plan, STRIP};
use crate::input::table::words::trimmed;
use crate::input::table::{Names, Table};
use crate::parquet::{Decoded, File, Stored};
use crate::{Column, Numeric, text};

pub struct Parquet {
    file: File<'static>,
    size: u64,
    /// What pandas noted about its frame.
    pandas: Value,
}

impl Parquet {
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let (size, file) = (bytes.len() as u64, File::open(bytes)?);
        ensure!(file.rows > 0 && file.columns > 0, "there are no data rows");
        let pandas = file.notes.iter().find(|(key, _)| key == "pandas");
        let pandas = pandas.and_then(|(_, json)| serde_json::from_str(json).ok());
        Ok(Self { file, size, pandas: pandas.unwrap_or_default() })
    }

    pub fn names(&self) -> Names {
        Vec::from_iter(self.file.names().map(str::to_owned)).into()
    }

    /// The columns that pandas stored as its index.
    pub fn index(&self) -> Vec<usize> {
        let is_index = |name| self.noted("index_columns").any(|index| index == name);
        self.file.names().enumerate().filter(|(_, name)| is_index(*name)).map(|it| it.0).collect()
    }

    fn noted(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.pandas[key].as_array().into_iter().flatten()
    }

    /// The first rows as text, which takes decoding every column.
    pub fn sample(&self) -> Result<Vec<Record>> {
        let columns = self.decode(&self.names(), &vec![true; self.file.columns])?;
        let field = |column: &Option<Decoded>, row| match column {
            Some(Decoded::Values { values: Column::Numbers(_, numbers), .. }) => {
                Some(numbers[row]).filter(|x: &f64| !x.is_nan()).map(text::exact)
            }
            Some(Decoded::Values { values, .. }) => values.text(row).map(str::to_owned),
            _ => None,
        };
        let record = |row| {
            let fields = columns.iter().map(|column| field(column, row).unwrap_or_default());
            Record::new(Position::default(), Position::default(), fields)
        };
        Ok((0..self.file.rows.min(SAMPLE)).filter_map(record).collect())
    }

    fn decode(&self, names: &Names, are_used: &[bool]) -> Result<Vec<Option<Decoded>>> {
        let used = (0..are_used.len()).filter(|&column| are_used[column]);
        let values = used.map(|column| self.file.values(column)).fold(0, usize::saturating_add);
        marginlab_core::Matrix::check_size(0, values)?;
        // The narrowest value takes a byte.
        source::check_growth(values as u64, self.size)?;
        let decode = |(column, &is_used): (usize, &bool)| {
            is_used
                .then(|| self.file.decode(column).with_context(|| names.title(column)))
                .transpose()
        };
        // The first error is the same for any number of threads.
        are_used.par_iter().enumerate().map(decode).collect::<Vec<_>>().into_iter().collect()
    }

    pub fn read(self, layout: &Layout, plans: &[Plan]) -> Result<Table> {
        let (names, mut plans, mut faults) = (&layout.names, plans.to_vec(), Vec::new());
        let are_used = Vec::from_iter(plans.iter().map(|plan| plan.keep != Keep::Nothing));
        let mut decoded = self.decode(names, &are_used)?;
        // Arrow keeps categories of numbers as plain numbers, and only pandas' own note tells.
        let noted = self.noted("columns").filter(|column| column["pandas_type"] == "categorical");
        let noted = HashSet::from_iter(noted.filter_map(|column| column["field_name"].as_str()));
        let (rows, stored) = (self.file.rows, self.file.stored.clone());
        let is_categorical = |&column: &usize| {
            stored[column] == Stored::Categories || noted.contains(&*names[column])
        };
        let categorical = (0..names.len()).filter(is_categorical).collect();
        drop(self);

        for (column, (plan, decoded)) in plans.iter_mut().zip(&mut decoded).enumerate() {
            let fault = match decoded {
                Some(Decoded::Lists { length, .. })
                    if plan.is_feature && plan.keep == Keep::Numbers =>
                {
                    plan.list_length = Some(*length as u32);
                    continue;
                }
                Some(Decoded::Lists { .. }) => "holds lists, which can only be features".to_owned(),
                Some(Decoded::Unusable(reason)) => reason.clone(),
                Some(Decoded::Values { .. }) | None => continue,
            };
            let cause = format!("{} {fault}", names.title(column));
            let remedy = "Store it as plain numbers or texts, or leave it out with --ignore.";
            faults.push((column, names.ignorable(column, cause, remedy)));
            (plan.keep, *decoded) = (Keep::Nothing, None);
        }

        let mut cells = Cells::new(&plans);
        let columns = cells.columns.par_iter_mut().zip(decoded);
        let packed: Vec<_> = columns.map(|(column, decoded)| packed(decoded, column)).collect();
        fill(&mut cells, rows, &packed);
        let mut table = layout.table(cells);
        (table.row_word, table.categorical) = ("row", categorical);
        table.faults.extend(faults);
        for column in (0..names.len()).filter(|&column| are_used[column]) {
            if matches!(stored[column], Stored::Duration { .. }) {
                table
                    .notices
                    .push(format!("{} holds durations, read as seconds", names.title(column)));
            }
        }
        Ok(table)
    }
}

/// A column's cells, packed.
fn packed(decoded: Option<Decoded>, column: &mut cells::Column) -> Vec<f64> {
    let values = match decoded {
        Some(Decoded::Values { values, long_integers }) => {
            long_integers.into_iter().for_each(|(row, exact)| column.note_long_integer(row, exact));
            values
        }
        Some(Decoded::Lists { numbers, .. }) => Column::Numbers(Numeric::Float, numbers),
        Some(Decoded::Unusable(_)) | None => return Vec::new(),
    };
    match values {
        Column::Numbers(kind, mut numbers) => {
            for number in &mut numbers {
                let cell = if kind == Numeric::Boolean && !number.is_nan() {
                    column.text(if *number == 0.0 { "false" } else { "true" })
                } else {
                    column.number(*number)
                };
                *number = cell.pack();
            }
            numbers
        }
        Column::Texts { codes, levels } => {
            let mut known: Vec<Option<Cell>> = vec![None; levels.len() + 1];
            let cell = |&code: &u32| {
                let level = levels.len().min(code as usize);
                let text = || levels.get_index(level).map_or("", |text| trimmed(text));
                known[level].get_or_insert_with(|| column.text(text())).pack()
            };
            codes.iter().map(cell).collect()
        }
    }
}

/// Turns columns into rows.
fn fill(cells: &mut Cells, rows: usize, packed: &[Vec<f64>]) {
    cells.lines = (1..=rows).collect();
    for (grid, is_feature) in cells.grids.iter_mut().zip([false, true]) {
        let own = cells.columns.iter().zip(packed).filter(|it| it.0.plan.is_feature == is_feature);
        let width = grid.width;
        grid.cells = vec![0.0; rows * width];
        grid.cells.par_chunks_mut(STRIP * width.max(1)).enumerate().for_each(|(strip, target)| {
            for (column, source) in own.clone() {
                let (offset, length) = (column.offset as usize, source.len() / rows);
                let (rows, source) = (target.chunks_mut(width), &source[strip * STRIP * length..]);
                match length {
                    0 => {}
                    1 => rows.zip(source).for_each(|(row, &cell)| row[offset] = cell),
                    _ => rows.zip(source.chunks(length)).for_each(|(row, list)| {
                        row[offset..offset + length].copy_from_slice(list);
                    }),
                }
            }
        });
    }
}
