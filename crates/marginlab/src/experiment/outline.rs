//! An experiment file as far as it can be read without knowing any learner or generator, which is
//! enough to draw its stored results again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use marginlab_io::input::{display_name, source};
use marginlab_io::output::{self, FORMAT};
use marginlab_io::text;
use serde::Deserialize;
use toml::Spanned;

use super::block::{Keys, explained};
use crate::keys::{Count, Fault, List};
use crate::report::{
    Blocks, ColumnsBlock, FigureBlock, FindingBlock, Purpose, SummaryBlock, Views,
};
use crate::tables::{OwnColumn, Tables};

/// The keys that no run depends on.
const REPORT_KEYS: [&str; 8] =
    ["title", "question", "description", "position", "columns", "figure", "finding", "summary"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    format: Option<u64>,
    title: Option<String>,
    question: Option<String>,
    description: Option<String>,
    position: Option<i64>,
    #[serde(default)]
    seed: u64,
    pub trials: Option<Spanned<Count>>,
    #[serde(default)]
    timed: bool,
    #[serde(default)]
    keep_planes: bool,
    pub data_folder: Option<PathBuf>,
    #[serde(default)]
    pub from: List<String>,
    #[serde(default)]
    pub data: List<Keys>,
    #[serde(default)]
    pub algorithm: List<Keys>,
    #[serde(default)]
    columns: ColumnsBlock,
    #[serde(default)]
    figure: List<FigureBlock>,
    #[serde(default)]
    finding: List<FindingBlock>,
    summary: Option<Spanned<SummaryBlock>>,
}

/// What an experiment file says of itself, and what it reports.
#[derive(Debug)]
pub struct Outline {
    /// The file's name without its extension, which is also its results' folder.
    pub name: String,
    /// Where the file is.
    pub path: PathBuf,
    /// The report's heading, unless that is the name.
    pub title: Option<String>,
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
    /// Whether every fitted plane is stored.
    pub keep_planes: bool,
    pub(super) text: String,
    pub(super) file: File,
}

