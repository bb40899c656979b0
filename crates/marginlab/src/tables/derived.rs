//! Columns that are formulas over stored ones: what each is follows from its inputs.

use indexmap::IndexMap;
use marginlab_io::text::{self, quoted};
use serde::{Deserialize, Serialize};

use super::{Column, DATA_SET, Field, Name, Quantity, Role, Storage, Table};
use crate::formula::{self, Formula, Unresolved};

/// Before the name of a column whose own name the user has taken.
const DISPLACED: &str = "original_";

/// These columns say which run a row is and how it ended, so statistics rest on them.
const RESERVED: [&str; 26] = [
    "experiment",
    "part",
    "generator",
    "file",
    "rows",
    "test_rows",
    "dimension",
    "degree",
    "holdout",
    "data_checksum",
    DATA_SET,
    "trial",
    "fold",
    "seed",
    "algorithm",
    "setting",
    "class_weight",
    "groups",
    "rarest_test_rows",
    "separable",
    "predicts_one_class",
    "status",
    "message",
    "update",
    "seconds",
    "equality",
];

/// A user's column, as it is written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnColumn {
    /// Its formula.
    pub formula: String,
    /// Its name on an axis or in a sentence.
    pub label: Option<String>,
}

/// Why a table cannot have a formula.
#[derive(Clone, Debug, PartialEq)]
pub enum Unfit {
    /// It lacks this input, which another table may have.
    Lacks(String),
    /// No table could, for this reason.
    Mistake(String),
}

/// Refuses a name that a user's formula or axis cannot have.
pub fn check_own_name(name: &str) -> Result<(), String> {
    if !formula::is_name(name) {
        Err(format!(
            "{} is no name\n  Use letters, digits and _, with no digit first.",
            quoted(name)
        ))
    } else if RESERVED.contains(&name) || name.starts_with(DISPLACED) {
        Err(format!(
            "reports rest on the name {name}, so it cannot be defined anew\n  Choose another."
        ))
    } else {
        Ok(())
    }
}

impl Field {
    /// The column of a formula, whose names are those of the `known` fields.
    pub fn derived<'a>(
        name: &str,
        label: Option<&str>,
        formula: &Formula,
        known: impl Fn(&str) -> Option<&'a Self>,
    ) -> Result<Self, Unfit> {
        let meaning = |name: &str| {
            let field = known(name)?;
            Some(field.derivation.clone().unwrap_or_else(|| Formula::input(&field.name)))
        };
        let formula = formula.resolved(meaning).map_err(|unresolved| match unresolved {
            Unresolved::Unknown(name) => Unfit::Lacks(name),
            Unresolved::TooLong(message) => Unfit::Mistake(message),
        })?;
        let inputs = Vec::from_iter(formula.inputs().iter().filter_map(|name| known(name)));
        if let Some(Self { name, .. }) = inputs.iter().find(|input| !input.is_numeric()) {
            return Err(Unfit::Mistake(format!(
                "{name} is a column of text, and a formula needs numbers\n  Choose by it with where."
            )));
        }
        let role = inputs.iter().map(|input| input.role).fold(Role::DataAxis, Role::with);
        let is_truth = formula.is_truth(|place| inputs[place].storage == Storage::Boolean);
        let words = name.replace('_', " ") + if is_truth { " share" } else { "" };
        Ok(Self {
            name: name.to_owned(),
            label: label.map_or(words, str::to_owned),
            storage: if is_truth { Storage::Boolean } else { Storage::Float },
            role,
            quantity: match inputs[..] {
                [only] if only.quantity.is_rate() && formula.mirrors_its_input() => only.quantity,
                _ => Quantity::Plain,
            },
            derivation: Some(if role.is_measured() { formula } else { formula.tidied() }),
        })
    }
}

impl Role {
    /// Whether only the work can tell its values.
    pub fn is_measured(self) -> bool {
        matches!(self, Self::Sample | Self::Outcome)
    }

