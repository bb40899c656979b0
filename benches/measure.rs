//! marginlab's side of the comparison with peers: times the library, and prints its answer as JSON.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use marginlab::Registry;
use marginlab::keys;
use marginlab::learn::Algorithm;
use marginlab_core::perceptron::Update;
use marginlab_core::{Dataset, Label, Pla, Unwatched};
use marginlab_io::input::{self, Options};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: marginlab::commands::memory::Allocator = marginlab::commands::memory::Allocator;

#[derive(Parser)]
enum Job {
    /// One algorithm on a file, which is read first
    Fit {
        file: PathBuf,
        algorithm: String,
        /// Each as KEY=VALUE
        settings: Vec<String>,
        /// Do not repeat it for the time's sake
        #[arg(long)]
        once: bool,
    },
    /// Reading a file
    Read { file: PathBuf },
    /// PLA's scan over a screen of this size, and a plain sum over as many bytes
    Scan { bytes: usize },
}

/// The least time of up to seven runs, as many as fit in a second. The peers get the same.
fn fastest<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (began, mut least) = (Instant::now(), f64::INFINITY);
    for repeat in 1.. {
        let start = Instant::now();
        let result = black_box(work());
        least = least.min(start.elapsed().as_secs_f64());
        if repeat == 7 || began.elapsed().as_secs_f64() > 1.0 {
            return (least, result);
        }
    }
    unreachable!()
}

fn fit(data: &Dataset, algorithm: &Algorithm, once: bool) -> Result<Value> {
    let (mut passes, mut last) = (1, None);
    // Cyclic PLA begins a pass whenever the row does not rise, and ends with one more.
    let mut count_passes = |update: Update| {
        passes += usize::from(last.replace(update.row).is_none_or(|last| update.row <= last))
    };
    let start = Instant::now();
    let fitted = algorithm.fit(data, 0, &Unwatched, Some(&mut count_passes))?;
    let first = start.elapsed().as_secs_f64();
    let seconds = if once { first } else { fastest(|| algorithm.fit(data, 0, &Unwatched, None)).0 };
    Ok(json!({
        "seconds": seconds,
        "status": fitted.status,
        "updates": fitted.updates,
        "passes": passes,
        "objective": fitted.objective,
        "weights": fitted.hyperplane().map(|plane| &plane.weights),
        "bias": fitted.hyperplane().map(|plane| plane.bias),
    }))
}

/// Two rows that contradict each other among many that are never wrong, so that each update
/// costs a scan of half the rows. The clock starts once the screen is packed.
fn scan(bytes: usize) -> Result<Value> {
    const FEATURES: usize = 31;
    const WARM_UP: u64 = 200;
    let rows = bytes / (2 * (FEATURES + 1));
    let data = Dataset::from_rows((0..rows).map(|row| match row {
        1 => ([0.0; FEATURES], Label::Negative),
        _ if row == rows / 2 => ([0.0; FEATURES], Label::Positive),
        _ => ([1.0; FEATURES], Label::Positive),
    }))?;
    let scans = (20_000_000_000 / bytes).max(20) as u64;
    let mut packed = Instant::now();
    Pla { max_updates: WARM_UP + 2 * scans, ..Pla::default() }.fit_observed(&data, |update| {
        if update.number == WARM_UP {
            packed = Instant::now();
        }
    });
    let scan = (scans * bytes as u64) as f64 / packed.elapsed().as_secs_f64();

    let words = vec![1u64; bytes / 8];
    let sum = || {
        pulp::Arch::new()
            .dispatch(|| black_box(&words).iter().fold(0, |sum: u64, &word| sum.wrapping_add(word)))
    };
    let seconds = fastest(|| (0..scans).map(|_| sum()).max()).0;
    Ok(json!({ "scan": scan, "bandwidth": (scans * bytes as u64) as f64 / seconds }))
}

fn main() -> Result<()> {
    let read = |file: &PathBuf| {
        let examples = input::read_training(file, &Options::default())?.examples;
        let labels = Vec::from_iter(examples.classes.iter().map(|&class| Label::from(class == 1)));
        anyhow::Ok(Dataset::new(examples.matrix, labels)?)
    };
    let answer = match Job::parse() {
        Job::Fit { file, algorithm, settings, once } => {
            let given = settings.iter().filter_map(|setting| setting.split_once('='));
            let given = given.map(|(key, value)| (key, keys::Value::parse(value)));
            fit(&read(&file)?, &Registry::default().algorithm(&algorithm, given)?, once)?
        }
        Job::Read { file } => {
            let (seconds, data) = fastest(|| read(&file));
            let data = data.context("reading")?;
            let sum: f64 = data.iter().flat_map(|(row, _)| row.values()).map(|x| x.abs()).sum();
            json!({ "seconds": seconds, "rows": data.rows(), "sum": sum })
        }
        Job::Scan { bytes } => scan(bytes)?,
    };
    println!("{answer}");
    Ok(())
}
