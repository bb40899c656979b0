//! A `[data]` block, and the cells that it stands for.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use marginlab_core::{Error, Label, folds};
use serde::Deserialize;
use toml::Spanned;

use super::recipe::{NoiseKind, Parameters};
use super::{Cell, FileData, GeneratorKind, Holdout, Origin};
use crate::keys::{Checked, Count, List, Word, combinations, fault};
use marginlab_io::input::{self, Decimal, Dialect, Missing, Options, Training};

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Data {
    pub part: Option<String>,
    trials: Option<Spanned<Count>>,

    generator: List<GeneratorKind>,
    rows: List<Count>,
    test_rows: List<Count>,
    dimension: List<Count>,
    margin: List<f64>,
    noise: List<f64>,
    noise_kind: List<NoiseKind>,
    shift: List<f64>,

    file: Option<Spanned<String>>,
    test_file: Option<Spanned<String>>,
    test_fraction: Option<Spanned<f64>>,
    folds: Option<Spanned<Count>>,
    label: Option<Spanned<Word>>,
    positive: Option<Spanned<Word>>,
    negative: Option<Spanned<Word>>,
    ignore: List<Word>,
    text: List<Word>,
    standardize: Option<Spanned<bool>>,
    missing: Option<Spanned<Missing>>,
    encoding: Option<Spanned<String>>,
    decimal: Option<Spanned<Decimal>>,
    header: Option<Spanned<bool>>,
    sheet: Option<Spanned<String>>,
}

