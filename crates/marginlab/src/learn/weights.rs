//! Weights for classes.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use marginlab_core::LARGEST_VALUE;
use marginlab_io::input::{Classes, Examples};
use marginlab_io::text::{self, quoted};

/// Class weights as a user gives them.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassWeight {
    /// Each class gets the same total weight.
    Balanced,
    /// Labels with their weights. Other classes have weight 1.
    ByLabel(Vec<(String, f64)>),
}

impl ClassWeight {
    /// From `balanced`, `none`, or any number of `VALUE=WEIGHT`.
    pub fn parse(words: &[String]) -> Result<Option<Self>> {
        match words {
            [] => return Ok(None),
            [word] if word.eq_ignore_ascii_case("none") => return Ok(None),
            [word] if word.eq_ignore_ascii_case("balanced") => return Ok(Some(Self::Balanced)),
            _ => {}
        }
        let entry = |word: &String| {
            let (label, weight) = word.rsplit_once('=')?;
            let weight = weight
                .trim()
                .parse()
                .ok()
                .filter(|weight| (0.0..=LARGEST_VALUE).contains(weight))?;
            Some((label.trim().to_owned(), weight))
        };
        let entries = words.iter().map(|word| {
            entry(word).with_context(|| {
                format!(
                    "{} is no class weight\n  Give balanced alone, or VALUE=WEIGHT with a weight of \
                     at least 0, once for each class.",
                    quoted(word)
                )
            })
        });
        Ok(Some(Self::ByLabel(entries.collect::<Result<_>>()?)))
    }

    /// The weights of these classes.
    pub fn resolve(&self, classes: &Classes) -> Result<Weighting> {
        let Self::ByLabel(entries) = self else { return Ok(Weighting::Balanced) };
        let names = classes.names();
        let mut factors = vec![None; names.len()];
        for (label, weight) in entries {
            let Some(class) = classes.index_of(label) else {
                bail!(
                    "there is a class weight for {}, which is no class\n  The classes are {}.",
                    quoted(label),
                    text::list(names.iter().map(|name| quoted(name)))
                );
            };
            ensure!(
                factors[class].replace(*weight).is_none(),
                "the class {} has two weights",
                quoted(label)
            );
        }
        Ok(Weighting::Factors(factors.into_iter().map(|factor| factor.unwrap_or(1.0)).collect()))
    }
}

impl fmt::Display for ClassWeight {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Balanced => out.write_str("balanced"),
            Self::ByLabel(entries) => {
                let entries = entries
                    .iter()
                    .map(|(label, weight)| format!("{label}={}", text::exact(*weight)));
                out.write_str(&Vec::from_iter(entries).join(","))
            }
        }
    }
}

/// Class weights, by the classes' numbers.
#[derive(Clone, Debug, PartialEq)]
pub enum Weighting {
    /// Each class gets the same total weight, and the total of all stays as it is.
    Balanced,
    /// What each class's rows are multiplied by.
    Factors(Vec<f64>),
}

impl Weighting {
    /// What each class's rows are multiplied by, given the classes' total weights.
    pub(super) fn factors(&self, totals: &[f64]) -> Vec<f64> {
        match self {
            Self::Factors(factors) => factors.clone(),
            Self::Balanced => {
                let present = totals.iter().filter(|&&total| total > 0.0).count() as f64;
                let all: f64 = totals.iter().sum();
                let factor = |&total: &f64| if total > 0.0 { all / (present * total) } else { 0.0 };
                totals.iter().map(factor).collect()
            }
        }
    }

    /// Whether it gives some class no weight.
    pub fn drops_a_class(&self) -> bool {
        matches!(self, Self::Factors(factors) if factors.contains(&0.0))
    }
}

/// Each row's weight: its own times that of its class. None if it has neither.
pub fn row_weights<'a>(
    rows: &'a Examples,
    class_weights: Option<&[f64]>,
) -> Option<Cow<'a, [f64]>> {
    let own = rows.weights.as_deref();
    let Some(class_weights) = class_weights else { return own.map(Cow::Borrowed) };
    let weight = |(row, &class): (usize, &u32)| {
        own.map_or(1.0, |own| own[row]) * class_weights[class as usize]
    };
    Some(rows.classes.iter().enumerate().map(weight).collect())
}

/// The total weight of each of so many classes.
pub fn class_totals(classes: &[u32], weights: Option<&[f64]>, count: usize) -> Vec<f64> {
    let mut totals = vec![0.0; count];
    for (row, &class) in classes.iter().enumerate() {
        totals[class as usize] += weights.map_or(1.0, |weights| weights[row]);
    }
    totals
}
