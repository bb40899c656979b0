//! One data set, and the runs on it.

use anyhow::{Result, ensure};
use marginlab_core::{Hyperplane, Matrix, Monitor, theory};

use super::drawn::Drawn;
use super::record::{Details, Facts, Point, Record, or_nan};
use super::trace;
use crate::experiment::{Cell, Setting};
use crate::learn::{Geometry, Known, Prepared, Trained, Weighting, all_separable};

/// How much is measured of each sample, beside the fits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wanted {
    /// Whether ρ and the bounds are solved for however long it takes.
    pub thorough: bool,
    /// Whether the widest margin is solved for at all.
    pub svm_margin: bool,
}

/// The rows of one trial, ready to learn from.
pub(super) struct Trial<'a> {
    cell: &'a Cell,
    drawn: &'a Drawn<'a>,
    pub prepared: &'a Prepared<'a>,
    /// The test rows' features and classes.
    pub test: Option<(Matrix<'a>, &'a [u32])>,
    /// Of each two-class problem.
    pub geometries: Vec<Geometry<'a>>,
    pub monitor: &'a dyn Monitor,
    facts: Facts,
}

impl<'a> Trial<'a> {
    /// `known` has an entry for each two-class problem.
    pub fn new(
        cell: &'a Cell,
        seed: u64,
        (drawn, prepared): (&'a Drawn, &'a Prepared),
        known: &'a [Known],
        wanted: Wanted,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        let test = drawn
            .test
            .as_ref()
            .map(|test| anyhow::Ok((prepared.encode(test)?, &test.classes[..])))
            .transpose()?;
        let geometry = |(problem, known)| {
            Ok(Geometry::new(prepared.data(problem)?, known, wanted.thorough, monitor))
        };
        let geometries = known.iter().enumerate().map(geometry).collect::<Result<_>>()?;
        let mut trial = Self {
            cell,
            drawn,
            prepared,
            test,
            geometries,
            monitor,
            facts: Facts::unmeasured(cell, seed),
        };
        trial.facts = trial.measure(wanted);
        Ok(trial)
    }

    /// Of several classes, each against the rest: the least margins, and the sum of the bounds.
    fn measure(&self, wanted: Wanted) -> Facts {
        let each = || self.geometries.iter();
        let svm_margin = if wanted.svm_margin {
            least(each().map(|own| Some(own.widest().margin()?.lower)))
        } else {
            None
        };
        let novikoffs = Vec::from_iter(each().map(|own| own.novikoff(1.0)));
        let (data, radius) = (self.geometries[0].data(), self.geometries[0].radius());
        let planted =
            self.drawn.planted.as_ref().filter(|plane| plane.weights.len() == data.features());
        let planted_rho = planted.map(|plane| plane.functional_margin(data) / plane.lifted_norm());
        let mut test_sizes = vec![0; self.prepared.class_count()];
        self.test.iter().flat_map(|test| test.1).for_each(|&class| test_sizes[class as usize] += 1);
        Facts {
            seed: self.facts.seed,
            rows: data.rows() as u32,
            test_rows: test_sizes.iter().sum(),
            rarest_test_rows: test_sizes.into_iter().filter(|&size| size > 0).min().unwrap_or(0),
            dimension: self.prepared.filled().features() as u32,
            separable: all_separable(each().map(Geometry::is_separable)),
            cut_short: novikoffs.iter().any(Option::is_none),
            radius,
            rho: or_nan(least(novikoffs.iter().map(|own| Some(own.as_ref()?.rho()?.lower)))),
            bound: or_nan(novikoffs.iter().map(|own| own.as_ref()?.bound()).sum()),
            planted_bound: or_nan(planted_rho.and_then(|rho| theory::bound(radius, rho))),
            svm_margin: or_nan(svm_margin),
            bayes_error: self.facts.bayes_error,
        }
    }

    /// Fits one setting. With `draw`, the training rows are kept for a figure. A learner's failure
    /// is a record, and only a count above its bound is an error.
    pub fn run(&self, setting: &Setting, draw: bool) -> Result<Record> {
        let (record, counts) = match self.try_run(setting, draw) {
            Ok(found) => found,
            Err(error) => return Ok(Record::failed(self.facts, &error)),
        };
        for (updates, bound) in counts {
            ensure!(
                updates as f64 <= bound,
                "{updates} updates exceed the bound of {bound} that {} declares for this sample\n  The \
                 learner or its bound has a bug. If it is built in, please report it with the experiment file.",
                setting.algorithm.declaration.name
            );
        }
        Ok(record)
    }

