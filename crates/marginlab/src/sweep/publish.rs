//! An experiment's folder of results: its tables, figures and report.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use marginlab_io::output::signature;

use super::folder::Folder;
use super::provenance::{self, Provenance, way};
use super::store;
use crate::experiment::Experiment;
use crate::report::{self, About, Entry, Purpose};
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
    for name in Name::ALL
        .map(Name::file)
        .into_iter()
        .chain([EXPERIMENT, provenance::FILE])
        .map(str::to_owned)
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
    let saved = store::save(&tables, folder)?;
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
        let tables = store::load(folder, &experiment.legend())?;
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
    tables: Tables,
    provenance: &Provenance,
) -> Result<PathBuf> {
    let about = About {
        title: experiment.title.clone(),
        question: experiment.question.clone(),
        description: experiment.description.clone(),
        seed: experiment.seed,
        version: provenance.version.clone(),
        cpu: provenance.cpu.clone(),
        threads: provenance.threads,
        command: provenance.command.clone(),
    };
    let report = report::report(&about, &experiment.views(&tables, Purpose::Redraw)?, tables)?;
    report.warnings.iter().for_each(|warning| eprintln!("{warning}"));
    for (name, bytes) in &report.files {
        marginlab_io::output::write(&folder.0.join(name), bytes)?;
    }
    let readme = folder.free_name(README);
    folder.write(&readme, signed(&readme, &report.markdown).as_bytes())?;
    let is_figure = |name: &str| {
        [".png", ".svg", ".pdf", ".gif"].iter().any(|extension| name.ends_with(extension))
    };
    folder
        .tidy(|name| !is_figure(name) || report.files.iter().any(|(current, _)| current == name))?;
    Ok(folder.0.join(readme))
}

/// Writes the front pages from the reports in `root`.
pub(crate) fn index(root: &Folder) -> Result<()> {
    let mut entries =
        Vec::from_iter(experiment_folders(&root.0)?.into_iter().filter_map(|folder| {
            let experiment = Experiment::load(&folder.join(EXPERIMENT)).ok()?;
            let readme = Folder(folder.clone()).free_name(README);
            let markdown =
                fs::read_to_string(folder.join(&readme)).ok()?.split_once("-->\n")?.1.to_owned();
            let name = folder.file_name()?.to_string_lossy().into_owned();
            let title =
                if experiment.title == experiment.name { name.clone() } else { experiment.title };
            Some((
                experiment.position.unwrap_or(i64::MAX),
                Entry { folder, name, readme, title, markdown },
            ))
        }));
    entries.sort_by_key(|entry| entry.0);
    let entries = Vec::from_iter(entries.into_iter().map(|entry| entry.1));
    let name = root.free_name(README);
    root.write(&name, signed(&name, &report::front_page(&entries)).as_bytes())?;
    let name = root.free_name("index.html");
    root.write(
        &name,
        format!("<!doctype html>\n{}", signed(&name, &report::web_page(&entries)?)).as_bytes(),
    )
}
