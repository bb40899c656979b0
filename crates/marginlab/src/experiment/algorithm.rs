//! An `[[algorithm]]` block, and the settings that it stands for.

use std::ops::Range;

use marginlab_core::Error;
use serde::Deserialize;
use toml::Spanned;

use super::Cell;
use crate::keys::{Checked, Count, List, combinations, fault};
use crate::learn::{Kind, Learner, Order, Price, Settings};
use marginlab_io::text::{self, quoted};

/// Which updates go into the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trace {
    /// Every one, up to a limit, and then as for `Log`.
    Every,
    /// About ten for each factor of ten.
    Log,
}

/// A learner in an experiment.
#[derive(Clone, Debug)]
pub struct Setting {
    /// A name that no other setting of the experiment has.
    pub name: String,
    /// The algorithm and its settings.
    pub learner: Learner,
    /// Added to the data set's seed, for a random stream of its own.
    pub seed: u64,
    /// Which updates are recorded, if any.
    pub trace: Option<Trace>,
    parts: Vec<String>,
}

impl Setting {
    /// Whether it runs on this cell's data.
    pub fn runs_on(&self, cell: &Cell) -> bool {
        self.runs_in(cell.part.as_deref())
    }

    pub(super) fn runs_in(&self, part: Option<&str>) -> bool {
        self.parts.is_empty() || self.parts.iter().any(|own| Some(&own[..]) == part)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Algorithm {
    kind: List<Kind>,
    name: Option<String>,
    #[serde(default)]
    parts: List<String>,
    #[serde(default)]
    order: List<Order>,
    #[serde(default)]
    max_updates: List<Count>,
    #[serde(default)]
    c: List<Price>,
    #[serde(default)]
    tolerance: List<f64>,
    #[serde(default)]
    seed: List<Count>,
    textbook: Option<Spanned<bool>>,
    trace: Option<Spanned<Trace>>,
}

impl Algorithm {
    pub fn axes(&self) -> Checked<[usize; 6]> {
        Ok([
            self.kind.check_axis("kind")?,
            self.order.check_axis("order")?,
            self.max_updates.check_axis("max_updates")?,
            self.c.check_axis("c")?,
            self.tolerance.check_axis("tolerance")?,
            self.seed.check_axis("seed")?,
        ])
    }

    fn check_keys(&self, parts: &[&str]) -> Checked<()> {
        let keys = [
            ("order", self.order.span()),
            ("max_updates", self.max_updates.span()),
            ("c", self.c.span()),
            ("tolerance", self.tolerance.span()),
            ("seed", self.seed.span()),
            ("textbook", self.textbook.as_ref().map(Spanned::span)),
            ("trace", self.trace.as_ref().map(Spanned::span)),
        ];
        for (key, span) in keys {
            if let Some(span) = span.filter(|_| !self.kind.values().any(|kind| kind.takes(key))) {
                let kinds = text::list(self.kind.values().map(|kind| kind.name()));
                return fault(span, format!("{key} does not apply to {kinds}\n  Remove the key."));
            }
        }
        match self.parts.items().iter().find(|part| !parts.contains(&&part.get_ref()[..])) {
            Some(part) => fault(
                part.span(),
                format!("no [[data]] block has part = {}", quoted(part.get_ref())),
            ),
            None => Ok(()),
        }
    }

    /// The settings, given the names of the experiment's parts.
    pub fn settings(&self, block: Range<usize>, parts: &[&str]) -> Checked<Vec<Setting>> {
        let axes = self.axes()?;
        self.check_keys(parts)?;
        let mut settings = Vec::new();
        for indices @ [kind, order, max_updates, c, tolerance, seed] in combinations(axes) {
            let kind = *self.kind.items()[kind].get_ref();
            // Where kinds share a block, one may ignore an axis that another uses.
            if ["order", "max_updates", "c", "tolerance", "seed"]
                .iter()
                .zip(&indices[1..])
                .any(|(key, &index)| index > 0 && !kind.takes(key))
            {
                continue;
            }
            let given = Settings {
                order: self.order.values().nth(order).copied(),
                max_updates: self.max_updates.items().get(max_updates).map(|cap| cap.get_ref().0),
                c: self.c.items().get(c).map(|c| *c.get_ref()),
                tolerance: self
                    .tolerance
                    .items()
                    .get(tolerance)
                    .map(|tolerance| *tolerance.get_ref()),
                textbook: self.textbook.as_ref().is_some_and(|textbook| *textbook.get_ref()),
            };
            let learner = match Learner::new(kind, given) {
                Ok(learner) => learner,
                Err(error @ Error::Parameter { name: "c", .. }) => {
                    return fault(self.c.items()[c].span(), error);
                }
                Err(error) => {
                    return fault(
                        self.tolerance.items().get(tolerance).map_or(block, Spanned::span),
                        error,
                    );
                }
            };
            let seed = self
                .seed
                .items()
                .get(seed)
                .filter(|_| kind.takes("seed"))
                .map_or(0, |seed| seed.get_ref().0);
            let spelled =
                learner.name() + &if seed == 0 { String::new() } else { format!(" seed={seed}") };
            let name = match &self.name {
                Some(name) if axes.iter().all(|&length| length == 1) => name.clone(),
                Some(name) => format!("{name} ({spelled})"),
                None => spelled,
            };
            let trace =
                self.trace.as_ref().map(|trace| *trace.get_ref()).filter(|_| kind.takes("trace"));
            settings.push(Setting {
                name,
                learner,
                seed,
                trace,
                parts: self.parts.values().cloned().collect(),
            });
        }
        Ok(settings)
    }
}
