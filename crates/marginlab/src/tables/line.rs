//! Least-squares lines, which never pass through a capped count.

use foldhash::HashMap;

use super::intervals::{ROUNDING, Sampling};
use super::operand::Operand;
use super::{Estimate, Group, Limit, Tally, Values};

/// The x of a line must spread by more than this share of its size, or its slope is only rounding.
const LEAST_SPREAD: f64 = 1e-8;

/// A least-squares line, in the logarithms (to base e) of whatever is on a log axis.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// Its slope.
    pub slope: Estimate,
    /// The mean point, which it passes through.
    pub through: (f64, f64),
    /// The least and greatest x that it was fitted to.
    pub span: (f64, f64),
}

/// A line, and what it leaves out.
#[derive(Clone, Debug)]
pub struct Fit {
    /// None unless the runs that remain differ in x.
    pub line: Option<Line>,
    /// What became of the runs.
    pub tally: Tally,
    /// Whether it runs through the mean at each x, because some runs have a y with no logarithm.
    pub is_of_means: bool,
    /// The runs left out for an x, or a mean y, at or below zero on a log axis.
    pub zeros: usize,
    /// The runs that are left out only for lying where others were capped, or had a y of zero.
    pub beside: usize,
}

/// The count and the sums of x, y, x² and xy.
#[derive(Clone, Copy, Default)]
struct Sums([f64; 5]);

impl Sums {
    fn add(&mut self, x: f64, y: f64) {
        self.0.iter_mut().zip([1.0, x, y, x * x, x * y]).for_each(|(sum, term)| *sum += term);
    }

    fn without(self, part: Self) -> Self {
        Self(std::array::from_fn(|place| self.0[place] - part.0[place]))
    }

    /// Σ(x − x̄)²
    fn spread(self) -> f64 {
        let [count, x, _, xx, _] = self.0;
        xx - x * x / count
    }

    fn slope(self) -> f64 {
        let [count, x, y, _, xy] = self.0;
        (xy - x * y / count) / self.spread()
    }
}

#[derive(Clone, Copy)]
struct Point {
    row: usize,
    x: f64,
    y: f64,
    /// How much y changes with the value.
    scale: f64,
}

