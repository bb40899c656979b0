//! One data set, and the runs on it.

use anyhow::{Result, ensure};
use marginlab_core::{Hyperplane, HyperplaneView, Matrix, Monitor, theory};

use super::drawn::Drawn;
use super::pooling::ClassRates;
use super::record::{Details, Facts, Point, Record, or_nan};
use super::trace;
use crate::experiment::{Cell, Setting};
use crate::learn::{
    Geometry, Knowledge, MANY_CLASSES, Prepared, Problem, Trained, Units, Weighting, all_separable,
    row_weights,
};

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
    known: &'a Knowledge,
    wanted: Wanted,
    pub monitor: &'a dyn Monitor,
    facts: Facts,
}

impl<'a> Trial<'a> {
    pub fn new(
        cell: &'a Cell,
        seed: u64,
        (drawn, prepared): (&'a Drawn, &'a Prepared),
        known: &'a Knowledge,
        wanted: Wanted,
        monitor: &'a dyn Monitor,
    ) -> Result<Self> {
        let test = drawn
            .test
            .as_ref()
            .map(|test| anyhow::Ok((prepared.encode(test)?, &test.classes[..])))
            .transpose()?;
        let facts = Facts::unmeasured(cell, seed);
        let trial = Self { cell, drawn, prepared, test, known, wanted, monitor, facts };
        Ok(Self { facts: trial.measure()?, ..trial })
    }

    /// What `measure` finds in the geometry of one two-class problem.
    pub fn geometry<T>(&self, problem: Problem, measure: impl FnOnce(&Geometry) -> T) -> Result<T> {
        let (data, known) = (self.prepared.data(problem)?, self.known.of(problem));
        Ok(measure(&Geometry::new(data, &known, self.wanted.thorough, self.monitor)))
    }

    /// Of several classes, over the problems that an SVM would fit: the least margins, and the sum
    /// of the bounds.
    fn measure(&self) -> Result<Facts> {
        let (mut margins, mut novikoffs, mut verdicts) = (Vec::new(), Vec::new(), Vec::new());
        let (mut radius, mut planted_rho) = (0.0f64, None);
        let reduction = self.prepared.reduction(None, MANY_CLASSES, None);
        for problem in reduction.problems() {
            self.geometry(problem, |own| {
                let widest = self.wanted.svm_margin.then(|| own.widest().margin()).flatten();
                margins.push(widest.map(|margin| margin.lower));
                novikoffs.push(own.novikoff(1.0));
                // A class that overlaps with the rest may still be apart from each other class.
                verdicts.push(own.is_separable().filter(|&is| is || problem.negative.is_some()));
                radius = radius.max(own.radius());
                let planted = self
                    .drawn
                    .planted
                    .as_ref()
                    .filter(|plane| plane.weights.len() == own.data().features());
                planted_rho =
                    planted.map(|plane| plane.functional_margin(own.data()) / plane.lifted_norm());
            })?;
        }
        let mut test_sizes = vec![0; self.prepared.class_count()];
        self.test.iter().flat_map(|test| test.1).for_each(|&class| test_sizes[class as usize] += 1);
        Ok(Facts {
            seed: self.facts.seed,
            rows: self.prepared.classes().len() as u32,
            test_rows: test_sizes.iter().sum(),
            rarest_test_rows: test_sizes.into_iter().filter(|&size| size > 0).min().unwrap_or(0),
            dimension: self.prepared.filled().features() as u32,
            separable: all_separable(verdicts.into_iter()),
            cut_short: novikoffs.iter().any(Option::is_none),
            radius,
            rho: or_nan(least(novikoffs.iter().map(|own| Some(own.as_ref()?.rho()?.lower)))),
            bound: or_nan(novikoffs.iter().map(|own| own.as_ref()?.bound()).sum()),
            planted_bound: or_nan(planted_rho.and_then(|rho| theory::bound(radius, rho))),
            svm_margin: or_nan(least(margins.into_iter())),
            bayes_error: self.facts.bayes_error,
        })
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
        let weighting = setting
            .class_weight(self.cell)
            .map(|weight| weight.resolve(self.cell.classes()))
            .transpose()?;
        if !weighting.as_ref().is_some_and(Weighting::drops_a_class) {
            return self.run_with(setting, weighting, draw);
        }
        // A class of no weight must not show in the means and the scales either.
        let (prepared, known) =
            (self.drawn.prepared(self.cell, weighting.as_ref())?, Knowledge::default());
        Trial::new(
            self.cell,
            self.facts.seed,
            (self.drawn, &prepared),
            &known,
            self.wanted,
            self.monitor,
        )?
        .run_with(setting, weighting, draw)
        .map(|(record, counts)| (Record { sample: self.facts, ..record }, counts))
    }

