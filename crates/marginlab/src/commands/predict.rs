use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use marginlab_io::input::{self, Options};

use super::reading::Reading;
use crate::learn::{Model, Predictions};

#[derive(clap::Args, Debug)]
pub(super) struct Predict {
    /// The rows, with or without labels; - is standard input
    file: PathBuf,
    /// A model from `fit --model`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

impl Predict {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let (model, options) = (Model::load(&self.model)?, self.reading.options());
        let options = Options { missing: options.missing.or(model.missing), ..options };
        let rows = input::read_matching(&self.file, &model.schema, &options, false)?;
        rows.notices.iter().for_each(super::note);
        let Predictions { classes, scores } = model.predictions(&rows.examples)?;
        let mut predictions = classes.into_iter().zip(scores);

        let labels = Vec::from_iter(model.schema.classes.names().into_iter().map(cell));
        let mut digits = zmij::Buffer::new();
        let logs = model.log_probabilities(&rows.examples)?;
        let mut chances = logs.iter().flatten().map(|log| log.exp());
        let names = if logs.is_some() { model.schema.classes.names() } else { Vec::new() };
        let headings =
            names.iter().map(|name| format!(",{}", cell(&format!("probability_{name}"))));
        writeln!(out, "prediction,score{}", String::from_iter(headings))?;
        for kept in rows.kept {
            // A dropped row keeps its line, so that the output stays in step with the input.
            let (label, score) = match kept.then(|| predictions.next()).flatten() {
                Some((class, score)) => (&labels[class as usize][..], digits.format(score)),
                None => ("", ""),
            };
            [label, ",", score].iter().try_for_each(|piece| out.write_all(piece.as_bytes()))?;
            for _ in &names {
                let chance = kept.then(|| chances.next()).flatten();
                write!(out, ",{}", chance.map_or("", |chance| digits.format(chance)))?;
            }
            out.write_all(b"\n")?;
        }
        Ok(())
    }
}

/// A label as a CSV field that a spreadsheet shows and does not run.
fn cell(label: &str) -> String {
    // A sign alone, or before a number, is no formula.
    let is_formula = label.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !matches!(label, "+" | "-")
        && !label.parse().is_ok_and(f64::is_finite);
    let text = if is_formula { format!("'{label}") } else { label.to_owned() };
    if text.contains([',', ';', '"', '\t', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
