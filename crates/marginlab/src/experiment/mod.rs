//! An experiment file → a checked plan. Nothing runs until all of it has passed.

mod algorithm;
mod cell;
mod data;
mod recipe;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use toml::Spanned;

pub use algorithm::{Setting, Trace};
pub use cell::{Cell, FileData, Holdout, Origin};
pub use recipe::{GeneratorKind, Parameters};

use crate::keys::{Checked, Count, Fault, List, fault};
use crate::report::{Blocks, FigureBlock, FindingBlock, Purpose, SummaryBlock, Views};
use crate::tables::{Legend, Look, Tables};
use marginlab_io::input::{Training, display_name, source};
use marginlab_io::output::{self, FORMAT};
use marginlab_io::text::{self, quoted};
use std::sync::Arc;

/// The most runs in one experiment.
const MAX_RUNS: usize = 10_000_000;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: Option<u64>,
    title: Option<String>,
    question: Option<String>,
    description: Option<String>,
    position: Option<i64>,
    #[serde(default)]
    seed: u64,
    trials: Option<Spanned<Count>>,
    #[serde(default)]
    timed: bool,
    data: List<data::Data>,
    algorithm: List<algorithm::Algorithm>,
    #[serde(default)]
    figure: List<FigureBlock>,
    #[serde(default)]
    finding: List<FindingBlock>,
    summary: Option<Spanned<SummaryBlock>>,
}

/// An experiment file, checked as far as is possible without reading any data.
///
/// ```
/// use marginlab::experiment::Experiment;
///
/// let text = "trials = 3\n[data]\ngenerator = 'ball'\nmargin = [0.1, 0.2]\n[[algorithm]]\nkind = 'pla'";
/// let experiment = Experiment::parse("margins.toml".as_ref(), text.to_owned())?;
/// assert_eq!(experiment.cells(None)?.len(), 2);
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Debug)]
pub struct Experiment {
    /// The file's name without its extension, which is also its results' folder.
    pub name: String,
    /// Where the file is.
    pub path: PathBuf,
    /// The report's heading.
    pub title: String,
    /// What it asks.
    pub question: Option<String>,
    /// Background for the reader.
    pub description: Option<String>,
    /// Its place in the index, before those that have none.
    pub position: Option<i64>,
    /// What all its random streams come from.
    pub seed: u64,
    /// Whether its runs must have the machine to themselves.
    pub timed: bool,
    /// The learners.
    pub settings: Vec<Setting>,
    figures: List<FigureBlock>,
    findings: List<FindingBlock>,
    summary: Option<Spanned<SummaryBlock>>,
    text: String,
    states_format: bool,
    /// Each block with its number of trials.
    data: Vec<(u32, Spanned<data::Data>)>,
}