    /// The role of what is computed from columns of both roles.
    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::DataAxis, role) | (role, Self::DataAxis) => role,
            _ if self == other => self,
            _ if self.is_measured() || other.is_measured() => Self::Outcome,
            _ => Self::Identity,
        }
    }
}

impl Table {
    /// The stored columns that a column's values come from: a formula's inputs, or else itself.
    pub fn inputs<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        match self.field(name).and_then(|field| field.derivation.as_ref()) {
            Some(formula) => formula.inputs().iter().map(String::as_str).collect(),
            None => vec![name],
        }
    }

    /// The column that had this name before any of the user's took it.
    pub fn original(&self, name: &str) -> &Column {
        let displaced = format!("{DISPLACED}{name}");
        self.column(if self.field(&displaced).is_some() { &displaced } else { name })
    }

    /// A column's [inputs](Self::inputs), under the names that they are stored by.
    pub fn stored_inputs<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.inputs(name).into_iter().map(|own| own.strip_prefix(DISPLACED).unwrap_or(own))
    }

    /// Gives the user's axes and formulas their names, in the table that is `which`. Formulas may
    /// come in any order.
    pub fn adopt(&mut self, which: Name, own: &IndexMap<String, OwnColumn>) -> Adopted {
        let legend = self.legend().clone();
        let mut all = legend.columns.clone();
        all.retain(|name, _| !legend.axes.contains(name));
        all.extend(own.clone());
        // The points are only drawn, which takes their own columns.
        let is_kept = |name: &str| which == Name::Points && self.role(name) == Some(Role::Outcome);
        all.retain(|name, _| !is_kept(name));

        let mut adopted = Adopted::default();
        let displaced = |name: &str| (name.to_owned(), format!("{DISPLACED}{name}"));
        for axis in legend.axes.iter().filter(|axis| !is_kept(axis)) {
            let stored = format!("data_{axis}");
            if self.field(&stored).is_some() && !legend.axes.contains(&stored) {
                adopted.renamed.extend([displaced(axis), (stored, axis.clone())]);
            }
        }
        let taken = all.keys().filter(|name| self.field(name).is_some());
        adopted.renamed.extend(taken.map(|name| displaced(name)));
        adopted.renamed.iter().for_each(|(from, to)| self.rename(from, to));
        for name in all.keys() {
            self.adopt_one(name, &all, &[], &mut adopted.formulas);
        }
        adopted
    }

    /// Defines a formula, after those that it names. The ones that are `waiting` name it.
    fn adopt_one(
        &mut self,
        name: &str,
        all: &IndexMap<String, OwnColumn>,
        waiting: &[&str],
        done: &mut IndexMap<String, Result<(), Unfit>>,
    ) {
        if done.contains_key(name) {
            return;
        }
        let (OwnColumn { formula, label }, path) = (&all[name], [waiting, &[name]].concat());
        let mut define = || {
            let mut formula = Formula::parse(formula).map_err(Unfit::Mistake)?;
            for input in formula.inputs().iter().filter(|&own| own != name && all.contains_key(own))
            {
                if let Some(start) = waiting.iter().position(|earlier| earlier == input) {
                    let circle = text::list(&path[start..]);
                    return Err(Unfit::Mistake(format!("{circle} need one another")));
                }
                self.adopt_one(input, all, &path, done);
            }
            // In its own formula, a name is the column whose place it takes.
            let displaced = format!("{DISPLACED}{name}");
            if self.field(&displaced).is_some() {
                formula.rename(name, &displaced);
            }
            let field = Field::derived(name, label.as_deref(), &formula, |name| self.field(name))?;
            self.define(field);
            Ok(())
        };
        let outcome = define();
        done.insert(name.to_owned(), outcome);
    }
}

/// What became of the user's names in one table.
#[derive(Clone, Debug, Default)]
pub struct Adopted {
    /// The columns that got another name, in order: from which, and to which.
    pub renamed: Vec<(String, String)>,
    /// Whether it has each formula. A formula comes after those that it names.
    pub formulas: IndexMap<String, Result<(), Unfit>>,
}
