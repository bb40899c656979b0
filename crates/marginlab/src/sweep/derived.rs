//! The formulas that every experiment has.

use crate::formula::Formula;
use crate::tables::{Field, Quantity};

/// Each one's name, label and formula, and its quantity where its inputs do not show that.
#[rustfmt::skip]
const PREDEFINED: &[(&str, &str, &str, Option<Quantity>)] = &[
    ("train_accuracy", "training accuracy", "1 - train_error", None),
    ("test_accuracy", "test accuracy", "1 - test_error", None),
    ("balanced_accuracy", "balanced accuracy", "1 - balanced_error", None),
    ("excess_error", "error above the Bayes error", "test_error - bayes_error", None),
    ("support_share", "support vectors per row", "support_vectors / rows", Some(Quantity::Share)),
    ("cover", "Cover's formula", "cover_share(rows, dimension)", Some(Quantity::Share)),
    ("triangular", "(4ᵐ − 1)/3", "(4^(dimension + 1) - 1) / 3", None),
    ("alignment_floor", "tρ", "update * rho", None),
    ("norm_ceiling", "tR²", "update * radius * radius", None),
    ("cosine_floor", "√t·ρ/R", "sqrt(update / bound)", None),
];

/// Their names.
pub(super) fn names() -> impl Iterator<Item = String> {
    PREDEFINED.iter().map(|&(name, ..)| name.to_owned())
}

/// Those whose inputs are among the `stored` columns, and whose names are not.
pub(super) fn of(stored: &[&Field]) -> Vec<Field> {
    let known = |name: &str| stored.iter().copied().find(|field| field.name == name);
    let free = PREDEFINED.iter().filter(|(name, ..)| known(name).is_none());
    let fields = free.filter_map(|&(name, label, text, quantity)| {
        let formula = Formula::parse(text).expect("a predefined formula has no mistake");
        let field = Field::derived(name, Some(label), &formula, known).ok()?;
        Some(Field { quantity: quantity.unwrap_or(field.quantity), ..field })
    });
    fields.collect()
}
