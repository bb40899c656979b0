//! The four algorithms behind one function, for `fit`, `compare` and `sweep` alike.

use std::fmt;
use std::str::FromStr;
use std::time::Instant;

use crate::keys::Word;
use clap::ValueEnum;
use marginlab_core::perceptron::{Fit, Update, textbook};
use marginlab_core::svm::{self, DualWeights, Separability};
use marginlab_core::{Dataset, Hyperplane, Pla, Pocket, SoftSvm};
use serde::{Deserialize, Deserializer, Serialize, de};

use marginlab_io::text;

/// An algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The perceptron learning algorithm
    Pla,
    /// PLA, keeping the weights with the fewest errors
    Pocket,
    /// The widest margin, where the classes are separable
    HardSvm,
    /// The SVM that pays C for each margin violation
    SoftSvm,
}

impl Kind {
    /// Its name in flags and tables.
    pub fn name(self) -> &'static str {
        ["pla", "pocket", "hard-svm", "soft-svm"][self as usize]
    }

    /// Its name in prose.
    pub fn title(self) -> &'static str {
        ["PLA", "Pocket", "hard SVM", "soft SVM"][self as usize]
    }

    /// The algorithm with this [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        <Self as ValueEnum>::from_str(name, false).ok()
    }

    /// Whether it has a use for a key of [`Settings`].
    pub fn takes(self, key: &str) -> bool {
        match key {
            "c" => self == Self::SoftSvm,
            "tolerance" => matches!(self, Self::HardSvm | Self::SoftSvm),
            "seed" => self != Self::HardSvm,
            _ => matches!(self, Self::Pla | Self::Pocket),
        }
    }
}

/// The order in which PLA and Pocket look for mistakes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// File order, going on after the last mistake
    Cyclic,
    /// Cyclic over one seeded permutation
    Shuffled,
    /// Uniform among the current mistakes
    Random,
}

impl Order {
    /// Its name in flags and tables.
    pub fn name(self) -> &'static str {
        ["cyclic", "shuffled", "random"][self as usize]
    }

    const IN_CORE: [marginlab_core::Order; 3] = [
        marginlab_core::Order::Cyclic,
        marginlab_core::Order::Shuffled,
        marginlab_core::Order::Random,
    ];
}

/// The soft SVM's C.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Price {
    /// This value.
    Fixed(f64),
    /// Chosen by cross-validation on the training rows.
    CrossValidated,
}

impl FromStr for Price {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(c) => Ok(Self::Fixed(c)),
            Err(_) if text.eq_ignore_ascii_case("cv") => Ok(Self::CrossValidated),
            Err(_) => Err("expected a number or \"cv\"".to_owned()),
        }
    }
}

impl fmt::Display for Price {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed(c) => out.write_str(&text::exact(*c)),
            Self::CrossValidated => out.write_str("cv"),
        }
    }
}

/// What a user may set; none stands for the default.
#[derive(clap::Args, Clone, Copy, Debug, Default, PartialEq)]
pub struct Settings {
    /// How PLA and Pocket find the next mistake [default: cyclic for PLA, random for Pocket]
    #[arg(long)]
    pub order: Option<Order>,
    /// The cap on updates [default: 10000000 for PLA, 10000 for Pocket]
    #[arg(long, value_name = "N")]
    pub max_updates: Option<u64>,
    /// The soft SVM's price for margin violations; cv chooses it by cross-validation [default: 1]
    #[arg(long, value_name = "NUMBER|cv", allow_negative_numbers = true)]
    pub c: Option<Price>,
    /// The relative duality gap at which an SVM counts as optimal [default: 1e-6]
    #[arg(long, value_name = "GAP", allow_negative_numbers = true)]
    pub tolerance: Option<f64>,
    /// Run the plain loop, to time it.
    #[arg(skip)]
    pub textbook: bool,
}

