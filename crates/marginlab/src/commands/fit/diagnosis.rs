//! Why a perceptron did not converge. It is side work: it comes after the result, and has a budget.

use anyhow::Result;
use marginlab_core::Monitor;
use marginlab_io::text::rounded;

use super::Done;
use super::prose::INSTEAD;
use crate::commands::wording::quoted;
use crate::learn::{Geometry, Known, Status};

pub(super) struct Diagnosis {
    pub separable: Option<bool>,
    pub advice: String,
}

/// Looks into the first fit that was capped while it sought a separating plane.
pub(super) fn diagnose(done: Done, monitor: &dyn Monitor) -> Result<Option<Diagnosis>> {
    let Done { algorithm, training, prepared, trained, .. } = done;
    let capped = trained.fits.iter().position(|fit| fit.status == Status::Capped);
    let Some(problem) = capped.filter(|_| !algorithm.declaration.keeps_best) else {
        return Ok(None);
    };
    let (known, name) = (Known::default(), &algorithm.declaration.title);
    let sample = Geometry::new(prepared.data(problem)?, &known, false, monitor);
    let (subject, question) = match prepared.problems() {
        1 => ("The data".to_owned(), "the data".to_owned()),
        _ => ["The", "the"]
            .map(|the| {
                format!(
                    "{the} class {}, against the rest,",
                    quoted(training.schema.classes.names()[problem])
                )
            })
            .into(),
    };
    let separable = sample.is_separable();
    let through_origin = trained.fits[problem].lift == 0.0;
    let advice = match separable {
        Some(true)
            if through_origin && sample.novikoff(0.0).is_some_and(|own| own.rho().is_none()) =>
        {
            format!(
                "{subject} is separable, but by no plane through the origin. Leave out --lift 0."
            )
        }
        Some(true) => {
            // The bound on some passes is none on the way to convergence.
            let bound = if algorithm.settings.value("passes").is_none() {
                algorithm.update_bound(&sample)?
            } else {
                None
            };
            let is_novikoffs = bound == sample.novikoff(1.0).and_then(|novikoff| novikoff.bound());
            let formula = if is_novikoffs { "R²/ρ² = " } else { "" };
            let within = bound.map(|bound| {
                format!(", so {name} would converge within {formula}{} updates", rounded(bound, 5))
            });
            let scale = if prepared.preparation().standardize { "" } else { " --standardize," };
            format!(
                "{subject} is separable{}. Try a higher --max-updates,{scale} or --algorithm hard-svm.",
                within.unwrap_or_default()
            )
        }
        Some(false) => format!("{subject} is not separable, so {name} would never stop. {INSTEAD}"),
        None => format!(
            "A quick look did not tell whether {question} is separable; `marginlab inspect` takes the time. {INSTEAD}"
        ),
    };
    // One class's verdict says nothing of the others'.
    let is_of_all = prepared.problems() == 1 || separable == Some(false);
    Ok(Some(Diagnosis { separable: if is_of_all { separable } else { None }, advice }))
}
