//! An experiment's folder of results: its tables, figures and report.

mod defaults;
mod findings;
mod index;
mod markdown;
mod provenance;
mod summary;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

pub use findings::{Claim, Finding, Statement};
pub(crate) use index::index;
pub use provenance::Provenance;
pub(crate) use provenance::{command_line, way};
pub use summary::Summary;

use crate::experiment::Experiment;
use crate::output::{Folder, signature};
use crate::tables::{Name, Tables};

const README: &str = "README.md";
const EXPERIMENT: &str = "experiment.toml";

/// Markdown or HTML with its signature in a comment.
fn signed(name: &str, text: &str) -> String {
    format!("<!-- {} -->\n{text}", signature(name))
}

/// Refuses a folder in which publishing would replace a user's file or other results.
pub(crate) fn check_folder(folder: &Folder, experiment: &Experiment) -> Result<()> {
    ensure!(
        !folder.0.exists() || folder.0.is_dir(),
        "{} is in the way of a folder of results\n  Move it, or choose another --out.",
        folder.0.display()
    );
    let figures = experiment.figures.iter().flat_map(|figure| figure.file_names());
    for name in Name::ALL
        .map(Name::file)
        .into_iter()
        .chain([EXPERIMENT, provenance::FILE])
        .map(str::to_owned)
        .chain(figures)
    {
        folder.claim(&name)?;
    }
    if folder.0.join(provenance::FILE).exists() {
        let earlier = Provenance::load(&folder.0)?.source;
        let same_text = fs::read_to_string(folder.0.join(EXPERIMENT))
            .is_ok_and(|stored| stored == experiment.stored_copy(EXPERIMENT));
        ensure!(
            same_text || earlier == way(&folder.0, &experiment.path),
            "{} holds the results of another file, {}\n  Rename {}, choose another --out, or \
             delete that folder.",
            folder.0.display(),
            way(Path::new("."), &folder.0.join(earlier)).display(),
            experiment.path.display()
        );
    }
    Ok(())
}

/// Stores an experiment's tables with what made them, and reports on them. Returns the report's path.
pub(crate) fn publish(
    folder: &Folder,
    experiment: &Experiment,
    tables: Tables,
    provenance: &Provenance,
) -> Result<PathBuf> {
    check_folder(folder, experiment)?;
    folder.write(
        provenance::FILE,
        format!("{}\n", serde_json::to_string_pretty(provenance)?).as_bytes(),
    )?;
    let saved = tables.save(folder)?;
    folder.write(EXPERIMENT, experiment.stored_copy(EXPERIMENT).as_bytes())?;
    folder.tidy(|name| !name.ends_with(".parquet") || saved.contains(&name))?;
    draw(folder, experiment, tables, provenance)
}

/// Draws figures and reports again from what is stored in `path`, which is one experiment's folder
/// or holds several. Returns the reports' paths.
pub fn redraw(path: &Path) -> Result<Vec<PathBuf>> {
    let redraw_one = |folder: &PathBuf| {
        let (provenance, mut experiment) =
            (Provenance::load(folder)?, Experiment::load(&folder.join(EXPERIMENT))?);
        let tables = Tables::load(folder)?;
        if experiment.title == experiment.name {
            // The stored copy's name is not the one that stood in for a title.
            experiment.title =
                tables[Name::Runs].column("experiment").text(0).unwrap_or_default().to_owned();
        }
        draw(&Folder(folder.clone()), &experiment, tables, &provenance)
    };
    if is_experiment_folder(path) {
        return Ok(vec![redraw_one(&path.to_owned())?]);
    }
    let folders = experiment_folders(path).with_context(|| {
        format!(
            "cannot read {}\n  Run `marginlab sweep` first, or name its --out folder",
            path.display()
        )
    })?;
    ensure!(
        !folders.is_empty(),
        "{} holds no results\n  Run `marginlab sweep` first, or name its --out folder.",
        path.display()
    );
    let root = Folder(path.to_owned());
    let _lock = root.lock()?;
    let reports = folders.iter().map(redraw_one).collect::<Result<_>>()?;
    index(&root)?;
    Ok(reports)
}

fn is_experiment_folder(path: &Path) -> bool {
    [Name::Runs.file(), EXPERIMENT].iter().all(|name| path.join(name).is_file())
}

/// By name.
fn experiment_folders(root: &Path) -> Result<Vec<PathBuf>> {
    let mut folders = Vec::from_iter(
        fs::read_dir(root)?
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| is_experiment_folder(path)),
    );
    folders.sort();
    Ok(folders)
}

fn draw(
    folder: &Folder,
    experiment: &Experiment,
    mut tables: Tables,
    provenance: &Provenance,
) -> Result<PathBuf> {
    let defaults = defaults::defaults(&tables);
    let figures =
        if experiment.figures.is_empty() { &[defaults.figure][..] } else { &experiment.figures };
    let findings =
        if experiment.findings.is_empty() { &[defaults.finding][..] } else { &experiment.findings };
    let summary = experiment.summary.as_ref().unwrap_or(&defaults.summary);
    tables.derive(|column| {
        figures.iter().any(|figure| figure.uses(column))
            || findings.iter().any(|finding| finding.uses(column))
            || summary.uses(column)
    });

    let (figures, statements) = rayon::join(
        || figures.par_iter().map(|figure| figure.render(&tables)).collect::<Result<Vec<_>>>(),
        || Vec::from_iter(findings.iter().flat_map(|finding| finding.state(&tables))),
    );
    let figures = figures?;
    let files = || figures.iter().flat_map(|figure| &figure.files);
    files().try_for_each(|(name, bytes)| folder.write(name, bytes))?;
    let readme = folder.free_name(README);
    let report = markdown::Report {
        experiment,
        tables: &tables,
        provenance,
        statements: &statements,
        figures: &figures,
        summary,
    };
    folder.write(&readme, signed(&readme, &report.markdown()).as_bytes())?;
    let is_figure =
        |name: &str| [".png", ".svg", ".gif"].iter().any(|extension| name.ends_with(extension));
    folder.tidy(|name| !is_figure(name) || files().any(|(current, _)| current == name))?;
    Ok(folder.0.join(readme))
}
