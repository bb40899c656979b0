use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use marginlab_core::svm::{self, Bracket};
use marginlab_core::{Dataset, Hyperplane, LARGEST_VALUE, Label, Pla, theory};
use serde::Serialize;

use super::{describe, number, print_json, share, weight_table};
use crate::learn::Prepared;
use marginlab_io::input::{self, Features, Training};
use marginlab_io::text::{self, count, rounded};

/// The margins of so many rows are listed one by one.
const LISTED_ROWS: usize = 20;

#[derive(clap::Args, Debug)]
pub(super) struct Inspect {
    /// Delimited text, LIBSVM, parquet or xlsx; - is standard input
    file: PathBuf,
    /// A plane to measure on the rows, with one weight for each feature
    #[arg(long, value_name = "W1,W2,…", value_delimiter = ',', allow_hyphen_values = true)]
    weights: Vec<f64>,
    /// That plane's bias [default: 0]
    #[arg(long, allow_hyphen_values = true, requires = "weights")]
    bias: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: super::reading::Options,
}

#[derive(Serialize)]
struct Answer {
    rows: usize,
    features: usize,
    positive: usize,
    negative: usize,
    separable: Option<bool>,
    radius: f64,
    rho: Option<f64>,
    rho_upper: Option<f64>,
    bound: Option<f64>,
    svm_margin: Option<f64>,
    svm_margin_upper: Option<f64>,
    margin_at_most: Option<f64>,
    functional_margin: Option<f64>,
    geometric_margin: Option<f64>,
    canonical_weights: Option<Vec<f64>>,
    canonical_bias: Option<f64>,
}

impl Inspect {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let Training { examples, schema, notices } =
            input::read_training(&self.file, &self.options.get())?;
        notices.iter().for_each(|notice| super::notice(format_args!("note: {notice}")));
        let prepared = Prepared::new(&examples, self.options.standardize)?;
        let (data, plane) = (prepared.data(), self.plane(examples.data.features())?);

