//! Runtime choice of the instruction set.
//!
//! Code reaches the wide instructions only if it is inlined into the closure that is dispatched,
//! which is why the hot paths are marked `#[inline(always)]`.

/// Runs `job` compiled for the widest vectors that this CPU has.
#[inline(always)]
pub(crate) fn vectorized<T>(job: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(job)
}

/// Starts loading the first few cache lines of `values`. The CPU follows on from there by itself.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        for line in values.chunks(64 / size_of::<T>()).take(10) {
            sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line.as_ptr().cast());
        }
    }
    let _ = values;
}

/// Rows in one block of the screen.
pub(crate) const BLOCK: usize = 32;

/// Two neighbouring 16-bit coordinates of each row in a block.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Pairs(pub [[i16; 2]; BLOCK]);

/// The integer dot products of a block, which no compiler finds on its own.
pub(crate) trait Kernel: Copy {
    /// Adds each row's pair times `weights` to its sum.
    fn accumulate(self, sums: [i32; BLOCK], rows: &Pairs, weights: [i16; 2]) -> [i32; BLOCK];

    /// One bit for each sum that is at most `limit`.
    fn at_most(self, sums: [i32; BLOCK], limit: i32) -> u32;

    /// The nearest integers to `factor` times up to eight `values`, then zeros.
    fn round(self, values: &[f64], factor: f64) -> [i16; 8];
}

/// Work that is generic in its kernel.
pub(crate) trait WithKernel {
    type Output;

    fn run<K: Kernel>(self, kernel: K) -> Self::Output;
}

/// Runs `job` on the best kernel for this CPU.
pub(crate) fn with_best_kernel<J: WithKernel>(job: J) -> J::Output {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V4::try_new() {
        return simd.vectorize(
            #[inline(always)]
            || job.run(simd),
        );
    } else if let Some(simd) = pulp::x86::V3::try_new() {
        return simd.vectorize(
            #[inline(always)]
            || job.run(simd),
        );
    }
    job.run(Portable)
}

/// 1.5·2⁵². Adding it leaves the nearest integer in the low bits, with no call to the C library.
pub(crate) const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// The nearest integer.
#[inline(always)]
pub(crate) fn round(value: f64) -> i16 {
    (value + ROUNDER).to_bits() as i16
}

/// The kernel for any CPU.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Kernel for Portable {
    #[inline(always)]
    fn accumulate(self, mut sums: [i32; BLOCK], rows: &Pairs, [u, v]: [i16; 2]) -> [i32; BLOCK] {
        for (sum, &[x, y]) in sums.iter_mut().zip(&rows.0) {
            *sum += i32::from(x) * i32::from(u) + i32::from(y) * i32::from(v);
        }
        sums
    }

    #[inline(always)]
    fn at_most(self, sums: [i32; BLOCK], limit: i32) -> u32 {
        (0..BLOCK).fold(0, |mask, row| mask | u32::from(sums[row] <= limit) << row)
    }

    #[inline(always)]
    fn round(self, values: &[f64], factor: f64) -> [i16; 8] {
        std::array::from_fn(|j| values.get(j).map_or(0, |value| round(value * factor)))
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{BLOCK, Kernel, Pairs};
    use pulp::x86::{V3, V4};
    use pulp::{Simd, cast, i16x16, i16x32, i32x8, i32x16};

    impl Kernel for V3 {
        #[inline(always)]
        fn accumulate(self, sums: [i32; BLOCK], rows: &Pairs, weights: [i16; 2]) -> [i32; BLOCK] {
            let (mut sums, rows): ([i32x8; 4], [i16x16; 4]) = (cast(sums), cast(rows.0));
            let weights = cast(self.splat_i32x8(cast(weights)));
            for (sum, rows) in sums.iter_mut().zip(rows) {
                let products = self.multiply_wrapping_add_adjacent_i16x16(rows, weights);
                *sum = self.wrapping_add_i32x8(*sum, products);
            }
            cast(sums)
        }

        #[inline(always)]
        fn at_most(self, sums: [i32; BLOCK], limit: i32) -> u32 {
            let sums: [i32x8; 4] = cast(sums);
            let mut above = [0u8; 4];
            for (bits, sums) in above.iter_mut().zip(sums) {
                let lanes = self.cmp_gt_i32x8(sums, self.splat_i32x8(limit));
                *bits = self.avx._mm256_movemask_ps(cast(lanes)) as u8;
            }
            !u32::from_le_bytes(above)
        }

        #[inline(always)]
        fn round(self, values: &[f64], factor: f64) -> [i16; 8] {
            let mut halves = [cast([0i32; 4]); 2];
            for (half, values) in halves.iter_mut().zip(values.chunks(4)) {
                let scaled = self.mul_f64s(self.partial_load_f64s(values), self.splat_f64s(factor));
                *half = self.avx._mm256_cvtpd_epi32(cast(scaled));
            }
            cast(self.sse2._mm_packs_epi32(halves[0], halves[1]))
        }
    }

    impl Kernel for V4 {
        #[inline(always)]
        fn accumulate(self, sums: [i32; BLOCK], rows: &Pairs, weights: [i16; 2]) -> [i32; BLOCK] {
            let ([low, high], [first, second]): ([i32x16; 2], [i16x32; 2]) =
                (cast(sums), cast(rows.0));
            let weights = cast(self.splat_i32x16(cast(weights)));
            let first = self.multiply_wrapping_add_adjacent_i16x32(first, weights);
            let second = self.multiply_wrapping_add_adjacent_i16x32(second, weights);
            cast([self.wrapping_add_i32x16(low, first), self.wrapping_add_i32x16(high, second)])
        }

        #[inline(always)]
        fn at_most(self, sums: [i32; BLOCK], limit: i32) -> u32 {
            let [low, high]: [i32x16; 2] = cast(sums);
            let limit = self.splat_i32x16(limit);
            u32::from(self.cmp_le_i32x16(low, limit).0)
                | u32::from(self.cmp_le_i32x16(high, limit).0) << 16
        }

        #[inline(always)]
        fn round(self, values: &[f64], factor: f64) -> [i16; 8] {
            let values = values
                .first_chunk::<8>()
                .map_or_else(|| self.partial_load_f64s(values), |&whole| cast(whole));
            let scaled = self.mul_f64s(values, self.splat_f64s(factor));
            cast(self.avx512f._mm512_cvtepi64_epi16(self.avx512dq._mm512_cvtpd_epi64(cast(scaled))))
        }
    }
}
