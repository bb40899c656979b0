//! How the program ends when it cannot go on: with one message, never a crash.

use std::cell::Cell;
use std::io;
use std::process::ExitCode;

use crate::text;

/// Prints an error as `error: file, line 3: cause`. A reader that has gone away is no error.
pub fn report(error: &anyhow::Error) -> ExitCode {
    if error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let mut message = String::from("error");
    for cause in error.chain().map(ToString::to_string) {
        let is_place = cause.starts_with("line ") || cause.starts_with("row ");
        message += if is_place { ", " } else { ": " };
        message += &cause;
    }
    text::notice(message);
    ExitCode::FAILURE
}

thread_local! {
    static EXPECTING_A_PANIC: Cell<bool> = const { Cell::new(false) };
}

/// Keeps panics that are caught and turned into messages off the screen.
pub fn hush_expected_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !EXPECTING_A_PANIC.get() {
            usual(panic);
        }
    }));
}

/// Runs a library that may panic on a damaged file. None if it did.
pub(crate) fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    EXPECTING_A_PANIC.set(true);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    EXPECTING_A_PANIC.set(false);
    result.ok()
}