type Key = (&'static str, Option<Range<usize>>);

fn span<T>(value: &Option<Spanned<T>>) -> Option<Range<usize>> {
    value.as_ref().map(Spanned::span)
}

fn get<T: Clone>(value: &Option<Spanned<T>>) -> Option<T> {
    value.as_ref().map(|value| value.get_ref().clone())
}

impl Data {
    fn generator_keys(&self) -> [Key; 8] {
        [
            ("generator", self.generator.span()),
            ("rows", self.rows.span()),
            ("test_rows", self.test_rows.span()),
            ("dimension", self.dimension.span()),
            ("margin", self.margin.span()),
            ("noise", self.noise.span()),
            ("noise_kind", self.noise_kind.span()),
            ("shift", self.shift.span()),
        ]
    }

    fn holdout_keys(&self) -> [Key; 3] {
        [
            ("test_file", span(&self.test_file)),
            ("test_fraction", span(&self.test_fraction)),
            ("folds", span(&self.folds)),
        ]
    }

    fn reading_keys(&self) -> [Key; 11] {
        [
            ("label", span(&self.label)),
            ("positive", span(&self.positive)),
            ("negative", span(&self.negative)),
            ("ignore", self.ignore.span()),
            ("text", self.text.span()),
            ("standardize", span(&self.standardize)),
            ("missing", span(&self.missing)),
            ("encoding", span(&self.encoding)),
            ("decimal", span(&self.decimal)),
            ("header", span(&self.header)),
            ("sheet", span(&self.sheet)),
        ]
    }

    /// The number of trials, and where it is set.
    pub fn trials(&self, usual: &Spanned<Count>) -> Checked<Spanned<u64>> {
        let trials = self.folds.as_ref().or(self.trials.as_ref()).unwrap_or(usual);
        match (trials.get_ref().0, &self.folds, &self.trials) {
            (_, Some(_), Some(own)) => fault(
                own.span(),
                "with folds, each fold is a trial, so trials cannot be set as well",
            ),
            (..2, Some(_), _) => fault(trials.span(), "folds must be at least 2"),
            (0, ..) => fault(trials.span(), "trials must be at least 1"),
            (count, ..) => Ok(Spanned::new(trials.span(), count)),
        }
    }

    /// Checks that the keys go together, and returns the length of each axis.
    pub fn axes(&self, block: Range<usize>) -> Checked<[usize; 8]> {
        let first_set = |keys: &[Key]| {
            keys.iter()
                .filter_map(|(key, span)| Some((*key, span.clone()?)))
                .collect::<Vec<_>>()
                .into_iter()
        };
        if self.file.is_some() {
            if let Some((key, span)) = first_set(&self.generator_keys()).next() {
                return fault(
                    span,
                    format!("{key} is for generated data, and this block names a file"),
                );
            }
            if let Some((key, span)) = first_set(&self.holdout_keys()).nth(1) {
                return fault(
                    span,
                    format!("{key}: only one of test_file, test_fraction and folds can be set"),
                );
            }
        } else if self.generator.span().is_none() {
            return fault(block, "[data] needs a generator or a file");
        } else if let Some((key, span)) =
            first_set(&self.holdout_keys()).chain(first_set(&self.reading_keys())).next()
        {
            return fault(span, format!("{key} is for a file, and this block names a generator"));
        }
        Ok([
            self.generator.check_axis("generator")?,
            self.rows.check_axis("rows")?,
            self.test_rows.check_axis("test_rows")?,
            self.dimension.check_axis("dimension")?,
            self.margin.check_axis("margin")?,
            self.noise_kind.check_axis("noise_kind")?,
            self.noise.check_axis("noise")?,
            self.shift.check_axis("shift")?,
        ])
    }

    /// The cells. A file is read from `folder`, unless it is `preloaded`.
    pub fn cells(
        &self,
        block: Range<usize>,
        trials: u32,
        folder: &Path,
        preloaded: Option<Training>,
    ) -> Checked<Vec<Cell>> {
        let origins = match &self.file {
            Some(file) => vec![Origin::File(Arc::new(self.read(file, folder, preloaded)?))],
            None => self.recipes(block)?,
        };
        let part = self.part.as_deref().map(Arc::from);
        Ok(origins.into_iter().map(|origin| Cell { part: part.clone(), trials, origin }).collect())
    }

    fn recipes(&self, block: Range<usize>) -> Checked<Vec<Origin>> {
        let kinds = Vec::from_iter(self.generator.values().copied());
        let (mut origins, mut seen) = (Vec::new(), HashSet::new());
        for [kind, rows, test_rows, dimension, margin, noise_kind, noise, shift] in
            combinations(self.axes(block.clone())?)
        {
            let counts =
                [(&self.rows, rows), (&self.test_rows, test_rows), (&self.dimension, dimension)]
                    .map(|(list, index)| list.items().get(index));
            let numbers = [(&self.margin, margin), (&self.noise, noise), (&self.shift, shift)]
                .map(|(list, index)| list.items().get(index));
            let [rows, test_rows, dimension] =
                counts.map(|count| count.map(|count| count.get_ref().0 as usize));
            let [margin, noise, shift] =
                numbers.map(|number| number.map(|number| *number.get_ref()));
            let noise_kind = self.noise_kind.values().nth(noise_kind).copied();
            let parameters =
                Parameters { rows, dimension, margin, noise, noise_kind, shift, test_rows };

            let spans = counts
                .map(|count| count.map(Spanned::span))
                .into_iter()
                .chain(numbers.map(|number| number.map(Spanned::span)));
            let keys = ["rows", "test_rows", "dimension", "margin", "noise", "shift"]
                .into_iter()
                .zip(spans)
                .chain(self.generator_keys());
            let place = |wanted: &[&str]| {
                let find = |wanted: &&str| keys.clone().find(|(key, _)| key == wanted)?.1;
                wanted.iter().find_map(find).unwrap_or(block.clone())
            };
            if let Some(key) = parameters.useless(&kinds) {
                return fault(
                    place(&[key]),
                    format!(
                        "the generator {} has no use for {key}\n  Remove the key.",
                        kinds[0].name()
                    ),
                );
            }
            let recipe = parameters.recipe(kinds[kind]);
            match recipe.check() {
                Err(error @ Error::Parameter { name, .. }) => return fault(place(&[name]), error),
                Err(error @ Error::TooManyValues(_)) => {
                    return fault(
                        place(&[if test_rows > rows { "test_rows" } else { "rows" }, "dimension"]),
                        error,
                    );
                }
                Err(error) => return fault(place(&["dimension"]), error),
                // Where generators share a block, one may ignore an axis that another uses.
                Ok(()) if kinds.len() > 1 && !seen.insert(format!("{recipe:?}")) => {}
                Ok(()) => origins.push(Origin::Synthetic(kinds[kind], recipe)),
            }
        }
        Ok(origins)
    }

    fn read(
        &self,
        file: &Spanned<String>,
        folder: &Path,
        preloaded: Option<Training>,
    ) -> Checked<FileData> {
        let words = |list: &List<Word>| list.values().map(|word| word.0.clone()).collect();
        let [label, positive, negative] =
            [&self.label, &self.positive, &self.negative].map(|word| get(word).map(|word| word.0));
        let dialect = Dialect {
            encoding: get(&self.encoding),
            decimal: get(&self.decimal),
            header: get(&self.header),
            sheet: get(&self.sheet),
            ..Dialect::default()
        };
        let (missing, standardize) = (get(&self.missing), get(&self.standardize).unwrap_or(false));
        let options = Options {
            label,
            positive,
            negative,
            ignore: words(&self.ignore),
            text: words(&self.text),
            missing,
            standardize,
            dialect,
        };
        let unreadable = |span: Range<usize>, error: anyhow::Error| {
            let hint = if format!("{error:#}").contains(" --") {
                "\n  In an experiment file, each flag is a key of [data]."
            } else {
                ""
            };
            crate::keys::Fault { span, message: format!("{error:#}{hint}") }
        };
        let read = || input::read_training(&folder.join(file.get_ref()), &options);
        let Training { examples, schema, .. } =
            preloaded.map_or_else(read, Ok).map_err(|error| unreadable(file.span(), error))?;

        let labels = examples.data.labels();
        let holdout = match (&self.test_file, &self.test_fraction, &self.folds) {
            (Some(test), ..) => {
                let matched = input::read_matching(
                    &folder.join(test.get_ref()),
                    &schema,
                    &options.dialect,
                    missing,
                    true,
                );
                Holdout::File(matched.map_err(|error| unreadable(test.span(), error))?.examples)
            }
            (_, Some(fraction), _) => {
                let share = *fraction.get_ref();
                let split = folds::holdout(labels, share, 0);
                if !(0.0 < share && share < 1.0) || split.train.is_empty() || split.test.is_empty()
                {
                    return fault(
                        fraction.span(),
                        "test_fraction must lie between 0 and 1, and leave rows on both sides",
                    );
                }
                Holdout::Fraction(share)
            }
            (.., Some(folds))
                if folds.get_ref().0 as usize > labels.len()
                    || examples
                        .data
                        .count(Label::Positive)
                        .min(examples.data.count(Label::Negative))
                        < 2 =>
            {
                return fault(
                    folds.span(),
                    "cross-validation needs a row for each fold, and two rows of each class",
                );
            }
            (.., Some(folds)) => Holdout::Folds(folds.get_ref().0 as u32),
            _ => Holdout::Nothing,
        };
        Ok(FileData { name: file.get_ref().clone(), examples, holdout, standardize })
    }
}