impl Outline {
    /// Reads a file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, source::read_text(path).with_context(|| display_name(path))?)
    }

    /// Reads `text`, as the file at `path`.
    pub fn parse(path: &Path, text: String) -> Result<Self> {
        // A newer format may have keys that this version would call unknown.
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        if let Ok(Versioned { format }) = toml::from_str(&text) {
            output::check_format(format, FORMAT).with_context(|| display_name(path))?;
        }
        let mut file: File = toml::from_str(&text).map_err(|error| {
            locate(
                path,
                &text,
                Fault { span: error.span().unwrap_or(0..0), message: explained(error.message()) },
            )
        })?;
        Ok(Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            path: path.to_owned(),
            title: file.title.take(),
            question: file.question.take(),
            description: file.description.take(),
            position: file.position,
            seed: file.seed,
            timed: file.timed,
            keep_planes: file.keep_planes,
            text,
            file,
        })
    }

    /// Adds its formulas to the tables, and checks its figures, findings and summary against them.
    pub(crate) fn views(&self, tables: &mut Tables, purpose: Purpose) -> Result<Views> {
        let File { columns, figure, finding, summary, .. } = &self.file;
        let blocks =
            Blocks { columns, figures: figure, findings: finding, summary: summary.as_ref() };
        blocks.check(tables, purpose).map_err(|fault| self.locate(fault))
    }

    pub(crate) fn has_views(&self) -> bool {
        let File { figure, finding, summary, .. } = &self.file;
        summary.is_some()
            || figure.items().len() + finding.items().len() + self.own_columns().len() > 0
    }

    /// The formulas of `[columns]`, by name.
    pub fn own_columns(&self) -> IndexMap<String, OwnColumn> {
        self.file.columns.own()
    }

    /// Whether it reports on stored sweeps, and runs nothing.
    pub fn is_joined(&self) -> bool {
        self.file.from.span().is_some()
    }

    /// The folders of those sweeps, as it names them.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.file.from.values().map(String::as_str)
    }

    /// An error about the one at this `place`, with its line.
    pub(crate) fn refuse_source(&self, place: usize, error: &anyhow::Error) -> anyhow::Error {
        self.locate(Fault {
            span: self.file.from.items()[place].span(),
            message: format!("{error:#}"),
        })
    }

    pub(crate) fn draws_points(&self) -> bool {
        self.file.figure.values().any(FigureBlock::draws_points)
    }

    /// Whether the file says where its data files are.
    pub(crate) fn states_data_folder(&self) -> bool {
        self.file.data_folder.is_some()
    }

    /// The file as it is stored under `name` beside its results: signed, with its format, and with
    /// the way from there to its data files.
    pub(crate) fn stored_copy(&self, name: &str, data_folder: Option<&Path>) -> Result<String> {
        let mut document = self.unsigned(name)?;
        if let Some(folder) = data_folder {
            document["data_folder"] = toml_edit::value(&*folder.to_string_lossy());
        }
        let format =
            if self.file.format.is_some() { String::new() } else { format!("format = {FORMAT}\n") };
        Ok(format!("{}\n{format}{document}", signature(name)))
    }

    /// The file without the signature that it has if it was stored under `name`.
    fn unsigned(&self, name: &str) -> Result<toml_edit::DocumentMut> {
        Ok(self
            .text
            .strip_prefix(&signature(name))
            .map_or(&self.text[..], str::trim_start)
            .parse()?)
    }

    /// The file that is stored under `name`, with the keys of `changes` in place of its own. An
    /// empty list or table removes its key. `columns` are changed one by one, since the other
    /// blocks rest on them.
    pub(crate) fn revised(&self, name: &str, changes: &str) -> Result<Self> {
        let (mut document, mut blocks) = (self.unsigned(name)?, toml::Table::new());
        for (key, mut value) in changes.parse::<toml::Table>()? {
            ensure!(
                REPORT_KEYS.contains(&key.as_str()),
                "{key} cannot be changed without running anything\n  A report takes {}.",
                text::list(REPORT_KEYS)
            );
            if let ("columns", toml::Value::Table(changed)) = (&key[..], &mut value) {
                let mut all = toml::Table::try_from(self.own_columns())?;
                all.extend(std::mem::take(changed));
                all.retain(|_, column| column.as_array().is_none_or(|list| !list.is_empty()));
                *changed = all;
            }
            document.remove(&key);
            match value {
                toml::Value::Array(list) if list.is_empty() => {}
                toml::Value::Table(table) if table.is_empty() => {}
                toml::Value::Array(_) | toml::Value::Table(_) => drop(blocks.insert(key, value)),
                // A plain key must stand before every table, where the document puts it.
                plain => document[&key] = plain.to_string().parse()?,
            }
        }
        let blocks = blocks.to_string();
        Self::parse(&self.path, format!("{}\n\n{blocks}", document.to_string().trim_end()))
    }

    /// The file's text with another seed, or with another number of trials in every part.
    pub(super) fn overridden(&self, seed: Option<i64>, trials: Option<u32>) -> Result<String> {
        let mut document: toml_edit::DocumentMut = self.text.parse()?;
        if let Some(seed) = seed {
            document["seed"] = toml_edit::value(seed);
        }
        if let Some(trials) = trials {
            document["trials"] = toml_edit::value(i64::from(trials));
            for part in 0.. {
                let data = &mut document["data"];
                let is_single = data.is_table_like();
                let block = if is_single { Some(data) } else { data.get_mut(part) };
                let Some(block) = block.and_then(toml_edit::Item::as_table_like_mut) else { break };
                block.remove("trials");
                if is_single {
                    break;
                }
            }
        }
        Ok(document.to_string())
    }

    pub(super) fn locate(&self, fault: Fault) -> anyhow::Error {
        locate(&self.path, &self.text, fault)
    }
}

fn signature(name: &str) -> String {
    format!("# {}", output::signature(name))
}

fn locate(path: &Path, text: &str, fault: Fault) -> anyhow::Error {
    const SHOWN: usize = 100;
    let line = source::line_number(&text.as_bytes()[..fault.span.start.min(text.len())]);
    let shown =
        text::shortened(&text::one_line(text.lines().nth(line - 1).unwrap_or("").trim()), SHOWN);
    let shown = if shown.is_empty() { shown } else { format!("\n  {line} | {shown}") };
    anyhow!("line {line}: {}{shown}", fault.message).context(display_name(path))
}