impl Experiment {
    /// Reads and checks a file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, source::read_text(path).with_context(|| display_name(path))?)
    }

    /// Checks `text`, as the file at `path`.
    pub fn parse(path: &Path, text: String) -> Result<Self> {
        // A newer format may have keys that this version would call unknown.
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        if let Ok(Versioned { format }) = toml::from_str(&text) {
            output::check_format(format).with_context(|| display_name(path))?;
        }
        let file = toml::from_str(&text)
            .or_else(|error| fault(error.span().unwrap_or(0..0), with_suggestion(error.message())));
        file.and_then(|file| Self::check(path, &text, file))
            .map_err(|fault| locate(path, &text, fault))
    }

    fn check(path: &Path, text: &str, file: File) -> Checked<Self> {
        for (key, span, count) in [
            ("data", file.data.span(), file.data.items().len()),
            ("algorithm", file.algorithm.span(), file.algorithm.items().len()),
        ] {
            if count == 0 {
                return fault(
                    span.unwrap_or(0..0),
                    format!("an experiment needs at least one [[{key}]]"),
                );
            }
        }
        let parts = Vec::from_iter(file.data.values().filter_map(|data| data.part.as_deref()));
        if let Some(block) = file
            .data
            .items()
            .get(1)
            .filter(|_| HashSet::<&&str>::from_iter(&parts).len() < file.data.items().len())
        {
            return fault(
                block.span(),
                "with several [[data]] blocks, each needs a name of its own, as in part = \
                 \"small\"",
            );
        }
        let too_many = |span, runs: usize| {
            fault(
                span,
                format!(
                    "{} runs are more than the limit of {} in one experiment\n  Split it, or use \
                     fewer trials.",
                    text::grouped(runs),
                    text::grouped(MAX_RUNS)
                ),
            )
        };
        let (mut settings, mut names) = (Vec::new(), HashSet::new());
        for block in file.algorithm.items() {
            let count = block.get_ref().axes()?.into_iter().fold(1, usize::saturating_mul);
            if count.saturating_add(settings.len()) > MAX_RUNS {
                return too_many(block.span(), count);
            }
            for setting in block.get_ref().settings(block.span(), &parts)? {
                if !names.insert(setting.name.clone()) {
                    return fault(
                        block.span(),
                        format!(
                            "there is already an algorithm {}\n  Remove one, or give it another \
                             name.",
                            quoted(&setting.name)
                        ),
                    );
                }
                settings.push(setting);
            }
        }

        let usual_trials = file.trials.unwrap_or(Spanned::new(0..0, Count(1)));
        let (mut runs, mut trials) = (0usize, Vec::new());
        for block in file.data.items() {
            let data = block.get_ref();
            let count = data.trials(&usual_trials)?;
            let learners =
                settings.iter().filter(|setting| setting.runs_in(data.part.as_deref())).count();
            if learners == 0 {
                return fault(block.span(), "no [[algorithm]] runs on this part");
            }
            let factors =
                data.axes(block.span())?.into_iter().chain([*count.get_ref() as usize, learners]);
            runs = runs.saturating_add(factors.fold(1, usize::saturating_mul));
            if runs > MAX_RUNS {
                return too_many(
                    if count.span().is_empty() { block.span() } else { count.span() },
                    runs,
                );
            }
            trials.push(count.into_inner() as u32);
        }

        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            title: file.title.unwrap_or_else(|| name.clone()),
            name,
            path: path.to_owned(),
            question: file.question,
            description: file.description,
            position: file.position,
            seed: file.seed,
            timed: file.timed,
            settings,
            figures: file.figure,
            findings: file.finding,
            summary: file.summary,
            text: text.to_owned(),
            states_format: file.format.is_some(),
            data: trials.into_iter().zip(file.data.into_items()).collect(),
        })
    }

    /// Expands the grid and reads any data files. The first file may be `preloaded`.
    pub fn cells(&self, mut preloaded: Option<Training>) -> Result<Vec<Cell>> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let mut cells = Vec::new();
        for (trials, block) in &self.data {
            let more = block.get_ref().cells(block.span(), *trials, folder, preloaded.take());
            cells.extend(more.map_err(|fault| locate(&self.path, &self.text, fault))?);
        }
        Ok(cells)
    }

    pub(crate) fn views(&self, tables: &Tables, purpose: Purpose) -> Result<Views> {
        let blocks = Blocks {
            figures: &self.figures,
            findings: &self.findings,
            summary: self.summary.as_ref(),
        };
        blocks.check(tables, purpose).map_err(|fault| locate(&self.path, &self.text, fault))
    }

    pub(crate) fn draws_points(&self) -> bool {
        self.figures.values().any(FigureBlock::draws_points)
    }

    /// How its learners are shown.
    pub fn legend(&self) -> Arc<Legend> {
        let mut legend = Legend::default();
        for setting in &self.settings {
            let (kind, learner) = (setting.learner.kind, setting.learner);
            let colour =
                [[213, 94, 0], [0, 158, 115], [0, 114, 178], [170, 68, 153]][kind as usize];
            legend
                .algorithms
                .insert(kind.name().to_owned(), Look { title: kind.title().to_owned(), colour });
            let kin = || {
                self.settings.iter().map(|other| other.learner).filter(|other| other.kind == kind)
            };
            let differing = learner.settings.entries().filter(|entry| {
                kin().any(|other| other.settings.entries().all(|own| own != *entry))
            });
            let words = Vec::from_iter(differing.map(|(key, value)| format!("{key}={value}")));
            let words = match &words[..] {
                _ if setting.name != learner.name() => setting.name.clone(),
                [] => kind.title().to_owned(),
                _ => format!("{} ({})", kind.title(), words.join(", ")),
            };
            legend.settings.insert(setting.name.clone(), words);
        }
        Arc::new(legend)
    }

    /// The file as it is stored beside its results: signed, and with its format.
    pub(crate) fn stored_copy(&self, name: &str) -> String {
        let format =
            if self.states_format { String::new() } else { format!("format = {FORMAT}\n") };
        format!("# {}\n{format}{}", output::signature(name), self.text)
    }
}

fn locate(path: &Path, text: &str, fault: Fault) -> anyhow::Error {
    let line = source::line_number(&text.as_bytes()[..fault.span.start.min(text.len())]);
    let shown =
        text::shortened(&text::one_line(text.lines().nth(line - 1).unwrap_or("").trim()), 100);
    let shown = if shown.is_empty() { shown } else { format!("\n  {line} | {shown}") };
    anyhow!("line {line}: {}{shown}", fault.message).context(display_name(path))
}

/// Adds the likeliest of the names that serde lists in "unknown field `x`, expected one of …".
fn with_suggestion(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let guess = names
        .next()
        .filter(|_| message.starts_with("unknown"))
        .and_then(|wrong| text::nearest(wrong, names));
    let message =
        text::one_line(message).replace(" field ", " key ").replace(" variant ", " value ");
    message + &guess.map(|name| format!("\n  Did you mean {name}?")).unwrap_or_default()
}