impl Settings {
    /// The keys that are set, with their values as an experiment file spells them.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, String)> {
        let entries = [
            ("order", self.order.map(|order| order.name().to_owned())),
            ("max_updates", self.max_updates.map(|cap| cap.to_string())),
            ("c", self.c.map(|c| c.to_string())),
            ("tolerance", self.tolerance.map(text::exact)),
            ("textbook", self.textbook.then(|| "true".to_owned())),
        ];
        entries.into_iter().filter_map(|(key, value)| Some((key, value?)))
    }
}

/// An algorithm with checked settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Learner {
    /// Which algorithm.
    pub kind: Kind,
    /// Every setting that applies to it, defaults included, and no other.
    pub settings: Settings,
    svm: SoftSvm,
}

/// How a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// PLA or Pocket found no more mistakes.
    Converged,
    /// PLA or Pocket used up its updates.
    Capped,
    /// An SVM reached its tolerance.
    Optimal,
    /// An SVM did not.
    Inexact,
    /// The hard SVM proved that the classes' hulls meet.
    NotSeparable,
}

impl Status {
    /// Its name in tables.
    pub fn name(self) -> &'static str {
        ["converged", "capped", "optimal", "inexact", "not-separable"][self as usize]
    }
}

/// What a learner found. A field that does not apply to it is none.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// The classifier.
    pub plane: Option<Hyperplane>,
    /// The updates made.
    pub updates: Option<u64>,
    /// The SVM's objective.
    pub objective: Option<f64>,
    /// The SVM's relative duality gap.
    pub gap: Option<f64>,
    /// The SVM's dual weights.
    pub dual: Option<DualWeights>,
    /// The C that was used.
    pub c: Option<f64>,
    /// The ceiling on the margin, where the hard SVM found no plane.
    pub margin_at_most: Option<f64>,
    /// The time taken.
    pub seconds: f64,
}

impl Learner {
    /// Fills in the defaults, and passes over the settings that `kind` has no use for.
    pub fn new(kind: Kind, given: Settings) -> Result<Self, marginlab_core::Error> {
        let mut svm = match given.c {
            Some(Price::Fixed(c)) => SoftSvm::new(c)?,
            _ => SoftSvm::default(),
        };
        svm = svm.with_tolerance(given.tolerance.unwrap_or(svm.tolerance()))?;
        let usual = if kind == Kind::Pocket { Pocket::default().pla() } else { Pla::default() };
        let usual_order = Order::value_variants()
            .iter()
            .find(|&&order| Order::IN_CORE[order as usize] == usual.order);
        let settings = Settings {
            order: given.order.or(usual_order.copied()).filter(|_| kind.takes("order")),
            max_updates: given
                .max_updates
                .or(Some(usual.max_updates))
                .filter(|_| kind.takes("max_updates")),
            c: given.c.or(Some(Price::Fixed(svm.c()))).filter(|_| kind.takes("c")),
            tolerance: Some(svm.tolerance()).filter(|_| kind.takes("tolerance")),
            textbook: given.textbook && kind.takes("textbook"),
        };
        Ok(Self { kind, settings, svm })
    }

    /// The kind, followed by `key=value` for each setting that is not its default.
    pub fn name(&self) -> String {
        let usual = Vec::from_iter(
            Self::new(self.kind, Settings::default())
                .iter()
                .flat_map(|usual| usual.settings.entries()),
        );
        let changed = self.settings.entries().filter(|entry| !usual.contains(entry));
        changed
            .fold(self.kind.name().to_owned(), |name, (key, value)| format!("{name} {key}={value}"))
    }

