use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use marginlab_core::Label;
use toml::{Table, Value, toml};

use super::describe;
use crate::experiment::Experiment;
use crate::learn::{Kind, Learner, Price, Settings};
use crate::report::Purpose;
use crate::sweep::{
    self,
    folder::Folder,
    provenance::{self, Provenance},
    publish,
};
use marginlab_io::input::{self, Features, Training};
use marginlab_io::text;

#[derive(clap::Args, Debug)]
pub(super) struct Compare {
    /// Delimited text, LIBSVM, parquet or xlsx; - is standard input
    file: PathBuf,
    /// The number of stratified folds [default: 5, or fewer for a tiny file]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// The seed of the folds and of the random orders
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(i64).range(0..))]
    seed: i64,
    /// The soft SVM's C; cv chooses it within each training fold
    #[arg(long, value_name = "NUMBER|cv", default_value = "cv")]
    c: Price,
    /// The cap on updates [default: 1000000 for PLA, 10000 for Pocket]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..=9_000_000_000_000_000))]
    max_updates: Option<i64>,
    /// Write runs.parquet, figures and a report into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    options: super::reading::Options,
}

impl Compare {
    /// A comparison is an experiment on a file, so it is written as one and run as one.
    pub fn run(self, out: &mut dyn Write) -> Result<()> {
        Learner::new(Kind::SoftSvm, Settings { c: Some(self.c), ..Settings::default() })?;
        let training = input::read_training(&self.file, &self.options.get())?;
        let data = &training.examples.data;
        let folds = self.folds.unwrap_or(5.min(data.rows() as u32));
        ensure!(
            folds as usize <= data.rows()
                && data.count(Label::Positive).min(data.count(Label::Negative)) >= 2,
            "{}: {folds} folds need as many rows, and two of each class\n  Use `marginlab fit` \
             for so small a file.",
            input::display_name(&self.file)
        );
        let description = describe(data, &training.schema);
        let mut experiment =
            Experiment::parse(Path::new("compare"), self.experiment(&training, folds)?)?;
        experiment.path.clone_from(&self.file);
        let folder = self.out.as_deref().map(Folder::create).transpose()?;
        folder.iter().try_for_each(|folder| publish::check_folder(folder, &experiment))?;

        let mut tables = sweep::compute(&experiment, &experiment.cells(Some(training))?)?;
        let path = folder.map(|folder| {
            let words = Vec::from_iter(
                std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()),
            );
            let mut provenance = Provenance::new(&experiment, &folder.0);
            provenance.command = provenance::command_line(
                ["marginlab"].into_iter().chain(words.iter().map(String::as_str)),
            );
            let _lock = folder.lock()?;
            publish::publish(&folder, &experiment, tables.clone(), &provenance)
        });
        let path = path.transpose()?;

        tables.derive(|_| true);
        let experiment = experiment.views(&tables, Purpose::Redraw)?;
        writeln!(
            out,
            "{description}\n\nMeans over {folds} stratified folds, with 95% intervals:\n"
        )?;
        experiment.summary.iter().try_for_each(|summary| {
            writeln!(out, "{}", text::aligned(&summary.table(&tables).0))
        })?;
        for statement in
            experiment.findings.iter().skip(1).flat_map(|finding| finding.state(&tables))
        {
            writeln!(out, "{}", statement.sentence)?;
        }
        Ok(path.iter().try_for_each(|path| writeln!(out, "\nThe report is {}.", path.display()))?)
    }

    fn experiment(&self, training: &Training, folds: u32) -> Result<String> {
        let name = input::display_name(Path::new(self.file.file_name().unwrap_or_default()));
        let (title, c, seed) =
            (format!("Four linear classifiers on {name}"), self.c.to_string(), self.seed);
        // Where PLA cannot converge, its own cap would be nearly all of the time.
        let (pla, pocket) =
            (self.max_updates.unwrap_or(1_000_000), self.max_updates.unwrap_or(10_000));
        let data = self.data_block(folds)?;
        let mut file = toml! {
            title = title
            question = "Which learner does best on rows that it has not seen?"
            seed = seed
            data = data
            algorithm = [
                { kind = "pla", max_updates = pla },
                { kind = "pocket", max_updates = pocket },
                { kind = "hard-svm" },
                { kind = "soft-svm", c = c },
            ]
            figure = [
                { name = "accuracy", title = "Accuracy on the held-out folds", x = "algorithm", y = "test_accuracy" },
                { name = "time", title = "The time of one fit", x = "algorithm", y = "seconds", log_y = true },
            ]
            finding = [
                { kind = "estimate", of = "test_accuracy", by = "algorithm" },
                { kind = "paired-difference", of = "test_accuracy", between = ["soft-svm", "pocket"] },
                { kind = "paired-difference", of = "test_accuracy", between = ["soft-svm", "pla"] },
            ]
            summary = { by = "algorithm", columns = ["test_accuracy", "updates", "achieved_margin", "seconds"] }
        };
        let features: &Features = &training.schema.features;
        if let Some(Value::Array(figures)) =
            file.get_mut("figure").filter(|_| features.count() == 2)
        {
            let (x, y) = (features.name(0), features.name(1));
            figures.push(toml! { kind = "plane" name = "plane" x_label = x y_label = y }.into());
        }
        Ok(toml::to_string(&file)?)
    }

    /// The flags as keys, so that the stored experiment can be swept as it is.
    fn data_block(&self, folds: u32) -> Result<Table> {
        let mut block = Table::try_from(&self.options.get())?;
        block.retain(|_, value| value.as_array().is_none_or(|list| !list.is_empty()));
        let piped = self.file == Path::new("-");
        let file = self
            .out
            .as_ref()
            .filter(|_| !piped)
            .map_or(self.file.clone(), |out| provenance::way(out, &self.file));
        block.extend([
            ("file".to_owned(), file.to_string_lossy().into_owned().into()),
            ("folds".to_owned(), folds.into()),
        ]);
        Ok(block)
    }
}
