//! The runner's modules import one way.

use std::fs;
use std::path::Path;

const ROOMS: [&str; 11] = [
    "formula",
    "keys",
    "learn",
    "generators",
    "tables",
    "measures",
    "figures",
    "report",
    "experiment",
    "sweep",
    "commands",
];

/// The code in a folder, without its comments.
fn code(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path)
            .unwrap()
            .lines()
            .filter(|line| !line.trim().starts_with("//"))
            .collect(),
    }
}

#[test]
fn each_room_uses_only_those_below_it_and_only_the_commands_print() {
    for (place, room) in ROOMS.iter().enumerate().take(ROOMS.len() - 1) {
        let code = code(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(room));
        let above = ROOMS[place + 1..].iter().map(|above| format!("crate::{above}"));
        for word in above.chain(
            ["crate::{", "crate::Registry", "clap", "indicatif", "println!"].map(str::to_owned),
        ) {
            assert!(!code.contains(&word), "{room} has {word}");
        }
    }
}