    /// Fits `data`. An `observer` sees each update of PLA or Pocket.
    ///
    /// ```
    /// use marginlab::learn::{Kind, Learner, Settings, Status};
    /// use marginlab_core::{Dataset, Label::*};
    ///
    /// let data = Dataset::from_rows([([1.0], Negative), ([2.0], Positive)])?;
    /// let outcome = Learner::new(Kind::Pla, Settings::default())?.learn(&data, 0, None);
    /// assert_eq!((outcome.status, outcome.updates), (Status::Converged, Some(13)));
    /// # Ok::<(), marginlab_core::Error>(())
    /// ```
    pub fn learn(
        &self,
        data: &Dataset,
        seed: u64,
        observer: Option<&mut dyn FnMut(Update)>,
    ) -> Outcome {
        let start = Instant::now();
        let Settings { order, max_updates, c, textbook, .. } = self.settings;
        let pocket = || Pocket {
            order: Order::IN_CORE[order.unwrap_or(Order::Cyclic) as usize],
            max_updates: max_updates.unwrap_or_default(),
            seed,
        };
        let mut outcome: Outcome = match (self.kind, observer) {
            (Kind::Pla, Some(observer)) => pocket().pla().fit_observed(data, observer).into(),
            (Kind::Pla, None) if textbook => textbook::pla(pocket().pla(), data).into(),
            (Kind::Pla, None) => pocket().pla().fit(data).into(),
            (Kind::Pocket, Some(observer)) => pocket().fit_observed(data, observer).into(),
            (Kind::Pocket, None) if textbook => textbook::pocket(pocket(), data).into(),
            (Kind::Pocket, None) => pocket().fit(data).into(),
            (Kind::HardSvm, _) => {
                Outcome::of_hard_margin(svm::hard_margin(data), self.svm.tolerance())
            }
            (Kind::SoftSvm, _) if c == Some(Price::CrossValidated) => {
                self.svm.tuned(data, seed).fit(data).into()
            }
            (Kind::SoftSvm, _) => self.svm.fit(data).into(),
        };
        outcome.seconds = start.elapsed().as_secs_f64();
        outcome
    }
}

impl Outcome {
    fn new(status: Status, plane: Option<Hyperplane>) -> Self {
        Self {
            status,
            plane,
            updates: None,
            objective: None,
            gap: None,
            dual: None,
            c: None,
            margin_at_most: None,
            seconds: 0.0,
        }
    }

    fn of_hard_margin(found: Separability, tolerance: f64) -> Self {
        let margin_at_most = found.margin_at_most();
        match found {
            Separability::Separable { plane, margin, dual } => Self {
                objective: Some(0.5 / margin.lower.powi(2)),
                gap: Some(margin.gap()),
                dual: Some(dual),
                ..Self::new(
                    if margin.gap() <= tolerance { Status::Optimal } else { Status::Inexact },
                    Some(plane),
                )
            },
            Separability::OneClass { plane } => Self {
                objective: Some(0.0),
                gap: Some(0.0),
                dual: Some(DualWeights::default()),
                ..Self::new(Status::Optimal, Some(plane))
            },
            Separability::Overlapping { .. } => {
                Self { margin_at_most, ..Self::new(Status::NotSeparable, None) }
            }
            Separability::Undecided { .. } => {
                Self { margin_at_most, gap: Some(1.0), ..Self::new(Status::Inexact, None) }
            }
        }
    }

    /// The number of support vectors.
    pub fn support_vectors(&self) -> Option<usize> {
        self.dual.as_ref().map(|dual| dual.entries().len())
    }
}

impl From<Fit> for Outcome {
    fn from(fit: Fit) -> Self {
        let status = if fit.converged() { Status::Converged } else { Status::Capped };
        Self { updates: Some(fit.updates), ..Self::new(status, Some(fit.plane)) }
    }
}

impl From<svm::SoftFit> for Outcome {
    fn from(fit: svm::SoftFit) -> Self {
        Self {
            objective: Some(fit.objective),
            gap: Some(fit.gap),
            dual: Some(fit.dual),
            c: Some(fit.c),
            ..Self::new(
                if fit.optimal { Status::Optimal } else { Status::Inexact },
                Some(fit.plane),
            )
        }
    }
}

impl<'de> Deserialize<'de> for Price {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Word::deserialize(deserializer)?.0.parse().map_err(de::Error::custom)
    }
}
