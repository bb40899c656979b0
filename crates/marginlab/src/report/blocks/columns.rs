//! The `[columns]` block.

use indexmap::IndexMap;
use marginlab_io::text::{self, quoted};
use serde::Deserialize;
use serde::de::{Deserializer, Error};
use toml::Spanned;

use crate::keys::{Checked, fault};
use crate::tables::{Name, OwnColumn, Tables, Unfit, check_own_name};

/// The most formulas in one experiment.
const MOST: usize = 200;

#[derive(Debug, Default, Deserialize)]
pub(crate) struct ColumnsBlock(IndexMap<Spanned<String>, Written>);

/// A formula alone, or a table with its label.
#[derive(Debug)]
struct Written(OwnColumn);

impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let formula = match toml::Value::deserialize(deserializer)? {
            table @ toml::Value::Table(_) => {
                return table
                    .try_into()
                    .map(Self)
                    .map_err(|error| D::Error::custom(error.message()));
            }
            toml::Value::String(formula) => formula,
            number @ (toml::Value::Integer(_) | toml::Value::Float(_)) => number.to_string(),
            _ => {
                let example = "{ formula = \"1 / rho\", label = \"1/ρ\" }";
                return Err(D::Error::custom(format!(
                    "expected a formula in quotes, or {example}"
                )));
            }
        };
        Ok(Self(OwnColumn { formula, label: None }))
    }
}

impl ColumnsBlock {
    /// Its formulas, by name.
    pub fn own(&self) -> IndexMap<String, OwnColumn> {
        self.0.iter().map(|(name, written)| (name.get_ref().clone(), written.0.clone())).collect()
    }

    /// Adds each formula to every table that has its inputs, and refuses one that none has.
    pub fn add_to(&self, tables: &mut Tables) -> Checked<()> {
        for (place, name) in self.0.keys().enumerate() {
            check_own_name(name.get_ref()).or_else(|cause| fault(name.span(), cause))?;
            if tables[Name::Runs].legend().axes.contains(name.get_ref()) {
                return fault(
                    name.span(),
                    format!("{name} is an axis already\n  Choose another name."),
                );
            } else if place == MOST {
                return fault(name.span(), format!("[columns] can have at most {MOST} formulas"));
            }
        }
        let own = self.own();
        let [in_runs, in_trace, _] = [Name::Runs, Name::Trace, Name::Points]
            .map(|which| tables[which].adopt(which, &own).formulas);
        for (name, outcome) in &in_runs {
            let (Some((key, _)), Err(first), Err(second)) =
                (self.0.get_key_value(name.as_str()), outcome, &in_trace[name])
            else {
                continue;
            };
            let cause = match (first, second) {
                (Unfit::Mistake(cause), _) | (_, Unfit::Mistake(cause)) => cause.clone(),
                (Unfit::Lacks(first), Unfit::Lacks(second)) => lack(name, [first, second], tables),
            };
            return fault(key.span(), format!("{name}: {cause}"));
        }
        Ok(())
    }
}

/// Why a formula fits no table, from the inputs that the runs and the trace each lack.
fn lack(formula: &str, lacking: [&String; 2], tables: &Tables) -> String {
    let fields = || [Name::Runs, Name::Trace].into_iter().flat_map(|which| tables[which].fields());
    let Some(unknown) = lacking.into_iter().find(|&name| fields().all(|own| own.name != *name))
    else {
        let [first, second] = lacking;
        return format!("{first} is only in the trace, and {second} only in the runs");
    };
    if unknown == formula {
        return "it needs itself".to_owned();
    }
    let guess = text::nearest(unknown, fields().map(|field| field.name.as_str()));
    let guess = guess.map(|nearest| format!("\n  Did you mean {}?", quoted(nearest)));
    format!("there is no column {}{}", quoted(unknown), guess.unwrap_or_default())
}
