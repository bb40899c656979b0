//! The flags that follow from the keys of a registry's learners or generators.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};
use indexmap::IndexMap;

use crate::Registry;
use crate::keys::{Domain, Parameter, Value};

pub(super) struct Flags<'a> {
    /// The flag that chooses among the owners of the keys.
    chooser: &'static str,
    heading: &'static str,
    /// Their names and lines of help.
    owners: Vec<(&'a str, &'a str)>,
    /// By name: each declaration of it, with its owner's name.
    keys: IndexMap<&'a str, Vec<(&'a str, &'a Parameter)>>,
}

impl<'a> Flags<'a> {
    pub fn of_learners(registry: &'a Registry) -> Self {
        let owners = registry.learners().map(|own| (&own.name[..], &own.help[..], &own.keys[..]));
        Self::new("algorithm", "Settings of the algorithms", owners)
    }

    pub fn of_generators(registry: &'a Registry) -> Self {
        let owners = registry.generators().map(|own| (&own.name[..], &own.help[..], &own.keys[..]));
        Self::new("generator", "Settings of the generators", owners)
    }

    fn new(
        chooser: &'static str,
        heading: &'static str,
        owners: impl Iterator<Item = (&'a str, &'a str, &'a [Parameter])>,
    ) -> Self {
        let mut flags = Self { chooser, heading, owners: Vec::new(), keys: IndexMap::new() };
        for (owner, help, keys) in owners {
            flags.owners.push((owner, help));
            keys.iter().for_each(|key| flags.keys.entry(&key.name).or_default().push((owner, key)));
        }
        flags
    }

    /// A key whose flag the command has for something else is `--algorithm-KEY` or `--generator-KEY`.
    /// One that is true by default has `--no-KEY` too.
    pub fn add_to(&self, mut command: Command) -> Command {
        let owners = self
            .owners
            .iter()
            .map(|&(name, help)| PossibleValue::new(name.to_owned()).help(help.to_owned()));
        command = command.mut_arg(self.chooser, |chooser| {
            chooser.value_parser(PossibleValuesParser::new(owners))
        });
        for (&name, declarations) in &self.keys {
            let mut long = name.replace('_', "-");
            let mut taken =
                command.get_arguments().filter_map(Arg::get_long).chain(["help", "threads"]);
            if taken.any(|flag| flag == long) {
                long = format!("{}-{long}", self.chooser);
            }
            drop(taken);
            let negation = format!("no-{long}");
            let is_on = declarations.iter().any(|(_, key)| key.default == Some(Value::Flag(true)));
            if is_on
                && self.keys.keys().all(|key| key.replace('_', "-") != negation)
                && command.get_arguments().all(|own| own.get_long() != Some(&negation))
            {
                let flag = Arg::new(negation_id(name)).long(negation).action(ArgAction::SetTrue);
                let flag =
                    flag.conflicts_with(id(name)).help(format!("The same as --{long}=false"));
                command = command.arg(flag.help_heading(self.heading));
            }
            command =
                command.arg(flag(declarations).id(id(name)).long(long).help_heading(self.heading));
        }
        command
    }

    /// The keys whose flags were given, with their values.
    pub fn given(&self, matches: &ArgMatches) -> Vec<(&'a str, Value)> {
        let value = |name| match matches.try_get_one::<bool>(&negation_id(name)) {
            Ok(Some(true)) => Some(Value::Flag(false)),
            _ => matches.get_one::<Value>(&id(name)).cloned(),
        };
        self.keys.keys().filter_map(|&name| Some((name, value(name)?))).collect()
    }
}

fn id(key: &str) -> String {
    format!("key {key}")
}

fn negation_id(key: &str) -> String {
    format!("not {key}")
}

fn flag(declarations: &[(&str, &Parameter)]) -> Arg {
    let first = declarations[0].1;
    let agreed = declarations.iter().all(|(_, key)| key.domain == first.domain);
    let domain = if agreed { first.domain.clone() } else { Domain::Any };
    let flag = Arg::default().help(help(declarations)).allow_negative_numbers(true);
    let flag = match &domain {
        Domain::Number => flag.value_name("NUMBER"),
        Domain::Whole => flag.value_name("N"),
        Domain::Flag => flag
            .value_name("true|false")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        Domain::NumberOr(word) => flag.value_name(format!("NUMBER|{word}")),
        Domain::Any => flag.value_name("VALUE"),
        Domain::Choice(words) => {
            return flag
                .value_name("WORD")
                .value_parser(PossibleValuesParser::new(words.clone()).map(Value::Word));
        }
    };
    flag.value_parser(move |text: &str| {
        domain.admit(Value::parse(text)).map_err(|expected| format!("it {expected}"))
    })
}

/// A key's line of help, with who takes it and their defaults.
fn help(declarations: &[(&str, &Parameter)]) -> String {
    let mut by_default = IndexMap::<String, Vec<&str>>::new();
    for (owner, key) in declarations {
        let default = key.default.as_ref().map_or("none".to_owned(), Value::to_string);
        by_default.entry(default).or_default().push(owner);
    }
    let defaults =
        by_default.iter().map(|(default, owners)| format!("{default} for {}", owners.join(", ")));
    format!("{} [default: {}]", declarations[0].1.help, Vec::from_iter(defaults).join("; "))
}
