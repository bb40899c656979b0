//! The command, as its users meet it.

#[path = "../common/mod.rs"]
mod common;

mod experiments;
mod files;
mod fitting;
mod manual;
mod models;
mod reports;
mod resuming;
mod stored;
