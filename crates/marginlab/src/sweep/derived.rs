//! The columns that are computed from stored ones when an experiment asks for them.

use marginlab_core::theory;

use super::columns::{Definition, Source};
use crate::tables::Quantity::{ClassRate, Rate, Share, TrainingRate};
use crate::tables::Role::{Outcome, Sample};
use crate::tables::{Derivation, Name, Role, Storage};

fn derived(
    name: &str,
    label: &str,
    role: Role,
    from: [&'static str; 2],
    value: fn(f64, f64) -> f64,
) -> Definition {
    let mut definition = Definition::new(name, label, role, Storage::Float, Source::Derived);
    definition.field.derivation = Some(Derivation { from, value });
    definition
}

#[rustfmt::skip]
pub(super) fn of(table: Name) -> Vec<Definition> {
    let mut all = vec![
        derived("cover", "Cover's formula", Sample, ["rows", "dimension"], |rows, d| theory::cover_share(rows as usize, d as usize)).of(Share),
        derived("triangular", "(4ᵐ − 1)/3", Sample, ["dimension"; 2], |d, _| (4f64.powf(d + 1.0) - 1.0) / 3.0),
    ];
    if table == Name::Points {
        return all;
    }
    all.extend([
        derived("support_share", "support vectors per row", Outcome, ["support_vectors", "rows"], |count, rows| count / rows).of(Share),
        derived("balanced_accuracy", "balanced accuracy", Outcome, ["balanced_error"; 2], |error, _| 1.0 - error).of(ClassRate),
        derived("train_accuracy", "training accuracy", Outcome, ["train_error"; 2], |error, _| 1.0 - error).of(TrainingRate),
        derived("test_accuracy", "test accuracy", Outcome, ["test_error"; 2], |error, _| 1.0 - error).of(Rate),
        derived("excess_error", "error above the Bayes error", Outcome, ["test_error", "bayes_error"], |error, bayes| error - bayes),
    ]);
    if table == Name::Runs {
        return all;
    }
    all.retain(|definition| definition.field.name != "support_share");
    all.extend([
        derived("alignment_floor", "tρ", Outcome, ["update", "rho"], |t, rho| t * rho),
        derived("norm_ceiling", "tR²", Outcome, ["update", "radius"], |t, radius| t * radius * radius),
        derived("cosine_floor", "√t·ρ/R", Outcome, ["update", "bound"], |t, bound| (t / bound).sqrt()),
    ]);
    all
}
