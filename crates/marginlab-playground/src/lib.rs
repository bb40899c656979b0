//! The core as a WebAssembly module that answers the playground's questions, in JSON.
//!
//! The page calls [`reserve`], writes a question there, calls [`answer`], and reads [`length`]
//! bytes. `web/src/core/protocol.ts` has the types of both sides.

#![allow(unsafe_code, reason = "exporting a function by name counts as unsafe")]

mod descent;
mod hull;
mod margins;
mod perceptron;
mod planar;
mod question;
mod verdict;

use std::cell::RefCell;

use serde_json::json;

thread_local! {
    /// The question, and then its answer.
    static MESSAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Makes room for a question of `length` bytes, and returns its address.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    MESSAGE.with_borrow_mut(|message| {
        message.resize(length, 0);
        message.as_mut_ptr()
    })
}

/// Replaces the question with `{"answer": …}` or `{"error": …}`, and returns its address.
#[unsafe(no_mangle)]
pub extern "C" fn answer() -> *const u8 {
    MESSAGE.with_borrow_mut(|message| {
        let reply = match question::answer(message) {
            Ok(answer) => json!({ "answer": answer }),
            Err(error) => json!({ "error": error.to_string() }),
        };
        *message = reply.to_string().into_bytes();
        message.as_ptr()
    })
}

/// The answer's length in bytes.
#[unsafe(no_mangle)]
pub extern "C" fn length() -> usize {
    MESSAGE.with_borrow(Vec::len)
}
