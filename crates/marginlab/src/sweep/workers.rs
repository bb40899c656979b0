//! Running tasks on rayon's threads, with a progress bar and a log.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::cache::Log;
use super::jobs::{Jobs, Task};

/// How often finished runs are written, which is the most work that a kill can lose.
const HEARTBEAT: Duration = Duration::from_millis(40);
/// Threads take about this much work at a time, so that tiny tasks do not make them queue.
const HELPING: Duration = Duration::from_micros(200);

/// Computes the tasks' missing jobs on every thread of the current pool, or on one if `alone`.
pub(super) fn run(
    name: &str,
    jobs: &Jobs,
    tasks: &[Task],
    log: Option<&Log>,
    alone: bool,
) -> Result<()> {
    let style = ProgressStyle::with_template(
        "{prefix} {wide_bar} {human_pos}/{human_len} jobs, {elapsed}",
    )?;
    let bar =
        ProgressBar::new(jobs.count(tasks).1 as u64).with_style(style).with_prefix(name.to_owned());
    let (next, done, failed) = (AtomicUsize::new(0), AtomicU64::new(0), AtomicBool::new(false));
    let work = || {
        let (mut scratch, mut helping) = (Vec::new(), 1);
        while !failed.load(Relaxed) {
            let (start, first, mut finished) =
                (Instant::now(), next.fetch_add(helping, Relaxed), 0);
            let Some(rest) = tasks.get(first..).filter(|rest| !rest.is_empty()) else { break };
            for &task in rest.iter().take(helping) {
                jobs.run(task, |key, record| {
                    finished += 1;
                    log.map_or(Ok(()), |log| log.add(key, record, &mut scratch))
                })?;
            }
            done.fetch_add(finished, Relaxed);
            // Cached tasks are quick too, and say nothing of the next ones.
            helping =
                if finished > 0 && start.elapsed() < HELPING { (2 * helping).min(32) } else { 1 };
        }
        anyhow::Ok(())
    };
    let or_stop = |result: Result<()>| result.inspect_err(|_| failed.store(true, Relaxed));

    let (working, stopped) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        let (bar, done) = (&bar, &done);
        let keeper = scope.spawn(move || {
            loop {
                let last = stopped.recv_timeout(HEARTBEAT) != Err(RecvTimeoutError::Timeout);
                or_stop(log.map_or(Ok(()), Log::flush))?;
                bar.set_position(done.load(Relaxed));
                if last {
                    return anyhow::Ok(());
                }
            }
        });
        let results = {
            let _working = working;
            if alone { vec![work()] } else { rayon::broadcast(|_| or_stop(work())) }
        };
        keeper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        results.into_iter().collect()
    });
    bar.finish_and_clear();
    result
}
