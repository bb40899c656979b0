//! Generated rows as CSV, LIBSVM text or parquet.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use marginlab_core::{Dataset, Label};
use marginlab_io::output::signature;
use marginlab_io::{Column, Numeric, parquet};

use super::destination::requested_name;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Csv,
    Libsvm,
    Parquet,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match &path.extension().unwrap_or_default().to_string_lossy().to_lowercase()[..] {
            "csv" => Self::Csv,
            "parquet" => Self::Parquet,
            "libsvm" | "svmlight" | "svm" => Self::Libsvm,
            _ => bail!(
                "{}: the extension names no format\n  Use .csv, .parquet or .libsvm.",
                path.display()
            ),
        })
    }

    /// Writes the rows as the file at `path`. Only parquet has room for a signature.
    pub fn write(self, data: &Dataset, path: &Path, out: &mut dyn Write) -> Result<()> {
        let dense = data.is_sparse().then(|| data.to_dense()).transpose()?;
        let data = dense.as_ref().unwrap_or(data);
        match self {
            Self::Csv => write_csv(data, out),
            Self::Libsvm => write_libsvm(data, out),
            Self::Parquet => write_parquet(data, &requested_name(path), out),
        }
    }
}

fn names(data: &Dataset) -> impl Iterator<Item = String> {
    (1..=data.features()).map(|feature| format!("x{feature}"))
}

/// Writes a line for each row: `frame` of its label, with each value after its `prefix`.
fn write_lines(
    data: &Dataset,
    prefixes: &[String],
    frame: fn(Label) -> [&'static str; 2],
    out: &mut dyn Write,
) -> Result<()> {
    let (mut line, mut digits) = (Vec::new(), zmij::Buffer::new());
    for (row, label) in data.iter() {
        let [start, end] = frame(label);
        line.clear();
        line.extend_from_slice(start.as_bytes());
        for (prefix, &value) in prefixes.iter().zip(row.values()) {
            line.extend_from_slice(prefix.as_bytes());
            line.extend_from_slice(digits.format_finite(value).as_bytes());
        }
        line.extend_from_slice(end.as_bytes());
        out.write_all(&line)?;
    }
    Ok(())
}

fn write_csv(data: &Dataset, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{},y", Vec::from_iter(names(data)).join(","))?;
    let commas = Vec::from_iter((0..data.features()).map(|feature| ",".repeat(feature.min(1))));
    write_lines(
        data,
        &commas,
        |label| ["", if label == Label::Positive { ",1\n" } else { ",-1\n" }],
        out,
    )
}

fn write_libsvm(data: &Dataset, out: &mut dyn Write) -> Result<()> {
    let indices = Vec::from_iter((1..=data.features()).map(|index| format!(" {index}:")));
    write_lines(
        data,
        &indices,
        |label| [if label == Label::Positive { "1" } else { "-1" }, "\n"],
        out,
    )
}

fn write_parquet(data: &Dataset, name: &str, out: &mut dyn Write) -> Result<()> {
    let mut columns = Vec::from_iter((0..data.features()).map(|_| Vec::with_capacity(data.rows())));
    data.iter().for_each(|(row, _)| row.for_each(|feature, value| columns[feature].push(value)));
    let names = Vec::from_iter(names(data).chain(["y".to_owned()]));
    let labels =
        Column::Numbers(Numeric::Integer, data.labels().iter().map(|label| label.sign()).collect());
    let columns = Vec::from_iter(
        columns.into_iter().map(|values| Column::Numbers(Numeric::Float, values)).chain([labels]),
    );
    parquet::write(
        data.rows(),
        &Vec::from_iter(names.iter().map(String::as_str).zip(&columns)),
        vec![("marginlab.note".to_owned(), signature(name))],
        out,
    )
}