        let found = svm::hard_margin(data);
        // Where the classes overlap, the lifted rows do too.
        let novikoff = found.plane().map(|_| theory::novikoff(data));
        let (margin, rho) = (found.margin(), novikoff.as_ref().and_then(theory::Novikoff::rho));
        let undecided = found.margin_at_most().filter(|_| found.is_separable().is_none());
        let canonical = plane.as_ref().and_then(|plane| plane.canonical(&prepared.filled));
        let answer = Answer {
            rows: data.rows(),
            features: data.features(),
            positive: data.count(Label::Positive),
            negative: data.count(Label::Negative),
            separable: found.is_separable(),
            radius: novikoff
                .as_ref()
                .map_or_else(|| theory::radius(data), |novikoff| novikoff.radius),
            rho: rho.map(|rho| rho.lower),
            rho_upper: rho.map(|rho| rho.upper).or(undecided),
            bound: novikoff.and_then(|novikoff| novikoff.bound()),
            svm_margin: margin.map(|margin| margin.lower),
            svm_margin_upper: margin.map(|margin| margin.upper).or(undecided),
            margin_at_most: found.margin_at_most(),
            functional_margin: plane
                .as_ref()
                .map(|plane| plane.functional_margin(&prepared.filled)),
            geometric_margin: plane
                .as_ref()
                .and_then(|plane| plane.geometric_margin(&prepared.filled)),
            canonical_bias: canonical.as_ref().map(|plane| plane.bias),
            canonical_weights: canonical.as_ref().map(|plane| plane.weights.clone()),
        };
        let description = describe(data, &schema);
        if self.json {
            return print_json(out, &answer, &description);
        }
        write!(out, "{description}\n\n{}", self.explain(&answer, margin, rho))?;
        plane.map_or(Ok(()), |plane| {
            print_plane(out, &plane, canonical, &prepared.filled, &schema.features)
        })
    }

    fn plane(&self, features: usize) -> Result<Option<Hyperplane>> {
        if self.weights.is_empty() {
            return Ok(None);
        }
        let plane = Hyperplane::new(self.weights.clone(), self.bias.unwrap_or(0.0));
        ensure!(
            self.weights.len() == features,
            "--weights has {}, and the data has {}",
            count(self.weights.len(), "value"),
            count(features, "feature")
        );
        ensure!(
            plane.weights.iter().chain([&plane.bias]).all(|value| value.abs() <= LARGEST_VALUE),
            "--weights and --bias must be finite numbers within ±{LARGEST_VALUE:e}"
        );
        ensure!(plane.norm() > 0.0, "--weights are all zero, which is no plane");
        Ok(Some(plane))
    }

    fn explain(&self, answer: &Answer, margin: Option<Bracket>, rho: Option<Bracket>) -> String {
        let ceiling = number(answer.margin_at_most.unwrap_or(0.0));
        let (verdict, advice) = match (answer.separable, answer.bound) {
            (Some(true), bound) => {
                let advice = match bound {
                    Some(bound) if bound <= Pla::default().max_updates as f64 => {
                        "PLA is sure to converge within its default cap."
                    }
                    _ if self.options.standardize => {
                        "PLA may need more than its default cap; `fit --algorithm hard-svm` finds \
                         the widest plane at once."
                    }
                    _ => {
                        "PLA may need more than its default cap. --standardize often lowers the \
                         bound, and\n`fit --algorithm hard-svm` finds the widest plane at once."
                    }
                };
                ("The data is linearly separable.".to_owned(), advice)
            }
            (Some(false), _) => (
                format!(
                    "The data is not separable: the classes' convex hulls meet, so no margin \
                     exceeds {ceiling}."
                ),
                "PLA would never stop, and has no bound. Use `fit --algorithm soft-svm` or \
                 `pocket`, or `compare`.",
            ),
            (None, _) => (
                format!(
                    "Whether the data is separable could not be decided. No margin exceeds \
                     {ceiling}."
                ),
                "Treat it as not separable: use `fit --algorithm soft-svm` or `pocket`, or \
                 `compare`.",
            ),
        };
        let bracket = |bracket: Bracket| match (number(bracket.lower), number(bracket.upper)) {
            (lower, upper) if lower == upper => lower,
            (lower, upper) => format!("{lower} to {upper}"),
        };
        let facts = [
            (
                "SVM margin",
                margin.map(bracket),
                "the distance from the widest plane to the nearest row",
            ),
            ("R", Some(number(answer.radius)), "the greatest norm of a lifted row (1, x)"),
            ("ρ", rho.map(bracket), "the widest margin through the origin of the lifted rows"),
            (
                "R²/ρ²",
                answer.bound.map(|bound| rounded(bound, 6)),
                "the bound on PLA's updates, in any order",
            ),
        ];
        let rows = facts.into_iter().filter_map(|(name, value, meaning)| {
            Some(vec![format!("  {name}"), value?, meaning.to_owned()])
        });
        let units = if self.options.standardize { " With each feature standardised:" } else { "" };
        format!("{verdict}{units}\n\n{}\n{advice}\n", text::aligned(&Vec::from_iter(rows)))
    }
}

fn print_plane(
    out: &mut dyn Write,
    plane: &Hyperplane,
    canonical: Option<Hyperplane>,
    data: &Dataset,
    features: &Features,
) -> Result<()> {
    let row = |name: String, functional: f64| {
        vec![name, number(functional), number(functional / plane.norm())]
    };
    let mut rows = vec![["", "functional margin", "geometric margin"].map(str::to_owned).to_vec()];
    let margins = plane.margins(data);
    rows.extend(
        (1..)
            .zip(&margins)
            .filter(|_| data.rows() <= LISTED_ROWS)
            .map(|(place, &margin)| row(format!("  row {place}"), margin)),
    );
    rows.push(row("  the data (the least)".to_owned(), plane.functional_margin(data)));
    write!(
        out,
        "\nThe given plane misclassifies {}.\n\n{}\n",
        share(plane.errors(data), data.rows()),
        text::aligned(&rows)
    )?;
    match canonical {
        Some(canonical) => write!(
            out,
            "In canonical form, with functional margin 1:\n{}",
            weight_table(&canonical, features)
        )?,
        None => writeln!(out, "It does not separate the rows, so it has no canonical form.")?,
    }
    Ok(())
}