impl Values<'_> {
    /// The line of a group's values against another column. `log` says which of x and y are taken
    /// as logarithms. The values must be [`needing`](Self::needing) that column.
    ///
    /// Dropping only the capped runs, or those whose y has no logarithm, would keep a biased choice
    /// of the runs beside them. So the line is fitted on the larger side of x that they do not reach.
    /// A y of zero is no obstacle where the mean at its x is above zero: the line then fits the means.
    ///
    /// Along the updates or seconds of a trace, the slope is the mean of the runs' own.
    pub fn fit(&self, group: &Group, against: &str, log: [bool; 2]) -> Fit {
        let along = Operand::new(self.table, against);
        let column = along.column;
        let scaled = |value: f64, log: bool| if log { value.ln() } else { value };
        let (mut tally, mut zeros) = (self.tally(group), 0);
        let (mut points, mut hidden) = (Vec::new(), (f64::INFINITY, f64::NEG_INFINITY));
        let mut totals = HashMap::<u64, (f64, f64)>::default();
        if log[1]
            && group
                .present()
                .any(|(row, y)| y <= 0.0 && scaled(column.number(row), log[0]).is_finite())
        {
            for (row, value) in group.present() {
                let (sum, count) = totals.entry(column.identity(row)).or_default();
                (*sum, *count) = (*sum + value, *count + 1.0);
            }
        }
        let is_of_means = totals.values().any(|&(_, count)| count > 1.0);
        for (row, value) in group.present() {
            // On the tangent of the logarithm at their mean, the runs of one x average to its logarithm.
            let centre =
                totals.get(&column.identity(row)).map_or(value, |(sum, count)| sum / count);
            let scale = if log[1] { 1.0 / centre } else { 1.0 };
            let (x, y) = (
                scaled(column.number(row), log[0]),
                scaled(centre, log[1]) + scale * (value - centre),
            );
            let is_limit = self.limit(row) != Limit::Measured;
            if is_limit || along.limit(row) != Limit::Measured {
                tally.capped += usize::from(!is_limit);
                hidden = (hidden.0.min(x), hidden.1.max(x));
            } else if x.is_finite() && y.is_finite() {
                points.push(Point { row, x, y, scale });
            } else {
                zeros += 1;
                if x.is_finite() {
                    hidden = (hidden.0.min(x), hidden.1.max(x));
                }
            }
        }
        let [below, above] = [|x: f64, (low, _)| x < low, |x: f64, (_, high)| x > high].map(
            |side: fn(f64, (f64, f64)) -> bool| {
                Vec::from_iter(points.iter().copied().filter(|point| side(point.x, hidden)))
            },
        );
        let kept = if below.len() >= above.len() { below } else { above };
        Fit {
            line: self.line(&kept, log[1], self.table.clock_of(against).is_some()),
            tally,
            is_of_means,
            zeros,
            beside: points.len() - kept.len(),
        }
    }

    /// Each run's points about their own mean, and scaled to one spread. The least-squares slope of
    /// them all is then the mean of the runs' slopes, in which a long run weighs as a short one does.
    fn within_runs(&self, points: &[Point]) -> Vec<Point> {
        let run_of = self.table.run_of();
        let runs = points.chunk_by(|a, b| run_of(a.row) == run_of(b.row));
        let scaled = runs.filter(|run| run.iter().any(|at| at.x != run[0].x)).flat_map(|run| {
            let (x0, y0) = centre(run);
            let size = run.iter().map(|at| (at.x - x0).powi(2)).sum::<f64>().sqrt();
            run.iter().map(move |&Point { row, x, y, scale }| Point {
                row,
                x: (x - x0) / size,
                y: (y - y0) / size,
                scale: scale / size,
            })
        });
        scaled.collect()
    }

    fn line(&self, given: &[Point], log_y: bool, is_within_runs: bool) -> Option<Line> {
        let points = if is_within_runs { &self.within_runs(given) } else { given };
        let (count, (x0, y0), through) = (points.len() as f64, centre(points), centre(given));
        let observations =
            self.observations(&Vec::from_iter(points.iter().map(|point| (point.row, point.y))));
        let (mut all, mut each) =
            (Sums::default(), vec![Sums::default(); observations.sizes.len()]);
        for (point, &observation) in points.iter().zip(&observations.of_value) {
            all.add(point.x - x0, point.y - y0);
            each[observation as usize].add(point.x - x0, point.y - y0);
        }
        // A line that rises by no more than the rounding of its values is flat.
        let size = if log_y { 1.0 } else { through.1.abs() };
        let flat = ROUNDING * size / (all.spread() / count).sqrt();
        let slope_of = |sums: Sums| {
            let least = LEAST_SPREAD * (LEAST_SPREAD * count * (1.0 + x0 * x0)).max(all.spread());
            let slope = if sums.slope().abs() > flat { sums.slope() } else { 0.0 };
            (sums.spread() > least).then_some(slope)
        };
        let slope = slope_of(all)?;
        let without = each.iter().map(|&part| slope_of(all.without(part)).unwrap_or(f64::NAN));
        let leverages = each.iter().map(|&Sums([.., xx, _])| xx);
        let mut between = Sampling::jackknife(&Vec::from_iter(without), leverages);
        // Where one end of a line scatters most, that end alone decides the variance.
        between.freedom = f64::midpoint(between.freedom, 1.0);
        let file_noise = points.iter().map(|point| {
            let noise = self.file_noise(point.row) * point.scale;
            noise * (point.x - x0).abs() / all.spread()
        });
        let xs = given.iter().map(|point| point.x);
        let span = xs.fold((through.0, through.0), |(low, high), x| (low.min(x), high.max(x)));
        Some(Line { slope: observations.around(slope, between, file_noise.sum()), through, span })
    }
}

/// The mean x and the mean y.
fn centre(points: &[Point]) -> (f64, f64) {
    let mean = |of: fn(&Point) -> f64| points.iter().map(of).sum::<f64>() / points.len() as f64;
    (mean(|point| point.x), mean(|point| point.y))
}
