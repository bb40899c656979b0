//! Progress on a terminal, and time limits.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::{Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use marginlab_core::{Monitor, Progress};
use marginlab_io::text::{self, count};

use crate::sweep::{Swept, Watcher};

/// A solve shows nothing for so long, so that a quick one never flickers.
const QUIET: Duration = Duration::from_secs(1);
/// After so long an SVM says what is slow, also where there is no terminal.
const SLOW: Duration = Duration::from_secs(5);

#[derive(clap::Args, Clone, Copy, Debug)]
pub(super) struct Limit {
    /// Stop solving after so long, and give the best plane so far with what is proved of it
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, such as 0.5 or 60")
}

impl Limit {
    /// Starts the clock.
    pub fn start(self) -> Clock {
        let (spinner, slow_note) = (ProgressBar::new_spinner(), Once::new());
        Clock { start: Instant::now(), limit: self.time_limit, spinner, slow_note }
    }
}

/// Watches the solves of one command.
pub(super) struct Clock {
    start: Instant,
    limit: Option<Duration>,
    spinner: ProgressBar,
    slow_note: Once,
}

impl Clock {
    /// Makes room for what is printed next.
    pub fn clear(&self) {
        self.spinner.finish_and_clear();
        self.spinner.reset();
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

impl Monitor for Clock {
    fn poll(&self, progress: Progress) -> ControlFlow<()> {
        let elapsed = self.start.elapsed();
        if elapsed > QUIET && !self.spinner.is_hidden() {
            let updates = progress.updates.map(|updates| format!(", {}", count(updates, "update")));
            let stage = progress.stage.map(|stage| format!(" by {stage}; {}", proved(progress)));
            let details = String::from_iter(updates.into_iter().chain(stage));
            self.spinner.set_message(format!("solving for {} s{details}", elapsed.as_secs()));
            self.spinner.tick();
        }
        if let Some(stage) = progress.stage.filter(|_| elapsed > SLOW && self.limit.is_none()) {
            let message = format!(
                "{stage} is slow on these rows; {}. --time-limit SECONDS stops with what is proved by then",
                proved(progress)
            );
            self.slow_note.call_once(|| self.spinner.suspend(|| super::note(message)));
        }
        if self.limit.is_some_and(|limit| elapsed >= limit) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// What an SVM has proved so far.
fn proved(progress: Progress) -> String {
    match (progress.margin_at_most, progress.gap.filter(|&gap| gap < 1.0)) {
        (Some(ceiling), _) => {
            format!("no plane separates so far, and no margin exceeds {ceiling:.1e}")
        }
        (None, Some(gap)) => format!("the duality gap so far is {gap:.1e}"),
        (None, None) => "no bound is proved so far".to_owned(),
    }
}

/// Watches a sweep.
#[derive(Default)]
pub(super) struct Bar(Mutex<Option<ProgressBar>>);

impl Bar {
    pub fn clear(&self) {
        if let Some(bar) = self.0.lock().unwrap_or_else(PoisonError::into_inner).take() {
            bar.finish_and_clear();
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Watcher for Bar {
    fn progress(&self, experiment: &str, done: u64, total: u64) {
        let mut bar = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bar = bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(
                "{prefix} {wide_bar} {human_pos}/{human_len} jobs, {elapsed}",
            );
            ProgressBar::new(total)
                .with_style(style.expect("the template is sound"))
                .with_prefix(experiment.to_owned())
        });
        bar.set_position(done);
    }

    fn notice(&self, message: &str) {
        self.clear();
        super::note(message);
    }

    fn finished(&self, swept: &Swept) {
        self.clear();
        // A reader that has gone away is no reason to leave the sweep unfinished.
        let _ = writeln!(io::stdout(), "{}: {}", text::one_line(&swept.name), swept.summary);
    }
}
