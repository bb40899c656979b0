//! How the program ends when it cannot go on: with one message, never a crash.

use std::io;
use std::process::ExitCode;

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
    super::notice(message);
    ExitCode::FAILURE
}
