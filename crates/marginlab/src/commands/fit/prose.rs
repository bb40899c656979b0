//! A fit in words.

use marginlab_core::svm::{C_GRID, Curve, Metric};
use marginlab_io::text::{self, count, grouped, rounded};

use super::Done;
use super::answer::Answer;
use crate::commands::wording::{
    MOST_NAMED, conflict, number, percent, quoted, share, some_of, weight_table,
};
use crate::learn::builtin::METRIC;
use crate::learn::{Confusion, Fitted, Status};

pub(super) const INSTEAD: &str = "Try --algorithm soft-svm or --algorithm pocket.";

/// Everything that `fit` prints but for the description of the file.
pub(super) fn explain(done: Done, answer: &Answer) -> String {
    let opening = [headline(done, answer)].into_iter().chain(warnings(done, answer));
    let mut blocks = vec![String::from_iter(opening.map(|line| line + "\n"))];
    blocks.extend(done.witness().map(|witness| conflict(&witness, done.training)));
    blocks.extend(fits_by_class(done, answer));
    blocks.extend(answer.train_confusion.as_ref().map(|_| facts(done, answer)));
    for (name, confusion) in
        [("training", &answer.train_confusion), ("test", &answer.test_confusion)]
    {
        blocks
            .extend(confusion.as_ref().map(|confusion| by_class(name, confusion, &answer.classes)));
    }
    if let [Fitted { curve: Some(curve), .. }] = &done.trained.fits[..] {
        blocks.push(curve_table(curve, done.algorithm.settings.get(&METRIC), done.weighted));
    }
    blocks.extend(weights(done, answer));
    blocks.join("\n")
}

fn headline(done: Done, answer: &Answer) -> String {
    let (learner, fits) = (&done.algorithm.declaration, &done.trained.fits);
    let mut name = text::capitalised(&learner.title);
    if let Some(c) = fits[0].c.filter(|&c| fits.iter().all(|fit| fit.c == Some(c))) {
        let how = if fits[0].curve.is_some() { " (by cross-validation)" } else { "" };
        name += &format!(" with C = {}{how}", number(c));
    }
    if fits.len() > 1 {
        name += &format!(", for each of {} classes against the rest,", grouped(fits.len()));
    }
    let updates = answer
        .updates
        .map(|updates| count(updates, "update") + if fits.len() > 1 { " in all" } else { "" });
    let after = updates.as_ref().map(|updates| format!(" after {updates}")).unwrap_or_default();
    let (updates, ceiling) =
        (updates.unwrap_or("its limit".to_owned()), answer.margin_at_most.map(number));
    match (answer.status, ceiling) {
        (Status::Converged, _) => format!("{name} converged{after}."),
        (Status::Optimal, _) => format!("{name} is optimal."),
        (Status::Completed | Status::Failed, _) => {
            format!("{name} {}{after}.", answer.status.name())
        }
        (Status::Capped, _) if learner.keeps_best => {
            format!("{name} was capped at its budget of {updates}, and kept the best weights.")
        }
        (Status::Capped, _) => {
            format!("{name} was capped at {updates}; these are its last weights.")
        }
        (Status::NotSeparable, _) if fits.len() > 1 => {
            let classes = answer
                .classes
                .iter()
                .zip(fits)
                .filter(|(_, fit)| fit.status == Status::NotSeparable);
            let classes = Vec::from_iter(classes.map(|(class, _)| quoted(class)));
            format!(
                "{name} found that the data is not separable: no plane parts {} from the rest.",
                some_of(classes.into_iter())
            )
        }
        (Status::NotSeparable, ceiling) => format!(
            "{name}: the data is not separable. The classes' convex hulls meet, and no margin exceeds {}.",
            ceiling.unwrap_or_default()
        ),
        (Status::Inexact | Status::Stopped, Some(ceiling)) => {
            let how = if answer.status == Status::Stopped {
                "was stopped at the time limit"
            } else {
                "is inexact"
            };
            format!(
                "{name} {how}: it found no separating plane, and proved only that no margin exceeds {ceiling}."
            )
        }
        (Status::Inexact, None) if answer.gap.is_none() => {
            format!("{name} is inexact: rounding keeps it from the optimum.")
        }
        (Status::Inexact, None) => {
            format!("{name} is inexact: its objective may be too high by the duality gap below.")
        }
        (Status::Stopped, None) => {
            format!("{name} was stopped at the time limit{after}; this is what it had by then.")
        }
    }
}

/// What the user should not miss, each with its remedy.
pub(super) fn warnings(done: Done, answer: &Answer) -> Vec<String> {
    let mut warnings =
        Vec::from_iter((answer.status == Status::NotSeparable).then(|| INSTEAD.to_owned()));
    let (learner, fits) = (&done.algorithm.declaration, &done.trained.fits);
    let remedy = match (learner.takes_weights, done.weighted) {
        (true, false) => "Try --class-weight balanced.",
        (true, true) => "Try other weights, --standardize, a higher --c, or a --degree above 1.",
        (false, _) => "Try --algorithm soft-svm --class-weight balanced.",
    };
    if let Some(confusion) = &answer.train_confusion {
        let missed = (0..answer.classes.len()).filter(|&class| {
            confusion.recall(class).is_some() && confusion.precision(class).is_none()
        });
        let missed = Vec::from_iter(missed.map(|class| quoted(answer.classes[class])));
        match confusion.only_prediction() {
            Some(class) => warnings.push(format!(
                "The model predicts one class, {}, for every training row, so its error is only the share of the other rows. {remedy}",
                quoted(answer.classes[class])
            )),
            None if !missed.is_empty() => warnings.push(format!("The model never predicts {}. {remedy}", some_of(missed.into_iter()))),
            None => {}
        }
    }
    let curves = || fits.iter().filter_map(|fit| fit.curve.as_ref()).filter(|curve| !curve.stopped);
    let whose = if fits.len() > 1 { "For some class, the" } else { "The" };
    for (end, c, beyond) in
        [("low", C_GRID[0], "smaller"), ("high", C_GRID[C_GRID.len() - 1], "larger")]
    {
        if curves().any(|curve| curve.best_c == c) {
            warnings.push(format!("{whose} chosen C is at the {end} end of the grid, so a {beyond} one may do as well or better."));
        }
    }
    if done.algorithm.settings.get(&METRIC) != Metric::Error
        && fits.iter().all(|fit| fit.curve.is_none())
    {
        warnings.push(
            "--metric chooses C by cross-validation, so it has an effect only with --c cv."
                .to_owned(),
        );
    }
    warnings
}

