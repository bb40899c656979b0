//! The marginlab runner: learners, generators, experiments, sweeps, figures and reports. The
//! mathematics is in [`core`], and the reading of data files in [`io`].
//!
//! A program that adds its own [`Learner`], [`Generator`] or [`Measure`] to the [`Registry`], and
//! hands that to [`main`], has the whole command line.
//!
//! ```
//! use marginlab::{Host, Registry};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("rows.csv");
//! # let file = path.to_str().unwrap();
//! let words = ["marginlab", "generate", "--rows", "50", "--out", file];
//! assert_eq!(marginlab::run(&Registry::default(), &Host::default(), words), 0);
//! assert_eq!(std::fs::read_to_string(file)?.lines().count(), 51);
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! Each module uses only those before it here: [`formula`], [`keys`], [`learn`], [`generators`],
//! [`tables`], [`measures`], [`figures`], [`report`], [`experiment`], [`sweep`], [`commands`].

pub mod commands;
pub mod experiment;
pub mod figures;
pub mod formula;
pub mod generators;
pub mod keys;
pub mod learn;
pub mod measures;
pub mod report;
pub mod sweep;
pub mod tables;

pub use anyhow::Result;
pub use commands::{main, run};
pub use experiment::Registry;
pub use generators::{Generator, GeneratorDeclaration};
pub use learn::{Fitted, Learner, LearnerDeclaration, Task};
pub use measures::Measure;
pub use sweep::Host;
pub use {marginlab_core as core, marginlab_io as io, rand};
