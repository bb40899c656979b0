//! Estimates with 95% intervals.

use serde::Deserialize;
use statrs::distribution::{Beta, Binomial, ContinuousCDF, DiscreteCDF, StudentsT};

use marginlab_io::text::rounded;

const TAIL: f64 = 0.025;

/// How the values of a group become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Statistic {
    /// With Student's t interval, or Clopper and Pearson's for a share.
    #[default]
    Mean,
    /// With the interval between two order statistics.
    Median,
}

impl Statistic {
    /// Its name in a sentence.
    pub fn name(self) -> &'static str {
        ["mean", "median"][self as usize]
    }
}

/// A number and its uncertainty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The number.
    pub value: f64,
    /// Its 95% interval, unless there are too few values for one.
    pub interval: Option<(f64, f64)>,
    /// How many values it rests on.
    pub count: usize,
}

impl Estimate {
    /// The statistic of the values. None if there are none.
    pub fn of(statistic: Statistic, mut values: Vec<f64>) -> Option<Self> {
        let count = values.len();
        let first = *values.first()?;
        let n = count as f64;
        if statistic == Statistic::Median {
            values.sort_by(f64::total_cmp);
            let halves = Binomial::new(0.5, count as u64).ok()?;
            let outside = Vec::from_iter(0..count as u64 / 2)
                .partition_point(|&rank| halves.cdf(rank) <= TAIL);
            let interval = (outside > 0).then(|| (values[outside - 1], values[count - outside]));
            return Some(Self {
                value: values[(count - 1) / 2].midpoint(values[count / 2]),
                interval,
                count,
            });
        }
        // Summed from the first value, equal values give exactly that value and no spread.
        let mean = first + values.iter().map(|value| value - first).sum::<f64>() / n;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (n - 1.0);
        Some(Self::with_error(mean, (variance / n).sqrt(), count, 1))
    }

    /// The share of successes, with an interval that stays honest at 0 and 1.
    pub fn share(successes: usize, count: usize) -> Self {
        let low = |k: usize| {
            Beta::new(k as f64, (count - k + 1) as f64).map_or(0.0, |beta| beta.inverse_cdf(TAIL))
        };
        Self {
            value: successes as f64 / count as f64,
            interval: Some((low(successes), 1.0 - low(count - successes))),
            count,
        }
    }

    fn with_error(value: f64, standard_error: f64, count: usize, parameters: usize) -> Self {
        // The quantile has settled long before this, and its search gets slow.
        let freedom = count.saturating_sub(parameters).min(100_000) as f64;
        let reach = StudentsT::new(0.0, 1.0, freedom)
            .ok()
            .map(|t| t.inverse_cdf(1.0 - TAIL) * standard_error);
        Self {
            value,
            interval: reach
                .filter(|reach| reach.is_finite())
                .map(|reach| (value - reach, value + reach)),
            count,
        }
    }

    /// Whether the interval lies wholly above zero (true) or below it (false).
    pub fn sign(self) -> Option<bool> {
        self.interval.filter(|&(low, high)| low > 0.0 || high < 0.0).map(|(low, _)| low > 0.0)
    }

    /// The value and its interval under a rising or falling function.
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        let interval = self
            .interval
            .map(|(low, high)| (change(low).min(change(high)), change(low).max(change(high))));
        Self { value: change(self.value), interval, ..self }
    }

    /// `0.95 [0.93, 0.97]`, to the place of the second digit of the interval's width.
    pub fn worded(self) -> String {
        let Some((low, high)) =
            self.interval.filter(|(low, high)| high - low > 1e-9 * self.value.abs())
        else {
            return rounded(self.value, if self.value.fract() == 0.0 { 9 } else { 4 });
        };
        let width = (high - low).log10().floor();
        // One digit of the width is enough where the value already has four.
        let place = if self.value.abs().log10() >= width + 3.0 { width } else { width - 1.0 };
        let shown = |value: f64| match (value.abs().log10().floor() - place + 1.0).clamp(1.0, 6.0)
            as usize
        {
            _ if (-6.0..0.0).contains(&place) && value.abs() < 1e3 => {
                format!("{value:.*}", -place as usize).replace('-', "−")
            }
            digits => rounded(value, digits.max(2)),
        };
        format!("{} [{}, {}]", shown(self.value), shown(low), shown(high))
    }
}

/// A least-squares line.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// Its slope. The interval allows for unequal scatter along the line (HC1).
    pub slope: Estimate,
    /// The mean point, which it passes through.
    pub through: (f64, f64),
}

impl Line {
    /// None unless the points differ in x by more than rounding.
    pub fn fit(points: &[(f64, f64)]) -> Option<Self> {
        let n = points.len() as f64;
        let sum =
            |term: &dyn Fn(f64, f64) -> f64| points.iter().map(|&(x, y)| term(x, y)).sum::<f64>();
        let (x0, y0) = (sum(&|x, _| x) / n, sum(&|_, y| y) / n);
        let spread = Some(sum(&|x, _| (x - x0).powi(2)))
            .filter(|&spread| spread > 1e-16 * n * (1.0 + x0 * x0))?;
        let slope = sum(&|x, y| (x - x0) * (y - y0)) / spread;
        let scatter = sum(&|x, y| ((x - x0) * (y - y0 - slope * (x - x0))).powi(2)) * n / (n - 2.0);
        Some(Self {
            slope: Estimate::with_error(slope, scatter.sqrt() / spread, points.len(), 2),
            through: (x0, y0),
        })
    }
}

/// The chance that at least `misses` of `count` independent 95% intervals miss the truth.
pub fn chance_of_misses(misses: usize, count: usize) -> f64 {
    let misses_by_chance = Binomial::new(2.0 * TAIL, count as u64).ok();
    misses_by_chance
        .zip(misses.checked_sub(1))
        .map_or(1.0, |(binomial, fewer)| binomial.sf(fewer as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_interval(estimate: Estimate, low: f64, high: f64) {
        let found = estimate.interval.unwrap();
        assert!((found.0 - low).abs() < 1e-4 && (found.1 - high).abs() < 1e-4, "{found:?}");
    }

    #[test]
    fn intervals_match_printed_tables() {
        // 3 ± 2.7764·√(2.5/5)
        assert_interval(
            Estimate::of(Statistic::Mean, vec![1.0, 2.0, 3.0, 4.0, 5.0]).unwrap(),
            1.0368,
            4.9632,
        );
        // The sign test's ranks for 20 values are 6 and 15.
        assert_interval(
            Estimate::of(Statistic::Median, (1..=20).map(f64::from).collect()).unwrap(),
            6.0,
            15.0,
        );
        assert_interval(Estimate::share(0, 10), 0.0, 0.3085);
        assert_interval(Estimate::share(5, 10), 0.1871, 0.8129);
    }

    #[test]
    fn one_value_has_no_interval_and_one_x_no_slope() {
        assert_eq!(Estimate::of(Statistic::Mean, vec![7.0]).unwrap().interval, None);
        assert!(Line::fit(&[(1.0, 2.0), (1.0, 3.0)]).is_none());
        assert_eq!(Line::fit(&[(0.0, 1.0), (1.0, -1.0), (2.0, -3.0)]).unwrap().slope.value, -2.0);
    }
}