    fn run_with(
        &self,
        setting: &Setting,
        weighting: Option<Weighting>,
        draw: bool,
    ) -> Result<(Record, Vec<(u64, f64)>)> {
        let (algorithm, seed) = (&setting.algorithm, self.facts.seed.wrapping_add(setting.seed));
        let trained = algorithm.train(self.prepared, weighting.as_ref(), seed, self.monitor)?;
        let bound = |problem| match algorithm.declaration.counts_updates {
            true => self.geometry(problem, |sample| algorithm.update_bound(sample))?,
            false => Ok(None),
        };
        let bounds = trained.reduction.problems().map(bound).collect::<Result<Vec<_>>>()?;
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
            multiclass_chosen: trained.reduction.multiclass(),
            seconds: trained.seconds,
            ..Record::empty(self.facts, trained.status())
        };
        self.score_training_rows(setting, &trained, &mut record)?;
        self.score_test_rows(&trained, &mut record)?;
        if draw || setting.trace.is_some() {
            let points =
                if draw { self.points(&support_rows.unwrap_or_default()) } else { Vec::new() };
            record.details = Some(Box::new(self.details(setting, &trained, seed, points)?));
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
        let Some(predicted) = trained.predictions(seen, Units::Seen)? else { return Ok(()) };
        let confusion = predicted.confusion(classes, self.prepared.class_count());
        record.train_error = confusion.error_rate();
        record.weighted_train_error =
            or_nan(trained.weighted_error(self.prepared, &predicted, &self.drawn.train));
        record.predicts_one_class = Some(confusion.only_prediction().is_some());
        let Some(margins) = trained.functional_margins(self.prepared, seen, Units::Seen) else {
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
        let Some(scores) = trained.scores(rows, Units::Source)? else { return Ok(()) };
        let (areas, class_count) = (scores.areas(classes), self.prepared.class_count());
        let predicted = scores.into_predictions();
        let confusion = predicted.confusion(classes, class_count);
        record.test_error = confusion.error_rate();
        record.balanced_error = or_nan(confusion.balanced_error());
        record.auc = areas.iter().flatten().sum::<f64>() / areas.iter().flatten().count() as f64;
        record.class_rates = self.cell.is_split().then(|| ClassRates::of(&confusion, &areas));
        let test = self.drawn.test.as_ref();
        record.weighted_test_error =
            or_nan(test.and_then(|test| trained.weighted_error(self.prepared, &predicted, test)));
        let weights = test.and_then(|test| row_weights(test, trained.class_weights.as_deref()));
        record.test_weight = or_nan(weights.map(|weights| weights.iter().sum()));
        let noisy = self.drawn.noisy_test_classes.as_ref();
        record.noisy_test_error =
            or_nan(noisy.map(|noisy| predicted.confusion(noisy, class_count).error_rate()));
        Ok(())
    }

    fn details(
        &self,
        setting: &Setting,
        trained: &Trained,
        seed: u64,
        points: Vec<Point>,
    ) -> Result<Details> {
        let plane = trained.planes(Units::Source).and_then(|planes| planes.only());
        let curved = if self.cell.degree > 1 && !points.is_empty() { plane } else { None };
        Ok(Details {
            // A second fit, so that `seconds` is the time of the fit alone.
            steps: trace::steps(self, setting, trained, seed)?,
            points,
            line: plane.map_or([f64::NAN; 3], |plane| self.line(plane)),
            monomial_weights: curved
                .map(|plane| serde_json::to_string(&plane.weights))
                .transpose()?,
        })
    }

    /// A plane's w₁, w₂ and b, as far as it can be drawn.
    pub fn line(&self, plane: HyperplaneView) -> [f64; 3] {
        match *plane.weights {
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
