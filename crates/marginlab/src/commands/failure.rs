//! How the program ends when it cannot go on: with one message, never a crash.

use std::io;

/// Prints an error as `error: file, line 3: cause`, and returns the exit status. A reader that has gone away is no error.
pub fn report(error: &anyhow::Error) -> u8 {
    if error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
    {
        return 0;
    }
    let mut message = String::from("error");
    for cause in error.chain().map(ToString::to_string) {
        let is_place = cause.starts_with("line ") || cause.starts_with("row ");
        message += if is_place { ", " } else { ": " };
        message += &cause;
    }
    super::notice(message);
    1
}
