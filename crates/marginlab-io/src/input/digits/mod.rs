//! Reading many numbers of a usual form at once, such as `-12.5` or `1.25e-03`.
//!
//! Speed only: what is not read here goes to a general parser, and both round correctly.

#[cfg(target_arch = "x86_64")]
mod avx2;

use std::ops::Range;

/// So many fields are read at once, so that a `u64` has a bit for each.
pub(super) const BATCH: usize = 64;

/// Room to read numbers in.
#[derive(Clone)]
pub(super) struct Numbers {
    /// Of the last batch, with NaN for each field that was not read.
    pub values: [f64; BATCH],
    #[cfg(target_arch = "x86_64")]
    lanes: avx2::Lanes,
}

/// What a batch held.
#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    /// A bit for each field that was not read, and for each that has the decimal mark.
    pub unread: u64,
    pub marked: u64,
}

impl Numbers {
    pub fn new() -> Self {
        Self {
            values: [0.0; BATCH],
            #[cfg(target_arch = "x86_64")]
            lanes: avx2::Lanes::new(),
        }
    }

    /// Reads `count` fields, from 1 to [`BATCH`], of `bytes`, which may have this decimal `mark`.
    #[inline(always)]
    pub fn read(
        &mut self,
        bytes: &[u8],
        count: usize,
        field: impl Fn(usize) -> Range<usize>,
        mark: u8,
    ) -> Found {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            return simd.vectorize(
                #[inline(always)]
                || self.lanes.read(simd, bytes, count, field, mark, &mut self.values),
            );
        }
        let mut found = Found::default();
        for (place, value) in self.values[..count].iter_mut().enumerate() {
            let field = &bytes[field(place)];
            let has_point = field.contains(&b'.');
            let is_usual = |value: &f64| {
                value.abs() <= marginlab_core::LARGEST_VALUE && (mark == b'.' || !has_point)
            };
            *value = fast_float2::parse(field).ok().filter(is_usual).unwrap_or(f64::NAN);
            found.unread |= u64::from(value.is_nan()) << place;
            found.marked |= u64::from(has_point) << place;
        }
        found
    }
}

/// The places of the bits that are set, from the lowest.
#[inline(always)]
pub(super) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = std::num::NonZero::new(bits)?.trailing_zeros();
        bits &= bits - 1;
        Some(lowest as usize)
    })
}