fn facts(done: Done, answer: &Answer) -> String {
    let scaled =
        if done.prepared.preparation().standardize { ", on the standardised features" } else { "" };
    let errors = |confusion: &Option<Confusion>| {
        confusion.as_ref().map(|confusion| share(confusion.errors(), confusion.rows()))
    };
    let margin = match answer.margin {
        Some(_) if done.trained.fits.len() > 1 => None,
        Some(margin) if margin < 0.0 => {
            Some(number(margin) + " (the worst row is on the wrong side)")
        }
        Some(margin) => Some(number(margin)),
        None if done.trained.planes.as_ref().is_some_and(|planes| planes.len() == 1) => {
            Some("none, since the weights vanish".to_owned())
        }
        None => None,
    };
    let facts = [
        ("training errors", errors(&answer.train_confusion)),
        ("test errors", errors(&answer.test_confusion)),
        ("test AUC", answer.test_auc.map(|auc| rounded(auc, 4))),
        ("geometric margin", margin),
        ("objective", answer.objective.map(|objective| number(objective) + scaled)),
        ("duality gap", answer.gap.map(|gap| format!("{gap:.1e}"))),
        ("support vectors", answer.support_vectors.map(grouped)),
    ];
    text::aligned(&Vec::from_iter(
        facts.into_iter().filter_map(|(name, value)| Some(vec![format!("  {name}"), value?])),
    ))
}

/// Each class's recall and precision, and the confusion counts where they fit on a line.
fn by_class(name: &str, confusion: &Confusion, classes: &[&str]) -> String {
    let counted = if classes.len() <= MOST_NAMED { classes.len() } else { 0 };
    let mut heading = vec![format!("  {name} rows"), "recall".to_owned(), "precision".to_owned()];
    heading.extend(classes[..counted].iter().map(|class| format!("as {}", quoted(class))));
    let rate = |rate: Option<f64>| rate.map_or("–".to_owned(), percent);
    let rows = classes.iter().enumerate().map(|(class, name)| {
        let mut row = vec![
            format!("  {}", quoted(name)),
            rate(confusion.recall(class)),
            rate(confusion.precision(class)),
        ];
        row.extend(confusion.0[class][..counted].iter().map(grouped));
        row
    });
    text::aligned(&Vec::from_iter([heading].into_iter().chain(rows)))
}

/// How each class's fit against the rest ended, where they differ.
fn fits_by_class(done: Done, answer: &Answer) -> Option<String> {
    let fits = &done.trained.fits;
    fits.iter().find(|fit| (fit.status, fit.c) != (fits[0].status, fits[0].c))?;
    let rows = answer.classes.iter().zip(fits).map(|(class, fit)| {
        let details = [
            fit.updates.map(|updates| count(updates, "update")),
            fit.c.map(|c| format!("C = {}", number(c))),
        ];
        let start = [format!("  {}", quoted(class)), fit.status.name().replace('-', " ")];
        Vec::from_iter(start.into_iter().chain(details.into_iter().flatten()))
    });
    Some(text::aligned(&Vec::from_iter(rows)))
}

fn curve_table(curve: &Curve, metric: Metric, weighted: bool) -> String {
    let (name, shown): (_, fn(f64) -> f64) = match metric {
        Metric::Error if weighted => ("weighted error", |loss| loss),
        Metric::Error => ("error", |loss| loss),
        Metric::BalancedError => ("balanced error", |loss| loss),
        Metric::Auc => ("AUC", |loss| 1.0 - loss),
    };
    let rows = C_GRID.into_iter().zip(curve.losses).map(|(c, loss)| {
        let value = if loss.is_nan() { "not reached".to_owned() } else { rounded(shown(loss), 4) };
        vec![
            format!("  {}", number(c)),
            value,
            if c == curve.best_c { "chosen" } else { "" }.to_owned(),
        ]
    });
    text::aligned(&Vec::from_iter(
        [vec!["  C".to_owned(), format!("cross-validated {name}")]].into_iter().chain(rows),
    ))
}

fn weights(done: Done, answer: &Answer) -> Option<String> {
    let planes = done.trained.planes.as_ref()?;
    if planes.len() > MOST_NAMED {
        return Some("--json prints each class's weights.\n".to_owned());
    }
    let headings = if planes.len() > 1 {
        answer.classes.iter().map(|class| quoted(class)).collect()
    } else {
        Vec::new()
    };
    let units =
        if done.prepared.preparation().standardize { ", in the file's own units" } else { "" };
    let table =
        weight_table(planes, &headings, &done.training.schema.features, done.prepared.monomials());
    Some(format!("Weights{units}:\n{table}"))
}
