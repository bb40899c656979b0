use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use marginlab_core::Label;

use crate::learn::Model;
use marginlab_io::input;

#[derive(clap::Args, Debug)]
pub(super) struct Predict {
    /// The rows, with or without labels; - is standard input
    file: PathBuf,
    /// A model from `fit --model`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    options: super::reading::Options,
}

impl Predict {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let model = Model::load(&self.model)?;
        let missing = self.options.missing.or(model.missing);
        let rows = input::read_matching(
            &self.file,
            &model.schema,
            &self.options.get().dialect,
            missing,
            false,
        )?;
        let means = || {
            if model.means.is_empty() {
                vec![0.0; model.weights.len()]
            } else {
                model.means.clone()
            }
        };
        let mut scores = model.plane().scores(&*rows.examples.filled(means)?).into_iter();

        let [negative, positive] = [&model.schema.classes.negative, &model.schema.classes.positive]
            .map(|label| cell(label));
        let mut digits = zmij::Buffer::new();
        out.write_all(b"prediction,score\n")?;
        for kept in rows.kept {
            // A dropped row keeps its line, so that the output stays in step with the input.
            let (label, score) = match kept.then(|| scores.next()).flatten() {
                Some(score) => (
                    if Label::of(score) == Label::Positive { &positive[..] } else { &negative },
                    digits.format(score),
                ),
                None => ("", ""),
            };
            [label, ",", score, "\n"]
                .iter()
                .try_for_each(|piece| out.write_all(piece.as_bytes()))?;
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
