//! What the columns of an experiment's tables are, and how its learners are shown.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// What a column's values are stored as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Storage {
    /// Any numbers.
    Float,
    /// Whole numbers.
    Integer,
    /// Truths.
    Boolean,
    /// Texts.
    Text,
}

/// What a column tells about a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Which run or update it is, beside the axes: known before the work.
    Identity,
    /// With `trial`, these tell data sets apart. Known before the work.
    DataAxis,
    /// One of a learner's settings. Known before the work.
    SettingAxis,
    /// A fact of the data set, whatever a learner made of it.
    Sample,
    /// What a learner made of it.
    Outcome,
}

/// What a column's numbers measure, which settles how they may be summarised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quantity {
    /// Nothing special.
    Plain,
    /// A share of the test rows.
    Rate,
    /// A measure from 0 to 1 on the test rows, in which every class weighs the same.
    ClassRate,
    /// A share of the training rows.
    TrainingRate,
    /// Any other share, from 0 to 1.
    Share,
    /// Work until the end. Of a run that was cut short it is only a lower limit.
    Effort,
    /// The time of a fit. It is only a lower limit where the run could have ended by itself: on
    /// rows that are not separable, it is the time that the budget takes.
    Time,
}

impl Quantity {
    /// Whether it lies between 0 and 1.
    pub fn is_rate(self) -> bool {
        match self {
            Self::Rate | Self::ClassRate | Self::TrainingRate | Self::Share => true,
            Self::Plain | Self::Effort | Self::Time => false,
        }
    }

    /// Whether it is measured on the test rows.
    pub fn is_tested(self) -> bool {
        match self {
            Self::Rate | Self::ClassRate => true,
            Self::Plain | Self::TrainingRate | Self::Share | Self::Effort | Self::Time => false,
        }
    }
}

/// How a column that is not stored is computed from two that are.
#[derive(Clone, Copy, Debug)]
pub struct Derivation {
    /// The stored columns.
    pub from: [&'static str; 2],
    /// A row's value from theirs.
    pub value: fn(f64, f64) -> f64,
}

/// A column's definition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// Its name in tables and experiment files.
    pub name: String,
    /// Its name on an axis or in a sentence.
    pub label: String,
    /// What its values are stored as.
    pub storage: Storage,
    /// What it tells.
    pub role: Role,
    /// What it measures.
    pub quantity: Quantity,
    /// None for a column that is stored.
    #[serde(skip)]
    pub derivation: Option<Derivation>,
}

impl Field {
    /// Whether it holds numbers or truths, which can be averaged.
    pub fn is_numeric(&self) -> bool {
        self.storage != Storage::Text
    }
}

/// How an algorithm is shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Look {
    /// Its name in prose.
    pub title: String,
    /// Its red, green and blue in every figure.
    pub colour: [u8; 3],
}

/// What the values of `algorithm` and `setting` stand for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Legend {
    /// By the algorithm's name.
    pub algorithms: IndexMap<String, Look>,
    /// Each setting as reports print it, by its name.
    pub settings: IndexMap<String, String>,
}
