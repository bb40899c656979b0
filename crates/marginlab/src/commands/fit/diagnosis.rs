//! Why a perceptron did not converge. It is side work: it comes after the result, and has a budget.

use anyhow::Result;
use marginlab_core::Monitor;
use marginlab_io::text::{capitalised, rounded};

use super::Done;
use super::prose::INSTEAD;
use crate::commands::wording::sides;
use crate::learn::{Geometry, Known, Status};

pub(super) struct Diagnosis {
    pub separable: Option<bool>,
    pub advice: String,
}

/// Looks into the first fit that was capped while it sought a separating plane.
pub(super) fn diagnose(done: Done, monitor: &dyn Monitor) -> Result<Option<Diagnosis>> {
    let Done { algorithm, training, prepared, trained, .. } = done;
    let capped = trained.each().find(|(_, fit)| fit.status == Status::Capped);
    let Some((problem, fit)) = capped.filter(|_| !algorithm.declaration.keeps_best) else {
        return Ok(None);
    };
    let (known, name) = (Known::default(), &algorithm.declaration.title);
    let sample = Geometry::new(prepared.data(problem)?, &known, false, monitor);
    let (positive, negative) = sides(problem, &training.schema.classes.names());
    let question = match trained.fits.len() {
        1 => "the data".to_owned(),
        _ => format!("the class {positive}, against {negative},"),
    };
    let subject = capitalised(&question);
    let separable = sample.is_separable();
    let through_origin = fit.lift == 0.0;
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
                algorithm.update_bound(&sample, &fit.chosen)?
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
        Some(false) if problem.negative.is_none() => format!(
            "{subject} is not separable, so {name} would never stop. Try --multiclass pairs."
        ),
        Some(false) => format!("{subject} is not separable, so {name} would never stop. {INSTEAD}"),
        None => format!(
            "A quick look did not tell whether {question} is separable; `marginlab inspect` takes the time. {INSTEAD}"
        ),
    };
    // Classes are separable if each two are, so only a pair that overlaps speaks for all.
    let is_of_all =
        trained.fits.len() == 1 || (separable == Some(false) && problem.negative.is_some());
    Ok(Some(Diagnosis { separable: if is_of_all { separable } else { None }, advice }))
}
