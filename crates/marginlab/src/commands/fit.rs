use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use marginlab_core::{Dataset, theory};
use serde::Serialize;

use super::{describe, number, print_json, share, weight_table};
use crate::learn::Model;
use crate::learn::Prepared;
use crate::learn::{Kind, Learner, Outcome, Price, Settings, Status};
use marginlab_io::input::{self, Features, Training};
use marginlab_io::output::{FORMAT, Pending};
use marginlab_io::text::{self, count, grouped, rounded};

#[derive(clap::Args, Debug)]
pub(super) struct Fit {
    /// Delimited text, LIBSVM, parquet or xlsx; - is standard input
    file: PathBuf,
    /// What to train
    #[arg(long, default_value = "soft-svm")]
    algorithm: Kind,
    #[command(flatten)]
    settings: Settings,
    /// The seed of the shuffled and random orders, and of the folds of --c cv
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Count the errors on this file too
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Save the model here, as JSON
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: super::reading::Options,
}

#[derive(Serialize)]
struct Answer<'a> {
    algorithm: Kind,
    status: Status,
    rows: usize,
    features: usize,
    weights: Option<&'a [f64]>,
    bias: Option<f64>,
    train_errors: Option<usize>,
    test_errors: Option<usize>,
    test_rows: Option<usize>,
    updates: Option<u64>,
    margin: Option<f64>,
    objective: Option<f64>,
    gap: Option<f64>,
    support_vectors: Option<usize>,
    c: Option<f64>,
    separable: Option<bool>,
    margin_at_most: Option<f64>,
    read_seconds: f64,
    fit_seconds: f64,
}

impl Fit {
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        let learner = Learner::new(self.algorithm, self.settings)?;
        for (key, _) in self.settings.entries().filter(|(key, _)| !self.algorithm.takes(key)) {
            super::notice(format_args!(
                "note: --{} does not apply to {}",
                key.replace('_', "-"),
                self.algorithm.name()
            ));
        }
        let model_file =
            self.model.as_ref().map(|path| self.prepare_model_file(path)).transpose()?;

        let start = Instant::now();
        let Training { examples, schema, notices } =
            input::read_training(&self.file, &self.options.get())?;
        notices.iter().for_each(|notice| super::notice(format_args!("note: {notice}")));
        let read_seconds = start.elapsed().as_secs_f64();
        let read_test = |path: &PathBuf| {
            input::read_matching(
                path,
                &schema,
                &self.options.get().dialect,
                self.options.missing,
                true,
            )
        };
        let test = self.test.as_ref().map(read_test).transpose()?;

        let start = Instant::now();
        let prepared = Prepared::new(&examples, self.options.standardize)?;
        let mut outcome = learner.learn(prepared.data(), self.seed, None);
        let plane = outcome.plane.take().map(|plane| prepared.in_file_units(plane));
        let fit_seconds = start.elapsed().as_secs_f64();

        let test = test.as_ref().map(|test| prepared.fill(&test.examples)).transpose()?;
        let train_errors = plane.as_ref().map(|plane| plane.errors(&prepared.filled));
        let margin = plane.as_ref().and_then(|plane| plane.geometric_margin(&prepared.filled));
        let (separable, advice) = self.diagnose(&outcome, prepared.data());
        let answer = Answer {
            algorithm: self.algorithm,
            status: outcome.status,
            rows: examples.data.rows(),
            features: examples.data.features(),
            weights: plane.as_ref().map(|plane| &plane.weights[..]),
            bias: plane.as_ref().map(|plane| plane.bias),
            train_errors,
            test_errors: plane
                .as_ref()
                .zip(test.as_deref())
                .map(|(plane, test)| plane.errors(test)),
            test_rows: test.as_deref().map(|test: &Dataset| test.rows()),
            updates: outcome.updates,
            margin,
            objective: outcome.objective,
            gap: outcome.gap,
            support_vectors: outcome.support_vectors(),
            c: outcome.c,
            separable: separable.or(margin.filter(|&margin| margin > 0.0).map(|_| true)),
            margin_at_most: outcome.margin_at_most,
            read_seconds,
            fit_seconds,
        };

