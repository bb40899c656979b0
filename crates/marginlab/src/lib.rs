//! The marginlab runner: users' files, experiments, sweeps, figures and reports. The mathematics
//! is in `marginlab-core`.
//!
//! Data flows one way: [`experiment`] file → [`sweep`] → [`tables`] → [`figures`] → [`report`].
//! Every command reaches an algorithm through [`learn::Learner::learn`].
//!
//! ```
//! use clap::Parser;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("rows.csv");
//! # let file = path.to_str().unwrap();
//! marginlab::commands::Cli::parse_from(["marginlab", "generate", "--rows", "50", "--out", file]).run()?;
//! assert_eq!(std::fs::read_to_string(file)?.lines().count(), 51);
//! # Ok::<(), anyhow::Error>(())
//! ```

pub mod commands;
pub mod experiment;
pub mod figures;
pub mod keys;
pub mod learn;
pub mod report;
pub mod sweep;
pub mod tables;
