//! The program's allocator.

#![allow(unsafe_code, reason = "stable Rust has no other hook into allocation")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};

/// The system's allocator, with two changes. Running out of memory is an error message and no
/// abort. And large blocks ask for huge pages, without which the first touch of a block can cost
/// as much as parsing a file into it.
pub struct Allocator;

fn checked(pointer: *mut u8, size: usize) -> *mut u8 {
    if pointer.is_null() {
        // Nothing here allocates.
        let _ = writeln!(
            io::stderr(),
            "error: out of memory: {} MB more are needed\n  Use fewer rows, features or threads, \
             or a machine with more memory.",
            size.div_ceil(1 << 20)
        );
        std::process::exit(1);
    }
    #[cfg(target_os = "linux")]
    if size >= 4 << 20 {
        let offset = pointer.addr() % 4096;
        // SAFETY: the pages are those of a live block, and this advice changes no contents. If it
        // is refused, nothing has changed.
        unsafe {
            libc::madvise(pointer.wrapping_sub(offset).cast(), size + offset, libc::MADV_HUGEPAGE)
        };
    }
    pointer
}

// SAFETY: every call goes to `System` with the same arguments, and its result is returned as it is.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(pointer, layout, size) }, size)
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}