    /// The record, and each fit's updates with their bound where it has both.
    fn try_run(&self, setting: &Setting, draw: bool) -> Result<(Record, Vec<(u64, f64)>)> {
        let (algorithm, seed) = (&setting.algorithm, self.facts.seed.wrapping_add(setting.seed));
        let weighting = setting
            .class_weight(self.cell)
            .map(|weight| weight.resolve(self.cell.classes()))
            .transpose()?;
        let trained = algorithm.train(self.prepared, weighting.as_ref(), seed, self.monitor)?;
        let bounds = self
            .geometries
            .iter()
            .map(|sample| algorithm.update_bound(sample))
            .collect::<Result<Vec<_>>>()?;
        let counts =
            trained.fits.iter().zip(&bounds).filter_map(|(fit, &bound)| fit.updates.zip(bound));
        let support_rows = trained.support_rows();
        let mut record = Record {
            updates: or_nan(trained.updates().map(|updates| updates as f64)),
            update_bound: or_nan(bounds.iter().copied().sum()),
            rows_scored: or_nan(trained.rows_scored().map(|rows| rows as f64)),
            support_vectors: or_nan(support_rows.as_ref().map(|rows| rows.len() as f64)),
            gap: or_nan(trained.gap()),
            c_chosen: match &trained.fits[..] {
                [only] if only.curve.is_some() => or_nan(only.c),
                _ => f64::NAN,
            },
            seconds: trained.seconds,
            ..Record::empty(self.facts, trained.status())
        };
        self.score_training_rows(setting, &trained, &mut record)?;
        self.score_test_rows(&trained, &mut record)?;
        if draw || setting.trace.is_some() {
            let points =
                if draw { self.points(&support_rows.unwrap_or_default()) } else { Vec::new() };
            record.details = Some(Box::new(self.details(
                setting,
                &trained,
                (seed, weighting.as_ref()),
                points,
            )?));
        }
        Ok((record, counts.collect()))
    }

    /// Margins are those that the learner saw, so standardised if it was.
    fn score_training_rows(
        &self,
        setting: &Setting,
        trained: &Trained,
        record: &mut Record,
    ) -> Result<()> {
        let (seen, classes) =
            (self.prepared.matrix_for(&setting.algorithm.declaration)?, self.prepared.classes());
        let Some(scores) = trained.scores_as_seen(seen)? else { return Ok(()) };
        let confusion = scores.confusion(classes);
        record.train_error = confusion.error_rate();
        record.predicts_one_class = Some(confusion.only_prediction().is_some());
        let Some(margins) = trained.functional_margins(&scores, self.prepared) else {
            return Ok(());
        };
        let least_over = |norm: fn(&Hyperplane, f64) -> f64| {
            let each = trained.fits.iter().zip(&margins);
            or_nan(least(
                each.map(|(fit, margin)| Some(margin / norm(fit.hyperplane()?, fit.lift))),
            ))
        };
        record.achieved_margin = least_over(|plane, _| plane.norm());
        record.lifted_margin = least_over(|plane, lift| {
            plane.norm().hypot(if lift == 0.0 { 0.0 } else { plane.bias / lift })
        });
        Ok(())
    }

    fn score_test_rows(&self, trained: &Trained, record: &mut Record) -> Result<()> {
        let Some((rows, classes)) = &self.test else { return Ok(()) };
        let Some(scores) = trained.scores(rows)? else { return Ok(()) };
        let confusion = scores.confusion(classes);
        record.test_error = confusion.error_rate();
        record.balanced_error = or_nan(confusion.balanced_error());
        record.auc = or_nan(scores.auc(classes));
        record.noisy_test_error = or_nan(
            self.drawn
                .noisy_test_classes
                .as_ref()
                .map(|noisy| scores.confusion(noisy).error_rate()),
        );
        Ok(())
    }

    fn details(
        &self,
        setting: &Setting,
        trained: &Trained,
        (seed, weighting): (u64, Option<&Weighting>),
        points: Vec<Point>,
    ) -> Result<Details> {
        let plane = match trained.planes.as_deref() {
            Some([only]) => Some(only),
            _ => None,
        };
        let curved = if self.cell.degree > 1 && !points.is_empty() { plane } else { None };
        Ok(Details {
            // A second fit, so that `seconds` is the time of the fit alone.
            steps: trace::steps(self, setting, trained, seed, weighting)?,
            points,
            line: plane.map_or([f64::NAN; 3], |plane| self.line(plane)),
            monomial_weights: curved
                .map(|plane| serde_json::to_string(&plane.weights))
                .transpose()?,
        })
    }

    /// A plane's w₁, w₂ and b, as far as it can be drawn.
    pub fn line(&self, plane: &Hyperplane) -> [f64; 3] {
        match plane.weights[..] {
            _ if self.facts.dimension != 2 => [f64::NAN; 3],
            [w1, w2] => [w1, w2, plane.bias],
            _ => [f64::NAN, f64::NAN, plane.bias],
        }
    }

    fn points(&self, support_rows: &[usize]) -> Vec<Point> {
        let rows = self.prepared.filled();
        let points = self.prepared.classes().iter().enumerate().map_while(|(row, &class)| {
            let x = rows.row(row).to_vec(rows.features()).try_into().ok()?;
            Some(Point { row, x, class, support: support_rows.binary_search(&row).is_ok() })
        });
        points.collect()
    }
}

/// The least of some values, if all are there.
fn least(mut values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    values.try_fold(f64::INFINITY, |least, value| {
        value.filter(|value| value.is_finite()).map(|value| value.min(least))
    })
}
