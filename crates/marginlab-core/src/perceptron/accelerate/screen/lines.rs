//! The memory of a screen.

use crate::simd::{BLOCK, Pairs};

const CACHE_LINE: usize = 64;

/// [`Pairs`] that start on cache lines, for speed only, as long as they stay within their capacity.
///
/// An aligned type would do the same. But glibc maps a large aligned block afresh for every fit,
/// where it reuses an ordinary one, and fresh pages cost more than packing them does.
pub(super) struct Lines {
    values: Vec<[i16; 2]>,
    skipped: usize,
}

impl Lines {
    pub fn with_capacity(pairs: usize) -> Self {
        let mut values = Vec::<[i16; 2]>::with_capacity((pairs + 1) * BLOCK);
        let skipped = values.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<[i16; 2]>();
        values.resize(skipped, [0; 2]);
        Self { values, skipped }
    }

    #[inline(always)]
    pub fn all(&self) -> &[Pairs] {
        self.values[self.skipped..].as_chunks().0
    }

    /// Appends so many of zeros, and returns those.
    #[inline(always)]
    pub fn grow(&mut self, pairs: usize) -> &mut [Pairs] {
        let start = self.values.len();
        self.values.resize(start + pairs * BLOCK, [0; 2]);
        self.values[start..].as_chunks_mut().0
    }

    pub fn pop(&mut self) {
        self.values.truncate(self.values.len() - BLOCK);
    }
}
