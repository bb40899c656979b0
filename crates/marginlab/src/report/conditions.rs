//! What an experiment holds fixed, and what it varies. Its answers are about these conditions only.

use indexmap::IndexMap;
use marginlab_io::text;

use crate::tables::{Group, Role, Storage, Table};

/// Of an axis with more values than this, only the ends are named.
const MOST_LEVELS: usize = 8;

/// A sentence on the data axes that have one value: in all parts, and then in each.
pub(super) fn held_fixed(runs: &Table) -> String {
    let cells = runs.cells();
    let parts = cells.split(runs, &["part"]);
    let of_parts = Vec::from_iter(parts.iter().map(|part| fixed(runs, part)));
    let is_common = |phrase: &&String| of_parts.iter().all(|own| own.contains(phrase));
    let common = Vec::from_iter(of_parts.iter().take(1).flatten().filter(is_common).cloned());
    let mut sentences =
        Vec::from_iter((!common.is_empty()).then(|| format!("Held fixed: {}.", common.join(", "))));
    for (part, own) in parts.iter().zip(&of_parts) {
        let own = Vec::from_iter(own.iter().filter(|phrase| !is_common(phrase)).cloned());
        let name = runs.level("part", part.row());
        let opening = if sentences.is_empty() { "Held fixed in" } else { "In" };
        sentences
            .extend((!own.is_empty()).then(|| format!("{opening} “{name}”: {}.", own.join(", "))));
    }
    sentences.join(" ")
}

/// A line for each part on the axes that it varies, and one for each learner on its keys.
pub(super) fn details(runs: &Table) -> Vec<String> {
    let of_data = runs.cells().split(runs, &["part"]).into_iter().filter_map(|part| {
        let varied = axes(runs).filter_map(|axis| {
            let levels = levels(runs, &part, axis);
            (levels.len() > 1).then(|| worded(runs, axis, &levels))
        });
        let varied = Vec::from_iter(varied).join("; ");
        let name = runs.column("part").text(part.row()).map(|name| format!(" in “{name}”"));
        (!varied.is_empty()).then(|| format!("Varied{}: {varied}.", name.unwrap_or_default()))
    });
    let all = Group((0..runs.rows()).map(|row| (row, 0.0)).collect());
    let mut learners = IndexMap::<&str, Group>::new();
    for setting in all.split(runs, &["setting", "class_weight"]) {
        learners.entry(runs.title(setting.row())).or_default().0.push(setting.0[0]);
    }
    let of_learners = learners.values().filter_map(|settings| {
        let keys = runs.stored(Role::SettingAxis).into_iter().filter_map(|key| {
            let levels = levels(runs, settings, key);
            let is_off = runs.field(key)?.storage == Storage::Boolean && levels == ["no"];
            (!levels.is_empty() && !is_off).then(|| worded(runs, key, &levels))
        });
        let tuned = runs.fields().filter(|field| field.derivation.is_none()).filter_map(|choice| {
            let key = runs.label(choice.name.strip_suffix("_chosen")?);
            let is_tuned = !levels(runs, settings, &choice.name).is_empty();
            is_tuned.then(|| format!("{key} chosen by cross-validation"))
        });
        let name = runs.learner_name(settings.0.iter().map(|entry| entry.0));
        let keys = Vec::from_iter(keys.chain(tuned)).join("; ");
        (!keys.is_empty()).then(|| text::capitalised(&format!("{name}: {keys}.")))
    });
    of_data.chain(of_learners).collect()
}

fn axes(runs: &Table) -> impl Iterator<Item = &str> {
    runs.data_axes().into_iter().filter(|&axis| axis != "part")
}

/// The phrases for the axes that have one value in these cells.
fn fixed(runs: &Table, cells: &Group) -> Vec<String> {
    let is_always =
        |name, value| cells.0.iter().all(|cell| runs.column(name).number(cell.0) == value);
    // These two then say nothing of the rows.
    let is_idle = |axis| match axis {
        "noise_kind" => is_always("noise", 0.0),
        "degree" => is_always("degree", 1.0),
        _ => false,
    };
    let phrases = axes(runs).filter(|axis| !is_idle(axis)).filter_map(|axis| {
        let levels = levels(runs, cells, axis);
        (levels.len() == 1).then(|| worded(runs, axis, &levels))
    });
    phrases.collect()
}

/// The values, in words and in order, that some rows have in a column.
fn levels(runs: &Table, rows: &Group, name: &str) -> Vec<String> {
    let column = runs.column(name);
    let present = rows.0.iter().filter(|entry| !column.number(entry.0).is_nan());
    let groups = Group(present.copied().collect()).split(runs, &[name]);
    let mut levels = Vec::from_iter(groups.iter().map(|same| runs.level(name, same.row())));
    levels.dedup();
    levels
}

fn worded(runs: &Table, name: &str, levels: &[String]) -> String {
    match levels {
        [low, .., high] if levels.len() > MOST_LEVELS && !runs.column(name).is_categorical() => {
            runs.phrase(name, &format!("{low} to {high}"))
        }
        _ => runs.phrase(name, &text::list(levels)),
    }
}
