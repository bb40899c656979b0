//! Panics of other people's code, turned into messages.

use std::cell::Cell;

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
pub fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    EXPECTING_A_PANIC.set(true);
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    EXPECTING_A_PANIC.set(false);
    result.ok()
}
