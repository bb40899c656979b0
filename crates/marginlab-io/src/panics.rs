//! Panics of other people's code, turned into messages.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static EXPECTING_A_PANIC: Cell<bool> = const { Cell::new(false) };
}

/// Keeps panics that are caught and turned into messages off the screen.
pub fn hush_expected_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !EXPECTING_A_PANIC.get() {
            usual(panic);
        }
    }));
}

/// Runs code that may panic, such as a library on a damaged file. The error is the panic's message.
///
/// ```
/// use marginlab_io::panics::contained;
///
/// assert_eq!(contained(|| 1), Ok(1));
/// assert_eq!(contained(|| -> u8 { panic!("no rows") }), Err("no rows".to_owned()));
/// ```
pub fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let before = EXPECTING_A_PANIC.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    EXPECTING_A_PANIC.set(before);
    result.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().unwrap_or(&"no message").to_string(),
    })
}
