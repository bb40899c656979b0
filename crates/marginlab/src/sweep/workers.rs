//! Running tasks on rayon's threads, with logs.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use marginlab_core::Progress;

use super::Watcher;
use super::cache::Log;
use super::jobs::{Jobs, Task};
use crate::learn::Status;

/// How often finished runs are written, which is the most work that a kill can lose.
const HEARTBEAT: Duration = Duration::from_millis(40);
/// Speed only. Threads take about this much work at a time, so that tiny tasks do not make them queue.
const BATCH_TIME: Duration = Duration::from_micros(200);
/// Speed only. The most tasks in such a batch.
const LARGEST_BATCH: usize = 32;

/// Computes the tasks' missing jobs on every thread of the current pool, or on one if `alone`.
pub(super) fn run(
    name: &str,
    jobs: &Jobs,
    tasks: &[Task],
    logs: &[Log],
    alone: bool,
    watcher: &dyn Watcher,
) -> Result<()> {
    let total = jobs.count(tasks).1 as u64;
    let (next, done, failed) = (AtomicUsize::new(0), AtomicU64::new(0), AtomicBool::new(false));
    let monitor = |_: Progress| {
        if watcher.is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let work = || {
        let (mut scratch, mut batch) = (Vec::new(), 1);
        while !failed.load(Relaxed) {
            let (start, first, mut finished) = (Instant::now(), next.fetch_add(batch, Relaxed), 0);
            let Some(rest) = tasks.get(first..).filter(|rest| !rest.is_empty()) else { break };
            for &task in rest.iter().take(batch) {
                jobs.run(task, &monitor, |key, lifetime, record| {
                    finished += 1;
                    match logs.iter().find(|log| log.lifetime == lifetime) {
                        // A failure may pass, so the next sweep tries that run again.
                        Some(log) if record.status != Status::Failed => {
                            log.add(key, record, &mut scratch)
                        }
                        Some(_) | None => Ok(()),
                    }
                })?;
            }
            done.fetch_add(finished, Relaxed);
            // Cached tasks are quick too, and say nothing of the next ones.
            batch = if finished > 0 && start.elapsed() < BATCH_TIME {
                (2 * batch).min(LARGEST_BATCH)
            } else {
                1
            };
        }
        anyhow::Ok(())
    };
    let or_stop = |result: Result<()>| result.inspect_err(|_| failed.store(true, Relaxed));

    let (working, stopped) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let done = &done;
        let keeper = scope.spawn(move || {
            loop {
                let last = stopped.recv_timeout(HEARTBEAT) != Err(RecvTimeoutError::Timeout);
                or_stop(logs.iter().try_for_each(Log::flush))?;
                watcher.progress(name, done.load(Relaxed), total);
                if last {
                    return anyhow::Ok(());
                }
            }
        });
        let results = {
            let _working = working;
            if alone {
                vec![rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(work)]
            } else {
                rayon::broadcast(|_| or_stop(work()))
            }
        };
        keeper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        results.into_iter().collect()
    })
}
