//! The kernel for any CPU.

use super::{BLOCK, Kernel, Pairs, QUAD, Quad, round};
use crate::Label;
use crate::vector::{LANES, add_lanes, sum_of};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Kernel for Portable {
    #[inline(never)]
    fn apart<T>(self, job: impl FnOnce() -> T) -> T {
        job()
    }

    #[inline(always)]
    fn dot(self, a: &[Quad], b: &[Quad]) -> f64 {
        let mut lanes = [0.0; LANES];
        let mut add = |a: &[f64], b: &[f64]| {
            for ((lane, a), b) in lanes.iter_mut().zip(a).zip(b) {
                *lane += a * b;
            }
        };
        let (a, a_rest) = a.as_flattened().as_chunks::<LANES>();
        let (b, b_rest) = b.as_flattened().as_chunks::<LANES>();
        a.iter().zip(b).for_each(|(a, b)| add(a, b));
        add(a_rest, b_rest);
        add_lanes(lanes)
    }

    #[inline(always)]
    fn dots(self, rows: [&[Quad]; QUAD], weights: &[Quad]) -> Quad {
        rows.map(|row| self.dot(row, weights))
    }

    #[inline(always)]
    fn margins(self, dots: Quad, bias: f64, labels: [Label; QUAD]) -> Quad {
        std::array::from_fn(|row| labels[row].sign() * (dots[row] + bias))
    }

    #[inline(always)]
    fn squares(self, rows: [&[Quad]; QUAD], last_lanes: Quad) -> Quad {
        let own = QUAD * (rows[0].len() - 1) + last_lanes.iter().sum::<f64>() as usize;
        rows.map(|row| sum_of([&row.as_flattened()[..own]], |[x]| x * x))
    }

    #[inline(always)]
    fn add<const N: usize>(
        self,
        target: &mut [Quad],
        rows: [&[Quad]; N],
        times: [f64; N],
        last_lanes: Quad,
    ) {
        let (whole, last) = target.split_at_mut(target.len() - 1);
        for (row, times) in rows.into_iter().zip(times) {
            for (target, x) in whole.as_flattened_mut().iter_mut().zip(row.as_flattened()) {
                *target += times * x;
            }
            for lane in 0..QUAD {
                last[0][lane] += times * last_lanes[lane] * row[whole.len()][lane];
            }
        }
    }

    #[inline(always)]
    fn up_to(self, values: Quad, limit: f64) -> u32 {
        (0..QUAD).fold(0, |mask, lane| mask | u32::from(values[lane] <= limit) << lane)
    }

    #[inline(always)]
    fn round(self, values: Quad, factor: f64) -> [i16; QUAD] {
        values.map(|value| round(value * factor))
    }

    #[inline(always)]
    fn pack(self, rows: [&[Quad]; QUAD], factors: Quad, block: &mut [Pairs], group: usize) {
        for (lane, (row, factor)) in rows.into_iter().zip(factors).enumerate() {
            for (pairs, pair) in block.iter_mut().zip(row.as_flattened().as_chunks().0) {
                pairs[QUAD * group + lane] = pair.map(|value| round(value * factor));
            }
        }
    }

    #[inline(always)]
    fn products<const N: usize>(
        self,
        block: &[Pairs],
        weights: [&[[i16; 2]]; N],
    ) -> [[i32; BLOCK]; N] {
        weights.map(|weights| {
            let mut sums = [0; BLOCK];
            for (rows, &[u, v]) in block.iter().zip(weights) {
                for (sum, &[x, y]) in sums.iter_mut().zip(rows) {
                    *sum += i32::from(x) * i32::from(u) + i32::from(y) * i32::from(v);
                }
            }
            sums
        })
    }

    #[inline(always)]
    fn at_most(self, sums: [i32; BLOCK], limit: i32) -> u32 {
        (0..BLOCK).fold(0, |mask, row| mask | u32::from(sums[row] <= limit) << row)
    }

    #[inline(always)]
    fn tally(
        self,
        mut tally: [i32; 8],
        sums: [i32; BLOCK],
        limit: i32,
        costs: &[i32; BLOCK],
    ) -> [i32; 8] {
        for row in 0..BLOCK {
            tally[row % 8] += if sums[row] <= limit { costs[row] } else { 0 };
        }
        tally
    }
}
