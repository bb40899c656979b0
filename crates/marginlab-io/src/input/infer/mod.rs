//! The second stage: what the cells mean. Every guess of the reader is made here.
//!
//! From a table's first records come its header ([`preview`]) and the role of each column
//! ([`roles`] for a training file, [`matching`] for any other). From all its cells come the decimal
//! mark, the classes, the groups, and what each column of features holds.

mod categories;
pub mod decimal;
pub mod features;
pub mod groups;
pub mod header;
pub mod labels;
pub mod matching;
pub mod numbers;
pub mod preview;
pub mod roles;
mod spellings;
mod strays;

/// More different values than this are more likely measured or unique than a set of categories.
const MANY_VALUES: usize = 20;

/// The one column with one of these names holds the labels, wherever it stands.
fn is_label_name(name: &str) -> bool {
    ["label", "class", "target"].iter().any(|known| name.eq_ignore_ascii_case(known))
}