        // The model comes first, in case standard output is closed early.
        match (model_file, &plane) {
            (Some(file), Some(plane)) => {
                let means = if matches!(schema.features, Features::Columns { .. }) {
                    examples.means()
                } else {
                    Vec::new()
                };
                let (weights, bias, missing) =
                    (plane.weights.clone(), plane.bias, self.options.missing);
                let model = Model {
                    format: FORMAT,
                    algorithm: self.algorithm,
                    status: outcome.status,
                    schema: schema.clone(),
                    missing,
                    means,
                    weights,
                    bias,
                };
                file.finish(|out| model.write(out))?;
            }
            (Some(_), None) => super::notice("note: no model was saved, since there is no plane"),
            _ => {}
        }
        let description = describe(&examples.data, &schema);
        if self.json {
            advice.iter().for_each(|advice| super::notice(format_args!("note: {advice}")));
            return print_json(out, &answer, &description);
        }
        writeln!(out, "{description}\n\n{}", self.headline(&answer, learner))?;
        advice.iter().try_for_each(|advice| writeln!(out, "{advice}"))?;
        if let Some(plane) = &plane {
            let units = if self.options.standardize { ", in the file's own units" } else { "" };
            write!(
                out,
                "\n{}\nWeights{units}:\n{}",
                self.facts(&answer),
                weight_table(plane, &schema.features)
            )?;
        }
        Ok(())
    }

    fn prepare_model_file(&self, path: &Path) -> Result<Pending> {
        if let Ok(target) = path.canonicalize() {
            let mut inputs = [Some(&self.file), self.test.as_ref()].into_iter().flatten();
            if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
                bail!("--model {} would replace the data\n  Name another file.", path.display());
            }
        }
        let holds_something = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        ensure!(
            !holds_something
                || path.extension().is_some_and(|extension| extension == "json")
                || Model::load(path).is_ok(),
            "--model {} would replace a file that is no model\n  Name another file.",
            path.display()
        );
        ensure!(path.as_os_str() != "-", "--model needs the name of a file");
        Pending::create(path)
    }

    /// Whether the data is separable, where the outcome raises the question, and what to try.
    fn diagnose(&self, outcome: &Outcome, data: &Dataset) -> (Option<bool>, Option<String>) {
        let instead = "Try --algorithm soft-svm or --algorithm pocket.";
        match outcome.status {
            Status::NotSeparable => (Some(false), Some(instead.to_owned())),
            Status::Capped if self.algorithm == Kind::Pla => {
                let novikoff = theory::novikoff(data);
                let separable = novikoff.separability.is_separable();
                let advice = match separable {
                    Some(true) => {
                        let within = novikoff
                            .bound()
                            .map(|bound| format!(" within R²/ρ² = {} updates", rounded(bound, 5)))
                            .unwrap_or_default();
                        let scale = if self.options.standardize { "" } else { " --standardize," };
                        format!(
                            "The data is separable, so PLA would converge{within}. Try a higher \
                             --max-updates,{scale} or --algorithm hard-svm."
                        )
                    }
                    Some(false) => {
                        format!("The data is not separable, so PLA would never stop. {instead}")
                    }
                    None => format!(
                        "Whether the data is separable could not be decided: any margin is tiny. \
                         {instead}"
                    ),
                };
                (separable, Some(advice))
            }
            _ => (None, None),
        }
    }

    fn headline(&self, answer: &Answer, learner: Learner) -> String {
        let name = text::capitalised(self.algorithm.title());
        let updates = count(answer.updates.unwrap_or(0), "update");
        let chosen = if learner.settings.c == Some(Price::CrossValidated) {
            " (by cross-validation)"
        } else {
            ""
        };
        let name =
            answer.c.map_or(name.clone(), |c| format!("{name} with C = {}{chosen}", number(c)));
        match (answer.status, answer.margin_at_most) {
            (Status::Converged, _) => format!("{name} converged after {updates}."),
            (Status::Capped, _) if self.algorithm == Kind::Pocket => {
                format!("{name} was capped at its budget of {updates}, and kept the best weights.")
            }
            (Status::Capped, _) => {
                format!("{name} was capped at {updates}; these are its last weights.")
            }
            (Status::NotSeparable, ceiling) => {
                format!(
                    "{name}: the data is not separable. The classes' convex hulls meet, and no \
                     margin exceeds {}.",
                    number(ceiling.unwrap_or(0.0))
                )
            }
            (Status::Inexact, Some(ceiling)) => format!(
                "{name} is inexact: it found no separating plane, and proved only that no margin \
                 exceeds {}.",
                number(ceiling)
            ),
            (Status::Inexact, None) => format!(
                "{name} is inexact: its objective may be too high by the duality gap below."
            ),
            (Status::Optimal, _) => format!("{name} is optimal."),
        }
    }

    fn facts(&self, answer: &Answer) -> String {
        let scaled = if self.options.standardize { ", on the standardised features" } else { "" };
        let facts = [
            ("training errors", answer.train_errors.map(|errors| share(errors, answer.rows))),
            (
                "test errors",
                answer.test_errors.zip(answer.test_rows).map(|(errors, rows)| share(errors, rows)),
            ),
            (
                "geometric margin",
                answer.margin.map(|margin| {
                    number(margin)
                        + if margin < 0.0 { " (the worst row is on the wrong side)" } else { "" }
                }),
            ),
            ("objective", answer.objective.map(|objective| number(objective) + scaled)),
            ("duality gap", answer.gap.map(|gap| format!("{gap:.1e}"))),
            ("support vectors", answer.support_vectors.map(grouped)),
        ];
        text::aligned(&Vec::from_iter(
            facts.into_iter().filter_map(|(name, value)| Some(vec![format!("  {name}"), value?])),
        ))
    }
}
