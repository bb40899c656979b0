//! The command line: one file for each subcommand.

mod compare;
pub mod failure;
mod fit;
mod generate;
mod init;
mod inspect;
pub mod memory;
mod predict;
mod reading;
mod sweep;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use marginlab_core::{Dataset, Hyperplane, Label};

use marginlab_io::input::{Features, Schema};
use marginlab_io::text::{self, count, grouped, quoted, rounded};

/// The lab for linear classifiers: the perceptron, Pocket and support vector machines.
#[derive(Parser, Debug)]
#[command(name = "marginlab", version)]
#[command(after_help = "Examples:\n  marginlab init && marginlab sweep\n  marginlab inspect \
                        data.csv\n  marginlab compare data.csv")]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
enum Command {
    /// Run experiment files, and write their tables, figures and reports
    #[command(after_help = "Example:\n  marginlab sweep experiments/capacity.toml --out results")]
    Sweep(sweep::Sweep),
    /// Draw figures and reports again from the stored tables; train nothing
    #[command(after_help = "Example:\n  marginlab report results")]
    Report {
        /// A folder of results, or one experiment's folder
        #[arg(default_value = "results")]
        dir: PathBuf,
    },
    /// Write the standard experiment files into DIR/experiments; overwrite nothing
    #[command(after_help = "Example:\n  marginlab init && marginlab sweep")]
    Init {
        /// Where to start a lab
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Write a synthetic training set
    #[command(after_help = "Example:\n  marginlab generate --generator slab --rows 500 \
                            --dimension 8 --margin 0.05 --out slab.csv")]
    Generate(generate::Generate),
    /// Train one algorithm on a data file
    #[command(after_help = "Example:\n  marginlab fit data.csv --algorithm soft-svm --c cv \
                            --standardize --model model.json")]
    Fit(fit::Fit),
    /// Tell whether a data file is separable, and by what margin
    #[command(after_help = "Example:\n  marginlab inspect data.csv --weights 1,1 --bias -3")]
    Inspect(inspect::Inspect),
    /// Print a model's prediction and score for each row of a file, as CSV
    #[command(after_help = "The model settles the columns, classes and scales; of those flags \
                            only --missing has an effect.\n\nExample:\n  marginlab predict \
                            new.csv --model model.json > predictions.csv")]
    Predict(predict::Predict),
    /// Compare all four algorithms on a data file, by cross-validation
    #[command(after_help = "Example:\n  marginlab compare data.csv --standardize --out comparison")]
    Compare(compare::Compare),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(marginlab completions bash)")]
    Completions {
        /// Which shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    /// Runs the command. Results go to standard output, and notices to standard error.
    pub fn run(self) -> Result<()> {
        let out = &mut BufWriter::with_capacity(1 << 16, io::stdout());
        match self.command {
            Command::Sweep(command) => command.run(out)?,
            Command::Report { dir } => crate::sweep::publish::redraw(&dir)?
                .iter()
                .try_for_each(|report| writeln!(out, "{}", report.display()))?,
            Command::Init { dir } => init::run(&dir, out)?,
            Command::Generate(command) => command.run()?,
            Command::Fit(command) => command.run(out)?,
            Command::Inspect(command) => command.run(out)?,
            Command::Predict(command) => command.run(out)?,
            Command::Compare(command) => command.run(out)?,
            Command::Completions { shell } => {
                // It panics if it cannot write, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "marginlab", &mut script);
                out.write_all(&script)?;
            }
        }
        Ok(out.flush()?)
    }
}

/// Tells the user something on standard error. A closed standard error is no reason to stop.
fn notice(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

/// What was read, and which column and classes were used.
fn describe(data: &Dataset, schema: &Schema) -> String {
    let labels = match &schema.features {
        Features::Columns { label, .. } if label.name.is_empty() => label.title(),
        Features::Columns { label, .. } => format!("column {}", quoted(&label.name)),
        Features::Indices { .. } => "the start of each line".to_owned(),
    };
    let class =
        |name: &str, label| format!("{} ({})", quoted(name), count(data.count(label), "row"));
    let (positive, negative) = (
        class(&schema.classes.positive, Label::Positive),
        class(&schema.classes.negative, Label::Negative),
    );
    format!(
        "{}, {}. Labels from {labels}: positive {positive}, negative {negative}.",
        count(data.rows(), "row"),
        count(data.features(), "feature")
    )
}

/// With `--json`, standard output holds the object alone, so the description is a notice.
fn print_json(
    out: &mut dyn Write,
    object: &impl serde::Serialize,
    description: &str,
) -> Result<()> {
    notice(format_args!("note: {description}"));
    serde_json::to_writer(&mut *out, object).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

/// A plane's weights by name. Of very many, the largest.
fn weight_table(plane: &Hyperplane, features: &Features) -> String {
    const MOST: usize = 100;
    let mut shown = Vec::from_iter(0..plane.weights.len());
    let mut rest = None;
    if shown.len() > MOST {
        shown.retain(|&feature| plane.weights[feature] != 0.0);
        shown.sort_by(|&a, &b| plane.weights[b].abs().total_cmp(&plane.weights[a].abs()));
        shown.truncate(MOST / 5);
        rest = Some(format!(
            "  and {} smaller weights; --json prints them all\n",
            grouped(plane.weights.len() - shown.len())
        ));
    }
    let row = |name: String, weight: f64| {
        vec![
            format!("  {}", text::shortened(&name, 60)),
            format!("{}{}", if weight < 0.0 { "" } else { " " }, number(weight)),
        ]
    };
    let rows = shown.into_iter().map(|feature| row(features.name(feature), plane.weights[feature]));
    text::aligned(&Vec::from_iter(rows.chain([row("bias".to_owned(), plane.bias)])))
        + &rest.unwrap_or_default()
}

/// Six digits, in a form that can be pasted into a flag or a program.
fn number(value: f64) -> String {
    text::exact(format!("{value:.5e}").parse::<f64>().unwrap_or(value) + 0.0)
}

/// "3 of 400 (0.75%)"
fn share(part: usize, whole: usize) -> String {
    format!(
        "{} of {} ({}%)",
        grouped(part),
        grouped(whole),
        rounded(100.0 * part as f64 / whole as f64, 3)
    )
}
