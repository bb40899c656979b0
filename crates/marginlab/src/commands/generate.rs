use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use marginlab_core::{Dataset, Label};

use crate::experiment::{GeneratorKind, Parameters};
use crate::tables::{Column, Numeric};
use marginlab_io::output::Pending;
use marginlab_io::parquet;

#[derive(clap::Args, Debug)]
pub(super) struct Generate {
    /// The file to write; its extension picks the format: .csv, .parquet or .libsvm
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Where the rows come from
    #[arg(long, default_value = "ball")]
    generator: GeneratorKind,
    #[command(flatten)]
    parameters: Parameters,
    /// With a run's parameters, its seed in runs.parquet gives that run's rows
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Generate {
    pub fn run(mut self) -> Result<()> {
        let write =
            match &self.out.extension().unwrap_or_default().to_string_lossy().to_lowercase()[..] {
                "csv" => write_csv,
                "parquet" => write_parquet,
                "libsvm" | "svmlight" | "svm" => write_libsvm,
                _ => bail!(
                    "{}: the extension names no format\n  Use .csv, .parquet or .libsvm.",
                    self.out.display()
                ),
            };
        // No noise and no shift is what every generator gives.
        self.parameters.noise.take_if(|noise| *noise == 0.0);
        self.parameters.shift.take_if(|shift| *shift == 0.0);
        if let Some(key) = self.parameters.useless(&[self.generator]) {
            bail!(
                "the generator {} has no use for --{}\n  Leave it out.",
                self.generator.name(),
                key.replace('_', "-")
            );
        }
        let recipe = self.parameters.recipe(self.generator);
        recipe.check()?;
        let file = Pending::create(&self.out)?;
        let data = recipe.sample(self.seed)?.train;
        file.finish(|out| write(&data, out))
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

fn write_parquet(data: &Dataset, out: &mut dyn Write) -> Result<()> {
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
        Vec::new(),
        out,
    )
}
