//! How an experiment's learners are shown in its figures and sentences.

use foldhash::HashMap;

use super::Setting;
use super::algorithm::CLASS_WEIGHT;
use crate::tables::Legend;

/// These keys tune a learner, or bound its work. Any other may make it another algorithm, as an order
/// and a threshold make PLA into MinOver.
const TUNING_KEYS: [&str; 5] = ["max_updates", "tolerance", "textbook", "c", "metric"];

/// A setting is its learner's title, with the keys in which the settings of that learner differ,
/// and those that may make it another algorithm.
pub(super) fn legend(settings: &[Setting]) -> Legend {
    let mut legend = Legend::default();
    let unnamed = || settings.iter().filter(|setting| !setting.is_named);
    let mut kin = HashMap::<&str, usize>::default();
    let mut sharing = HashMap::<(&str, &str, String), usize>::default();
    for setting in unnamed() {
        let kind = &setting.algorithm.declaration.name;
        *kin.entry(kind).or_default() += 1;
        for (key, value) in setting.entries() {
            *sharing.entry((kind, key, value)).or_default() += 1;
        }
    }
    let weights_differ =
        settings.windows(2).any(|pair| pair[0].own_class_weight() != pair[1].own_class_weight());
    for setting in settings {
        let learner = &setting.algorithm.declaration;
        legend.add_algorithm(&learner.name, &learner.title, learner.colour);
        let words = if setting.is_named {
            setting.name.clone()
        } else {
            let kind = learner.name.as_str();
            let changed =
                Vec::from_iter(setting.algorithm.settings.changed().map(|(key, _)| &key.name[..]));
            // Class weights set a learner apart from the other learners too.
            let differing = setting.entries().into_iter().filter(|(key, value)| {
                (changed.contains(key) && !TUNING_KEYS.contains(key))
                    || sharing[&(kind, *key, value.clone())] < kin[kind]
                    || (*key == CLASS_WEIGHT
                        && weights_differ
                        && setting.own_class_weight().is_some())
            });
            let differing = Vec::from_iter(differing.map(|(key, value)| format!("{key}={value}")));
            if differing.is_empty() {
                learner.title.clone()
            } else {
                format!("{} ({})", learner.title, differing.join(", "))
            }
        };
        legend.settings.insert(setting.name.clone(), words);
    }
    legend
}
